"""Finds the circuits to check. No file is ever run for that."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from metamorphq_ci import git
from metamorphq_ci.discovery.circuits import candidates_among, circuits_of, is_circuit
from metamorphq_ci.discovery.listing import in_git, list_files
from metamorphq_ci.discovery.sidecars import is_qasm, is_sidecar, sidecar_of
from metamorphq_ci.discovery.strays import strays_among
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.settings import Settings, locate

__all__ = ["find_circuits", "is_qasm", "is_sidecar", "sidecar_of"]


def find_circuits(
    paths: Sequence[Path], settings: Settings, *, changed: bool = False
) -> list[Path]:
    """The circuits in or behind `paths`, and the specs there whose circuit is missing.

    With `changed`, the paths are what a commit changes, rather than what a user asks for.
    A path that leads nowhere is given back too, to be reported beside the others' results.
    """
    project = settings.project
    astray: set[Path] = set()
    found: set[str] = set()
    named: set[str] = set()
    used: set[str] = set()
    if changed and in_git(project):
        used.update(git.deleted_files(project.root))
    for path in paths if paths or changed else [Path.cwd()]:
        located, is_folder = locate(path)
        if not os.path.lexists(path) or (os.path.isdir(path) and not (is_folder or changed)):
            astray.add(located)
            continue
        name = _name_of(located, settings)
        if is_folder:
            folder = "" if name == "." else f"{name}/"
            if changed:
                used.update(list_files(folder, project))
            else:
                found |= _circuits_in(folder, settings)
        elif changed:
            used.add(name)
        elif is_sidecar(name):
            found.update(file for file in circuits_of(name, project) if is_circuit(file, project))
        else:
            (named if is_qasm(name) or name.endswith(".py") else used).add(name)
    found |= _to_check(named, settings)
    used |= named - found
    return sorted(astray.union(project.root / name for name in found | _touched_by(used, settings)))


def _circuits_in(folder: str, settings: Settings) -> set[str]:
    project = settings.project
    candidates = candidates_among(list_files(folder, project), project)
    return _to_check([name for name in candidates if not settings.excludes(name, folder)], settings)


def _touched_by(changed: Collection[str], settings: Settings) -> set[str]:
    if not changed:
        return set()
    from metamorphq_ci.discovery.dependencies import dependents

    project = settings.project
    files = list_files("", project)
    touched = dependents(changed, candidates_among(files, project), files, settings)
    return _to_check([name for name in touched if not settings.excludes(name)], settings)


def _to_check(candidates: Collection[str], settings: Settings) -> set[str]:
    circuits = {name for name in candidates if is_circuit(name, settings.project)}
    return circuits | strays_among(set(candidates) - circuits, settings)


def _name_of(path: Path, settings: Settings) -> str:
    try:
        return path.relative_to(settings.project.root).as_posix()
    except ValueError:
        raise InputError(f"{path} is outside the repository", Site(str(path))) from None
