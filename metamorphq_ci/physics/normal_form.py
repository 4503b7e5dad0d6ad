"""A circuit as Pauli rotations that act on |0...0>, followed by one Clifford frame."""

from collections.abc import Sequence
from functools import cache
from math import pi
from random import Random
from typing import NamedTuple

from metamorphq_ci.model.angle import Affine, Angle, evaluate
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.gates import gate_type
from metamorphq_ci.model.hamiltonian import Pauli
from metamorphq_ci.physics.frame import Frame, Plan, quarter_turn_plan, word_product
from metamorphq_ci.physics.pauli import sign_of

QUARTER = pi / 2
_FLOAT_NOISE = 1e-12
_TAG_BITS = 60  # fixed rotations' tags have this many; parametrised ones' twice as many

Turns = list[tuple[Pauli, float]]


class Rotation(NamedTuple):
    pauli: Pauli
    angle: Angle  # fixed, or free of any offset
    gate: int  # its index in the circuit
    slot: int  # rotations with the same string and slot can be merged

    @property
    def follows_a_parameter(self) -> bool:
        return bool(self.slot >> _TAG_BITS)


class NormalForm(NamedTuple):
    rotations: list[Rotation]
    frame: Frame
    fixed: list[Rotation]  # those of the rotations that have no parameter
    slack: float  # the total angle that was rounded away

    def at(self, values: Sequence[float]) -> Turns:
        turns = ((pauli, evaluate(angle, values)) for pauli, angle, _, _ in self.rotations)
        return [turn for turn in turns if turn[1]]


def quarter_turns(angle: float, tolerance: float = 1e-9) -> int | None:
    """How many times pi/2 the angle is, if a whole number."""
    quarters = round(angle / QUARTER)
    return quarters if abs(angle - quarters * QUARTER) <= tolerance else None


@cache
def _clifford_plan(name: str) -> Plan | None:
    kind = gate_type(name)
    frame = Frame(kind.qubits)
    for word, angle in kind.steps():
        quarters = quarter_turns(evaluate(angle, ()))
        if quarters is not None:
            frame.apply(quarter_turn_plan(word, quarters % 4), range(kind.qubits))
        elif word.strip("I"):
            return None
    return frame.as_plan()


class _Builder:
    def __init__(self, width: int, snap: float, short_snap: float, reduced: bool) -> None:
        self.frame = Frame(width)
        self.snap = snap
        self.short_snap = short_snap
        self.reduced = reduced
        self.slack = 0.0
        self.rotations: list[Rotation | None] = []
        self.mergeable: dict[tuple[Pauli, int], tuple[int, float, int]] = {}
        self.tag = Random(0).getrandbits

    def parametrised(self, word: str, qubits: Sequence[int], angle: Affine, gate: int) -> None:
        if angle.offset:
            self.fixed(word, qubits, angle.offset, gate)
            angle = Affine(angle.slopes)
        product = word_product(word)
        x, z, power, slot = self.frame.row(product, qubits)
        if x or z:
            pauli = (x, z)
            signed = angle if sign_of(pauli, power) > 0 else -angle
            self.rotations.append(Rotation(pauli, signed, gate, slot))
            self.frame.mark(product, qubits, self.tag(2 * _TAG_BITS))

    def fixed(self, word: str, qubits: Sequence[int], angle: float, gate: int) -> None:
        if self.folds(word, qubits, angle):
            return
        product = word_product(word)
        x, z, power, slot = self.frame.row(product, qubits)
        if not (x or z):
            return
        pauli = (x, z)
        sign = sign_of(pauli, power)
        if earlier := self.mergeable.pop((pauli, slot), None):
            position, turned, tag = earlier
            self.rotations[position] = None
            angle += sign * turned
            self.frame.mark(product, qubits, tag)
            if self.folds(word, qubits, angle):
                return
        else:
            tag = self.tag(_TAG_BITS)
        if self.reduced and (quarters := round(angle / QUARTER)):
            self.frame.apply(quarter_turn_plan(word, quarters % 4), qubits)
            angle -= quarters * QUARTER
        # A merged rotation keeps its tag, so that the slots recorded since then stay true.
        self.frame.mark(product, qubits, tag)
        self.mergeable[pauli, slot] = (len(self.rotations), sign * angle, tag)
        self.rotations.append(Rotation(pauli, sign * angle, gate, slot))

    def folds(self, word: str, qubits: Sequence[int], angle: float) -> bool:
        quarters = quarter_turns(angle, self.snap)
        if quarters is None and self.short_snap and round(angle, 4) == angle:
            quarters = quarter_turns(angle, self.short_snap)
        if quarters is None:
            return False
        self.slack += abs(angle - quarters * QUARTER)
        self.frame.apply(quarter_turn_plan(word, quarters % 4), qubits)
        return True


def normal_form(
    circuit: Circuit, snap: float = _FLOAT_NOISE, short_snap: float = 0, *, reduced: bool = False
) -> NormalForm:
    """Fixed angles within `snap` of a multiple of pi/2 are taken for that Clifford.

    So are those of at most four decimals within `short_snap`. If `reduced`, the others give up
    their quarter turns too, which leaves each within pi/4.
    """
    builder = _Builder(circuit.width, snap, short_snap, reduced)
    apply = builder.frame.apply
    for index, (name, qubits, angles, _) in enumerate(circuit.gates):
        if not angles and (plan := _clifford_plan(name)) is not None:
            apply(plan, qubits)
            continue
        for word, angle in gate_type(name).steps(*angles):
            if isinstance(angle, Affine):
                builder.parametrised(word, qubits, angle, index)
            else:
                builder.fixed(word, qubits, angle, index)
    rotations = [rotation for rotation in builder.rotations if rotation]
    fixed = [rotation for rotation in rotations if not isinstance(rotation.angle, Affine)]
    return NormalForm(rotations, builder.frame, fixed, builder.slack)
