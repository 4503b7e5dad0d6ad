"""Which literal angles of a bound circuit are parameters, and whether a compiler wrote it."""

from collections import Counter

from metamorphq_ci.model.angle import Affine, Angle, Parameter, free_parameter
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.gates import GATE_NAMES, canonical_name, gate_type
from metamorphq_ci.physics.normal_form import quarter_turns

_NATIVE_GATES = {"sx", "sxdg", "u", "u2", "r", "ecr", "gpi", "gpi2", "ms", "zzmax"}
_HADAMARD_BASIS = {"h", "x", "rz", "ctrl@x", "ctrl@z", "gphase"}


def _standard_names(gate: Gate) -> list[str]:
    """Its own name, then those of the standard gates in whose definitions it stands."""
    names, site = [gate.name], gate.site
    while site.caller:
        if site.inside in GATE_NAMES:
            names.append(site.inside)
        site = site.caller
    return names


def written_name(gate: Gate) -> str:
    """The gate as its author thinks of it: `rzz`, not the `rz` in the file's definition of that."""
    return _standard_names(gate)[-1] if gate.site.caller else gate.name


def is_compiled(circuit: Circuit) -> bool:
    """Whether it is in a device's gates, where fixed and variational angles have been merged."""
    written = set(map(written_name, circuit.gates))
    names = set(map(canonical_name, written))
    if names & _NATIVE_GATES:
        return True
    # A compiler with other targets spells its basis changes with quarter turns, or folds them in.
    quartered = Counter(
        gate.name
        for gate in circuit.gates
        if gate.name in ("rx", "ry", "rz") and written_name(gate) == gate.name
        for angle in gate.angles
        if quarter_turns(angle.offset if isinstance(angle, Affine) else angle)
    )
    is_phased = quartered["rz"] > max(2, circuit.width // 2)
    if "h" in names:
        return is_phased and names <= _HADAMARD_BASIS
    return len(quartered) > 1 or (is_phased and circuit.bound)


def _is_scaffolding(gate: Gate, position: int, angle: float) -> bool:
    """Whether this is a basis change inside the file's definition of a standard gate."""
    names = _standard_names(gate)
    if not all(gate_type(name).angles for name in names):
        return True
    name = gate.name
    plain = [each for each in names if gate_type(each).qubits == gate_type(each).angles == 1]
    if plain and canonical_name(name) == "u":  # only one of its three angles is the rotation's
        name = plain[-1]
        if position != (2 if gate_type(name).axes[0] == "z" else 0):
            return True
    is_core = name == names[-1] or canonical_name(name) in ("rz", "p")
    return not is_core and bool(quarter_turns(angle))


def with_literals_freed(circuit: Circuit, *, keep_quarter_turns: bool) -> Circuit:
    """Makes each literal angle a parameter of its own, whose stated value is the literal."""
    parameters: list[Parameter] = []

    def freed(gate: Gate, position: int, angle: Angle) -> Angle:
        if isinstance(angle, Affine) or (keep_quarter_turns and quarter_turns(angle)):
            return angle
        if gate.site.caller and _is_scaffolding(gate, position, angle):
            return angle
        parameters.append(free_parameter(f"angle {len(parameters) + 1}", gate.site, angle))
        return Affine({len(parameters) - 1: 1.0})

    gates = []
    for gate in circuit.gates:
        if gate.angles and gate.qubits:
            angles = [freed(gate, position, angle) for position, angle in enumerate(gate.angles)]
            gate = Gate(gate.name, gate.qubits, tuple(angles), gate.site)
        gates.append(gate)
    return circuit._replace(gates=gates, parameters=tuple(parameters))
