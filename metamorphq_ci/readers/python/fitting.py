"""Learns each angle as a function of the parameters, from a few builds at chosen points.

Eight builds settle every angle that is affine in one parameter, however many there are. Other
angles need to be told which parameters move them, which takes tests on groups of parameters.
"""

import math
import random
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from metamorphq_ci.model.angle import Affine, Angle, Parameter, Point
from metamorphq_ci.model.hamiltonian import bits_of
from metamorphq_ci.model.site import Site, UnsupportedError

Vector = NDArray[np.float64]
# All the angles at a point, or None where the builder refuses that point.
AnglesAt = Callable[[Vector], Vector | None]

# The rounding, relative to its largest value, that an angle may show.
_SINGLE, _DOUBLE = 1e-6, 1e-10
_GROUPS = 8
_MOST_SLOPES = 256  # each parameter of one angle costs a build


def fit(
    angles_at: AnglesAt, probe: Vector, free: Sequence[Parameter], sites: Sequence[Site]
) -> tuple[list[Angle], list[Parameter]]:
    """The angles, which are `probe` at Point.PROBE, and the parameters with the derived ones."""
    if not free:
        return probe.tolist(), []
    with np.errstate(all="ignore"):
        return _Fit(angles_at, probe, free).solve(sites)


class _Fit:
    def __init__(self, angles_at: AnglesAt, probe: Vector, free: Sequence[Parameter]) -> None:
        self.angles_at = angles_at
        self.free = free
        self.random = random.Random(0)
        count = len(free)
        named = np.array([parameter.values for parameter in free]).T
        self.base, self.at_base = named[Point.PROBE], probe
        # These two stay in (0, 1), where roots and arcsines are defined. An angle of one parameter
        # moves to the second further than to the first by a ratio that tells which parameter.
        self.step = self.draw(0.1, 0.15) * np.where(self.base < 0.575, 1, -1)
        ratios = 2 + np.arange(count) / count
        # Past a full turn on both sides, to show clipping and wrapping.
        wide = self.draw(13, 17) * np.sign(self.draw(-1, 1))
        self.points = np.array(
            [*named, self.base + self.step, self.base + self.step * ratios, wide, -wide]
        )
        rows = [probe if row == Point.PROBE else self.at(p) for row, p in enumerate(self.points)]
        self.built = np.array([row is not None for row in rows])
        self.samples = np.array([probe * math.nan if row is None else row for row in rows])
        # PyTorch and JAX work in single precision unless told otherwise.
        known = self.samples[self.built]
        is_single = (known == known.astype(np.float32)).all(axis=0)
        self.precisions: list[float] = np.where(is_single, _SINGLE, _DOUBLE).tolist()

    def draw(self, low: float, high: float) -> Vector:
        return np.array([self.random.uniform(low, high) for _ in self.free])

    def at(self, point: Vector) -> Vector | None:
        return None if np.isnan(point).any() else self.angles_at(point)

    def solve(self, sites: Sequence[Site]) -> tuple[list[Angle], list[Parameter]]:
        angles: list[Angle] = self.at_base.tolist()
        if angles and not self.built[len(Point) : len(Point) + 2].all():
            raise UnsupportedError("the circuit cannot be built at angles from 0 to 1", sites[0])
        moving = np.flatnonzero((self.samples[self.built] != self.at_base).any(axis=0)).tolist()
        first, second = self.samples[len(Point) : len(Point) + 2] - self.at_base
        guesses = np.nan_to_num((second / first - 2) * len(self.free))
        single = np.rint(guesses.clip(0, len(self.free) - 1)).astype(int).tolist()
        # Rounding matters least over the longest stretch.
        ends = (-2, -1) if self.built[-2:].all() else (len(Point), Point.PROBE)
        rise, run = (rows[ends[0]] - rows[ends[1]] for rows in (self.samples, self.points))
        left = self.settle({a: {single[a]: rise[a] / run[single[a]]} for a in moving}, angles)
        if not left:
            return angles, list(self.free)

        again = self.at(self.base)
        if again is None or not np.array_equal(again, self.at_base, equal_nan=True):
            what = "this angle differs from one call to the next: seed its random numbers"
            raise UnsupportedError(what, sites[left[0]])
        slopes = self.slopes(left, self.base, self.at_base, self.step)
        left = self.settle(slopes, angles)
        sources = {angle: set(slopes[angle]) for angle in left}
        if left and self.built[Point.MIRROR]:
            # max(a, b) listens to only one of the two on each side.
            mirrored = self.slopes(left, -self.base, self.samples[Point.MIRROR], -self.step)
            sources = {angle: sources[angle] | set(mirrored[angle]) for angle in left}
        return angles, self.derive(sources, angles, sites)

    def settle(self, slopes: dict[int, dict[int, float]], angles: list[Angle]) -> list[int]:
        """Fills in the angles whose slopes hold at every point, and returns the others."""
        points, samples = self.points[self.built].T.tolist(), self.samples[self.built].T.tolist()
        anchor = 0  # Point.ZERO if it was built, where the offset is exact; else Point.PROBE
        left = []
        for angle, measured in slopes.items():
            rests = samples[angle]
            precision = self.precisions[angle]
            rounded = {index: _rounded(slope, precision) for index, slope in measured.items()}
            tolerance = precision * max(map(abs, rests))
            for index, slope in rounded.items():
                rests = [rest - slope * at for rest, at in zip(rests, points[index], strict=True)]
            if math.isfinite(tolerance) and all(abs(r - rests[anchor]) <= tolerance for r in rests):
                offset = _snapped(rests[anchor], precision)
                rounded = {i: slope for i, slope in rounded.items() if abs(slope) > tolerance / 1e3}
                angles[angle] = Affine(rounded, offset) if rounded else offset
            else:
                left.append(angle)
        return left

    def slopes(
        self, angles: list[int], base: Vector, at_base: Vector, step: Vector
    ) -> dict[int, dict[int, float]]:
        """For each angle, its difference quotient by each parameter that moves it."""

        def change(group: list[int]) -> Vector:
            point = base.copy()
            point[group] += step[group]
            moved = self.at(point)
            return at_base * math.nan if moved is None else moved - at_base

        suspects = self.narrow(angles, change)
        slopes: dict[int, dict[int, float]] = {angle: {} for angle in angles}
        readers: dict[int, list[int]] = {}
        for angle, mask in suspects.items():
            if mask.bit_count() > _MOST_SLOPES:
                slopes[angle] = dict.fromkeys(bits_of(mask), math.nan)
            else:
                for index in bits_of(mask):
                    readers.setdefault(index, []).append(angle)
        for group in _apart(readers):
            changes = change(group)
            for index in group:
                for angle in readers[index]:
                    if changes[angle] != 0:
                        slopes[angle][index] = changes[angle] / step[index]
        return slopes

    def narrow(self, angles: list[int], change: Callable[[list[int]], Vector]) -> dict[int, int]:
        """A mask of parameters for each angle, outside which none moves it."""
        order = list(range(len(self.free)))
        suspects = dict.fromkeys(angles, (1 << len(order)) - 1)
        crowd = len(order) * len(angles)
        while max(mask.bit_count() for mask in suspects.values()) > 2 * _GROUPS:
            self.random.shuffle(order)
            for start in range(_GROUPS):
                group = order[start::_GROUPS]
                others = ~sum(1 << index for index in group)
                changes = change(group)
                for angle in angles:
                    if changes[angle] == 0:
                        suspects[angle] &= others
            before, crowd = crowd, sum(mask.bit_count() for mask in suspects.values())
            if crowd > 0.9 * before:
                break
        return suspects

    def derive(
        self, sources: dict[int, set[int]], angles: list[Angle], sites: Sequence[Site]
    ) -> list[Parameter]:
        parameters = list(self.free)
        known: dict[bytes, int] = {}  # the same expression in two gates is one parameter
        for angle, found in sources.items():
            column = self.samples[:, angle]
            index = known.setdefault(column.tobytes(), len(parameters))
            if index == len(parameters):
                indices = tuple(sorted(found or range(len(self.free))))
                names = [self.free[source].name for source in indices[:3]]
                name = f"f({', '.join(names)}{', ...' if len(indices) > 3 else ''})"
                values = np.where(np.isfinite(column), column, math.nan)[: len(Point)]
                parameters.append(Parameter(name, sites[angle], tuple(values.tolist()), indices))
            angles[angle] = Affine({index: 1.0})
        return parameters


def _apart(readers: dict[int, list[int]]) -> list[list[int]]:
    """Groups of parameters of which no two move the same angle, so one build measures them all."""
    groups: list[tuple[list[int], set[int]]] = []
    for index, angles in readers.items():
        group = next((group for group in groups if group[1].isdisjoint(angles)), None)
        if group is None:
            groups.append(group := ([], set()))
        group[0].append(index)
        group[1].update(angles)
    return [indices for indices, _ in groups]


def _rounded(slope: float, precision: float) -> float:
    short = float(f"{slope:.5g}")
    return short if abs(short - slope) < abs(slope) * precision / 5 else float(f"{slope:.12g}")


def _snapped(offset: float, precision: float) -> float:
    nearest = round(offset / (math.pi / 4)) * (math.pi / 4)
    return nearest if abs(offset - nearest) < precision / 10 else offset
