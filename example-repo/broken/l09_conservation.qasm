// The excitation lacks its last CNOT.
// /// metamorphq
// particles = 1
// ///
OPENQASM 3.0;
include "stdgates.inc";

input float theta;
qubit[2] q;

x q[0];
cx q[1], q[0];
cry(theta) q[0], q[1];
