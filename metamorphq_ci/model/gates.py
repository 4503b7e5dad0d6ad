"""The one gate table. Every gate is a product of Pauli rotations exp(-i angle P / 2).

A word has one letter for each of the gate's qubits. The word of all I is the global phase, which
becomes physical under `ctrl`. A name may carry modifiers, as in `ctrl@inv@rx` or `pow(0.5)@x`, and
`pauli:XZY` is the rotation about that word.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from math import pi
from typing import NamedTuple

from metamorphq_ci.model.angle import Angle

Steps = list[tuple[str, Angle]]


class GateType(NamedTuple):
    angles: int
    qubits: int
    steps: Callable[..., Steps]  # from the gate's angles, in the order in which they act
    axes: tuple[str, ...] = ()  # for each angle, the letters of the axes that it turns about
    real: bool = False  # its matrix is real at any angle


def _fixed(*steps: tuple[str, Angle], real: bool = False) -> GateType:
    return GateType(0, len(steps[0][0]), lambda: list(steps), real=real)


def _generated(axes: str, *generator: tuple[str, float]) -> GateType:
    """A gate of one angle, from the commuting terms of its generator."""
    return GateType(
        1,
        len(generator[0][0]),
        lambda angle: [(word, angle * weight) for word, weight in generator],
        (axes,),
        real=all(word.count("Y") % 2 for word, _ in generator),
    )


def _rotation(word: str) -> GateType:
    axes = "".join(sorted(set(word.lower()) - {"i"}))
    return GateType(1, len(word), lambda angle: [(word, angle)], (axes,), word.count("Y") % 2 == 1)


def _root(letter: str, power: float) -> GateType:
    """A Pauli matrix to a power, on the principal branch."""
    return _fixed((letter, pi * power), ("I", -pi * power), real=power == 1 and letter != "Y")


def _u(theta: Angle, phi: Angle, lam: Angle) -> Steps:
    return [("Z", lam), ("Y", theta), ("Z", phi), ("I", -(phi + lam))]


def _r(theta: Angle, phi: Angle) -> Steps:
    return [("Z", -phi), ("X", theta), ("Z", phi)]


def _xx_yy(sign: int, theta: Angle, beta: Angle) -> Steps:
    word = "ZI" if sign > 0 else "IZ"
    turn = [("XX", theta / 2), ("YY", theta * (sign / 2))]
    return [(word, beta * sign), *turn, (word, beta * -sign)]


def _molmer_sorensen(first: Angle, second: Angle, theta: Angle) -> Steps:
    return [("ZI", -first), ("IZ", -second), ("XX", theta), ("IZ", second), ("ZI", first)]


def _phase_on(bits: str) -> GateType:
    """Multiplies one two-qubit basis state by exp(i angle)."""
    first, second = (1 if bit == "0" else -1 for bit in bits)
    weights = {"II": 1, "ZI": first, "IZ": second, "ZZ": first * second}
    return _generated("z", *((word, -weight / 2) for word, weight in weights.items()))


def _sequence(qubits: int, text: str) -> GateType:
    """A fixed gate made of others, each written as its name and then its qubits' digits."""

    def steps() -> Steps:
        placed: Steps = []
        for name, _, wires in (call.partition(":") for call in text.split()):
            for word, angle in gate_type(name).steps():
                letters = dict(zip(map(int, wires), word, strict=True))
                placed.append(("".join(letters.get(q, "I") for q in range(qubits)), angle))
        return placed

    return GateType(0, qubits, steps)


def _double_excitation(theta: Angle) -> Steps:
    plus, minus = ("XYXX", "YXXX", "YYXY", "YYYX"), ("XXXY", "XXYX", "XYYY", "YXYY")
    return [(word, theta * (1 / 8 if word in plus else -1 / 8)) for word in plus + minus]


_QUARTER = pi / 2
_SWAP: Steps = [("XX", _QUARTER), ("YY", _QUARTER), ("ZZ", _QUARTER), ("II", -_QUARTER)]

