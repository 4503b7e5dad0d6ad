"""Patterns in the style of .gitignore."""

import re
from typing import NamedTuple

_PART = r"(?<![^/])\*\*(?:/|\Z)|\*+|\[[!^]?+\]?+[^\]/]*\]|\\?."


class Glob(NamedTuple):
    """Paths are relative, with `/` between names and after a folder's.

    `regex.fullmatch` tests a path itself; `regex.match` also finds it in a folder that matches.
    """

    regex: re.Pattern[str]
    negated: bool


def read_glob(pattern: str) -> Glob:
    """Raises `re.error` for a bad range, such as `[z-a]`."""
    body = pattern.removeprefix("!")
    ending = "/" if body.endswith("/") else r"(?:/|\Z)"
    body = body.rstrip("/")
    anywhere = "" if "/" in body else "(?:.*/)?"
    body = "*" if body == "." else body.removeprefix("./").removeprefix("/")
    if body.lower().endswith(".qasm"):
        body, ending = body[: -len(".qasm")], rf"(?i:\.qasm){ending}"
    regex = anywhere + "".join(map(_translate, re.findall(_PART, body))) + ending
    return Glob(re.compile(regex, re.DOTALL), pattern.startswith("!"))


def _translate(part: str) -> str:
    if part == "**/":
        return "(?:.*/)?"
    if part.startswith("*"):
        # The lookahead keeps `build/*` from matching the folder `build/` itself.
        return r"(?!(?<=/)\Z)[^/]*"
    if part == "?":
        return "[^/]"
    if part.startswith("[") and len(part) > 1:
        negated = part[1] in "!^"
        members = "-".join(map(re.escape, filter(None, part[1 + negated : -1].split("-"))))
        dash = r"\-" if "-" in (part[1 + negated], part[-2]) else ""
        return f"(?!/)[{'^' * negated}{members}{dash}]"
    return re.escape(part[-1])


def covers(globs: tuple[Glob, ...], path: str) -> bool:
    """The last pattern that matches the path, or a folder above it, decides."""
    return next((not glob.negated for glob in reversed(globs) if glob.regex.match(path)), False)
