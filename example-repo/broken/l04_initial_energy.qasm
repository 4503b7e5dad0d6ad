// The electrons are in blocked spin order, the Hamiltonian is interleaved.
// /// metamorphq
// hamiltonian = "0.17 * Z0 + 0.17 * Z1 - 0.22 * Z2 - 0.22 * Z3"
// initial-energy = -0.78
// ///
OPENQASM 3.0;
include "stdgates.inc";

input float theta;
qubit[4] q;

x q[0];
x q[2];
ry(theta) q;
