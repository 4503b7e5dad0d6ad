"""Judges one circuit's mutants, and adds up what became of them."""

from collections import Counter
from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import NamedTuple

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.report import CircuitResult, Level, Status
from metamorphq_ci.model.site import Site
from metamorphq_ci.model.spec import Case
from metamorphq_ci.mutation.operators import OPERATORS, Mutant, mutants_of
from metamorphq_ci.mutation.remedies import Remedies, rules_at
from metamorphq_ci.physics.equivalence import Energy, same_energy, same_state
from metamorphq_ci.rules.judgement import judge_subject
from metamorphq_ci.rules.subject import Subject


class Standing(StrEnum):
    SCORED = "scored"
    NO_SPEC = "no spec"
    FAILING = "already fails"
    UNREADABLE = "unreadable"


class Fate(NamedTuple):
    """What became of one mutant."""

    operator: str
    site: Site
    change: str
    equivalent: bool | None  # None where that could not be decided: such a mutant counts
    killers: tuple[str, ...] = ()  # the rules that found an error
    warners: tuple[str, ...] = ()  # the rules that newly warned of a survivor
    remedy: tuple[str, ...] = ()  # the spec keys that together would have caught a survivor

    @property
    def survived(self) -> bool:
        return not (self.equivalent or self.killers)


class Trial(NamedTuple):
    """One circuit and its mutants."""

    original: CircuitResult
    fates: tuple[Fate, ...] = ()

    @property
    def standing(self) -> Standing:
        if self.original.status is Status.UNREADABLE:
            return Standing.UNREADABLE
        if any(finding.level is Level.ERROR for finding in self.original.findings):
            return Standing.FAILING
        return Standing.SCORED if self.original.has_spec else Standing.NO_SPEC


class Score(NamedTuple):
    killed: int
    survived: int
    warned: int  # among the survivors
    equivalent: int

    @property
    def percent(self) -> float | None:
        counted = self.killed + self.survived
        return 100 * self.killed / counted if counted else None


def run_trial(case: Case, limits: Limits, enabled: Collection[str], seed: int, count: int) -> Trial:
    subject = Subject(case, limits)
    trial = Trial(judge_subject(subject, enabled))
    if trial.standing is not Standing.SCORED:
        return trial
    energy, remedies = Energy(subject.circuit, subject.terms), Remedies(subject, enabled)
    known_warnings = Counter(rules_at(Level.WARNING, trial.original))

    def fate_of(mutant: Mutant) -> Fate:
        equivalent = is_equivalent(mutant, energy, subject)
        fate = Fate(mutant.operator, mutant.site, mutant.change, equivalent)
        if equivalent:
            return fate
        result = judge_subject(mutated := Subject(mutant.case, limits), enabled)
        if killers := rules_at(Level.ERROR, result):
            return fate._replace(killers=tuple(dict.fromkeys(killers)))
        warners = Counter(rules_at(Level.WARNING, result)) - known_warnings
        return fate._replace(warners=tuple(warners), remedy=remedies.for_survivor(mutated))

    return trial._replace(fates=tuple(map(fate_of, mutants_of(subject, seed, count))))


def is_equivalent(mutant: Mutant, original: Energy, subject: Subject) -> bool | None:
    """The paper's rule: the same energy at all parameters. With no Hamiltonian, the same state."""
    hamiltonian, max_qubits = mutant.case.spec.hamiltonian, subject.limits.simulated_qubits
    if hamiltonian is None:
        return same_state(original.circuit, mutant.function, max_qubits)
    energy = Energy(mutant.function, subject.place(hamiltonian.terms))
    return same_energy(original, energy, max_qubits)


def score_of(fates: Collection[Fate]) -> Score:
    return Score(
        killed=sum(bool(fate.killers) for fate in fates),
        survived=sum(fate.survived for fate in fates),
        warned=sum(bool(fate.warners) for fate in fates),
        equivalent=sum(bool(fate.equivalent) for fate in fates),
    )


def scores_by_operator(fates: Collection[Fate]) -> dict[str, Score]:
    return {name: score_of([f for f in fates if f.operator == name]) for name in OPERATORS}


def kills_by_rule(fates: Iterable[Fate]) -> dict[str, tuple[int, int]]:
    """For each rule that killed any: how many, and how many that no other rule killed."""
    killers = [fate.killers for fate in fates]
    kills = Counter(rule for rules in killers for rule in rules)
    in_order = sorted(kills, key=lambda rule: (len(rule), rule))
    return {rule: (kills[rule], killers.count((rule,))) for rule in in_order}
