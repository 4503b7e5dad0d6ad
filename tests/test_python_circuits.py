"""Traced circuits against PennyLane's and Qiskit's own simulators."""

import math
from pathlib import Path

import networkx as nx
import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter, ParameterVector, library
from qiskit.quantum_info import Clifford, SparsePauliOp, Statevector, random_unitary

import metamorphq_ci
from metamorphq_ci.model.angle import Affine, Point, evaluate
from metamorphq_ci.model.gates import gate_type
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, UnsupportedError
from metamorphq_ci.readers.python.tracing import trace_object

PROJECT = Project(Path(__file__).resolve().parent)
PAULI = {"X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": [[1, 0], [0, -1]]}


def build_of(target, **claims):
    return trace_object(target, claims, PROJECT).builds[0]


def circuit_of(target, **claims):
    return build_of(target, **claims).circuit


def state_of(circuit, point=Point.PROBE):
    """Qubit 0 is the most significant."""
    state = np.zeros((2,) * circuit.width, complex)
    state.flat[0] = 1
    values = circuit.values_at(point)
    for gate in circuit.gates:
        kind = gate_type(gate.name)
        assert kind.qubits == len(gate.qubits)
        for word, angle in kind.steps(*(evaluate(angle, values) for angle in gate.angles)):
            turned = state
            for qubit, letter in zip(gate.qubits, word, strict=True):
                if letter != "I":
                    turned = np.moveaxis(np.tensordot(PAULI[letter], turned, (1, qubit)), 0, qubit)
            state = math.cos(angle / 2) * state - 1j * math.sin(angle / 2) * turned
    return state.ravel()


def source_at(site):
    line = Path(site.path).read_text(encoding="utf-8").splitlines()[site.line - 1]
    return line[site.column - 1 : site.end_column - 1 if site.end_column else None]


def scramble():
    for wire in range(4):
        qml.Rot(0.3 + wire, 0.9 - wire / 3, 0.2, wire)


def two_gates(angle):
    qml.RX(angle, 0)
    qml.GlobalPhase(angle / 3)
    qml.CNOT([0, 1])


COST, MIXER = qml.qaoa.maxcut(nx.cycle_graph(4))
MIXED = 0.5 * qml.X(0) @ qml.Y(1) + 0.3 * qml.Z(1) - qml.Y(2)
PENNYLANE = {
    "rot": lambda t: (qml.Rot(*t, 0), qml.CRot(*t, [2, 1]), qml.U3(*t, 3), qml.U2(t[0], t[1], 1)),
    "pauli": lambda t: (qml.PauliRot(t[0], "XIY", [3, 0, 1]), qml.MultiRZ(t[1], [0, 2, 3])),
    "adjoint": lambda t: (qml.adjoint(two_gates)(t[0]), qml.adjoint(qml.S(2))),
    "ctrl": lambda t: qml.ctrl(two_gates, [3, 2], control_values=[0, 1])(t[0]),
    "mcx": lambda t: qml.MultiControlledX([2, 0, 3, 1], control_values=[1, 0, 1]),
    "pow": lambda t: (qml.X(0) ** 0.3, qml.RY(t[0], 1) ** 3, qml.CNOT([0, 1]) ** 0.5),
    "pow2": lambda t: (qml.Y(0) ** -0.7, qml.SISWAP([1, 2]) ** -2, qml.T(3) ** 0.4),
    "evolve": lambda t: (qml.evolve(COST, t[0]), qml.exp(qml.X(0) @ qml.Y(2), 0.5j * t[1])),
    "scaled": lambda t: (qml.evolve(t[0] * COST), qml.exp(-1j * t[1] * MIXER)),
    "trotter": lambda t: qml.TrotterProduct(MIXED, t[0], n=2, order=2),
    "approx": lambda t: (
        qml.ApproxTimeEvolution(MIXED, t[0], 2),
        qml.CommutingEvolution(COST, t[1]),
    ),
    "not commuting": lambda t: qml.CommutingEvolution(MIXED, t[0]),
    "weightless": lambda t: qml.evolve(qml.Hamiltonian([1, 0], [qml.X(0), qml.Z(0)]), t[0]),
    "qaoa": lambda t: (qml.qaoa.cost_layer(t[0], COST), qml.qaoa.mixer_layer(t[1], MIXER)),
    "uccsd": lambda t: qml.UCCSD(
        t, range(4), [[0, 1, 2], [1, 2, 3]], [[[0, 1], [2, 3]]], np.array([1, 1, 0, 0])
    ),
    "singles": lambda t: qml.AllSinglesDoubles(
        t, range(4), np.array([1, 1, 0, 0]), [[0, 2], [1, 3]], [[0, 1, 2, 3]]
    ),
    "orbital": lambda t: (qml.OrbitalRotation(t[0], range(4)), qml.FermionicSWAP(t[1], [0, 2])),
    "plus": lambda t: (qml.SingleExcitationPlus(t[0], [1, 3]), qml.Barrier(), qml.QFT(range(3))),
    "unitary": lambda t: qml.QubitUnitary(random_unitary(4, seed=1).data, [2, 0]),
    "product": lambda t: qml.RX(t[0], 0) @ qml.H(0),
    "curved": lambda t: (qml.RX(np.sin(t[0]) * t[1], 0), qml.RY(t[0] - 2 * t[2] + 1, 1)),
}


