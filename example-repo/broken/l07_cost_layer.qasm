// One edge turns by half of its weight.
// /// metamorphq
// ansatz = "qaoa"
// hamiltonian-file = "../problems/maxcut.txt"
// ///
OPENQASM 3.0;
include "stdgates.inc";

gate rzz(theta) a, b { cx a, b; rz(theta) b; cx a, b; }

input float gamma;
input float beta;
qubit[5] q;

h q;
rzz(1.0 * gamma) q[0], q[1];
rzz(0.75 * gamma) q[1], q[2];
rzz(1.0 * gamma) q[2], q[3];
rzz(2.0 * gamma) q[3], q[4];
rzz(0.5 * gamma) q[0], q[4];
rzz(1.0 * gamma) q[1], q[3];
rx(2 * beta) q;
