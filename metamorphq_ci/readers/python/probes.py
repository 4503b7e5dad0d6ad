"""Stand-ins for a parameter argument of unknown shape, which note how the builder indexes them."""

from __future__ import annotations

import dis
import operator
import sys
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from metamorphq_ci.readers.python.shapes import Leaf, Shape, stacked

_VALUE = 0.5
_DEEPEST = 6
# NumPy lets a single number through these, but whoever calls them means an array.
_NEED_ARRAYS = {
    *("array_split", "average", "concatenate", "cumsum", "dot", "flatten", "flip", "hstack"),
    *("mean", "norm", "prod", "ravel", "reshape", "size", "split", "sum", "T", "transpose"),
}


class Bottomless(Exception):
    """`torch.tensor` takes the first item of the first item until it meets one with no length."""


class Axis:
    def __init__(self) -> None:
        self.size = 1  # the least that is known to be needed
        self.is_exact = False  # it was unpacked, reshaped, or checked by a template
        self.was_measured = False  # so the circuit may depend on its length


class Cut(NamedTuple):
    """An axis, or a slice of one."""

    axis: Axis
    start: int = 0
    step: int = 1
    fixed_length: int | None = None

    def reach(self, index: int) -> None:
        self.axis.size = max(self.axis.size, self.start + index * self.step + 1)

    def length(self) -> int:
        if self.fixed_length is not None:
            return self.fixed_length
        self.reach(0)
        self.axis.was_measured = True
        return len(range(self.start, self.axis.size, self.step))

    def pin(self, length: int) -> None:
        self.reach(length - 1)
        self.axis.is_exact |= self.fixed_length is None and self.step == 1

    def sliced(self, key: slice) -> Cut:
        start, step = key.start or 0, key.step or 1
        stop = min((end for end in (key.stop, self.fixed_length) if end is not None), default=None)
        length = None if stop is None else len(range(start, stop, step))
        cut = Cut(self.axis, self.start + start * self.step, self.step * step, length)
        if length:
            cut.reach(length - 1)
        return cut


class Survey:
    """What the probes have learnt. In a path, None stands for every index of an axis."""

    def __init__(self, ragged: bool = False, contrary: bool = False) -> None:
        self.ragged = ragged  # whether the items of an argument may differ in shape
        self.contrary = contrary  # whether to make each guess the less likely way
        self.has_guessed = False
        self.converted: set[str] = set()  # the arguments that the last call made real arrays of
        self.axes: dict[Leaf, Axis] = {}
        self.keys: dict[Leaf, dict[str, None]] = {}
        self.latest: Probe | None = None  # the likely subject of an error message

    def probe(self, path: Leaf, cuts: tuple[Cut, ...] = ()) -> Probe:
        is_number = not cuts and path not in self.axes and path not in self.keys
        probe = _Number(_VALUE) if is_number else Probe()
        probe.survey, probe.path, probe.cuts = self, path, cuts
        self.latest = probe
        return probe

    def item(self, path: Leaf, index: int | None) -> Leaf:
        return (*path, index if self.ragged and len(path) == 1 else None)

    def shape(self, path: Leaf) -> Shape:
        if path in self.keys:
            return {key: self.shape((*path, key)) for key in self.keys[path]}
        if path not in self.axes:
            return ()
        return stacked([self.shape(self.item(path, i)) for i in range(self.axes[path].size)])

    def is_exact(self, leaf: Leaf) -> bool:
        """Whether the length of the axis that holds this number is known."""
        path = leaf[:1]
        for key in leaf[1:-1]:
            path = (*path, key) if isinstance(key, str) else self.item(path, key)
        return path not in self.axes or self.axes[path].is_exact


