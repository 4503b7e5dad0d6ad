// The trained angles were written in the wrong order.
// /// metamorphq
// hamiltonian = "Z0 + 0.5 * Z1"
// energy = -0.146
// ///
OPENQASM 3.0;
include "stdgates.inc";

qubit[2] q;

ry(1.0) q[0];
ry(2.0) q[1];
