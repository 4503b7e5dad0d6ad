"""L8: a QAOA's mixer is the claimed one, and alternates with the cost layers."""

from metamorphq_ci.model.report import Finding, Outcome, RuleInfo
from metamorphq_ci.physics.qaoa import Audit, Flaw
from metamorphq_ci.rules.layer_findings import layer_finding
from metamorphq_ci.rules.qaoa_audit import claimed_audit, finished, vanished_gates
from metamorphq_ci.rules.resemblance import resembled_audit
from metamorphq_ci.rules.rule import Blame, Rule, holds, not_applicable, undecided, violated
from metamorphq_ci.rules.subject import Subject

INFO = RuleInfo(
    "L8",
    "mixer-layer",
    "Cost and mixer layers alternate, and the mixer is the claimed one.",
    """\
Up to gates that commute, each cost layer is followed by a mixer. The X mixer turns each of the
problem's qubits about X, by one angle unless `multi-angle`; its sign is a convention. The XY mixer
has only XX + YY pairs of equal angles. Of a custom mixer, only its presence is checked.

Two facts at points other than step 0 follow once L3, L7 and this rule hold, and need no simulation:
the energy stays E(0) when all mixer angles are 0, since cost layers commute with a diagonal
Hamiltonian; and when all cost angles are 0, since `"plus"` is an eigenstate of the X mixer.

**Premise.** `ansatz = "qaoa"`. With no `ansatz`, a near miss gets a warning. Where a compiler has
left fixed rotations between the layers, the rule is undecided.

```qasm
// /// metamorphq
// ansatz = "qaoa"
// hamiltonian = "Z0 Z1 + Z1 Z2"
// ///
OPENQASM 3.0;
input float gamma;
input float beta;
qubit[3] q;
h q;
rzz(2 * gamma) q[0], q[1];
rzz(2 * gamma) q[1], q[2];
rx(2 * beta) q[0:1];
```

**Repair.** Mix every qubit after every cost layer. A range includes its end.

```diff
-rx(2 * beta) q[0:1];
+rx(2 * beta) q[0:2];
```
""",
)


def check(subject: Subject) -> Outcome:
    spec = subject.spec
    if spec.ansatz != "qaoa":
        near = resembled_audit(subject)
        warnings = [_finding(subject, near)] if near and near.mixer.faults else []
        reason = "QAOA is not claimed (key `ansatz`)"
        raise not_applicable(
            reason, *warnings, *subject.unchecked(["mixer", "multi-angle"], reason)
        )
    subject.require_parameters()
    found = claimed_audit(subject)
    if found.mixer.faults:
        flaw, _, turn, _, _ = found.mixer.faults[0]
        if flaw is Flaw.FOREIGN and spec.start != "plus" and subject.phase_free:
            raise undecided("the compiler may have dropped phases that fix the mixer's axes")
        zeros = vanished_gates(subject, turn.parts[-1][0]) if turn else 0
        if flaw is Flaw.UNMIXED and found.mixer.depth and zeros >= len(subject.problem):
            raise undecided("the last mixer, if it is one, turns by the constant 0")
        return violated(_finding(subject, found))
    if subject.nonlinear and spec.mixer != "custom":
        raise undecided(
            f"the layers fit at one point, but line {subject.nonlinear.line} is not affine"
        )
    mixer = "a custom mixer" if spec.mixer == "custom" else f"the {spec.mixer.upper()} mixer"
    return holds(f"{mixer} alternates with the cost layers")


def _finding(subject: Subject, found: Audit) -> Finding:
    finding = layer_finding(subject, found.mixer, "mixer")
    return finished(subject, finding, found.mixer.faults)


RULE = Rule(INFO, check, Blame.GATES)
