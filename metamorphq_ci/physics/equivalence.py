"""Whether two circuits have the same energy function, or prepare the same state.

Both are compared at generic parameter values, where different functions differ. There, algebra
shows at any width that two circuits are the same but for their spelling. Simulation does the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from math import isfinite
from random import Random

from metamorphq_ci.model.angle import Affine, Point, evaluate
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.hamiltonian import IDENTITY, Pauli, PauliSum, bits_of, letter_at
from metamorphq_ci.physics.frame import Frame, quarter_turn_plan
from metamorphq_ci.physics.normal_form import QUARTER, NormalForm, Turns, normal_form
from metamorphq_ci.physics.pauli import Span, norm, y_count
from metamorphq_ci.physics.simulation import BudgetError, expectation

_NOISE = 1e-9
_QUICKLY_SIMULATED = 12  # up to this width, simulation costs less than the algebra
_GENERIC = (Point.PROBE, Point.MIRROR)
_MOST_SPARSE_POINTS = 8

Weighted = list[tuple[Pauli, float]]  # rotations with their angles, or terms with coefficients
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
            return max(map(gap, points)) <= _NOISE
    if all(_congruent(first, second, values, _NOISE + rounding) for values in points):
        return True
    widest = 0.0
    try:
        if (widest := max(map(gap, points))) <= _NOISE:
            return True
    except BudgetError:
        for values in _sparse_points(first.circuit, second.circuit):
            with suppress(BudgetError):
                widest = max(widest, gap(values))
    return False if widest > _NOISE + 4 * rounding else None


def same_state(
    first: Circuit, second: Circuit, max_qubits: int, rounding: float = 0.0
) -> bool | None:
    """Up to a global phase: undoing the second circuit after the first must give |0...0>."""
    points = _generic_points(first, second)
    for one, other in points:
        undone = [g._replace(name=f"inv@{g.name}") for g in reversed(_bound(second, other).gates)]
        gates = _bound(first, one).gates + undone
        form = normal_form(Circuit("", max(first.width, second.width), gates), _NOISE + rounding)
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


def same_ansatz(first: Circuit, second: Circuit) -> bool:
    """Whether they turn about the same strings between the same Cliffords, by whatever angles."""
    tags: dict[Hashable, int] = defaultdict(_tag_source())

    def outline(circuit: Circuit) -> object:
        form = normal_form(circuit._replace(width=max(first.width, second.width)))
        earlier, places = _Marks(), set()
        for rotation in form.rotations:
            if (place := (rotation.pauli, earlier.against(rotation.pauli))) not in places:
                places.add(place)
                earlier.add(rotation.pauli, tags[place])
        return places, [row[:3] for row in form.frame.rows]

    return outline(first) == outline(second)


# Where to compare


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


def _bound(circuit: Circuit, values: Sequence[float]) -> Circuit:
    gates = [
        Gate(name, qubits, tuple([evaluate(angle, values) for angle in angles]), site)
        for name, qubits, angles, site in circuit.gates
    ]
    return circuit._replace(gates=gates, parameters=())


# The algebra


def _congruent(first: Energy, second: Energy, values: Values, slack: float) -> bool:
    """Whether the two are the same rotations and terms, but for order and a change of basis."""
    constants = (energy.terms.get(IDENTITY, 0.0) for energy in (first, second))
    if abs(next(constants) - next(constants)) > _NOISE:
        return False
    # Terms correspond by their order, as after routing, or else by their strings.
    for order in (list, sorted):
        tags: dict[Hashable, int] = defaultdict(_tag_source())
        one, other = (
            _tagged(*_essence(_bound(energy.circuit, at), order(energy.terms.items()), slack), tags)
            for energy, at in zip((first, second), values, strict=True)
        )
        if _alike(one, other, slack):
            return True
        if list(first.terms) == list(second.terms):
            break
    return False


def _essence(circuit: Circuit, terms: Weighted, slack: float) -> tuple[Turns, Weighted]:
    """The merged rotations that can affect the energy, each within pi/4, and the terms they see."""
    form = normal_form(circuit, slack)
    pulled = form.frame.pull_sum({pauli: c for pauli, c in terms if pauli != IDENTITY})
    frame, turns = Frame(circuit.width), []
    for pauli, angle in form.at(()):
        image, sign = frame.pull(pauli)
        quarters = round(angle / QUARTER)
        turns.append((image, sign * (angle - quarters * QUARTER)))
        if quarters % 4:
            qubits = list(bits_of(pauli[0] | pauli[1]))
            word = "".join(letter_at(pauli, qubit) for qubit in qubits)
            frame.apply(quarter_turn_plan(word, quarters % 4), qubits)
    terms = list(frame.pull_sum(pulled).items())

    tag = _tag_source()
    earlier, moving = _Marks(), []
    for pauli, angle in turns:
        # A diagonal rotation that can be moved to the start only gives |0...0> a phase.
        if pauli[0] or earlier.against(pauli):
            earlier.add(pauli, tag())
            moving.append((pauli, angle))
    later, seen = _Marks(), []
    for pauli, _ in terms:
        later.add(pauli, tag())
    for pauli, angle in reversed(moving):
        if later.against(pauli):
            later.add(pauli, tag())
            seen.append((pauli, angle))
    return seen[::-1], terms


def _tag_source() -> Callable[[], int]:
    return partial(Random(0).getrandbits, 128)


class _Marks:
    """Strings with random tags, which tells at once which of them another anticommutes with."""

    def __init__(self) -> None:
        self._by_axis: tuple[dict[int, int], ...] = (defaultdict(int), defaultdict(int))

    def add(self, pauli: Pauli, tag: int) -> None:
        for mask, tags in zip(pauli, self._by_axis, strict=True):
            for qubit in bits_of(mask):
                tags[qubit] ^= tag

    def against(self, pauli: Pauli) -> int:
        """The XOR of the tags of those that anticommute with `pauli`."""
        total = 0
        for mask, tags in zip(pauli, reversed(self._by_axis), strict=True):
            for qubit in bits_of(mask):
                total ^= tags[qubit]
        return total


Tagged = tuple[dict[int, tuple[Pauli, float]], Weighted]  # rotations by their tags, and the terms


def _tagged(turns: Turns, terms: Weighted, tags: dict[Hashable, int]) -> Tagged:
    """Names each rotation by what follows and anticommutes with it, and so by no qubit or order."""
    later, named = _Marks(), {}
    namesakes: Counter[int] = Counter()
    for position, (pauli, _) in enumerate(terms):
        later.add(pauli, tags[position])
    for pauli, angle in reversed(turns):
        against = later.against(pauli)
        namesakes[against] += 1
        tag = tags[against, namesakes[against]]
        later.add(pauli, tag)
        named[tag] = (pauli, angle)
    return named, terms


def _alike(first: Tagged, second: Tagged, slack: float) -> bool:
    """With equal tags, strings commute alike. Their products must also have equal means on |0>."""
    (turns, terms), (other_turns, other_terms) = first, second
    if turns.keys() != other_turns.keys() or len(terms) != len(other_terms):
        return False
    pairs = [(turns[tag], other_turns[tag], 2 * slack) for tag in turns]
    pairs += [(term, other, _NOISE) for term, other in zip(terms, other_terms, strict=True)]
    # A pair stands as one operator on both registers, i**power X**x Z**z, the second conjugated.
    shift = max(((x | z).bit_length() for ((x, z), _), _, _ in pairs), default=0)
    basis: dict[int, tuple[int, int, int]] = {}
    other_span = Span()
    for index, ((pauli, weight), (other, other_weight), tolerance) in enumerate(pairs):
        if abs(abs(weight) - abs(other_weight)) > tolerance:
            return False
        x, z = pauli[0] | other[0] << shift, pauli[1] | other[1] << shift
        power = y_count(pauli) - y_count(other) + 2 * (weight * other_weight < 0)
        while (top := (x & (1 << shift) - 1).bit_length()) in basis:
            by_x, by_z, by_power = basis[top]
            x, z, power = x ^ by_x, z ^ by_z, power + by_power + 2 * (z & by_x).bit_count()
        if not top:
            if x or power % 4:
                return False
        elif other[0] in other_span:
            return False
        elif index < len(turns):
            basis[top] = (x, z, power)
            other_span.add(other[0])
    return True
