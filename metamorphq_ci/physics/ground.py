"""The lowest energy of a Hamiltonian: exact where that is affordable, else between bounds."""

from collections.abc import Sequence
from typing import NamedTuple

from metamorphq_ci.model.hamiltonian import IDENTITY, PauliSum
from metamorphq_ci.physics.annealing import low_state
from metamorphq_ci.physics.elimination import elimination_order, lowest_by_elimination
from metamorphq_ci.physics.pauli import basis_energy, moved, moved_mask, norm
from metamorphq_ci.physics.spectrum import Sector, lowest_eigenvalue, lowest_on_diagonal

_SMALL_TABLE = 16  # qubits, up to which one table beats elimination on any graph
_LANCZOS_MARGIN = 4  # it holds about 2**4 vectors, so it stops this many qubits sooner
_MATRIX_ENTRIES = 16  # for each amplitude of the widest state


class Ground(NamedTuple):
    lower: float
    upper: float
    ones: int | None  # a basis state whose energy is `upper`

    @property
    def is_exact(self) -> bool:
        return self.upper - self.lower < 1e-9


def ground(terms: PauliSum, qubits: Sequence[int], sector: Sector, max_qubits: int) -> Ground:
    """`qubits` holds all that `terms` names, and the sector's masks share them out."""
    width = len(qubits)
    terms = {pauli: coefficient for pauli, coefficient in terms.items() if coefficient}
    if list(qubits) != list(range(width)):
        places = {qubit: place for place, qubit in enumerate(qubits)}
        terms = moved(terms, places)
        sector = tuple((moved_mask(mask, places), count) for mask, count in sector)

    flips = {x for x, _ in terms if x}
    matrix_fits = len(flips) << width <= _MATRIX_ENTRIES << max_qubits
    if flips and matrix_fits and width <= max_qubits - _LANCZOS_MARGIN:
        energy = lowest_eigenvalue(terms, width, sector)
        return Ground(energy, energy, None)

    weights = {z: coefficient for (x, z), coefficient in terms.items() if not x}
    ones = _lowest_bits(weights, width, sector, max_qubits)
    is_exact = ones is not None and not flips
    if ones is None:
        ones = low_state(weights, width, sector)
    upper = basis_energy(terms, ones)
    lower = upper if is_exact else terms.get(IDENTITY, 0.0) - norm(terms)
    return Ground(lower, upper, moved_mask(ones, qubits))


def _lowest_bits(
    weights: dict[int, float], width: int, sector: Sector, max_qubits: int
) -> int | None:
    if width > min(_SMALL_TABLE, max_qubits) and not sector:
        order = elimination_order(weights, 1 << min(width, max_qubits + 2))
        if order is not None:
            return lowest_by_elimination(weights, order)
    return lowest_on_diagonal(weights, width, sector) if width <= max_qubits else None
