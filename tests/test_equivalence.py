"""Equivalence, held against Qiskit's transpiler and against simulation."""

import re
from itertools import product
from random import Random

import pytest
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit import Parameter
from qiskit.transpiler import CouplingMap
from support import load, program

from metamorphq_ci.physics.congruence import same_ansatz
from metamorphq_ci.physics.equivalence import Energy, same_by_algebra, same_energy, same_state
from metamorphq_ci.physics.literals import with_literals_freed
from metamorphq_ci.physics.pauli import moved

ALGEBRA_ONLY = 0


def energy(width, body, hamiltonian="Z0 Z1 + 0.5 * Z0", inputs="a b"):
    case = load(program(width, body, inputs), hamiltonian=hamiltonian)
    return Energy(case.circuit, case.spec.hamiltonian.terms)


QAOA = "h q; rzz(a) q[0], q[1]; rz(a/2) q[0]; rx(b) q"


@pytest.mark.parametrize(
    "body",
    [
        "h q; rz(a/2) q[0]; cx q[1], q[0]; rz(a) q[0]; cx q[1], q[0]; h q; rz(b) q; h q",
        "h q; rzz(a/4) q[0], q[1]; rz(a/2) q[0]; rzz(3*a/4) q[1], q[0]; rx(b + 2*pi) q",
        "rz(a) q[0]; " + QAOA + "; rz(0.3) q[1]; s q[0]",
        "h q; rzz(a) q[0], q[1]; rz(a/2) q[1]; rx(b) q; swap q[0], q[1]",
        "h q; rzz(a) q[0], q[1]; x q[0]; rz(-a/2) q[0]; x q[0]; rx(b) q",
    ],
)
def test_algebra_sees_through_spelling(body):
    assert same_energy(energy(2, QAOA), energy(2, body, inputs="b a"), ALGEBRA_ONLY) is True


@pytest.mark.parametrize(
    "other",
    [
        {"body": QAOA.replace("a/2", "a/2 + 0.0001")},
        {"body": QAOA.replace("a/2", "-a/2")},
        {"body": QAOA + "; x q[0]"},
        {"body": QAOA, "hamiltonian": "Z0 Z1 - 0.5 * Z0"},
        {"body": QAOA, "hamiltonian": "Z0 Z1 + 0.5 * Z0 + 1"},
    ],
)
def test_a_difference_needs_a_witness(other):
    assert same_energy(energy(2, QAOA), energy(2, **other), 24) is False
    assert same_energy(energy(2, QAOA), energy(2, **other), ALGEBRA_ONLY) is None


def test_different_normal_forms_may_be_one_function():
    first, second = (energy(1, f"{gate}(a) q[0]; rx(b) q[0]", "Z0") for gate in ("ry", "rx"))
    assert same_energy(first, second, 24) is False
    plain, negated = (energy(1, f"ry({sign}a) q[0]", "Z0") for sign in ("", "-"))
    assert same_energy(plain, negated, 24) is True


def test_angles_that_are_not_affine():
    def turned(angle):
        return energy(1, f"ry({angle}) q[0]", "Z0")

    assert same_energy(turned("sin(2*a)"), turned("2*sin(a)*cos(a)"), 24) is True
    assert same_energy(turned("sin(a)"), turned("cos(a)"), 24) is False


def test_algebra_never_joins_what_simulation_parts():
    random, proved = Random(1), 0
    gates = ["h", "s", "x", "z", "t", "rx(a)", "ry(b)", "rz(a)", "rz(-a)", "ry(2.5)", "cx", "cz"]

    def gate():
        name = random.choice(gates)
        return (
            name + " " + ", ".join(f"q[{q}]" for q in random.sample(range(3), 1 + (name[0] == "c")))
        )

    for _ in range(600):
        body = [gate() for _ in range(random.randint(2, 9))]
        other = body.copy()
        other[random.randrange(len(body))] = gate()
        terms = " + ".join(f"{random.choice('XYZZ')}{q} Z2" for q in range(2))
        pair = [energy(3, "; ".join(each), terms) for each in (body, other)]
        if same_by_algebra(*pair):
            proved += 1
            assert same_energy(*pair, 24), (body, other, terms)
    assert proved > 100


