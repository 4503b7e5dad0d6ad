"""Python circuits together with their claims: no false error where the code has two readings."""

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import SparsePauliOp, Statevector

from metamorphq_ci import check

CHAIN = {"ansatz": "qaoa", "hamiltonian": "Z0 Z1 + 2 * Z1 Z2"}


def findings(circuit, **spec):
    return [f"{finding.level} {finding.rule}" for finding in check(circuit, spec=spec).findings]


def chain(cost_angles, mixer_angle):
    for wire in range(3):
        qml.H(wire)
    for wire in range(2):
        qml.IsingZZ(cost_angles[wire], [wire, wire + 1])
    for wire in range(3):
        qml.RX(mixer_angle, wire)


def test_a_sidecar_with_decimals_and_wire_labels(tmp_path):
    (tmp_path / "pair.py").write_text(
        "import pennylane as qml\n"
        "def build_circuit(t, scale):\n"
        "    qml.RY(scale * t, 'b')\n"
        "    qml.CNOT(['b', 'a'])\n"
    )
    (tmp_path / "pair.metamorphq.toml").write_text(
        'hamiltonian = "Z(\'a\')"\ncouplings = [["a", "b"]]\narguments = { scale = 0.5 }\n'
        "parameters = { t = 2.0 }\nenergy = 0.5403\n"
    )
    result = check(tmp_path)
    assert (result.findings, result.verdicts["L1"], result.verdicts["L10"]) == (
        [],
        "holds",
        "holds",
    )


@pytest.mark.parametrize(("weight", "expected"), [(2.0, []), (3.0, ["error L7"])])
def test_a_plural_name_may_hold_one_number(weight, expected):
    weights = np.array([1.0, weight])
    assert findings(lambda gammas, beta: chain(gammas * weights, beta), **CHAIN) == expected


def test_an_open_depth_is_one_at_which_the_couplings_hold():
    def layers(weights):
        qml.StronglyEntanglingLayers(weights, range(5))

    assert findings(layers, couplings="ring") == []
    assert "error L1" in findings(layers, couplings="linear")


def test_an_open_depth_may_follow_the_entanglers():
    def model(x, weights):
        qml.AngleEmbedding(x, range(3), rotation="Y")
        qml.BasicEntanglerLayers(weights, range(3))

    assert findings(model, entanglers=6) == []
    assert findings(model, entanglers=7) == ["error L1"]


def test_an_open_depth_shows_a_fault_of_the_second_layer():
    def qaoa(gammas, betas):
        for wire in range(2):
            qml.H(wire)
        for index, (gamma, beta) in enumerate(zip(gammas, betas, strict=True)):
            qml.IsingZZ(gamma, [0, 1])
            qml.RX(beta, 0)
            qml.RX(beta * (1 + index), 1)

    assert findings(qaoa, ansatz="qaoa", hamiltonian="Z0 Z1") == ["error L8"]


@pytest.mark.parametrize(("bits", "expected"), [("100", []), ("001", []), ("010", ["error L3"])])
def test_bits_may_follow_the_device(bits, expected):
    @qml.qnode(qml.device("default.qubit", wires=["source", 0, 1]))
    def qnode(a, b):
        qml.X("source")
        qml.SingleExcitation(a, ["source", 0])
        qml.SingleExcitation(b, [0, 1])
        return qml.expval(qml.Z("source") + 2 * qml.Z(0) + 3 * qml.Z(1))

    assert findings(qnode, initial_state=bits) == expected


