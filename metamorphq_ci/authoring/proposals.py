"""Works out the claims that hold today, and that will survive retraining and recompiling."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from metamorphq_ci.model.angle import Point
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.report import CircuitResult, Level, Status, Verdict
from metamorphq_ci.model.spec import Spec
from metamorphq_ci.physics.layering import usual
from metamorphq_ci.physics.literals import with_literals_freed, written_name
from metamorphq_ci.physics.shape import (
    axes_of,
    couplings_of,
    entanglers_of,
    named_couplings,
    rotations_by_axis,
    uneven_qubits,
)
from metamorphq_ci.physics.simulation import BudgetError
from metamorphq_ci.readers.spec import extended
from metamorphq_ci.rules.judgement import judge_subject, outcome_of
from metamorphq_ci.rules.l01_structure import uneven_layers
from metamorphq_ci.rules.l03_initial_state import bits_at_step_zero, wrong_qubits
from metamorphq_ci.rules.l04_initial_energy import energy_at_step_zero
from metamorphq_ci.rules.l06_ground_energy import lowest, sector_of
from metamorphq_ci.rules.l09_conservation import first_break_in, particle_number
from metamorphq_ci.rules.qaoa_audit import claimed_audit
from metamorphq_ci.rules.registry import RULES
from metamorphq_ci.rules.resemblance import resembled_audit
from metamorphq_ci.rules.rule import NoVerdictError
from metamorphq_ci.rules.subject import Subject

_RULES = {rule.info.id: rule for rule in RULES}

_COMMENTS = {
    "angles": "Which of the file's literal angles are parameters: all, or none.",
    "ansatz": "The family of the ansatz.",
    "mixer": "The mixer is made of XX + YY pairs.",
    "multi-angle": "The terms of a layer have angles of their own.",
    "initial-state": "The state with every parameter at 0.",
    "initial-energy": "The energy with every parameter at 0.",
    "layers": "QAOA's p or, in an HEA, how often each qubit gets each rotation.",
    "rotations": "The axes of the parametrised gates.",
    "entanglers": "The number of multi-qubit gates.",
    "couplings": "The pairs of qubits that gates join.",
    "particles": "The number of ones, which the circuit conserves.",
    "spin": "Sz, which the circuit conserves.",
    "spin-order": "Which qubits are spin up: every other one, or the first half.",
    "symmetries": "Pauli strings that the circuit and the Hamiltonian conserve.",
    "ground-energy": "The Hamiltonian's lowest eigenvalue, at any claimed particle number.",
    "ground-state": "Bits that reach it, lowest qubit first; 1 is Z = -1.",
}


class Proposal(NamedTuple):
    key: str
    value: object
    comment: str


class Proposals(NamedTuple):
    claims: list[Proposal]
    spec: Spec  # the circuit's own, with the claims added
    result: CircuitResult  # of checking against that
    withheld: bool = False  # the circuit looks faulty, and claims would enshrine that


# Keys to state together, and the rules that must hold once they are.
Candidate = tuple[dict[str, Any], str]


def propose(subject: Subject, enabled: Collection[str] = _RULES) -> Proposals:
    case, before = subject.case, judge_subject(subject, enabled)
    findings = (finding for outcome in before.outcomes.values() for finding in outcome.findings)
    is_faulty = any(finding.level is Level.ERROR or finding.is_suspicion for finding in findings)
    if is_faulty or before.status is not Status.CHECKED:
        return Proposals([], case.spec, before, withheld=is_faulty)

    claims: list[Proposal] = []
    for source in _SOURCES:
        with suppress(NoVerdictError, BudgetError):
            for values, rules in source(subject):
                values = {key: v for key, v in values.items() if key not in subject.spec.sites}
                trial = _claiming(subject, values)
                verdicts = (outcome_of(_RULES[id], trial).verdict for id in rules.split())
                if values and all(verdict is Verdict.HOLDS for verdict in verdicts):
                    subject = trial
                    claims += [Proposal(key, v, _COMMENTS[key]) for key, v in values.items()]
                    break
    after = judge_subject(subject, enabled)
    if any(finding.level is Level.ERROR for finding in after.findings):
        return Proposals([], case.spec, before, withheld=True)
    return Proposals(claims, subject.spec, after)


def _claiming(subject: Subject, values: dict[str, Any]) -> Subject:
    claims = Claims(values, dict.fromkeys(values, subject.case.site))
    spec = extended(subject.spec, claims, Project(Path(), subject.limits))
    return subject.with_spec(spec)


def _angles(subject: Subject) -> Iterator[Candidate]:
    written = subject.case.circuit
    if not subject.guessed or not any(gate.angles for gate in written.gates):
        return
    if subject.compiled:
        yield {"angles": "fixed"}, ""
        return
    # Neither value is right for a file that mixes trained angles with fixed quarter turns.
    freed = with_literals_freed(written, keep_quarter_turns=False)
    if len(freed.parameters) == len(subject.circuit.parameters):
        yield {"angles": "variational"}, ""
    elif subject.spec.hamiltonian and subject.spec.ansatz in (None, "qaoa"):
        yield {"angles": "variational", "ansatz": "qaoa"}, "L3 L7 L8"


def _ansatz(subject: Subject) -> Iterator[Candidate]:
    if subject.spec.ansatz or not subject.circuit.parameters:
        return
    has_terms = subject.spec.hamiltonian is not None
    if found := resembled_audit(subject):
        multiple = {"multi-angle": True} if found.plan.multi_angle else {}
        yield {"ansatz": "qaoa", **multiple}, "L3 L7 L8" if has_terms else "L3 L8"
    if has_terms and subject.is_diagonal and bits_at_step_zero(subject):
        yield {"ansatz": "qaoa", "mixer": "xy"}, "L7 L8"
    if not subject.compiled and _is_layered(subject):
        yield {"ansatz": "hea"}, "L3"


def _is_layered(subject: Subject) -> bool:
    """Whether all qubits get the same rotations, but for one that went astray."""
    if any(written_name(gate) == "h" for gate in subject.circuit.gates):
        return False
    by_axis = rotations_by_axis(subject.circuit, subject.problem)
    for gates in by_axis.values():
        counts = {qubit: len(indices) for qubit, indices in gates.items()}
        if sum(counts.values()) == 1 < len(by_axis) and len(counts) > 2:
            continue
        odd = uneven_qubits(counts, usual(counts.values()), either_end=True)
        # Of two qubits that differ, neither is the usual one.
        if len(odd) > min(2, len(counts) // 2) or (odd and len(counts) == 2):
            return False
    return bool(by_axis)


def _start(subject: Subject) -> Iterator[Candidate]:
    if subject.spec.start is None and subject.circuit.parameters and subject.problem:
        if bits := bits_at_step_zero(subject):
            yield {"initial-state": bits if "1" in bits else "zero"}, "L3"
        elif not wrong_qubits(subject, "plus"):
            yield {"initial-state": "plus"}, "L3"


def _initial_energy(subject: Subject) -> Iterator[Candidate]:
    if subject.terms and subject.circuit.parameters and not subject.guessed:
        yield {"initial-energy": _tidy(energy_at_step_zero(subject))}, "L4"


def _layers(subject: Subject) -> Iterator[Candidate]:
    if subject.spec.ansatz == "qaoa" and subject.terms and subject.circuit.parameters:
        yield {"layers": claimed_audit(subject).cost.depth}, "L1"
    elif subject.spec.ansatz == "hea" and not subject.compiled:
        by_axis = rotations_by_axis(subject.circuit, subject.problem).values()
        if depths := [usual(map(len, gates.values())) for gates in by_axis]:
            yield {"layers": min(depths)}, "L1"


def _shape(subject: Subject) -> Iterator[Candidate]:
    circuit = subject.circuit
    if subject.compiled or not circuit.gates:
        return
    values: dict[str, Any] = {}
    readings = {found[0] for gate in circuit.gates if gate.angles for found in axes_of(gate)}
    # In uneven layers, an axis may be there by mistake.
    is_uneven = subject.spec.ansatz == "hea" and any(uneven_layers(subject, None))
    if (axes := sorted(set("".join(readings)))) and not is_uneven:
        values["rotations"] = axes
    values["entanglers"] = len(entanglers_of(circuit))
    if pairs := couplings_of(circuit).keys():
        names = (
            n for n in ("linear", "ring", "full") if pairs == named_couplings(n, subject.problem)
        )
        values["couplings"] = next(names, None) or sorted(map(list, pairs))
    yield values, "L1"


def _occupations(subject: Subject) -> list[float]:
    """How likely each of the problem's qubits is to be 1, at angles that are not special."""
    turns = subject.turns_at(Point.STATED if subject.circuit.bound else Point.PROBE)
    return [(1 - subject.mean({(0, 1 << qubit): 1.0}, turns)) / 2 for qubit in subject.problem]


