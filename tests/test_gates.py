"""The gate table against Qiskit's and PennyLane's matrices, global phase included."""

from functools import reduce

import numpy as np
import pennylane as qml
import pytest
from qiskit.circuit import library
from qiskit.quantum_info import Operator
from scipy.linalg import expm, fractional_matrix_power

from metamorphq_ci.model.gates import GATE_NAMES, canonical_name, find_gate_type, gate_type

PAULI = {"I": np.eye(2), "X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": [[1, 0], [0, -1]]}
ANGLES = (0.37, -1.21, 2.05, 0.83)
QISKIT = {name: type(gate) for name, gate in library.get_standard_gate_name_mapping().items()}
QISKIT |= {"rc3x": library.RC3XGate, "c3x": library.C3XGate, "c4x": library.C4XGate}
QISKIT |= {"c3sqrtx": library.C3SXGate}


def word_matrix(word):
    return reduce(np.kron, [PAULI[letter] for letter in word], np.eye(1))


def gpi2(phi):
    return np.array([[1, -1j * np.exp(-1j * phi)], [-1j * np.exp(1j * phi), 1]]) / np.sqrt(2)


def gpi(phi):
    return np.array([[0, np.exp(-1j * phi)], [np.exp(1j * phi), 0]])


OTHERS = {
    "xy": qml.IsingXY.compute_matrix,
    "pswap": qml.PSWAP.compute_matrix,
    "cphaseshift00": qml.CPhaseShift00.compute_matrix,
    "cphaseshift01": qml.CPhaseShift01.compute_matrix,
    "cphaseshift10": qml.CPhaseShift10.compute_matrix,
    "single_excitation": qml.SingleExcitation.compute_matrix,
    "double_excitation": qml.DoubleExcitation.compute_matrix,
    "gpi": gpi,
    "gpi2": gpi2,
    "ms": lambda a, b, theta: expm(-0.5j * theta * np.kron(gpi(a), gpi(b))),
    "zzmax": lambda: qml.IsingZZ.compute_matrix(np.pi / 2),
    "rxxyyzz": lambda *angles: expm(
        -0.5j * sum(a * word_matrix(w) for a, w in zip(angles, ("XX", "YY", "ZZ"), strict=True))
    ),
    "u0": lambda _: np.eye(2),
    "gphase": lambda angle: np.exp(1j * angle) * np.eye(1),
}


def reference_matrix(name, angles):
    """From the other libraries; the first qubit is the most significant."""
    same = [other for other in sorted(GATE_NAMES) if canonical_name(other) == canonical_name(name)]
    for other in [name, *same]:
        if other in OTHERS:
            return OTHERS[other](*angles)
        if other in QISKIT:
            return Operator(QISKIT[other](*angles)).reverse_qargs().data
    raise KeyError(name)


def table_matrix(name):
    kind = gate_type(name)
    matrix = np.eye(2**kind.qubits)
    for word, angle in kind.steps(*ANGLES[: kind.angles]):
        matrix = expm(-0.5j * angle * word_matrix(word)) @ matrix
    return matrix


@pytest.mark.parametrize("name", sorted(GATE_NAMES))
def test_gate_matches_its_reference(name):
    expected = reference_matrix(name, ANGLES[: gate_type(name).angles])
    np.testing.assert_allclose(table_matrix(name), expected, atol=1e-12)


@pytest.mark.parametrize("name", sorted(GATE_NAMES))
@pytest.mark.parametrize("modifier", ["", "ctrl@"])
def test_a_gate_marked_real_is_real(name, modifier):
    matrix = table_matrix(modifier + name)
    phase = matrix.flat[np.abs(matrix).argmax()]
    assert np.allclose((matrix / phase).imag, 0) or not gate_type(modifier + name).real


@pytest.mark.parametrize("name", ["x", "h", "u", "swap", "gphase"])
def test_modifiers(name):
    matrix = table_matrix(name)
    zero, one, same = np.diag([1, 0]), np.diag([0, 1]), np.eye(len(matrix))
    assert np.allclose(table_matrix(f"inv@{name}"), matrix.conj().T)
    assert np.allclose(table_matrix(f"ctrl@{name}"), np.kron(zero, same) + np.kron(one, matrix))
    assert np.allclose(table_matrix(f"negctrl@{name}"), np.kron(one, same) + np.kron(zero, matrix))


@pytest.mark.parametrize(
    "name",
    ["x", "s", "cz", "swap", "iswap", "rx", "h", "ecr", "r", "gpi", "gpi2", "ms", "xx_plus_yy"],
)
def test_a_fractional_power_takes_the_principal_branch(name):
    expected = fractional_matrix_power(table_matrix(name) * np.exp(-1e-9j), 0.3)
    assert np.allclose(table_matrix(f"pow(0.3)@{name}"), expected, atol=1e-7)


@pytest.mark.parametrize("name", sorted(GATE_NAMES))
def test_a_power_is_right_or_refused(name):
    matrix = table_matrix(name)
    if find_gate_type(f"pow(0.5)@{name}"):
        root = table_matrix(f"pow(0.5)@{name}")
        assert np.allclose(root @ root, matrix)
    else:
        assert not find_gate_type(f"pow(3)@{name}")
    if find_gate_type(f"pow(3)@{name}"):
        assert np.allclose(table_matrix(f"pow(3)@{name}"), matrix @ matrix @ matrix)
