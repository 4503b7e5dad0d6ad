"""Finding the shape of the parameters with no `parameter-shape`."""

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit
from test_python_circuits import COST, build_of, circuit_of

from metamorphq_ci.model.angle import Point
from metamorphq_ci.model.site import InputError, UnsupportedError


def grid(name, *shape):
    return [name + "".join(f"[{i}]" for i in index) for index in np.ndindex(shape)]


def turn(*angles):
    for angle in angles:
        qml.RX(angle, 0)


def unpacked(params):
    gammas, betas = params
    turn(gammas[0], gammas[1], betas[0])


def ragged(params):
    scale, rest = params
    turn(scale, rest[0][1], rest[0][0])


def checked(params):
    assert params.shape == (2, 2)
    turn(*params.flatten())


def counted(params):
    if len(params) != 5:
        raise ValueError("five, please")
    turn(*params)


def of_rank_two(params):
    assert params.ndim == 2
    turn(params[0, 1], params[0, 0])


def sized(params):
    params = np.asarray(params).ravel()
    if params.size != 3:
        raise ValueError("three, please")
    turn(*params)


def block(weights, wires):
    qml.CRot(weights[0], weights[1], weights[2], wires)


def converted(params):
    params = np.asarray(params)
    turn(*(params[i, j] for i in range(2) for j in range(3)))


def both_converted(gammas, betas):
    gammas, betas = np.array(gammas), np.array(betas)
    turn(gammas[1])
    turn(betas[0])


def consumed(params):
    stream = iter(params)
    turn(*[next(stream) for _ in range(40)])


def annotated(pair: tuple[float, float], angle: float):
    turn(*pair, angle)


def with_qiskit(params):
    circuit = QuantumCircuit(2)
    circuit.rx(2 * params[0], 0)
    circuit.rzz(params[1], 0, 1)
    return circuit


@qml.qnode(qml.device("default.qubit", wires=3))
def one_for_each_wire(params):
    for wire, angle in enumerate(params):
        qml.RY(angle, wire)
    return qml.probs()


FOUND = [
    (lambda gamma, beta: turn(gamma), ["gamma", "beta"]),
    (lambda t: turn(t[0], t[2]), grid("t", 3)),
    (lambda t: turn(t[0, 0], t[0][1], t[1, 0]), ["t[0][0]", "t[0][1]", "t[1][0]"]),
    (lambda w: turn(w["a"][0], w["b"]), ['w["a"][0]', 'w["b"]']),
    (lambda t: turn(*t[:2], *t[2:4]), grid("t", 4)),
    (lambda t: turn(t[:, 0][0], t[:, 0][1]), grid("t", 2, 1)),
    (lambda t: turn(np.sin(2 * t)[1], (-t)[0]), grid("t", 2)),
    (lambda t: turn(*t.reshape(2, 3)[0]), grid("t", 6)),
    (lambda t: [qml.Rot(*t[wire], wires=wire) for wire in range(2)], grid("t", 2, 3)),
    (lambda t: [qml.RX(a, w) for w, a in zip(range(3), t, strict=False)], grid("t", 3)),
    (lambda gamma: turn(*(gamma * np.array([1.0, 2.0]))), ["gamma"]),
    (lambda thetas: turn(*(thetas * np.array([1.0, 2.0]))), grid("thetas", 2)),
    (lambda t: qml.qaoa.cost_layer(t[0], COST), ["t[0]"]),
    (lambda t: qml.evolve(COST, t), ["t"]),
    (lambda t: qml.TrotterProduct(COST, t), ["t"]),
    (lambda t: qml.ctrl(qml.adjoint(qml.PauliRot(t, "XY", [0, 1])), 2), ["t"]),
    (lambda t: qml.FermionicSingleExcitation(t, [0, 1]), ["t"]),
    (lambda t: qml.layer(turn, 2, t), grid("t", 2)),
    (lambda t: qml.AngleEmbedding(t, range(3)), grid("t", 3)),
    (lambda t: qml.StronglyEntanglingLayers(t, range(2), ranges=[1, 1]), grid("t", 2, 2, 3)),
    (lambda t: qml.kUpCCGSD(t, range(4), 2, 0, np.array([1, 1, 0, 0])), grid("t", 2, 6)),
    (
        lambda t: qml.UCCSD(t, range(4), [[0, 1, 2]], [[[0, 1], [2, 3]]], np.array([1, 1, 0, 0])),
        grid("t", 2),
    ),
    (lambda params=((0.1, 0.2),), scale=2.0: turn(*params[0]), grid("params", 1, 2)),
    (lambda params=None: turn(params[0]), ["params[0]"]),
    (unpacked, ["params[0][0]", "params[0][1]", "params[1][0]"]),
    (ragged, ["params[0]", "params[1][0][0]", "params[1][0][1]"]),
    (lambda gamma1=0.1, beta_1=0.2, weights=(1.0, 2.0): turn(gamma1), ["gamma1", "beta_1"]),
    (lambda t: qml.MPS(range(3), 2, block, 3, t), grid("t", 2, 3)),
    (lambda t: qml.TTN(range(8), 2, block, 3, t), grid("t", 7, 3)),
    (of_rank_two, grid("params", 1, 2)),
    (sized, grid("params", 3)),
    (checked, grid("params", 2, 2)),
    (counted, grid("params", 5)),
    (converted, grid("params", 2, 3)),
    (both_converted, ["gammas[0]", "gammas[1]", "betas[0]"]),
    (consumed, grid("params", 40)),
    (annotated, ["pair[0]", "pair[1]", "angle"]),
    (with_qiskit, grid("params", 2)),
    (one_for_each_wire, grid("params", 3)),
]


