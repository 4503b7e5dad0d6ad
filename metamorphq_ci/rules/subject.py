"""One circuit and its claims, with the physics that rules share worked out on first use."""

from collections.abc import Iterable
from functools import cached_property
from math import atan2, hypot, isnan

from metamorphq_ci.model.angle import Point
from metamorphq_ci.model.circuit import Circuit, Gate, Measurement
from metamorphq_ci.model.hamiltonian import Pauli, PauliSum, bits_of, pauli_text
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.report import Evidence, Finding, Level
from metamorphq_ci.model.site import Site
from metamorphq_ci.model.spec import Case, Spec
from metamorphq_ci.physics.absorption import absorbed
from metamorphq_ci.physics.layering import Layering, layering
from metamorphq_ci.physics.literals import is_compiled, standard_call, with_literals_freed
from metamorphq_ci.physics.normal_form import NormalForm, Turns, normal_form
from metamorphq_ci.physics.pauli import mask_of, moved, moved_mask
from metamorphq_ci.physics.qaoa import Audit
from metamorphq_ci.physics.simulation import expectation
from metamorphq_ci.physics.skeleton import Skeleton, skeleton
from metamorphq_ci.rules.phrases import MOST_LISTED
from metamorphq_ci.rules.rule import not_applicable, undecided

# People type pi/2 as 1.57. A compiler's long number that is as close is meant as it stands.
_SNAPS = (1e-5, 2e-3)
# Cached work that depends on no more of the spec than `with_spec` compares.
_COSTLY = {"compiled", "circuit", "skeleton", "form", "layering", "pulled_terms", "step_zero"}


