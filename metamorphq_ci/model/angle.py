"""Parameters, and angles that are affine in them."""

from __future__ import annotations

import math
import zlib
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from metamorphq_ci.model.site import Site


class Point(IntEnum):
    """The parameter values at which every angle is known, affine or not."""

    ZERO = 0
    PROBE = 1  # generic, and the same on every run
    MIRROR = 2  # the probe, negated
    STATED = 3  # the spec's `parameters`, or the literals of a bound file


class Parameter(NamedTuple):
    """A free parameter or, if it has `sources`, an expression of them that is not affine."""

    name: str
    site: Site
    values: tuple[float, ...]  # one for each Point; NaN where unknown or undefined
    sources: tuple[int, ...] = ()


def free_parameter(name: str, site: Site, stated: float = math.nan) -> Parameter:
    # Cubing breaks the checksum's linearity, which would tie the probes of t1, t2, ... together.
    modulus = 2**31 - 1
    probe = 0.2 + 0.75 * pow(zlib.crc32(name.encode()), 3, modulus) / modulus
    return Parameter(name, site, (0.0, probe, -probe, stated))


class Affine:
    """offset + sum of slope * parameter, keyed by the parameter's index. Never changed in place.

    Arithmetic gives a plain float as soon as no parameter is left.
    """

    __slots__ = ("offset", "slopes")

    def __init__(self, slopes: dict[int, float], offset: float = 0.0) -> None:
        self.slopes = slopes
        self.offset = offset

    def __add__(self, other: Angle) -> Angle:
        if not isinstance(other, Affine):
            return Affine(self.slopes, self.offset + other)
        slopes = dict(self.slopes)
        for index, slope in other.slopes.items():
            total = slopes.pop(index, 0.0) + slope
            if abs(total) > 1e-12 * abs(slope):
                slopes[index] = total
        offset = self.offset + other.offset
        return Affine(slopes, offset) if slopes else offset

    def __mul__(self, factor: float) -> Angle:
        if not factor:
            return 0.0
        slopes = {index: slope * factor for index, slope in self.slopes.items()}
        return Affine(slopes, self.offset * factor)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Angle:
        return self * -1.0

    def __sub__(self, other: Angle) -> Angle:
        return self + -other

    def __rsub__(self, other: float) -> Angle:
        return -self + other

    def __truediv__(self, divisor: float) -> Angle:
        return self * (1 / divisor)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Affine)
            and self.slopes == other.slopes
            and self.offset == other.offset
        )

    def __repr__(self) -> str:
        return f"Affine({self.slopes}, {self.offset})"


Angle = float | Affine


def evaluate(angle: Angle, values: Sequence[float]) -> float:
    if not isinstance(angle, Affine):
        return angle
    total = angle.offset
    for index, slope in angle.slopes.items():
        total += slope * values[index]
    return total


def flatten_values(table: Mapping[str, object]) -> dict[str, float]:
    """A `parameters` table by parameter name: `{t = [[1, 2]]}` gives `t[0][0]` and `t[0][1]`."""
    flat: dict[str, float] = {}
    for name, value in table.items():
        if isinstance(value, list | tuple):
            flat |= flatten_values({f"{name}[{index}]": item for index, item in enumerate(value)})
        elif isinstance(value, dict):
            flat |= flatten_values({f'{name}["{key}"]': item for key, item in value.items()})
        elif isinstance(value, int | float) and not isinstance(value, bool):
            flat[name] = value
        else:
            raise ValueError(f"`{name}` is not a number")
    return flat