class Probe:
    """An argument, or what indexing has left of one: `cuts`, then what is at `path`."""

    __module__ = "numpy"  # PennyLane picks the functions for a value by its class's module
    survey: Survey
    path: Leaf
    cuts: tuple[Cut, ...]

    def dimensions(self) -> list[Cut]:
        cuts, path = list(self.cuts), self.path
        while path in self.survey.axes:
            cuts.append(Cut(self.survey.axes[path]))
            path = (*path, None)
        return cuts

    def deepen(self, depth: int) -> list[Cut]:
        for level in range(depth - len(self.cuts)):
            self.survey.axes.setdefault(self.path + (None,) * level, Axis())
        return self.dimensions()

    @property
    def shape(self) -> tuple[int, ...]:
        self.survey.latest = self
        shape = _ShapeOf(cut.length() for cut in self.dimensions())
        shape.probe = self
        return shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if len(self.path) == 1 and not self.cuts:
            self.survey.converted.add(self.path[0])
        return np.full(tuple(self.shape), _VALUE, dtype)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            self.survey.keys.setdefault(self.path, {})[key] = None
            return self.survey.probe((*self.path, key))
        keys = key if isinstance(key, tuple) else (key,)
        if not all(map(_counts_from_start, keys)):
            self.deepen(sum(part is not None and part is not ... for part in keys))
            return self.__array__()[key]
        kept, path = [], self.path
        for depth, (part, cut) in enumerate(zip(keys, self._cuts_for(keys), strict=False)):
            if isinstance(part, slice):
                kept.append(cut.sliced(part))
            else:
                cut.reach(int(part))
            if depth >= len(self.cuts):
                path = self.survey.item(path, None if isinstance(part, slice) else int(part))
        return self.survey.probe(path, (*kept, *self.cuts[len(keys) :]))

    def _cuts_for(self, keys: tuple[Any, ...]) -> list[Cut]:
        if self.survey.ragged and len(self.path) == 1 and len(keys) > 1:
            raise TypeError("a list takes one index")
        return self.deepen(len(keys))

    def __len__(self) -> int:
        self.survey.latest = self
        if len(self.path) > _DEEPEST:
            raise Bottomless
        return self.deepen(1)[0].length()

    def __iter__(self) -> Iterator[Any]:
        caller = sys._getframe(1)
        opcode, targets = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        if dis.opname[opcode] == "UNPACK_SEQUENCE":
            self.deepen(1)[0].pin(targets)
            return iter([self[index] for index in range(targets)])
        items = [self[index] for index in range(len(self))]
        self.survey.latest = self
        return iter(items)

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        if name in ("copy", "astype"):
            return lambda *_, **__: self
        if name in _NEED_ARRAYS:
            self.deepen(1)
        return getattr(self.__array__(), name)

    def __array_function__(self, function: Any, _: object, arguments: Any, keywords: Any) -> Any:
        if function.__name__ in _NEED_ARRAYS:
            self.deepen(1)
        return function(*_solid(arguments), **{k: _solid(v) for k, v in keywords.items()})

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **keywords: Any) -> Any:
        if method != "__call__" or ufunc is np.matmul:
            self.deepen(1)
        return self._combine(lambda *solid: getattr(ufunc, method)(*solid, **keywords), operands)

    def _combine(self, function: Callable[..., Any], operands: tuple[Any, ...]) -> Any:
        others = [operand for operand in operands if operand is not self]
        if others and all(isinstance(o, Real) and not isinstance(o, Probe) for o in others):
            return self
        for other in others:
            if isinstance(other, np.ndarray) and other.ndim and not self.dimensions():
                # `gamma * weights` likely scales them all, and `thetas * weights` pairs them off.
                self.survey.has_guessed = True
                if (len(self.path) == 1 and self.path[0].endswith("s")) != self.survey.contrary:
                    for cut, length in zip(self.deepen(other.ndim), other.shape, strict=True):
                        cut.pin(length)
        return function(*_solid(operands)) if others or self.dimensions() else self

    def __neg__(self) -> Any:
        return self


def _define_arithmetic(name: str) -> None:
    function = getattr(operator, name)
    setattr(Probe, f"__{name}__", lambda self, other: self._combine(function, (self, other)))
    setattr(Probe, f"__r{name}__", lambda self, other: self._combine(function, (other, self)))


for _name in ("add", "sub", "mul", "truediv", "pow", "mod"):
    _define_arithmetic(_name)


class _Number(Probe, float):
    """Passes for a float, until it is indexed."""

    __module__ = "numpy"


class _ShapeOf(tuple[int, ...]):
    """Learns from `assert params.shape == (2, 3)`."""

    probe: Probe
    __hash__ = tuple.__hash__

    def __getitem__(self, key: Any) -> Any:
        self.probe.survey.latest = self.probe
        return super().__getitem__(key)

    def __eq__(self, other: object) -> bool:
        if other and not self:
            self.probe.deepen(1)  # some templates take a vector, or else a stack of them
        elif type(other) is tuple and len(other) >= len(self):
            for cut, length in zip(self.probe.deepen(len(other)), other, strict=False):
                cut.pin(length)
        return tuple(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other


def _counts_from_start(key: object) -> bool:
    parts: Any = (key.start, key.stop, key.step) if isinstance(key, slice) else (key,)
    return key is not None and all(
        part is None or (isinstance(part, Integral) and int(part) >= 0) for part in parts
    )


def _solid(value: Any) -> Any:
    """The same with real arrays for probes."""
    if isinstance(value, Probe):
        return value.__array__()[()]
    return type(value)(map(_solid, value)) if type(value) in (list, tuple) else value
