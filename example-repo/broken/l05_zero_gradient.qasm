// An offset gives the energy a slope at step 0.
// /// metamorphq
// hamiltonian = "Z0 Z1 + Z0"
// rotations = ["x"]
// ///
OPENQASM 3.0;
include "stdgates.inc";

input float a;
input float b;
qubit[2] q;

rx(a + 0.3) q[0];
rx(b) q[1];
