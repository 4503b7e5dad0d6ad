// The Hamiltonian was read with qubit 0 on the right.
// /// metamorphq
// objective = "x0 + 2*x1 - 4*x0*x1"
// hamiltonian = "-Z0 Z1 + 0.5 * Z1"
// ///
OPENQASM 3.0;
include "stdgates.inc";

input float a;
input float b;
qubit[2] q;

ry(a) q[0];
ry(b) q[1];
