"""Shows by algebra, at any width, that two circuits differ only in their spelling.

An energy is a sum of means on |0...0> of products of the rotations' strings and a term. Those
follow from which strings commute and which products are diagonal, whatever the qubits are called.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from random import Random

from metamorphq_ci.model.angle import evaluate
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.hamiltonian import IDENTITY, Pauli, PauliSum, bits_of
from metamorphq_ci.physics.absorption import fixed_moved_last, pulled_through
from metamorphq_ci.physics.normal_form import Turns, normal_form
from metamorphq_ci.physics.pauli import Span, y_count

NOISE = 1e-9

Weighted = list[tuple[Pauli, float]]  # rotations with their angles, or terms with coefficients
Problem = tuple[Circuit, PauliSum]


def congruent(
    first: Problem, second: Problem, values: Sequence[Sequence[float]], slack: float
) -> bool:
    """At one point, given as each circuit's `values`. False proves nothing."""
    if abs(first[1].get(IDENTITY, 0.0) - second[1].get(IDENTITY, 0.0)) > NOISE:
        return False
    # Terms correspond by their order, as after routing, or else by their strings.
    orders: list[Callable[[PauliSum], PauliSum]] = [dict]
    if list(first[1]) != list(second[1]):
        orders.append(lambda terms: dict(sorted(terms.items())))
    for order in orders:
        problems = [(circuit, order(terms)) for circuit, terms in (first, second)]
        if _match(problems, values, slack):
            return True
        one, other = (_without_fixed(*problem, slack) for problem in problems)
        if (one or other) and _match([one or problems[0], other or problems[1]], values, slack):
            return True
    return False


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


def bound(circuit: Circuit, values: Sequence[float]) -> Circuit:
    gates = [
        Gate(name, qubits, tuple([evaluate(angle, values) for angle in angles]), site)
        for name, qubits, angles, site in circuit.gates
    ]
    return circuit._replace(gates=gates, parameters=())


def _match(problems: Sequence[Problem], values: Sequence[Sequence[float]], slack: float) -> bool:
    tags: dict[Hashable, int] = defaultdict(_tag_source())
    one, other = (
        _tagged(*_essence(bound(circuit, at), list(terms.items()), slack), tags)
        for (circuit, terms), at in zip(problems, values, strict=True)
    )
    return _alike(one, other, slack)


def _without_fixed(circuit: Circuit, terms: PauliSum, slack: float) -> Problem | None:
    """A compiler may spell a Clifford in rotations by odd angles. This takes such out."""
    if not circuit.parameters or not (form := normal_form(circuit, slack)).fixed:
        return None
    if (moved := fixed_moved_last(form, slack)) is None:
        return None
    gates, fixed = moved
    pulled = {}
    for pauli, coefficient in form.frame.pull_sum(terms).items():
        if not (image := pulled_through(fixed, pauli, slack)):
            return None
        pulled[image[0]] = coefficient * image[1]
    return circuit._replace(gates=list(gates.values())), pulled


def _essence(circuit: Circuit, terms: Weighted, slack: float) -> tuple[Turns, Weighted]:
    """The merged rotations that can affect the energy, each within pi/4, and the terms they see."""
    form = normal_form(circuit, slack, reduced=True)
    terms = list(form.frame.pull_sum({pauli: c for pauli, c in terms if pauli != IDENTITY}).items())

    tag = _tag_source()
    earlier, moving = _Marks(), []
    for pauli, angle in form.at(()):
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
    pairs += [(term, other, NOISE) for term, other in zip(terms, other_terms, strict=True)]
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
