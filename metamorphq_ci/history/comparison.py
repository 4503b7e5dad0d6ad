"""What became of one circuit's energy function."""

from collections.abc import Iterator
from itertools import product
from math import isfinite, pi
from random import Random

from metamorphq_ci.history.difference import first_difference, spelled
from metamorphq_ci.model.angle import Point
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.hamiltonian import PauliSum
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.report import Change, ChangeKind
from metamorphq_ci.model.spec import Case
from metamorphq_ci.physics.congruence import same_ansatz
from metamorphq_ci.physics.equivalence import (
    Energy,
    same_by_algebra,
    same_by_simulation,
    same_energy,
    same_state,
)
from metamorphq_ci.physics.literals import with_equal_angles_tied, with_literals_freed
from metamorphq_ci.physics.simulation import BudgetError
from metamorphq_ci.physics.sparse_points import QUICK
from metamorphq_ci.rules.phrases import number
from metamorphq_ci.rules.subject import Subject

Answer = tuple[ChangeKind, str]


def compare(before: Case, now: Case, limits: Limits) -> Change:
    # The spec of a routed Qiskit circuit may speak of the qubits before routing, or after.
    pairs = [
        _Pair(Subject(old, limits), Subject(new, limits))
        for old, new in product(_readings(before), _readings(now))
    ]
    changes = []
    for pair in pairs:
        changes.append(pair.change())
        if changes[-1].kind in (ChangeKind.UNCHANGED, ChangeKind.RETRAINED):
            return changes[-1]
    return changes[0]


def _readings(case: Case) -> Iterator[Case]:
    if case.carried_layout:
        yield case._replace(spec=case.spec._replace(layout=case.carried_layout))
    yield case


