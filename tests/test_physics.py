"""The engine against PennyLane's simulators and dense linear algebra."""

import random
from itertools import product

import numpy as np
import pennylane as qml
import pytest
from test_gates import reference_matrix, word_matrix

from metamorphq_ci.model.angle import Affine, evaluate
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.gates import GATE_NAMES, gate_type
from metamorphq_ci.model.hamiltonian import letter_at
from metamorphq_ci.model.site import Site
from metamorphq_ci.physics.ground import ground
from metamorphq_ci.physics.normal_form import normal_form
from metamorphq_ci.physics.parity import differences, is_provably_even
from metamorphq_ci.physics.pauli import basis_energy
from metamorphq_ci.physics.simulation import BudgetError, expectation, mean_and_variance

WIDTH = 5


def random_circuit(rng, names, width=WIDTH):
    """Angles are free, offset, Clifford, or fixed from a small pool so that some merge."""

    def angle():
        slopes = {rng.randrange(3): rng.uniform(-2, 2)}
        fixed = (
            rng.choice([0.7, -0.7, np.pi / 4, np.pi / 2 - 0.7]),
            rng.randrange(-4, 5) * np.pi / 2,
        )
        return rng.choice([Affine(slopes), Affine(slopes, rng.choice(fixed)), *fixed])

    gates = []
    for name in names:
        kind = gate_type(name)
        qubits = tuple(rng.sample(range(width), kind.qubits))
        gates.append(Gate(name, qubits, tuple(angle() for _ in range(kind.angles)), Site("")))
    return Circuit("", width, gates)


def random_terms(rng, width, count=8, diagonal=False):
    size = 1 << width
    return {
        (0 if diagonal else rng.randrange(size), rng.randrange(size)): rng.uniform(-1, 1)
        for _ in range(count)
    }


def matrix_of(terms, width):
    words = {"".join(letter_at(p, q) for q in range(width)): c for p, c in terms.items()}
    return sum(c * word_matrix(word) for word, c in words.items())


def pennylane_state(circuit, values, device="default.qubit"):
    @qml.qnode(qml.device(device, wires=circuit.width))
    def state():
        for name, qubits, angles, _ in circuit.gates:
            if qubits:
                matrix = reference_matrix(name, [evaluate(angle, values) for angle in angles])
                qml.QubitUnitary(np.array(matrix, complex), wires=qubits)
        return qml.state()

    return state()


def energy(circuit, terms, values, limit=24):
    form = normal_form(circuit)
    return expectation(form.at(values), form.frame.pull_sum(terms), limit)


@pytest.mark.parametrize("seed", range(12))
def test_energies_equal_pennylanes_over_the_whole_gate_table(seed):
    rng = random.Random(seed)
    circuit = random_circuit(rng, rng.sample(sorted(GATE_NAMES), len(GATE_NAMES)))
    terms, values = random_terms(rng, WIDTH), [rng.uniform(-3, 3) for _ in range(3)]
    state = pennylane_state(circuit, values, ["default.qubit", "lightning.qubit"][seed % 2])
    expected = np.vdot(state, matrix_of(terms, WIDTH) @ state).real
    assert energy(circuit, terms, values) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_merging_fixed_rotations_keeps_mean_and_variance(seed):
    rng = random.Random(seed)
    names = rng.choices(["rz", "rz", "rz", "t", "tdg", "cx", "cz", "sx", "rzz", "h", "x"], k=30)
    circuit = random_circuit(rng, names, 3)
    terms, values = random_terms(rng, 3), [rng.uniform(-3, 3) for _ in range(3)]
    state, form = pennylane_state(circuit, values), normal_form(circuit)
    image = matrix_of(terms, 3) @ state
    mean = np.vdot(state, image).real
    found = mean_and_variance(form.at(values), form.frame.pull_sum(terms), 24)
    assert found == pytest.approx((mean, np.vdot(image, image).real - mean**2), abs=1e-9)


def test_fixed_rotations_cancel_only_across_what_commutes():
    def fixed_left(between):
        gates = [("t", (0,), ()), between, ("tdg", (0,), ())]
        return len(normal_form(Circuit("", 2, [Gate(*g, Site("")) for g in gates])).fixed)

    assert fixed_left(("rzz", (0, 1), (Affine({0: 1.0}),))) == 0
    assert fixed_left(("rxx", (0, 1), (Affine({0: 1.0}),))) == 2


