"""Unpacks into a folder what some circuits needed at the merge base, for the usual loader."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from metamorphq_ci.discovery.dependencies import Graph
from metamorphq_ci.discovery.sidecars import QASM_SUFFIXES, SIDECAR_SUFFIX, stem_of
from metamorphq_ci.history.repository import Base, contents
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.settings import Settings
from metamorphq_ci.readers.settings_file import SETTINGS_FILES

_QUOTED_FOLDER = re.compile(r"""(?<=["'/])[\w.-]+(?=["'/])""")


def is_settings_file(name: str) -> bool:
    return posixpath.basename(name) in SETTINGS_FILES


class Snapshot:
    def __init__(self, root: Path, base: Base, present: Project) -> None:
        self.root = root
        self.base = base
        self._present = present
        self._unpacked: set[str] = set()
        # Any link may be a folder on the way to a file.
        self._unpack(name for name, entry in base.files.items() if entry.is_link)
        self._unpack(filter(is_settings_file, base.files))
        self.settings = Settings(Project(root, present.limits), {}, {})

    def unpack_circuits(self, names: Iterable[str]) -> None:
        """Enough to tell which of these files were circuits."""
        suffixes = (SIDECAR_SUFFIX, *QASM_SUFFIXES)
        self._unpack(
            file for name in names for file in (name, *(stem_of(name) + end for end in suffixes))
        )

    def unpack_dependencies(self, circuits: Collection[str]) -> None:
        """Enough to load circuits that have been unpacked."""
        used = Graph(set(self.base.files), self.settings).users(circuits, self._unpack)
        self._unpack(self._data_near({name for name in (*circuits, *used) if name.endswith(".py")}))

    def _data_near(self, modules: Collection[str]) -> list[str]:
        """A module may compute the name of a file that is beside it, or in a folder it names."""
        if not modules:
            return []
        beside, named = set(map(posixpath.dirname, modules)), set()
        for module in modules:
            with suppress(InputError):
                text = read_text(self.root / module, self.settings.project)
                named.update(_QUOTED_FOLDER.findall(text))
        return [
            name
            for name in self.base.files
            if (folder := posixpath.dirname(name)) in beside or posixpath.basename(folder) in named
        ]

    def _unpack(self, names: Iterable[str]) -> None:
        fresh = {name for name in names if name in self.base.files} - self._unpacked
        self._unpacked |= fresh
        most_bytes = self._present.limits.file_megabytes << 20
        from_git = defaultdict(list)
        for name in sorted(fresh):
            repository, commit, is_link = self.base.files[name]
            present = self._present.root / name
            # The work tree's copy has been through git's filters, and needs no fetching.
            if is_link or name in self.base.changed or not os.path.isfile(present):
                from_git[repository, commit].append(name.removeprefix(repository))
            elif present.stat().st_size <= most_bytes:
                with suppress(OSError):
                    self._write(name, present.read_bytes())
        for (repository, commit), inner in from_git.items():
            for name, data in contents(self._present.root / repository, commit, inner, most_bytes):
                # A file that this system cannot hold shows as missing, to the circuit that uses it.
                with suppress(OSError, ValueError):
                    self._write(repository + name, data)

    def _write(self, name: str, data: bytes) -> None:
        path = self.root / name
        if not Path(os.path.realpath(path)).is_relative_to(self.root):
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.base.files[name].is_link:
            path.symlink_to(os.fsdecode(data))
        else:
            path.write_bytes(data)
