"""Traces changed files back to the circuits that use them, without running anything.

In doubt, a file counts as used: that costs one more check, where a miss would let a fault through.
"""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from metamorphq_ci.discovery.sidecars import SIDECAR_SUFFIX, is_qasm, is_sidecar, stem_of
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
            self.by_name[path.rpartition("/")[2]].append(path)
        self.settings_files = [
            path
            for name, table in SETTINGS_FILES.items()
            for path in self.by_name[name]
            if not table or "metamorphq" in self._text(path)
        ]

    def spec_files(self, circuit: str) -> Iterator[str]:
        """The files that state a circuit's claims, and the Hamiltonian files that those name."""
        if is_sidecar(circuit):
            yield from (stem_of(circuit) + ".py", *self._deleted_qasm(stem_of(circuit)))
        sidecar = stem_of(circuit) + SIDECAR_SUFFIX
        yield sidecar
        yield from self._quoted_files(sidecar, self._text(sidecar))
        above = [path for path in self.settings_files if circuit.startswith(_folder_of(path))]
        yield from above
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

    def _deleted_qasm(self, stem: str) -> Iterator[str]:
        return (path for path in self.files if path.startswith(stem) and stem_of(path) == stem)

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
        namesakes = self.by_name.get(reference.rpartition("/")[2], [])
        if len(namesakes) < 2:
            return namesakes
        exact = {posixpath.normpath(folder + reference) for folder in (_folder_of(user), "")}
        return (
            list(exact & self.files) if "/" in reference or not user.endswith(".py") else namesakes
        )

    def _module_files(self, module: str, importer: str) -> Iterator[str]:
        """The files that importing `a.b` runs: those of `a`, and those of `a.b`."""
        parts = module.lstrip(".").split(".")
        dots = len(module) - len(module.lstrip("."))
        for length in range(1, len(parts) + 1):
            stem = "/".join(parts[:length])
            for tail in (f"{stem}.py", f"{stem}/__init__.py"):
                if dots:
                    folders = _folders_above(importer)[dots - 1 : dots]
                    yield from self.files.intersection(folder + tail for folder in folders)
                else:
                    yield from self._importable(tail, importer)

    def _importable(self, tail: str, importer: str) -> list[str]:
        """Any folder may be on `sys.path`, but those above the importer are far the likeliest."""
        near = [
            path for folder in _folders_above(importer) if (path := folder + tail) in self.files
        ]
        return near or [
            path
            for path in self.by_name.get(tail.rpartition("/")[2], ())
            if path.endswith(f"/{tail}")
        ]


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _folders_above(path: str) -> list[str]:
    """Innermost first, down to the root's empty name."""
    parts = path.split("/")[:-1]
    return ["".join(f"{part}/" for part in parts[:length]) for length in range(len(parts), -1, -1)]
