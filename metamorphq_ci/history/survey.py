"""Reviews every circuit that a change concerns."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from metamorphq_ci.batch import map_cases
from metamorphq_ci.discovery import is_qasm
from metamorphq_ci.discovery.circuits import is_circuit
from metamorphq_ci.history.pairing import pair_up
from metamorphq_ci.history.repository import Base
from metamorphq_ci.history.review import Loaded, Review, Reviewer
from metamorphq_ci.history.snapshot import Snapshot
from metamorphq_ci.history.weakening import warning, weakened_settings
from metamorphq_ci.loading import Failure, load_qasm_file, module_request
from metamorphq_ci.model.report import (
    Change,
    ChangeKind,
    CircuitResult,
    Evidence,
    Finding,
    Status,
)
from metamorphq_ci.model.site import Site
from metamorphq_ci.model.spec import Case
from metamorphq_ci.readers.settings import Settings, locate
from metamorphq_ci.readers.settings_file import SettingsFile
from metamorphq_ci.rules.phrases import listing

_REVIEW_WEIGHT = 4  # in checks of one circuit

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
Warnings = list[tuple[Path, Finding]]


def survey(
    base: Base,
    paths: Sequence[Path],
    circuits: Collection[str],
    modules: Mapping[Path, Sequence[Loaded]],
    settings: Settings,
    jobs: int,
    progress: Progress,
) -> tuple[list[Change], Warnings]:
    """`modules` holds what the Python files among `circuits` have been traced to."""
    root = settings.project.root
    scope = [_scope_name(path, root) for path in paths or [Path.cwd()] if os.path.lexists(path)]
    with tempfile.TemporaryDirectory(prefix="metamorphq-", ignore_cleanup_errors=True) as folder:
        old = Snapshot(Path(folder).resolve(), base, settings.project)
        origins, new, deleted, dropped = pair_up(circuits, scope, settings, old)
        changes = [Change(str(root / name), ChangeKind.NEW, "") for name in new]
        changes += [Change(str(root / name), ChangeKind.DELETED, "") for name in deleted]
        warnings: Warnings = []

        old.unpack_dependencies(set(origins.values()))
        reviews = _reviews(Reviewer(old.settings, settings, origins), modules, jobs)
        for name, review in progress(reviews, len(origins), "Comparing"):
            changes += review.changes
            warnings += [(root / name, finding) for finding in review.warnings]

        kept = {name: name for name in circuits if name in base.files} | origins
        for name, origin in sorted((kept | dropped).items()):
            if settings.excludes(name) and not old.settings.excludes(origin):
                warnings.append((root / name, _exclusion(name, origin, settings)))
            elif name in dropped:
                if not is_circuit(name, settings.project):
                    changes.append(Change(str(root / name), ChangeKind.DELETED, "no build_circuit"))
                warnings += [(root / name, each) for each in _loss(name, settings, old.settings)]
        warnings += _laxer_settings(kept, old.settings, settings)
    return sorted(changes, key=lambda change: change.path), warnings


def _scope_name(path: Path, root: Path) -> str:
    located, is_folder = locate(path)
    name = located.relative_to(root).as_posix()
    return f"{name}/".removeprefix("./") if is_folder else name


def _reviews(
    reviewer: Reviewer, modules: Mapping[Path, Sequence[Loaded]], jobs: int
) -> Iterator[tuple[str, Review]]:
    before, now, origins = reviewer
    root = now.project.root
    files = sorted(name for name, origin in origins.items() if is_qasm(name) and is_qasm(origin))
    done = map_cases(reviewer.review_qasm, [root / n for n in files], now, jobs, _REVIEW_WEIGHT)
    for [review], name in zip(done, files, strict=True):
        yield name, reviewer.review_qasm(review) if isinstance(review, Failure) else review

    others = sorted(origins.keys() - set(files))
    # In one process: old QASM among them is rare, and circuits are too large to send back.
    traced = map_cases(_itself, [before.project.root / origins[n] for n in others], before, jobs, 0)
    for olds, name in zip(traced, others, strict=True):
        news = modules.get(root / name) or [load_qasm_file(root / name, now)]
        yield name, reviewer.review(name, olds, news)


def _itself(case: Case) -> Case:
    return case


def _laxer_settings(
    origins: Mapping[str, str], before: Settings, now: Settings
) -> Iterator[tuple[Path, Finding]]:
    paths = {now.project.root / n: before.project.root / o for n, o in sorted(origins.items())}
    for new, group in now.grouped(paths):
        present = {paths[path]: path for path in group}
        for old, olds in before.grouped(present):
            for finding in weakened_settings(old, new, Site(str(present[olds[0]]))):
                yield from ((present[path], finding) for path in olds)


def _exclusion(name: str, origin: str, settings: Settings) -> Finding:
    files = [settings.by_folder[folder] for folder in settings.folders_above(name)]
    sites = [f.sites["exclude"] for f in files if isinstance(f, SettingsFile) and f.exclude]
    if name == origin:
        return warning("`exclude` now leaves out a circuit that was checked", sites[-1])
    message = f"{origin} was moved to where `exclude` leaves it out"
    return warning(message, Site(str(settings.project.root / name)))


def _loss(name: str, now: Settings, before: Settings) -> Iterator[Finding]:
    """For a file that is still there, but is not found as a circuit any more."""
    site = Site(str(now.project.root / name))
    if is_circuit(name, now.project):
        yield warning("git now ignores this circuit, so it is not checked", site)
        return
    plan = module_request(before.project.root / name, before)
    if plan.has_spec if isinstance(plan, Failure) else plan[0].has_spec:
        yield warning("`build_circuit` was removed, so this module's claims are not checked", site)


def with_warnings(
    results: Mapping[Path, list[CircuitResult]], warnings: Warnings, root: Path
) -> dict[Path, list[CircuitResult]]:
    """A line that many circuits share gets one warning, which names them."""
    concerned: dict[Finding, dict[Path, None]] = defaultdict(dict)
    for path, finding in warnings:
        concerned[finding][path] = None
    reason = "it was checked at the merge base, and is now left out"
    warned = {
        path: [CircuitResult(str(path), Status.NOT_CHECKED, True, {}, reason=reason)]
        for path, _ in warnings
    }
    warned.update(results)
    for finding, paths in concerned.items():
        first = next(iter(paths))
        if len(paths) > 1 or first not in results:
            names = listing(path.relative_to(root).as_posix() for path in paths)
            finding = finding._replace(evidence=(Evidence(f"this concerns {names}"),))
        result, *rest = warned[first]
        warned[first] = [result._replace(findings=(*result.findings, finding)), *rest]
    return warned