@pytest.mark.parametrize(("function", "names"), FOUND)
def test_shape_is_found(function, names):
    assert [p.name for p in circuit_of(function).parameters if not p.sources] == names


def layer(row, qubits=3):
    for qubit in range(qubits):
        qml.RY(row[qubit], qubit)
    qml.CZ([0, 1])


def followed(gammas, betas):
    for index in range(len(gammas)):
        turn(gammas[index], betas[index])


def brickwork(t):
    for depth, row in enumerate(t):
        for qubit in range(4):
            qml.RY(row[qubit], qubit)
        for qubit in range(depth % 2, 3, 2):
            qml.CZ([qubit, qubit + 1])


def open_both_ways(t):
    for row in t:
        layer(row, len(row))


def two_design(a, t):
    qml.SimplifiedTwoDesign(a, t, range(3))


QAOA = {"ansatz": "qaoa", "layers": 3}
CHOSEN = [
    (lambda t: [turn(*pair) for pair in zip(t[0], t[1], strict=True)], QAOA, grid("t", 2, 3)),
    (lambda t: [turn(t[i], t[i + 1]) for i in range(0, len(t), 2)], QAOA, grid("t", 6)),
    (lambda t: [turn(t[i], t[0]) for i in range(len(t) // 2)], QAOA, grid("t", 6)),
    (followed, QAOA, grid("gammas", 3) + grid("betas", 3)),
    (lambda t: [layer(row) for row in t], {}, grid("t", 2, 3)),
    (lambda t: [layer(row) for row in t], {"entanglers": 5}, grid("t", 5, 3)),
    (lambda t: [layer(row, 7) for row in t.reshape(-1, 7)], {"layers": 3}, grid("t", 21)),
    (lambda t: [layer(t[3 * i :]) for i in range(len(t) // 3)], {"layers": 4}, grid("t", 12)),
    (brickwork, {"entanglers": 6}, grid("t", 4, 4)),
    (lambda t: layer(t, len(t)), {"hamiltonian": "Z0 Z3"}, grid("t", 4)),
    (open_both_ways, {"hamiltonian": "Z0 Z3", "layers": 3}, grid("t", 3, 4)),
    (two_design, {"entanglers": 6}, grid("a", 3) + grid("t", 3, 2, 2)),
]


@pytest.mark.parametrize(("function", "claims", "names"), CHOSEN)
def test_the_claims_settle_an_open_length(function, claims, names):
    assert [parameter.name for parameter in circuit_of(function, **claims).parameters] == names


@pytest.mark.parametrize(
    "function",
    [
        lambda t: turn(t[0], t[-1]),
        lambda t: turn(np.sum(t)),
        lambda t: layer(t, len(t)),
        lambda t: [qml.RY(angle, index % 3) for index, angle in enumerate(t)],
    ],
)
def test_a_length_that_counts_neither_layers_nor_known_qubits_is_not_guessed(function):
    with pytest.raises(UnsupportedError, match="state `parameter-shape`"):
        circuit_of(function)


def test_a_default_that_is_used_as_an_angle_gives_a_second_reading():
    def function(gamma, scale=2.0, alpha=0.7, rate=0.1):
        turn(scale * gamma, alpha)

    build = build_of(function, ansatz="qaoa")
    names = [[p.name for p in each.circuit.parameters] for each in (build, *build.others)]
    assert names == [["gamma"], ["gamma", "alpha"]]


def test_defaults_that_are_written_into_text_are_parameters_but_for_weights():
    text = "OPENQASM 3; qubit q; rx({}) q;".format
    assert circuit_of(lambda beta=0.3: text(2 * beta)).gates[0].angles[0].slopes == {0: 2}
    assert circuit_of(lambda weights=(0.3,): text(weights[0])).text == text(0.3)


def test_default_weights_are_the_graphs_only_by_their_use():
    def names(function, **spec):
        return [parameter.name for parameter in circuit_of(function, **spec).parameters]

    assert names(lambda weights=(1.0,): turn(weights[0]), ansatz="qaoa") == ["weights[0]"]
    assert names(lambda weights=(1.0,): turn(weights[0], 0.4), ansatz="qaoa") == []
    assert names(lambda weights=(1.0,), phi=0.3: turn(weights[0] * phi), layers=1) == ["phi"]
    assert names(lambda weights=(1.0,), phi=0.3: turn(weights[0], phi)) == ["weights[0]", "phi"]


@pytest.mark.parametrize("default", [0.7, np.full(1000, 0.7)])
def test_a_default_that_shifts_an_angle_is_no_parameter(default):
    build = build_of(lambda t, offset=default: turn(t + np.max(offset)), layers=1)
    assert not build.others
    assert build.circuit.gates[0].angles[0].offset == pytest.approx(0.7)


def test_stated_values_give_the_shape():
    circuit = circuit_of(lambda t: turn(*t), parameters={"t": np.array([0.5, 1.5])})
    assert circuit.values_at(Point.STATED) == [0.5, 1.5]


def test_a_variable_of_the_same_name_gives_the_shape():
    function = eval("lambda t: turn(*t)", {"turn": turn, "t": np.zeros(3)})
    assert len(circuit_of(function).gates) == 3


def test_a_stated_shape_keeps_its_unused_parameters():
    circuit = circuit_of(lambda a, b: turn(a[0], b), parameter_shape={"a": 3})
    assert [parameter.name for parameter in circuit.parameters] == [*grid("a", 3), "b"]


@pytest.mark.parametrize("shape", [[0], "wide", [2.5], [10**6, 10**6]])
def test_a_bad_shape_is_refused(shape):
    with pytest.raises(InputError, match="`parameter-shape`"):
        circuit_of(lambda t: turn(*t), parameter_shape=shape)


def test_the_builders_own_fault_is_not_blamed_on_the_shape():
    with pytest.raises(InputError, match=r"KeyError: 'absent'$"):
        circuit_of(lambda t: turn(*t, {}["absent"]))
