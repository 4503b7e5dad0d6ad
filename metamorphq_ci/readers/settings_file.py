"""Reads one folder's `metamorphq.toml`, or `[tool.metamorphq]` in its `pyproject.toml`."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.globs import Glob, read_glob
from metamorphq_ci.readers.spelling import did_you_mean

if TYPE_CHECKING:
    from metamorphq_ci.readers.toml import Document, Keys

# The table that holds the settings, in each kind of file.
SETTINGS_FILES = {"metamorphq.toml": (), "pyproject.toml": ("tool", "metamorphq")}
_KEYS = ("exclude", "select", "ignore", "strict", "limits", "claims")
_LIMITS = {field.replace("_", "-"): field for field in Limits._fields}


class SettingsFile(NamedTuple):
    options: dict[str, Any]  # the fields of Project that it states
    limits: dict[str, Any]  # likewise, of Limits
    sites: dict[str, Site]
    exclude: tuple[Glob, ...]
    claims: tuple[tuple[tuple[Glob, ...], Claims], ...]


def read_settings_in(folder: Path, root: Path) -> SettingsFile | None:
    found = [file for name in SETTINGS_FILES if (file := _read(folder / name, root))]
    if len(found) > 1:
        message = "pyproject.toml beside this file has settings too: keep them in one of the two"
        raise InputError(message, Site(str(folder / "metamorphq.toml")))
    return found[0] if found else None


def _read(path: Path, root: Path) -> SettingsFile | None:
    if not os.path.isfile(path):
        return None
    text, keys = read_text(path, Project(root)), SETTINGS_FILES[path.name]
    # Faults in a pyproject.toml that is none of our business must not block a commit.
    if keys and "metamorphq" not in text:
        return None
    from metamorphq_ci.readers.toml import read_document

    document = read_document(text, path)
    table = _Table(document, (), document.values)
    for key in keys:
        if key not in table.values:
            if "metamorphq-ci" in table.values:
                table.fail("metamorphq-ci", "the settings' table is called [tool.metamorphq]")
            return None
        table = table.table(key)
    table.allow_only(_KEYS, "setting")
    options = {
        "select": table.strings("select"),
        "ignore": table.strings("ignore"),
        "strict": table.values.get("strict", False),
    }
    if not isinstance(options["strict"], bool):
        table.fail("strict", "`strict` must be true or false")
    stated = {key: value for key, value in options.items() if key in table.values}
    limits = _limits(table.table("limits"))
    return SettingsFile(stated, limits, table.sites(), table.globs("exclude"), _claims(table))


def _limits(table: _Table) -> dict[str, Any]:
    table.allow_only(_LIMITS, "limit")
    for key, value in table.values.items():
        kind, name = (int | float, "number") if key.endswith("seconds") else (int, "whole number")
        if isinstance(value, bool) or not isinstance(value, kind) or not 0 < value < math.inf:
            table.fail(key, f"`limits.{key}` must be a positive {name}")
    return {_LIMITS[key]: value for key, value in table.values.items()}


def _claims(table: _Table) -> tuple[tuple[tuple[Glob, ...], Claims], ...]:
    entries = table.values.get("claims", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        table.fail("claims", "`claims` must be tables, each headed with double brackets")
    tables = []
    for index, values in enumerate(entries):
        entry = _Table(table.document, (*table.keys, "claims", index), values)
        globs = entry.globs("files")
        if not globs:
            entry.fail("files", "these claims need `files`, the circuits that they are about")
        del values["files"]
        tables.append((globs, Claims(values, entry.sites())))
    return tuple(tables)


class _Table(NamedTuple):
    """One table of a document, whose values are checked as they are taken."""

    document: Document
    keys: Keys
    values: dict[str, Any]

    def fail(self, key: str, message: str) -> NoReturn:
        raise InputError(message, self.document.site(*self.keys, key))

    def sites(self) -> dict[str, Site]:
        return {key: self.document.site(*self.keys, key) for key in self.values}

    def allow_only(self, known: Collection[str], what: str) -> None:
        for key in self.values:
            if key not in known:
                advice = did_you_mean(key, known, f"use {', '.join(known)}")
                self.fail(key, f"unknown {what} `{key}`{advice}")

    def table(self, key: str) -> _Table:
        values = self.values.get(key, {})
        if not isinstance(values, dict):
            self.fail(key, f"`{key}` must be a table")
        return _Table(self.document, (*self.keys, key), values)

    def strings(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if key == "files" and isinstance(value, str):
            return (value,)
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            self.fail(key, f"`{key}` must be a list of strings")
        return tuple(value)

    def globs(self, key: str) -> tuple[Glob, ...]:
        globs = []
        for pattern in self.strings(key):
            if not pattern.strip("!/") or ".." in pattern.split("/"):
                self.fail(key, f"the pattern `{pattern}` matches nothing in this file's folder")
            if re.search(r"\\[\w.]", pattern):
                self.fail(key, f"the pattern `{pattern}` must have `/` between its names")
            try:
                globs.append(read_glob(pattern))
            except re.error as error:
                self.fail(key, f"the pattern `{pattern}` has a {error.msg}")
        return tuple(globs)
