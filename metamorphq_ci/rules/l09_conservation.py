"""L9: the state keeps the claimed quantities, and the Hamiltonian commutes with them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from metamorphq_ci.model.angle import Point, evaluate
from metamorphq_ci.model.hamiltonian import PauliSum
from metamorphq_ci.model.report import Finding, Outcome, RuleInfo
from metamorphq_ci.physics.conservation import Quantity, count_of_ones
from metamorphq_ci.physics.layering import rounding
from metamorphq_ci.physics.normal_form import Turns
from metamorphq_ci.physics.pauli import basis_energy
from metamorphq_ci.physics.simulation import BudgetError, mean_and_variance
from metamorphq_ci.rules.phrases import likely, number
from metamorphq_ci.rules.rule import Rule, holds, not_applicable, undecided, violated
from metamorphq_ci.rules.subject import Subject
from metamorphq_ci.rules.tolerance import coefficient_rounding

INFO = RuleInfo(
    "L9",
    "conservation",
    "The output state keeps the claimed particle number, spin and symmetries, and the Hamiltonian "
    "commutes with them.",
    """\
The state must have exactly `particles` ones and the claimed `spin` at all parameters, and each of
the `symmetries` must keep the expectation that it has at step 0. Only the output state is judged,
because decomposed gates break a symmetry midway. The rule proves this from the rotations where it
can, at any width, and otherwise simulates two generic points. A bound file is judged at its written
angles.

**Premise.** Any of `particles`, `spin` and `symmetries`.

```qasm
// /// metamorphq
// particles = 1
// ///
OPENQASM 3.0;
input float a;
qubit[3] q;
x q[2];
rxx(a) q[0], q[1];
ryy(-a) q[0], q[1];
```

**Repair.** Look for an excitation whose halves do not match.

