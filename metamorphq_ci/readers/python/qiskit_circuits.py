"""Reads a Qiskit circuit as gates of the gate table, each with the line that appended it."""

import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from qiskit.circuit import (
    AnnotatedOperation,
    CircuitInstruction,
    ControlFlowOp,
    ControlledGate,
    ControlModifier,
    InverseModifier,
    ParameterExpression,
    QuantumCircuit,
)
from qiskit.quantum_info import SparsePauliOp, Statevector

from metamorphq_ci.model.circuit import Measurement
from metamorphq_ci.model.gates import GATE_NAMES
from metamorphq_ci.model.hamiltonian import Hamiltonian, letter_at
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.site import Site, UnsupportedError
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.frameworks import (
    Operation,
    Snapshot,
    check_limit,
    inverse,
    pauli_rotation,
    replaced,
)

# Instructions live in Rust and take no attributes, so their circuit holds a chain of
# (earlier links, position, name, site). A copy of the circuit shares it safely.
_TRAIL = "_metamorphq_trail"
_SPELLINGS = {"mcx": "c3x", "c3sx": "c3sqrtx", "rcccx": "rc3x", "global_phase": "gphase"}
_WIDEST_MATRIX, _WIDEST_STATE = 9, 18  # qubits that Qiskit simulates in a moment


class _Link:
    __slots__ = ("earlier", "name", "position", "site")

    def __init__(self, circuit: Any, position: int, site: Site) -> None:
        self.earlier = getattr(circuit, _TRAIL, None)
        self.position, self.name, self.site = position, circuit.data[position].name, site
        setattr(circuit, _TRAIL, self)

    def __deepcopy__(self, _: object) -> "_Link":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # a long chain is too deep for pickle


@contextmanager
def watching(locator: Locator) -> Iterator[None]:
    plain_append, plain_compose = QuantumCircuit._append, QuantumCircuit.compose

    def append(circuit: Any, *arguments: Any, **keywords: Any) -> Any:
        result = plain_append(circuit, *arguments, **keywords)
        if locator.wanted and (site := locator.site_above(sys._getframe(1))):
            _Link(circuit, len(circuit.data) - 1, site)
        return result

    def compose(circuit: Any, other: Any, *arguments: Any, **keywords: Any) -> Any:
        here = locator.site_above(sys._getframe(1)) if locator.wanted else None
        if not here or not isinstance(other, QuantumCircuit):
            return plain_compose(circuit, other, *arguments, **keywords)
        sites, start = _sites(other, here), len(circuit.data)
        if keywords.get("front"):
            sites, start = sites + _sites(circuit, here), 0
        result = plain_compose(circuit, other, *arguments, **keywords)
        joined = circuit if result is None else result
        if len(joined.data) == start + len(sites):
            for position, site in enumerate(sites, start):
                _Link(joined, position, site)
        return result

    with replaced(QuantumCircuit, "_append", append), replaced(QuantumCircuit, "compose", compose):
        yield


def warm_up() -> None:
    """Does once, before forking, the imports that every module would repeat."""
    import qiskit.circuit.library  # noqa: F401


def snapshot(circuit: Any, site: Site, locator: Locator) -> Snapshot:
    limits = locator.project.limits
    locator.wanted = False
    check_limit(limits, "qubits", circuit.num_qubits, site)
    index = {qubit: position for position, qubit in enumerate(circuit.qubits)}
    operations: list[Operation] = []
    measurements = []
    touched: set[int] = set()
    for instruction, at in zip(circuit.data, _sites(circuit, site), strict=True):
        for step in _expand(instruction, tuple([index[q] for q in instruction.qubits]), at, limits):
            if step.name == "reset":
                if touched.intersection(step.wires):
                    raise UnsupportedError("a reset after a gate is not unitary", at)
            elif step.name == "measure":
                measurements.append(Measurement(step.wires[0], len(operations), at))
            elif step.wires:
                operations.append(step)
                touched.update(step.wires)
        check_limit(limits, "gates", len(operations), at)
    layout = tuple(circuit.layout.final_index_layout()) if circuit.layout else None
    symbols = tuple(parameter.name for parameter in circuit.parameters)
    width = circuit.num_qubits
    return Snapshot(operations, width, {}, tuple(measurements), None, layout, symbols, circuit)


def ideal_energy(
    circuit: Any, values: Mapping[str, float], hamiltonian: Hamiltonian
) -> float | None:
    """Statevector takes the exact exponential of a PauliEvolutionGate, not its product formula."""
    widest = max((gate.num_qubits for gate in _inexact_evolutions(circuit)), default=0)
    if not widest:
        return None
    if widest > _WIDEST_MATRIX or circuit.num_qubits > _WIDEST_STATE:
        return math.nan
    qubits = range(circuit.num_qubits)
    labels = ["".join(letter_at(pauli, q) for q in reversed(qubits)) for pauli in hamiltonian.terms]
    bound = circuit.assign_parameters({p: values[p.name] for p in circuit.parameters})
    bound.remove_final_measurements()
    if "measure" in bound.count_ops():
        return None
    operator = SparsePauliOp(labels, list(hamiltonian.terms.values()))
    return float(Statevector(bound).expectation_value(operator).real)


