"""Makes one circuit with parameters out of a builder's snapshots at many points."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np

from metamorphq_ci.model.angle import Affine, Angle, Parameter, Point
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.gates import gate_type
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.readers.python.calls import Made, Text
from metamorphq_ci.readers.python.claims import label_names
from metamorphq_ci.readers.python.fitting import Vector, fit
from metamorphq_ci.readers.python.frameworks import Snapshot, adapter

_CHANGING = (
    "the gates change with the parameters' values, or from one call to the next: "
    "give data in `arguments`, and transpile before binding"
)


class Family(NamedTuple):
    """A builder's circuits, as a function of the values of `free`."""

    first: Snapshot  # at Point.PROBE, with the user's lines
    rebuild: Callable[[list[float]], Made]
    free: list[Parameter]
    site: Site


def fitted_circuit(family: Family) -> Circuit:
    first, rebuild, free, site = family
    names = [parameter.name for parameter in free]

    def angles_at(point: Vector) -> Vector | None:
        values = point.tolist()
        try:
            other = rebuild(values)
        except MemoryError:
            raise
        except InputError as error:
            raise UnsupportedError(_CHANGING, error.site) from None
        except Exception:
            return None  # such as the root of a negative number, or a check of the range
        if isinstance(other, Text):
            raise UnsupportedError(_CHANGING, site)
        if 0.0 in values and len(other.operations) < len(first.operations):
            other = _with_dropped_rotations(first, other)
        if other is not first:
            _check_same_gates(first, other, site)
        return _angles(other, names, values)

    probe = _angles(first, names, [parameter.values[Point.PROBE] for parameter in free])
    sites = [step.site for step in first.operations for _ in step.angles]
    angles, parameters = fit(angles_at, probe, free, sites)
    for angle, at in zip(angles, sites, strict=True):
        if not isinstance(angle, Affine) and not math.isfinite(angle):
            raise InputError(f"this gate's angle is {angle}", at)
    stream = iter(angles)
    gates = [
        Gate(name, wires, tuple(islice(stream, len(numbers))), at)
        for name, wires, numbers, at in first.operations
    ]
    return Circuit(
        site.path,
        first.width,
        gates,
        tuple(parameters),
        first.measurements,
        labels=label_names(first.labels),
    )


def fitted_text(family: Family) -> Circuit | None:
    """For QASM text. None where it has inputs of its own, or its angles are rounded."""
    if any(isinstance(angle, Affine) for step in family.first.operations for angle in step.angles):
        return None
    try:
        circuit = fitted_circuit(family)
    except UnsupportedError:
        return None
    return None if any(parameter.sources for parameter in circuit.parameters) else circuit


def used_parameters(circuit: Circuit) -> set[int]:
    angles = (angle for gate in circuit.gates for angle in gate.angles)
    used = {index for angle in angles if isinstance(angle, Affine) for index in angle.slopes}
    return used.union(*(parameter.sources for parameter in circuit.parameters))


def without_parameters(circuit: Circuit, dropped: set[int]) -> Circuit:
    if not dropped:
        return circuit
    kept = [index for index in range(len(circuit.parameters)) if index not in dropped]
    new = {old: position for position, old in enumerate(kept)}

    def renumbered(angle: Angle) -> Angle:
        if not isinstance(angle, Affine):
            return angle
        return Affine({new[index]: slope for index, slope in angle.slopes.items()}, angle.offset)

    return circuit._replace(
        gates=[gate._replace(angles=tuple(map(renumbered, gate.angles))) for gate in circuit.gates],
        parameters=tuple(
            parameter._replace(sources=tuple(new[source] for source in parameter.sources))
            for parameter in map(circuit.parameters.__getitem__, kept)
        ),
    )


def _angles(snapshot: Snapshot, names: Sequence[str], values: Sequence[float]) -> Vector:
    angles: list[Any] = [angle for step in snapshot.operations for angle in step.angles]
    if snapshot.symbols:
        named: Mapping[str, float] = dict(zip(names, values, strict=True))
        evaluate = adapter("qiskit").evaluate
        angles = [a if isinstance(a, float) else evaluate(a, named) for a in angles]
    return np.array(angles, dtype=float)


def _with_dropped_rotations(first: Snapshot, other: Snapshot) -> Snapshot:
    """Puts back the rotations by zero, which `qml.compile` and some authors leave out."""
    left = other.operations[::-1]
    steps = []
    for step in first.operations:
        if left and left[-1][:2] == step[:2]:
            steps.append(left.pop())
        elif step.angles:
            zeros = (0.0,) * len(step.angles)
            if not any(angle for _, angle in gate_type(step.name).steps(*zeros)):
                steps.append(step._replace(angles=zeros))
    return other._replace(operations=steps + left[::-1])


def _check_same_gates(first: Snapshot, other: Snapshot, site: Site) -> None:
    for ours, theirs in zip_longest(first.operations, other.operations):
        if ours is None or theirs is None or ours[:2] != theirs[:2]:
            raise UnsupportedError(_CHANGING, ours.site if ours else site)
    if [m[:2] for m in first.measurements] != [m[:2] for m in other.measurements]:
        raise UnsupportedError(_CHANGING, site)
