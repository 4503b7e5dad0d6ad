"""Gets a tape out of PennyLane code without executing it, and reads the tape."""

import math
import re
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml

from metamorphq_ci.model.circuit import Measurement
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.readers.python.arrays import Convert
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.frameworks import Operation, Snapshot, check_limit, replaced
from metamorphq_ci.readers.python.pennylane_gates import SITE, Expander

_NUMBER = re.compile(r"\d+")
_LOCAL_DEVICES = ("default.", "lightning.qubit", "null.", "reference.")
# What a QNode seems to return. If the builder returns another number, its cost is not the expval.
_ENERGY = np.float64(np.float32(0.318309886))


class Recording(NamedTuple):
    tape: Any
    qnode: Any = None
    is_cost: bool = True


@contextmanager
def watching(locator: Locator) -> Iterator[None]:
    queue = qml.QueuingManager.append

    def append(item: Any, **details: Any) -> None:
        if locator.wanted and (site := locator.site_above(sys._getframe(1))):
            vars(item)[SITE] = site
        queue(item, **details)

    with replaced(qml.QueuingManager, "append", staticmethod(append)):
        yield


@contextmanager
def local_devices() -> Iterator[None]:
    """A simulator stands in for any other device, whose very creation may log in to a service."""
    make = qml.device

    def device(name: str, *arguments: Any, **options: Any) -> Any:
        if name.startswith(_LOCAL_DEVICES):
            return make(name, *arguments, **options)
        kept = {key: options[key] for key in ("wires", "shots") if key in options}
        return make("default.qubit", *arguments[:1], **kept)

    with replaced(qml, "device", device):
        yield


def warm_up() -> None:
    """Does once, before forking, the imports and look-ups that every module would repeat."""
    for name in ("default.qubit", "lightning.qubit"):
        qnode = qml.QNode(lambda: qml.expval(qml.Z(0) + 0.5 * qml.X(1)), qml.device(name, wires=2))
        qnode.construct((), {})


def record(
    call: Callable[[], object], convert: Convert, site: Site
) -> tuple[object, Callable[[], Recording | None]]:
    """What `call` returns, and a way to get the circuit that it queued or tried to execute."""
    runs: list[Recording] = []

    def run_qnode(qnode: Any, *arguments: Any, **keywords: Any) -> object:
        runs.append(Recording(qnode.construct(arguments, keywords), qnode))
        return convert(_pretended_result(runs[-1].tape))

    def execute(tapes: Any, *_: Any, **__: Any) -> object:
        runs.extend(map(Recording, tapes))
        return convert(tuple(map(_pretended_result, tapes)))

    with (
        replaced(qml.QNode, "__call__", run_qnode),
        replaced(qml, "execute", execute),
        qml.queuing.AnnotatedQueue() as queue,
    ):
        result = call()

    def recording() -> Recording | None:
        # A sum that is measured term by term runs one circuit many times.
        if any(run.tape.operations != runs[0].tape.operations for run in runs[1:]):
            raise UnsupportedError(f"build_circuit runs {len(runs)} circuits, not one", site)
        if runs:
            return runs[0]._replace(is_cost=len(runs) == 1 and _is_energy(result))
        return Recording(qml.tape.QuantumScript.from_queue(queue)) if queue else None

    return result, recording