def _inexact_evolutions(circuit: Any) -> Iterator[Any]:
    for gate in (item.operation for item in circuit.data if not item.is_standard_gate()):
        if gate.name == "PauliEvolution":
            parts = gate.operator if isinstance(gate.operator, list) else [gate.operator]
            paulis = SparsePauliOp.sum(list(map(_as_paulis, parts))).paulis
            if len(paulis.commutes_with_all(paulis)) < len(paulis):
                yield gate
        elif (body := getattr(gate, "definition", None)) is not None:
            yield from _inexact_evolutions(body)


def _as_paulis(operator: Any) -> Any:
    is_paulis = isinstance(operator, SparsePauliOp)
    return operator if is_paulis else SparsePauliOp.from_sparse_observable(operator)


def evaluate(expression: Any, values: Mapping[str, float]) -> float:
    if expression.is_symbol():
        return values[expression.name]
    try:
        bound = expression.bind({symbol: values[symbol.name] for symbol in expression.parameters})
        return float(bound)
    except (ArithmeticError, RuntimeError, TypeError, ValueError):
        return math.nan


def _sites(circuit: Any, fallback: Site) -> list[Site]:
    links: dict[int, _Link] = {}
    link = getattr(circuit, _TRAIL, None)
    while link:
        links.setdefault(link.position, link)
        link = link.earlier
    names = [instruction.name for instruction in circuit.data]
    # Once instructions have been moved about, a wrong line is worse than the builder's own.
    if any(link.name != names[at] for at, link in links.items() if at < len(names)):
        links = {}
    return [links[at].site if at in links else fallback for at in range(len(names))]


def _angle(value: Any) -> Any:
    is_symbolic = isinstance(value, ParameterExpression) and value.parameters
    return value if is_symbolic else float(value)


def _expand(
    instruction: Any, wires: tuple[int, ...], site: Site, limits: Limits, depth: int = 0
) -> list[Operation]:
    check_limit(limits, "nesting", depth, site)
    name = _SPELLINGS.get(instruction.name, instruction.name)
    if instruction.is_standard_gate() and name in GATE_NAMES:
        return [Operation(name, wires, tuple(map(_angle, instruction.params)), site)]
    if instruction.is_directive() or name == "delay":
        return []
    if name in ("measure", "reset"):
        return [Operation(name, wires, (), site)]

    def inner(part: Any, on: tuple[int, ...]) -> list[Operation]:
        return _expand(CircuitInstruction(part), on, site, limits, depth + 1)

    gate = instruction.operation
    if isinstance(gate, AnnotatedOperation):
        return _modified(gate, inner(gate.base_op, wires[-gate.base_op.num_qubits :]), wires, site)
    if isinstance(gate, ControlledGate) and _is_plainly_controlled(gate):
        count = gate.num_ctrl_qubits
        return _controlled(inner(gate.base_gate, wires[count:]), wires[:count], gate.ctrl_state)
    if name == "PauliEvolution" and hasattr(gate.synthesis, "expand"):
        terms = gate.synthesis.expand(gate)
        if all(set(word) <= set("IXYZ") for word, _, _ in terms):
            return [
                pauli_rotation(word, [wires[q] for q in qubits], _angle(angle), site)
                for word, qubits, angle in terms
            ]

    steps = []
    for body in _bodies(gate, site):
        index = dict(zip(body.qubits, wires, strict=True))
        steps.append(Operation("gphase", (), (_angle(body.global_phase),), site))
        for part, at in zip(body.data, _sites(body, site), strict=True):
            steps += _expand(part, tuple([index[q] for q in part.qubits]), at, limits, depth + 1)
            check_limit(limits, "gates", len(steps), site)
    return [step for step in steps if step.wires or step.angles != (0.0,)]


def _bodies(gate: Any, site: Site) -> Iterator[Any]:
    """The circuits that an instruction stands for, in order."""
    if not isinstance(gate, ControlFlowOp):
        body = gate.to_circuit() if gate.name == "clifford" else getattr(gate, "definition", None)
        if body is None:
            raise UnsupportedError(f"{gate.name} cannot be written as unitary gates", site)
        yield body
    elif gate.name == "box":
        yield gate.body
    elif gate.name == "for_loop":
        steps, counter, body = gate.params
        for step in steps:
            yield body if counter is None else body.assign_parameters({counter: step}, strict=False)
    else:
        raise UnsupportedError(f"{gate.name} depends on a measurement, so is not unitary", site)


def _is_plainly_controlled(gate: Any) -> bool:
    """False where the base gate does not tell all: with ancillas, or the phase of CUGate."""
    base = gate.base_gate
    return bool(
        CircuitInstruction(base).is_standard_gate()
        and gate.num_qubits == gate.num_ctrl_qubits + base.num_qubits
        and len(gate.params) == len(base.params)
    )


def _controlled(steps: list[Operation], controls: tuple[int, ...], state: int) -> list[Operation]:
    values = [bool(state >> position & 1) for position in range(len(controls))]
    return [step.controlled(controls, values) for step in steps]


def _modified(
    gate: Any, steps: list[Operation], wires: tuple[int, ...], site: Site
) -> list[Operation]:
    end = len(wires) - gate.base_op.num_qubits
    for modifier in gate.modifiers:
        if isinstance(modifier, InverseModifier):
            steps = inverse(steps)
        elif isinstance(modifier, ControlModifier):
            start = end - modifier.num_ctrl_qubits
            steps, end = _controlled(steps, wires[start:end], modifier.ctrl_state), start
        elif float(modifier.power).is_integer():
            steps = (steps if modifier.power > 0 else inverse(steps)) * abs(int(modifier.power))
        else:
            raise UnsupportedError("a fractional power of a gate cannot be modelled", site)
    return steps
