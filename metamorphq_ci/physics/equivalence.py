"""Whether two circuits have the same energy function, or prepare the same state.

Both are compared at generic parameter values, where different functions differ. What the algebra
of `congruence` leaves open there is simulated.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from math import isfinite

from metamorphq_ci.model.angle import Point
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.hamiltonian import IDENTITY, PauliSum, spelled
from metamorphq_ci.physics.congruence import NOISE, bound, congruent
from metamorphq_ci.physics.normal_form import NormalForm, normal_form
from metamorphq_ci.physics.pauli import norm
from metamorphq_ci.physics.simulation import BudgetError, expectation
from metamorphq_ci.physics.sparse_points import QUICK, Values, sparse_points

_GENERIC = (Point.PROBE, Point.MIRROR)


class Energy:
    """A circuit and terms on its own qubits. It remembers the work done for a comparison."""

    def __init__(self, circuit: Circuit, terms: PauliSum) -> None:
        self.circuit = circuit
        self.terms = terms
        self._known: dict[tuple[float, ...], float] = {}

    @cached_property
    def _form(self) -> NormalForm:
        return normal_form(self.circuit)

    @cached_property
    def _pulled(self) -> PauliSum:
        return self._form.frame.pull_sum(self.terms)

    def at(self, values: Sequence[float], max_qubits: int) -> float:
        """Raises BudgetError past the limit."""
        if (point := tuple(values)) not in self._known:
            self._known[point] = expectation(self._form.at(values), self._pulled, max_qubits)
        return self._known[point]


def same_energy(first: Energy, second: Energy, max_qubits: int) -> bool | None:
    """False only if they differ at some point; None if there is no telling within `max_qubits`.

    Parameters are matched by name.
    """
    if (same := same_by_simulation(first, second, min(QUICK, max_qubits))) is not None:
        return same
    return same_by_algebra(first, second) or same_by_simulation(first, second, max_qubits)


def same_by_algebra(first: Energy, second: Energy, rounding: float = 0.0) -> bool:
    """False proves nothing. `rounding` is how far a written angle may be from the meant one."""
    points = _generic_points(first.circuit, second.circuit)
    problems = (first.circuit, first.terms), (second.circuit, second.terms)
    return bool(points) and all(congruent(*problems, at, NOISE + rounding) for at in points)


def same_by_simulation(
    first: Energy, second: Energy, max_qubits: int, rounding: float = 0.0
) -> bool | None:
    def same_at(values: Values, limit: int) -> bool | None:
        gap = abs(first.at(values[0], limit) - second.at(values[1], limit))
        gap /= max(1.0, norm(first.terms))
        return None if NOISE < gap <= NOISE + 4 * rounding else gap <= NOISE

    def points() -> Iterable[Values]:
        term, _ = min(first.terms.items() ^ second.terms.items(), default=(IDENTITY, 0.0))
        return sparse_points(first.circuit, second.circuit, spelled(term)[1])

    return _same(same_at, _generic_points(first.circuit, second.circuit), points, max_qubits)


def same_state(
    first: Circuit, second: Circuit, max_qubits: int, rounding: float = 0.0
) -> bool | None:
    """Up to a global phase: undoing the second circuit after the first must give |0...0>."""

    def same_at(values: Values, limit: int) -> bool:
        done, redone = bound(first, values[0]).gates, bound(second, values[1]).gates
        gates = done + [gate._replace(name=f"inv@{gate.name}") for gate in reversed(redone)]
        form = normal_form(Circuit("", max(first.width, second.width), gates), NOISE + rounding)
        touched = {qubit for gate in gates for qubit in gate.qubits}
        zeros = form.frame.pull_sum({(0, 1 << qubit): 1.0 for qubit in touched})
        shortfall = len(zeros) - expectation(form.at(()), zeros, limit)
        # It is quadratic in the angles' errors.
        return shortfall <= 1e-12 * len(zeros) + 2 * len(form.rotations) * rounding**2

    points = partial(sparse_points, first, second)
    return _same(same_at, _generic_points(first, second), points, max_qubits)


def _same(
    same_at: Callable[[Values, int], bool | None],
    generic: list[Values],
    sparse: Callable[[], Iterable[Values]],
    max_qubits: int,
) -> bool | None:
    """Cheapest first: a difference at a sparse point spares the long simulation."""
    for limit in sorted({min(QUICK, max_qubits), max_qubits}) if generic else ():
        with suppress(BudgetError):
            answers = {same_at(values, limit) for values in generic}
            return False if False in answers else None if None in answers else True
        for values in sparse():
            with suppress(BudgetError):
                if same_at(values, limit) is False:
                    return False
    return None


def _generic_points(first: Circuit, second: Circuit) -> list[Values]:
    """A parameter's probe follows from its name. One probe settles it unless angles have kinks."""
    has_kinks = any(p.sources for circuit in (first, second) for p in circuit.parameters)
    points = [(first.values_at(p), second.values_at(p)) for p in _GENERIC[: 1 + has_kinks]]
    return [(one, other) for one, other in points if all(map(isfinite, one + other))]
