"""Kinds of fault that people have reported, each in QASM and in Python, beside its correct twin."""

from math import cos
from typing import NamedTuple

import pytest
from support import checked, keys, write_case

PENNYLANE = {
    "h": "Hadamard",
    "x": "PauliX",
    "cx": "CNOT",
    "swap": "SWAP",
    "rx": "RX",
    "ry": "RY",
    "rz": "RZ",
    "rzz": "IsingZZ",
    "xy": "IsingXY",
    "measure": "measure",
}
EDGES = {(0, 1): 0.5, (1, 2): 0.75, (2, 3): 1.25, (0, 2): -0.4}
FIELDS = {(0,): 0.3, (3,): -0.6}
PLUS = [("h", None, (qubit,)) for qubit in range(4)]


def text_of(weights, shift=0):
    return " + ".join(f"{w} * {' '.join(f'Z{q + shift}' for q in s)}" for s, w in weights.items())


def qaoa(weights=EDGES | FIELDS, start=PLUS, shift=0):
    layers = [("r" + "z" * len(qubits), f"{2 * w} * t[0]", qubits) for qubits, w in weights.items()]
    layers += [("rx", "2 * t[1]", (qubit,)) for qubit in range(4)]
    return start + [(name, angle, tuple(q + shift for q in qs)) for name, angle, qs in layers]


def excitations(occupied=(0, 1)):
    flips = [("x", None, (qubit,)) for qubit in occupied]
    return [*flips, ("xy", "t[0]", (0, 2)), ("xy", "t[1]", (1, 3))]


def chain(order):
    return [("ry", f"t[{index}]", (qubit,)) for qubit, index in enumerate(order)]


QAOA = {"ansatz": "qaoa", "hamiltonian": text_of(EDGES | FIELDS)}
ORBITALS = "0.17 * Z0 + 0.17 * Z1 - 0.22 * Z2 - 0.22 * Z3 + 0.05 * (X0 X2 + Y0 Y2 + X1 X3 + Y1 Y3)"
MOLECULE = {"hamiltonian": f"0.7 + {ORBITALS}", "initial-energy": -0.08, "particles": 2}
GROUND = 0.7 - 2 * (0.39**2 + 0.1**2) ** 0.5
QUBO = {"objective": "x0 + 3*x1 - 4*x0*x1", "hamiltonian": "0.5 * Z0 - 0.5 * Z1 - Z0 Z1"}
VALUES = [0.1 + 0.25 * index for index in range(11)]
TRAINED = {
    "hamiltonian": " + ".join(f"{qubit + 1} * Z{qubit}" for qubit in range(11)),
    "parameters": {"t": VALUES},
    "energy": sum((qubit + 1) * cos(value) for qubit, value in enumerate(VALUES)),
}


class Kind(NamedTuple):
    rules: str  # the one that reports it, then others that it must trip
    phrase: str
    correct: tuple
    faulty: tuple


