"""Finds the fixed gates of a circuit that have no partner to undo them.

With its parameters at 0, a QAOA circuit's CNOT ladders and basis changes cancel in pairs. What is
left over says where to look for a fault; it decides no verdict.
"""

from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.gates import canonical_name

_INVERSES = {"s": "sdg", "sdg": "s", "sx": "sxdg", "sxdg": "sx", "t": "tdg", "tdg": "t"}
_name_of = cache(canonical_name)


class Skeleton(NamedTuple):
    openers: dict[int, int]  # for each qubit, the `h` or `x` that it starts with
    unpaired: list[int]  # the likeliest fault first
    misplaced: list[int]  # parametrised gates inside a pair that does not touch them
    pairs: int  # how many pairs do enclose a parametrised gate


def is_parametrised(gate: Gate) -> bool:
    return any(isinstance(angle, Affine) for angle in gate.angles)


def _undoes(first: Gate, second: Gate) -> bool:
    name = _name_of(first.name)
    return (
        first.qubits == second.qubits
        and _INVERSES.get(name, name) == _name_of(second.name)
        and all(a == -b for a, b in zip(first.angles, second.angles, strict=True))
    )


def _cancel(gates: list[Gate], indices: list[int], *, enclosing: bool) -> list[tuple[int, int]]:
    """Neighbours that undo each other; if `enclosing`, only around a parametrised gate."""
    stacks: dict[int, list[int]] = defaultdict(list)
    enclosed: set[int] = set()
    pairs = []
    for index in indices:
        gate = gates[index]
        wires = [stacks[qubit] for qubit in gate.qubits]
        if not is_parametrised(gate):
            tops = {wire[-1] if wire else -1 for wire in wires}
            top = tops.pop() if len(tops) == 1 else -1
            if top < 0 or (enclosing and top not in enclosed) or not _undoes(gates[top], gate):
                for wire in wires:
                    wire.append(index)
                continue
            pairs.append((top, index))
            for wire in wires:
                wire.pop()
        enclosed.update(wire[-1] for wire in wires if wire)
    return pairs


def skeleton(circuit: Circuit) -> Skeleton:
    gates = circuit.gates
    first: dict[int, int] = {}
    for index, gate in enumerate(gates):
        for qubit in gate.qubits:
            first.setdefault(qubit, index)
    openers = {q: index for q, index in first.items() if _name_of(gates[index].name) in ("h", "x")}

    def without(indices: list[int], taken: set[int]) -> list[int]:
        return [index for index in indices if index not in taken]

    rest = without([index for index, gate in enumerate(gates) if gate.qubits], {*openers.values()})
    ladders = _cancel(gates, rest, enclosing=True)
    rest = without(rest, {index for pair in ladders for index in pair})
    hollow = _cancel(gates, rest, enclosing=False)
    rest = without(rest, {index for pair in hollow for index in pair})

    unpaired = [i for i in rest if not is_parametrised(gates[i]) and gates[i].name != "swap"]
    # A fault blocks the pairs around it, so a gate with no twin is the likelier cause.
    twins = Counter((gates[index].name, gates[index].qubits) for index in unpaired)
    usage = Counter((gate.name, gate.qubits) for gate in gates)
    keys = {index: (gates[index].name, gates[index].qubits) for index in unpaired}
    unpaired.sort(key=lambda index: (twins[keys[index]] % 2 == 0, usage[keys[index]]))
    misplaced = [
        start + 1 for start, end in hollow if end == start + 2 and is_parametrised(gates[start + 1])
    ]
    return Skeleton(openers, unpaired, misplaced, len(ladders))
