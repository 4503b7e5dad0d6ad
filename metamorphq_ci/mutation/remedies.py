"""Finds the spec keys that would have caught a survivor, by trying them."""

from collections.abc import Collection
from functools import cached_property
from math import isnan

from metamorphq_ci.authoring.proposals import propose
from metamorphq_ci.model.angle import Point
from metamorphq_ci.model.report import CircuitResult, Level
from metamorphq_ci.model.spec import Case, Spec
from metamorphq_ci.physics.simulation import BudgetError
from metamorphq_ci.rules.judgement import judge_subject
from metamorphq_ci.rules.l10_stated_energy import stated_energy
from metamorphq_ci.rules.rule import NoVerdictError
from metamorphq_ci.rules.subject import Subject

Keys = tuple[str, ...]


def rules_at(level: Level, result: CircuitResult) -> list[str]:
    """The rule of each finding at this level, before findings are folded into each other."""
    outcomes = result.outcomes.items()
    return [rule for rule, outcome in outcomes for f in outcome.findings if f.level is level]


class Remedies:
    """The claims that one circuit could add to its spec."""

    def __init__(self, subject: Subject, enabled: Collection[str]) -> None:
        self.subject = subject
        self.enabled = enabled
        self.passing: dict[Keys, bool] = {}

    def for_survivor(self, mutant: Subject) -> Keys:
        """Keys under which the original passes and the mutant does not, with none to spare."""
        keys = self._proposed[0]
        if not (keys and self._tell_apart(keys, mutant)):
            return self._by_energy(mutant.case)
        for spare in reversed(keys):
            fewer = tuple(key for key in keys if key != spare)
            if fewer and self._tell_apart(fewer, mutant):
                keys = fewer
        return keys

    @cached_property
    def _proposed(self) -> tuple[Keys, Spec]:
        proposals = propose(self.subject, self.enabled)
        return tuple(claim.key for claim in proposals.claims), proposals.spec

    def _tell_apart(self, keys: Keys, mutant: Subject) -> bool:
        source = self._proposed[1]
        if not _is_blocked(_claiming(mutant, keys, source), self.enabled):
            return False
        # Some claims hold only together, as `ansatz` and `multi-angle` may.
        if keys not in self.passing:
            original = _claiming(self.subject, keys, source)
            self.passing[keys] = not _is_blocked(original, self.enabled)
        return self.passing[keys]

    def _by_energy(self, mutant: Case) -> Keys:
        if self._energy is None:
            return ()
        valued = Subject(_with_values(mutant), self.subject.limits)
        if not _is_blocked(_claiming(valued, ["energy"], Spec(energy=self._energy)), ["L10"]):
            return ()
        return ("energy", "parameters") if _lacks_values(mutant) else ("energy",)

    @cached_property
    def _energy(self) -> float | None:
        """What `energy` would be, where claiming it would add anything."""
        case, spec = self.subject.case, self.subject.spec
        is_checked = spec.energy is not None and not _lacks_values(case)
        if is_checked or not self.subject.terms or "L10" not in self.enabled:
            return None
        try:
            return stated_energy(Subject(_with_values(case), self.subject.limits))
        except (BudgetError, NoVerdictError):
            return None


def _is_blocked(subject: Subject, enabled: Collection[str]) -> bool:
    return bool(rules_at(Level.ERROR, judge_subject(subject, enabled)))


def _claiming(subject: Subject, keys: Collection[str], source: Spec) -> Subject:
    fields = {field: getattr(source, field) for field in (key.replace("-", "_") for key in keys)}
    sites = {**subject.spec.sites, **dict.fromkeys(keys, subject.case.site)}
    return subject.with_spec(subject.spec._replace(sites=sites, **fields))


def _lacks_values(case: Case) -> bool:
    return any(map(isnan, case.circuit.values_at(Point.STATED)))


def _with_values(case: Case) -> Case:
    """Where the spec gives no `parameters`, generic values stand in for them."""
    if not _lacks_values(case):
        return case
    parameters = tuple(
        each._replace(values=(*each.values[: Point.STATED], each.values[Point.PROBE]))
        for each in case.circuit.parameters
    )
    return case._replace(circuit=case.circuit._replace(parameters=parameters))
