"""Reads TOML, and finds the line of each key, which `tomllib` does not keep."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from metamorphq_ci.model.precision import Written
from metamorphq_ci.model.project import Claims
from metamorphq_ci.model.site import InputError, Site

# A path to a value. A number picks one of an array's tables.
Keys = tuple[str | int, ...]

_STRING = r"""(?:"(?:[^"\\]++|\\.)*+"|'[^']*')"""
_LONG_STRING = r'"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}' + r"|'''.*?'{3,5}"
_STATEMENT = re.compile(rf"""(?:\s|#[^\n]*)*+(\[*)((?:[^\]="']|{_STRING})++)(?:=|\]+)""")
_OPENS_BELOW = re.compile(r"""[ \t]*(?:"{3}|'{3})\r?\n""")
_VALUE_PART = re.compile(rf"{_LONG_STRING}|{_STRING}|#[^\n]*|[\[\]{{}}\n]", re.DOTALL)


class Document(NamedTuple):
    values: dict[str, Any]
    path: str
    lines: dict[Keys, int]

    def site(self, *keys: str | int) -> Site:
        """Where a key stands or, within an inline table, the key that holds it."""
        while keys not in self.lines:
            keys = keys[:-1]
        return Site(self.path, self.lines[keys])


def read_toml(text: str, path: Path, first_line: int = 1) -> Claims:
    """The top-level keys of a text that starts at `first_line` of its file."""
    document = read_document(text, path, first_line)
    return Claims(document.values, {key: document.site(key) for key in document.values})


def read_document(text: str, path: Path, first_line: int = 1) -> Document:
    try:
        values = tomllib.loads(text, parse_float=Written.parse)
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        numbered = re.match(r"line (\d+), column (\d+)", place)
        line = int(numbered[1]) - 1 if numbered else text.rstrip().count("\n")
        message = f"not valid TOML: {cause[:1].lower()}{cause[1:]}"
        found = text.split("\n")[line][int(numbered[2]) - 1 :][:1] if numbered else ""
        if not found.isascii():  # a curly quote or a no-break space looks like the right one
            message += f", at the character U+{ord(found):04X}"
        raise InputError(message, Site(str(path), first_line + line)) from error
    except RecursionError:
        raise InputError("the TOML is nested too deeply", Site(str(path), first_line)) from None
    lines: dict[Keys, int] = {(): first_line}
    for keys, line, end in _statements(text):
        for length in range(1, len(keys) + 1):
            lines.setdefault(keys[:length], first_line + line)
        if _OPENS_BELOW.match(text, end):
            # TOML drops this line break. With it, a formula's lines count from its key's.
            table: Any = values
            for key in keys[:-1]:
                table = table[key]
            table[keys[-1]] = "\n" + table[keys[-1]]
    return Document(values, str(path), lines)


def _statements(text: str) -> Iterator[tuple[Keys, int, int]]:
    """Each header and assignment in valid TOML: its full key, the lines before it, its end."""
    table: Keys = ()
    last_index: dict[Keys, int] = {}
    position = counted = line = 0
    while statement := _STATEMENT.match(text, position):
        line += text.count("\n", counted, statement.start(1))
        counted, position = statement.start(1), statement.end()
        brackets, names = statement[1], _names(statement[2])
        if not brackets:
            yield (*table, *names), line, position
            position = _end_of_value(text, position)
            continue
        table = ()
        for name in names:
            table = (*table, last_index[table], name) if table in last_index else (*table, name)
        if brackets == "[[":
            last_index[table] = last_index.get(table, -1) + 1
            table = (*table, last_index[table])
        yield table, line, position


def _names(key: str) -> list[str]:
    if '"' not in key and "'" not in key:
        return [name.strip() for name in key.split(".")]
    names, nested = [], tomllib.loads(f"{key} = 0")
    while nested:
        name, nested = nested.popitem()
        names.append(name)
    return names


def _end_of_value(text: str, start: int) -> int:
    depth = 0
    for part in _VALUE_PART.finditer(text, start):
        depth += (part[0] in "[{") - (part[0] in "]}")
        if part[0] == "\n" and not depth:
            return part.end()
    return len(text)
