"""Exact lowest energies of Hamiltonians on qubits 0 to n-1, with NumPy and SciPy."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metamorphq_ci.model.hamiltonian import PauliSum
from metamorphq_ci.physics.pauli import norm, y_count

_TERMS_AT_ONCE = 1024
_DENSE_STATES = 600  # up to here, LAPACK finishes before SciPy has been imported

# The number of ones that each mask of qubits must hold.
Sector = tuple[tuple[int, int], ...]


def _signs(masks: NDArray[np.int64], width: int) -> NDArray[np.float64]:
    parities = np.bitwise_count(masks[:, None] & np.arange(1 << width)) & 1
    return np.asarray(1.0 - 2.0 * parities)


def sign_table(weights: Mapping[int, complex], width: int) -> NDArray[Any]:
    """For each bit string s, the sum of weight * (-1)**(mask . s).

    This is the Walsh-Hadamard transform. Its matrix factors over the two halves of s, which makes
    a sparse input one matrix product.
    """
    low = width // 2
    masks = np.fromiter(weights, np.int64, len(weights))
    values = np.array(list(weights.values()))
    table = np.zeros((1 << width - low, 1 << low), values.dtype if weights else float)
    for start in range(0, len(masks), _TERMS_AT_ONCE):
        part = slice(start, start + _TERMS_AT_ONCE)
        table += _signs(masks[part] >> low, width - low).T * values[part] @ _signs(masks[part], low)
    return table.ravel()


def _states_in(sector: Sector, width: int) -> NDArray[np.int32]:
    states = np.arange(1 << width, dtype=np.int32)
    for mask, ones in sector:
        states = states[np.bitwise_count(states & mask) == ones]
    return states


def lowest_on_diagonal(weights: Mapping[int, float], width: int, sector: Sector) -> int:
    """The bit string of least energy."""
    table = sign_table(weights, width)
    if not sector:
        return int(table.argmin())
    states = _states_in(sector, width)
    return int(states[table[states].argmin()])


def lowest_eigenvalue(terms: PauliSum, width: int, sector: Sector) -> float:
    """Of the Hamiltonian projected on the sector."""
    states = _states_in(sector, width)
    size = len(states)
    position = np.full(1 << width, -1, np.int32)
    position[states] = np.arange(size)

    # Lanczos can miss an eigenvalue of exactly 0, so the whole spectrum is moved below it.
    shift = norm(terms) + terms.get((0, 0), 0.0) + 1
    by_flip: dict[int, dict[int, complex]] = defaultdict(dict, {0: {0: -shift}})
    for (x, z), coefficient in terms.items():
        phase = (1, 1j, -1, -1j)[y_count((x, z)) % 4]
        by_flip[x][z] = by_flip[x].get(z, 0.0) + coefficient * phase

    entries = []
    for x, weights in by_flip.items():
        rows, values = position[states ^ x], sign_table(weights, width)[states]
        columns = np.flatnonzero((rows >= 0) & (np.abs(values) > 1e-14)).astype(np.int32)
        entries.append((values[columns], rows[columns], columns))
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))

    if size <= _DENSE_STATES:
        dense = np.zeros((size, size), values.dtype)
        dense[rows, columns] = values
        return float(np.linalg.eigvalsh(dense)[0]) + shift

    from scipy.sparse import coo_array
    from scipy.sparse.linalg import eigsh

    matrix = coo_array((values, (rows, columns)), shape=(size, size)).tocsr()
    start = np.random.default_rng(0).standard_normal(size)
    lowest = eigsh(matrix, k=1, which="SA", v0=start, tol=1e-10, return_eigenvectors=False)
    return float(lowest[0]) + shift
