// One parameter is used twice and the other never. This is a warning.
// /// metamorphq
// ansatz = "hea"
// ///
OPENQASM 3.0;
include "stdgates.inc";

input float a;
input float b;
qubit[2] q;

ry(a) q[0];
ry(a) q[1];
cx q[0], q[1];
