"""Whether two circuits have the same energy function, or prepare the same state.

Both are compared at generic parameter values, where different functions differ. What the algebra
of `congruence` leaves open there is simulated.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from math import isfinite

from metamorphq_ci.model.angle import Affine, Point
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.hamiltonian import PauliSum
from metamorphq_ci.physics.congruence import NOISE, bound, congruent
from metamorphq_ci.physics.normal_form import NormalForm, normal_form
from metamorphq_ci.physics.pauli import norm
from metamorphq_ci.physics.simulation import BudgetError, expectation

_QUICKLY_SIMULATED = 12  # up to this width, simulation costs less than the algebra
_GENERIC = (Point.PROBE, Point.MIRROR)
_MOST_SPARSE_POINTS = 8

Values = tuple[list[float], list[float]]  # one point, for the parameters of each circuit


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


def same_energy(
    first: Energy, second: Energy, max_qubits: int, rounding: float = 0.0
) -> bool | None:
    """False only if they differ at some point; None if there is no telling within `max_qubits`.

    Parameters are matched by name. `rounding` is how far a written angle may be from the meant one.
    """

    def gap(values: Values) -> float:
        one, other = first.at(values[0], max_qubits), second.at(values[1], max_qubits)
        return abs(one - other) / max(1.0, norm(first.terms))

    points = _generic_points(first.circuit, second.circuit)
    if not points:
        return None
    if not rounding and max(first.circuit.width, second.circuit.width) <= _QUICKLY_SIMULATED:
        with suppress(BudgetError):
            return max(map(gap, points)) <= NOISE
    problems = (first.circuit, first.terms), (second.circuit, second.terms)
    if all(congruent(*problems, values, NOISE + rounding) for values in points):
        return True
    widest = 0.0
    try:
        if (widest := max(map(gap, points))) <= NOISE:
            return True
    except BudgetError:
        for values in _sparse_points(first.circuit, second.circuit):
            with suppress(BudgetError):
                widest = max(widest, gap(values))
    return False if widest > NOISE + 4 * rounding else None


def same_state(
    first: Circuit, second: Circuit, max_qubits: int, rounding: float = 0.0
) -> bool | None:
    """Up to a global phase: undoing the second circuit after the first must give |0...0>."""
    points = _generic_points(first, second)
    for one, other in points:
        undone = [g._replace(name=f"inv@{g.name}") for g in reversed(bound(second, other).gates)]
        gates = bound(first, one).gates + undone
        form = normal_form(Circuit("", max(first.width, second.width), gates), NOISE + rounding)
        touched = {qubit for gate in gates for qubit in gate.qubits}
        zeros = form.frame.pull_sum({(0, 1 << qubit): 1.0 for qubit in touched})
        try:
            shortfall = len(zeros) - expectation(form.at(()), zeros, max_qubits)
        except BudgetError:
            return None
        # It is quadratic in the angles' errors.
        if shortfall > 1e-12 * len(zeros) + 2 * len(form.rotations) * rounding**2:
            return False
    return True if points else None


def _generic_points(first: Circuit, second: Circuit) -> list[Values]:
    """A parameter's probe follows from its name. One probe settles it unless angles have kinks."""
    has_kinks = any(p.sources for circuit in (first, second) for p in circuit.parameters)
    points = [(first.values_at(p), second.values_at(p)) for p in _GENERIC[: 1 + has_kinks]]
    return [(one, other) for one, other in points if all(map(isfinite, one + other))]


def _sparse_points(first: Circuit, second: Circuit) -> Iterator[Values]:
    """With all parameters but two neighbours at zero, light cones stay narrow."""
    if any(p.sources for circuit in (first, second) for p in circuit.parameters):
        return
    used = dict.fromkeys(
        second.parameters[index].name
        for gate in second.gates
        for angle in gate.angles
        if isinstance(angle, Affine)
        for index in angle.slopes
    )
    for pair in list(pairwise(used))[:_MOST_SPARSE_POINTS]:
        one, other = (
            [p.values[Point.PROBE] if p.name in pair else 0.0 for p in circuit.parameters]
            for circuit in (first, second)
        )
        yield one, other