def _particles(subject: Subject) -> Iterator[Candidate]:
    if subject.spec.start in ("zero", "plus"):
        return
    # A trained circuit may have come to rest in one sector, so there it takes a proof.
    if subject.circuit.bound and first_break_in(subject, particle_number(subject, 0)) is not None:
        return
    bits = bits_at_step_zero(subject) if subject.circuit.parameters else None
    particles = bits.count("1") if bits else round(sum(_occupations(subject)))
    if 0 < particles < len(subject.problem) and subject.form.rotations:
        yield {"particles": particles}, "L9" if subject.spec.ground_energy is None else "L9 L6"


def _spin(subject: Subject) -> Iterator[Candidate]:
    spec, half = subject.spec, len(subject.problem) // 2
    is_hopping = not subject.is_diagonal and len(subject.problem) == 2 * half > 2
    if is_hopping and spec.particles is not None and spec.spin_order is None:
        ones = _occupations(subject)
        for order, up in (("interleaved", ones[::2]), ("blocked", ones[:half])):
            yield {"spin": round(sum(up)) - spec.particles / 2, "spin-order": order}, "L9"


def _symmetries(subject: Subject) -> Iterator[Candidate]:
    """Flipping every bit, which leaves a cut the same cut."""
    hamiltonian = subject.spec.hamiltonian
    if hamiltonian and len(subject.problem) > 1 and subject.spec.ansatz == "qaoa":
        flip = " ".join(f"X{qubit}" for qubit in hamiltonian.qubits)
        is_even = all(z.bit_count() % 2 == 0 for (_, z), c in hamiltonian.terms.items() if c)
        if is_even and subject.spec.start == "plus" and not subject.compiled:
            yield {"symmetries": [flip]}, "L9"


def _ground(subject: Subject) -> Iterator[Candidate]:
    if subject.terms:
        best = lowest(subject, sector_of(subject, subject.spec.particles))
        state = {"ground-state": subject.bits_of(best.ones)} if best.ones is not None else {}
        if best.is_exact and subject.spec.hamiltonian and subject.spec.hamiltonian.qubits:
            yield {"ground-energy": _tidy(best.upper), **state}, "L6"


def _tidy(energy: float) -> float:
    return round(energy, 9) + 0.0


# Each offers alternatives, of which the first that holds is taken. Later ones build on earlier.
_SOURCES: tuple[Callable[[Subject], Iterator[Candidate]], ...] = (
    _angles,
    _ansatz,
    _start,
    _initial_energy,
    _layers,
    _shape,
    _particles,
    _spin,
    _symmetries,
    _ground,
)
