"""Decides which of a builder's arguments are parameters, and what shape each has."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from metamorphq_ci.model.angle import Point, free_parameter
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.readers.python.calls import Builder, Text
from metamorphq_ci.readers.python.frameworks import Snapshot
from metamorphq_ci.readers.python.inference import AmbiguousShapeError, Inference, Shapes
from metamorphq_ci.readers.python.shapes import (
    count,
    filled,
    leaf_name,
    leaves,
    shape_of,
    stated_shape,
)

_SHAPE_TROUBLE = re.compile(r"^(Index|Assertion)Error|float|array|shape|dimension|length|unpack")
_FLOAT = re.compile(r"float|<class '(numpy\.)?float(64)?'>")
_FLOATS = re.compile(r"(typing\.)?[tT]uple\[float(, float)*\]")


class Hints(NamedTuple):
    """What the spec and the module say about the parameters."""

    shape: object  # `parameter-shape`, or None
    shape_site: Site
    arguments: Mapping[str, object]
    values: Mapping[str, object]  # the `parameters` table
    namespace: Mapping[str, object]  # the builder's globals


def stated_shapes(builder: Builder, hints: Hints) -> Shapes:
    if hints.shape is None:
        return {}
    try:
        shape = stated_shape(hints.shape, hints.arguments)
    except ValueError as error:
        raise InputError(f"`parameter-shape`: {error}", hints.shape_site) from None
    if isinstance(shape, dict) and shape.keys() <= builder.slots.keys():
        shapes = shape
    else:
        names = builder.required() or [*builder.angle_defaults(), *builder.slots][:1]
        if len(names) != 1:
            listed = ", ".join(f"{name} = [...]" for name in names)
            what = (
                f"must be a table of the arguments: {{ {listed} }}" if names else "has no argument"
            )
            raise InputError(f"`parameter-shape` {what}", hints.shape_site)
        shapes = {names[0]: shape}
    limits = builder.locator.project.limits
    if count(shapes) > limits.gates:
        what = "`parameter-shape` holds more parameters than there may be gates"
        raise InputError(limits.refusal("gates", what), hints.shape_site)
    return shapes


def find_shapes(builder: Builder, names: list[str], hints: Hints) -> tuple[Shapes, Inference]:
    stated = stated_shapes(builder, hints)
    known: Shapes = {}
    for name in names:
        annotation = builder.annotation(name)
        candidates = [
            stated.get(name),
            shape_of(hints.values.get(name)),
            shape_of(builder.slots[name].default),
            () if _FLOAT.fullmatch(annotation) else None,
            (annotation.count("float"),) if _FLOATS.fullmatch(annotation) else None,
        ]
        if found := [shape for shape in candidates if shape is not None]:
            known[name] = found[0]
    try:
        shapes, inference = _infer(builder, [name for name in names if name not in known], known)
    except AmbiguousShapeError as error:
        # A module that runs its circuit tends to keep the values under the argument's name.
        kept = {name: shape_of(hints.namespace.get(name)) for name in names if name not in known}
        shapes = {name: shape for name, shape in kept.items() if shape is not None}
        if len(shapes) < len(kept) or _circuit(builder, known | shapes) is None:
            what = f"the circuit depends on how long `{error}` is, which the code does not say"
            raise UnsupportedError(f"{what}: state `parameter-shape`", builder.site) from None
        inference = Inference([], ragged=False)
    return {name: (known | shapes)[name] for name in names}, inference


def probe_values(shapes: Shapes, site: Site) -> dict[str, Any]:
    names = map(leaf_name, leaves(shapes))
    numbers = (free_parameter(name, site).values[Point.PROBE] for name in names)
    return {name: filled(shape, numbers) for name, shape in shapes.items()}


def _infer(builder: Builder, names: list[str], known: Shapes) -> tuple[Shapes, Inference]:
    if not names:
        return {}, Inference([], ragged=False)
    others = probe_values(known, builder.site)
    failures = []
    for ragged in (False, True):
        inference = Inference(names, ragged)
        inference.explore(lambda probes: builder.run(others | dict(probes), with_sites=False))
        shapes = inference.settle(lambda tried: _circuit(builder, known | tried))
        try:
            builder.snapshot(probe_values(known | shapes, builder.site), with_sites=False)
        except Exception as error:
            failures.append((error, shapes))
        else:
            return shapes, inference

    cause, shapes = failures[0]
    advice = ""
    if _SHAPE_TROUBLE.search(repr(cause)):
        tried = " and ".join(f"`{name}` of shape {shape}" for name, shape in shapes.items())
        advice = f"if {tried} is wrong, state `parameter-shape` or `arguments`"
    raise builder.locator.explain(cause, builder.site, advice)


def _circuit(builder: Builder, shapes: Shapes) -> object:
    """Something to compare, or None if the builder does not take these shapes."""
    try:
        made: Snapshot | Text = builder.snapshot(probe_values(shapes, builder.site), False)
    except Exception:
        return None
    if isinstance(made, Text):
        return made.qasm
    return [(name, wires, str(angles)) for name, wires, angles, _ in made.operations]
