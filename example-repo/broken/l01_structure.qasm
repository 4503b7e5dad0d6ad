// The second CNOT skips a qubit.
// /// metamorphq
// ansatz = "hea"
// couplings = "linear"
// ///
OPENQASM 3.0;
include "stdgates.inc";

input float a;
input float b;
input float c;
qubit[3] q;

ry(a) q[0];
ry(b) q[1];
ry(c) q[2];
cx q[0], q[1];
cx q[0], q[2];
