"""Finds the shapes of parameter arguments, and refuses where more than one would do.

Probes and error messages give the least shapes that the builder accepts. Real builds then show
whether longer arguments would give another circuit.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from traceback import extract_tb, walk_tb

from metamorphq_ci.readers.python.probes import Axis, Cut, Probe, Survey
from metamorphq_ci.readers.python.shapes import Leaf, Shape

Shapes = dict[str, Shape]

_ATTEMPTS = 100
_DEEPEST = 4
_LONGEST_SCAN = 256
_LONGEST_GUESS = 1 << 16
_ORDINALS = {"first": 0, "second": 1, "third": 2, "last": -1}
_TOO_FLAT = re.compile(
    r"-dimensional|tuple index out of range|too many indices|invalid index to scalar"
    r"|not enough values to unpack"
)


class AmbiguousShapeError(Exception):
    """Its argument is the name of the builder's argument."""


class Inference:
    def __init__(self, names: Sequence[str], ragged: bool) -> None:
        self.names = names
        self.survey = Survey(ragged)

    def shapes(self) -> Shapes:
        return {name: self.survey.shape((name,)) for name in self.names}

    def explore(self, call: Callable[[Mapping[str, Probe]], object]) -> None:
        """Finds the least shapes that work or, if none does, those that get furthest."""
        first_at: dict[object, dict[Leaf, Axis]] = {}
        for _ in range(_ATTEMPTS):
            before = self.shapes()
            try:
                call({name: self.survey.probe((name,)) for name in self.names})
                return
            except Exception as error:
                place = tuple(line for _, line in walk_tb(error.__traceback__))
                if self.shapes() != before:
                    first_at.pop(place, None)
                    continue
                first_at.setdefault(place, deepcopy(self.survey.axes))
                if subject := self._subject(error):
                    _learn(subject, error)
                if self.shapes() == before:
                    break
        # An error that no shape cures is best shown with the least shapes that reach it.
        self.survey.axes = first_at.get(place, self.survey.axes)

    def _subject(self, error: Exception) -> Probe | None:
        """The probe that an error is about."""
        # NumPy takes a probe that still passes for a float without a word, so look at the code.
        if re.search(r"shape \(\)|0-dimensional", str(error)):
            for frame in reversed(extract_tb(error.__traceback__)):
                words = re.findall(r"\w+", frame.line or "")
                for name, shape in self.shapes().items():
                    if shape == () and name in words:
                        return self.survey.probe((name,))
        return self.survey.latest

    def settle(self, build: Callable[[Shapes], object]) -> Shapes:
        """Lengthens each axis while the circuit takes more. `build` gives None on an error."""
        axes = {
            path: axis
            for path, axis in self.survey.axes.items()
            if axis.was_measured and not axis.is_exact
        }

        def circuit(sizes: Mapping[Axis, int]) -> object:
            with _resized(sizes):
                return build(self.shapes())

        def far(paths: Sequence[Leaf], times: int) -> dict[Axis, int]:
            return {axes[path]: times * max(self._far(path), axes[path].size) for path in paths}

        # Together first: `zip(gammas, betas)` hides the length of each from a test of the other.
        for paths in [list(axes)] * (len(axes) > 1) + [[path] for path in axes]:
            if paths and (longest := circuit(far(paths, 1))) is not None:
                if circuit(far(paths, 2)) != longest:
                    raise AmbiguousShapeError(paths[0][0])
                for axis, size in far(paths, 1).items():
                    axis.size = size
            elif len(paths) == 1:
                axis = axes[paths[0]]
                while circuit({axis: axis.size + 1}) is not None:
                    axis.size += 1
                    if axis.size > _LONGEST_SCAN:
                        raise AmbiguousShapeError(paths[0][0])
                axis.is_exact = True

        chosen = circuit({}) if axes else None
        for path, axis in axes.items():
            together = {other: other.size + 1 for other in axes.values()}
            for sizes in (together, {axis: axis.size + 2}, {axis: axis.size * 2}):
                if circuit(sizes) not in (None, chosen):
                    raise AmbiguousShapeError(path[0])
        return self.shapes()

    def _far(self, path: Leaf) -> int:
        """A length past what a loop over qubits takes, and with many divisors."""
        return 720 if sum(other[0] == path[0] for other in self.survey.axes) == 1 else 24

    def invented(self, every: Sequence[Leaf], used: set[Leaf]) -> set[Leaf]:
        """The unused numbers that exist only because of how the shapes were guessed."""
        last_used = {leaf[:-1]: leaf[-1] for leaf in every if leaf in used}
        return {
            leaf
            for leaf in every
            if leaf not in used and leaf[0] in self.names and isinstance(leaf[-1], int)
            if leaf[:-1] not in last_used
            or (leaf[-1] > last_used[leaf[:-1]] and not self.survey.is_exact(leaf))
        }


@contextmanager
def _resized(sizes: Mapping[Axis, int]) -> Iterator[None]:
    before = {axis: axis.size for axis in sizes}
    for axis, size in sizes.items():
        axis.size = size
    try:
        yield
    finally:
        for axis, size in before.items():
            axis.size = size


def _learn(probe: Probe, error: Exception) -> None:
    """Reshapes the probe as NumPy's or a template's message asks; failing that, lengthens it."""
    if not isinstance(error, IndexError | ValueError | TypeError | AssertionError | StopIteration):
        return
    message, cuts = str(error), probe.dimensions()
    if not cuts:
        if _TOO_FLAT.search(message) or "shape" in message:
            probe.deepen(1)
    elif found := re.search(r"reshape array of size \d+ into shape \(([\d, ]+)\)", message):
        if len(cuts) == 1:  # not pinned, since NumPy leaves a -1 out of the message
            cuts[0].reach(math.prod(_numbers(found[1])) - 1)
    elif found := re.search(r"(?:must be of shape|shape must be) \(([\d, ]+)\)", message):
        lengths = _numbers(found[1])
        for cut, length in zip(probe.deepen(len(lengths)), lengths, strict=False):
            cut.pin(length)
    elif found := re.search(r"(first|second|third|last) dimension of length (\d+)", message):
        position = _ORDINALS[found[1]]
        probe.deepen(position + 1)[position].pin(int(found[2]))
    elif found := re.search(r"index (\d+) is out of bounds for axis \d+ with size (\d+)", message):
        for cut in _unsettled(cuts):
            if cut.length() == int(found[2]):
                cut.reach(2 * int(found[1]))
    elif found := re.search(r"Features must be of length (\d+)", message):
        cuts[-1].pin(int(found[1]))
    elif _TOO_FLAT.search(message):
        probe.deepen(min(len(cuts) + 1, _DEEPEST))
    else:
        for cut in [cut for cut in _unsettled(cuts) if cut.axis.was_measured][:1]:
            cut.axis.size += cut.axis.size if isinstance(error, StopIteration) else 1
    for cut in cuts:
        cut.axis.size = min(cut.axis.size, _LONGEST_GUESS)


def _unsettled(cuts: list[Cut]) -> list[Cut]:
    return [cut for cut in cuts if cut.fixed_length is None and not cut.axis.is_exact]


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]