```diff
-ryy(-a) q[0], q[1];
+ryy(a) q[0], q[1];
```
""",
)


class Conserved(NamedTuple):
    key: str
    name: str
    terms: PauliSum
    value: float | None  # None for a symmetry, which keeps whatever it starts with


def check(subject: Subject) -> Outcome:
    quantities = list(claimed_quantities(subject))
    if not quantities:
        raise not_applicable("nothing is claimed (keys `particles`, `spin`, `symmetries`)")
    for quantity in quantities:
        if finding := broken_by_hamiltonian(subject, quantity) or broken_by_state(
            subject, quantity
        ):
            return violated(finding)
    return holds(f"the state keeps {', '.join(quantity.name for quantity in quantities)}")


def particle_number(subject: Subject, particles: int) -> Conserved:
    ones = count_of_ones(dict.fromkeys(subject.problem, 1.0))
    return Conserved("particles", "the particle number", ones, particles)


def claimed_quantities(subject: Subject) -> Iterator[Conserved]:
    spec = subject.spec
    if spec.particles is not None:
        yield particle_number(subject, spec.particles)
    if spec.spin is not None:
        weights = dict.fromkeys(subject.problem, -0.5) | dict.fromkeys(
            subject.spin_up_qubits(), 0.5
        )
        yield Conserved("spin", "the spin Sz", count_of_ones(weights), spec.spin)
    for pauli in spec.symmetries:
        terms = subject.place({pauli: 1.0})
        yield Conserved("symmetries", f"the symmetry {subject.name_of(*terms)}", terms, None)


def broken_by_hamiltonian(subject: Subject, conserved: Conserved) -> Finding | None:
    if subject.spec.hamiltonian is None:
        return None
    # Up to eight rounded coefficients, those of one excitation, have to cancel.
    tolerance = max(8 * coefficient_rounding(subject.spec.hamiltonian), 1e-6)
    by_flip: dict[int, PauliSum] = defaultdict(dict)
    for pauli, coefficient in subject.terms.items():
        by_flip[pauli[0]][pauli] = coefficient
    quantity = Quantity(conserved.terms)
    for terms in by_flip.values():
        if quantity.breach(terms) > tolerance:
            culprit = next(p for p, c in terms.items() if quantity.breach({p: c}))
            return Finding(
                f"the Hamiltonian does not conserve {conserved.name}",
                subject.claim_site("hamiltonian", "hamiltonian-file"),
                f"nothing makes up for {subject.name_of(culprit)}",
                (subject.claim(f"the claimed `{conserved.key}`", conserved.key),),
            )
    return None


def first_break_in(subject: Subject, conserved: Conserved) -> int | None:
    """The first gate at which the proof fails."""
    form, circuit = subject.form, subject.circuit
    values = circuit.values_at(Point.STATED)
    rotations = (
        (pauli, (evaluate(rotation.angle, values) if circuit.bound else rotation.angle) * sign)
        for rotation in form.rotations
        for pauli, sign in [form.frame.push(rotation.pauli)]
    )
    index = Quantity(conserved.terms).first_break(rotations, 1e-9)
    return None if index is None else form.rotations[index].gate


def _starting_value(subject: Subject, conserved: Conserved) -> float | None:
    start = subject.spec.start
    if start == "plus":
        return sum(c for (_, z), c in conserved.terms.items() if not z)
    if start is not None:
        return basis_energy(conserved.terms, 0 if start == "zero" else subject.ones_of(start))
    if subject.guessed or not subject.circuit.parameters:
        return None
    return subject.mean(conserved.terms, subject.step_zero)


def broken_by_state(subject: Subject, conserved: Conserved) -> Finding | None:
    gate = first_break_in(subject, conserved)
    if gate is None:  # every rotation keeps it, so the Cliffords alone set its value
        states: list[Turns] = [[]]
    elif subject.circuit.bound:
        states = [subject.turns_at(Point.STATED)]
    else:
        states = [subject.turns_at(Point.PROBE), subject.turns_at(Point.MIRROR)]

    # Rounded angles leak an amplitude in proportion to their errors.
    precision = subject.circuit.precision
    errors = [rounding(angle, precision) for _, angle in states[0] if precision.decimals < 12]
    leak = sum(error**2 for error in errors) ** 0.5 + subject.form.slack + 1e-5
    if conserved.value is None:
        return _drift(subject, conserved, states, gate, leak)
    for turns in states:
        mean, spread = _mean_and_spread(subject, conserved, turns, leak)
        if abs(mean - conserved.value) > leak or spread > 2 * leak:
            found = number(mean) + (f" +- {number(spread)}" if spread > 2 * leak else "")
            return _finding(
                subject, conserved, found, conserved.value, gate if spread > 2 * leak else None
            )
    return None


def _mean_and_spread(
    subject: Subject, conserved: Conserved, turns: Turns, leak: float
) -> tuple[float, float]:
    pulled = subject.form.frame.pull_sum(conserved.terms)
    try:
        mean, variance = mean_and_variance(turns, pulled, subject.limits.simulated_qubits)
    except BudgetError:
        # Light cones may still give the mean, which can refute the claim but not confirm it.
        mean, variance = subject.mean(conserved.terms, turns), 0.0
        if abs(mean - (conserved.value or 0)) <= leak:
            raise
    return mean, max(variance, 0.0) ** 0.5


def _drift(
    subject: Subject, conserved: Conserved, states: list[Turns], gate: int | None, leak: float
) -> Finding | None:
    expected = _starting_value(subject, conserved)
    for turns in states:
        found = subject.mean(conserved.terms, turns)
        if expected is None and gate is not None and abs(found) < 1 - leak:
            raise undecided(f"{conserved.name} has no known start to keep (key `initial-state`)")
        if expected is not None and abs(found - expected) > leak:
            if subject.phase_free and any(x for x, _ in conserved.terms) and subject.circuit.bound:
                raise undecided(f"the compiler may have dropped phases that {conserved.name} sees")
            return _finding(subject, conserved, number(found), expected, gate)
    return None


def _finding(
    subject: Subject, conserved: Conserved, found: str, expected: float, gate: int | None
) -> Finding:
    message = f"{conserved.name} of the output state is {found}, not {number(expected)}"
    if gate is None or (subject.compiled and subject.circuit.bound):
        is_empty = conserved.key == "particles" and found == "0"
        cause = (
            "the flips that prepare the state are missing, or applied twice" if is_empty else None
        )
        return Finding(message, subject.claim_site(conserved.key), f"found {found}", likely(cause))
    claim = subject.claim(f"the claimed `{conserved.key}`", conserved.key)
    return Finding(message, subject.gate_site(gate), "the first rotation that breaks it", (claim,))


RULE = Rule(INFO, check)
