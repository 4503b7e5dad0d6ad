import pytest

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.precision import Precision
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.objective import read_objective


def read(text):
    return read_objective(text, Site("/spec.toml", 3), Limits())


@pytest.mark.parametrize(
    "text",
    [
        "x0 + x1 - 2*x0*x1",
        "(x[0] - x[1])**2",
        "(x_0 − x_{1})^2",
        "x0(1 - x1) + x1 (1 - x0)",
        "(2x0 + 2x1*x1) / 2  # each end\n- 2 x0 x1",
    ],
)
def test_ways_to_write_a_cut_edge(text):
    assert read(text).monomials == {0b01: 1, 0b10: 1, 0b11: -2}


def test_a_power_binds_tighter_than_a_sign():
    assert read("-x0**2 + 2^-1 + -2**2 * x1").monomials == {1: -1, 0: 0.5, 2: -4}


def test_a_penalty_multiplies_out_to_thousands_of_terms():
    polynomial = read(f"1.50 * ({' + '.join(f'x{bit}' for bit in range(100))} - 1)^2")
    assert len(polynomial.monomials) == 1 + 100 + 4950
    assert [polynomial.monomials[mask] for mask in (0, 1, 3)] == [1.5, -1.5, 3]
    assert polynomial.precision == Precision(2, 3)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 3, "empty"),
        ("x0 +\ny1", 4, "a bit such as `x0`, found `y1`"),
        ("x0 ^ x1", 3, "a power must be a number"),
        ("x0 ** -1", 3, "negative or fractional"),
        ("x0 / x1", 3, "only a number can divide"),
        ("9 ** 9 ** 9", 3, "no finite value"),
        ("(1 + x0) ** 1e300", 3, "too large"),
        ("2j * x0", 3, "complex"),
        ("x[99999999]", 3, "limits.qubits"),
    ],
)
def test_bad_text_is_refused_at_its_line(text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(text)
    assert caught.value.site.line == line
