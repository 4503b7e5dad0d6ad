"""Decides which of a builder's arguments are parameters, and what shape each has."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from metamorphq_ci.model.angle import Point, free_parameter
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.readers.python.calls import Builder
from metamorphq_ci.readers.python.inference import Inference
from metamorphq_ci.readers.python.lengths import Wanted, likely_shapes
from metamorphq_ci.readers.python.probes import Survey
from metamorphq_ci.readers.python.shapes import (
    Shapes,
    Sketch,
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


def find_shapes(
    builder: Builder, names: list[str], hints: Hints, wanted: Wanted
) -> list[tuple[Shapes, Inference]]:
    """Each set of shapes that the builder may be meant for, the likeliest first."""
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
        if given := [shape for shape in candidates if shape is not None]:
            known[name] = given[0]
    unknown = [name for name in names if name not in known]

    def readings(inference: Inference) -> list[tuple[Shapes, Inference]]:
        ours = wanted._replace(width=lambda shapes: wanted.width(known | shapes))
        found = _closed(inference, builder, ours)
        return [({name: (known | shapes)[name] for name in names}, inference) for shapes in found]

    first = _infer(builder, unknown, known, contrary=False)
    found = readings(first)
    if first.survey.has_guessed:
        with suppress(InputError):
            found += readings(_infer(builder, unknown, known, contrary=True))
    return found


def _closed(inference: Inference, builder: Builder, wanted: Wanted) -> list[Shapes]:
    """The inferred shapes, with a choice for the lengths that the code leaves open."""
    if not inference.open:
        return [inference.shapes()]
    # A module that runs its circuit tends to keep the values under the argument's name.
    kept: Any = {name: shape_of(builder.namespace().get(name)) for name in inference.names}
    found = [kept] if None not in kept.values() and inference.build(kept, Point.PROBE) else []
    if not found or wanted.layers or wanted.entanglers:
        found += [shapes for shapes in likely_shapes(inference, wanted) if shapes != kept]
    if not found:
        what = f"the circuit depends on how long `{inference.open[0][0]}` is"
        raise UnsupportedError(
            f"{what}, which the code does not say: state `parameter-shape`", builder.site
        )
    return found


def probe_values(shapes: Shapes, site: Site, point: Point = Point.PROBE) -> dict[str, Any]:
    names = map(leaf_name, leaves(shapes))
    numbers = (free_parameter(name, site).values[point] for name in names)
    return {name: filled(shape, numbers) for name, shape in shapes.items()}


def _infer(builder: Builder, names: list[str], known: Shapes, contrary: bool) -> Inference:
    others = probe_values(known, builder.site)
    failures = []
    # Some templates look at their weights only once they are expanded, which a snapshot does.
    for call, ragged in ((builder.run, False), (builder.run, True), (builder.snapshot, False)):
        inference = Inference(
            names,
            Survey(ragged, contrary),
            lambda probes, call=call: call(others | dict(probes), with_sites=False),  # type: ignore[misc]
            lambda shapes, point: _sketch(builder, known | shapes, point),
        )
        if not names:
            return inference
        inference.explore()
        inference.settle()
        if inference.open:
            return inference
        shapes = inference.shapes()
        try:
            builder.snapshot(probe_values(known | shapes, builder.site), with_sites=False)
        except Exception as error:
            failures.append((error, shapes))
        else:
            return inference

    cause, shapes = failures[0]
    advice = ""
    if _SHAPE_TROUBLE.search(repr(cause)):
        tried = " and ".join(f"`{name}` of shape {shape}" for name, shape in shapes.items())
        advice = f"if {tried} is wrong, state `parameter-shape` or `arguments`"
    raise builder.locator.explain(cause, builder.site, advice)


def _sketch(builder: Builder, shapes: Shapes, point: Point) -> Sketch | None:
    """None if the builder does not take these shapes."""
    try:
        made = builder.snapshot(probe_values(shapes, builder.site, point), with_sites=False)
        made = builder.parsed(made)
    except Exception:
        return None
    return [(name, wires, tuple(map(str, angles))) for name, wires, angles, _ in made.operations]