KINDS = {
    "mirrored_qubits": Kind(
        "L7",
        "qubit order is reversed",
        (qaoa(), QAOA),
        (qaoa({tuple(3 - q for q in s): w for s, w in (EDGES | FIELDS).items()}), QAOA),
    ),
    "couplings_off_by_two": Kind(
        "L7",
        "one-qubit terms turn by twice",
        (qaoa(), QAOA),
        (qaoa({edge: weight / 2 for edge, weight in EDGES.items()} | FIELDS), QAOA),
    ),
    "ignored_weights": Kind(
        "L7", "weights are ignored", (qaoa(), QAOA), (qaoa(dict.fromkeys(EDGES | FIELDS, 1)), QAOA)
    ),
    "repeated_term_overwritten": Kind(
        "L7",
        "expected 1.5 * t[0]",
        (
            qaoa(EDGES | FIELDS | {(0, 1): 0.75}),
            QAOA | {"hamiltonian": QAOA["hamiltonian"] + " + 0.25 * Z0 Z1"},
        ),
        (
            qaoa(EDGES | FIELDS | {(0, 1): 0.25}),
            QAOA | {"hamiltonian": QAOA["hamiltonian"] + " + 0.25 * Z0 Z1"},
        ),
    ),
    "observable_not_remapped": Kind(
        "L3 L7 L12",
        "qubit 0 is not in |+>",
        ([*qaoa(), ("swap", None, (0, 4))], QAOA | {"layout": [4, 1, 2, 3]}),
        ([*qaoa(), ("swap", None, (0, 4))], QAOA),
    ),
    "hadamards_on_the_first_qubits": Kind(
        "L3",
        "qubit 4 is not in |+>",
        (
            qaoa(start=[*PLUS[1:], ("h", None, (4,))], shift=1),
            QAOA | {"hamiltonian": text_of(EDGES | FIELDS, 1)},
        ),
        (qaoa(shift=1), QAOA | {"hamiltonian": text_of(EDGES | FIELDS, 1)}),
    ),
    "hadamards_on_a_custom_start": Kind(
        "L3",
        "not in the claimed state",
        (qaoa(start=excitations()[:2]), QAOA | {"initial-state": "1100"}),
        (qaoa(start=excitations()[:2] + PLUS), QAOA | {"initial-state": "1100"}),
    ),
    "flips_applied_twice": Kind(
        "L3 L9",
        "applied twice",
        (excitations(), MOLECULE | {"initial-state": "1100"}),
        (excitations((0, 1, 0, 1)), MOLECULE | {"initial-state": "1100"}),
    ),
    "blocked_spin_order": Kind(
        "L4", "interleaves", (excitations(), MOLECULE), (excitations((0, 2)), MOLECULE)
    ),
    "nuclear_repulsion_left_out": Kind(
        "L4 L6",
        "lacks a constant of 0.7",
        (excitations(), MOLECULE | {"ground-energy": GROUND}),
        (excitations(), MOLECULE | {"ground-energy": GROUND, "hamiltonian": ORBITALS}),
    ),
    "lowest_state_has_another_count": Kind(
        "L6",
        "state `particles = 1`",
        (excitations((0,)), {"hamiltonian": ORBITALS, "particles": 1, "ground-energy": -0.452616}),
        (excitations((0,)), {"hamiltonian": ORBITALS, "ground-energy": -0.452616}),
    ),
    "labels_in_the_wrong_order": Kind(
        "L11",
        "qubit order is reversed",
        (chain([0, 1]), QUBO),
        (chain([0, 1]), QUBO | {"hamiltonian": "0.5 * Z1 - 0.5 * Z0 - Z0 Z1"}),
    ),
    "diagonal_dropped": Kind(
        "L11",
        "does not encode the objective",
        (chain([0, 1]), QUBO),
        (chain([0, 1]), QUBO | {"hamiltonian": "Z0 + Z1 - Z0 Z1"}),
    ),
    "parameter_does_nothing": Kind(
        "L12",
        "t[1] reaches no gate",
        (chain([0, 1, 2]), {"ansatz": "hea"}),
        (chain([0, 0, 2]), {"ansatz": "hea"}),
    ),
    "bound_in_alphabetical_order": Kind(
        "L10",
        "alphabetical order",
        (chain(range(11)), TRAINED),
        (
            chain(range(11)),
            TRAINED | {"parameters": {"t": [VALUES[i] for i in sorted(range(11), key=str)]}},
        ),
    ),
    "measured_circuit_reused": Kind(
        "L1",
        "after it was measured",
        (chain([0, 1]), {"ansatz": "hea"}),
        ([("measure", None, (0,)), *chain([0, 1])], {"ansatz": "hea"}),
    ),
    "not_hermitian": Kind(
        "input",
        "Hermitian",
        (chain([0, 1]), {"hamiltonian": "(0.5+0j) [Z0] + 1 [X0 Z1]"}),
        (chain([0, 1]), {"hamiltonian": "(0.5+0j) [Z0] + 1j [X0 Z1]"}),
    ),
}


def as_qasm(gates):
    size = 1 + max(int(angle.split("[")[1][:-1]) for _, angle, _ in gates if angle)
    lines = [f"OPENQASM 3.0;\ninput array[float[64], {size}] t;\nqubit[12] q;"]
    for name, angle, qubits in gates:
        operands = ", ".join(f"q[{qubit}]" for qubit in qubits)
        lines.append(f"{name}{f'({angle})' if angle else ''} {operands};")
    return "\n".join(lines)


def as_python(gates, spec):
    lines = ["import pennylane as qml", f"METAMORPHQ = {keys(spec)!r}", "def build_circuit(t):"]
    for name, angle, qubits in gates:
        lines.append(
            f"    qml.{PENNYLANE[name]}({f'{angle}, ' if angle else ''}wires={list(qubits)})"
        )
    return "\n".join(lines)


@pytest.fixture(scope="module")
def circuits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    for name, kind in KINDS.items():
        for twin, (gates, spec) in (("correct", kind.correct), ("faulty", kind.faulty)):
            write_case(folder, f"{name}_{twin}_qasm", as_qasm(gates), spec)
            (folder / f"{name}_{twin}_python.py").write_text(as_python(gates, spec))
    return checked(folder)[1]


def test_each_fault_is_one_finding_and_its_twin_is_silent(circuits, subtests):
    for name, kind in KINDS.items():
        for language in ("qasm", "python"):
            with subtests.test(f"{name} in {language}"):
                correct, faulty = (
                    circuits[f"{name}_{t}_{language}"] for t in ("correct", "faulty")
                )
                assert (correct["status"], correct["findings"]) == ("checked", [])
                (finding,) = faulty["findings"]
                first, *others = kind.rules.split()
                assert finding["rule"] == first
                assert {evidence["rule"] for evidence in finding["evidence"]} >= set(others)
                assert kind.phrase in str(finding)
