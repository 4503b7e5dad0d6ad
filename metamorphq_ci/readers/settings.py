"""Finds the repository's root, and the tool settings that apply to each file in it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.globs import Glob, covers
from metamorphq_ci.readers.settings_file import SettingsFile, read_settings_in

_HAMILTONIAN_KEYS = frozenset({"hamiltonian", "hamiltonian-file"})


class Settings(NamedTuple):
    """A file takes its settings from every settings file between it and the root.

    So none depends on the folder from which, or the other paths with which, it is checked.
    """

    project: Project
    sites: dict[str, Site]  # of the keys that `project` was made from
    by_folder: dict[str, SettingsFile | InputError | None]  # read when first needed

    def of(self, path: Path) -> "Settings":
        """With the rules, strictness and limits of one file. For each key, the inner file wins."""
        root = self.project.root
        project, sites = Project(root), {}
        name = path.relative_to(root).as_posix() if path.is_relative_to(root) else ""
        for file, _ in self._above(name):
            if isinstance(file, SettingsFile):
                limits = project.limits._replace(**file.limits)
                project = project._replace(limits=limits, **file.options)
                sites.update(file.sites)
        return self._replace(project=project, sites=sites)

    def grouped(self, paths: Iterable[Path]) -> list[tuple["Settings", list[Path]]]:
        """The files that are below the same settings files. Most repositories have one group."""
        by_parent: dict[Path, Settings] = {}
        groups: dict[tuple[Site, ...], tuple[Settings, list[Path]]] = {}
        for path in paths:
            own = by_parent.get(path.parent) or by_parent.setdefault(path.parent, self.of(path))
            groups.setdefault(tuple(own.sites.values()), (own, []))[1].append(path)
        return list(groups.values())

    def claims_for(self, path: Path) -> Claims:
        """The `[[claims]]` tables that match. Later ones win, and so do those of inner folders."""
        merged = Claims({}, {})
        for file, relative in self._above(path.relative_to(self.project.root).as_posix()):
            if isinstance(file, InputError):
                raise file
            for globs, claims in file.claims:
                if covers(globs, relative):
                    # Two ways to state one thing: the later replaces the earlier.
                    if not _HAMILTONIAN_KEYS.isdisjoint(claims.values):
                        for key in _HAMILTONIAN_KEYS & merged.values.keys():
                            del merged.values[key], merged.sites[key]
                    merged.values.update(claims.values)
                    merged.sites.update(claims.sites)
        return merged

    def folders_above(self, name: str) -> list[str]:
        """The folders above a file that have settings, sound or broken."""
        return [name.removesuffix(relative) for _, relative in self._above(name)]

    def excludes(self, name: str, asked_for: str = "") -> bool:
        """Whether a file is excluded, by other patterns than those for all of a folder asked for.

        Both are given from the root, with `/` between names and after the folder's.
        """
        for file, relative in self._above(name):
            # `claims_for` reports a broken file, on the circuits that it concerns.
            if isinstance(file, InputError):
                continue
            globs = file.exclude
            if folder := asked_for[len(name) - len(relative) :]:
                globs = tuple(glob for glob in globs if not _empties(glob, folder))
            if covers(globs, relative):
                return True
        return False

    def _above(self, name: str) -> Iterator[tuple[SettingsFile | InputError, str]]:
        """The settings files above a file, outermost first, each with the way from there."""
        folder = ""
        for part in name.split("/"):
            if folder not in self.by_folder:
                try:
                    root = self.project.root
                    self.by_folder[folder] = read_settings_in(root / folder, root)
                except InputError as error:
                    self.by_folder[folder] = error
            if (file := self.by_folder[folder]) is not None:
                yield file, name[len(folder) :]
            folder += f"{part}/"


def _empties(glob: Glob, folder: str) -> bool:
    """True for `broken/`, `broken/**` and `broken/*.qasm`, but not for `*.qasm`."""
    return not glob.negated and any(
        glob.regex.match(folder + anything) and not glob.regex.match(anything)
        for anything in ("\0.qasm", "\0.py")
    )


def load_settings(paths: Sequence[Path]) -> Settings:
    """The settings of the folder that holds `paths`, or of the working directory."""
    # A mistyped path must not move the root.
    folder = _common_folder([path for path in paths if os.path.lexists(path)] or [Path.cwd()])
    settings = Settings(Project(_find_root(folder)), {}, {})
    any_file = folder / "_"
    settings.claims_for(any_file)  # a broken file here concerns every circuit, so it is raised once
    return settings.of(any_file)


def locate(path: Path) -> tuple[Path, bool]:
    """The absolute path, and whether it is a folder to search.

    A link to a file keeps its name, and so its sidecar. A link out of a repository is no folder:
    committing `data -> /mnt/data` must not start a search there.
    """
    unfollowed = Path(os.path.realpath(path.parent), path.name)
    if not os.path.isdir(path):
        return unfollowed, False
    folder = Path(os.path.realpath(path))
    work_tree = _work_tree(unfollowed.parent) if os.path.islink(path) else None
    return (
        (unfollowed, False)
        if work_tree and not folder.is_relative_to(work_tree)
        else (folder, True)
    )


def _common_folder(paths: Sequence[Path]) -> Path:
    folders = {path if is_folder else path.parent for path, is_folder in map(locate, paths)}
    with suppress(ValueError):
        return Path(os.path.commonpath(folders))
    raise InputError("the paths are on different drives", Site(os.path.abspath(paths[0])))


def _work_tree(folder: Path) -> Path | None:
    # In a linked work tree or a submodule, `.git` is a file.
    return next((top for top in (folder, *folder.parents) if os.path.exists(top / ".git")), None)


def _find_root(folder: Path) -> Path:
    working = Path.cwd().resolve()
    return _work_tree(folder) or (working if folder.is_relative_to(working) else folder)