def snapshot(recording: Recording, site: Site, locator: Locator) -> Snapshot:
    limits = locator.project.limits
    with qml.QueuingManager.stop_recording():
        tape, observable = _transformed(recording, site)
        locator.wanted = False
        expander = Expander(limits)
        operations: list[Operation] = []
        measured: list[tuple[Hashable, int, Site]] = []
        for item in tape.operations:
            item_site = getattr(item, SITE, site)
            if isinstance(item, qml.ops.MidMeasure):
                if item.reset or item.postselect is not None:
                    what = "a measurement that resets or postselects cannot be modelled"
                    raise UnsupportedError(what, item_site)
                measured.append((item.wires[0], len(operations), item_site))
            else:
                steps = expander.expand_next(item, item_site)
                operations += (step for step in steps if step.wires)
                check_limit(limits, "gates", len(operations), item_site)

    declared = recording.qnode.device.wires if recording.qnode else None
    if declared:
        _check_wires(tape, set(declared), site)
    used = [*dict.fromkeys([*tape.wires, *(wire for step in operations for wire in step.wires)])]
    index = _indices(list(dict.fromkeys([*(declared or ()), *_in_series(used)])))
    width = max(index.values(), default=-1) + 1
    check_limit(limits, "qubits", width, site)
    return Snapshot(
        [
            Operation(name, tuple([index[wire] for wire in on]), angles, at)
            for name, on, angles, at in operations
        ],
        width,
        {wire: qubit for wire, qubit in index.items() if wire != qubit},
        tuple(Measurement(index[wire], position, at) for wire, position, at in measured),
        observable if recording.is_cost else None,
        device_order=tuple(index[wire] for wire in declared or ()),
    )


def _pretended_result(tape: Any) -> object:
    def pretended(measurement: Any) -> object:
        if isinstance(measurement, qml.measurements.CountsMP):
            return {"0" * len(measurement.wires or tape.wires): 1}
        shape = measurement.shape(tape.shots.total_shots, len(tape.wires))
        return np.broadcast_to(_ENERGY, shape) if shape else _ENERGY

    results = tuple(map(pretended, tape.measurements))
    return results[0] if len(results) == 1 else results


def _is_energy(result: Any) -> bool:
    if hasattr(result, "tolist") and math.prod(result.shape) == 1:
        result = result.tolist()
    if isinstance(result, list | tuple):
        return len(result) == 1 and _is_energy(result[0])
    return isinstance(result, float) and result == _ENERGY


def _expval(tape: Any) -> object:
    match tape.measurements:
        case [qml.measurements.ExpectationMP() as only]:
            return only.obs
    return None


def _transformed(recording: Recording, site: Site) -> tuple[Any, object]:
    """The tape after the QNode's transforms, and the observable whose expval the QNode returns."""
    tape, qnode, _ = recording
    if not (qnode and qnode.compile_pipeline):
        return tape, _expval(tape)
    tapes, combine = qnode.compile_pipeline((tape,))
    if len(tapes) == 1 and _expval(tapes[0]) is not None and _is_energy(combine((_ENERGY,))):
        return tapes[0], _expval(tapes[0])
    if not tapes or any(other.operations != tapes[0].operations for other in tapes[1:]):
        raise UnsupportedError(f"the QNode's transforms make {len(tapes)} different circuits", site)
    # Measuring a sum term by term leaves the circuit and the sum as they were.
    split = all(
        step.tape_transform.__name__.startswith("split_") for step in qnode.compile_pipeline
    )
    return tapes[0], _expval(tape) if split else None


def _check_wires(tape: Any, declared: set[Hashable], site: Site) -> None:
    if not declared.issuperset(tape.wires):
        for item in tape:
            for wire in item.wires:
                if wire not in declared:
                    raise InputError(f"the device has no wire {wire!r}", getattr(item, SITE, site))


def _indices(wires: list[Any]) -> dict[Hashable, int]:
    """An integer is its own index. Other labels take the free indices, in order."""
    index: dict[Hashable, int] = {w: int(w) for w in wires if isinstance(w, Integral) and w >= 0}  # type: ignore[operator]
    free = (qubit for qubit in range(2 * len(wires)) if qubit not in index)
    return index | dict(zip([wire for wire in wires if wire not in index], free, strict=False))


def _in_series(labels: list[Any]) -> list[Any]:
    """Sorts `a`, `b` and `q2`, `q10`. Labels of several stems keep the order of the stems."""
    if all(len(str(label)) == 1 for label in labels):
        return sorted(labels, key=str)
    stems: dict[str, int] = {}

    def place(label: object) -> tuple[int, list[int]]:
        stem = stems.setdefault(_NUMBER.sub("", str(label)), len(stems))
        return stem, [int(number) for number in _NUMBER.findall(str(label))]

    return sorted(labels, key=place)
