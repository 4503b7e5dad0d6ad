"""Chooses among the ways in which Python code and its claims can be read, by trying them."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress

from metamorphq_ci.model.project import Project
from metamorphq_ci.model.report import Verdict
from metamorphq_ci.model.site import InputError
from metamorphq_ci.model.spec import Case
from metamorphq_ci.readers.python.cases import without_energy
from metamorphq_ci.readers.python.results import Build
from metamorphq_ci.rules.judgement import judge
from metamorphq_ci.rules.registry import LAWS
from metamorphq_ci.rules.tolerance import energy_tolerance


def best_reading(
    build: Build,
    cases: Callable[[Build], Iterable[Case]],
    complete: Callable[[Case], Case],
    project: Project,
) -> Case:
    """Where the code can be read in several ways, the first that breaks the fewest rules."""

    def finished(case: Case, reading: Build) -> Case:
        case = complete(case._replace(variant=build.variant))
        return _without_ideal_energy(case, reading.ideal_energy, project)

    first, *others = (
        (case, reading) for reading in (build, *build.others) for case in cases(reading)
    )
    best = finished(*first)
    fewest = _violations(best, project) if others else 0
    for other in others:
        with suppress(InputError):
            if fewest and (count := _violations(case := finished(*other), project)) < fewest:
                best, fewest = case, count
    return best


def _violations(case: Case, project: Project, *rules: str) -> int:
    outcomes = judge(case, project.limits, rules or [info.id for info in LAWS]).outcomes
    return sum(outcome.verdict is Verdict.VIOLATED for outcome in outcomes.values())


def _without_ideal_energy(case: Case, ideal: float | None, project: Project) -> Case:
    """An energy from Qiskit's Statevector is no fault, though the gates may give another."""
    claimed = case.spec.energy
    if ideal is None or claimed is None or case.spec.hamiltonian is None:
        return case
    rounding = 2e-4 * sum(map(abs, case.spec.hamiltonian.terms.values()))
    differs = abs(ideal - claimed) > energy_tolerance(case.spec, claimed, rounding)
    if differs or not _violations(case, project, "L10"):
        return case
    verb = "may be" if math.isnan(ideal) else "is"
    reason = f"it {verb} that of an exact exponential, which the gates only approximate"
    circuit, spec = without_energy(case.circuit, case.spec, reason)
    return case._replace(circuit=circuit, spec=spec)