@pytest.mark.parametrize(("bits", "expected"), [("100", []), ("010", ["error L3"])])
def test_bits_may_be_the_authors_beside_a_routed_hamiltonian(bits, expected):
    source = QuantumCircuit(3)
    source.x(0)
    for qubit, angle in enumerate(ParameterVector("t", 3)):
        source.ry(angle, qubit)
    routed = transpile(source, coupling_map=[[0, 1], [1, 2], [2, 3]], initial_layout=[3, 2, 1])
    hamiltonian = SparsePauliOp(["IIZ", "IZI", "ZII"], [1, 2, 3]).apply_layout(routed.layout)
    assert findings((routed, hamiltonian), initial_state=bits) == expected


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_the_energy_of_an_evolution_may_be_exact_or_the_product_formulas():
    observable = SparsePauliOp(["ZI", "IY"])

    def evolved(t):
        circuit = QuantumCircuit(2)
        circuit.append(PauliEvolutionGate(SparsePauliOp(["XI", "ZZ", "IX"]), t), [0, 1])
        return circuit, observable

    def judged(circuit, error=0.0):
        energy = Statevector(circuit).expectation_value(observable).real + error
        return findings(evolved, energy=energy, parameters={"t": 1.3})

    circuit, _ = evolved(1.3)
    assert judged(circuit.decompose()) == []
    assert judged(circuit) == ["warning input"]
    assert judged(circuit, 0.05) == ["error L10"]


def qasm_chain(digits, weight):
    return lambda gamma, beta: (
        f'OPENQASM 2.0; include "qelib1.inc"; qreg q[3]; h q; rzz({gamma:{digits}}) q[0], q[1]; '
        f"rzz({weight * gamma:{digits}}) q[1], q[2]; rx({beta:{digits}}) q;"
    )


def test_qasm_text_keeps_the_builders_parameters():
    assert findings(qasm_chain("", 2), **CHAIN) == []
    assert findings(qasm_chain("", 3), **CHAIN) == ["error L7"]
    assert findings(qasm_chain(".4f", 3), **CHAIN) == ["warning L7"]


@pytest.mark.parametrize("digits", ["", ".4f"])
def test_the_energy_of_qasm_text_is_judged_at_stated_values_only(digits):
    def text(t):
        return f"OPENQASM 3; qubit q; ry({t:{digits}}) q;"

    spec = {"hamiltonian": "Z0", "energy": 0.5403}
    assert findings(text, **spec, parameters={"t": 1.0}) == []
    assert findings(text, **spec, parameters={"t": 1.1}) == ["error L10"]
    assert [finding.level for finding in check(text, spec=spec).findings] == ["warning"]


def test_literal_angles_are_parameters_only_if_the_spec_says_so():
    assert findings(lambda: chain([0.2, 0.7], 0.3), **CHAIN, angles="variational") == ["error L7"]
    assert check(lambda: chain([0.2, 0.7], 0.3), spec=CHAIN).verdicts["L7"] == "not applicable"


def test_a_function_with_a_gates_name_is_no_gate():
    def r(angle):
        qml.RY(angle, 0)

    assert findings(lambda t: r(t), rotations=["y"]) == []


def test_bits_may_be_an_array():
    def excited(t):
        qml.X(0)
        qml.SingleExcitation(t, [0, 1])

    assert findings(excited, initial_state=qml.qchem.hf_state(1, 2)) == []
    assert findings(excited, initial_state=[0, 1]) == ["error L3"]


def test_parameters_beside_a_circuit_are_no_hamiltonian():
    circuit, angles = QuantumCircuit(1), ParameterVector("t", 1)
    circuit.ry(angles[0], 0)
    assert check(lambda: (circuit, angles), spec={"rotations": ["y"]}).verdicts["L1"] == "holds"


@pytest.mark.parametrize("gate", [qml.DoubleExcitationPlus, qml.DoubleExcitationMinus])
def test_a_gate_with_a_generator_but_no_decomposition(gate):
    @qml.qnode(qml.device("default.qubit"))
    def circuit(t):
        for wire in range(4):
            qml.RY(0.4 + wire, wire)
        gate(t, [2, 0, 3, 1])
        return qml.expval(qml.X(0) @ qml.Y(1) + qml.Z(2) + qml.Y(3))

    result = check(circuit, spec={"parameters": {"t": 0.9}, "energy": float(circuit(0.9))})
    assert result.ok
    assert "error L10" in findings(circuit, parameters={"t": 0.8}, energy=float(circuit(0.9)))
