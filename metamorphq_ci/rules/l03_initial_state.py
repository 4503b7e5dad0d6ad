"""L3: with every parameter at 0, the circuit prepares the claimed state."""

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.report import Evidence, Finding, Outcome, RuleInfo
from metamorphq_ci.physics.normal_form import quarter_turns
from metamorphq_ci.physics.pauli import mask_of
from metamorphq_ci.physics.skeleton import is_parametrised
from metamorphq_ci.rules.causes import bit_order_cause
from metamorphq_ci.rules.guess import resting_on_angles
from metamorphq_ci.rules.phrases import angle_text, likely, number, qubits_text
from metamorphq_ci.rules.resemblance import resembled_audit
from metamorphq_ci.rules.rule import (
    Blame,
    Rule,
    as_suspicion,
    holds,
    not_applicable,
    undecided,
    violated,
)
from metamorphq_ci.rules.subject import Subject

INFO = RuleInfo(
    "L3",
    "initial-state",
    "The state at step 0 is the claimed one, and each parametrised rotation vanishes there.",
    """\
With every parameter at 0 only the fixed gates act, and they must prepare the claimed state on the
problem's qubits: <X> = 1 on each for `"plus"`, <Z> = 1 or -1 for `"zero"` and bit strings. No
parametrised angle may carry an offset, other than the multiples of pi/2 that compilers fold in.

**Premise.** `initial-state`, which `"hea"` implies to be `"zero"` and QAOA with the X mixer
`"plus"`. With no claim, a layer of Hadamards that lacks one qubit is a warning.

A compiler drops the Z rotations just before a measurement. Where the Hamiltonian is diagonal that
changes nothing, and a compiled circuit is judged with them put back.

```qasm
// /// metamorphq
// initial-state = "plus"
// ///
OPENQASM 3.0;
input float a;
qubit[2] q;
h q[0];
x q[1];
rzz(a) q[0], q[1];
rx(a) q;
```

**Repair.** Prepare each qubit once, and pair every basis change with its inverse.

```diff
-x q[1];
+h q[1];
```
""",
)

_KETS = {"+": "|+>", "0": "|0>", "1": "|1>"}
_NEAR_MISS_QUBITS = 4


def wanted_letters(subject: Subject, start: str) -> str:
    return {"plus": "+", "zero": "0"}.get(start, "") * len(subject.problem) or start


def wrong_qubits(subject: Subject, start: str) -> dict[int, float]:
    """The qubits that are not in this state at step 0, each with its <X> or <Z>."""
    wrong = {}
    for qubit, letter in zip(subject.problem, wanted_letters(subject, start), strict=False):
        pauli = (1 << qubit, 0) if letter == "+" else (0, 1 << qubit)
        found = subject.mean({pauli: 1.0}, subject.step_zero)
        if abs(found - (-1 if letter == "1" else 1)) > 1e-6:
            wrong[qubit] = found
    return wrong


def bits_at_step_zero(subject: Subject) -> str | None:
    flipped = wrong_qubits(subject, "zero")
    if any(found > 1e-6 - 1 for found in flipped.values()):
        return None
    return subject.bits_of(mask_of(flipped))


def check(subject: Subject) -> Outcome:
    start = subject.spec.start
    if start is None:
        raise not_applicable("no start is claimed (key `initial-state`)", *near_miss(subject))
    subject.require_parameters()
    offsets = offset_gates(subject)
    # A compiler's leftover fixed rotations may be what cancels an offset.
    is_certain = not subject.compiled or all(r.gate in offsets for r in subject.form.fixed)
    if offsets and is_certain:
        return violated(resting_on_angles(subject, _offset(subject, offsets)))
    if wrong := wrong_qubits(subject, start):
        return violated(resting_on_angles(subject, _wrong_state(subject, start, wrong)))
    if offsets:
        line = subject.gate_site(offsets[0]).line
        raise undecided(f"the state is right, but the offset on line {line} may be the compiler's")
    return holds(f"the state at step 0 is {start}")


def offset_gates(subject: Subject) -> list[int]:
    """Parametrised gates whose offset is no Clifford, and which no fixed rotation cancels."""
    gates = subject.circuit.gates
    return [
        index
        for index in dict.fromkeys(rotation.gate for rotation in subject.form.fixed)
        if index < len(gates)
        if any(
            isinstance(a, Affine) and quarter_turns(a.offset) is None for a in gates[index].angles
        )
    ]


def _offset(subject: Subject, offsets: list[int]) -> Finding:
    gate, parameters = subject.circuit.gates[offsets[0]], subject.circuit.parameters
    angle = next(a for a in gate.angles if isinstance(a, Affine) and a.offset)
    return Finding(
        f"this rotation does not vanish at step 0: its angle is offset by {number(angle.offset)}",
        subject.gate_site(offsets[0]),
        f"expected {angle_text(Affine(angle.slopes), parameters)}",
        (*_claim(subject), *subject.pointing_at(offsets[1:], "another offset")),
        pinpoints=True,
    )


