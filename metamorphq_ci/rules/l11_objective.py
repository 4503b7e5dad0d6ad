"""L11: the Hamiltonian encodes the classical cost."""

from collections import defaultdict

from metamorphq_ci.model.hamiltonian import PauliSum, pauli_text
from metamorphq_ci.model.objective import Polynomial, SampledCost
from metamorphq_ci.model.report import Finding, Outcome, RuleInfo
from metamorphq_ci.physics.pauli import basis_energy, mirrored, moved_mask
from metamorphq_ci.rules.causes import INVERTED, REVERSED
from metamorphq_ci.rules.phrases import likely, number
from metamorphq_ci.rules.rule import Blame, Rule, holds, not_applicable, undecided, violated
from metamorphq_ci.rules.subject import Subject
from metamorphq_ci.rules.tolerance import coefficient_rounding

INFO = RuleInfo(
    "L11",
    "objective",
    "The Hamiltonian's diagonal is the objective, up to a positive scale and an offset.",
    """\
A circuit can minimise its Hamiltonian perfectly and still solve the wrong problem. Each bit x_i of
the objective becomes (1 - Z_i) / 2, and the result must be the Hamiltonian's diagonal, up to a
positive scale and a constant; negated if `sense = "max"`. A Python function of more than 16 bits is
only sampled, which can refute the claim but leaves it undecided otherwise.

**Premise.** A Hamiltonian and `objective`.

```qasm
// /// metamorphq
// objective = "x0 + 2*x1 - 4*x0*x1"
// hamiltonian = "-Z0 Z1 + 0.5 * Z1"
// ///
OPENQASM 3.0;
input float a;
qubit[2] q;
ry(a) q;
```

**Repair.** Check the bit order of Pauli labels, and that linear terms reached the Hamiltonian.

```diff
-// hamiltonian = "-Z0 Z1 + 0.5 * Z1"
+// hamiltonian = "-Z0 Z1 + 0.5 * Z0"
```
""",
)

Vector = dict[int, float]  # by Z mask or, for a sampled cost, by bit string


def check(subject: Subject) -> Outcome:
    objective, hamiltonian = subject.spec.objective, subject.spec.hamiltonian
    if objective is None:
        raise not_applicable("no cost is claimed (key `objective`)")
    subject.require_hamiltonian("objective")
    assert hamiltonian is not None
    terms, qubits = hamiltonian.terms, hamiltonian.qubits
    noise = coefficient_rounding(hamiltonian)
    is_sample = isinstance(objective, SampledCost) and len(objective.values) < 1 << len(qubits)
    if isinstance(objective, Polynomial):
        cost = _expanded(objective, subject.limits.terms)
    elif is_sample:
        cost = _less_first({moved_mask(bits, qubits): v for bits, v in objective.values.items()})
        noise *= 2 * len(terms)
    else:
        cost = _transformed(objective, qubits)
    if subject.spec.sense == "max":
        cost = {key: -value for key, value in cost.items()}

    def worst(terms: PauliSum) -> tuple[int, float, float] | None:
        if is_sample:
            return _worst(
                _less_first({ones: basis_energy(terms, ones) for ones in cost}), cost, noise
            )
        return _worst({z: c for (x, z), c in terms.items() if z and not x}, cost, noise)

    if (wrong := worst(terms)) is None:
        if is_sample:
            raise undecided(f"the function agrees on {len(cost)} sampled bit strings, not all")
        return holds("the Hamiltonian's diagonal is the objective")

    negated = {pauli: -c for pauli, c in terms.items()}
    variants = {
        f'the sign is flipped for `sense = "{subject.spec.sense}"`': negated,
        REVERSED: mirrored(terms, qubits),
        INVERTED: {(x, z): -c if z.bit_count() % 2 else c for (x, z), c in terms.items()},
    }
    cause = next((cause for cause, variant in variants.items() if not worst(variant)), None)
    key, found, expected = wrong
    bits = "".join(str(key >> qubit & 1) for qubit in qubits)
    what = (
        f"the relative energy of {bits}"
        if is_sample
        else f"the coefficient of {pauli_text((0, key))}"
    )
    finding = Finding(
        f"the Hamiltonian does not encode the objective: {what} is {number(found)}",
        subject.claim_site("hamiltonian", "hamiltonian-file"),
        f"expected {number(expected)}",
        (*likely(cause), subject.claim("the claimed `objective`", "objective")),
    )
    return violated(finding)


def _expanded(polynomial: Polynomial, most_terms: int) -> Vector:
    if sum(1 << mask.bit_count() for mask in polynomial.monomials) > 4 * most_terms:
        raise undecided("the objective has too many Pauli terms (setting `limits.terms`)")
    weights: Vector = defaultdict(float)
    for mask, coefficient in polynomial.monomials.items():
        share, subset = coefficient / (1 << mask.bit_count()), mask
        while subset:
            weights[subset] += -share if subset.bit_count() % 2 else share
            subset = (subset - 1) & mask
    return weights


def _transformed(cost: SampledCost, qubits: list[int]) -> Vector:
    from metamorphq_ci.physics.spectrum import sign_table

    table = sign_table(cost.values, len(qubits)) / len(cost.values)
    masks = (abs(table) > 1e-12 * abs(table).max()).nonzero()[0].tolist()
    return {moved_mask(mask, qubits): float(table[mask]) for mask in masks if mask}


def _less_first(values: Vector) -> Vector:
    first = next(iter(values.values()))
    return {key: value - first for key, value in values.items()}


def _worst(found: Vector, cost: Vector, noise: float) -> tuple[int, float, float] | None:
    """The entry that is furthest from the cost at the median scale, with both values."""
    floor = 1e-9 * max(map(abs, cost.values()), default=0.0)
    ratios = sorted(
        (found[key] / value, abs(value))
        for key, value in cost.items()
        if abs(value) > floor and abs(found.get(key, 0.0)) > noise
    )
    scale, basis = ratios[len(ratios) // 2] if ratios else (1.0, float("inf"))
    excess, worst = 0.0, None
    for key in found.keys() | cost.keys():
        actual, value = found.get(key, 0.0), cost.get(key, 0.0)
        gap = abs(actual - abs(scale) * value) - 2 * noise * (1 + abs(value) / basis)
        if gap - 1e-9 * abs(actual) > excess:
            excess, worst = gap, (key, actual, abs(scale) * value)
    return worst


RULE = Rule(INFO, check, Blame.HAMILTONIAN)
