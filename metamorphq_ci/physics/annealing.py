"""A low bit string of a diagonal Hamiltonian that is too large to solve: an upper bound."""

from collections.abc import Mapping
from math import exp
from random import Random

from metamorphq_ci.model.hamiltonian import bits_of
from metamorphq_ci.physics.pauli import mask_of
from metamorphq_ci.physics.spectrum import Sector

_TERM_VISITS = 200_000


def low_state(weights: Mapping[int, float], width: int, sector: Sector) -> int:
    """Seeded simulated annealing. Within a sector, each move exchanges a one and a zero."""
    random = Random(0)
    groups = [(list(bits_of(mask)), count) for mask, count in sector]
    partners = {qubit: qubits for qubits, _ in groups for qubit in qubits}
    ones = mask_of(qubit for qubits, count in groups for qubit in random.sample(qubits, count))

    values = [-w if (mask & ones).bit_count() & 1 else w for mask, w in weights.items()]
    terms_on: list[list[int]] = [[] for _ in range(width)]
    for term, mask in enumerate(weights):
        for qubit in bits_of(mask):
            terms_on[qubit].append(term)
    visits = sum(map(len, terms_on))
    sweeps = max(2, _TERM_VISITS // max(visits, width))
    hottest = 2 * sum(abs(w) for mask, w in weights.items() if mask) / width

    best = (sum(values), ones)
    for sweep in reversed(range(sweeps)):
        temperature = hottest * sweep / sweeps
        for qubit in range(width):
            flips, touched = 1 << qubit, terms_on[qubit]
            if sector:
                other = random.choice(partners[qubit])
                if ones >> qubit & 1 == ones >> other & 1:
                    continue
                flips, touched = flips | 1 << other, list(set(touched) ^ set(terms_on[other]))
            rise = -2 * sum(map(values.__getitem__, touched))
            if rise <= 0 or (temperature and random.random() < exp(-rise / temperature)):
                ones ^= flips
                for term in touched:
                    values[term] = -values[term]
        best = min(best, (sum(values), ones))
    return best[1]
