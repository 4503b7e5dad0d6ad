"""VQE for the hydrogen molecule at a bond length of 1.4 bohr, in the STO-3G basis."""

import numpy as np
import pennylane as qml

ELECTRONS = 2
MOLECULE = qml.qchem.Molecule(["H", "H"], np.array([[0.0, 0.0, 0.0], [0.0, 0.0, 1.4]]))
HAMILTONIAN, QUBITS = qml.qchem.molecular_hamiltonian(MOLECULE)

METAMORPHQ = {
    "initial-state": "1100",
    "initial-energy": -1.116714,  # Hartree-Fock
    "ground-energy": -1.137276,  # full configuration interaction
    "particles": ELECTRONS,
    "spin": 0,
    "spin-order": "interleaved",
}


@qml.qnode(qml.device("lightning.qubit", wires=QUBITS))
def build_circuit(theta):
    qml.BasisState(qml.qchem.hf_state(ELECTRONS, QUBITS), wires=range(QUBITS))
    qml.DoubleExcitation(theta[0], wires=[0, 1, 2, 3])
    qml.SingleExcitation(theta[1], wires=[0, 2])
    qml.SingleExcitation(theta[2], wires=[1, 3])
    return qml.expval(HAMILTONIAN)
