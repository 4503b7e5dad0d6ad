"""How closely a stated number must be met, from the digits in which it was written."""

from metamorphq_ci.model.hamiltonian import Hamiltonian
from metamorphq_ci.model.precision import Precision, Written, precision_of
from metamorphq_ci.model.spec import Spec

TIGHTEST = 1e-6
LOOSEST = 0.01


def decimals_of(number: float) -> int:
    if isinstance(number, Written):
        return number.precision.decimals
    return 0 if isinstance(number, int) else precision_of(repr(float(number))).decimals


def energy_tolerance(spec: Spec, claim: float | None, extra: float = 0.0) -> float:
    """`extra` is what rounded angles may add."""
    if spec.tolerance is not None:
        return spec.tolerance
    terms, precision = spec.hamiltonian or Hamiltonian({})
    rounding = len(terms) * 0.5 * 10.0**-precision.decimals
    if claim is not None:
        rounding += 0.5 * 10.0 ** -decimals_of(claim)
    return min(max(rounding, TIGHTEST), LOOSEST) + extra


def coefficient_rounding(precision: Precision) -> float:
    """Tools print three decimals or more, so a shorter coefficient is taken to be meant."""
    return 0.5 * 10.0 ** -(precision.decimals if precision.decimals >= 3 else 4)
