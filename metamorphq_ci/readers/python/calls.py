"""Calls a builder, and makes a snapshot of whichever form of circuit comes of it."""

import inspect
import re
import sys
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.python.arrays import Convert, unconverted
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.frameworks import Operation, Snapshot, adapter, is_a
from metamorphq_ci.readers.python.operators import is_operator
from metamorphq_ci.readers.python.shapes import shape_of

_ANGLE_NAME = re.compile(r"(\w+_)?(param(eter)?|weight|angle|theta|phi|gamma|beta|[θφγβ])s?_?\d*")
_SETTING_NAME = re.compile(
    r"(n|num)_\w+|n_?(qubits|wires|layers)|wires|qubits|graph|edges|depth|reps|hamiltonian|[GH]"
    r"|backend|dev|device"
)
_SETTING_TYPE = re.compile(r"(<class ')?(int|str|bool|\S*Graph)\b")
_LIST_TYPE = re.compile(r"(<class '|typing\.)?(list|tuple)\b", re.IGNORECASE)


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
        # Beside angles, weights that have values are likelier to be those of a graph.
        return {k: v for k, v in found.items() if not are_weights(k, v)} or found

    def possible_angles(self) -> list[str]:
        """Those whose defaults are real numbers, as against counts and wires."""
        return [
            name
            for name, slot in self.slots.items()
            if shape_of(slot.default) is not None
            if _ANGLE_NAME.fullmatch(name) or "." in repr(slot.default)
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


def are_weights(name: str, default: object) -> bool:
    return "weight" in name and shape_of(default) is not None


def unpair(result: object) -> tuple[object, object]:
    """The circuit among several values, and the Hamiltonian if just one of the rest can be it.

    Builders also return their parameters, shapes and devices. Any other result is given back.
    """
    items = list(result.values()) if isinstance(result, dict) else result
    if not isinstance(items, tuple | list) or len(items) < 2:
        return result, None
    # The second of a pair may be the Hamiltonian's text.
    likely = items[:1] if len(items) == 2 else items
    circuits = [item for item in items if _is_circuit(item)] or [
        item for item in likely if callable(item) or isinstance(item, str)
    ]
    if len(circuits) != 1:
        return result, None
    (circuit,) = circuits
    rest = [item for item in items if item is not circuit]
    operators = (
        rest if len(rest) == 1 and isinstance(rest[0], str) else [*filter(is_operator, rest)]
    )
    return circuit, operators[0] if len(operators) == 1 else None


def beside(circuit: Made, observable: object) -> Made:
    return circuit if observable is None else circuit._replace(observable=observable)


def snapshot(outcome: Outcome, site: Site, locator: Locator) -> Made:
    circuit, observable = unpair(outcome.result)
    if isinstance(circuit, str):
        return Text(circuit, observable)
    if _is_qiskit(circuit):
        return beside(adapter("qiskit").snapshot(circuit, site, locator), observable)
    recording = (
        adapter("pennylane").Recording(circuit) if _is_tape(circuit) else outcome.recording()
    )
    if recording is None:
        forms = "a QNode, quantum function, tape, QuantumCircuit or QASM text"
        found = "None" if circuit is None else f"a value of type {type(circuit).__name__}"
        raise InputError(f"build_circuit applies no gates and gives {found}, not {forms}", site)
    return beside(adapter("pennylane").snapshot(recording, site, locator), observable)


def _is_circuit(value: object) -> bool:
    return is_a(value, "pennylane", "QNode") or _is_tape(value) or _is_qiskit(value)


def _is_tape(value: object) -> bool:
    return is_a(value, "pennylane.tape", "QuantumScript")


def _is_qiskit(value: object) -> bool:
    return is_a(value, "qiskit", "QuantumCircuit")
