"""L10: the circuit reaches the energy that it is said to reach."""

import re
from math import isnan

from metamorphq_ci.model.angle import Point
from metamorphq_ci.model.hamiltonian import IDENTITY
from metamorphq_ci.model.report import Finding, Outcome, RuleInfo
from metamorphq_ci.physics.pauli import mirrored, norm
from metamorphq_ci.physics.simulation import BudgetError
from metamorphq_ci.rules.causes import REVERSED, energy_cause
from metamorphq_ci.rules.phrases import likely, listing, number
from metamorphq_ci.rules.rule import Rule, holds, not_applicable, violated
from metamorphq_ci.rules.subject import Subject
from metamorphq_ci.rules.tolerance import decimals_of, energy_tolerance

INFO = RuleInfo(
    "L10",
    "stated-energy",
    "The circuit gives `energy`, and that is not below `ground-energy`.",
    """\
A trained circuit is published with its energy. If the file no longer gives that energy, an export
or an edit has changed it. The circuit is simulated at its own angles, or at `parameters`; a wide
circuit term by term, on each term's light cone.

Angles rounded to d decimals (the longest that is written, and at least 4) widen the tolerance by
2 * 10^-d times the sum of the Hamiltonian's |coefficients|.

**Premise.** A Hamiltonian and `energy`; for a circuit with parameters, also `parameters`.

```qasm
// /// metamorphq
// hamiltonian = "Z0 + 0.5 * Z1"
// energy = -0.146
// ///
OPENQASM 3.0;
qubit[2] q;
ry(1.0) q[0];
ry(2.0) q[1];
```

**Repair.** Check the order of the qubits and of the parameters, or state the new energy.

```diff
-ry(1.0) q[0];
-ry(2.0) q[1];
+ry(2.0) q[0];
+ry(1.0) q[1];
```
""",
)


def stated_energy(subject: Subject) -> float:
    form = subject.exact_form
    return subject.mean(subject.terms, subject.turns_at(Point.STATED, form), form)


def check(subject: Subject) -> Outcome:
    spec = subject.spec
    if (claimed := spec.energy) is None:
        raise not_applicable("no energy is claimed (key `energy`)")
    subject.require_hamiltonian("energy")
    decimals = subject.circuit.precision.decimals if subject.circuit.bound else 16
    decimals = min(decimals, max(map(decimals_of, spec.parameters.values()), default=16))
    rounding = 2 * 10.0 ** -max(decimals, 4) * norm(subject.terms)
    tolerance = energy_tolerance(spec, claimed, rounding)

    floor = spec.ground_energy
    if floor is not None and claimed < floor - tolerance - energy_tolerance(spec, floor):
        message = f"the energy {number(claimed)} is below the ground energy, {number(floor)}"
        evidence = (subject.claim("the claimed `ground-energy`", "ground-energy"),)
        return violated(Finding(message, subject.claim_site("energy"), "", evidence))

    free = [parameter for parameter in subject.circuit.parameters if not parameter.sources]
    if unset := [parameter.name for parameter in free if isnan(parameter.values[Point.STATED])]:
        reason = f"no value is stated for {listing(unset)} (key `parameters`)"
        raise not_applicable(reason, *subject.unchecked(["energy"], reason))
    found = stated_energy(subject)
    if abs(found - claimed) <= tolerance:
        return holds(f"the circuit gives {number(found)}")
    try:
        cause = _cause(subject, claimed, found, tolerance)
    except BudgetError:
        cause = None
    message = f"the circuit gives the energy {number(found)}, not {number(claimed)}"
    label = f"found {number(found)}, with a tolerance of {tolerance:.2g}"
    return violated(Finding(message, subject.claim_site("energy"), label, likely(cause)))


def _cause(subject: Subject, claimed: float, found: float, tolerance: float) -> str | None:
    terms, form = subject.terms, subject.exact_form
    if cause := energy_cause(claimed, found, terms.get(IDENTITY, 0.0), tolerance):
        return cause
    values = subject.circuit.values_at(Point.STATED)
    variants = [(REVERSED, mirrored(terms, subject.problem), values)]

    # Sorted as text, theta[10] comes before theta[2].
    names = [parameter.name for parameter in subject.circuit.parameters]
    as_text = sorted(range(len(names)), key=lambda index: re.sub(r"\D+$", "", names[index]))
    as_typed = sorted(range(len(names)), key=names.__getitem__)
    cause = "the values were bound in alphabetical order, where 10 comes before 2"
    orders = [as_text] if as_text == as_typed else [as_text, as_typed]
    for order in () if subject.nonlinear else orders:
        undone = sorted(range(len(names)), key=order.__getitem__)
        variants += [(cause, terms, [values[i] for i in way]) for way in (order, undone)]

    for cause, its_terms, its_values in variants:
        if (its_terms, its_values) == (terms, values):
            continue
        if abs(subject.mean(its_terms, form.at(its_values), form) - claimed) <= tolerance:
            return cause
    return None


RULE = Rule(INFO, check)
