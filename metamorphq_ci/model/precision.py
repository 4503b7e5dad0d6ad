"""How many digits a text gives its numbers. Tolerances follow from that."""

import re
from typing import NamedTuple

_DECIMAL = re.compile(r"(?<![\w.])(\d*)\.(\d*)(?:[eE]([-+]?\d{1,4}))?")


class Precision(NamedTuple):
    decimals: int  # the most places after the point
    digits: int  # the most significant digits


EXACT = Precision(16, 16)
SINGLE = Precision(16, 6)  # of float32, the default of PyTorch and JAX


def precision_of(text: str) -> Precision:
    """The precision of the longest decimal fraction in `text`; EXACT if it has none."""
    numbers = {number for number in _DECIMAL.findall(text) if number[0] or number[1]}
    if not numbers:
        return EXACT
    decimals = max(len(fraction) - int(exponent or 0) for _, fraction, exponent in numbers)
    digits = max(len((whole + fraction).lstrip("0")) for whole, fraction, _ in numbers)
    return Precision(max(0, min(decimals, EXACT.decimals)), min(digits, EXACT.digits))


class Written(float):
    """A number that remembers how it was written: `-1.1370` has four decimals."""

    precision: Precision = EXACT

    @classmethod
    def parse(cls, text: str) -> "Written":
        number = cls(text)
        number.precision = precision_of(text.replace("_", ""))
        return number
