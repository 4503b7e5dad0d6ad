"""L2: the energy is even in the parameters."""

from collections import defaultdict
from contextlib import suppress

from metamorphq_ci.model.angle import Affine, Point
from metamorphq_ci.model.circuit import Gate
from metamorphq_ci.model.gates import gate_type
from metamorphq_ci.model.report import Finding, Outcome, RuleInfo
from metamorphq_ci.physics.normal_form import quarter_turns
from metamorphq_ci.physics.parity import differences, is_provably_even
from metamorphq_ci.physics.pauli import norm, y_count
from metamorphq_ci.physics.simulation import BudgetError, expectation
from metamorphq_ci.physics.skeleton import is_parametrised
from metamorphq_ci.physics.sparse_points import QUICK, groups_around, probe_of
from metamorphq_ci.rules.guess import resting_on_angles
from metamorphq_ci.rules.phrases import number
from metamorphq_ci.rules.rule import Blame, Rule, holds, not_applicable, undecided, violated
from metamorphq_ci.rules.subject import Subject

INFO = RuleInfo(
    "L2",
    "parity",
    "The energy is the same at parameters t and -t, for all t.",
    """\
Complex conjugation negates the angle of every X and Z rotation, and leaves real gates, real states
and a real Hamiltonian alone. So E(-t) = E(t). The rule proves this for all t from the circuit's
Pauli strings. With no proof it looks for a witness, first at step 0 and then at seeded points, and
is undecided if it finds none.

**Premise.** A real Hamiltonian, and either QAOA with the X mixer, or `rotations` within x and z and
real fixed gates. An offset inside a parametrised angle is not a fixed gate.

```qasm
// /// metamorphq
// hamiltonian = "Z0 Z1 + Z1"
// rotations = ["x"]
// ///
OPENQASM 3.0;
input float a;
input float b;
qubit[2] q;
rx(a + pi/4) q[0];
cx q[0], q[1];
rx(b) q[1];
```

**Repair.** Look for a Y rotation, or a constant added to an angle.

```diff
-rx(a + pi/4) q[0];
+rx(a) q[0];
```
""",
)


def _is_real(gate: Gate) -> bool:
    kind = gate_type(gate.name)
    return kind.real or all(
        word.count("Y") % 2 or not word.strip("I") or quarter_turns(angle / 2) is not None
        for word, angle in kind.steps(*gate.angles)
        if not isinstance(angle, Affine)
    )


def require_premise(subject: Subject) -> bool:
    """Raises unless the claims imply an even energy; then says whether that is proved."""
    spec = subject.spec
    is_qaoa = spec.ansatz == "qaoa" and spec.mixer == "x"
    if not is_qaoa and (spec.rotations is None or "y" in spec.rotations):
        raise not_applicable(
            "neither QAOA with the X mixer (key `ansatz`) nor x and z `rotations` are claimed"
        )
    subject.require_hamiltonian()
    subject.require_parameters()
    if any(y_count(pauli) % 2 and c for pauli, c in subject.terms.items()):
        raise not_applicable("the Hamiltonian is not real: a term has an odd number of Ys")
    if subject.nonlinear:
        raise undecided(f"the angle on line {subject.nonlinear.line} is not affine")
    if is_provably_even(subject.form, subject.pulled_terms):
        return True
    for gate in () if is_qaoa else subject.circuit.gates:
        if not is_parametrised(gate) and not _is_real(gate):
            raise not_applicable(f"the fixed gate on line {gate.site.line} is not real")
    return False


def noise_floor(subject: Subject) -> float:
    return 1e-7 * norm(subject.terms)


def check(subject: Subject) -> Outcome:
    if require_premise(subject):
        return holds("complex conjugation maps the circuit at t to the circuit at -t")
    finding = _slope_at_zero(subject) or _gap_at_probe(subject)
    if finding is None:
        raise undecided("there is no proof for all parameters, and no point was found that differs")
    return violated(resting_on_angles(subject, finding))


def _slope_at_zero(subject: Subject) -> Finding | None:
    # Gates that share a parameter may have slopes that cancel, so they are added up.
    slopes: dict[int, float] = defaultdict(float)
    steepest: dict[int, tuple[float, int]] = {}
    limit = subject.limits.simulated_qubits
    for rotation, difference in differences(subject.form, subject.pulled_terms, limit):
        assert isinstance(rotation.angle, Affine)
        for index, factor in rotation.angle.slopes.items():
            slopes[index] += factor * difference / 2**0.5
            steepest[index] = max(steepest.get(index, (0.0, 0)), (abs(difference), rotation.gate))
    floor = noise_floor(subject)
    for index, slope in slopes.items():
        if abs(slope) > floor:
            return Finding(
                f"the energy is not even in {subject.circuit.parameters[index].name}",
                subject.gate_site(steepest[index][1]),
                f"its slope at step 0 is {number(slope)}, expected 0",
            )
    return None


def _gap_at_probe(subject: Subject) -> Finding | None:
    circuit, limit = subject.circuit, subject.limits.simulated_qubits
    rotations = subject.form.rotations
    odd = next((r for r in rotations if y_count(r.pauli) % 2 == isinstance(r.angle, Affine)), None)

    def gap_at(point: list[float], max_qubits: int) -> Finding | None:
        forward, backward = (
            expectation(subject.form.at(values), subject.pulled_terms, max_qubits)
            for values in (point, [-value for value in point])
        )
        if abs(forward - backward) <= noise_floor(subject):
            return None
        return Finding(
            f"the energy is {number(forward)} at a seeded point t, but {number(backward)} at -t",
            subject.gate_site(odd.gate) if odd else subject.case.site,
            "the first rotation that conjugation does not reverse" if odd else "",
        )

    for group in groups_around(circuit, odd.gate) if odd and circuit.width > QUICK else ():
        with suppress(BudgetError):
            if finding := gap_at(probe_of(group, circuit), min(QUICK, limit)):
                return finding
    return gap_at(circuit.values_at(Point.PROBE), limit)


RULE = Rule(INFO, check, Blame.GATES)
