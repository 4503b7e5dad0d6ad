"""The classical cost that a Hamiltonian claims to encode."""

from typing import NamedTuple

from metamorphq_ci.model.precision import EXACT, Precision


class Polynomial(NamedTuple):
    """A cost written out. Each monomial is the mask of its bits: x0*x2 is 0b101."""

    monomials: dict[int, float]
    precision: Precision = EXACT


class SampledCost(NamedTuple):
    """A Python function's values. Bit k of a key is the k-th of the problem's qubits."""

    values: dict[int, float]  # all 2**n of them, or a seeded sample where n is too large
