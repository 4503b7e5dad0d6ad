"""Finds the circuits that a change concerns, and what each was called at the merge base."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from metamorphq_ci.discovery.circuits import is_circuit
from metamorphq_ci.discovery.dependencies import dependents
from metamorphq_ci.discovery.sidecars import SIDECAR_SUFFIX, is_qasm, stem_of
from metamorphq_ci.history.snapshot import Snapshot, is_settings_file
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.settings import Settings

_ALIKE = 0.5  # the share of lines that a renamed file keeps, as for git
_MOST_COMPARISONS = 10_000


class Pairing(NamedTuple):
    origins: dict[str, str]  # the old name of each circuit that is checked and may have changed
    new: list[str]
    deleted: list[str]
    dropped: dict[str, str]  # the old name of each file that is still there, but not checked


def pair_up(
    circuits: Collection[str], scope: Sequence[str], settings: Settings, old: Snapshot
) -> Pairing:
    """`circuits` are those that are checked now."""
    (files, changed), project = old.base, settings.project
    # Most edits to a pyproject.toml concern no circuit, so settings are compared by their meaning.
    edited = {name for name in changed if not is_settings_file(name)}
    touched = dependents(edited, circuits, files, settings) if edited else set()
    touched.update(name for name in circuits if name not in files)
    suspects = edited & files.keys()
    if len(edited) < len(changed):
        touched.update(n for n in circuits if _shared(n, old.settings) != _shared(n, settings))
        suspects.update(n for n in files if _may_be_circuit(n) and settings.excludes(n))

    folders = tuple(name for name in scope if name.endswith("/") or not name)
    named = set(scope)
    lost = {
        name
        for name in suspects
        if _may_be_circuit(name) and name not in circuits and not old.settings.excludes(name)
    }
    old.unpack_circuits(touched | lost)
    lost = {name for name in lost if is_circuit(name, old.settings.project)}
    origins = {n: n for n in touched if n in files and is_circuit(n, old.settings.project)}

    gone = {name for name in lost if not os.path.lexists(project.root / name)}
    added = touched - origins.keys()
    if gone:  # a circuit may have been moved to where it is not checked
        added.update(
            n for n in edited - files.keys() if _may_be_circuit(n) and is_circuit(n, project)
        )
    renames = dict(_renames(sorted(gone), sorted(added), old.settings.project, project))
    origins |= {name: origin for name, origin in renames.items() if name in circuits}

    lost = {name for name in lost if name in named or name.startswith(folders)}
    left = {name: name for name in lost - gone} | {
        name: origin
        for name, origin in renames.items()
        if origin in lost and name not in circuits and settings.excludes(name)
    }
    deleted = (lost & gone).difference(renames.values())
    return Pairing(origins, sorted(touched - origins.keys()), sorted(deleted), left)


def _may_be_circuit(name: str) -> bool:
    return is_qasm(name) or name.endswith(".py")


def _shared(name: str, settings: Settings) -> object:
    """What the settings claim of a circuit, with each number's digits and each path's origin."""
    root = settings.project.root
    try:
        values, sites = settings.claims_for(root / name)
    except InputError:
        return None
    return {
        key: (value, getattr(value, "precision", None), os.path.relpath(sites[key].path, root))
        for key, value in values.items()
    }


def _renames(
    gone: list[str], added: list[str], before: Project, now: Project
) -> Iterator[tuple[str, str]]:
    """New and old names. Git sees no rename to an untracked file, nor one with a re-export."""

    @cache
    def text(name: str, project: Project) -> str:
        try:
            return read_text(project.root / name, project)
        except InputError:
            return ""

    clues: list[Callable[[str, Project], str]] = [
        text,
        lambda name, _: stem_of(name),
        lambda name, project: text(stem_of(name) + SIDECAR_SUFFIX, project),
        lambda name, _: posixpath.basename(name),
    ]
    for clue in clues:
        groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, (names, project) in enumerate(((added, now), (gone, before))):
            for name in names:
                groups[clue(name, project)][side].append(name)
        found = {
            new: old
            for key, (news, olds) in groups.items()
            if key and len(news) == len(olds) and (len(news) == 1 or clue is text)
            for new, old in zip(news, olds, strict=True)
        }
        yield from found.items()
        added, gone = sorted({*added} - {*found}), sorted({*gone} - {*found.values()})

    if len(added) * len(gone) > _MOST_COMPARISONS:
        return
    lines = cache(lambda name, project: Counter(text(name, project).split("\n")))
    scores = [
        ((one & other).total() / max(one.total(), other.total()), new, old)
        for new in added
        for old in gone
        for one, other in [(lines(new, now), lines(old, before))]
    ]
    taken: set[str] = set()
    for score, new, old in sorted(scores, reverse=True):
        if score >= _ALIKE and taken.isdisjoint((new, old)):
            taken.update((new, old))
            yield new, old