class Subject:
    """Qubits are the circuit's throughout; `layout` has been applied to the claims."""

    def __init__(self, case: Case, limits: Limits) -> None:
        self.case = case
        self.spec = case.spec
        self.limits = limits
        self.audits: dict[object, Audit] = {}
        self.is_diagonal = case.spec.hamiltonian is None or case.spec.hamiltonian.is_diagonal
        self.problem = case.problem_qubits()
        self.terms = self.place(case.spec.hamiltonian.terms) if case.spec.hamiltonian else {}

    def with_spec(self, spec: Spec) -> "Subject":
        """Keeps the work that the other spec does not touch."""
        has_spec = self.case.has_spec or spec.sites != self.spec.sites
        other = Subject(self.case._replace(spec=spec, has_spec=has_spec), self.limits)
        before, after = ((s.angles, s.layout, s.hamiltonian) for s in (self.spec, spec))
        if before == after and (spec.start == self.spec.start or not self.phase_free):
            other.audits = self.audits
            vars(other).update((name, vars(self)[name]) for name in _COSTLY & vars(self).keys())
        return other

    # The circuit

    @cached_property
    def compiled(self) -> bool:
        return self.spec.layout is not None or is_compiled(self.case.circuit)

    @property
    def guessed(self) -> bool:
        """Whether the parameters are a guess, because the file and its spec are both silent."""
        return self.case.circuit.bound and self.spec.angles is None

    @cached_property
    def circuit(self) -> Circuit:
        """The circuit with its parameters, whether or not its file declares them."""
        written = self.case.circuit
        if not written.bound or self.spec.angles == "fixed" or (self.guessed and self.compiled):
            return written
        return with_literals_freed(written, keep_quarter_turns=self.guessed)

    @cached_property
    def reuse(self) -> tuple[Gate, Measurement] | None:
        """The first gate that follows a measurement of one of its qubits."""
        circuit = self.case.circuit
        measured = {m.qubit: m for m in reversed(circuit.measurements)}
        start = min((m.position for m in circuit.measurements), default=len(circuit.gates))
        for index, gate in enumerate(circuit.gates[start:], start):
            for qubit in gate.qubits:
                if qubit in measured and measured[qubit].position <= index:
                    return gate, measured[qubit]
        return None

    @cached_property
    def phase_free(self) -> list[int]:
        """Qubits whose last Z rotation a compiler may have dropped, since nothing can see it."""
        if not self.compiled or not self.is_diagonal:
            return []
        return sorted({m.qubit for m in self.circuit.measurements} & set(self.problem))

    @cached_property
    def nonlinear(self) -> Site | None:
        """Where the first angle stands that is not affine in the parameters."""
        return next((p.site for p in self.circuit.parameters if p.sources), None)

    @cached_property
    def skeleton(self) -> Skeleton:
        return skeleton(self.circuit)

    # Its normal form

    @cached_property
    def form(self) -> NormalForm:
        """With rounded Cliffords taken as meant: the form for questions of structure."""
        if self.reuse:
            raise undecided(f"line {self.reuse[0].site.line} acts on a measured qubit")
        if not self.circuit.parameters:
            return normal_form(self.circuit)
        form = normal_form(self.circuit, *_SNAPS)
        if self.spec.start == "plus" and (dropped := self._dropped_phases(form)):
            form = normal_form(self.circuit._replace(gates=self.circuit.gates + dropped), *_SNAPS)
        return (form.fixed and absorbed(form, _SNAPS[0])) or form

    @cached_property
    def layering(self) -> Layering:
        """Angles that are written out, or not affine, can only be compared as numbers."""
        point = Point.STATED if self.circuit.bound else Point.PROBE if self.nonlinear else None
        values = None if point is None else self.circuit.values_at(point)
        return layering(self.form, mask_of(self.problem), values, self.circuit.precision)

    def _dropped_phases(self, form: NormalForm) -> list[Gate]:
        turns = form.at([0.0] * len(self.circuit.parameters)) if self.phase_free else []
        gates = []
        for qubit in self.phase_free:
            x, y = (self.mean({(1 << qubit, z << qubit): 1.0}, turns, form) for z in (0, 1))
            if hypot(x, y) > 1 - 1e-9 > x:
                gates.append(Gate("rz", (qubit,), (-atan2(y, x),), self.case.site))
        return gates

    @cached_property
    def exact_form(self) -> NormalForm:
        """The form for questions about the very angles that are written."""
        return self.form if self.form.slack < 1e-9 else normal_form(self.circuit)

    @cached_property
    def pulled_terms(self) -> PauliSum:
        return self.form.frame.pull_sum(self.terms)

    @cached_property
    def step_zero(self) -> Turns:
        return self.turns_at(Point.ZERO)

    def turns_at(self, point: Point, form: NormalForm | None = None) -> Turns:
        turns = (form or self.form).at(self.circuit.values_at(point))
        if self.nonlinear and any(isnan(angle) for _, angle in turns):
            where = "step 0" if point is Point.ZERO else "the point that was tried"
            raise undecided(f"an angle that is not affine has no value at {where}")
        return turns

    def mean(self, terms: PauliSum, turns: Turns, form: NormalForm | None = None) -> float:
        pulled = (form or self.form).frame.pull_sum(terms)
        return expectation(turns, pulled, self.limits.simulated_qubits)

    # Premises

    def require_parameters(self, *claims: str) -> None:
        if self.circuit.parameters:
            return
        reason = "the circuit has no parameters"
        if self.guessed and self.compiled:
            reason += ": its angles are bound and compiled (key `angles`)"
        elif any(gate.angles for gate in self.circuit.gates):
            reason += ": all its angles are fixed (key `angles`)"
        raise not_applicable(reason, *self.unchecked(claims, reason))

    def require_hamiltonian(self, *claims: str) -> None:
        if self.spec.hamiltonian is None:
            reason = "there is no Hamiltonian (key `hamiltonian` or `hamiltonian-file`)"
            raise not_applicable(reason, *self.unchecked(claims, reason))

    def unchecked(self, claims: Iterable[str], reason: str) -> list[Finding]:
        """Warnings for stated claims that no rule can reach."""
        return [
            Finding(
                f"`{key}` is not checked: {reason}",
                self.claim_site(key),
                level=Level.WARNING,
                stands_alone=True,
            )
            for key in claims
            if key in self.spec.sites
        ]

    # From the author's qubits to the circuit's, and back

    def place(self, terms: PauliSum) -> PauliSum:
        return moved(terms, self.spec.layout) if self.spec.layout else terms

    def ones_of(self, bits: str) -> int:
        return mask_of(q for q, bit in zip(self.problem, bits, strict=True) if bit == "1")

    def bits_of(self, ones: int) -> str:
        return "".join(str(ones >> qubit & 1) for qubit in self.problem)

    def spin_up_qubits(self) -> list[int]:
        is_blocked = self.spec.spin_order == "blocked"
        return self.problem[: len(self.problem) // 2] if is_blocked else self.problem[::2]

    @cached_property
    def _origins(self) -> dict[int, int]:
        return {place: qubit for qubit, place in enumerate(self.spec.layout or ())}

    def as_written(self, pauli: Pauli) -> Pauli:
        origins = self._origins
        if origins and all(qubit in origins for qubit in bits_of(pauli[0] | pauli[1])):
            return moved_mask(pauli[0], origins), moved_mask(pauli[1], origins)
        return pauli

    def name_of(self, pauli: Pauli) -> str:
        return pauli_text(self.as_written(pauli))

    # Places to point at

    def claim_site(self, *keys: str) -> Site:
        """Where the first of these keys that the spec has is stated."""
        return next((self.spec.sites[k] for k in keys if k in self.spec.sites), self.case.site)

    def claim(self, text: str, *keys: str) -> Evidence:
        return Evidence(text, self.claim_site(*keys))

    def gate_site(self, index: int) -> Site:
        """The innermost line that reaches a gate, outside definitions of standard gates."""
        if index >= len(self.circuit.gates):
            return self.case.site
        gate = self.circuit.gates[index]
        return standard_call(gate) or gate.site

    def pointing_at(self, gates: Iterable[int], text: str) -> tuple[Evidence, ...]:
        sites = dict.fromkeys(map(self.gate_site, gates))
        return tuple(Evidence(text, site) for site in list(sites)[:MOST_LISTED])

    def unpaired_gates(self) -> list[int]:
        """In a QAOA as people write it, the fixed gates that should have cancelled."""
        unpaired = [] if self.compiled else self.skeleton.unpaired
        return unpaired if len(unpaired) <= 2 * MOST_LISTED else []