def wide_qaoa(width, fault=1.0):
    random = Random(0)
    edges = {(q, (q + step) % width): random.randint(1, 9) for q in range(width) for step in (1, 7)}
    circuit = QuantumCircuit(width)
    circuit.h(range(width))
    for layer in range(3):
        gamma, beta = Parameter(f"g{layer}"), Parameter(f"b{layer}")
        for edge, weight in edges.items():
            circuit.rzz(weight * gamma * (fault if (layer, edge) == (1, (3, 4)) else 1), *edge)
        circuit.rx(2 * beta, range(width))
    circuit.measure_all()
    return circuit, {(0, 1 << a | 1 << b): weight for (a, b), weight in edges.items()}


def exported(circuit):
    return load(qasm3.dumps(circuit)).circuit


@pytest.mark.parametrize("level", range(4))
@pytest.mark.parametrize("entangler", ["cz", "ecr"])
def test_a_wide_routed_transpilation_is_the_same(level, entangler):
    circuit, terms = wide_qaoa(30)
    routed = transpile(
        circuit,
        basis_gates=["rz", "sx", "x", entangler],
        coupling_map=CouplingMap.from_grid(6, 6),
        optimization_level=level,
        seed_transpiler=0,
    )
    after = Energy(exported(routed), moved(terms, routed.layout.final_index_layout()))
    assert same_energy(Energy(exported(circuit), terms), after, ALGEBRA_ONLY) is True


def test_a_wide_fault_has_a_witness_at_a_sparse_point():
    (right, terms), (wrong, _) = wide_qaoa(60), wide_qaoa(60, fault=0.5)
    assert same_energy(Energy(exported(right), terms), Energy(exported(wrong), terms), 12) is False


def test_states_are_equal_up_to_a_global_phase():
    def state(body):
        return energy(2, body).circuit

    assert same_state(state("h q[0]; rz(a) q[0]"), state("ry(pi/2) q[0]; p(a) q[0]"), 24) is True
    assert same_state(state("h q[0]; rz(a) q[0]"), state("h q[0]; rz(b) q[0]"), 24) is False


def test_an_ansatz_is_free_of_angles_and_dialect():
    def ansatz(body):
        return with_literals_freed(load(program(2, body)).circuit, keep_quarter_turns=True)

    first = ansatz("h q; rzz(0.1) q[0], q[1]; rx(0.2) q[0]; rx(0.3) q[1]")
    ladder = "h q; cx q[0], q[1]; rz(0.5) q[1]; cx q[0], q[1]"
    assert same_ansatz(first, ansatz(f"{ladder}; rx(0.6) q[1]; rx(0.7) q[0]"))
    assert not same_ansatz(first, ansatz(f"{ladder}; rx(0.6) q[1]; ry(0.7) q[0]"))
    assert not same_ansatz(first, ansatz("h q; rx(0.2) q; rzz(0.1) q[0], q[1]"))


def ladder(width, depth, axes="yz"):
    """Its light cones span the whole width. Returns the gates and the names of their inputs."""
    gates, names = [], []
    for layer in range(depth):
        for qubit, axis in product(range(width), axes):
            names.append(f"t{layer}{axis}{qubit}")
            gates.append(f"r{axis}({names[-1]}) q[{qubit}]")
        gates += [f"cx q[{qubit}], q[{qubit + 1}]" for qubit in range(width - 1)]
    return "; ".join(gates), " ".join(names)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ry(t1y30) q[30]", "rz(t1y30) q[30]"),
        ("rz(t1z30) q[30]", "rz(t1z30) q[31]"),
        ("rz(t1z30) q[30]", "rz(t1z30 + 0.1) q[30]"),
        ("ry(t2y9) q[9]", "ry(t2y9) q[9]; cx q[9], q[40]"),
        ("Z30 Z31", "0.5 * Z30 Z31"),
    ],
)
def test_a_local_change_in_a_wide_ladder_has_a_witness(old, new):
    body, names = ladder(60, 3)
    terms = " + ".join(f"Z{qubit} Z{qubit + 1}" for qubit in range(59))
    first = energy(60, body, terms, names)
    second = energy(60, body.replace(old, new), terms.replace(old, new), names)
    assert same_energy(first, second, 16) is False
    assert same_state(first.circuit, second.circuit, 16) is (old not in body)


@pytest.mark.parametrize("shift", ["2", "pi/2"])
def test_quarter_turns_are_taken_out_of_wide_strings(shift):
    body, names = ladder(60, 2)
    respelled = re.sub(r"ry\((\w+)\) (q\S+);", rf"ry(\1 + {shift}) \2; ry(-{shift}) \2;", body)
    assert same_by_algebra(*(energy(60, each, "Z0 Z59", names) for each in (body, respelled)))
