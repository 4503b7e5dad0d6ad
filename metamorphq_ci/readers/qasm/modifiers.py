"""Applies `ctrl`, `negctrl`, `inv` and `pow` to the gates that a call expanded to."""

import math
from functools import reduce
from typing import NamedTuple

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.circuit import Gate
from metamorphq_ci.model.gates import GateType, canonical_name, find_gate_type
from metamorphq_ci.readers.qasm.evaluator import Evaluator
from metamorphq_ci.readers.qasm.syntax import Expression, Invalid, Modifier, Unmodelled
from metamorphq_ci.readers.qasm.tape import Tape
from metamorphq_ci.readers.qasm.values import angle, integer, known

# Each control doubles the rotations that the engine makes of a gate.
_MOST_MODIFIERS = 12
_TOO_MANY = f"a gate with more than {_MOST_MODIFIERS} controls and modifiers is not modelled"


class Modifiers(NamedTuple):
    """Controls commute with powers, so the two are kept apart."""

    controls: tuple[str, ...]
    powers: tuple[float, ...]  # the innermost first; `inv` is -1

    @property
    def repeats(self) -> int:
        return math.prod(max(1, int(abs(power))) for power in self.powers)


def read_modifiers(evaluator: Evaluator, written: tuple[Modifier, ...]) -> Modifiers:
    controls: list[str] = []
    powers: list[float] = []
    for word, argument in written:
        if word in ("inv", "pow"):
            powers.insert(0, -1.0 if argument is None else _exponent(evaluator, argument))
        else:
            count = 1 if argument is None else integer(evaluator.value(argument), f"`{word}`")
            if count < 1:
                raise Invalid(f"`{word}` needs at least one control", word)
            controls += [f"{word}@"] * min(count, _MOST_MODIFIERS + 1)
        if len(controls) + len(powers) > _MOST_MODIFIERS:
            raise Unmodelled(_TOO_MANY)
    return Modifiers(tuple(controls), tuple(powers))


def _exponent(evaluator: Evaluator, expression: Expression) -> float:
    arithmetic = evaluator.arithmetic
    arithmetic.doubt = ""
    value = evaluator.value(expression)
    if arithmetic.doubt:
        # Whoever writes `pow(1/2)` means a square root, not the identity.
        usual, arithmetic.divides_integers = arithmetic.divides_integers, False
        arithmetic.doubt = ""
        try:
            value = evaluator.value(expression)
        finally:
            arithmetic.divides_integers = usual
        evaluator.tape.note_ambiguity(
            arithmetic.doubt
            or "the division in this power is read as a real one; "
            "tools that divide integers, as OpenQASM 3 does, round it towards 0"
        )
    power = angle(known(value, "the power"))
    assert isinstance(power, float)
    return power


def modify(tape: Tape, first: int, modifiers: Modifiers, controls: tuple[int, ...]) -> None:
    """Rewrites the tape's gates from the `first` on."""
    gates = tape.gates[first:]
    del tape.gates[first:]
    for power in modifiers.powers:
        gates = _raised(tape, gates, power)
    prefix = "".join(modifiers.controls)
    for name in {gate.name for gate in gates}:
        if (prefix + name).count("@") > _MOST_MODIFIERS:
            raise Unmodelled(_TOO_MANY)
        if prefix and canonical_name(name.rpartition("@")[2]) in ("u", "u2"):
            tape.note_ambiguity(
                "tools disagree on the global phase of U, u2 and u3, which matters under a "
                "control; it is read as Qiskit and Braket do, with a real top left entry"
            )
    # Past the first control, the rotations that the engine will make count towards the limit.
    tape.spend(sum(max(0, 2 ** (prefix + gate.name).count("ctrl@") - 2) for gate in gates))
    tape.gates += [Gate(prefix + name, controls + on, *rest) for name, on, *rest in gates]  # type: ignore[arg-type]


def _split(name: str) -> tuple[str, str]:
    """A name's controls, and the rest of it."""
    controls, last, rest = name.rpartition("ctrl@")
    return controls + last, rest


def _inverse(gate: Gate) -> Gate:
    controls, rest = _split(gate.name)
    return gate._replace(name=controls + (rest[4:] if rest.startswith("inv@") else "inv@" + rest))


def _raised(tape: Tape, gates: list[Gate], power: float) -> list[Gate]:
    if not gates or not power:
        return []
    if len(gates) == 1 and abs(power) != 1 and abs(power) <= tape.limits.gates:
        controls, rest = _split(gates[0].name)
        raised = f"pow({int(power) if power.is_integer() else power!r})@{rest}"
        kind = find_gate_type(raised)
        if kind and (power.is_integer() or _is_principal(kind, gates[0], power)):
            return [gates[0]._replace(name=controls + raised)]
    if not power.is_integer():
        raise Unmodelled(
            "a fractional power is modelled only for one standard gate that turns about one axis, "
            "by a fixed angle within one turn: scale the angle instead, as in `rx(0.5 * theta)`"
        )
    tape.make_room(len(gates) * int(abs(power)))
    return (gates if power > 0 else [*map(_inverse, reversed(gates))]) * int(abs(power))


def _is_principal(raised: GateType, gate: Gate, power: float) -> bool:
    """Whether the phases that the power has scaled all lay in (-pi, pi].

    Only then is it the principal power. A change of basis cancels in the sum of the rotations.
    """
    import numpy as np

    if any(isinstance(turn, Affine) for turn in gate.angles):
        return False
    paulis = {
        "I": [[1, 0], [0, 1]],
        "X": [[0, 1], [1, 0]],
        "Y": [[0, -1j], [1j, 0]],
        "Z": [[1, 0], [0, -1]],
    }
    generator = np.zeros((2**raised.qubits,) * 2, complex)
    for word, turn in raised.steps(*gate.angles):
        matrices = [np.array(paulis[letter]) for letter in word]
        generator -= reduce(np.kron, matrices, np.array([[turn / 2]]))
    phases = np.linalg.eigvalsh(generator / power)
    return bool(-math.pi + 1e-9 < phases[0] and phases[-1] < math.pi + 1e-9)
