"""A normal form read as QAOA: its rotations as the Hamiltonian's qubits see them, merged."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import pi, remainder
from typing import NamedTuple

from metamorphq_ci.model.angle import Affine, Angle, evaluate
from metamorphq_ci.model.hamiltonian import Pauli, bits_of
from metamorphq_ci.model.precision import Precision
from metamorphq_ci.physics.normal_form import NormalForm

_TURNS = 4  # how far a wrapped angle is unwound, for each unit of the coefficients' range
_MOST_TURNS = 64
_REFERENCES = 4


class Turn(NamedTuple):
    """Rotations about one string with nothing between them that keeps them apart."""

    pauli: Pauli
    angle: Angle
    parts: tuple[tuple[int, Angle], ...]  # each gate's index, and its share in the parameters


class Layering(NamedTuple):
    turns: list[Turn]  # the parametrised ones, in order
    strays: list[Turn]  # fixed rotations that are not part of preparing the state


def by_string(turns: list[Turn]) -> dict[Pauli, list[Turn]]:
    """A string with no turn gives an empty list."""
    found: dict[Pauli, list[Turn]] = defaultdict(list)
    for turn in turns:
        found[turn.pauli].append(turn)
    return found


def layering(form: NormalForm, problem: int, values: Sequence[float] | None) -> Layering:
    """`problem` is the mask of the problem's qubits. With `values`, angles become numbers."""
    images = {pauli: form.frame.push(pauli) for pauli in {r.pauli for r in form.rotations}}
    spared = problem
    for (x, _), _ in images.values():
        spared |= x

    merged: dict[tuple[Pauli, int], Turn] = {}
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
        turn = Turn((x, z), angle, ((rotation.gate, share),))
        if not isinstance(share, Affine):
            if rotation.follows_a_parameter:
                strays.append(turn)
        elif earlier := merged.get(key := (turn.pauli, rotation.slot)):
            merged[key] = Turn(turn.pauli, earlier.angle + angle, earlier.parts + turn.parts)
        else:
            merged[key] = turn
    return Layering(list(merged.values()), strays)


def usual(counts: Iterable[int]) -> int:
    """The commonest count above 0, the larger of two as common."""
    tally = Counter(count for count in counts if count)
    return max(tally, key=lambda count: (tally[count], count), default=0)


def size_of(angle: Angle) -> float:
    return max(map(abs, angle.slopes.values())) if isinstance(angle, Affine) else abs(angle)


class Rounding(NamedTuple):
    """How far written digits may be from the numbers that they stand for."""

    angles: Precision
    weight: float = 0.0

    def of(self, angle: Angle) -> float:
        # Twice the last digit, because some exporters round the angle over pi.
        decimals, digits = (max(4, count) for count in self.angles)
        return max(2 * 10.0**-decimals, size_of(angle) * 5 * 10.0**-digits, 1e-7)


def mismatch(found: Angle, expected: Angle) -> float:
    """Numbers are compared up to whole turns, which change only the global phase."""
    gap = found - expected
    return size_of(gap) if isinstance(gap, Affine) else abs(remainder(gap, 2 * pi))


class Fit(NamedTuple):
    rate: Angle  # the layer's angle for each unit of weight
    error: float  # how far rounding may have moved the rate
    misfits: list[Pauli]

    def allows(self, found: Angle, weight: float, rounding: Rounding, parts: int = 1) -> bool:
        slack = parts * rounding.of(found) + self.error * abs(weight)
        return mismatch(found, self.rate * weight) <= slack + size_of(self.rate) * rounding.weight


def fit(layer: dict[Pauli, Turn], weights: dict[Pauli, float], rounding: Rounding) -> Fit:
    """The rate that explains most of the layer's angles as rate * weight."""
    by_weight = sorted(layer, key=lambda pauli: -abs(weights[pauli]))
    references = [*by_weight[:2], *by_weight[2 :: len(by_weight) // _REFERENCES + 1]]
    spread = abs(weights[by_weight[0]] / weights[by_weight[-1]])
    most = int(min(_MOST_TURNS, _TURNS * max(spread, abs(weights[by_weight[0]]))))
    if any(isinstance(turn.angle, Affine) for turn in layer.values()):
        most = 0

    def attempt(reference: Pauli, turns: int, most_misfits: int) -> Fit | None:
        _, angle, parts = layer[reference]
        rate = (angle + 2 * pi * turns) / weights[reference]
        error = len(parts) * rounding.of(angle) + size_of(rate) * rounding.weight
        trial = Fit(rate, error / abs(weights[reference]), [])
        for pauli, turn in layer.items():
            if not trial.allows(turn.angle, weights[pauli], rounding, len(turn.parts)):
                trial.misfits.append(pauli)
                if len(trial.misfits) > most_misfits:
                    return None
        return trial

    best = Fit(0.0, 0.0, list(layer))
    for reference in references:
        if best.misfits:
            best = attempt(reference, 0, len(best.misfits) - 1) or best
    # Among so many rates one may fit a few angles by chance, so it has to fit nearly all.
    for turns in sorted(range(-most, most + 1), key=abs)[1:]:
        for reference in references[:2]:
            if best.misfits:
                best = attempt(reference, turns, min(1, len(best.misfits) - 1)) or best
    return best