_TABLE: dict[str, GateType] = {
    "id": _fixed(("I", 0.0), real=True),
    "x": _root("X", 1),
    "y": _root("Y", 1),
    "z": _root("Z", 1),
    "s": _root("Z", 1 / 2),
    "sdg": _root("Z", -1 / 2),
    "t": _root("Z", 1 / 4),
    "tdg": _root("Z", -1 / 4),
    "sx": _root("X", 1 / 2),
    "sxdg": _root("X", -1 / 2),
    "h": _fixed(("Z", pi), ("Y", _QUARTER), ("I", -pi), real=True),
    "rx": _rotation("X"),
    "ry": _rotation("Y"),
    "rz": _rotation("Z"),
    "p": _generated("z", ("Z", 1), ("I", -1)),
    "gphase": GateType(1, 0, lambda angle: [("", angle * -2)], ("",), real=True),
    "u0": GateType(1, 1, lambda _: [], ("",), real=True),
    "u2": GateType(2, 1, lambda phi, lam: _u(_QUARTER, phi, lam), ("z", "z")),
    "u": GateType(3, 1, _u, ("y", "z", "z")),
    "r": GateType(2, 1, _r, ("xy", "z")),
    "gpi": GateType(1, 1, lambda phi: [("Z", -phi), *_TABLE["x"].steps(), ("Z", phi)], ("z",)),
    "gpi2": GateType(1, 1, lambda phi: _r(_QUARTER, phi), ("z",)),
    "swap": _fixed(*_SWAP, real=True),
    "iswap": _fixed(("XX", -_QUARTER), ("YY", -_QUARTER)),
    "ecr": _fixed(("ZX", _QUARTER), ("XI", pi), ("II", -pi)),
    "dcx": _sequence(2, "cx:01 cx:10")._replace(real=True),
    "zzmax": _fixed(("ZZ", _QUARTER)),
    "rxx": _rotation("XX"),
    "ryy": _rotation("YY"),
    "rzz": _rotation("ZZ"),
    "rzx": _rotation("ZX"),
    "xy": _generated("xy", ("XX", -1 / 2), ("YY", -1 / 2)),
    "xx_plus_yy": GateType(2, 2, lambda theta, beta: _xx_yy(1, theta, beta), ("xy", "z")),
    "xx_minus_yy": GateType(2, 2, lambda theta, beta: _xx_yy(-1, theta, beta), ("xy", "z")),
    "rxxyyzz": GateType(3, 2, lambda a, b, c: [("XX", a), ("YY", b), ("ZZ", c)], ("x", "y", "z")),
    "ms": GateType(3, 2, _molmer_sorensen, ("z", "z", "x")),
    "pswap": GateType(1, 2, lambda angle: [*_SWAP, ("ZZ", angle), ("II", -angle)], ("z",)),
    "cphaseshift00": _phase_on("00"),
    "cphaseshift01": _phase_on("01"),
    "cphaseshift10": _phase_on("10"),
    "cu": GateType(
        4,
        2,
        lambda *angles: _control([*_u(*angles[:3]), ("I", angles[3] * -2)], -1),
        ("y", "z", "z", "z"),
    ),
    "single_excitation": _generated("y", ("YX", 1 / 2), ("XY", -1 / 2)),
    "double_excitation": GateType(1, 4, _double_excitation, ("y",), real=True),
    "rccx": _sequence(3, "h:2 t:2 cx:12 tdg:2 cx:02 t:2 cx:12 tdg:2 h:2"),
    "rc3x": _sequence(
        4,
        "h:3 t:3 cx:23 tdg:3 h:3 cx:03 t:3 cx:13 tdg:3 cx:03 t:3 cx:13 tdg:3 "
        "h:3 t:3 cx:23 tdg:3 h:3",
    ),
}

# Two gates as a Pauli matrix in a turned basis, the form that a fractional power needs. The table
# spells them with quarter turns, so that they are seen to be Cliffords.
_TURNED = {
    "h": _fixed(("Y", -pi / 4), ("Z", pi), ("I", -pi), ("Y", pi / 4), real=True),
    "ecr": _fixed(("ZX", pi / 4), ("XI", pi), ("II", -pi), ("ZX", -pi / 4)),
}

