"""L7: each cost layer of a QAOA is the evolution under the Hamiltonian."""

from metamorphq_ci.model.hamiltonian import Pauli, bits_of
from metamorphq_ci.model.report import Evidence, Finding, Outcome, RuleInfo, TermGraph
from metamorphq_ci.physics.pauli import mirrored
from metamorphq_ci.physics.qaoa import Audit, Flaw, audit, required_terms
from metamorphq_ci.rules.causes import REVERSED
from metamorphq_ci.rules.layer_findings import layer_finding
from metamorphq_ci.rules.phrases import angle_text, count, likely, number
from metamorphq_ci.rules.qaoa_audit import claimed_audit, finished
from metamorphq_ci.rules.resemblance import resembled_audit
from metamorphq_ci.rules.rule import Rule, holds, not_applicable, undecided, violated
from metamorphq_ci.rules.subject import Subject

INFO = RuleInfo(
    "L7",
    "cost-layer",
    "Each cost layer is exp(-i g H) for one g: every term, no other, in proportion.",
    """\
QAOA's cost layer turns about each of the Hamiltonian's terms by an angle in proportion to its
coefficient. The rule reads the layers off the normal form, so CNOT ladders, routing and rebasing do
not matter. One sign or scale on a whole layer is a convention, not a fault. Terms whose coefficient
is 0 may be left out. Literal angles are compared to their digits, and up to a few whole turns;
where only more turns would explain them, the rule is undecided. Under `multi-angle`, only presence
counts.

**Premise.** `ansatz = "qaoa"` and a diagonal Hamiltonian. With no `ansatz`, a circuit that is QAOA
but for a term or two gets a warning. Where a compiler has left fixed rotations between the layers,
the rule is undecided.

```qasm
// /// metamorphq
// ansatz = "qaoa"
// hamiltonian = "0.5 * Z0 Z1 + 0.75 * Z1 Z2 + Z0 Z2"
// ///
OPENQASM 3.0;
input float gamma;
input float beta;
qubit[3] q;
h q;
rzz(gamma) q[0], q[1];
rzz(0.75 * gamma) q[1], q[2];
rzz(2 * gamma) q[0], q[2];
rx(2 * beta) q;
```

**Repair.** Give the gate the angle that the finding names.

```diff
-rzz(0.75 * gamma) q[1], q[2];
+rzz(1.5 * gamma) q[1], q[2];
```
""",
)

_GRAPH_TERMS = 12


def check(subject: Subject) -> Outcome:
    if subject.spec.ansatz != "qaoa":
        near = resembled_audit(subject)
        warnings = [_finding(subject, near)] if near and near.cost.faults else []
        raise not_applicable("QAOA is not claimed (key `ansatz`)", *warnings)
    subject.require_hamiltonian()
    subject.require_parameters()
    found = claimed_audit(subject)
    if found.cost.faults:
        return violated(_finding(subject, found))
    if subject.nonlinear:
        raise undecided(
            f"the layers fit at one point, but line {subject.nonlinear.line} is not affine"
        )
    how = "" if found.plan.multi_angle else " in proportion"
    terms = count(len(required_terms(subject.terms)), "term")
    return holds(f"{count(found.cost.depth, 'cost layer')} with all {terms}{how}")


def _finding(subject: Subject, found: Audit) -> Finding:
    fault = found.cost.faults[0]
    finding = layer_finding(subject, found.cost, "cost")
    evidence = list(likely(_cause(subject, found)))
    if fault.flaw is Flaw.ANGLE and fault.layer is not None and subject.terms:
        fit = found.cost.fits[fault.layer]
        others = len(required_terms(subject.terms)) - len(fit.misfits)
        rate = angle_text(fit.rate, subject.circuit.parameters)
        if others > len(fit.misfits):
            rest = f"the other {others} terms of this layer turn by coefficient * {rate}"
            evidence.append(Evidence(rest))
    if subject.terms:
        coefficient = number(subject.terms.get(fault.pauli, 0.0))
        text = f"{subject.name_of(fault.pauli)} has coefficient {coefficient}"
        evidence.append(subject.claim(text, "hamiltonian", "hamiltonian-file"))
    finding = finding._replace(
        evidence=(*evidence, *finding.evidence), graph=_graph(subject, fault.pauli)
    )
    return finished(subject, finding, found.cost.faults + found.mixer.faults)


def _cause(subject: Subject, found: Audit) -> str | None:
    plan, faults = found.plan, found.cost.faults
    if len({fault.pauli for fault in faults}) < 2 or not subject.terms:
        return None
    weights = required_terms(plan.terms)
    variants = {
        REVERSED: mirrored(plan.terms, subject.problem),
        "the weights are ignored: every term turns by the same angle": dict.fromkeys(weights, 1.0),
    }
    for factor, verb in ((2.0, "twice"), (0.5, "half"), (-1.0, "minus")):
        cause = f"the one-qubit terms turn by {verb} the angle that the others ask for"
        variants[cause] = {
            p: c * (factor if p[1].bit_count() == 1 else 1) for p, c in weights.items()
        }
    for cause, terms in variants.items():
        if not audit(subject.layering, plan._replace(terms=terms)).cost.faults:
            return cause
    is_routed = subject.compiled or subject.case.carried_layout
    if is_routed and not subject.spec.layout and any(f.flaw is Flaw.FOREIGN for f in faults):
        return "routing has moved the qubits, and the Hamiltonian has not followed (key `layout`)"
    return None


def _graph(subject: Subject, faulty: Pauli) -> TermGraph | None:
    if not subject.terms:
        return None
    terms = required_terms(subject.terms)
    nearest = sorted(terms, key=lambda pauli: (pauli != faulty, not pauli[1] & faulty[1]))

    def qubits(pauli: Pauli) -> tuple[int, ...]:
        return tuple(bits_of(subject.as_written(pauli)[1]))

    return TermGraph(tuple((qubits(p), terms[p]) for p in nearest[:_GRAPH_TERMS]), qubits(faulty))


RULE = Rule(INFO, check)
