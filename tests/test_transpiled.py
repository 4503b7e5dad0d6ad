"""A circuit and its Qiskit-transpiled forms get no conflicting verdicts."""

import random
from math import pi

import pytest
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit import Parameter
from qiskit.circuit.library import efficient_su2, n_local
from qiskit.quantum_info import SparsePauliOp, Statevector
from qiskit.transpiler import CouplingMap
from support import check, findings, is_silent, load, program

from metamorphq_ci.physics.normal_form import normal_form

BASES = [
    ["rz", "sx", "x", "cx"],
    ["rz", "sx", "x", "ecr"],
    ["rz", "sx", "x", "cz"],
    ["rx", "rz", "cz"],
    ["rx", "ry", "rz", "cx"],
    ["u", "cx"],
    ["r", "cz"],
    ["rx", "ry", "rxx"],
]
WIDTH = 5


def random_problem(rng):
    pairs = [(a, b) for a in range(WIDTH) for b in range(a)]
    supports = [*rng.sample(pairs, 6), *((qubit,) for qubit in range(WIDTH))]
    return {support: round(rng.choice([-1, 1]) * rng.uniform(0.3, 1.5), 2) for support in supports}


def qaoa(weights, mixer, depth):
    circuit = QuantumCircuit(WIDTH)
    circuit.h(range(WIDTH)) if mixer == "x" else circuit.x([0, 2])
    for layer in range(depth):
        gamma, beta = Parameter(f"gamma{layer}"), Parameter(f"beta{layer}")
        for support, weight in weights.items():
            (circuit.rz if len(support) == 1 else circuit.rzz)(2 * weight * gamma, *support)
        for qubit in range(WIDTH):
            if mixer == "x":
                circuit.rx(2 * beta, qubit)
            else:
                circuit.rxx(beta, qubit, (qubit + 1) % WIDTH)
                circuit.ryy(beta, qubit, (qubit + 1) % WIDTH)
    return circuit


def family(name, weights, rng):
    depth = rng.randint(1, 2)
    if name == "x":
        return qaoa(weights, "x", depth), {"ansatz": "qaoa", "layers": depth}
    if name == "xy":
        spec = {"ansatz": "qaoa", "mixer": "xy", "particles": 2, "initial_state": "10100"}
        return qaoa(weights, "xy", depth), spec
    if name == "su2":
        return efficient_su2(WIDTH, reps=depth, entanglement="circular"), {"ansatz": "hea"}
    return n_local(WIDTH, ["rx", "rz"], "crz", reps=depth), {"ansatz": "hea"}


def compiled(circuit, rng):
    """Measured with no barrier half of the time, so that the last Z rotations get dropped."""
    circuit = circuit.copy()
    if rng.random() < 0.5:
        circuit.add_bits(QuantumCircuit(0, WIDTH).clbits)
        circuit.measure(range(WIDTH), range(WIDTH))
    result = transpile(
        circuit,
        basis_gates=rng.choice(BASES),
        coupling_map=rng.choice([None, CouplingMap.from_line(WIDTH + rng.randrange(3))]),
        optimization_level=rng.randrange(4),
        seed_transpiler=rng.randrange(100),
    )
    layout = result.layout.final_index_layout() if result.layout else list(range(WIDTH))
    return qasm3.dumps(result), layout


def text_of(weights):
    return " + ".join(f"{w} * {' '.join(f'Z{q}' for q in qubits)}" for qubits, w in weights.items())


@pytest.mark.parametrize("seed", [*range(48), 113, 253])
def test_transpiling_raises_no_error(seed):
    rng = random.Random(seed)
    weights = random_problem(rng)
    circuit, spec = family(["x", "xy", "su2", "crz"][seed % 4], weights, rng)
    spec["hamiltonian"] = text_of(weights)
    assert is_silent(check(qasm3.dumps(circuit), **spec))

    text, layout = compiled(circuit, rng)
    assert not findings(check(text, **spec, layout=layout), "error")

    trained = circuit.assign_parameters([rng.uniform(-2, 2) for _ in circuit.parameters])
    terms = [("Z" * len(qubits), qubits, weight) for qubits, weight in weights.items()]
    energy = Statevector(trained).expectation_value(SparsePauliOp.from_sparse_list(terms, WIDTH))
    text, layout = compiled(trained, rng)
    result = check(text, **spec, layout=layout, energy=float(energy.real))
    assert not findings(result, "error")
    assert result.outcomes["L10"].verdict == "holds"