def assert_same_as_pennylane(function, shape=(3,)):
    circuit = circuit_of(function, parameter_shape=shape)
    qnode = qml.QNode(
        lambda t: (function(t), qml.state())[1], qml.device("default.qubit", wires=circuit.width)
    )
    for point in (Point.ZERO, Point.PROBE, Point.MIRROR):
        values = np.reshape(circuit.values_at(point)[: math.prod(shape)], shape)
        assert abs(np.vdot(qnode(values), state_of(circuit, point))) == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize("name", PENNYLANE)
def test_pennylane_operators(name):
    assert_same_as_pennylane(lambda t: (scramble(), PENNYLANE[name](t)))


def test_every_operator_that_is_named_directly():
    from metamorphq_ci.readers.python.pennylane_gates import NAMED_GATES

    def function(t):
        scramble()
        for kind, name in NAMED_GATES.items():
            gate = gate_type(name)
            kind(*t[: gate.angles], wires=[2, 0, 3, 1][: gate.qubits])
            scramble()

    assert_same_as_pennylane(function)


@pytest.mark.parametrize("vector", [[0, 0, 1, 0], [0.5, -0.5j, 0.1, 0.7]])
def test_state_preparation(vector):
    assert_same_as_pennylane(lambda t: qml.StatePrep(np.array(vector), [1, 0]))


def qiskit_cases():
    a, b = Parameter("a"), Parameter("b")
    inner = QuantumCircuit(2, global_phase=0.4)
    inner.ry(a, 0)
    inner.cx(0, 1)
    hamiltonian = SparsePauliOp(["IXY", "ZZZ", "III"], [0.5, -1.5, 2])
    yield "named like a standard gate", QuantumCircuit(2, name="rx").compose(inner).to_gate()
    yield "controlled", inner.to_gate().control(2, ctrl_state=1, annotated=False)
    yield "annotated", inner.to_gate().inverse(annotated=True).control(2, ctrl_state=2)
    yield "open control", library.CUGate(a, 0.2, b, 0.7, ctrl_state=0)
    yield "many controls", library.MCPhaseGate(a * b, 3, ctrl_state=3)
    yield "evolution", library.PauliEvolutionGate(hamiltonian, a / 2)
    yield "qaoa", library.qaoa_ansatz(SparsePauliOp(["IZZ", "ZIZ"], [1, 0.5]), reps=2)
    yield "su2", library.efficient_su2(4, reps=1)
    yield "unitary", library.UnitaryGate(random_unitary(4, seed=2))
    yield "clifford", Clifford(library.QFTGate(1))
    for name, gate in library.get_standard_gate_name_mapping().items():
        if name not in ("measure", "reset", "delay"):
            yield name, gate


