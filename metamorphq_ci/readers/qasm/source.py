"""One file's code, with all that is not code blanked out so that positions stay as they are."""

import re
from bisect import bisect_right
from itertools import accumulate

from metamorphq_ci.model.site import InputError, Site, UnsupportedError

# Strings are matched only so that a `//` in one starts no comment.
_REMARK = re.compile(
    r'"[^"\n]*"|//.*|/\*(?s:.*?)(?:\*/|\Z)|#pragma\b.*|\n[ \t]*+(?:pragma\b|@[^\W\d]).*'
)
_HEADER = re.compile(r"\s*+(OPENQASM\s+([0-9]{1,9})(?:\.[0-9]+)?)\s*+(;?)")
# Braket writes these operations as pragmas. All other pragmas leave the state alone.
_OPERATION = re.compile(r"\s*+(#?pragma\s+braket\s+(?:unitary|noise))\b")
# The reference parser would take minutes to find the fault in a much longer one.
_LONGEST_STATEMENT = 500_000


class Source:
    def __init__(self, text: str, path: str, version: int | None = None) -> None:
        """An included file takes the `version` of the file that includes it."""
        self.path = path
        lengths = [len(line) + 1 for line in text.split("\n")]
        self.line_starts = list(accumulate(lengths, initial=0))
        self.code = text
        if any(mark in text for mark in ("//", "/*", "pragma", "@")):
            self.code = _REMARK.sub(self._blank, text)
        self.start = 0  # where the statements begin
        self._refuse_long_statements()
        stated = self._read_header()
        self.version = version or stated or (2 if '"qelib1.inc"' in self.code else 3)

    def _blank(self, match: re.Match[str]) -> str:
        remark = match[0]
        if remark[0] == '"':
            return remark
        if remark.startswith("/*") and not remark.endswith("*/", 2):
            raise InputError("this comment is never closed", self.site(*match.span()))
        if operation := _OPERATION.match(self.code, *match.span()):
            message = f"`{operation[1]}` changes the state, and is not modelled"
            raise UnsupportedError(message, self.site(*operation.span(1)))
        if "\n" not in remark:
            return " " * len(remark)
        return "\n".join(" " * len(line) for line in remark.split("\n"))

    def _refuse_long_statements(self) -> None:
        code = self.code
        # A statement that is too long lies across one of these offsets.
        end = 0
        for offset in range(0, len(code), _LONGEST_STATEMENT):
            if offset < end:
                continue
            start, end = code.rfind(";", 0, offset) + 1, code.find(";", offset)
            end = len(code) if end < 0 else end
            text = code[start:end].lstrip()
            if len(text) - text.count(" ") - text.count("\n") > _LONGEST_STATEMENT:
                message = f"a statement is too long: the limit is {_LONGEST_STATEMENT:,} characters"
                raise InputError(message, self.site(end - len(text), end))

    def _read_header(self) -> int | None:
        header = _HEADER.match(self.code)
        if not header:
            return None
        site, version = self.site(*header.span(1)), int(header[2])
        if not header[3]:
            raise InputError("a `;` is missing after the version", site)
        if version not in (2, 3):
            raise UnsupportedError(f"only OpenQASM 2 and 3 are read, not {version}", site)
        self.start = header.end()
        return version

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def site(self, start: int, end: int) -> Site:
        """The span between two offsets, or its first line."""
        starts = self.line_starts
        line = bisect_right(starts, start)
        before = starts[line - 1] - 1
        return Site(self.path, line, start - before, end - before if end < starts[line] else 0)

    def narrow(self, site: Site, text: str) -> Site:
        """The place of `text` in the statement at `site`, if it is written just so."""
        start = self.line_starts[site.line - 1] + site.column - 1
        end = self.code.find(";", start)
        word = re.compile(rf"(?<![\w$]){re.escape(text)}(?!\w)")
        found = word.search(self.code, start, max(start, end))
        if not found:
            return site
        return self.site(*found.span())._replace(caller=site.caller, inside=site.inside)
