"""Traces changed files back to the circuits that use them, without running anything.

In doubt, a file counts as used: that costs one more check, where a miss would let a fault through.
"""

import os
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from metamorphq_ci.discovery.circuits import source_of
from metamorphq_ci.discovery.sidecars import (
    QASM_SUFFIXES,
    SIDECAR_SUFFIX,
    is_qasm,
    is_sidecar,
    stem_of,
)
from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.python.syntax import imported_modules
from metamorphq_ci.readers.settings import Settings

_CIRCUIT, _SOURCE, _DATA = "circuit", "source", "data"  # data is not looked into
# The part of a file's name that Python fills in: a format's field, a wildcard, or all before the
# ending, as in `stem + ".json"`.
_COMPUTED = re.compile(r"\{[^{}]*\}|%[\d.]*[dfis]|\*|^(?=[._-])")
_ENDING = re.compile(r"\.[A-Za-z]\w*\Z")


def dependents(
    changed: Collection[str], circuits: Collection[str], files: Collection[str], settings: Settings
) -> set[str]:
    """The `circuits` that are among the `changed` or deleted files, or use one at any remove."""
    # Only Python uses Python, so the usual commit has no QASM file read.
    only_python = all(name.endswith(".py") for name in changed)
    suspects = [name for name in circuits if not (only_python and is_qasm(name))]
    users = Graph({*files, *changed}, settings).users(suspects)
    reached, pending = set(changed), list(changed)
    while pending:
        fresh = users.get(pending.pop(), set()) - reached
        reached |= fresh
        pending += fresh
    return reached.intersection(circuits)


class Graph:
    """Which of `files` use which. Paths are from the root, with `/` between names."""

    def __init__(self, files: set[str], settings: Settings) -> None:
        self.files = files
        self.settings = settings
        self.root = settings.project.root
        self.by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in files:
            self.by_name[_short_name(path)].append(path)

    def users(
        self, circuits: Iterable[str], fetch: Callable[[set[str]], None] = lambda names: None
    ) -> dict[str, set[str]]:
        """Each file that `circuits` use at any remove, with those that use it directly.

        `fetch` is given the files before they are read.
        """
        users: defaultdict[str, set[str]] = defaultdict(set)
        pending = {(name, _CIRCUIT) for name in circuits}
        seen = set(pending)
        while pending:
            uses = [(user, *use) for user, role in pending for use in self._uses(user, role)]
            for user, name, _ in uses:
                users[name].add(user)
            pending = {(name, role) for _, name, role in uses} - seen
            seen |= pending
            fetch({name for name, _ in pending})
        return users

    def _uses(self, path: str, role: str) -> Iterator[tuple[str, str]]:
        """The files that one file uses directly, each with its role."""
        if os.path.islink(self.root / path):
            target = Path(os.path.realpath(self.root / path))
            if target.is_relative_to(self.root):
                yield (
                    target.relative_to(self.root).as_posix(),
                    _SOURCE if role == _CIRCUIT else role,
                )
        if role == _DATA:
            return
        if role == _CIRCUIT:
            yield from self._spec_files(path)
        text, is_module = source_of(path, self.settings.project), path.endswith(".py")
        for name in self._quoted_files(path, text):
            # What QASM includes is QASM, whatever its name.
            is_source = name.endswith(".py") or is_qasm(name) or not (is_module or is_sidecar(path))
            yield name, _SOURCE if is_source else _DATA
        if is_module:
            modules = self.files.intersection(
                f"{above}__init__.py" for above in _folders_above(path)
            )
            for module in imported_modules(text):
                modules.update(self.module_files(module, path))
            yield from ((name, _SOURCE) for name in modules)

    def _spec_files(self, circuit: str) -> Iterator[tuple[str, str]]:
        """The files that state a circuit's claims, and a Hamiltonian that the settings name."""
        stem = stem_of(circuit)
        if stem + SIDECAR_SUFFIX in self.files:
            yield stem + SIDECAR_SUFFIX, _SOURCE
        names = [f"{stem}.py"] if is_sidecar(circuit) else []
        if not is_qasm(circuit):
            # A deleted QASM file leaves its sidecar to no one, or to the module of its name.
            twins = self.files.intersection(stem + suffix for suffix in QASM_SUFFIXES)
            names += (twin for twin in twins if not os.path.exists(self.root / twin))
        # The first kind also counts once it is deleted. Most pyproject.toml files are not ours.
        names += (f"{folder}metamorphq.toml" for folder in _folders_above(circuit))
        names += (f"{folder}pyproject.toml" for folder in self.settings.folders_above(circuit))
        with suppress(InputError):
            claims = self.settings.claims_for(self.root / circuit)
            if isinstance(file := claims.values.get("hamiltonian-file"), str):
                stated_in = Path(claims.sites["hamiltonian-file"].path).relative_to(self.root)
                names += self._files_called(file, stated_in.as_posix())
        yield from ((name, _DATA) for name in names)

    def _quoted_files(self, path: str, text: str) -> Iterator[str]:
        """Includes, Hamiltonian files and data files are all named between quotes."""
        for quoted in {*text.split('"')[1:-1], *text.split("'")[1:-1]}:
            if "\n" not in quoted:
                yield from self._files_called(quoted, path)

    def _files_called(self, reference: str, user: str) -> list[str]:
        """The file that a path leads to from its user or the root; else all that have its name."""
        reference = reference.replace("\\", "/")
        name = _short_name(reference)
        namesakes = self.by_name.get(name, [])
        if not namesakes and user.endswith(".py"):
            return self._files_like(name)
        # Python often joins a bare name to a folder that only running it would reveal.
        if len(namesakes) < 2 or (user.endswith(".py") and "/" not in reference):
            return namesakes
        exact = {posixpath.normpath(folder + reference) for folder in (_folder_of(user), "")}
        return list(exact & self.files) or namesakes

    def _files_like(self, name: str) -> list[str]:
        """The data files that a name such as `graph_{n}.json` may stand for."""
        pattern = _COMPUTED.sub("*", name)
        if "*" not in pattern or not _ENDING.search(pattern) or pattern.endswith(".py"):
            return []
        ending = pattern[pattern.rfind(".") :]
        alike = (key for key in self.by_name if key.endswith(ending) and fnmatchcase(key, pattern))
        return [path for key in alike for path in self.by_name[key]]

    def module_files(self, module: str, importer: str) -> Collection[str]:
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