@pytest.mark.parametrize("gate", [pytest.param(gate, id=name) for name, gate in qiskit_cases()])
def test_qiskit_gates(gate):
    source = QuantumCircuit(4)
    for qubit in range(4):
        source.u(0.3 + qubit, 0.9 - qubit / 3, 0.2, qubit)
    source.append(gate, [2, 0, 3, 1][: gate.num_qubits])
    circuit = circuit_of(source)
    values = {parameter.name: parameter.values[Point.PROBE] for parameter in circuit.parameters}
    bound = source.assign_parameters({symbol: values[symbol.name] for symbol in source.parameters})
    expected = Statevector(bound).reverse_qargs().data
    assert abs(np.vdot(expected, state_of(circuit))) == pytest.approx(1, abs=1e-10)


def test_affine_angles_are_exact():
    def function(a, b):
        qml.RX(0.1 * 3 * a + np.pi / 2, 0)
        qml.RY((a - b) / 4, 0)
        qml.RZ(0.7 + a - a, 0)

    assert [gate.angles[0] for gate in circuit_of(function).gates] == [
        Affine({0: 0.3}, np.pi / 2),
        Affine({0: 0.25, 1: -0.25}),
        0.7,
    ]


@pytest.mark.parametrize(
    ("angle", "sources"),
    [
        (lambda a, b: np.sin(a), (0,)),
        (lambda a, b: abs(b), (1,)),
        (lambda a, b: a * b, (0, 1)),
        (lambda a, b: max(a, b), (0, 1)),
        (lambda a, b: np.clip(a, -np.pi, np.pi), (0,)),
        (lambda a, b: a % (2 * np.pi), (0,)),
    ],
)
def test_an_angle_that_is_not_affine_is_derived(angle, sources):
    circuit = circuit_of(lambda a, b: qml.RX(angle(a, b), 0), parameters={"a": 0.3, "b": -4})
    assert circuit.gates[0].angles == (Affine({2: 1.0}),)
    assert circuit.parameters[2].sources == sources
    assert circuit.parameters[2].values[Point.STATED] == angle(0.3, -4)


@pytest.mark.parametrize(("factor", "verdict"), [(1, "holds"), (1.001, "violated")])
def test_weights_in_single_precision_fit_their_hamiltonian(factor, verdict):
    weights = np.array([10.1, 20.7, 30.3], np.float32)

    def function(gamma, beta):
        for wire, weight in enumerate(weights * np.float32([factor, 1, 1])):
            qml.Hadamard(wire)
            qml.RZ(np.float32(gamma) * weight, wire)
            qml.RX(beta, wire)

    cost = qml.Hamiltonian(weights, [qml.Z(wire) for wire in range(3)])
    spec = {"ansatz": "qaoa", "hamiltonian": cost, "ground-energy": -61.1000041}
    verdicts = metamorphq_ci.check(function, spec=spec).verdicts
    assert (verdicts["L7"], verdicts["L6"]) == (verdict, "holds")


def test_angles_in_single_precision_are_affine():
    def function(a, b):
        qml.RX(np.float32(0.3) * np.float32(a) + np.float32(np.pi / 2), 0)
        qml.RY(np.float32(b) / 3, 0)
        qml.RZ(np.sin(np.float32(b)), 0)

    first, second, third = (gate.angles[0] for gate in circuit_of(function).gates)
    assert first == Affine({0: 0.3}, np.pi / 2)
    assert second.slopes == {1: pytest.approx(1 / 3, rel=1e-6)}
    assert third == Affine({2: 1.0})


def test_an_undefined_angle_is_nan():
    circuit = circuit_of(lambda a: (qml.RX(math.sqrt(a), 0), qml.RY(2 * a, 0)))
    assert math.isnan(circuit.parameters[1].values[Point.MIRROR])
    assert circuit.gates[1].angles == (Affine({0: 2.0}),)


