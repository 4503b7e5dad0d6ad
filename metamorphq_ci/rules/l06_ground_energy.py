"""L6: the Hamiltonian has the claimed ground energy and ground state."""

from functools import lru_cache
from typing import TYPE_CHECKING

from metamorphq_ci.model.hamiltonian import IDENTITY, Pauli, PauliSum
from metamorphq_ci.model.report import Evidence, Finding, Outcome, RuleInfo
from metamorphq_ci.physics.pauli import basis_energy, mask_of
from metamorphq_ci.rules.causes import bit_order_cause, energy_cause
from metamorphq_ci.rules.phrases import count, likely, number
from metamorphq_ci.rules.rule import Blame, Rule, holds, not_applicable, undecided, violated
from metamorphq_ci.rules.subject import Subject
from metamorphq_ci.rules.tolerance import energy_tolerance

if TYPE_CHECKING:
    from metamorphq_ci.physics.ground import Ground
    from metamorphq_ci.physics.spectrum import Sector

INFO = RuleInfo(
    "L6",
    "ground-energy",
    "The Hamiltonian's lowest eigenvalue is `ground-energy`, and `ground-state` reaches it.",
    """\
This checks the problem, not the circuit: a flipped sign or a lost term moves the minimum. With
`particles`, the minimum is taken among states with that number of ones.

A diagonal Hamiltonian is solved exactly up to 24 qubits, and beyond where its interaction graph is
narrow, as chains, trees and heavy-hex lattices are. Any other is solved up to 20 qubits. Past that,
the claim is refuted if a bit string lies below it or if no state can lie so low; else it is
undecided.

**Premise.** A Hamiltonian, and `ground-energy` or `ground-state`.

```qasm
// /// metamorphq
// hamiltonian = "Z0 Z1 + Z1 Z2 + Z0 Z2"
// ground-energy = -3.0
// ///
OPENQASM 3.0;
input float a;
qubit[3] q;
ry(a) q;
```

**Repair.** Find out which of the two is wrong, the Hamiltonian or the claim.

```diff
-// ground-energy = -3.0
+// ground-energy = -1.0
```
""",
)


# Circuits that share a Hamiltonian tend to follow each other, as a circuit's mutants do.
@lru_cache(maxsize=4)
def _solved(
    terms: tuple[tuple[Pauli, float], ...], qubits: tuple[int, ...], sector: "Sector", limit: int
) -> "Ground":
    from metamorphq_ci.physics.ground import ground

    return ground(dict(terms), qubits, sector, limit)


def lowest(subject: Subject, sector: "Sector", terms: PauliSum | None = None) -> "Ground":
    items = tuple((subject.terms if terms is None else terms).items())
    return _solved(items, tuple(sorted(subject.problem)), sector, subject.limits.simulated_qubits)


def sector_of(subject: Subject, particles: int | None) -> "Sector":
    return () if particles is None else ((mask_of(subject.problem), particles),)


def check(subject: Subject) -> Outcome:
    spec = subject.spec
    if spec.ground_energy is None and spec.ground_state is None:
        raise not_applicable("no minimum is claimed (key `ground-energy` or `ground-state`)")
    subject.require_hamiltonian("ground-energy", "ground-state")
    best = lowest(subject, sector_of(subject, spec.particles))
    finding = _wrong_energy(subject, best) or _wrong_state(subject, best)
    if finding and spec.particles is not None and spec.spin is not None:
        # The author may mean the lowest state of the claimed spin.
        up = mask_of(subject.spin_up_qubits())
        ups = round(spec.particles / 2 + spec.spin)
        best = lowest(subject, ((up, ups), (mask_of(subject.problem) ^ up, spec.particles - ups)))
        finding = (_wrong_energy(subject, best) or _wrong_state(subject, best)) and finding
    if finding:
        return violated(finding)
    if not best.is_exact:
        raise undecided(
            "the Hamiltonian is too large to solve (setting `limits.simulated-qubits`); its "
            f"lowest energy is between {number(best.lower)} and {number(best.upper)}"
        )
    return holds(f"the lowest energy{_among(subject)} is {number(best.upper)}")


def _among(subject: Subject) -> str:
    particles = subject.spec.particles
    return "" if particles is None else f" with {count(particles, 'particle')}"


def _witness(subject: Subject, best: "Ground") -> tuple[Evidence, ...]:
    where = subject.claim("the Hamiltonian", "hamiltonian", "hamiltonian-file")
    if best.ones is None:
        return (where,)
    return Evidence(f"the bits {subject.bits_of(best.ones)} give {number(best.upper)}"), where


def _wrong_energy(subject: Subject, best: "Ground") -> Finding | None:
    claimed = subject.spec.ground_energy
    if claimed is None:
        return None
    tolerance = energy_tolerance(subject.spec, claimed)
    if best.lower - tolerance <= claimed <= best.upper + tolerance:
        return None
    found = number(best.upper)
    if not best.is_exact:
        found = f"at most {found}" if claimed > best.upper else f"at least {number(best.lower)}"
    cause = _energy_cause(subject, claimed, best.upper, tolerance) if best.is_exact else None
    return Finding(
        f"the Hamiltonian's lowest energy{_among(subject)} is {found}, not {number(claimed)}",
        subject.claim_site("ground-energy"),
        f"found {found}",
        (*likely(cause), *_witness(subject, best)),
    )


def _energy_cause(subject: Subject, claimed: float, found: float, tolerance: float) -> str | None:
    terms, spec = subject.terms, subject.spec
    if cause := energy_cause(claimed, found, terms.get(IDENTITY, 0.0), tolerance):
        return cause
    is_quick = len(terms) << len(subject.problem) < 1 << 22
    if is_quick and spec.particles is not None:
        if abs(lowest(subject, ()).upper - claimed) <= tolerance:
            return "the claim is the minimum over all particle numbers"
    elif is_quick and not subject.is_diagonal:
        for particles in range(len(subject.problem) + 1):
            if abs(lowest(subject, sector_of(subject, particles)).upper - claimed) <= tolerance:
                return f"the claim is the minimum in a sector: state `particles = {particles}`"
    if not subject.is_diagonal:
        return (
            f"if the other terms are right, the Hamiltonian lacks a constant of "
            f"{number(claimed - found)}, as a molecule's does without the nuclear repulsion"
        )
    return None


def _wrong_state(subject: Subject, best: "Ground") -> Finding | None:
    spec = subject.spec
    if spec.ground_state is None:
        return None
    ceiling = best.upper + energy_tolerance(spec, None)
    if spec.ground_energy is not None and not best.is_exact:
        ceiling = min(ceiling, spec.ground_energy + energy_tolerance(spec, spec.ground_energy))

    def reaches(bits: str) -> bool:
        is_in_sector = spec.particles in (None, bits.count("1"))
        return is_in_sector and basis_energy(subject.terms, subject.ones_of(bits)) <= ceiling

    if reaches(spec.ground_state):
        return None
    found = basis_energy(subject.terms, subject.ones_of(spec.ground_state))
    return Finding(
        f"the bits {spec.ground_state} are no ground state{_among(subject)}",
        subject.claim_site("ground-state"),
        f"they give {number(found)}, expected {number(min(best.upper, ceiling))}",
        (*likely(bit_order_cause(spec.ground_state, reaches)), *_witness(subject, best)),
    )


RULE = Rule(INFO, check, Blame.HAMILTONIAN)
