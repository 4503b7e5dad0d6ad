// A constant has crept into an angle, and shows only away from step 0.
// /// metamorphq
// hamiltonian = "Z0"
// rotations = ["x", "z"]
// ///
OPENQASM 3.0;
include "stdgates.inc";

input float a;
input float b;
input float c;
qubit q;

rx(a) q;
rz(b + pi/4) q;
rx(c) q;
