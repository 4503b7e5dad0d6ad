"""The pattern of a circuit's gates: which qubits they join and which axes they turn about."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, pairwise

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.gates import canonical_name, gate_type
from metamorphq_ci.physics.literals import written_name

Pair = tuple[int, int]


def entanglers_of(circuit: Circuit) -> list[int]:
    return [index for index, gate in enumerate(circuit.gates) if len(gate.qubits) > 1]


def couplings_of(circuit: Circuit) -> dict[Pair, list[int]]:
    joined = defaultdict(list)
    for index in entanglers_of(circuit):
        for pair in combinations(sorted(circuit.gates[index].qubits), 2):
            joined[pair].append(index)
    return joined


def named_couplings(name: str, qubits: Sequence[int]) -> frozenset[Pair]:
    ends = qubits[:1] if name == "ring" and len(qubits) > 2 else []
    pairs = combinations(qubits, 2) if name == "full" else pairwise([*qubits, *ends])
    return frozenset((min(pair), max(pair)) for pair in pairs)


def _is_euler(name: str) -> bool:
    return canonical_name(name).rpartition("@")[2] in ("u", "r", "cu")


def axes_of(gate: Gate) -> list[list[str]]:
    """For each parametrised angle, the readings of its axis; the first is the one as written."""
    axes = gate_type(gate.name).axes
    found = [[axis] for axis, a in zip(axes, gate.angles, strict=True) if isinstance(a, Affine)]
    for readings in found:
        if "y" in readings[0] and len(gate.angles) > 1 and _is_euler(gate.name):
            readings[:] = ["y", "x"]  # the gate's other angles set which it is
        if gate.site.caller:
            readings[:0] = gate_type(written_name(gate)).axes[:1]
    return found


def rotations_by_axis(circuit: Circuit, problem: Sequence[int]) -> dict[str, dict[int, list[int]]]:
    """For each axis and each qubit in use, the parametrised one-qubit gates as written."""
    qubits = sorted({qubit for gate in circuit.gates for qubit in gate.qubits}.union(problem))
    found: dict[str, dict[int, list[int]]] = defaultdict(lambda: {qubit: [] for qubit in qubits})
    for index, gate in enumerate(circuit.gates):
        if gate.angles and gate_type(written_name(gate)).qubits == 1:
            for readings in axes_of(gate):
                found[readings[0]][gate.qubits[0]].append(index)
    return found


def uneven_qubits(counts: dict[int, int], expected: int, *, either_end: bool) -> list[int]:
    """The qubits whose count is not the expected one, but for the short ends of a brickwork."""
    odd = [qubit for qubit, count in counts.items() if count != expected]
    short_ends = {end for end in (min(counts), max(counts)) if 0 < counts[end] < expected}
    is_brickwork = len(counts) > 2 and (either_end or len(short_ends) == 2)
    return [] if is_brickwork and short_ends.issuperset(odd) else odd