# What Qiskit, PennyLane, Cirq, Braket and pytket call the same gates.
_SYNONYMS = {
    "id": "i",
    "sdg": "si",
    "tdg": "ti",
    "sx": "v",
    "sxdg": "vi",
    "rz": "Rz",
    "p": "u1 phase phaseshift",
    "u": "U u3",
    "r": "prx U1q",
    "rxx": "xx",
    "ryy": "yy",
    "rzz": "zz RZZ",
    "zzmax": "ZZ",
    "rxxyyzz": "Rxxyyzz",
    "ctrl@x": "cx CX cnot",
    "ctrl@y": "cy",
    "ctrl@z": "cz",
    "ctrl@h": "ch",
    "ctrl@s": "cs",
    "ctrl@sdg": "csdg",
    "ctrl@sx": "csx cv",
    "ctrl@rx": "crx",
    "ctrl@ry": "cry",
    "ctrl@rz": "crz",
    "ctrl@p": "cp cu1 cphase cphaseshift",
    "ctrl@u": "cu3",
    "ctrl@swap": "cswap",
    "ctrl@cx": "ccx ccnot",
    "ctrl@cz": "ccz",
    "ctrl@ccx": "c3x",
    "ctrl@c3x": "c4x",
    "ctrl@ctrl@csx": "c3sqrtx",
}
_MEANING = {name: meaning for meaning, names in _SYNONYMS.items() for name in names.split()}

GATE_NAMES = frozenset(_TABLE) | frozenset(_MEANING)


def _control(steps: Steps, sign: int) -> Steps:
    """The projector on the control is (I + sign * Z) / 2, which splits each rotation in two."""
    return [
        step
        for word, angle in steps
        for step in (("I" + word, angle / 2), ("Z" + word, angle * (sign / 2)))
    ]


def _commute(first: str, second: str) -> bool:
    return sum("I" != a != b != "I" for a, b in zip(first, second, strict=True)) % 2 == 0


def _raised(base: GateType, power: float) -> GateType | None:
    """Scales the rotations that stand within a change of basis, if they commute."""
    sample = base.steps(*[1.0 + place for place in range(base.angles)])
    core = range(len(sample))
    while len(core) > 2 and sample[core[-1]] == (sample[core[0]][0], -sample[core[0]][1]):
        core = core[1:-1]
    if not all(_commute(sample[a][0], sample[b][0]) for a, b in combinations(core, 2)):
        return None
    return base._replace(
        steps=lambda *angles: [
            (word, turn * power if place in core else turn)
            for place, (word, turn) in enumerate(base.steps(*angles))
        ],
        real=base.real and (power.is_integer() or base.angles > 0),
    )


def _modified(modifier: str, name: str, base: GateType) -> GateType | None:
    if modifier in ("ctrl", "negctrl"):
        sign = -1 if modifier == "ctrl" else 1
        return base._replace(
            qubits=base.qubits + 1,
            steps=lambda *angles: _control(base.steps(*angles), sign),
            axes=base.axes if base.qubits else ("z",),
            real=base.real and base.qubits > 0,  # control makes a global phase physical
        )
    if modifier == "inv":
        return base._replace(
            steps=lambda *angles: [(word, -turn) for word, turn in reversed(base.steps(*angles))]
        )
    power = float(modifier.removeprefix("pow(").removesuffix(")"))
    return _raised(base if power.is_integer() else _TURNED.get(name, base), power)


@cache
def find_gate_type(name: str) -> GateType | None:
    """None for an unknown name, and for a `pow` that scaling rotations does not give."""
    if name in _TABLE:
        return _TABLE[name]
    if name in _MEANING:
        return find_gate_type(_MEANING[name])
    if name.startswith("pauli:"):
        return _rotation(name.removeprefix("pauli:"))
    modifier, _, rest = name.partition("@")
    base = find_gate_type(rest) if rest else None
    return _modified(modifier, rest, base) if base else None


def gate_type(name: str) -> GateType:
    found = find_gate_type(name)
    if found is None:
        raise KeyError(name)
    return found


def canonical_name(name: str) -> str:
    """One name for all of a gate's synonyms: `cnot` and `cx` both give `ctrl@x`."""
    modifiers, at, base = name.rpartition("@")
    return modifiers + at + (canonical_name(_MEANING[base]) if base in _MEANING else base)
