"""Finds the shapes of parameter arguments, and which of their lengths the code leaves open.

Probes and error messages give the least shapes that the builder accepts. Real builds then show
whether longer arguments would give another circuit.
"""

import linecache
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from traceback import extract_tb, walk_tb
from typing import Any

from metamorphq_ci.model.angle import Point
from metamorphq_ci.readers.python.probes import Axis, Bottomless, Cut, Probe, Survey
from metamorphq_ci.readers.python.shapes import Leaf, Shapes, Sketch

_ATTEMPTS = 100
_DEEPEST = 4
_LONGEST_SCAN = 256
_FAR = 24
_LONGEST_GUESS = 1 << 16
_ORDINALS = {"first": 0, "second": 1, "third": 2, "last": -1}
_REFUSES_PROBES = re.compile(r"(?s)(?=.*(ndarray|Tensor)).*\bProbe\b")
_DEPTH_CHECK = re.compile(r"(?:\.ndim|\.shape\)|\.dim\(\)) *[!=]= *(\d)")
_TOO_FLAT = re.compile(
    r"-dimensional|tuple index out of range|too many indices|invalid index to scalar"
    r"|not enough values to unpack|\b0-d|unsized object|has no dimensions"
)

Call = Callable[[Mapping[str, Any]], object]


class Inference:
    def __init__(
        self,
        names: Sequence[str],
        survey: Survey,
        call: Call,
        build: Callable[[Shapes, Point], Sketch | None],  # None on an error
    ) -> None:
        self.names = names
        self.survey = survey
        self.call = call
        self.build = build
        self.open: list[Leaf] = []  # the axes that may have any length

    def shapes(self) -> Shapes:
        return {name: self.survey.shape((name,)) for name in self.names}

    def _probe(self) -> None:
        self.survey.converted.clear()
        self.call({name: self.survey.probe((name,)) for name in self.names})

    def explore(self) -> None:
        """Finds the least shapes that work or, if none does, those that get furthest."""
        first_at: dict[object, dict[Leaf, Axis]] = {}
        for _ in range(_ATTEMPTS):
            before = self.shapes()
            try:
                self._probe()
                return
            except Exception as error:
                if isinstance(error, Bottomless) or _REFUSES_PROBES.match(str(error)):
                    self.survey.axes.clear()
                    self.call = _with_arrays(self.call)
                    self.explore()
                    return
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
        # The same goes for a probe that has been made a real array.
        is_flat = re.search(r"shape \(\)|\b0-d|dimension 0$|unsized", str(error))
        size = re.search(r"(?:with|of|\()\s?size (\d+)", str(error))
        suspects = [
            name
            for name, shape in self.shapes().items()
            if (shape == () if is_flat else name in self.survey.converted)
            if not size or int(size[1]) in shape or shape == ()
        ]
        for frame in reversed(extract_tb(error.__traceback__)):
            for word in re.findall(r"\w+", frame.line or ""):
                if word in suspects:
                    return self.survey.probe((word,))
        return self.survey.latest

    def resized(self, sizes: Mapping[Leaf, int]) -> tuple[Shapes, Sketch | None]:
        """The shapes and the circuit with some axes at other lengths."""
        kept, self.survey.latest = self.survey.axes, None
        self.survey.axes = deepcopy(kept)
        try:
            for path, size in sizes.items():
                self.survey.axes[path].size = size
            if (sketch := self.build(before := self.shapes(), Point.PROBE)) is None:
                # In `for i in range(len(gammas))`, `betas[i]` makes the other array follow.
                with suppress(Exception):
                    self._probe()
                for path, axis in kept.items():
                    if axis.was_measured:
                        self.survey.axes[path].size = sizes.get(path, axis.size)
                if self.shapes() != before:
                    sketch = self.build(self.shapes(), Point.PROBE)
            return self.shapes(), sketch
        finally:
            self.survey.axes = kept

    def _circuit(self, sizes: Mapping[Leaf, int]) -> Sketch | None:
        return self.resized(sizes)[1]

    def settle(self) -> None:
        """Lengthens each axis while the circuit takes more, or finds that there is no end."""
        axes = self.survey.axes
        measured = [path for path, axis in axes.items() if axis.was_measured and not axis.is_exact]
        # Together first: `zip(gammas, betas)` hides the length of each from a test of the other.
        if measured and not self._settle_far(measured):
            rest = []
            for path in measured:
                if self._circuit(self._at_least([path], _FAR)) is None:
                    self._scan(path)
                else:
                    rest.append(path)
            if rest and (rest == measured or not self._settle_far(rest)):
                for path in rest:
                    if not self._settle_far([path]):
                        self._scan(path)

        closed = {path: axes[path].size for path in measured if path not in self.open}
        chosen = self._circuit({}) if closed else None
        for path, size in closed.items():
            if any(self._circuit({path: n}) not in (None, chosen) for n in (size + 2, size * 2)):
                self.open.append(path)
        if closed and not self.open:
            longer = self._circuit({path: size + 1 for path, size in closed.items()})
            self.open = [] if longer in (None, chosen) else list(closed)

    def _settle_far(self, paths: list[Leaf]) -> bool:
        """False if the builder refuses long axes."""
        sizes = self._at_least(paths, _FAR)
        if (long := self._circuit(sizes)) is None:
            return False
        longer = self._circuit(_doubled(sizes, paths))
        if not (longer and _has_more_layers(longer, long)):
            # A loop over qubits may end later. 720 has many divisors, for `reshape(-1, n)`.
            flat = [p for p in paths if sum(other[0] == p[0] for other in self.survey.axes) == 1]
            if flat:
                sizes |= self._at_least(flat, 720)
                if (long := self._circuit(sizes)) is None:
                    return False
                longer = self._circuit(_doubled(sizes, paths))
        for path in paths:
            others = [other for other in paths if other != path]
            if longer != long and (not others or self._circuit(_doubled(sizes, others)) != longer):
                self.open.append(path)
            else:
                self.survey.axes[path].size = sizes[path]
        return True

    def _scan(self, path: Leaf) -> None:
        axis = self.survey.axes[path]
        for size in range(axis.size + 1, _LONGEST_SCAN):
            if self._circuit({path: size}) is None:
                axis.size, axis.is_exact = size - 1, True
                return
        self.open.append(path)

    def _at_least(self, paths: Iterable[Leaf], size: int) -> dict[Leaf, int]:
        return {path: max(size, self.survey.axes[path].size) for path in paths}

    def invented(self, every: Sequence[Leaf], used: set[Leaf]) -> set[Leaf]:
        """The unused numbers that exist only because of how the shapes were guessed."""
        if len(self.open) == 1 and len(self.survey.axes) == 1:
            return set()  # the builder needs this length to make its last layer
        last_used = {leaf[:-1]: leaf[-1] for leaf in every if leaf in used}
        return {
            leaf
            for leaf in every
            if leaf not in used and leaf[0] in self.names and isinstance(leaf[-1], int)
            if leaf[:-1] not in last_used
            or (leaf[-1] > last_used[leaf[:-1]] and not self.survey.is_exact(leaf))
        }


