"""`check --base`: what a change did to each circuit's energy function, and to its claims.

`repository` asks git, and `snapshot` unpacks the old files. `pairing` finds each circuit's old
version, and `review` holds the two against each other, by `comparison` and `weakening`.
"""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from metamorphq_ci.checking import Choices, as_result, judge_files, report_on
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
    choices: Choices,
    progress: "Progress",
) -> Report:
    """Checks all of `circuits`, which were found in `paths`, and compares those that changed."""
    project = settings.project
    present = [path for path in circuits if os.path.lexists(path) and not is_sidecar(path)]
    base, changes = None, []
    try:
        base = read_base(project.root, merge_base(project.root, ref))
    except NoBaseError as error:
        changes = [Change(str(path), ChangeKind.UNDECIDED, str(error)) for path in present]

    results: dict[Path, list[CircuitResult]] = {}
    modules: dict[Path, list[Case | Failure]] = {}
    done = judge_files(_judged, circuits, settings, choices)
    for path, judged in progress(done, len(circuits), "Checking"):
        results[path] = [as_result(j) if isinstance(j, Failure) else j[0] for j in judged]
        if not (is_qasm(path) or is_sidecar(path)):
            modules[path] = [c for j in judged if (c := j if isinstance(j, Failure) else j[1])]

    names = {path.relative_to(project.root).as_posix() for path in present}
    if base and (base.changed or names - base.files.keys()):
        from metamorphq_ci.history.survey import survey, with_warnings

        changes, warnings = survey(base, paths, names, modules, settings, choices.jobs, progress)
        results = with_warnings(results, warnings, project.root)
    report = report_on(results, settings, strict=choices.strict)
    return report._replace(base=ref, changes=tuple(changes))


def _judged(
    case: Case, limits: Limits, enabled: Collection[str]
) -> tuple[CircuitResult, Case | None]:
    """Keeps a module's circuit, which is costly to trace again. QASM is quicker read than sent."""
    return judge(case, limits, enabled), None if is_qasm(case.site.path) else case
