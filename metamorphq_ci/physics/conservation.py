"""Proofs that rotations keep a quantity, at any width."""

from collections import defaultdict
from collections.abc import Iterable

from metamorphq_ci.model.angle import Affine, Angle
from metamorphq_ci.model.hamiltonian import Pauli, PauliSum, bits_of
from metamorphq_ci.physics.pauli import anticommute, commutator

_FIXED = -1  # stands in for a parameter's index


class Quantity:
    """A Pauli sum, indexed so that a commutator looks only at the terms that overlap."""

    def __init__(self, terms: PauliSum) -> None:
        self.terms = terms
        self._on_qubit: dict[int, list[Pauli]] = defaultdict(list)
        for pauli in terms:
            for qubit in bits_of(pauli[0] | pauli[1]):
                self._on_qubit[qubit].append(pauli)

    def breach(self, generator: PauliSum) -> float:
        """The largest coefficient of the commutator with a sum of strings of one X mask."""
        near: PauliSum = {}
        for x, z in generator:
            for qubit in bits_of(x | z):
                near |= {pauli: self.terms[pauli] for pauli in self._on_qubit.get(qubit, ())}
        return max(map(abs, commutator(generator, near).values()), default=0.0)

    def first_break(self, rotations: Iterable[tuple[Pauli, Angle]], tolerance: float) -> int | None:
        """None if the rotations provably keep the quantity, else where the proof fails.

        Decomposed gates break it midway. A rotation that does so stays open until others that
        flip the same qubits make up for it, and all that comes between must commute with it.
        """
        blocks: dict[int, tuple[int, dict[int, PauliSum]]] = {}
        for index, (pauli, angle) in enumerate(rotations):
            for start, generators in blocks.values():
                if any(anticommute(pauli, p) for terms in generators.values() for p in terms):
                    return start
            _, generators = blocks.setdefault(pauli[0], (index, defaultdict(dict)))
            slopes = angle.slopes if isinstance(angle, Affine) else {_FIXED: angle}
            for parameter, slope in slopes.items():
                generators[parameter][pauli] = generators[parameter].get(pauli, 0.0) + slope
            if all(self.breach(terms) <= tolerance for terms in generators.values()):
                del blocks[pauli[0]]
        return min((start for start, _ in blocks.values()), default=None)


def count_of_ones(weights: dict[int, float]) -> PauliSum:
    """The sum of weight * (1 - Z) / 2 over the qubits."""
    terms = {(0, 1 << qubit): -weight / 2 for qubit, weight in weights.items()}
    return terms | {(0, 0): sum(weights.values()) / 2}
