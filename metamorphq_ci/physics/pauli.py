"""Algebra on Pauli strings, and linear algebra on their bit masks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from metamorphq_ci.model.hamiltonian import IDENTITY, Pauli, PauliSum, bits_of

QubitMap = Mapping[int, int] | Sequence[int]


def anticommute(first: Pauli, second: Pauli) -> bool:
    return bool((first[0] & second[1] ^ first[1] & second[0]).bit_count() & 1)


def y_count(pauli: Pauli) -> int:
    return (pauli[0] & pauli[1]).bit_count()


def sign_of(pauli: Pauli, power: int) -> int:
    """The sign s in i**power X**x Z**z = s * pauli."""
    return 1 - ((power - y_count(pauli)) & 2)


def times_i(first: Pauli, second: Pauli) -> tuple[Pauli, int]:
    """i * first * second, as a string and a sign, for strings that anticommute."""
    product = (first[0] ^ second[0], first[1] ^ second[1])
    power = 1 + y_count(first) + y_count(second) + 2 * (first[1] & second[0]).bit_count()
    return product, sign_of(product, power)


def commutator(first: PauliSum, second: PauliSum) -> PauliSum:
    """i [first, second] / 2."""
    total: PauliSum = defaultdict(float)
    for left, a in first.items():
        for right, b in second.items():
            if anticommute(left, right):
                product, sign = times_i(left, right)
                total[product] += sign * a * b
    return total


def norm(terms: PauliSum) -> float:
    """The sum of |coefficients|, without the constant: a bound on how far the energy can move."""
    return sum(map(abs, terms.values())) - abs(terms.get(IDENTITY, 0.0))


def mask_of(qubits: Iterable[int]) -> int:
    return sum(1 << qubit for qubit in qubits)


def moved_mask(mask: int, places: QubitMap) -> int:
    return mask_of(places[qubit] for qubit in bits_of(mask))


def moved(terms: PauliSum, places: QubitMap) -> PauliSum:
    """The same sum with qubit q at places[q]."""
    return {(moved_mask(x, places), moved_mask(z, places)): c for (x, z), c in terms.items()}


def mirrored(terms: PauliSum, qubits: Sequence[int]) -> PauliSum:
    return moved(terms, dict(zip(qubits, reversed(qubits), strict=True)))


def basis_energy(terms: PauliSum, ones: int) -> float:
    """The expectation in the basis state whose ones are the mask `ones`."""
    return sum(-c if (z & ones).bit_count() & 1 else c for (x, z), c in terms.items() if not x)


class Span:
    """A subspace of bit masks over GF(2)."""

    def __init__(self, masks: Iterable[int] = ()) -> None:
        self.basis: dict[int, int] = {}  # by bit length, which no two share
        for mask in masks:
            self.add(mask)

    def __len__(self) -> int:
        return len(self.basis)

    def __contains__(self, mask: int) -> bool:
        return not self.reduce(mask)

    def reduce(self, mask: int) -> int:
        """Takes basis vectors off `mask` until its highest bit is not the highest of any."""
        while vector := self.basis.get(mask.bit_length()):
            mask ^= vector
        return mask

    def add(self, mask: int) -> None:
        if rest := self.reduce(mask):
            self.basis[rest.bit_length()] = rest

    def residue(self, mask: int) -> int:
        """The same for two masks exactly if they differ by a member."""
        residue = 0
        while mask := self.reduce(mask):
            highest = 1 << mask.bit_length() - 1
            residue |= highest
            mask ^= highest
        return residue
