"""Finds the user's own lines in a call stack or a traceback."""

import inspect
import linecache
import os
import traceback
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType

from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, Site

_OUR_PACKAGE = str(Path(__file__).parents[2]) + os.sep
_MESSAGE_LENGTH = 400


class Locator:
    def __init__(self, project: Project, module: Path | None = None) -> None:
        self.project = project
        self.wanted = True  # whether gates are to be given sites; one build with them is enough
        self._users: dict[str, bool] = {str(module): True} if module else {}
        self._sites: dict[tuple[int, int, int], tuple[Site, CodeType]] = {}

    def is_users(self, filename: str) -> bool:
        if filename not in self._users:
            path = Path(filename)
            self._users[filename] = (
                path.is_absolute()
                and path.resolve().is_relative_to(self.project.root)
                and not {"site-packages", "dist-packages"} & set(path.parts)
                and not filename.startswith((_OUR_PACKAGE, os.path.dirname(os.__file__) + os.sep))
            )
        return self._users[filename]

    def site_above(self, frame: FrameType | None) -> Site | None:
        """The innermost of the user's lines that led to `frame`, with the others as its callers."""
        calls = []
        while frame:
            filename = frame.f_code.co_filename
            if self.is_users(filename):
                calls.append((frame.f_code, frame.f_lasti))
            elif calls and filename.startswith(_OUR_PACKAGE):
                break
            frame = frame.f_back
        return self._chain(reversed(calls))

    def definition(self, function: object) -> Site | None:
        code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
        if code and self.is_users(code.co_filename):
            return Site(code.co_filename, code.co_firstlineno)
        return None

    def explain(self, error: BaseException, fallback: Site, advice: str = "") -> InputError:
        if isinstance(error, InputError):
            return error
        calls = []
        entry = error.__traceback__
        while entry:
            if self.is_users(entry.tb_frame.f_code.co_filename):
                calls.append((entry.tb_frame.f_code, entry.tb_lasti))
            entry = entry.tb_next
        traceback.clear_frames(error.__traceback__)  # after a MemoryError, we need the room
        site = self._chain(calls) or fallback
        text = " ".join(str(error).split())
        if isinstance(error, SyntaxError) and self.is_users(error.filename or ""):
            site = Site(str(error.filename), error.lineno or 1, error.offset or 1)
            text = error.msg
        if isinstance(error, MemoryError):
            what = "the module needs too many megabytes"
            return InputError(self.project.limits.refusal("module_megabytes", what), site)
        if isinstance(error, SystemExit):
            return InputError(f"the module calls exit({text[:_MESSAGE_LENGTH]})", site)
        cause = f"{type(error).__name__}: {text[:_MESSAGE_LENGTH]}".removesuffix(": ")
        return InputError(f"{cause.rstrip('.')}; {advice}" if advice else cause, site)

    def _chain(self, calls: Iterable[tuple[CodeType, int]]) -> Site | None:
        site = None
        for code, offset in list(calls)[-self.project.limits.nesting :]:
            key = (id(code), offset, id(site))
            if key not in self._sites:
                # Holding the code keeps its id from being used again.
                self._sites[key] = (_site_at(code, offset, site), code)
            site = self._sites[key][0]
        return site


def code_points(path: str, line: int, offset: int) -> int:
    """The column, from 1, of one of Python's offsets, which count UTF-8 bytes from 0."""
    return len(linecache.getline(path, line).encode()[:offset].decode(errors="ignore")) + 1


def _site_at(code: CodeType, offset: int, caller: Site | None) -> Site:
    path = code.co_filename
    line, last_line, start, end = next(islice(code.co_positions(), max(offset, 0) // 2, None))
    line = line or code.co_firstlineno
    # With its brackets, a function called `r` or `swap` is not taken for that gate's definition.
    inside = f"{code.co_name}()" if caller else ""
    if caller and inside.startswith("<") and (caller.path, caller.line) == (path, line):
        inside = caller.inside  # a comprehension is no call worth showing
        caller = caller.caller
    end_column = code_points(path, line, end) if end and last_line == line else 0
    return Site(path, line, code_points(path, line, start or 0), end_column, caller, inside)
