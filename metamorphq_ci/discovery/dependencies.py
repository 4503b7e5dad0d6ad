"""Traces changed files back to the circuits that use them, without running anything.

In doubt, a file counts as used: that costs one more check, where a miss would let a fault through.
"""

import os
import posixpath
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from metamorphq_ci.discovery.sidecars import (
    QASM_SUFFIXES,
    SIDECAR_SUFFIX,
    is_qasm,
    is_sidecar,
    stem_of,
)
from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.python.syntax import imported_modules
from metamorphq_ci.readers.settings import Settings
from metamorphq_ci.readers.settings_file import SETTINGS_FILES


def dependents(
    changed: Collection[str], circuits: Collection[str], files: Collection[str], settings: Settings
) -> set[str]:
    """The `circuits` that are among the `changed` or deleted files, or use one at any remove."""
    graph = _Graph({*files, *changed}, settings)
    # Only Python uses Python, so the usual commit has no QASM file read.
    only_python = all(name.endswith(".py") for name in changed)
    users: defaultdict[str, list[str]] = defaultdict(list)
    pending = [name for name in circuits if not (only_python and is_qasm(name))]
    seen = set(pending)
    for circuit in pending:
        for name in graph.spec_files(circuit):
            users[name].append(circuit)
    while pending:
        user = pending.pop()
        for name in graph.used_by(user):
            users[name].append(user)
            # What QASM includes is QASM, whatever its name. Other data is not looked into.
            is_source = name.endswith(".py") or is_qasm(name) or not user.endswith(".py")
            if is_source and name not in seen:
                seen.add(name)
                pending.append(name)
    reached, pending = set(changed), list(changed)
    while pending:
        fresh = set(users[pending.pop()]) - reached
        reached |= fresh
        pending += fresh
    return reached.intersection(circuits)


class _Graph:
    """The files that each file uses directly. Paths are from the root, with `/` between names."""

    def __init__(self, files: set[str], settings: Settings) -> None:
        self.files = files
        self.settings = settings
        self.root = settings.project.root
        self.by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in files:
            self.by_name[_short_name(path)].append(path)

    def spec_files(self, circuit: str) -> Iterator[str]:
        """The files that state a circuit's claims, and the Hamiltonian files that those name."""
        stem = stem_of(circuit)
        sidecar = stem + SIDECAR_SUFFIX
        if sidecar in self.files:
            yield sidecar
            yield from self._quoted_files(sidecar, self._text(sidecar))
        if is_sidecar(circuit):
            yield f"{stem}.py"
        if not is_qasm(circuit):
            # A deleted QASM file leaves its sidecar to no one, or to the module of its name.
            twins = self.files.intersection(stem + suffix for suffix in QASM_SUFFIXES)
            yield from (twin for twin in twins if not os.path.exists(self.root / twin))
        for folder in self.settings.folders_above(circuit):
            yield from (folder + name for name in SETTINGS_FILES)
        with suppress(InputError):
            claims = self.settings.claims_for(self.root / circuit)
            if isinstance(file := claims.values.get("hamiltonian-file"), str):
                stated_in = Path(claims.sites["hamiltonian-file"].path).relative_to(self.root)
                yield from self._files_called(file, stated_in.as_posix())

    def used_by(self, path: str) -> Iterator[str]:
        if os.path.islink(self.root / path):
            target = Path(os.path.realpath(self.root / path))
            if target.is_relative_to(self.root):
                yield target.relative_to(self.root).as_posix()
        text = self._text(path)
        yield from self._quoted_files(path, text)
        if path.endswith(".py"):
            packages = (folder + "__init__.py" for folder in _folders_above(path))
            yield from self.files.intersection(packages)
            for module in imported_modules(text):
                yield from self._module_files(module, path)

    def _text(self, path: str) -> str:
        if os.path.isfile(f"{self.root}/{path}"):
            with suppress(InputError):
                return read_text(self.root / path, self.settings.project)
        return ""

    def _quoted_files(self, path: str, text: str) -> Iterator[str]:
        """Includes, Hamiltonian files and data files are all named between quotes."""
        for quoted in {*text.split('"')[1:-1], *text.split("'")[1:-1]}:
            if "\n" not in quoted:
                yield from self._files_called(quoted, path)

    def _files_called(self, reference: str, user: str) -> list[str]:
        """The file that a path leads to from its user or the root; else all that have its name."""
        reference = reference.replace("\\", "/")
        namesakes = self.by_name.get(_short_name(reference), [])
        # Python often joins a bare name to a folder that only running it would reveal.
        if len(namesakes) < 2 or (user.endswith(".py") and "/" not in reference):
            return namesakes
        exact = {posixpath.normpath(folder + reference) for folder in (_folder_of(user), "")}
        return list(exact & self.files) or namesakes

    def _module_files(self, module: str, importer: str) -> Collection[str]:
        """The files that importing `a.b` runs: those of `a`, and those of `a.b`."""
        parts = module.lstrip(".").split(".")
        dots = len(module) - len(module.lstrip("."))
        stems = ["/".join(parts[: length + 1]) for length in range(len(parts))]
        tails = [stem + ending for stem in stems for ending in (".py", "/__init__.py")]
        folders = _folders_above(importer)
        if dots:
            folders = folders[dots - 1 : dots]
        near = self.files.intersection(folder + tail for folder in folders for tail in tails)
        if near or dots or parts[0] in sys.stdlib_module_names:
            return near
        # Any other folder may be on `sys.path` too, as `src` often is.
        return [
            path
            for tail in tails
            for path in self.by_name.get(_short_name(tail), ())
            if path.endswith(f"/{tail}")
        ]


def _short_name(path: str) -> str:
    """The file's name but, as there are so many of them, `__init__.py` with its package's."""
    names = path.rsplit("/", 2)
    return "/".join(names[-2:]) if names[-1] == "__init__.py" else names[-1]


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _folders_above(path: str) -> list[str]:
    """Innermost first, down to the root's empty name."""
    parts = path.split("/")[:-1]
    return ["".join(f"{part}/" for part in parts[:length]) for length in range(len(parts), -1, -1)]
