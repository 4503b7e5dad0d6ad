"""The paper's five mutation operators."""

from collections.abc import Callable, Iterator
from math import pi
from pathlib import Path
from random import Random
from typing import NamedTuple

from metamorphq_ci.model.angle import Point
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.gates import canonical_name
from metamorphq_ci.model.hamiltonian import pauli_text
from metamorphq_ci.model.site import Site
from metamorphq_ci.model.spec import Case
from metamorphq_ci.physics.congruence import bound
from metamorphq_ci.rules.phrases import number, qubits_text
from metamorphq_ci.rules.subject import Subject

_OTHER_AXIS = {"rz": "ry", "ry": "rz"}
_OTHER_START = {"h": "x", "x": "h"}
_DRAWS_PER_MUTANT = 8  # a small circuit has few mutants, so draws repeat


class Mutant(NamedTuple):
    operator: str
    position: int  # of the gate or term
    site: Site
    change: str  # in words
    case: Case  # what the rules are given
    function: Circuit  # its energy function, in the parameters of the original


class _Seeder:
    """Each operator is a method that draws one mutant, or None if the circuit has no target."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.gates = gates = subject.circuit.gates
        firsts = {q: index for index in reversed(range(len(gates))) for q in gates[index].qubits}
        self.wires = sorted({*firsts, *subject.problem})
        self.swappable = [
            (index, (_OTHER_AXIS | _OTHER_START)[name])
            for index, gate in enumerate(gates)
            if (name := canonical_name(gate.name)) in _OTHER_AXIS
            or (name in _OTHER_START and firsts[gate.qubits[0]] == index)
        ]
        self.movable = [i for i, gate in enumerate(gates) if 0 < len(gate.qubits) < len(self.wires)]
        self.rotations = [index for index, gate in enumerate(gates) if gate.angles and gate.qubits]

    def gate_type(self, random: Random) -> Mutant | None:
        if not self.swappable:
            return None
        index, name = random.choice(self.swappable)
        gate = self.gates[index]._replace(name=name)
        return self._replaced("gate_type", index, gate, f"became {name}")

    def qubit_index(self, random: Random) -> Mutant | None:
        if not self.movable:
            return None
        index = random.choice(self.movable)
        gate = self.gates[index]
        old = random.choice(gate.qubits)
        new = random.choice([wire for wire in self.wires if wire not in gate.qubits])
        qubits = tuple(new if qubit == old else qubit for qubit in gate.qubits)
        change = f"moved to {qubits_text(qubits)}"
        return self._replaced("qubit_index", index, gate._replace(qubits=qubits), change)

    def extra_gate(self, random: Random) -> Mutant | None:
        if len(self.wires) < 2 or not self.gates:
            return None
        index = random.randrange(len(self.gates))
        site, circuit = self.subject.gate_site(index), self.subject.circuit
        extra = Gate("cx", tuple(random.sample(self.wires, 2)), (), site)
        function = circuit._replace(
            gates=[*self.gates[: index + 1], extra, *self.gates[index + 1 :]],
            measurements=tuple(
                m._replace(position=m.position + (m.position > index)) for m in circuit.measurements
            ),
        )
        change = f"{_named(extra)} added after {_named(self.gates[index])}"
        return Mutant("extra_gate", index, site, change, self._as_written(function), function)

    def param_corrupt(self, random: Random) -> Mutant | None:
        if not self.rotations:
            return None
        index = random.choice(self.rotations)
        angles = list(self.gates[index].angles)
        which = random.randrange(len(angles))
        angles[which] += pi / 4
        gate = self.gates[index]._replace(angles=tuple(angles))
        change = f"got pi/4 added to {f'angle {which + 1}' if angles[1:] else 'its angle'}"
        mutant = self._replaced("param_corrupt", index, gate, change)
        case = self.subject.case
        if not (case.circuit.bound and case.spec.angles == "variational"):
            return mutant
        # Another literal would be a retraining, not a fault. So the offset stands beside the
        # parameter, and "fixed" tells the rules that the circuit's parameters are already known.
        spec = case.spec._replace(angles="fixed")
        return mutant._replace(case=case._replace(circuit=mutant.function, spec=spec))

    def ham_sign(self, random: Random) -> Mutant | None:
        subject, hamiltonian = self.subject, self.subject.spec.hamiltonian
        if hamiltonian is None or not hamiltonian.terms:
            return None
        index, (pauli, old) = random.choice(list(enumerate(hamiltonian.terms.items())))
        negated = hamiltonian._replace(terms=hamiltonian.terms | {pauli: -old})
        return Mutant(
            "ham_sign",
            index,
            subject.claim_site("hamiltonian", "hamiltonian-file"),
            f"the coefficient of {pauli_text(pauli)} became {number(-old)}",
            subject.case._replace(spec=subject.spec._replace(hamiltonian=negated)),
            subject.circuit,
        )

    def _replaced(self, operator: str, index: int, gate: Gate, change: str) -> Mutant:
        gates = [*self.gates[:index], gate, *self.gates[index + 1 :]]
        function = self.subject.circuit._replace(gates=gates)
        site, change = self.subject.gate_site(index), f"{_named(self.gates[index])} {change}"
        return Mutant(operator, index, site, change, self._as_written(function), function)

    def _as_written(self, function: Circuit) -> Case:
        """A bound file gets its literals back, so that it is judged as its text would be."""
        case = self.subject.case
        if not case.circuit.bound:
            return case._replace(circuit=function)
        return case._replace(circuit=bound(function, function.values_at(Point.STATED)))


def _named(gate: Gate) -> str:
    return f"{gate.name} on {qubits_text(gate.qubits)}" if gate.qubits else gate.name


_OPERATORS: tuple[Callable[[_Seeder, Random], Mutant | None], ...] = (
    _Seeder.gate_type,
    _Seeder.qubit_index,
    _Seeder.extra_gate,
    _Seeder.param_corrupt,
    _Seeder.ham_sign,
)
OPERATORS = tuple(operator.__name__ for operator in _OPERATORS)


def mutants_of(subject: Subject, seed: int, count: int) -> Iterator[Mutant]:
    """Up to `count` different mutants for each operator, whatever other files are in the run."""
    seeder, case = _Seeder(subject), subject.case
    for operator in _OPERATORS:
        random = Random(f"{seed} {operator.__name__} {Path(case.site.path).stem} {case.variant}")
        drawn: set[tuple[int, str]] = set()
        for _ in range(count * _DRAWS_PER_MUTANT):
            if len(drawn) == count or (mutant := operator(seeder, random)) is None:
                break
            if (key := (mutant.position, mutant.change)) not in drawn:
                drawn.add(key)
                yield mutant
