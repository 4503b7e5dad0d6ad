// A hardware-efficient ansatz for the transverse-field Ising chain.
// /// metamorphq
// hamiltonian = "-Z0 Z1 - Z1 Z2 - Z2 Z3 - 0.8 * (X0 + X1 + X2 + X3)"
// ground-energy = -4.145561
// ansatz = "hea"
// rotations = ["y"]
// layers = 3
// couplings = "linear"
// entanglers = 6
// ///
OPENQASM 3.0;
include "stdgates.inc";

input array[float[64], 12] theta;
qubit[4] q;

for int layer in [0:2] {
    for int i in [0:3] {
        ry(theta[4 * layer + i]) q[i];
    }
    if (layer < 2) {
        for int i in [0:2] {
            cx q[i], q[i + 1];
        }
    }
}
