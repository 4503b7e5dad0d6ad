"""Output that suits whatever is on the other end."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import click

T = TypeVar("T")

_SECONDS_BEFORE_A_BAR = 1.0


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    is_capable = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return is_capable or bool(os.environ.get("FORCE_COLOR"))


def emit(document: str, path: Path | None = None) -> None:
    """To a file or, for none or `-`, to standard output."""
    if path is None or path == Path("-"):
        try:
            click.echo(document, nl=False, color=True)
        except BrokenPipeError:
            # A reader that has seen enough changes neither the exit code nor the other reports.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    try:
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(document, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise click.ClickException(f"cannot write {path}: {error.strerror}") from error


def with_progress(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Shows a bar on a terminal, once the run has proved to be a long one."""
    from time import monotonic

    rest, start = iter(items), monotonic()
    for done, item in enumerate(rest, 1):
        yield item
        if done < total and monotonic() - start > _SECONDS_BEFORE_A_BAR and sys.stderr.isatty():
            with click.progressbar(length=total, label=label, file=sys.stderr) as bar:
                bar.update(done)
                for later in rest:
                    yield later
                    bar.update(1)