@pytest.mark.parametrize("seed", range(10))
def test_push_undoes_pull(seed):
    rng = random.Random(seed)
    frame = normal_form(random_circuit(rng, rng.choices(["h", "s", "cx", "ecr"], k=40))).frame
    for pauli in random_terms(rng, WIDTH):
        pulled, sign = frame.pull(pauli)
        assert frame.push(pulled) == (pauli, sign)


def ring_qaoa(width):
    gates = [("h", (q,), ()) for q in range(width)]
    for gamma, beta in ((0.4, 0.9), (1.1, 0.3)):
        gates += [("rzz", (q, (q + 1) % width), (gamma,)) for q in range(width)]
        gates += [("rx", (q,), (beta,)) for q in range(width)]
    terms = {(0, 1 << q | 1 << (q + 1) % width): 1.0 for q in range(width)}
    return Circuit("", width, [Gate(*gate, Site("")) for gate in gates]), terms


def test_light_cones_reach_circuits_too_wide_to_simulate():
    # At p = 2 an edge sees six qubits, so each edge of a long ring is one of a ring of eight.
    small, terms = ring_qaoa(8)
    state = pennylane_state(small, [])
    per_edge = np.vdot(state, matrix_of(terms, 8) @ state).real / 8
    assert energy(*ring_qaoa(200), []) == pytest.approx(200 * per_edge, abs=1e-9)
    with pytest.raises(BudgetError, match="simulated-qubits"):
        energy(*ring_qaoa(200), [], limit=4)


def test_a_parity_proof_is_never_wrong_and_differences_are_exact():
    proofs = 0
    for seed in range(300):
        rng = random.Random(seed)
        circuit = random_circuit(rng, rng.choices(["rx", "rz", "ry", "h", "s", "cx", "cz"], k=6), 3)
        terms, point = random_terms(rng, 3, 2), [0.3, 1.1, -0.8]
        form = normal_form(circuit)
        pulled = form.frame.pull_sum(terms)
        if is_provably_even(form, pulled):
            proofs += 1
            mirror = energy(circuit, terms, [-value for value in point])
            assert energy(circuit, terms, point) == pytest.approx(mirror, abs=1e-9)

        found = {id(rotation): value for rotation, value in differences(form, pulled, 24)}
        for turned in (r for r in form.rotations if isinstance(r.angle, Affine)):
            forward, backward = (
                expectation(
                    [
                        (r.pauli, step if r is turned else evaluate(r.angle, [0, 0, 0]))
                        for r in form.rotations
                    ],
                    pulled,
                    24,
                )
                for step in (np.pi / 4, -np.pi / 4)
            )
            assert found.get(id(turned), 0) == pytest.approx(forward - backward, abs=1e-9)
    assert 50 < proofs < 290


@pytest.mark.parametrize(("width", "diagonal", "ones"), list(product([3, 10], [0, 1], [None, 2])))
def test_ground_energy_equals_dense_diagonalisation(width, diagonal, ones):
    terms = random_terms(random.Random(width), width, 20, diagonal)
    kept = [state for state in range(1 << width) if ones in (None, state.bit_count())]
    expected = np.linalg.eigvalsh(matrix_of(terms, width)[np.ix_(kept, kept)])[0]
    sector = () if ones is None else (((1 << width) - 1, ones),)
    found = ground(terms, range(width), sector, 24)
    assert found.is_exact
    assert found.upper == pytest.approx(expected, abs=1e-8)


def test_a_ground_energy_of_exactly_zero_is_found():
    terms = {(1 << q, 0): 1.0 for q in range(11)} | {(0, 0): 11.0}
    assert ground(terms, range(11), (), 24).upper == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_elimination_and_bounds_agree_with_brute_force(seed):
    rng, width = random.Random(seed), 12
    masks = [sum(1 << q for q in rng.sample(range(width), rng.randint(1, 3))) for _ in range(16)]
    terms = {(0, mask): rng.uniform(-1, 1) for mask in masks}
    lowest = min(basis_energy(terms, ones) for ones in range(1 << width))
    eliminated = ground(terms, range(width), (), 9)
    assert eliminated.is_exact
    assert basis_energy(terms, eliminated.ones) == pytest.approx(lowest)

    bounded = ground(terms, range(width), (((1 << width) - 1, 5),), 2)
    in_sector = min(basis_energy(terms, s) for s in range(1 << width) if s.bit_count() == 5)
    assert bounded.ones.bit_count() == 5
    assert bounded.lower < in_sector == pytest.approx(bounded.upper)
