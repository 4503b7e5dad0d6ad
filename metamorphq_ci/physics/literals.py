"""Which literal angles of a bound circuit are parameters, and whether a compiler wrote it."""

from collections import Counter

from metamorphq_ci.model.angle import Affine, Angle, Parameter, free_parameter
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.gates import GATE_NAMES, canonical_name, gate_type
from metamorphq_ci.physics.normal_form import quarter_turns

_NATIVE_GATES = {"sx", "sxdg", "u", "u2", "r", "ecr", "gpi", "gpi2", "ms", "zzmax"}
_HADAMARD_BASIS = {"h", "x", "rz", "ctrl@x", "ctrl@z", "gphase"}


def written_name(gate: Gate) -> str:
    """The gate as its author thinks of it: `rzz`, not the `rz` in the file's definition of that."""
    name, site = gate.name, gate.site
    while site.caller:
        if site.inside in GATE_NAMES:
            name = site.inside
        site = site.caller
    return name


def is_compiled(circuit: Circuit) -> bool:
    """Whether it is in a device's gates, where fixed and variational angles have been merged."""
    written = {written_name(gate) if gate.site.caller else gate.name for gate in circuit.gates}
    names = set(map(canonical_name, written))
    if names & _NATIVE_GATES:
        return True
    # A compiler with other targets spells its basis changes with quarter turns, or folds them in.
    quartered = Counter(
        name
        for name, _, angles, site in circuit.gates
        if name in ("rx", "ry", "rz") and not site.caller
        if quarter_turns(angles[0].offset if isinstance(angles[0], Affine) else angles[0])
    )
    if "h" in names:
        return names <= _HADAMARD_BASIS and quartered["rz"] > max(2, circuit.width // 2)
    return len(quartered) > 1


def _is_scaffolding(gate: Gate, angle: float) -> bool:
    """Whether this is a basis change inside the file's definition of a standard gate."""
    outer = written_name(gate)
    if outer == gate.name:
        return False
    is_core = canonical_name(gate.name) in ("rz", "p")
    return not gate_type(outer).angles or (not is_core and bool(quarter_turns(angle)))


def with_literals_freed(circuit: Circuit, *, keep_quarter_turns: bool) -> Circuit:
    """Makes each literal angle a parameter of its own, whose stated value is the literal."""
    parameters: list[Parameter] = []

    def freed(gate: Gate, angle: Angle) -> Angle:
        if isinstance(angle, Affine) or (keep_quarter_turns and quarter_turns(angle)):
            return angle
        if gate.site.caller and _is_scaffolding(gate, angle):
            return angle
        parameters.append(free_parameter(f"angle {len(parameters) + 1}", gate.site, angle))
        return Affine({len(parameters) - 1: 1.0})

    gates = [
        Gate(gate.name, gate.qubits, tuple([freed(gate, a) for a in gate.angles]), gate.site)
        if gate.angles and gate.qubits
        else gate
        for gate in circuit.gates
    ]
    return circuit._replace(gates=gates, parameters=tuple(parameters))
