"""What L7 and L8 share: the audit against the QAOA that is claimed, or resembled."""

from math import isnan

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.hamiltonian import Hamiltonian, PauliSum
from metamorphq_ci.model.report import Evidence, Finding
from metamorphq_ci.physics.layering import Rounding, by_string, size_of
from metamorphq_ci.physics.pauli import mirrored
from metamorphq_ci.physics.qaoa import Audit, Fault, Flaw, Plan, audit, required_terms
from metamorphq_ci.rules.guess import resting_on_angles
from metamorphq_ci.rules.rule import as_warning, undecided
from metamorphq_ci.rules.subject import Subject
from metamorphq_ci.rules.tolerance import coefficient_rounding

_FEWEST_TERMS = 3  # below this, anything resembles QAOA


def audit_as(subject: Subject, mixer: str, *, multi_angle: bool) -> Audit:
    if (mixer, multi_angle) not in subject.audits:
        hamiltonian = subject.spec.hamiltonian or Hamiltonian({})
        rounding = Rounding(subject.circuit.precision, coefficient_rounding(hamiltonian.precision))
        terms = subject.terms
        if subject.spec.hamiltonian is None:
            terms = _terms_of_first_layer(subject)
            rounding = rounding._replace(
                weight=rounding.of(max(map(abs, terms.values()), default=0))
            )
        plan = Plan(terms, subject.problem, mixer, multi_angle, rounding)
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
    spec, strays = subject.spec, subject.layering.strays
    # Rotations about different axes can add up to a Clifford, which merging does not see.
    is_tangled = len(strays) > 2 and any(stray.pauli[0] for stray in strays)
    if strays and (subject.compiled or (is_tangled and spec.mixer != "custom")):
        line = subject.gate_site(strays[0].parts[0][0]).line
        raise undecided(f"fixed rotations remain between the layers, the first on line {line}")
    if subject.nonlinear and any(isnan(size_of(t.angle)) for t in subject.layering.turns):
        raise undecided("an angle that is not affine has no value at the point that was tried")
    return audit_as(subject, spec.mixer, multi_angle=spec.multi_angle)


def resembled_audit(subject: Subject) -> Audit | None:
    """The X-mixer QAOA that a circuit which claims none is, or nearly is."""
    if subject.reuse or not subject.circuit.parameters or not _starts_mostly_in_plus(subject):
        return None
    if subject.layering.strays or subject.nonlinear or any(x for x, _ in subject.terms):
        return None
    single = audit_as(subject, "x", multi_angle=False)
    terms = required_terms(single.plan.terms)
    if not any(z.bit_count() > 1 for _, z in terms) or not single.mixer.depth:
        return None
    if single.is_clean:
        return single
    multiple = audit_as(subject, "x", multi_angle=True)
    is_tied = _has_one_angle_a_layer(subject, single)
    if multiple.is_clean and not is_tied:
        return multiple
    if len(terms) < _FEWEST_TERMS:
        return None
    nearest = single if is_tied else multiple
    if multiple.is_clean or _is_close(subject, nearest):
        return nearest
    reversed_plan = nearest.plan._replace(terms=mirrored(subject.terms, subject.problem))
    return nearest if subject.terms and audit(subject.layering, reversed_plan).is_clean else None


def _has_one_angle_a_layer(subject: Subject, single: Audit) -> bool:
    """Whether the author seems to mean plain QAOA, and not its multi-angle form."""
    if any(2 * len(fit.misfits) >= len(subject.problem) for fit in single.mixer.fits):
        return False
    angles = [turn.angle for turn in subject.layering.turns if not turn.pauli[0]]
    used = {index for angle in angles if isinstance(angle, Affine) for index in angle.slopes}
    return len(used) <= max(single.cost.depth, len(angles) // 2)


def _starts_mostly_in_plus(subject: Subject) -> bool:
    """Read off the frame alone, so that other ansatze cost next to nothing."""
    pull = subject.form.frame.pull
    return 2 * sum(not pull((1 << q, 0))[0][0] for q in subject.problem) > len(subject.problem)


def _is_close(subject: Subject, found: Audit) -> bool:
    def strings(faults: list[Fault]) -> int:
        return len({fault.pauli for fault in faults if fault.flaw is not Flaw.ORDER})

    wrong = strings(found.cost.faults) + strings(found.mixer.faults)
    if wrong <= 2 and 3 * wrong <= len(found.plan.terms) + len(subject.problem):
        return True
    # One stray Clifford garbles many strings, in a circuit whose other pairs all cancel.
    unpaired = subject.unpaired_gates()
    return 0 < len(unpaired) <= 4 < subject.skeleton.pairs - len(unpaired)


def finished(subject: Subject, finding: Finding, faults: list[Fault]) -> Finding:
    """Points at the gate that garbled the layers, if there is one, and sets the level."""
    suspects, label = [], "this gate has no partner to undo it"
    if any(fault.flaw in (Flaw.FOREIGN, Flaw.MISSING, Flaw.ORDER) for fault in faults):
        if subject.spec.mixer == "x":
            suspects = subject.unpaired_gates()
        if not suspects and not subject.compiled:
            suspects = subject.skeleton.misplaced
            label = "this rotation is not on the qubit that the gates around it prepare"
    if suspects:
        first, *others = suspects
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
    return as_warning(finding._replace(evidence=(*finding.evidence, advice)))