def _with_arrays(call: Call) -> Call:
    """For code that takes nothing but real arrays. Only its errors tell their shapes."""
    return lambda probes: call({name: probe.__array__() for name, probe in probes.items()})


def _doubled(sizes: Mapping[Leaf, int], paths: Sequence[Leaf]) -> dict[Leaf, int]:
    return {path: size * (1 + (path in paths)) for path, size in sizes.items()}


def _has_more_layers(longer: Sketch, long: Sketch) -> bool:
    """Whether it has many more gates, on no new qubits."""
    is_as_wide = {wires for _, wires, _ in longer} == {wires for _, wires, _ in long}
    return is_as_wide and len(longer) - len(long) >= 4 * _FAR


def _learn(probe: Probe, error: Exception) -> None:
    """Reshapes the probe as NumPy's or a template's message asks; failing that, lengthens it."""
    message, cuts = str(error), probe.dimensions()
    reshaped = re.search(r"into shape \(([-\d, ]+)\)|shape '\[([-\d, ]+)\]' is invalid", message)
    kinds = IndexError | ValueError | TypeError | AssertionError | StopIteration
    if not reshaped and not isinstance(error, kinds):
        return
    check = _failed_check(error)
    if (found := _DEPTH_CHECK.search(check)) and int(found[1]) > len(cuts):
        probe.deepen(int(found[1]))
    elif not cuts:
        if _TOO_FLAT.search(message) or re.search(r"shape|bounds|\.size\b", message + check):
            probe.deepen(1)
    elif reshaped:
        if len(cuts) == 1:  # not pinned, since NumPy leaves a -1 out of the message
            cuts[0].reach(math.prod(_numbers(reshaped[1] or reshaped[2])) - 1)
    elif found := re.search(r"(?:must be of shape|shape must be) \(([\d, ]+)\)", message):
        lengths = _numbers(found[1])
        for cut, length in zip(probe.deepen(len(lengths)), lengths, strict=False):
            cut.pin(length)
    elif found := re.search(r"(first|second|third|last) dimension of length (\d+)", message):
        position = _ORDINALS[found[1]]
        # A lone axis whose length is settled is the first, so the last is still to come.
        depth = 2 if position < 0 and cuts[0].axis.is_exact else position + 1
        probe.deepen(depth)[position].pin(int(found[2]))
    elif found := re.search(r"index (\d+) (?:is )?out of bounds for .+ with size (\d+)", message):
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


def _failed_check(error: Exception) -> str:
    """The text of the `assert`, or of the `if` above the `raise`."""
    frame = extract_tb(error.__traceback__)[-1]
    line = frame.line or ""
    if line.startswith("raise ") and frame.lineno:
        return linecache.getline(frame.filename, frame.lineno - 1)
    return line if line.startswith("assert ") else ""


def _unsettled(cuts: list[Cut]) -> list[Cut]:
    return [cut for cut in cuts if cut.fixed_length is None and not cut.axis.is_exact]


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]