@pytest.mark.parametrize(
    ("angle", "most"), [(lambda t, i: 2 * t[i], 12), (lambda t, i: t[i] - t[i - 1], 80)]
)
def test_builds_do_not_grow_with_the_parameters(angle, most):
    calls = []

    def function(t):
        calls.append(t)
        for index in range(500):
            qml.RX(angle(t, index), 0)

    circuit = circuit_of(function, parameter_shape=500)
    assert len(calls) <= most
    basis = [Affine({index: 1.0}) for index in range(500)]
    assert [gate.angles[0] for gate in circuit.gates] == [angle(basis, i) for i in range(500)]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda a: qml.RX(a, 0) if a > 0 else qml.RY(a, 0), "gates change"),
        (lambda a: (qml.H(0), a > 0 and qml.RX(a, 0)), "gates change"),
        (lambda a: (qml.H(0), a and qml.PSWAP(a, [0, 1])), "gates change"),
        (lambda a: qml.qaoa.maxcut(nx.path_graph(2)), "made inside the circuit"),
        (lambda a: qml.RX(a, 0 if a < 4 else 1), "gates change"),
        (lambda a: qml.RX(a + np.random.default_rng().random(), 0), "one call to the next"),
        (lambda a: a and qml.RX(a, 0), "gates change"),
        (lambda a: qml.BitFlip(0.1, 0), "noise"),
        (lambda a: remote(a) - remote(-a), "runs 2 circuits"),
        (lambda a: qml.cond(qml.measure(0), qml.X)(1), "depends on a measurement"),
        (lambda a: qml.evolve(MIXED, a), r"X\(0\) Y\(1\) and Z\(1\) do not commute"),
        (lambda a: qml.expval(a * qml.Z(0)), "Hamiltonian changes"),
    ],
)
def test_what_cannot_be_modelled(function, cause):
    with pytest.raises(UnsupportedError, match=cause):
        circuit_of(function)


def test_mid_circuit_measurement():
    circuit = circuit_of(lambda: (qml.H(1), qml.measure(1), qml.X(1)))
    assert [measurement[:2] for measurement in circuit.measurements] == [(1, 1)]


def test_wire_labels_follow_the_device():
    @qml.qnode(qml.device("default.qubit", wires=["b", 0, "a"]))
    def qnode():
        qml.CNOT(["a", "b"])
        return qml.expval(qml.Z("a") + 0 * qml.X(0))

    traced = trace_object(qnode, {"couplings": {("a", "b")}}, PROJECT)
    build = traced.builds[0]
    assert build.circuit.labels == (("b", 1), ("a", 2))
    assert build.circuit.gates[0].qubits == (2, 1)
    assert build.hamiltonian.terms == {(0, 4): 1, (1, 0): 0}
    assert traced.claims.values == {"couplings": [["a", "b"]]}


@pytest.mark.parametrize(
    ("used", "order"),
    [("c a b", "a b c"), ("q10 q2 anc q1", "q1 q2 q10 anc"), ("bob alice", "bob alice")],
)
def test_labels_with_no_device_follow_their_series(used, order):
    circuit = circuit_of(lambda: [qml.H(wire) for wire in used.split()])
    assert dict(circuit.labels) == {wire: qubit for qubit, wire in enumerate(order.split())}


def test_rotations_that_are_left_out_at_zero_keep_their_place():
    @qml.compile
    @qml.qnode(qml.device("default.qubit"))
    def qnode(a, b):
        qml.RY(a, 0)
        qml.RY(a, 0)
        qml.CNOT([0, 1])
        qml.RX(b, 0)
        return qml.probs()

    angles = [gate.angles for gate in circuit_of(qnode).gates]
    assert angles == [(Affine({0: 2.0}),), (), (Affine({1: 1.0}),)]


class Unreachable(qml.devices.Device):
    def execute(self, circuits, execution_config=None):
        raise AssertionError("executed")


@qml.qnode(Unreachable(wires=2), shots=100)
def remote(angle):
    qml.RX(angle, 0)
    return qml.expval(qml.Z(0) + 2 * qml.X(1))


