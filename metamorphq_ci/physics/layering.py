"""A normal form read as QAOA: its rotations as the Hamiltonian's qubits see them, merged."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import ceil, floor, pi, remainder
from typing import NamedTuple

from metamorphq_ci.model.angle import Affine, Angle, evaluate
from metamorphq_ci.model.hamiltonian import Pauli, PauliSum, bits_of
from metamorphq_ci.model.precision import SINGLE, Precision
from metamorphq_ci.physics.normal_form import NormalForm

_TURNS = 4  # how far a wrapped angle is unwound, and again for each half unit of its weight
_MOST_TURNS = 64
_HEAVIEST_UNWOUND = (_MOST_TURNS / _TURNS - 1) / 2
_FASTEST_RATE = 8 * pi  # that of g = 4 pi
_MOST_STEPS = 100_000
_REFERENCES = 4
_LOOSEST_GUESS = 0.02  # radians


class Turn(NamedTuple):
    """Rotations about one string with nothing between them that keeps them apart."""

    pauli: Pauli
    angle: Angle
    parts: tuple[tuple[int, Angle], ...]  # each gate's index, and its share in the parameters
    error: float  # how far rounding may have moved the angle

    @property
    def is_idle(self) -> bool:
        """A literal angle of 0, which is no rotation at all."""
        return not isinstance(self.angle, Affine) and mismatch(self.angle, 0.0) <= self.error


def joined(pauli: Pauli, turns: Sequence[Turn]) -> Turn:
    parts = tuple(part for turn in turns for part in turn.parts)
    return Turn(pauli, sum(t.angle for t in turns), parts, sum(t.error for t in turns))


class Layering(NamedTuple):
    turns: list[Turn]  # the parametrised ones, in order
    strays: list[Turn]  # fixed rotations that are not part of preparing the state


def by_string(turns: list[Turn]) -> dict[Pauli, list[Turn]]:
    """A string with no turn gives an empty list."""
    found: dict[Pauli, list[Turn]] = defaultdict(list)
    for turn in turns:
        found[turn.pauli].append(turn)
    return found


def layering(
    form: NormalForm, problem: int, values: Sequence[float] | None, precision: Precision
) -> Layering:
    """`problem` is the mask of the problem's qubits. With `values`, angles become numbers."""
    images = {pauli: form.frame.push(pauli) for pauli in {r.pauli for r in form.rotations}}
    spared = problem
    for (x, _), _ in images.values():
        spared |= x

    slots: dict[tuple[Pauli, int], list[Turn]] = defaultdict(list)
    strays = []
    for rotation in form.rotations:
        (x, z), sign = images[rotation.pauli]
        # An ancilla that stays in a basis state contributes only a sign.
        for qubit in bits_of(z & ~spared):
            (flips, _), value = form.frame.pull((0, 1 << qubit))
            if not flips:
                z, sign = z ^ 1 << qubit, sign * value
        if not (x | z) & problem:
            continue
        share = rotation.angle if sign > 0 else -rotation.angle
        angle = share if values is None else evaluate(share, values)
        turn = Turn((x, z), angle, ((rotation.gate, share),), rounding(angle, precision))
        if not isinstance(share, Affine):
            if rotation.follows_a_parameter:
                strays.append(turn)
        else:
            slots[turn.pauli, rotation.slot].append(turn)
    turns = [joined(pauli, own) if own[1:] else own[0] for (pauli, _), own in slots.items()]
    return Layering(turns, strays)


def usual(counts: Iterable[int]) -> int:
    """The commonest count above 0, the larger of two as common."""
    tally = Counter(count for count in counts if count)
    return max(tally, key=lambda count: (tally[count], count), default=0)


def size_of(angle: Angle) -> float:
    return max(map(abs, angle.slopes.values())) if isinstance(angle, Affine) else abs(angle)


def rounding(angle: Angle, precision: Precision) -> float:
    """How far a written angle may be from the number that it stands for."""
    # Twice the last digit, because some exporters round the angle over pi.
    by_decimals = 2 * 10.0 ** -max(4, precision.decimals)
    # A parameter's factor may have been through single precision, whatever its digits say.
    digits = min(precision.digits, SINGLE.digits) if isinstance(angle, Affine) else precision.digits
    return max(by_decimals, size_of(angle) * 5 * 10.0 ** -max(4, digits), 1e-7)


