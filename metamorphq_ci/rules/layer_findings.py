"""Words the faults of a QAOA audit."""

from metamorphq_ci.model.angle import Affine, Angle, Point, evaluate
from metamorphq_ci.model.report import Evidence, Finding
from metamorphq_ci.physics.layering import Turn, mismatch, size_of
from metamorphq_ci.physics.qaoa import Fault, Flaw, Layers
from metamorphq_ci.rules.phrases import MOST_LISTED, angle_text, count
from metamorphq_ci.rules.subject import Subject

_RATIOS = {
    0.5: "is half of what {} asks for",
    2.0: "is twice what {} asks for",
    -1.0: "has the opposite sign to what {} asks for",
}


def layer_finding(subject: Subject, layers: Layers, kind: str) -> Finding:
    """One finding for the first fault, with the others as evidence. `kind` is cost or mixer."""
    # A line in a loop makes the same fault in each layer.
    (message, here), *others = dict.fromkeys(
        (_message(subject, f, layers, kind), f.turn and subject.gate_site(f.turn.parts[-1][0]))
        for f in layers.faults
    )
    first = layers.faults[0]
    gate = _gate_of(subject, first)
    evidence: list[Evidence] = []
    if first.turn:
        shares = (share for share, _ in first.turn.parts if subject.gate_site(share) != here)
        evidence += subject.pointing_at(shares, "this gate turns about the same string")
    if any(fault.flaw is Flaw.MISSING for fault in layers.faults):
        evidence += _doubled_gates(subject)
    evidence += [Evidence(*other) for other in others[: MOST_LISTED // 2]]
    if len(others) > MOST_LISTED // 2:
        evidence.append(Evidence(f"and {count(len(others) - MOST_LISTED // 2, 'more difference')}"))
    return Finding(
        message,
        subject.case.site if gate is None else subject.gate_site(gate),
        _label(subject, first),
        tuple(evidence),
        pinpoints=first.flaw is Flaw.ANGLE,
    )


def _message(subject: Subject, fault: Fault, layers: Layers, kind: str) -> str:
    name = subject.name_of(fault.pauli)
    layer = f"a {kind} layer" if layers.depth > 1 else f"the {kind} layer"
    if layers.depth > 1 and fault.layer is not None:
        layer = f"{kind} layer {fault.layer + 1}"
    source = "the rest of its mixer layer" if kind == "mixer" else "the Hamiltonian"
    if kind == "cost" and subject.spec.hamiltonian is None:
        source = "the first layer"
    match fault.flaw:
        case Flaw.FOREIGN if kind == "cost":
            return f"the circuit turns about {name}, which is no term of {source}"
        case Flaw.FOREIGN:
            mixer = subject.spec.mixer.upper()
            return f"the circuit turns about {name}, which is no part of the {mixer} mixer"
        case Flaw.FIXED:
            return f"the rotation about {name} has a fixed angle, so it belongs to no layer"
        case Flaw.MISSING:
            return f"{name} is missing from {layer}"
        case Flaw.ORDER:
            return f"the rotation about {name} is out of step: cost and mixer layers must alternate"
        case Flaw.UNMIXED:
            return "no mixer follows the last cost layer"
        case Flaw.UNPAIRED:
            return f"the rotation about {name} is not one half of an XX + YY pair of equal angles"
        case Flaw.ANGLE:
            phrase = _RATIOS.get(ratio_of(fault), "is not what {} asks for")
            return f"the angle on {name} {phrase.format(source)}"


def ratio_of(fault: Fault) -> float:
    """The simple factor by which an angle is off, or 0."""
    found, expected = fault.turn.angle if fault.turn else 0.0, fault.expected
    slack = 2e-3 * size_of(expected) + 1e-4
    return next((ratio for ratio in _RATIOS if mismatch(found, expected * ratio) <= slack), 0.0)


def _label(subject: Subject, fault: Fault) -> str:
    if fault.flaw is Flaw.MISSING:
        return "expected near here"
    if fault.flaw is not Flaw.ANGLE or fault.turn is None:
        return ""
    return f"expected {_in_gate_terms(subject, fault.turn, fault.expected)}"


def _in_gate_terms(subject: Subject, turn: Turn, wanted: Angle) -> str:
    """What the turn's gate would have to say, which may differ from it by a sign or a factor."""
    circuit = subject.circuit
    gate, share = turn.parts[-1]
    written = circuit.gates[gate].angles
    if len(turn.parts) > 1 or not isinstance(share, Affine):
        return f"{angle_text(wanted, circuit.parameters)} in all"
    index, slope = next(iter(share.slopes.items()))
    angle = next(a for a in written if isinstance(a, Affine) and index in a.slopes)
    mended = (wanted - turn.angle) * (angle.slopes[index] / slope)
    if isinstance(turn.angle, Affine):
        return angle_text(angle + mended, circuit.parameters)
    point = Point.STATED if circuit.bound else Point.PROBE
    return angle_text(evaluate(angle, circuit.values_at(point)) + mended, circuit.parameters)


def _gate_of(subject: Subject, fault: Fault) -> int | None:
    if fault.turn:
        return fault.turn.parts[-1][0]
    # A missing rotation has no gate, so a neighbour in its layer stands in.
    turns, wanted = subject.layering.turns, fault.pauli[0] | fault.pauli[1]
    is_mixer = bool(fault.pauli[0])
    alike = [turn for turn in turns if bool(turn.pauli[0]) == is_mixer] or turns
    near = [turn for turn in alike if (turn.pauli[0] | turn.pauli[1]) & wanted] or alike
    same = [turn for turn in near if turn.pauli == near[0].pauli]
    return same[min(fault.layer or 0, len(same) - 1)].parts[-1][0] if same else None


def _doubled_gates(subject: Subject) -> tuple[Evidence, ...]:
    """Rotations that repeat one in their layer: where a missing one may have gone."""
    doubled = [turn for turn in subject.layering.turns if len(turn.parts) > 1]
    if not 0 < len(doubled) <= 2:
        return ()
    return tuple(
        evidence
        for turn in doubled
        for evidence in subject.pointing_at(
            (gate for gate, _ in turn.parts), f"{subject.name_of(turn.pauli)} turns twice in a row"
        )
    )
