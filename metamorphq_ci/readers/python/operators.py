"""Turns PennyLane's, Qiskit's and OpenFermion's operators into a Hamiltonian."""

import cmath
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping
from numbers import Integral, Number
from typing import Any

import numpy as np

from metamorphq_ci.model.hamiltonian import Hamiltonian, Pauli, pauli_text
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.precision import EXACT, SINGLE
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.readers.python.frameworks import check_limit, is_a

_Term = tuple[Iterable[tuple[Any, str]], Any]  # wires with their letters, and the coefficient

_LARGEST_MATRIX = 10  # qubits


def to_hamiltonian(
    operator: Any, labels: Mapping[Hashable, int], site: Site, limits: Limits
) -> Hamiltonian:
    sums: dict[Pauli, complex] = {}
    for factors, coefficient in _terms(operator, site):
        x = z = 0
        for wire, letter in factors:
            if letter != "I":
                qubit = qubit_of(wire, labels, site)
                check_limit(limits, "qubits", qubit + 1, site)
                x |= (letter in "XY") << qubit
                z |= (letter in "YZ") << qubit
        sums[x, z] = sums.get((x, z), 0) + _number(coefficient, site)
        check_limit(limits, "terms", len(sums), site)
    noise = 1e-9 * max(map(abs, sums.values()), default=0)
    for pauli, total in sums.items():
        if abs(total.imag) > noise:
            what = f"{pauli_text(pauli)} has the coefficient {total:g}"
            raise InputError(f"the Hamiltonian is not Hermitian: {what}", site)
    terms = {pauli: total.real for pauli, total in sums.items()}
    return Hamiltonian(terms, SINGLE if any(map(_is_single, terms.values())) else EXACT)


def _is_single(number: float) -> bool:
    """Whether it is a float32's rounding of a decimal, as against a round number such as 0.5."""
    return abs(number) < 2**24 and float(np.float32(number)) == number != float(f"{number:.9g}")


def qubit_of(wire: Any, labels: Mapping[Hashable, int], site: Site) -> int:
    if isinstance(wire, Hashable) and wire in labels:
        return labels[wire]
    if isinstance(wire, Integral) and int(wire) >= 0 and wire not in labels.values():
        return int(wire)
    raise InputError(f"the circuit has no wire {wire!r}", site)


def is_operator(value: object) -> bool:
    return (
        any(hasattr(value, mark) for mark in ("to_sparse_list", "pauli_rep", "terms"))
        or is_a(value, "qiskit.quantum_info", "Pauli")
        or is_label_list(value)
    )


def is_label_list(value: object) -> bool:
    """Whether it is what SparsePauliOp.from_list or from_sparse_list takes."""
    return (
        isinstance(value, list | tuple)
        and bool(value)
        and all(
            isinstance(row, list | tuple)
            and len(row) in (2, 3)
            and isinstance(row[0], str)
            and set(row[0]) <= set("IXYZ")
            and isinstance(row[-1], Number)
            for row in value
        )
    )


def _number(coefficient: Any, site: Site) -> complex:
    try:
        number = complex(coefficient)
    except (TypeError, ValueError):
        number = cmath.nan
    if not cmath.isfinite(number):
        raise InputError(f"the Hamiltonian's coefficient {coefficient} is not a number", site)
    return number


def _terms(operator: Any, site: Site) -> Iterator[_Term]:
    if is_a(operator, "qiskit.quantum_info", "Pauli"):
        operator = sys.modules["qiskit.quantum_info"].SparsePauliOp(operator)
    elif is_a(operator, "qiskit.quantum_info", "SparseObservable"):
        operator = operator.as_paulis()
    if hasattr(operator, "to_sparse_list"):
        yield from _terms(operator.to_sparse_list() or [("", 0)], site)
    elif is_label_list(operator):
        for label, *qubits, coefficient in operator:
            # A dense label has qubit 0 on the right.
            wires = qubits[0] if qubits else range(len(label) - 1, -1, -1)
            yield zip(wires, label, strict=True), coefficient
    elif hasattr(operator, "pauli_rep"):
        yield from _pennylane_terms(operator, site)
    elif isinstance(terms := getattr(operator, "terms", None), dict) and all(
        letter in ("X", "Y", "Z") for factors in terms for _, letter in factors
    ):
        yield from terms.items()
    elif isinstance(operator, tuple) and any(map(is_operator, operator)):
        what = "several operators come with the circuit"
        raise UnsupportedError(f"{what}: return only one, or state `hamiltonian`", site)
    else:
        kind = type(operator).__name__
        raise UnsupportedError(f"a value of type {kind} cannot be read as a Pauli sum", site)


def _pennylane_terms(operator: Any, site: Site) -> Iterator[_Term]:
    import pennylane as qml

    if isinstance(operator, qml.ops.Sum):
        # A sum's own `pauli_rep` loses the terms whose coefficient is zero.
        for part in operator.operands:
            yield from _pennylane_terms(part, site)
        return
    sentence = operator.pauli_rep
    if sentence is None:
        if len(operator.wires) > _LARGEST_MATRIX:
            what = f"{operator.name} on more than {_LARGEST_MATRIX} wires"
            raise UnsupportedError(f"{what} is not written out as a Pauli sum", site)
        with qml.QueuingManager.stop_recording():
            sentence = qml.pauli_decompose(
                qml.matrix(operator), wire_order=operator.wires, pauli=True, check_hermitian=False
            )
    for word, coefficient in sentence.items():
        yield word.items(), coefficient
