"""Pauli strings and their sums."""

from collections.abc import Iterator
from itertools import compress, count
from typing import NamedTuple

from metamorphq_ci.model.precision import EXACT, Precision

# Bit q of (x, z) is (1, 0) for X on qubit q, (1, 1) for Y and (0, 1) for Z.
Pauli = tuple[int, int]
PauliSum = dict[Pauli, float]

IDENTITY: Pauli = (0, 0)
_SPARSE = 48  # ones in a mask, up to which `bits_of` picks them off singly


class Hamiltonian(NamedTuple):
    """Terms whose coefficient is 0 are kept, because they name their qubits."""

    terms: PauliSum
    precision: Precision = EXACT

    @property
    def qubits(self) -> list[int]:
        named = 0
        for x, z in self.terms:
            named |= x | z
        return list(bits_of(named))

    @property
    def is_diagonal(self) -> bool:
        return not any(x and coefficient for (x, _), coefficient in self.terms.items())


def bits_of(mask: int) -> Iterator[int]:
    """The positions of the ones in `mask`, lowest first."""
    if mask.bit_count() > _SPARSE:  # each step below would copy the whole mask
        yield from compress(count(), bin(mask)[:1:-1].encode().replace(b"0", b"\0"))
        return
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def letter_at(pauli: Pauli, qubit: int) -> str:
    return "IXZY"[(pauli[0] >> qubit & 1) | (pauli[1] >> qubit & 1) << 1]


def spelled(pauli: Pauli) -> tuple[str, tuple[int, ...]]:
    """Its letters other than I, and their qubits."""
    qubits = tuple(bits_of(pauli[0] | pauli[1]))
    return "".join(letter_at(pauli, qubit) for qubit in qubits), qubits


def pauli_text(pauli: Pauli) -> str:
    """Such as `X0 Z3`, or `I`."""
    factors = zip(*spelled(pauli), strict=True)
    return " ".join(f"{letter}{qubit}" for letter, qubit in factors) or "I"
