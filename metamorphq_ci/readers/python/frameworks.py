"""What the adapters for PennyLane and Qiskit share. Neither is imported until the user does."""

import importlib
import sys
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any, NamedTuple

from metamorphq_ci.model.circuit import Measurement
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.python.frames import Locator

FRAMEWORKS = ("pennylane", "qiskit")


class Operation(NamedTuple):
    """A gate of the gate table, before its angles are known as functions of the parameters."""

    name: str
    wires: tuple[Any, ...]
    angles: tuple[Any, ...]  # floats, or Qiskit's expressions
    site: Site

    def controlled(self, wires: tuple[Any, ...], values: list[bool]) -> "Operation":
        modifiers = "".join("ctrl@" if value else "negctrl@" for value in values)
        return self._replace(name=modifiers + self.name, wires=wires + self.wires)


class Snapshot(NamedTuple):
    """The circuit that one call of the builder made."""

    operations: list[Operation]
    width: int
    labels: dict[Hashable, int]  # the wires that are not their own index
    measurements: tuple[Measurement, ...]
    observable: object = None
    layout: tuple[int, ...] | None = None
    symbols: tuple[str, ...] = ()  # Qiskit's own parameters
    source: object = None  # the Qiskit circuit itself
    device_order: tuple[int, ...] = ()  # the qubits as PennyLane's device lists them


def adapter(framework: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{framework}_circuits")


def is_a(value: object, module: str, name: str) -> bool:
    """`isinstance`, for a class whose module may not be imported or installed."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


@contextmanager
def watching(locator: Locator) -> Iterator[None]:
    """Notes the user's line on each gate that is made meanwhile."""
    with ExitStack() as stack:
        if "jax" in sys.modules:
            stack.enter_context(sys.modules["jax"].disable_jit())
        for name in FRAMEWORKS:
            if name in sys.modules:
                stack.enter_context(adapter(name).watching(locator))
        yield


@contextmanager
def replaced(owner: object, name: str, substitute: object) -> Iterator[None]:
    original = vars(owner)[name]
    setattr(owner, name, substitute)
    try:
        yield
    finally:
        setattr(owner, name, original)


def inverse(operations: list[Operation]) -> list[Operation]:
    return [step._replace(name=f"inv@{step.name}") for step in reversed(operations)]


def pauli_rotation(word: str, wires: Any, angle: Any, site: Site) -> Operation:
    letters = {wire: letter for wire, letter in zip(wires, word, strict=True) if letter != "I"}
    if not letters:
        return Operation("gphase", (), (angle / -2,), site)
    return Operation(f"pauli:{''.join(letters.values())}", tuple(letters), (angle,), site)


def check_limit(limits: Limits, field: str, count: int, site: Site) -> None:
    if count > getattr(limits, field):
        what = "gates are nested too deeply" if field == "nesting" else f"too many {field}"
        raise InputError(limits.refusal(field, what), site)