@pytest.mark.parametrize(
    ("target", "has_hamiltonian"),
    [
        (remote, True),
        (lambda: remote, True),
        (lambda angle: float(remote(angle)), True),
        (lambda angle: lambda: remote(angle), True),
        (lambda angle: remote.construct((angle,), {}), True),
        (qml.transforms.split_non_commuting(remote), True),
        (lambda: (remote.device, remote, {"angle": ()}), True),
        (lambda: {"circuit": remote, "qubits": 2}, True),
        (lambda angle: remote(angle) + 1, False),
        (lambda angle: remote(angle) + remote(angle), False),
    ],
)
def test_forms_of_a_qnode_are_never_executed(target, has_hamiltonian):
    build = build_of(target)
    assert [gate[:3] for gate in build.circuit.gates] == [("rx", (0,), (Affine({0: 1.0}),))]
    assert (build.hamiltonian and build.hamiltonian.terms) == (
        {(0, 1): 1, (2, 0): 2} if has_hamiltonian else None
    )


def test_the_hamiltonian_is_picked_from_what_comes_with_a_circuit():
    circuit, angle, cost = QuantumCircuit(1), Parameter("t"), SparsePauliOp("Z")
    circuit.rx(angle, 0)
    assert build_of(lambda: (circuit, [angle], cost, 1)).hamiltonian.terms == {(0, 1): 1}
    for extras in ({"mixer": SparsePauliOp("X"), "H": cost}, {"name": "Ising", "terms": "Z0"}):
        assert build_of(lambda extras=extras: {"circuit": circuit} | extras).hamiltonian.terms == {
            (0, 1): 1
        }
    assert build_of(lambda: ("OPENQASM 3; qubit q;", qml.Z(0), 1)).hamiltonian.terms == {(0, 1): 1}
    assert build_of(lambda: (remote, qml.Y(0), 2)).hamiltonian == build_of(remote).hamiltonian
    for unread in ((cost, SparsePauliOp("X")), ({"Z": 1.0},), (cost.to_matrix(),), ([cost],)):
        with pytest.raises(InputError, match=r"several operators|cannot be read"):
            build_of(lambda unread=unread: (circuit, *unread))
    with pytest.raises(InputError, match="type list"):
        build_of(lambda: ["OPENQASM 3;", "qubit q;", "h q;"])


def test_transforms_apply():
    build = build_of(qml.map_wires(remote, {0: 1, 1: 0}))
    assert build.circuit.gates[0].qubits == (1,)
    assert build.hamiltonian.terms == {(0, 2): 1, (1, 0): 2}
    with pytest.raises(UnsupportedError, match="noise"):
        build_of(qml.noise.insert(remote, qml.BitFlip, 0.1))


def test_pennylane_sites():
    def layer(angle):
        qml.RY(angle, wires=0)

    def function(angle):
        layer(angle)
        qml.adjoint(layer)(angle)
        qml.qaoa.mixer_layer(angle, MIXER)

    first, second, third = (gate.site for gate in circuit_of(function).gates[:3])
    assert source_at(first) == source_at(second) == "qml.RY(angle, wires=0)"
    assert (source_at(first.caller), first.inside) == ("layer(angle)", "layer()")
    assert (source_at(third), third.caller) == ("qml.qaoa.mixer_layer(angle, MIXER)", None)


def test_qiskit_sites_survive_composing_and_binding():
    def function():
        part, whole = QuantumCircuit(2), QuantumCircuit(2)
        part.rx(Parameter("t"), 1)
        whole.h(0)
        whole = whole.compose(part)
        whole.compose(library.real_amplitudes(2, reps=0), inplace=True)
        return whole.assign_parameters({"t": 0.1})

    sites = [source_at(gate.site) for gate in circuit_of(function).gates]
    assert sites[:2] == ["whole.h(0)", 'part.rx(Parameter("t"), 1)']
    assert sites[2].startswith("whole.compose(library")


