"""Picks the circuit and its Hamiltonian from among several values that a builder returns."""

import re
from typing import NamedTuple

from metamorphq_ci.readers.python.frameworks import is_a
from metamorphq_ci.readers.python.operators import is_operator

_HAMILTONIAN_KEY = re.compile(r"(cost_)?(hamiltonian|h)|cost(_op(erator)?)?|observable", re.I)
_PAULI_FACTOR = re.compile(r"[XYZ][\d(_\[]|[IXYZ]+['\"]")
_PAULI_LABEL = re.compile(r"[IXYZ][IXYZ\d ]*")


class Spare(NamedTuple):
    """Stands in only where the circuit measures nothing itself, since it may be anything."""

    operator: object  # a tuple, if there are several


def unpair(result: object) -> tuple[object, object]:
    """The circuit among several values, and what may be its Hamiltonian.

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
    operators = tuple(item for item in items if item is not circuit and _may_be_operator(item))
    if isinstance(result, dict):
        named = (item for key, item in result.items() if _HAMILTONIAN_KEY.fullmatch(str(key)))
        operators = tuple(item for item in named if _may_be_operator(item)) or operators
    elif len(items) == 2:
        other = items[items[0] is circuit]
        return circuit, other if operators or isinstance(other, str) else None
    return circuit, Spare(operators if operators[1:] else operators[0]) if operators else None


def _may_be_operator(value: object) -> bool:
    """Also in forms that cannot be read, so that those are refused and not overlooked."""
    if isinstance(value, str):
        return bool(_PAULI_FACTOR.search(value))
    if isinstance(value, dict) and value and all(_PAULI_LABEL.fullmatch(str(k)) for k in value):
        return True
    if isinstance(value, list | tuple) and any(map(is_operator, value)):
        return True
    return is_operator(value) or "complex" in str(getattr(value, "dtype", ""))


def _is_circuit(value: object) -> bool:
    return is_a(value, "pennylane", "QNode") or is_tape(value) or is_qiskit(value)


def is_tape(value: object) -> bool:
    return is_a(value, "pennylane.tape", "QuantumScript")


def is_qiskit(value: object) -> bool:
    return is_a(value, "qiskit", "QuantumCircuit")
