"""Chooses how long the parameters are, for a builder that takes any length.

Such a builder adds a layer, or else a qubit, for each item. The claims say how many there are.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import ceil
from typing import NamedTuple

from metamorphq_ci.model.angle import Point
from metamorphq_ci.readers.python.inference import Inference
from metamorphq_ci.readers.python.shapes import Leaf, Shapes, Sketch

_LONGEST_GAP = 256  # between two lengths that give different circuits
_USUAL_DEPTHS = (2, 1, 3, 4)  # two layers first, since one hides faults between layers


class Wanted(NamedTuple):
    """What the claims say of the circuit's size; 0 where they are silent."""

    is_qaoa: bool
    layers: int
    entanglers: int
    depth_matters: bool  # some other claim may hold at one depth only
    width: Callable[[Shapes], int]  # the Hamiltonian's, which the circuit may have to tell


class _Step(NamedTuple):
    """The circuit with some axes `extra` longer than the least."""

    extra: int
    shapes: Shapes
    sketch: Sketch  # empty if the builder refuses

    def width(self) -> int:
        return 1 + max((wire for _, wires, _ in self.sketch for wire in wires), default=-1)

    def rotations(self) -> Counter[tuple[str, tuple[int, ...]]]:
        return Counter((name, wires) for name, wires, angles in self.sketch if angles)

    def entanglers(self) -> int:
        return sum(len(wires) > 1 for _, wires, _ in self.sketch)


def likely_shapes(inference: Inference, wanted: Wanted) -> list[Shapes]:
    """Best first; none if the circuit grows in some other way."""
    narrowest = _step(inference, [], 0).width()
    wide = [path for path in inference.open if _step(inference, [path], 24).width() > narrowest > 0]
    if wide and not _fit_width(inference, wide, wanted):
        return []
    deep = [path for path in inference.open if path not in wide]
    if not deep:
        return [inference.shapes()]

    steps = list(islice(_growth(inference, deep), 2))
    if len(steps) < 2 or not _is_a_layer_more(*steps):
        return []
    one, two = steps

    def at_depth(depth: int) -> _Step:
        return _step(inference, deep, one.extra + (depth - 1) * (two.extra - one.extra))

    return [step.shapes for step in map(at_depth, _depths(at_depth, wanted)) if step.sketch]


def _step(inference: Inference, paths: Sequence[Leaf], extra: int) -> _Step:
    sizes = {path: inference.survey.axes[path].size + extra for path in paths}
    shapes, sketch = inference.resized(sizes)
    return _Step(extra, shapes, sketch or [])


def _growth(inference: Inference, paths: Sequence[Leaf]) -> Iterator[_Step]:
    """The lengths at which the circuit gains gates, once the parameters reach any."""
    gates = extra = last = 0
    while extra <= last + _LONGEST_GAP:
        step = _step(inference, paths, extra)
        if len(step.sketch) > gates and step.sketch != inference.build(step.shapes, Point.MIRROR):
            gates, last = len(step.sketch), extra
            yield step
        extra += 1


def _fit_width(inference: Inference, paths: Sequence[Leaf], wanted: Wanted) -> bool:
    """Makes the axes as long as they can be on the Hamiltonian's qubits."""
    width, extra = wanted.width(inference.shapes()), None
    for step in _growth(inference, paths):
        if step.width() > width or step.extra > _LONGEST_GAP * width:
            break
        extra = step.extra if step.width() == width else None
    if extra is None:
        return False
    for path in paths:
        inference.survey.axes[path].size += extra
    return True


def _is_a_layer_more(one: _Step, two: _Step) -> bool:
    added, every = (
        {wire for _, wires in rotations for wire in wires}
        for rotations in (two.rotations() - one.rotations(), two.rotations())
    )
    return added == every and one.width() == two.width()


def _depths(at_depth: Callable[[int], _Step], wanted: Wanted) -> Sequence[int]:
    def reaching(goal: int, first: int, second: int) -> int:
        return max(1, 1 + ceil((goal - first) / (second - first)))

    if wanted.layers and wanted.is_qaoa:
        return [wanted.layers]
    depths = []
    if wanted.layers:
        # An HEA's `layers` counts rotations, of which one step may add several.
        before, after = at_depth(1).rotations(), at_depth(2).rotations()
        found = {reaching(wanted.layers, before[key], after[key]) for key in after - before}
        depths += sorted(found, reverse=True)
    if wanted.entanglers:
        # Two steps at a time, since brickwork's layers alternate.
        first, third = at_depth(1).entanglers(), at_depth(3).entanglers()
        depth = 2 * reaching(wanted.entanglers, first, third) - 1 if third > first else 1
        is_too_deep = depth > 1 and at_depth(depth - 1).entanglers() >= wanted.entanglers
        depths.append(depth - is_too_deep)
    usual = _USUAL_DEPTHS if wanted.depth_matters else _USUAL_DEPTHS[:1]
    return list(dict.fromkeys(depths)) or usual
