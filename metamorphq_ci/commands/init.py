"""`metamorphq init`."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from metamorphq_ci.authoring.proposals import Proposal, Proposals, propose
from metamorphq_ci.authoring.sidecar import add_claims
from metamorphq_ci.batch import default_jobs, map_cases
from metamorphq_ci.checking import Choices, as_result, judge_files, report_of
from metamorphq_ci.commands.terminal import emit, wants_colour, with_progress
from metamorphq_ci.discovery import find_circuits, sidecar_of
from metamorphq_ci.loading import Failure
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.report import CircuitResult
from metamorphq_ci.model.site import InputError
from metamorphq_ci.model.spec import Case, Spec
from metamorphq_ci.readers.settings import load_settings
from metamorphq_ci.reports import render
from metamorphq_ci.reports.wording import printable
from metamorphq_ci.rules.subject import Subject

_WITHHELD = (
    "nothing written, because the circuit looks faulty (see below). Mend it or, if it is meant "
    'that way, state `ansatz = "custom"`; then run init again'
)
_NO_HAMILTONIAN = (
    '  = most rules need the Hamiltonian: add `hamiltonian = "0.5 * Z0 Z1 - Z0"` or '
    '`hamiltonian-file = "h.txt"` to the sidecar, and run init again\n'
)


def _portable(case: Case, limits: Limits, enabled: Collection[str]) -> Proposals:
    """With only as much of the spec as the command needs, since it crosses between processes."""
    proposals = propose(Subject(case, limits), enabled)
    hamiltonian = proposals.spec.hamiltonian
    stub = Spec(hamiltonian and hamiltonian._replace(terms={}), parameters={}, sites={})
    return proposals._replace(spec=stub)


def run(paths: Sequence[Path], jobs: int | None) -> int:
    settings = load_settings(paths)
    circuits = find_circuits(paths, settings)
    choices = Choices(jobs=jobs or default_jobs())
    done = judge_files(_portable, circuits, settings, choices, partial(map_cases, weight=4))
    by_sidecar: dict[Path, list[Proposals | Failure]] = defaultdict(list)
    for path, found in with_progress(done, len(circuits), "Reading"):
        by_sidecar[sidecar_of(path)] += found

    results: list[CircuitResult] = []
    for sidecar, found in by_sidecar.items():
        proposals = [each for each in found if isinstance(each, Proposals)]
        results += [
            each.result if isinstance(each, Proposals) else as_result(each) for each in found
        ]
        if len(proposals) == len(found):
            try:
                emit(_written(sidecar, proposals))
            except InputError as error:
                results.append(as_result(Failure(str(sidecar), error)))
    report = report_of(results, settings.project)
    emit("\n" * bool(by_sidecar) + render("text", report, colour=wants_colour()))
    return report.exit_code


def _common(proposals: list[Proposals]) -> list[Proposal]:
    """A builder's variants share one sidecar, so it gets the claims that all of them make."""
    first, *others = (each.claims for each in proposals)
    common = [claim for claim in first if all(claim in other for other in others)]
    dropped = {claim.key for each in proposals for claim in each.claims} - {c.key for c in common}
    # These change what the other claims mean.
    return [] if dropped & {"angles", "ansatz", "mixer", "multi-angle"} else common


def _written(sidecar: Path, proposals: list[Proposals]) -> str:
    name, claims = printable(os.path.relpath(sidecar)), _common(proposals)
    if any(each.withheld for each in proposals):
        return f"{name}: {_WITHHELD}\n"
    advice = _NO_HAMILTONIAN if proposals[0].spec.hamiltonian is None else ""
    if not claims:
        return f"{name}: no new claim to add\n{advice}"
    add_claims(sidecar, claims)
    return f"{name}: added {', '.join(claim.key for claim in claims)}\n{advice}"
