"""Lists a folder's files, without those that git ignores and without virtual environments."""

import os
import re
from contextlib import suppress

from metamorphq_ci import git
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.globs import Glob, read_glob

_ENVIRONMENT_MARKERS = ("/pyvenv.cfg", "/conda-meta/history")
# Each pattern, with the folder of the .gitignore that it is from.
_Ignores = tuple[tuple[str, Glob], ...]


def in_git(project: Project) -> bool:
    return os.path.exists(project.root / ".git")


def list_files(folder: str, project: Project) -> list[str]:
    """Paths are from the root, with `/` between names; a folder's ends in one, or is empty.

    If all that is in `folder` is ignored, it is listed nonetheless, since it was asked for.
    """
    path = project.root / folder
    if in_git(project) and (names := git.listed_files(path)) is not None:
        if folder and git.ignores_contents(path):
            return _walk(folder, None, project)
        environments = tuple(
            name.removesuffix(marker) + "/"
            for marker in _ENVIRONMENT_MARKERS
            for name in names
            if name.endswith(marker)
        )
        return [folder + name for name in names if not name.startswith(environments)]
    above = ["", *(folder[: slash.end()] for slash in re.finditer("/", folder))]
    ignores = tuple(entry for parent in above for entry in _read_ignores(parent, project))
    if folder and any(_ignored(name, ignores) for name in (*above[1:], f"{folder}any-name")):
        return _walk(folder, None, project)
    return _walk(folder, ignores, project)


def _walk(top: str, ignores: _Ignores | None, project: Project) -> list[str]:
    """With `ignores` of None, no .gitignore counts."""
    files, pending = [], [(top, ignores)]
    while pending:
        folder, ignores = pending.pop()
        try:
            entries = list(os.scandir(project.root / folder))
        except OSError:
            continue
        if folder != top and ignores is not None:
            ignores += _read_ignores(folder, project)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            name = folder + entry.name + "/" * is_folder
            if entry.name == ".git" or (ignores and _ignored(name, ignores)):
                continue
            if not is_folder:
                files.append(name)
            elif not any(os.path.exists(entry.path + marker) for marker in _ENVIRONMENT_MARKERS):
                pending.append((name, ignores))
    return files


def _read_ignores(folder: str, project: Project) -> _Ignores:
    ignores = []
    with suppress(InputError):
        for line in read_text(project.root / folder / ".gitignore", project).splitlines():
            if line.strip() and not line.startswith("#"):
                with suppress(re.error):
                    ignores.append((folder, read_glob(line.rstrip())))
    return tuple(ignores)


def _ignored(name: str, ignores: _Ignores) -> bool:
    for folder, glob in reversed(ignores):
        if glob.regex.fullmatch(name[len(folder) :]):
            return not glob.negated
    return False
