"""The shapes of parameter arguments: as stated, and filled with names or with values."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

# An array's dimensions (none for a number), or a list or dict of unlike things.
Shape: TypeAlias = tuple[int, ...] | list["Shape"] | dict[str, "Shape"]
# An argument's name, then the keys that lead to one number in it.
Leaf = tuple[Any, ...]
Shapes = dict[str, Shape]  # by argument
# Enough of a circuit to tell it from another: each gate's name, qubits and angles.
Sketch = list[tuple[str, tuple[int, ...], tuple[str, ...]]]


def stated_shape(claim: object, arguments: Mapping[str, object]) -> Shape:
    """From `parameter-shape`, where a size may be the name of one of the `arguments`."""
    if isinstance(claim, dict):
        return {str(key): stated_shape(item, arguments) for key, item in claim.items()}
    items = claim if isinstance(claim, list) else [claim]
    if any(isinstance(item, list | dict) for item in items):
        return [stated_shape(item, arguments) for item in items]
    sizes: Any = tuple(arguments.get(item) if isinstance(item, str) else item for item in items)
    if not all(type(size) is int and size > 0 for size in sizes):
        raise ValueError(f"{claim!r} is not a list of positive whole numbers")
    return tuple(sizes)


def shape_of(example: Any) -> Shape | None:
    """None unless the example is made of numbers alone."""
    if isinstance(example, np.ndarray):
        return example.shape if example.dtype.kind in "fi" and example.size else None
    if hasattr(example, "__array__") and hasattr(example, "tolist"):
        example = example.tolist()
    if isinstance(example, dict):
        parts: Any = {key: shape_of(item) for key, item in example.items()}
        is_table = parts and all(isinstance(key, str) for key in parts)
        return parts if is_table and None not in parts.values() else None
    if isinstance(example, list | tuple):
        parts = [shape_of(item) for item in example]
        return stacked(parts) if parts and None not in parts else None
    return () if isinstance(example, int | float) and not isinstance(example, bool) else None


def stacked(parts: list[Shape]) -> Shape:
    first = parts[0]
    if isinstance(first, tuple) and all(part == first for part in parts):
        return (len(parts), *first)
    return parts


def count(shape: Shape) -> int:
    if isinstance(shape, tuple):
        return math.prod(shape)
    return sum(map(count, shape.values() if isinstance(shape, dict) else shape))


def leaves(shape: Shape, path: Leaf = ()) -> Iterator[Leaf]:
    if isinstance(shape, tuple):
        yield from (path + index for index in np.ndindex(shape))
    else:
        for key, part in shape.items() if isinstance(shape, dict) else enumerate(shape):
            yield from leaves(part, (*path, key))


def leaf_name(leaf: Leaf) -> str:
    keys = (f'["{key}"]' if isinstance(key, str) else f"[{key}]" for key in leaf[1:])
    return f"{leaf[0]}{''.join(keys)}"


def filled(shape: Shape, numbers: Iterator[float]) -> Any:
    """A value of that shape, with the numbers in the order of `leaves`."""
    if isinstance(shape, dict):
        return {key: filled(part, numbers) for key, part in shape.items()}
    if isinstance(shape, list):
        return [filled(part, numbers) for part in shape]
    return np.array(list(islice(numbers, math.prod(shape)))).reshape(shape)[()]
