"""Which literal angles of a bound circuit are parameters, and whether a compiler wrote it."""

from collections import Counter
from itertools import groupby
from math import copysign

from metamorphq_ci.model.angle import Affine, Angle, Parameter, Point, evaluate, free_parameter
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.gates import GATE_NAMES, canonical_name, gate_type
from metamorphq_ci.model.site import Site
from metamorphq_ci.physics.normal_form import quarter_turns

_NATIVE_GATES = {"sx", "sxdg", "u", "u2", "r", "ecr", "gpi", "gpi2", "ms", "zzmax"}
_HADAMARD_BASIS = {"h", "x", "rz", "ctrl@x", "ctrl@z", "gphase"}
_LONGEST_CALL = 64  # gates; more than that are a broadcast or a loop, which repeats itself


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


def standard_call(gate: Gate) -> Site | None:
    """Where the standard gate is called in whose definition this one stands, if any."""
    call, site = None, gate.site
    while site.caller:
        call = site.caller if site.inside in GATE_NAMES else call
        site = site.caller
    return call


def _is_special(angle: Angle) -> bool:
    return not isinstance(angle, Affine) and quarter_turns(angle) is not None


def _is_scaffolding(gate: Gate, position: int, call: list[Gate]) -> bool:
    """Whether this angle in the file's definition of a standard gate is not that gate's own.

    `call` holds all the gates that the call of it makes.
    """
    names = _standard_names(gate)
    if not all(gate_type(name).angles for name in names):
        return True
    if not _is_special(gate.angles[position]):
        return False
    if not all(_is_special(a) for part in call[:_LONGEST_CALL] if part.qubits for a in part.angles):
        return True
    # The gate's own angle is a multiple of pi/2 as well, so only its usual place tells.
    name = gate.name
    plain = [each for each in names if gate_type(each).qubits == gate_type(each).angles == 1]
    if plain and canonical_name(name) == "u":  # only one of its three angles is the rotation's
        if position != (2 if gate_type(plain[0]).axes[0] == "z" else 0):
            return True
        name = plain[-1] if gate_type(plain[-1]).axes == gate_type(plain[0]).axes else plain[0]
    is_core = name == names[-1] or canonical_name(name) in ("rz", "p")
    return not is_core and gate.angles[position] != 0


def with_literals_freed(circuit: Circuit, *, keep_quarter_turns: bool) -> Circuit:
    """Makes each literal angle a parameter of its own, whose stated value is the literal."""
    parameters: list[Parameter] = []

    def freed(gate: Gate, position: int, call: list[Gate]) -> Angle:
        angle = gate.angles[position]
        if isinstance(angle, Affine) or (keep_quarter_turns and quarter_turns(angle)):
            return angle
        if call and _is_scaffolding(gate, position, call):
            return angle
        parameters.append(free_parameter(f"angle {len(parameters) + 1}", gate.site, angle))
        return Affine({len(parameters) - 1: 1.0})

    gates = []
    for site, group in groupby(circuit.gates, standard_call):
        call = list(group) if site else []
        for gate in call or group:
            if gate.angles and gate.qubits:
                angles = [freed(gate, position, call) for position in range(len(gate.angles))]
                gate = Gate(gate.name, gate.qubits, tuple(angles), gate.site)
            gates.append(gate)
    return circuit._replace(gates=gates, parameters=tuple(parameters))


def with_equal_angles_tied(freed: Circuit) -> Circuit:
    """Angles of one size share a parameter, named after it.

    Multiples of pi/4 become fixed, because identities among gates rest on them.
    """
    stated = freed.values_at(Point.STATED)
    indices: dict[float, int] = {}

    def tied(angle: Angle) -> Angle:
        value = evaluate(angle, stated)
        if not isinstance(angle, Affine) or _is_special(2 * value):
            return value
        return Affine({indices.setdefault(abs(value), len(indices)): copysign(1, value)})

    gates = [gate._replace(angles=tuple(map(tied, gate.angles))) for gate in freed.gates]
    parameters = (free_parameter(repr(size), Site(freed.path), size) for size in indices)
    return freed._replace(gates=gates, parameters=tuple(parameters))
