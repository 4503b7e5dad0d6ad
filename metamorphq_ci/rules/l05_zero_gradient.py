"""L5: no rotation has a slope at step 0."""

from metamorphq_ci.model.report import Finding, Outcome, RuleInfo
from metamorphq_ci.physics.parity import differences
from metamorphq_ci.rules.guess import resting_on_angles
from metamorphq_ci.rules.l02_parity import noise_floor, require_premise
from metamorphq_ci.rules.phrases import number
from metamorphq_ci.rules.rule import Blame, Rule, holds, violated
from metamorphq_ci.rules.subject import Subject

INFO = RuleInfo(
    "L5",
    "zero-gradient",
    "Turning any one rotation to +pi/4 or to -pi/4 from step 0 gives the same energy.",
    """\
An energy that is even in every angle has no slope at step 0. Unlike L2, this rule turns one
rotation at a time, so it names the gate, also where gates share a parameter.

**Premise.** That of L2.

```qasm
// /// metamorphq
// hamiltonian = "Z0 + X0"
// rotations = ["x", "z"]
// ///
OPENQASM 3.0;
input float a;
input float b;
qubit q;
rx(a + 0.5) q;
rz(b) q;
```

**Repair.** Look for a Y rotation, or a constant added to an angle, at this gate or near it.

```diff
-rx(a + 0.5) q;
+rx(a) q;
```
""",
)


def check(subject: Subject) -> Outcome:
    if require_premise(subject):
        return holds("the energy is even in each rotation's angle")
    floor, limit = noise_floor(subject), subject.limits.simulated_qubits
    for rotation, difference in differences(subject.form, subject.pulled_terms, limit):
        if abs(difference) > floor:
            finding = Finding(
                "this rotation has a slope at step 0",
                subject.gate_site(rotation.gate),
                f"E(+pi/4) - E(-pi/4) is {number(difference)}, expected 0",
            )
            return violated(resting_on_angles(subject, finding))
    return holds("each rotation gives one energy at +pi/4 and -pi/4")


RULE = Rule(INFO, check, Blame.GATES)
