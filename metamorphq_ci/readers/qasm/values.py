"""What expressions evaluate to, and the conversions between those values."""

import math
from collections.abc import Sequence
from typing import Any

from metamorphq_ci.model.angle import Affine, Angle
from metamorphq_ci.readers.qasm.syntax import Invalid, Unmodelled

# A bool, int, float, Affine, Unknown, Qubit, Register, Bits, or a list for an array.
Value = Any
LONGEST_INTEGER = 1024  # in bits; a longer one is no finite float


class Unknown:
    """A value that reading the file does not give. It does no harm until a gate depends on it."""

    def __init__(self, what: str) -> None:
        self.what = what


class Qubit:
    __slots__ = ("index",)

    def __init__(self, index: int) -> None:
        self.index = index


class Register(tuple[Qubit, ...]):
    pass


class Bits(list[Value]):
    """The least significant first."""


def bits_from(number: int, width: int) -> Bits:
    return Bits(number >> place & 1 for place in range(width))


def number(value: Value) -> int | float | Affine | Unknown:
    if isinstance(value, (float, int, Affine, Unknown)):
        return value
    if not isinstance(value, Bits):
        found = "an array" if isinstance(value, list) else "qubits"
        raise Invalid(f"expected a number, found {found}")
    for bit in value:
        if isinstance(bit, Unknown):
            return bit
    return int("".join(map(str, reversed(value))) or "0", 2)


def known(value: Value, role: str) -> int | float:
    """A number that shapes the circuit. `role` names it in an error."""
    scalar = number(value)
    if isinstance(scalar, (int, float)):
        return scalar
    what = scalar.what if isinstance(scalar, Unknown) else "an input parameter"
    raise Unmodelled(f"{role} depends on {what}")


def integer(value: Value, role: str) -> int:
    scalar = known(value, role)
    if isinstance(scalar, float):
        problem = Unmodelled if scalar.is_integer() else Invalid
        raise problem(f"{role} must be an integer, not {scalar!r}")
    return int(scalar)


def angle(value: Value) -> Angle:
    if isinstance(value, Affine):
        if math.isfinite(sum(value.slopes.values(), value.offset)):
            return value
    else:
        scalar = value if type(value) is float else known(value, "the angle")
        if abs(scalar) < 1e308:
            return float(scalar)
    raise Invalid("the angle is not a finite number")


def qubits_of(value: Value) -> Sequence[int]:
    if isinstance(value, Qubit):
        return (value.index,)
    if isinstance(value, Register):
        return [qubit.index for qubit in value]
    raise Invalid("expected qubits, found a classical value")


def convert(value: Value, kind: str, size: int | None) -> Value:
    """The value as a variable of a type that is not an array holds it."""
    if kind == "bit" and size is not None:
        if isinstance(value, Bits):
            if len(value) != size:
                raise Invalid(f"a register of size {size} cannot hold one of size {len(value)}")
            return Bits(value)
        whole = convert(value, "int", None)
        return Bits([whole] * size) if isinstance(whole, Unknown) else bits_from(whole, size)
    scalar = number(value)
    if isinstance(scalar, Unknown):
        return scalar
    if kind in ("float", "angle"):
        return scalar if isinstance(scalar, Affine) else float(scalar)
    if isinstance(scalar, Affine):
        return Unknown("an input parameter that was rounded")
    if kind in ("bit", "bool"):
        return int(bool(scalar))
    if kind not in ("int", "uint"):
        return Unknown(f"a value of type {kind}")
    span = 1 << min(size or 64, LONGEST_INTEGER)
    lowest = 0 if kind == "uint" else -span // 2
    return int(scalar) if size is None and kind == "int" else (int(scalar) - lowest) % span + lowest


def wrapped_angle(value: float, size: int | None) -> float:
    """The type `angle` holds a fraction of a turn, in `size` bits."""
    if size is None or size > 52:
        return value % math.tau
    count = 1 << size
    return round(value / math.tau * count) % count * math.tau / count
