"""Tells which files are circuits."""

import os
from collections.abc import Collection
from contextlib import suppress

from metamorphq_ci import git
from metamorphq_ci.discovery.listing import in_git
from metamorphq_ci.discovery.sidecars import (
    QASM_SUFFIXES,
    SIDECAR_SUFFIX,
    is_qasm,
    is_sidecar,
    stem_of,
)
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.python.syntax import BUILDER, CLAIMS, binds

# With fewer modules, reading them costs less than starting git does.
_WORTH_A_GREP = 300


def candidates_among(names: Collection[str], project: Project) -> set[str]:
    """The files that may be circuits or hold claims, found without parsing any.

    Sidecars stand for their circuits.
    """
    found = {name for name in names if is_qasm(name)}
    modules = {name for name in names if name.endswith(".py")}
    if len(modules) > _WORTH_A_GREP and in_git(project):
        # To grep, each line is a word of its own.
        modules.difference_update(git.modules_without(project.root, f"{BUILDER}\n{CLAIMS}"))
    found.update(name for name in modules if _mentions(name, project, BUILDER, CLAIMS))
    # Git lists a tracked file that was removed from the work tree, too.
    found = {name for name in found if _exists(name, project)}
    covered = {stem_of(name) for name in found if is_qasm(name)}
    for name in filter(is_sidecar, names):
        if stem_of(name) not in covered and _exists(name, project):
            found.update(circuits_of(name, project))
    return found


def circuits_of(sidecar: str, project: Project) -> list[str]:
    """The files that a sidecar may describe or, if there is none, the sidecar itself."""
    names = [*_qasm_files(stem_of(sidecar), project), stem_of(sidecar) + ".py"]
    return [name for name in names if _exists(name, project)] or [sidecar]


def is_circuit(candidate: str, project: Project) -> bool:
    if not candidate.endswith(".py"):
        return True
    stem = stem_of(candidate)
    # Beside NAME.qasm, NAME.py is often just the script that wrote it.
    if _exists(stem + SIDECAR_SUFFIX, project) and not _qasm_files(stem, project):
        return True
    try:
        return binds(read_text(project.root / candidate, project), BUILDER)
    except InputError:
        return _mentions(candidate, project, BUILDER)


def source_of(name: str, project: Project) -> str:
    """Empty if the file cannot be read."""
    if os.path.isfile(f"{project.root}/{name}"):
        with suppress(InputError):
            return read_text(project.root / name, project)
    return ""


def _qasm_files(stem: str, project: Project) -> list[str]:
    names = [stem + suffix for suffix in QASM_SUFFIXES if _exists(stem + suffix, project)]
    if len(names) < 2:
        return names
    # The file system ignores case, so only the folder's listing has the file's real name.
    siblings = os.listdir((project.root / stem).parent)
    return [name for name in names if name.rpartition("/")[2] in siblings] or names[:1]


def _exists(name: str, project: Project) -> bool:
    return os.path.lexists(f"{project.root}/{name}")


def _mentions(name: str, project: Project, *words: str) -> bool:
    path = f"{project.root}/{name}"
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb", buffering=0) as file:
            size = min(os.fstat(file.fileno()).st_size, project.limits.file_megabytes << 20)
            content = file.read(size)
    except OSError:
        return False
    return any(word.encode() in content for word in words)
