"""L1: the circuit has the claimed shape."""

from collections import Counter
from collections.abc import Iterator

from metamorphq_ci.model.report import Evidence, Finding, Outcome, RuleInfo
from metamorphq_ci.physics.layering import usual
from metamorphq_ci.physics.shape import (
    axes_of,
    couplings_of,
    entanglers_of,
    named_couplings,
    rotations_by_axis,
    uneven_qubits,
)
from metamorphq_ci.rules.guess import resting_on_angles
from metamorphq_ci.rules.phrases import count, listing
from metamorphq_ci.rules.qaoa_audit import claimed_audit, vanished_gates
from metamorphq_ci.rules.rule import (
    Blame,
    Rule,
    as_warning,
    holds,
    not_applicable,
    undecided,
    violated,
)
from metamorphq_ci.rules.subject import Subject

INFO = RuleInfo(
    "L1",
    "structure",
    "The entanglers, couplings, axes and layers are those claimed, and no gate follows its qubit's "
    "measurement.",
    """\
An ansatz is a pattern of gates, and a stray or misplaced gate breaks it even where the state at
step 0 does not show it. Gate definitions and templates are expanded before anything is counted.

**Premise.** Any of `entanglers`, `couplings`, `rotations` and `layers`. Measurements are checked
for every circuit that has a spec.

In an `"hea"` with no `layers` claim, a qubit that gets a rotation more or less often than the
others is a warning. The two end qubits of a brickwork may get fewer.

```qasm
// /// metamorphq
// ansatz = "hea"
// rotations = ["y"]
// entanglers = 1
// ///
OPENQASM 3.0;
input float a;
input float b;
qubit[2] q;
ry(a) q[0];
rz(b) q[1];
cx q[0], q[1];
```

**Repair.** Mend the gate or, if the ansatz was meant to change, the claim.

```diff
-rz(b) q[1];
+ry(b) q[1];
```
""",
)

_KEYS = ("entanglers", "couplings", "rotations", "layers")


def check(subject: Subject) -> Outcome:
    findings = [*_measured_then_used(subject), *_axes(subject), *_joins(subject)]
    if not findings and subject.spec.layers is not None:
        findings += _layers(subject)
    if findings:
        return violated(*findings)
    has_angles = any(gate.angles for gate in subject.circuit.gates)
    if subject.spec.rotations is not None and has_angles and not subject.circuit.parameters:
        raise undecided(
            "`rotations` is about parametrised gates, and there are none (key `angles`)"
        )
    warnings = []
    if subject.spec.ansatz == "hea" and subject.spec.layers is None and not subject.compiled:
        warnings = [as_warning(finding) for finding in uneven_layers(subject, None)]
    claims = [f"`{key}`" for key in _KEYS if key in subject.spec.sites]
    if not claims:
        reason = "no shape is claimed (keys `entanglers`, `couplings`, `rotations`, `layers`)"
        raise not_applicable(reason, *warnings)
    return holds(f"the gates meet {listing(claims)}", *warnings)


def _measured_then_used(subject: Subject) -> Iterator[Finding]:
    if subject.reuse:
        gate, measurement = subject.reuse
        yield Finding(
            f"this gate acts on qubit {measurement.qubit} after it was measured",
            gate.site,
            "the state has already collapsed",
            (Evidence("the measurement", measurement.site),),
            pinpoints=True,
        )


def _axes(subject: Subject) -> Iterator[Finding]:
    allowed = subject.spec.rotations
    if allowed is None:
        return
    wrong = [
        (index, choices[0])
        for index, gate in enumerate(subject.circuit.gates)
        if gate.angles
        for choices in axes_of(gate)
        if not any(map(allowed.issuperset, choices))
    ]
    if wrong:
        (index, axis), *others = wrong
        evidence = subject.pointing_at((other for other, _ in others), "another such gate")
        finding = Finding(
            f"this gate turns about {listing(axis)}, which is not among the claimed axes",
            subject.gate_site(index),
            f"expected {' or '.join(sorted(allowed)) or 'no parameter'}",
            (subject.claim("the claimed `rotations`", "rotations"), *evidence),
            pinpoints=True,
        )
        yield resting_on_angles(subject, finding)


def _joins(subject: Subject) -> Iterator[Finding]:
    """A wrong pair says more than a wrong count, and one fault can cause both."""
    spec = subject.spec
    if spec.couplings is None and spec.entanglers is None:
        return
    entanglers = entanglers_of(subject.circuit)
    miscount = None
    if spec.entanglers not in (None, len(entanglers)):
        miscount = f"{count(len(entanglers), 'multi-qubit gate')}, not {spec.entanglers}"

    if finding := _wrong_couplings(subject):
        also = [subject.claim(f"the circuit has {miscount}", "entanglers")] if miscount else []
        yield finding._replace(evidence=(*finding.evidence, *also))
    elif miscount:
        suspects = _odd_entanglers(subject, entanglers)
        message, claim = f"the circuit has {miscount}", subject.claim_site("entanglers")
        if not suspects:
            yield Finding(message, claim, f"found {len(entanglers)}")
        else:
            evidence = (
                Evidence("the claimed `entanglers`", claim),
                *subject.pointing_at(suspects[1:], "also out of pattern"),
            )
            yield Finding(message, subject.gate_site(suspects[0]), "out of pattern", evidence)


