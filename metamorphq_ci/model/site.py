"""Places in users' files, and the two ways in which reading one can fail."""

from __future__ import annotations

from typing import NamedTuple


class Site(NamedTuple):
    """A span of one line. Lines and columns count code points from 1."""

    path: str  # absolute; reports make it relative
    line: int = 1
    column: int = 1
    end_column: int = 0  # exclusive; 0 stands for the end of the line
    caller: Site | None = None  # the call through which this line was reached
    inside: str = ""  # the gate definition or function that `caller` called


class InputError(Exception):
    """A circuit, spec or option that cannot be read."""

    def __init__(self, message: str, site: Site) -> None:
        super().__init__(message, site)
        self.message = message
        self.site = site

    def __str__(self) -> str:
        return f"{self.site.path}:{self.site.line}: {self.message}"


class UnsupportedError(InputError):
    """Valid input that the engine cannot model. It blocks only a circuit that has a spec."""
