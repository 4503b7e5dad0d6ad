"""Reads a classical cost: a polynomial in bits, such as `x0 + x1 - 2*x0*x1`."""

import re

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.objective import Polynomial
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.expression import Algebra, Source, expand

_BIT = r"x(?:_?[0-9]+|_\{[0-9]+\}|\[\s*[0-9]+\s*\])"


def read_objective(text: str, site: Site, limits: Limits) -> Polynomial:
    """`site` is where the text starts."""
    source = Source(text, site, limits)
    if not source.text.strip():
        raise InputError("the objective is empty", site)

    def read_bit(token: re.Match[str]) -> int:
        digits = "".join(filter(str.isdigit, token["symbol"]))
        return 1 << source.index(digits, token.start("symbol"))

    bits = Algebra(_BIT, "a bit such as `x0`", read_bit, lambda a, b: (a | b, 1.0), 0)
    monomials = expand(source, bits).real(
        lambda _, coefficient: f"the objective has the complex coefficient {coefficient:g}"
    )
    return Polynomial(monomials, source.precision)
