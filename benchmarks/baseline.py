"""The paper's L1 to L6 on the paper's stack: openqasm3, QNodes on lightning.qubit, and eigsh.

    python benchmarks/baseline.py [--l1 literal|count] FILE...

Each QASM file or PennyLane module needs a sidecar. Exit codes are those of `metamorphq check`.
Nothing here comes from metamorphq_ci, so that the two can be held against each other.
"""

import argparse
import operator
import re
import runpy
import sys
import tomllib
from collections.abc import Callable
from math import pi
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import openqasm3
import pennylane as qml
from openqasm3 import ast
from scipy.sparse.linalg import eigsh

TOLERANCE = 1e-6
GROUND_TOLERANCE = 0.01
MOST_DIAGONALISED = 16

GATES = {
    "h": qml.Hadamard,
    "x": qml.PauliX,
    "y": qml.PauliY,
    "z": qml.PauliZ,
    "s": qml.S,
    "t": qml.T,
    "sx": qml.SX,
    "cx": qml.CNOT,
    "cy": qml.CY,
    "cz": qml.CZ,
    "swap": qml.SWAP,
    "rx": qml.RX,
    "ry": qml.RY,
    "rz": qml.RZ,
    "p": qml.PhaseShift,
    "crx": qml.CRX,
    "cry": qml.CRY,
    "crz": qml.CRZ,
    "rzz": qml.IsingZZ,
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
TERM = re.compile(
    r"([-+\s]*)(\d[\d.]*(?:e[-+]?\d+)?)?[\s*(]*((?:[XYZI]\(?\d+[\s@*()]*)*)",
)

Spec = dict[str, Any]


class Gate(NamedTuple):
    kind: type
    angles: list[float]
    wires: list[int]


class Problem(NamedTuple):
    width: int
    gates_at: Callable[[float], list[Gate]]  # with every parameter at this one value
    hamiltonian: Any
    spec: Spec


def read_hamiltonian(text: str) -> Any:
    """Reads `0.5 * (Z(0) @ Z(1)) + ...` and `0.5 * Z0 Z1 - ...`."""
    coefficients, operators = [], []
    for signs, digits, factors in TERM.findall(text):
        if digits or factors:
            letters = re.findall(r"([XYZ])\(?(\d+)", factors)
            word = qml.pauli.PauliWord({int(wire): letter for letter, wire in letters})
            coefficients.append((-1) ** signs.count("-") * float(digits or 1))
            operators.append(word.operation(wire_order=[0]))
    return qml.Hamiltonian(coefficients, operators)


def value_of(node: ast.Expression, parameter: float) -> float:
    match node:
        case ast.Identifier():
            return pi if node.name in ("pi", "π") else parameter
        case ast.UnaryExpression():
            return -value_of(node.expression, parameter)
        case ast.BinaryExpression():
            sides = value_of(node.lhs, parameter), value_of(node.rhs, parameter)
            return ARITHMETIC[node.op.name](*sides)
    return node.value


def read_qasm(text: str, spec: Spec) -> Problem:
    """Flat calls of standard gates. In a file with no `input`, every angle is a parameter."""
    width, starts, calls, has_inputs = 0, {}, [], False
    for statement in openqasm3.parse(text).statements:
        match statement:
            case ast.QubitDeclaration():
                starts[statement.qubit.name] = width
                width += statement.size.value
            case ast.IODeclaration():
                has_inputs = True
            case ast.QuantumGate(modifiers=[]):
                wires = [starts[q.name.name] + q.indices[0][0].value for q in statement.qubits]
                calls.append((GATES[statement.name.name], statement.arguments, wires))
            case ast.Include() | ast.ClassicalDeclaration() | ast.QuantumMeasurementStatement():
                pass
            case _:
                raise ValueError(f"line {statement.span.start_line} is not a plain gate call")

    def gates_at(value: float) -> list[Gate]:
        return [
            Gate(kind, [value_of(node, value) if has_inputs else value for node in nodes], wires)
            for kind, nodes, wires in calls
        ]

    return Problem(width, gates_at, read_hamiltonian(spec["hamiltonian"]), spec)


def read_module(path: Path, spec: Spec) -> Problem:
    """`build_circuit` is a QNode or a quantum function of one array of `parameter-shape`."""
    circuit = runpy.run_path(str(path))["build_circuit"]
    record = qml.tape.make_qscript(getattr(circuit, "func", circuit))

    def gates_at(value: float) -> list[Gate]:
        tape = record(np.full(spec["parameter-shape"], value))
        [tape], _ = qml.transforms.decompose(tape, gate_set={*GATES.values(), qml.GlobalPhase})
        return [Gate(type(op), op.parameters, list(op.wires)) for op in tape.operations]

    tape = record(np.zeros(spec["parameter-shape"]))
    stated = spec.get("hamiltonian")
    hamiltonian = read_hamiltonian(stated) if stated else tape.measurements[0].obs
    return Problem(max(tape.wires) + 1, gates_at, hamiltonian, spec)


def read(path: Path) -> Problem:
    spec = tomllib.loads(path.with_suffix(".metamorphq.toml").read_text(encoding="utf-8"))
    if name := spec.get("hamiltonian-file"):
        spec["hamiltonian"] = (path.parent / name).read_text(encoding="utf-8")
    if path.suffix == ".py":
        return read_module(path, spec)
    return read_qasm(path.read_text(encoding="utf-8"), spec)


def parametrised(problem: Problem) -> list[int]:
    """The positions of the gates whose angle follows a parameter."""
    pairs = zip(problem.gates_at(0.0), problem.gates_at(1.0), strict=True)
    return [index for index, (zero, one) in enumerate(pairs) if zero.angles != one.angles]


def shifted(gates: list[Gate], index: int, shift: float) -> list[Gate]:
    gate = gates[index]
    return [*gates[:index], gate._replace(angles=[gate.angles[0] + shift]), *gates[index + 1 :]]


def breaks_structure(problem: Problem, *, literal: bool) -> bool:
    """L1. Read literally, any CNOT is a fault."""
    gates = problem.gates_at(0.0)
    if literal:
        return any(gate.kind is qml.CNOT for gate in gates)
    entanglers = sum(len(gate.wires) > 1 for gate in gates)
    return entanglers != problem.spec.get("entanglers", entanglers)


def broken_invariants(problem: Problem) -> list[str]:
    """L2 to L6. Their premises come from the spec, so that a fault cannot switch them off."""
    width, gates_at, hamiltonian, spec = problem
    terms = hamiltonian.pauli_rep
    start = spec.get("initial-state", {"qaoa": "plus", "hea": "zero"}.get(spec.get("ansatz")))
    has_parity = "y" not in spec.get("rotations", "y")
    step_zero = gates_at(0.0)

    @qml.qnode(qml.device("lightning.qubit", wires=width))
    def mean(gates: list[Gate], observable: Any = hamiltonian) -> Any:
        for kind, angles, wires in gates:
            kind(*angles, wires=wires)
        return qml.expval(observable)

    gaps = {}
    if has_parity:
        gaps["L2"] = mean(gates_at(pi / 4)) - mean(gates_at(-pi / 4))
    if start == "plus":
        gaps["L3"] = mean(step_zero, qml.sum(*map(qml.PauliX, range(width)))) - width
    if start in ("plus", "zero"):
        letters = {"X"} if start == "plus" else {"Z"}
        expected = sum(c for word, c in terms.items() if set(word.values()) <= letters)
        gaps["L4"] = mean(step_zero) - expected
    elif "initial-energy" in spec:
        gaps["L4"] = mean(step_zero) - spec["initial-energy"]
    if has_parity and all(set(word.values()) <= {"Z"} for word in terms):
        differences = [
            mean(shifted(step_zero, index, pi / 4)) - mean(shifted(step_zero, index, -pi / 4))
            for index in parametrised(problem)
        ]
        gaps["L5"] = max(map(abs, differences), default=0.0) / (pi / 2)
    broken = [rule for rule, gap in gaps.items() if abs(gap) > TOLERANCE]

    if "ground-energy" in spec and width <= MOST_DIAGONALISED:
        matrix = hamiltonian.sparse_matrix(wire_order=range(max(width, 2)))
        [lowest] = eigsh(matrix, k=1, which="SA", return_eigenvectors=False)
        if abs(lowest - spec["ground-energy"]) > GROUND_TOLERANCE:
            broken.append("L6")
    return broken


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--l1", choices=("literal", "count"), default="count")
    options = parser.parse_args()
    code = 0
    for path in options.files:
        try:
            problem = read(path)
        except Exception as error:
            print(f"{path}: cannot be read: {error!r}")
            code = 2
            continue
        broken = ["L1"] * breaks_structure(problem, literal=options.l1 == "literal")
        broken += broken_invariants(problem)
        print(f"{path}: {'breaks ' + ', '.join(broken) if broken else 'passes'}")
        code = max(code, int(bool(broken)))
    return code


if __name__ == "__main__":
    sys.exit(main())