def _claim(subject: Subject) -> list[Evidence]:
    text = f"the claimed start is {subject.spec.start}"
    return [subject.claim(text, "initial-state", "ansatz")] if subject.spec.start else []


def _suspects(subject: Subject, start: str, wrong: dict[int, float]) -> list[int]:
    """Gates that may have left these qubits in the wrong state, the likeliest first."""
    gates = subject.circuit.gates
    touching = [
        index for index, gate in enumerate(gates) if not wrong.keys().isdisjoint(gate.qubits)
    ]
    if subject.compiled:
        return touching[:1]
    unpaired = subject.unpaired_gates() if start == "plus" else []
    unpaired += [index for index in subject.skeleton.unpaired if len(gates[index].qubits) == 1]
    unpaired = [index for index in unpaired if not wrong.keys().isdisjoint(gates[index].qubits)]
    openers = [index for qubit, index in subject.skeleton.openers.items() if qubit in wrong]
    # An opening X where a Hadamard belongs needs no other explanation.
    flips = [i for i in openers if gates[i].name == "x" and start == "plus"]
    if found := list(dict.fromkeys(flips + unpaired + openers)):
        return found
    if subject.nonlinear:
        return [index for index in touching if is_parametrised(gates[index])][:1]
    # No gate is at fault but one that is missing, which belongs beside the other qubits' openers.
    return sorted(subject.skeleton.openers.values())[-1:] or touching[:1]


def _wrong_state(subject: Subject, start: str, wrong: dict[int, float]) -> Finding:
    letters = dict(zip(subject.problem, wanted_letters(subject, start), strict=True))
    suspects = _suspects(subject, start, wrong)
    blamed = subject.circuit.gates[suspects[0]].qubits if suspects else ()
    qubit = next((qubit for qubit in blamed if qubit in wrong), next(iter(wrong)))
    axis, expected = ("X" if letters[qubit] == "+" else "Z"), (-1 if letters[qubit] == "1" else 1)
    kets = {_KETS[letters[other]] for other in wrong}
    state = kets.pop() if len(kets) == 1 else "the claimed state"
    verb = "is" if len(wrong) == 1 else "are"
    return Finding(
        f"{qubits_text(list(wrong))} {verb} not in {state} at step 0",
        subject.gate_site(suspects[0])
        if suspects
        else subject.claim_site("initial-state", "ansatz"),
        f"<{axis}> on qubit {qubit} is {number(wrong[qubit])}, expected {expected}",
        (
            *likely(_cause(subject, start)),
            *_claim(subject),
            *_about_ancillas(subject, wrong),
            *subject.pointing_at(suspects[1:], "this gate also shapes the state at step 0"),
        ),
    )


def _about_ancillas(subject: Subject, wrong: dict[int, float]) -> list[Evidence]:
    is_prepared = wrong.keys() & subject.skeleton.openers.keys() or subject.spec.start != "plus"
    if subject.spec.hamiltonian or is_prepared or len(wrong) == len(subject.problem):
        return []
    return [Evidence("if that is an ancilla, state the `hamiltonian`, which names the others")]


def _cause(subject: Subject, start: str) -> str | None:
    bits = bits_at_step_zero(subject)
    if bits is None:
        return None
    if start == "plus":
        return "the Hadamards are missing, or applied twice"
    if start == "zero":
        return f"the circuit starts from {bits}"
    if "1" not in bits:
        return "the flips that prepare the state are missing, or applied twice"
    cause = bit_order_cause(start, lambda variant: variant == bits)
    return f"{cause}: the circuit prepares {bits}" if cause else f"the circuit prepares {bits}"


def near_miss(subject: Subject) -> list[Finding]:
    """QAOA but for its start, or a Hadamard layer but for one qubit."""
    if subject.spec.ansatz or subject.reuse or subject.compiled or not subject.circuit.parameters:
        return []
    is_qaoa = resembled_audit(subject) is not None
    if not is_qaoa and not _has_hadamard_layer(subject):
        return []
    if is_qaoa and (offsets := offset_gates(subject)):
        finding = _offset(subject, offsets)
    elif (wrong := wrong_qubits(subject, "plus")) and (is_qaoa or len(wrong) == 1):
        finding = _wrong_state(subject, "plus", wrong)
    else:
        return []
    looks = "the circuit is otherwise QAOA" if is_qaoa else "every other qubit starts in |+>"
    advice = Evidence(f'{looks}: if this is meant, state `ansatz = "custom"`')
    return [as_suspicion(finding, advice)]


def _has_hadamard_layer(subject: Subject) -> bool:
    gates, size = subject.circuit.gates, len(subject.problem)
    if size < _NEAR_MISS_QUBITS or sum(gate.name == "h" for gate in gates) < size - 1:
        return False
    opened = sum(gates[index].name == "h" for index in subject.skeleton.openers.values())
    return opened >= size - 1 and not subject.form.fixed


RULE = Rule(INFO, check, Blame.GATES)