def _odd_entanglers(subject: Subject, entanglers: list[int]) -> list[int]:
    gates = subject.circuit.gates
    if subject.spec.ansatz == "qaoa":
        return [index for index in subject.unpaired_gates() if len(gates[index].qubits) > 1]
    surplus = len(entanglers) - (subject.spec.entanglers or 0)
    if surplus == len(entanglers):
        return entanglers
    # The surplus is likely those gates whose kind, or whose place, is the rarest.
    for fields in (1, 2):
        tally = Counter(gates[index][:fields] for index in entanglers)
        common = usual(tally.values())
        rare = [index for index in entanglers if tally[gates[index][:fields]] < common]
        if len(rare) == surplus:
            return rare
    return []


def _wrong_couplings(subject: Subject) -> Finding | None:
    claimed = subject.spec.couplings
    if claimed is None:
        return None
    joined = couplings_of(subject.circuit)
    if isinstance(claimed, str):
        if joined.keys() == named_couplings(claimed, subject.problem):
            return None
        touched = {qubit for gate in subject.circuit.gates for qubit in gate.qubits}
        claimed = named_couplings(claimed, sorted(touched | set(subject.problem)))
    extra = sorted(joined.keys() - claimed, key=lambda pair: (len(joined[pair]), joined[pair]))
    missing = sorted(claimed - joined.keys())
    lacks = f"no gate joins the claimed {listing(f'{a}-{b}' for a, b in missing)}"
    if not extra:
        return Finding(lacks, subject.claim_site("couplings")) if missing else None
    first, second = extra[0]
    others = [index for pair in extra for index in joined[pair]][1:]
    return Finding(
        f"this gate joins qubits {first} and {second}, which the claimed couplings do not",
        subject.gate_site(joined[extra[0]][0]),
        evidence=(
            subject.claim(lacks if missing else "the claimed `couplings`", "couplings"),
            *subject.pointing_at(others, "another unclaimed coupling"),
        ),
        pinpoints=True,
    )


def _layers(subject: Subject) -> list[Finding]:
    layers = subject.spec.layers
    if not subject.circuit.parameters:
        raise undecided("`layers` counts parametrised gates, and there are none (key `angles`)")
    if subject.spec.ansatz == "qaoa":
        if subject.spec.hamiltonian is None:
            raise undecided("the `layers` of a QAOA cannot be counted without its Hamiltonian")
        audit = claimed_audit(subject)
        if audit.cost.depth == layers:
            return []
        has_ramp = audit.cost.depth < (layers or 0) and vanished_gates(subject) >= len(
            subject.problem
        )
        if audit.cost.faults or audit.plan.mixer != "x" or has_ramp:
            raise undecided("the cost layers are not distinct enough to count `layers`")
        message = f"the circuit has {count(audit.cost.depth, 'QAOA layer')}, not {layers}"
        findings = [Finding(message, subject.claim_site("layers"), f"found {audit.cost.depth}")]
    elif subject.compiled:
        raise undecided("compiling has merged the rotations that `layers` counts")
    else:
        findings = list(uneven_layers(subject, layers))
        if findings and subject.spec.ansatz != "hea":
            raise undecided('`layers` has a meaning only for `ansatz = "qaoa"` or `"hea"`')
    return [resting_on_angles(subject, finding) for finding in findings]


def uneven_layers(subject: Subject, layers: int | None) -> Iterator[Finding]:
    by_axis = rotations_by_axis(subject.circuit, subject.problem)
    depths = {axis: usual(map(len, gates.values())) for axis, gates in by_axis.items()}
    for axis, gates in by_axis.items():
        counts = {qubit: len(indices) for qubit, indices in gates.items()}
        # A layer may use one axis several times, as rz ry rz does.
        repeats = layers and depths[axis] % layers == 0 and layers in depths.values()
        expected = layers if layers is not None and not repeats else depths[axis]
        odd = uneven_qubits(counts, expected, either_end=layers is None)
        if not odd:
            continue
        qubit = max(odd, key=counts.__getitem__)
        is_all = len(odd) == len(counts) and layers is not None
        blamed = gates[qubit] if counts[qubit] > expected and not is_all else []
        others = (f"qubit {other} gets {counts[other]}" for other in odd if other != qubit)
        evidence = [Evidence(text) for text in [listing(others)] if text and not is_all]
        if layers is not None and not is_all:
            evidence.append(subject.claim("the claimed `layers`", "layers"))
        if not blamed and not is_all:
            blamed = [i for i, gate in enumerate(subject.circuit.gates) if qubit in gate.qubits][
                -1:
            ]
        whose = "other qubits get" if layers is None else "`layers` asks for"
        yield Finding(
            f"qubit {qubit} gets {count(counts[qubit], f'{axis} rotation')}, "
            f"where {whose} {expected}",
            subject.gate_site(blamed[-1]) if blamed else subject.claim_site("layers", "ansatz"),
            evidence=(*evidence, *subject.pointing_at(blamed[:-1], "another of its rotations")),
        )
        return
    if layers and not by_axis:
        yield Finding("no qubit gets a parametrised rotation", subject.claim_site("layers"))


RULE = Rule(INFO, check, Blame.GATES)
