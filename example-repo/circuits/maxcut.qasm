// Two layers of QAOA for problems/maxcut.txt.
OPENQASM 3.0;
include "stdgates.inc";

gate rzz(theta) a, b { cx a, b; rz(theta) b; cx a, b; }

input float gamma1;
input float beta1;
input float gamma2;
input float beta2;
qubit[5] q;
bit[5] cut;

h q;

rzz(1.0 * gamma1) q[0], q[1];
rzz(1.5 * gamma1) q[1], q[2];
rzz(1.0 * gamma1) q[2], q[3];
rzz(2.0 * gamma1) q[3], q[4];
rzz(0.5 * gamma1) q[0], q[4];
rzz(1.0 * gamma1) q[1], q[3];
rx(2 * beta1) q;

rzz(1.0 * gamma2) q[0], q[1];
rzz(1.5 * gamma2) q[1], q[2];
rzz(1.0 * gamma2) q[2], q[3];
rzz(2.0 * gamma2) q[3], q[4];
rzz(0.5 * gamma2) q[0], q[4];
rzz(1.0 * gamma2) q[1], q[3];
rx(2 * beta2) q;

cut = measure q;
