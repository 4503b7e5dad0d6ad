"""Points at which a fault in a wide circuit is likely to show, and which are cheap to simulate.

With all but a few parameters at zero, the state stays within a few dimensions.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, pairwise

from metamorphq_ci.model.angle import Affine, Point
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.physics.congruence import bound

Values = tuple[list[float], list[float]]  # one point, for the parameters of each circuit

QUICK = 16  # qubits; up to here, a simulation is over at once
_NEIGHBOURHOODS = (3, 6, 12, 24)  # parameters
_MOST_PAIRS = 8


def groups_around(circuit: Circuit, gate: int) -> list[tuple[str, ...]]:
    """Ever larger groups of the parameters that are nearest to a gate."""
    nearest = tuple(islice(_names(circuit, _outwards(circuit.gates, gate)), _NEIGHBOURHOODS[-1]))
    return list(dict.fromkeys(nearest[:size] for size in _NEIGHBOURHOODS))


def probe_of(group: Collection[str], circuit: Circuit) -> list[float]:
    return [p.values[Point.PROBE] if p.name in group else 0.0 for p in circuit.parameters]


def sparse_points(first: Circuit, second: Circuit, watched: Sequence[int] = ()) -> Iterator[Values]:
    """First around the gate where they part or, with the same gates, the `watched` qubits' last."""
    parameters = (*first.parameters, *second.parameters)
    if not parameters or any(p.sources for p in parameters):
        return
    longer = max(second, first, key=lambda circuit: len(circuit.gates))
    groups = groups_around(longer, _parting(first, second, watched))
    # After a rewrite the gates part at once. Where layers share parameters, this tries each layer.
    groups += islice(pairwise(_names(second, second.gates)), _MOST_PAIRS)
    for group in groups:
        yield probe_of(group, first), probe_of(group, second)


def _parting(first: Circuit, second: Circuit, watched: Sequence[int]) -> int:
    one, other = (bound(c, c.values_at(Point.PROBE)).gates for c in (first, second))
    last = min(len(one), len(other)) - 1
    for index, (old, new) in enumerate(zip(one, other, strict=False)):
        if old[:3] != new[:3]:
            return index
        if not set(watched).isdisjoint(new.qubits):
            last = index
    return max(last, 0)


def _outwards(gates: list[Gate], start: int) -> Iterator[Gate]:
    """The gates by their distance from one of them, along the qubits' wires."""
    neighbours, latest = defaultdict(list), dict[int, int]()
    for index, gate in enumerate(gates):
        for qubit in gate.qubits:
            if qubit in latest:
                neighbours[index].append(latest[qubit])
                neighbours[latest[qubit]].append(index)
            latest[qubit] = index
    waiting, seen = deque([start] if gates else []), {start}
    while waiting:
        yield gates[index := waiting.popleft()]
        waiting += [other for other in neighbours[index] if other not in seen]
        seen.update(neighbours[index])


def _names(circuit: Circuit, gates: Iterable[Gate]) -> Iterator[str]:
    """The parameters that these gates use, each once."""
    seen: set[int] = set()
    for angle in (a for gate in gates for a in gate.angles if isinstance(a, Affine)):
        yield from (circuit.parameters[index].name for index in angle.slopes if index not in seen)
        seen.update(angle.slopes)
