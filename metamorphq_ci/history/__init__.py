"""`check --base`: what a change did to each circuit's energy function, and to its claims.

`repository` asks git, and `snapshot` unpacks the old files. `pairing` finds each circuit's old
version, and `review` holds the two against each other, by `comparison` and `weakening`.
"""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from metamorphq_ci.batch import map_cases
from metamorphq_ci.checking import as_result, report_of
from metamorphq_ci.discovery import is_qasm, is_sidecar
from metamorphq_ci.history.repository import NoBaseError, merge_base, read_base
from metamorphq_ci.loading import Failure
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.report import Change, ChangeKind, CircuitResult, Report
from metamorphq_ci.model.spec import Case
from metamorphq_ci.readers.settings import Settings
from metamorphq_ci.rules.judgement import judge

if TYPE_CHECKING:
    from metamorphq_ci.history.survey import Progress


def check_since(
    ref: str,
    paths: Sequence[Path],
    circuits: Sequence[Path],
    settings: Settings,
    enabled: Collection[str],
    jobs: int,
    progress: "Progress",
    *,
    strict: bool,
) -> Report:
    """Checks all of `circuits`, which were found in `paths`, and compares those that changed."""
    project = settings.project
    base, changes = None, []
    try:
        base = read_base(project.root, merge_base(project.root, ref))
    except NoBaseError as error:
        changes = [Change(str(path), ChangeKind.UNDECIDED, str(error)) for path in circuits]

    results: dict[Path, list[CircuitResult]] = {}
    modules: dict[Path, list[Case | Failure]] = {}
    job = partial(_judged, limits=project.limits, enabled=enabled)
    done = progress(map_cases(job, circuits, settings, jobs), len(circuits), "Checking")
    for judged, path in zip(done, circuits, strict=True):
        results[path] = [as_result(j) if isinstance(j, Failure) else j[0] for j in judged]
        if not (is_qasm(path) or is_sidecar(path)):
            modules[path] = [c for j in judged if (c := j if isinstance(j, Failure) else j[1])]

    names = {path.relative_to(project.root).as_posix() for path in circuits if not is_sidecar(path)}
    if base and (base.changed or names - base.files.keys()):
        from metamorphq_ci.history.survey import survey, with_warnings

        changes, warnings = survey(base, paths, names, modules, settings, jobs, progress)
        results = with_warnings(results, warnings, project.root)
    ordered = [result for path in sorted(results) for result in results[path]]
    return report_of(ordered, project, strict=strict)._replace(base=ref, changes=tuple(changes))


def _judged(
    case: Case, limits: Limits, enabled: Collection[str]
) -> tuple[CircuitResult, Case | None]:
    """Keeps a module's circuit, which is costly to trace again. QASM is quicker read than sent."""
    return judge(case, limits, enabled), None if is_qasm(case.site.path) else case
