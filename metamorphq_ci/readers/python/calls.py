"""Calls a builder, and makes a snapshot of whichever form of circuit comes of it."""

import inspect
import re
import sys
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.python.arrays import Convert, unconverted
from metamorphq_ci.readers.python.bundles import Spare, is_qiskit, is_tape, unpair
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.frameworks import Operation, Snapshot, adapter
from metamorphq_ci.readers.python.shapes import leaves, shape_of

_ANGLE_NAME = re.compile(r"(\w+_)?(param(eter)?|weight|angle|theta|phi|gamma|beta|[θφγβ])s?_?\d*")
_SETTING_NAME = re.compile(
    r"(n|num)_\w+|n_?(qubits|wires|layers)|wires|qubits|graph|edges|depth|reps|hamiltonian|[GH]"
    r"|backend|dev|device"
)
_SETTING_TYPE = re.compile(r"(<class ')?(int|str|bool|\S*Graph)\b")
_LIST_TYPE = re.compile(r"(<class '|typing\.)?(list|tuple)\b", re.IGNORECASE)
_MOST_DOUBTFUL = 256  # numbers in a default that is tried as angles


class Text(NamedTuple):
    qasm: str
    observable: object = None
    labels: Mapping[Hashable, int] = {}


Made = Snapshot | Text


class Outcome(NamedTuple):
    result: object
    recording: Callable[[], object] = lambda: None  # of what PennyLane queued meanwhile


class Builder:
    """A function or QNode, with those of the spec's `arguments` that it takes."""

    def __init__(
        self, function: Any, arguments: Mapping[str, object], site: Site, locator: Locator
    ) -> None:
        self.function = function
        self.site = site
        self.locator = locator
        self.convert: Convert = unconverted
        self.signature = inspect.signature(function)
        declared = self.signature.parameters
        takes_any = any(slot.kind is slot.VAR_KEYWORD for slot in declared.values())
        self.given = {
            key: value for key, value in arguments.items() if takes_any or key in declared
        }
        # The arguments that could hold the parameters.
        self.slots = {
            name: slot
            for name, slot in declared.items()
            if name not in self.given and slot.kind is not slot.VAR_KEYWORD
        }

    def required(self) -> list[str]:
        """Those with no default, which must be parameters, since the spec does not give them."""
        names = [name for name, slot in self.slots.items() if slot.default is slot.empty]
        for name in names:
            if _SETTING_NAME.fullmatch(name) or _SETTING_TYPE.match(self.annotation(name)):
                advice = f"give it in the spec, as `arguments = {{ {name} = ... }}`"
                raise InputError(f"build_circuit needs `{name}`: {advice}", self.site)
        return names

    def angle_defaults(self) -> dict[str, object]:
        found = {
            name: slot.default for name, slot in self.slots.items() if _ANGLE_NAME.fullmatch(name)
        }
        return {name: found[name] for name in found if not self.has_weights(name)} or found

    def has_weights(self, name: str) -> bool:
        """Whether its default may be a graph's weights as well as a circuit's."""
        is_named = "weight" in name and _ANGLE_NAME.fullmatch(name)
        return bool(is_named) and shape_of(self.slots[name].default) is not None

    def possible_angles(self) -> list[str]:
        """Those whose defaults are a few real numbers, as against counts, wires and data."""
        return [
            name
            for name, slot in self.slots.items()
            if (shape := shape_of(slot.default)) is not None
            if _ANGLE_NAME.fullmatch(name) or "." in repr(slot.default)
            if sum(1 for _ in leaves({name: shape})) <= _MOST_DOUBTFUL
        ]

    def namespace(self) -> Mapping[str, object]:
        return getattr(inspect.unwrap(self.function), "__globals__", {})

    def annotation(self, name: str) -> str:
        return str(self.slots[name].annotation)

    def run(self, values: Mapping[str, Any], with_sites: bool = True) -> Outcome:
        bound = self.signature.bind_partial(**self.given)
        for name, value in values.items():
            wants_list = isinstance(value, np.ndarray) and _LIST_TYPE.match(self.annotation(name))
            bound.arguments[name] = self.convert(value.tolist() if wants_list else value)

        def call() -> object:
            return self.function(*bound.args, **bound.kwargs)

        self.locator.wanted = with_sites
        if "pennylane" not in sys.modules:
            result = call()
            if "pennylane" not in sys.modules:  # else the builder imported it, unrecorded
                return Outcome(result)
        return Outcome(*adapter("pennylane").record(call, self.convert, self.site))

    def snapshot(self, values: Mapping[str, Any], with_sites: bool = True) -> Made:
        outcome = self.run(values, with_sites)
        inner, observable = unpair(outcome.result)
        if not callable(inner):
            return snapshot(outcome, self.site, self.locator)
        closure = Builder(inner, {}, self.site, self.locator)
        if closure.required():
            names = ", ".join(f"`{name}`" for name in values)
            what = "build_circuit returns a function of the parameters"
            raise InputError(f"{what}, so the spec's `arguments` must give {names}", self.site)
        return beside(closure.snapshot({}, with_sites), observable)

    def parsed(self, made: Made) -> Snapshot:
        if isinstance(made, Snapshot):
            return made
        from metamorphq_ci.readers.python.texts import returned_qasm

        circuit = returned_qasm(made.qasm, self.site, self.locator.project, {})
        steps = [Operation(*gate) for gate in circuit.gates]
        return Snapshot(steps, circuit.width, {}, circuit.measurements, made.observable)


def beside(circuit: Made, observable: object) -> Made:
    if isinstance(observable, Spare):
        observable = observable.operator if circuit.observable is None else None
    return circuit if observable is None else circuit._replace(observable=observable)


def snapshot(outcome: Outcome, site: Site, locator: Locator) -> Made:
    circuit, observable = unpair(outcome.result)
    if isinstance(circuit, str):
        return beside(Text(circuit), observable)
    if is_qiskit(circuit):
        return beside(adapter("qiskit").snapshot(circuit, site, locator), observable)
    recording = adapter("pennylane").Recording(circuit) if is_tape(circuit) else outcome.recording()
    if recording is None:
        forms = "a QNode, quantum function, tape, QuantumCircuit or QASM text"
        found = "None" if circuit is None else f"a value of type {type(circuit).__name__}"
        raise InputError(f"build_circuit applies no gates and gives {found}, not {forms}", site)
    return beside(adapter("pennylane").snapshot(recording, site, locator), observable)