def mismatch(found: Angle, expected: Angle) -> float:
    """Numbers are compared up to whole turns, which change only the global phase."""
    gap = found - expected
    return size_of(gap) if isinstance(gap, Affine) else abs(remainder(gap, 2 * pi))


class Fit(NamedTuple):
    rate: Angle  # the layer's angle for each unit of weight
    error: float  # how far rounding may have moved the rate
    drift: float  # how far a weight's own rounding may move its angle
    misfits: list[Pauli]

    def allows(self, turn: Turn, weight: float) -> bool:
        slack = turn.error + self.error * abs(weight) + self.drift
        return mismatch(turn.angle, self.rate * weight) <= slack


def fit(layer: dict[Pauli, Turn], weights: PauliSum, weight_error: float) -> Fit:
    """The rate that explains most of the layer's angles as rate * weight."""
    by_weight = sorted(layer, key=lambda pauli: -abs(weights[pauli]))
    references = [*by_weight[:2], *by_weight[2 :: len(by_weight) // _REFERENCES + 1]]
    heaviest = abs(weights[by_weight[0]])
    is_symbolic = any(isinstance(turn.angle, Affine) for turn in layer.values())
    most = 0 if is_symbolic else int(min(_MOST_TURNS, _TURNS * (1 + 2 * heaviest)))

    def attempt(reference: Pauli, turns: int, most_misfits: int) -> Fit | None:
        turn, weight = layer[reference], weights[reference]
        rate = (turn.angle + 2 * pi * turns) / weight
        drift = size_of(rate) * weight_error
        error = (turn.error + drift) / abs(weight)
        if turns or reference != by_weight[0]:
            # A light or unwound term can give a huge rate, whose slack would let anything fit.
            drift, error = min(drift, _LOOSEST_GUESS / 2), min(error, _LOOSEST_GUESS / 2 / heaviest)
        trial = Fit(rate, error, drift, [])
        for pauli, other in layer.items():
            if not trial.allows(other, weights[pauli]):
                trial.misfits.append(pauli)
                if len(trial.misfits) > most_misfits:
                    return None
        return trial

    best = Fit(0.0, 0.0, 0.0, list(layer))
    for reference in references:
        if best.misfits:
            best = attempt(reference, 0, len(best.misfits) - 1) or best
    # Among so many rates one may fit a few angles by chance, so it has to fit nearly all.
    for turns in sorted(range(-most, most + 1), key=abs)[1:]:
        for reference in references[:2]:
            if best.misfits:
                best = attempt(reference, turns, min(1, len(best.misfits) - 1)) or best
    return best


def fits_if_unwound(layer: dict[Pauli, Turn], weights: PauliSum, weight_error: float) -> bool:
    """Whether a rate may explain every angle, wrapped by more turns than `fit` would trust."""
    if max(abs(weights[pauli]) for pauli in layer) <= _HEAVIEST_UNWOUND:
        return False
    demands = set()
    for pauli, (_, angle, parts, error) in layer.items():
        if isinstance(angle, Affine) or abs(angle) > 4 * pi * len(parts):
            return False
        demands.add((abs(weights[pauli]), angle if weights[pauli] > 0 else -angle, error))

    # Each term narrows the ranges of rates that are left. The lightest splits them least.
    ranges, steps = [(-_FASTEST_RATE, _FASTEST_RATE)], 0
    for weight, angle, error in sorted(demands):
        narrowed = []
        for low, high in ranges:
            slack = error + max(-low, high) * weight_error
            first = ceil((low * weight - slack - angle) / (2 * pi))
            last = floor((high * weight + slack - angle) / (2 * pi))
            if (steps := steps + 1 + last - first) > _MOST_STEPS:
                return True
            for unwound in (angle + 2 * pi * turns for turns in range(first, last + 1)):
                lowest, highest = (unwound - slack) / weight, (unwound + slack) / weight
                narrowed.append((max(low, lowest), min(high, highest)))
        ranges = narrowed
    return bool(ranges)