def test_a_layout_is_carried_and_known_to_be_applied():
    source = QuantumCircuit(2)
    source.rzz(ParameterVector("θ", 1)[0], 0, 1)
    line = [[0, 1], [1, 2], [2, 3]]
    routed = transpile(source, coupling_map=line, initial_layout=[3, 2], seed_transpiler=1)
    hamiltonian = SparsePauliOp("IZ")
    assert circuit_of(routed).parameters[0].name == "θ[0]"
    assert build_of((routed, hamiltonian)).layout == (3, 2)
    applied = build_of((routed, hamiltonian.apply_layout(routed.layout)))
    assert (applied.is_routed, applied.hamiltonian.qubits) == (True, [3])


class QubitOperator:
    def __init__(self):
        self.terms = {((0, "Z"),): 1.5, ((1, "X"), (2, "Y")): 0.0, (): -1}


@pytest.mark.parametrize(
    "operator",
    [
        qml.Z(0) + 0.5 * qml.Z(0) + 0 * (qml.X(1) @ qml.Y(2)) - qml.I(3),
        qml.Hamiltonian([1.5, 0, -1], [qml.Z(0), qml.X(1) @ qml.Y(2), qml.I(0)]),
        SparsePauliOp(["IIZ", "IIZ", "YXI", "III"], [1, 0.5, 0, -1]),
        [("IIZ", 1.5), ("YXI", 0), ("III", -1 + 0j)],
        [("Z", [0], 1.5), ("XY", [1, 2], 0), ("", [], -1)],
        QubitOperator(),
    ],
)
def test_live_hamiltonians(operator):
    claims = trace_object(remote, {"hamiltonian": operator}, PROJECT).claims
    assert claims.values["hamiltonian"].terms == {(0, 1): 1.5, (6, 4): 0, (0, 0): -1}


def test_a_matrix_as_hamiltonian():
    build = build_of(lambda: qml.expval(qml.Hermitian(np.diag([1, 1, -1, -1]), [1, 0])))
    assert build.hamiltonian.terms == {(0, 2): 1}


def test_a_hamiltonian_must_be_hermitian():
    with pytest.raises(InputError, match="not Hermitian: Z0"):
        build_of(remote, hamiltonian=qml.X(0) @ qml.Y(0))


def test_live_values_become_plain():
    claims = {
        "ground_energy": np.float32(-1.5),
        "couplings": nx.path_graph(3).edges,
        "rotations": {"z", "x"},
        "hamiltonian": "Z0 + Z4",
        "objective": lambda bits: bits[0] + 2 * bits[1],
        "parameter_shape": (),
    }
    values = trace_object(remote, claims, PROJECT).claims.values
    assert values.pop("objective").values == {0: 0, 1: 1, 2: 2, 3: 3}
    assert type(values["ground-energy"]) is float
    assert values == {
        "ground-energy": -1.5,
        "couplings": [[0, 1], [1, 2]],
        "rotations": ["x", "z"],
        "hamiltonian": "Z0 + Z4",
    }


def test_a_wide_objective_is_sampled():
    claims = {"objective": sum, "hamiltonian": [("Z" * 40, 1)]}
    values = trace_object(remote, claims, PROJECT).claims.values["objective"].values
    assert len(values) > 1000
    assert all(cost == mask.bit_count() for mask, cost in values.items())


def test_each_table_of_arguments_is_a_variant():
    def factory(graph, p):
        return lambda angles: [qml.IsingZZ(angle, edge) for angle in angles for edge in graph]

    tables = [{"graph": [(0, 1)], "p": p} for p in (1, 3)]
    traced = trace_object(factory, {"arguments": tables, "parameter-shape": ["p"]}, PROJECT)
    assert [(b.variant, len(b.circuit.gates)) for b in traced.builds] == [("p=1", 1), ("p=3", 3)]
    with pytest.raises(InputError, match="needs `graph`"):
        build_of(factory)
    with pytest.raises(InputError, match="gives `q`, which"):
        build_of(factory, arguments=tables[0] | {"q": 1})