class _Pair:
    def __init__(self, old: Subject, new: Subject) -> None:
        self.old, self.new = old, new
        self.before, self.now = old.case.circuit, new.case.circuit
        self.max_qubits = new.limits.simulated_qubits
        self.quick = min(QUICK, self.max_qubits)
        self.has_energy = bool(old.spec.hamiltonian and new.spec.hamiltonian)
        self.same_problem = not self.has_energy or _written(old) == _written(new)
        self.is_bound = self.before.bound and self.now.bound
        shorter, longer = sorted((self.before.precision.decimals, self.now.precision.decimals))
        # Tools print three decimals or more, some of a multiple of pi. Fewer are taken as meant.
        self.rounding = pi / 4 * 10.0**-shorter if 3 <= shorter < longer else 0.0

    def change(self) -> Change:
        kind, detail = self._answer()
        site = None
        if kind is ChangeKind.CHANGED:
            detail, site = first_difference(self.old, self.new)
        elif kind is ChangeKind.UNCHANGED and self._has_new_values():
            kind, detail = ChangeKind.RETRAINED, "only the values of its parameters changed"
        if kind is ChangeKind.RETRAINED or (kind is ChangeKind.CHANGED and self.is_bound):
            detail += self._energies()
        return Change(self.new.case.site.path, kind, detail, site, self.new.case.variant)

    def _answer(self) -> Answer:
        if self.old.reuse or self.new.reuse:
            return ChangeKind.UNDECIDED, "a gate acts on a measured qubit"
        same_gates = list(spelled(self.before)) == list(spelled(self.now))
        if same_gates and self.old.terms == self.new.terms:
            return ChangeKind.UNCHANGED, "the same gates" + " and terms" * self.has_energy
        energies = self._functions()
        if self.has_energy and same_by_algebra(*energies, self.rounding):
            return ChangeKind.UNCHANGED, "the same energy function, by its normal form"
        same: bool | None = None
        if self.same_problem and (self.is_bound or not self.has_energy):
            is_retrained = self.is_bound and same_ansatz(_freed(self.old), _freed(self.new))
            # Where another answer stands ready, this one is not worth a long simulation.
            widest = self.quick if is_retrained or self.has_energy else self.max_qubits
            if same := same_state(*self._states(), widest, self.rounding):
                return ChangeKind.UNCHANGED, "the same output state"
            if is_retrained:
                return ChangeKind.RETRAINED, "only angles changed"
        if self.has_energy:
            if same := same_by_simulation(*energies, self.max_qubits, self.rounding):
                return ChangeKind.UNCHANGED, "the same energy function, by simulation"
            if same is None and self.is_bound and self._differ_at_other_angles():
                return ChangeKind.CHANGED, ""
        if same is None:
            return ChangeKind.UNDECIDED, (
                "the normal forms differ, and simulation cannot tell within the angles' digits "
                f"and {self.max_qubits} qubits (setting `limits.simulated-qubits`)"
            )
        if not self.has_energy and self._may_differ_in_phases_only():
            return ChangeKind.UNDECIDED, (
                "the output state differs, but perhaps only in phases that its measurements "
                "cannot see (key `hamiltonian`)"
            )
        return ChangeKind.CHANGED, ""

    def _functions(self) -> tuple[Energy, Energy]:
        old, new = self.old.terms, self.new.terms
        if self.is_bound and self.same_problem:
            # With no parameters the energy is one number, which two states may share by chance.
            old, new = _reweighted(self.old), _reweighted(self.new)
        return Energy(self.before, old), Energy(self._renamed(), new)

    def _states(self) -> tuple[Circuit, Circuit]:
        return _unrouted(self.before, self.old), _unrouted(self._renamed(), self.new)

    def _renamed(self) -> Circuit:
        """Parameters with new names take the places of those whose names are gone, in order."""
        old, new = self.before.parameters, self.now.parameters
        if len(old) != len(new) or any(p.sources for p in (*old, *new)):
            return self.now
        kept = {p.name for p in old} & {p.name for p in new}
        gone = (p for p in old if p.name not in kept)
        return self.now._replace(parameters=tuple(p if p.name in kept else next(gone) for p in new))

    def _differ_at_other_angles(self) -> bool:
        """Bound files with the same trained angles are functions of those, with sparse points."""
        old, new = (
            Energy(with_equal_angles_tied(s.circuit), s.terms) for s in (self.old, self.new)
        )
        was, now = ({p.name for p in energy.circuit.parameters} for energy in (old, new))
        return bool(was) and was == now and same_by_simulation(old, new, self.quick) is False

    def _may_differ_in_phases_only(self) -> bool:
        """A compiler drops the Z rotations that come just before a measurement."""
        if not (self.old.phase_free or self.new.phase_free):
            return False
        width, weight = min(self.before.width, self.now.width), Random(0).random
        masks = [bits << qubit for bits in (1, 3) for qubit in range(width - bits // 2)]
        probe = {(0, mask): weight() for mask in masks}
        old, new = (Energy(state, probe) for state in self._states())
        return same_energy(old, new, self.max_qubits) is not False

    def _has_new_values(self) -> bool:
        old, new = (
            {p.name: value for p in circuit.parameters if isfinite(value := p.values[Point.STATED])}
            for circuit in (self.before, self.now)
        )
        return any(old[name] != new[name] for name in old.keys() & new.keys())

    def _energies(self) -> str:
        if not self.has_energy:
            return ""
        energies = []
        for subject in (self.old, self.new):
            circuit = subject.case.circuit
            if not all(map(isfinite, values := circuit.values_at(Point.STATED))):
                return ""
            try:
                energies.append(number(Energy(circuit, subject.terms).at(values, self.max_qubits)))
            except BudgetError:
                return "; the energy is too costly to simulate"
        return f"; the energy went from {energies[0]} to {energies[1]}"


def _written(subject: Subject) -> PauliSum:
    """The terms on the author's qubits, free of the noise of their arithmetic."""
    terms = subject.spec.hamiltonian.terms if subject.spec.hamiltonian else {}
    return {pauli: rounded for pauli, c in terms.items() if (rounded := round(c, 10))}


def _reweighted(subject: Subject) -> PauliSum:
    weight = Random(0).uniform
    return subject.place({pauli: weight(0.5, 1.5) for pauli in sorted(_written(subject))})


def _freed(subject: Subject) -> Circuit:
    keep_quarter_turns = subject.spec.angles != "variational"
    freed = with_literals_freed(subject.case.circuit, keep_quarter_turns=keep_quarter_turns)
    return _unrouted(freed, subject)


def _unrouted(circuit: Circuit, subject: Subject) -> Circuit:
    """Numbers the qubits so that each ends as the author's qubit of that number."""
    if not subject.spec.layout:
        return circuit
    order = dict.fromkeys([*subject.spec.layout, *range(circuit.width)])
    numbers = {qubit: index for index, qubit in enumerate(order)}
    gates = [g._replace(qubits=tuple(numbers[q] for q in g.qubits)) for g in circuit.gates]
    return circuit._replace(gates=gates)
