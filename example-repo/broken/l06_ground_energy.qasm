// A sign was lost when the Hamiltonian was copied.
// /// metamorphq
// hamiltonian = "Z0 Z1 + Z0 + Z1"
// ground-energy = -3.0
// ///
OPENQASM 3.0;
include "stdgates.inc";

input float a;
input float b;
qubit[2] q;

ry(a) q[0];
ry(b) q[1];
