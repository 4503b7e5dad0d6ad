"""Reads users' files as text, within the repository and the size limit."""

from pathlib import Path

from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, Site


def read_text(path: Path, project: Project, asked_at: Site | None = None) -> str:
    """The file's text with plain newlines. Errors point at `asked_at`, the line that named it."""
    site = asked_at or Site(str(path))
    try:
        # A report quotes source lines, so it must never be able to reach another folder's.
        if not path.resolve().is_relative_to(project.root):
            raise InputError(f"{path.name} is outside the repository, so it is not read", site)
        if not path.is_file():
            raise InputError(f"{path.name} does not exist, or is not a file", site)
        if path.stat().st_size > project.limits.file_megabytes << 20:
            what = f"{path.name} has too many megabytes"
            raise InputError(project.limits.refusal("file_megabytes", what), site)
        # Bytes that are not UTF-8 are harmless in a comment, and a syntax error elsewhere.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path.name} cannot be read: {cause}", site) from error
    if "\0" in text:
        raise InputError(f"{path.name} is UTF-16 or binary: save it as UTF-8", site)
    return text
