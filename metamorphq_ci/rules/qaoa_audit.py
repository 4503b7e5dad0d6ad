"""What L7 and L8 share: the audit of a circuit as QAOA, and the level of its findings."""

from math import isnan

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.hamiltonian import PauliSum
from metamorphq_ci.model.report import Evidence, Finding
from metamorphq_ci.physics.layering import by_string, rounding, size_of
from metamorphq_ci.physics.qaoa import Audit, Fault, Flaw, Plan, audit
from metamorphq_ci.rules.guess import resting_on_angles
from metamorphq_ci.rules.layer_findings import ratio_of
from metamorphq_ci.rules.rule import as_suspicion, undecided
from metamorphq_ci.rules.subject import Subject
from metamorphq_ci.rules.tolerance import coefficient_rounding


def audit_as(subject: Subject, mixer: str, *, multi_angle: bool) -> Audit:
    if (mixer, multi_angle) not in subject.audits:
        if subject.spec.hamiltonian is None:
            terms = _terms_of_first_layer(subject)
            error = rounding(max(map(abs, terms.values()), default=0), subject.circuit.precision)
        else:
            terms, error = subject.terms, coefficient_rounding(subject.spec.hamiltonian)
        plan = Plan(terms, subject.problem, mixer, multi_angle, error)
        subject.audits[mixer, multi_angle] = audit(subject.layering, plan)
    return subject.audits[mixer, multi_angle]


def _terms_of_first_layer(subject: Subject) -> PauliSum:
    """With no Hamiltonian, the layers can still be held against each other."""
    terms = {}
    for pauli, (first, *_) in by_string(subject.layering.turns).items():
        if not pauli[0]:
            angle = first.angle
            terms[pauli] = next(iter(angle.slopes.values())) if isinstance(angle, Affine) else angle
    return terms


def claimed_audit(subject: Subject) -> Audit:
    if not subject.is_diagonal:
        raise undecided("the Hamiltonian is not diagonal, so its terms cannot be told from a mixer")
    spec, strays = subject.spec, subject.layering.strays
    # Rotations about different axes can add up to a Clifford, which merging does not see.
    is_tangled = len(strays) > 2 and any(stray.pauli[0] for stray in strays)
    if strays and (subject.compiled or (is_tangled and spec.mixer != "custom")):
        line = subject.gate_site(strays[0].parts[0][0]).line
        raise undecided(f"fixed rotations remain between the layers, the first on line {line}")
    if subject.nonlinear and any(isnan(size_of(t.angle)) for t in subject.layering.turns):
        raise undecided("an angle that is not affine has no value at the point that was tried")
    found = audit_as(subject, spec.mixer, multi_angle=spec.multi_angle)
    if not found.is_clean and not found.is_certain:
        doubt = "their angles may have been wrapped by more turns than were tried"
        if spec.mixer == "custom":
            doubt = "this mixer cannot be told apart from the costs"
        raise undecided(f"the layers do not fit, but {doubt}")
    return found


def vanished_gates(subject: Subject, after: int = -1) -> int:
    """How many rotations have the constant angle 0, as a ramp's first or last layer does."""
    return sum(gate.angles == (0.0,) for gate in subject.circuit.gates[after + 1 :] if gate.qubits)


def finished(subject: Subject, finding: Finding, faults: list[Fault]) -> Finding:
    """Points at the gate that garbled the layers, if there is one, and sets the level."""
    suspects, label = [], "this gate has no partner to undo it"
    garbled = (Flaw.FOREIGN, Flaw.MISSING, Flaw.ORDER)
    if any(fault.flaw in garbled or ratio_of(fault) == -1 for fault in faults):
        if subject.spec.mixer == "x":
            suspects = subject.unpaired_gates()
        if not suspects and not subject.compiled:
            suspects = subject.skeleton.misplaced
            label = "this rotation is not on the qubit that the gates around it prepare"
    if suspects:
        first, *others = suspects
        if subject.circuit.gates[first].angles and first in subject.skeleton.unpaired:
            label = "this angle is a constant, not a parameter"
        here = [Evidence("the rotation", finding.site)] if faults[0].turn else []
        finding = finding._replace(
            site=subject.gate_site(first),
            label=label,
            evidence=(*subject.pointing_at(others, label), *here, *finding.evidence),
            pinpoints=False,
        )
    if subject.spec.ansatz == "qaoa":
        return resting_on_angles(subject, finding)
    advice = Evidence(
        'the circuit is otherwise QAOA: state `ansatz = "qaoa"` to block on this, '
        'or `"custom"` if it is meant'
    )
    return as_suspicion(finding, advice)
