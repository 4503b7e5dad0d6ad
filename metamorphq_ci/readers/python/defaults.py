"""Tells by their use whether a builder's default values are angles."""

import math

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.readers.python.results import QasmText


def adds_angles(after: Circuit | QasmText, before: Circuit | QasmText) -> bool:
    """Whether fixed angles now have parameters, and no other angle is scaled or shifted by one."""
    if not isinstance(after, Circuit) or not isinstance(before, Circuit):
        return False
    now, was = _uses(after), _uses(before)
    is_kept = all(names == others for names, others in zip(was, now, strict=False) if names)
    return is_kept and len(now) == len(was) and now != was


def _uses(circuit: Circuit) -> list[set[str]]:
    """The parameters of each angle."""
    angles = (angle for gate in circuit.gates for angle in gate.angles)
    return [
        {circuit.parameters[index].name for index in angle.slopes}
        if isinstance(angle, Affine)
        else set()
        for angle in angles
    ]


def has_literal_angles(circuit: Circuit | QasmText) -> bool:
    """Other than the multiples of pi/2 with which a basis is changed."""
    gates = circuit.gates if isinstance(circuit, Circuit) else []
    fixed = (a for gate in gates if gate.qubits for a in gate.angles if not isinstance(a, Affine))
    return any(abs(math.remainder(angle, math.pi / 2)) > 1e-6 for angle in fixed)
