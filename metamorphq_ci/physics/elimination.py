"""The exact minimum of a wide diagonal Hamiltonian whose interaction graph is narrow."""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from metamorphq_ci.model.hamiltonian import bits_of
from metamorphq_ci.physics.pauli import moved_mask
from metamorphq_ci.physics.spectrum import sign_table

Order = list[tuple[int, list[int]]]  # each qubit, with its neighbours when its turn comes


def elimination_order(weights: Mapping[int, float], max_entries: int) -> Order | None:
    """Fewest neighbours first; None if the tables would hold more than `max_entries` in all."""
    reach: dict[int, int] = defaultdict(int)
    for mask in weights:
        for qubit in bits_of(mask):
            reach[qubit] |= mask
    queue = [(mask.bit_count(), qubit) for qubit, mask in reach.items()]
    heapq.heapify(queue)
    order = []
    while queue:
        size, qubit = heapq.heappop(queue)
        if qubit not in reach or size != reach[qubit].bit_count():
            continue
        max_entries -= 1 << size
        if max_entries < 0:
            return None
        others = reach.pop(qubit) ^ 1 << qubit
        order.append((qubit, list(bits_of(others))))
        for other in order[-1][1]:
            reach[other] = (reach[other] | others) & ~(1 << qubit)
            heapq.heappush(queue, (reach[other].bit_count(), other))
    return order


def lowest_by_elimination(weights: Mapping[int, float], order: Order) -> int:
    """The bit string of least energy. Every table's axes follow the order of elimination."""
    turn = {qubit: index for index, (qubit, _) in enumerate(order)}.__getitem__
    terms: dict[int, dict[int, float]] = defaultdict(dict)
    for mask, weight in weights.items():
        if mask:
            terms[min(bits_of(mask), key=turn)][mask] = weight

    inherited: dict[int, list[tuple[list[int], NDArray[Any]]]] = defaultdict(list)
    choices = []
    for qubit, neighbours in order:
        scope = [qubit, *sorted(neighbours, key=turn)]
        places = {other: place for place, other in enumerate(reversed(scope))}
        local = {moved_mask(mask, places): weight for mask, weight in terms[qubit].items()}
        table = sign_table(local, len(scope)).reshape([2] * len(scope))
        for its_scope, minima in inherited.pop(qubit, ()):
            table += minima.reshape([2 if other in its_scope else 1 for other in scope])
        choices.append((scope, table[1] < table[0]))
        if neighbours:
            inherited[scope[1]].append((scope[1:], table.min(axis=0)))

    ones = 0
    for (qubit, *others), prefers_one in reversed(choices):
        ones |= int(prefers_one[tuple(ones >> other & 1 for other in others)]) << qubit
    return ones
