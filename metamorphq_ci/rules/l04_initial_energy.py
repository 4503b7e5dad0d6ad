"""L4: the energy at step 0 is the known one."""

from metamorphq_ci.model.hamiltonian import IDENTITY
from metamorphq_ci.model.report import Finding, Outcome, RuleInfo
from metamorphq_ci.physics.pauli import basis_energy, norm
from metamorphq_ci.physics.simulation import expectation
from metamorphq_ci.rules.causes import bit_order_cause, energy_cause
from metamorphq_ci.rules.guess import resting_on_angles
from metamorphq_ci.rules.l03_initial_state import bits_at_step_zero
from metamorphq_ci.rules.phrases import likely, number
from metamorphq_ci.rules.rule import Rule, holds, not_applicable, violated
from metamorphq_ci.rules.subject import Subject
from metamorphq_ci.rules.tolerance import energy_tolerance

INFO = RuleInfo(
    "L4",
    "initial-energy",
    "The energy at step 0 is what the claimed state gives, and `initial-energy` if that is stated.",
    """\
In a product state every Pauli term has a known value: from `"plus"` only the constant and the
all-X terms count, and from a bit string only the diagonal ones. For a molecule, E(0) is the
Hartree-Fock energy, which ties the circuit's orbital order to the Hamiltonian's.

**Premise.** A Hamiltonian, and `initial-energy` or a claimed start.

```qasm
// /// metamorphq
// hamiltonian = "0.4 * Z0 - 0.4 * Z1 + 0.2 * X0 X1"
// initial-energy = -0.8
// ///
OPENQASM 3.0;
input float a;
qubit[2] q;
x q[1];
ry(a) q[0];
cx q[0], q[1];
```

**Repair.** Check the order of the qubits, and that the Hamiltonian has its constant.

```diff
-x q[1];
+x q;
```
""",
)


def energy_at_step_zero(subject: Subject) -> float:
    return expectation(subject.step_zero, subject.pulled_terms, subject.limits.simulated_qubits)


def check(subject: Subject) -> Outcome:
    spec, terms = subject.spec, subject.terms
    if spec.start is None and spec.initial_energy is None:
        raise not_applicable("no start is claimed (key `initial-state` or `initial-energy`)")
    subject.require_hamiltonian("initial-energy")
    subject.require_parameters("initial-energy")
    found = energy_at_step_zero(subject)

    if spec.start is not None:
        if spec.start == "plus":
            expected = sum(coefficient for (_, z), coefficient in terms.items() if not z)
        else:
            expected = basis_energy(
                terms, 0 if spec.start == "zero" else subject.ones_of(spec.start)
            )
        # L3 lets <X> or <Z> be off by 1e-6, which is an angle of 1.4e-3.
        if abs(found - expected) > norm(terms) * (3e-3 if subject.step_zero else 1e-9):
            source = f"the claimed start gives {number(expected)}"
            return _mismatch(subject, found, source, None, "initial-state", "ansatz")

    if (claimed := spec.initial_energy) is not None:
        tolerance = energy_tolerance(spec, claimed, subject.form.slack * norm(terms))
        if abs(found - claimed) > tolerance:
            cause = _cause(subject, claimed, found, tolerance)
            source = f"`initial-energy` is {number(claimed)}"
            return _mismatch(subject, found, source, cause, "initial-energy")
    return holds(f"the energy at step 0 is {number(found)}")


def _cause(subject: Subject, claimed: float, found: float, tolerance: float) -> str:
    def fits(bits: str) -> bool:
        return abs(basis_energy(subject.terms, subject.ones_of(bits)) - claimed) <= tolerance

    bits = bits_at_step_zero(subject)
    return (
        (bits and bit_order_cause(bits, fits))
        or energy_cause(claimed, found, subject.terms.get(IDENTITY, 0.0), tolerance)
        or f"if the start is right, the Hamiltonian lacks a constant of {number(claimed - found)}, "
        "as a molecule's does without the nuclear repulsion"
    )


def _mismatch(
    subject: Subject, found: float, source: str, cause: str | None, *keys: str
) -> Outcome:
    finding = Finding(
        f"the energy at step 0 is {number(found)}, but {source}",
        subject.claim_site(*keys),
        f"found {number(found)}",
        likely(cause),
    )
    return violated(resting_on_angles(subject, finding))


RULE = Rule(INFO, check)
