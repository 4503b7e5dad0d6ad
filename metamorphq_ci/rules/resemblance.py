"""Recognises QAOA, and near misses of it, in a circuit that claims no ansatz."""

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.physics.pauli import mirrored
from metamorphq_ci.physics.qaoa import Audit, Fault, Flaw, audit, required_terms
from metamorphq_ci.rules.qaoa_audit import audit_as
from metamorphq_ci.rules.subject import Subject

_FEWEST_TERMS = 3  # below this, anything resembles QAOA


def resembled_audit(subject: Subject) -> Audit | None:
    """The X-mixer QAOA that a circuit which claims none is, or nearly is."""
    if subject.spec.ansatz or subject.reuse or not subject.circuit.parameters or subject.nonlinear:
        return None
    is_plus = _starts_mostly_in_plus(subject)
    if not subject.is_diagonal or not (is_plus or subject.terms):
        return None
    if len(subject.layering.strays) > (not subject.compiled):
        return None
    single = audit_as(subject, "x", multi_angle=False)
    terms = required_terms(single.plan.terms)
    if not any(z.bit_count() > 1 for _, z in terms):
        return None
    if not is_plus:  # the Hadamards may be all that is missing
        is_bare = not subject.form.fixed and not subject.skeleton.openers
        return single if single.is_clean and is_bare else None
    if not single.mixer.depth:
        return (
            single if len(terms) >= _FEWEST_TERMS and _lacks_only_a_mixer(subject, single) else None
        )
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


def _lacks_only_a_mixer(subject: Subject, single: Audit) -> bool:
    """Whether the Hamiltonian's couplings are all there, and nothing else joins two qubits."""
    faults = single.cost.faults + single.mixer.faults
    return bool(subject.terms) and all((f.pauli[0] | f.pauli[1]).bit_count() < 2 for f in faults)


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
