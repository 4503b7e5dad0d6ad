"""How closely a stated number must be met, from the digits in which it was written."""

from metamorphq_ci.model.hamiltonian import Hamiltonian
from metamorphq_ci.model.precision import Precision, Written, precision_of
from metamorphq_ci.model.spec import Spec
from metamorphq_ci.physics.pauli import norm

TIGHTEST = 1e-6
LOOSEST = 0.01


def decimals_of(number: float) -> int:
    if isinstance(number, Written):
        return number.precision.decimals
    return 0 if isinstance(number, int) else precision_of(repr(float(number))).decimals


def _last_digit(coefficient: float, precision: Precision) -> float:
    """Half of it. From five digits on, they may have been counted as `%g` counts them."""
    significant = abs(coefficient) * 5 * 10.0**-precision.digits if precision.digits > 4 else 0.0
    return max(0.5 * 10.0**-precision.decimals, significant)


def energy_tolerance(spec: Spec, claim: float | None, extra: float = 0.0) -> float:
    """`extra` is what rounded angles may add."""
    if spec.tolerance is not None:
        return spec.tolerance
    terms, precision = spec.hamiltonian or Hamiltonian({})
    rounding = sum(_last_digit(coefficient, precision) for coefficient in terms.values())
    if claim is not None:
        rounding += 0.5 * 10.0 ** -decimals_of(claim)
    return min(max(rounding, TIGHTEST), LOOSEST) + 1e-12 * norm(terms) + extra


def coefficient_rounding(hamiltonian: Hamiltonian) -> float:
    """Tools print three decimals or more, so a shorter coefficient is taken to be meant.

    So are the digits of a Hamiltonian that is small throughout, which rounding would swamp.
    """
    terms, precision = hamiltonian
    if precision.decimals < 3:
        precision = precision._replace(decimals=4)
    largest = max((abs(c) for pauli, c in terms.items() if any(pauli)), default=0.0)
    return min(_last_digit(largest, precision), largest / 100)