def test_a_swap_spelled_in_odd_angles_is_seen_through():
    weights = random_problem(random.Random(3))
    circuit, spec = family("xy", weights, random.Random(3))
    routed = transpile(
        circuit,
        basis_gates=BASES[1],
        coupling_map=CouplingMap.from_line(WIDTH),
        optimization_level=3,
        seed_transpiler=1,
    )
    text, layout = qasm3.dumps(routed), routed.layout.final_index_layout()
    assert normal_form(load(text).circuit).fixed
    result = check(text, **spec, hamiltonian=text_of(weights), layout=layout)
    assert [result.outcomes[rule].verdict for rule in ("L3", "L7", "L8", "L9")] == ["holds"] * 4


def test_transpiling_never_makes_a_wrong_cost_layer_hold():
    verdicts = []
    for seed in range(24):
        rng = random.Random(seed)
        weights = random_problem(rng)
        text, layout = compiled(qaoa(weights, "x", 2), rng)
        weights[rng.choice(list(weights))] *= 1.5
        result = check(text, ansatz="qaoa", hamiltonian=text_of(weights), layout=layout)
        verdicts.append(result.outcomes["L7"].verdict)
    assert set(verdicts) <= {"violated", "undecided"}
    assert verdicts.count("violated") >= 23


@pytest.mark.parametrize("beta", [0.4, 0, pi / 4])
def test_a_bound_export_that_defines_every_gate_by_u_is_still_qaoa(beta):
    weights = random_problem(random.Random(0))
    circuit = qaoa(weights, "x", 2).assign_parameters([beta, 0.3, 0.7, 0.2])
    terms = " + ".join(f"{c} * " + " ".join(f"Z{q}" for q in on) for on, c in weights.items())
    spec = {"ansatz": "qaoa", "angles": "variational", "layers": 2}
    text = qasm3.dumps(circuit, includes=())
    result = check(text, hamiltonian=terms, **spec)
    assert [result.outcomes[rule].verdict for rule in ("L1", "L3", "L7", "L8")] == ["holds"] * 4
    assert check(text, hamiltonian=terms + " + Z0", **spec).outcomes["L7"].verdict == "violated"


@pytest.mark.parametrize(
    "definitions",
    [
        "gate rz(t) a { U(0, 0, t) a; } gate rx(t) a { h a; rz(t) a; h a; }",
        "gate ry(t) a { U(t, 0, 0) a; } gate rx(t) a { rz(pi/2) a; ry(t) a; rz(-pi/2) a; }",
        "gate rz(t) a { U(0, t, 0) a; } gate t a { rz(pi/4) a; } gate tdg a { rz(-pi/4) a; }",
    ],
)
def test_only_a_standard_gates_own_angle_is_a_parameter(definitions):
    body = "h q; t q[0]; rz(0.3) q[0]; tdg q[0]; rzz(0.6) q[0], q[1]; rx(0.4) q"
    text = program(2, body).replace("qubit[", f"{definitions} qubit[")
    result = check(text, ansatz="qaoa", angles="variational", hamiltonian="Z0 + 2 * Z0 Z1")
    assert is_silent(result)
    assert result.outcomes["L7"].verdict == result.outcomes["L8"].verdict == "holds"


@pytest.mark.parametrize("pulse", ["pulse q", "rx(0.3) q"])
def test_a_bound_file_in_pulses_and_phases_counts_as_compiled(pulse):
    body = f"rz(pi/2) q; {pulse}; rz(0.4) q[0]; cz q[0], q[1]; rx(0.2) q[1]; rz(-pi/2) q"
    text = program(3, body).replace("qubit[", "gate pulse a { rx(pi/2) a; } qubit[")
    assert is_silent(check(text, ansatz="hea", hamiltonian="Z0 Z1 + Z2"))
