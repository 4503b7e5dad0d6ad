"""Turns a report into text, one module for each format. Knows no physics and reads no files."""

from importlib import import_module

from metamorphq_ci.model.report import Report

FORMATS = ("text", "json", "sarif", "github", "junit", "markdown")


def render(format: str, report: Report, *, verbose: bool = False, colour: bool = False) -> str:
    """The whole document, ending in a newline. Only `text` and `github` have colours."""
    if format not in FORMATS:
        raise ValueError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    module = import_module(f"{__name__}.{format}")
    options = {"colour": colour} if format in ("text", "github") else {}
    document: str = module.render(report, verbose=verbose, **options)
    return document
