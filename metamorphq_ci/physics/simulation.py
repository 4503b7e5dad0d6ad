"""Expectation values of a normal form, on as few simulated qubits as will do.

Rotations move |0...0> only within the span of their X masks. In a basis of that span the state
needs one qubit for each dimension, however wide the circuit is.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from metamorphq_ci.model.hamiltonian import Pauli, PauliSum
from metamorphq_ci.physics.normal_form import Turns
from metamorphq_ci.physics.pauli import Span, sign_of, y_count

if TYPE_CHECKING:
    from metamorphq_ci.physics.lightning import State

_CHEAP_WIDTH = 12  # below this, finding light cones costs more than it saves
_PASSES = 256  # over a state of the greatest width; narrower states get more in proportion


class BudgetError(Exception):
    """The answer would cost more than the limits allow. The message says why."""


class _Subspace:
    def __init__(self, span: Span) -> None:
        self.span = span
        self.places = {length: place for place, length in enumerate(span.basis)}
        self.known: dict[Pauli, tuple[Pauli, int]] = {}

    def restrict(self, pauli: Pauli) -> tuple[Pauli, int]:
        """How a string whose X mask is in the span acts on it, with its sign."""
        if pauli not in self.known:
            rest, x, z = pauli[0], 0, 0
            while rest:
                x |= 1 << self.places[rest.bit_length()]
                rest ^= self.span.basis[rest.bit_length()]
            for place, vector in enumerate(self.span.basis.values()):
                z |= ((pauli[1] & vector).bit_count() & 1) << place
            self.known[pauli] = (x, z), sign_of((x, z), y_count(pauli))
        return self.known[pauli]

    def restrict_sum(self, terms: PauliSum) -> PauliSum:
        """Leaves out the terms that lead out of the span, whose expectation is 0."""
        total: PauliSum = defaultdict(float)
        for pauli, coefficient in terms.items():
            if pauli[0] in self.span:
                image, sign = self.restrict(pauli)
                total[image] += sign * coefficient
        return total

    def state(self, turns: Turns) -> "State":
        from metamorphq_ci.physics.lightning import State

        restricted = []
        for pauli, angle in turns:
            image, sign = self.restrict(pauli)
            restricted.append((image, sign * angle))
        return State(len(self.span), restricted)

    def mean(self, turns: Turns, terms: PauliSum) -> float:
        restricted = self.restrict_sum(terms)
        if not (self.span and restricted):
            return sum(restricted.values())
        return self.state(turns).mean(restricted)


def _span(turns: Turns, max_qubits: int) -> Span | None:
    span = Span()
    for x in dict.fromkeys(pauli[0] for pauli, _ in turns):
        span.add(x)
        if len(span) > max_qubits:
            return None
    return span


def _light_cone(turns: Turns, pauli: Pauli) -> Turns:
    """The rotations that may fail to commute with the string, or with a later one that does."""
    reach_x, reach_z = pauli
    cone = []
    for turn in reversed(turns):
        x, z = turn[0]
        if x & reach_z or z & reach_x:
            cone.append(turn)
            reach_x |= x
            reach_z |= z
    return cone[::-1]


def _light_cones(turns: Turns, strings: list[Pauli]) -> Iterator[Turns]:
    """Each string's cone lies within that of any group that holds it, so halving saves scans."""
    union = (reduce(or_, (x for x, _ in strings)), reduce(or_, (z for _, z in strings)))
    cone, half = _light_cone(turns, union), len(strings) // 2
    if half:
        yield from _light_cones(cone, strings[:half])
        yield from _light_cones(cone, strings[half:])
    else:
        yield cone


def _work(span: Span, turns: Turns, terms: int) -> int:
    return (len(turns) + 4 * terms) << len(span)


def _too_large(max_qubits: int) -> BudgetError:
    return BudgetError(
        f"it would take more than {_PASSES} passes over a state of {max_qubits} qubits "
        "(setting `limits.simulated-qubits`)"
    )


def expectation(turns: Turns, terms: PauliSum, max_qubits: int) -> float:
    """<terms> after `turns`, whole or term by term on light cones, whichever is less work."""
    if not (turns and terms):
        return sum(coefficient for (x, _), coefficient in terms.items() if not x)
    whole = _span(turns, max_qubits)
    allowed = _PASSES << max_qubits
    if whole is not None and (work := _work(whole, turns, len(terms))) <= allowed:
        allowed = work
    else:
        whole = None
    if whole is None or len(whole) > _CHEAP_WIDTH:
        cones = []
        for term, cone in zip(terms.items(), _light_cones(turns, list(terms)), strict=True):
            span = _span(cone, max_qubits)
            if span is None or (allowed := allowed - _work(span, cone, 1)) < 0:
                break
            cones.append((span, cone, dict([term])))
        else:
            return sum(_Subspace(span).mean(cone, term) for span, cone, term in cones)
    if whole is None:
        raise _too_large(max_qubits)
    return _Subspace(whole).mean(turns, terms)


def mean_and_variance(turns: Turns, terms: PauliSum, max_qubits: int) -> tuple[float, float]:
    # The terms' own masks join the span: the variance counts what leads out of the state's.
    span = _span([*turns, *terms.items()], max_qubits)
    if span is None or _work(span, turns, len(terms)) > _PASSES << max_qubits:
        raise _too_large(max_qubits)
    subspace = _Subspace(span)
    state, restricted = subspace.state(turns), subspace.restrict_sum(terms)
    return state.mean(restricted), state.variance(restricted)
