"""L12: every parameter does something of its own."""

from collections import defaultdict
from collections.abc import Iterator

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.gates import gate_type
from metamorphq_ci.model.hamiltonian import bits_of
from metamorphq_ci.model.report import Finding, Level, Outcome, RuleInfo
from metamorphq_ci.physics.normal_form import Rotation
from metamorphq_ci.physics.pauli import anticommute
from metamorphq_ci.physics.skeleton import is_parametrised
from metamorphq_ci.rules.phrases import count, listing, qubits_text
from metamorphq_ci.rules.rule import (
    Blame,
    Rule,
    as_suspicion,
    as_warning,
    holds,
    not_applicable,
    violated,
)
from metamorphq_ci.rules.subject import Subject

INFO = RuleInfo(
    "L12",
    "dead-parameter",
    "Warns of a parameter that reaches no gate, two that act as one, a qubit that no parameter "
    "moves, and a flat energy.",
    """\
Each of these wastes the optimiser's steps, and is usually the trace of a wrong index. None of them
makes a claim false, so the rule only warns. It reports what follows from which rotations commute,
and simulates nothing. A last Z rotation before a diagonal Hamiltonian is common and harmless: it is
a note, shown under `--verbose`.

**Premise.** The circuit has parameters. A bound file needs a spec.

```qasm
OPENQASM 3.0;
input float a;
input float b;
qubit[2] q;
ry(a) q[0];
ry(a) q[1];
```

**Repair.** Use the parameter where it was meant to go, or remove it.

```diff
-ry(a) q[1];
+ry(b) q[1];
```
""",
)


def check(subject: Subject) -> Outcome:
    if subject.case.circuit.bound and not subject.case.has_spec:
        raise not_applicable("the file does not say which angles are parameters (key `angles`)")
    subject.require_parameters()
    warnings = [
        *_unused(subject),
        *(list(_flat(subject)) or [*_twins(subject), *_unmoved(subject)]),
    ]
    notes = list(_last_phases(subject))
    if warnings:
        return violated(*map(as_warning, warnings), *notes)
    return holds("no parameter is unused or a twin, and each qubit is moved", *notes)


def _unused(subject: Subject) -> Iterator[Finding]:
    if subject.circuit.bound:
        return
    parameters = subject.circuit.parameters
    angles = (angle for gate in subject.circuit.gates for angle in gate.angles)
    used = {index for angle in angles if isinstance(angle, Affine) for index in angle.slopes}
    used.update(*(parameters[index].sources for index in used))
    unused = [p for index, p in enumerate(parameters) if index not in used and not p.sources]
    # A compiler drops the last Z rotations before a measurement, with their parameters.
    if unused and not subject.phase_free:
        verb = "reaches" if len(unused) == 1 else "reach"
        message = f"{listing(p.name for p in unused)} {verb} no gate"
        yield Finding(message, unused[0].site, "never used")


def _sharing(rotations: list[Rotation]) -> set[int]:
    """The parameters that may drive a rotation together with another, which most do not."""
    drivers: dict[int, int] = {}
    sharing: set[int] = set()
    for pauli, angle, _, slot in rotations:
        for index in angle.slopes if isinstance(angle, Affine) else ():
            if (first := drivers.setdefault(hash((pauli, slot)), index)) != index:
                sharing.update((first, index))
    return sharing


def _twins(subject: Subject) -> Iterator[Finding]:
    """Parameters that drive the same rotations in the same proportions."""
    circuit = subject.circuit
    if subject.nonlinear or (circuit.bound and subject.spec.ansatz != "hea"):
        return
    columns: dict[int, dict[object, float]] = defaultdict(dict)
    gates: dict[int, int] = {}
    sharing = _sharing(subject.form.rotations)
    for pauli, angle, gate, slot in subject.form.rotations if sharing else ():
        if isinstance(angle, Affine):
            for index, slope in angle.slopes.items():
                if index in sharing:
                    columns[index][pauli, slot] = columns[index].get((pauli, slot), 0.0) + slope
                    gates.setdefault(index, gate)

    alike: dict[object, list[int]] = defaultdict(list)
    for index, column in columns.items():
        entries = sorted(column.items()) if len(column) > 1 else [*column.items()]
        if lead := entries[0][1]:
            alike[tuple([(key, round(slope / lead, 9)) for key, slope in entries])].append(index)
    # A qubit that the problem leaves on its own has mixers with nothing between them.
    twins = [group for group in alike.values() if len(group) > 1]
    if subject.spec.ansatz == "qaoa" and subject.terms:
        busy = {
            q for (_, z), coefficient in subject.terms.items() if coefficient for q in bits_of(z)
        }
        twins = [group for group in twins if busy & set(circuit.gates[gates[group[0]]].qubits)]
    if not twins:
        return
    first, second, *_ = twins[0]
    names = f"{circuit.parameters[first].name} and {circuit.parameters[second].name}"
    yield Finding(
        f"{'two angles' if circuit.bound else names} act as one",
        subject.gate_site(gates[second]),
        "this only adds to an earlier rotation, since all between commutes with it",
        (
            *subject.pointing_at([gates[first]], "the earlier rotation"),
            *subject.pointing_at((gates[group[1]] for group in twins[1:]), "another such pair"),
        ),
    )


def _unmoved(subject: Subject) -> Iterator[Finding]:
    reads = {"X": 0, "Y": 0, "Z": 0}
    for (x, z), coefficient in subject.terms.items():
        if coefficient:
            reads["X"] |= x & ~z
            reads["Y"] |= x & z
            reads["Z"] |= z & ~x
    frame = subject.form.frame
    read = [(qubit, letter) for letter, mask in reads.items() for qubit in bits_of(mask)]
    still = sorted({q for q, _ in read} - {q for q, letter in read if frame.is_turned(q, letter)})
    if still:
        touching = (i for i, gate in enumerate(subject.circuit.gates) if still[0] in gate.qubits)
        gate = max(touching, default=None)
        where = subject.claim("the Hamiltonian depends on it", "hamiltonian", "hamiltonian-file")
        site = subject.case.site if gate is None else subject.gate_site(gate)
        yield Finding(f"no parameter moves {qubits_text(still)}", site, "", (where,))


def _flat(subject: Subject) -> Iterator[Finding]:
    terms = subject.pulled_terms
    if not any(x or z for x, z in terms):
        return
    flipped, live = 0, []
    for rotation in subject.form.rotations:
        x, z = rotation.pauli
        if x or z & flipped:  # any other finds its qubits in |0>, and turns a global phase
            flipped |= x
            live.append(rotation)
    if not any(isinstance(rotation.angle, Affine) for rotation in live) or not any(
        anticommute(pauli, term)
        for pauli in {r.pauli: None for r in reversed(live)}
        for term in terms
    ):
        where = subject.claim("the Hamiltonian", "hamiltonian", "hamiltonian-file")
        gates = [r.gate for r in subject.form.rotations if isinstance(r.angle, Affine)]
        site = subject.gate_site(gates[-1]) if gates else subject.case.site
        yield as_suspicion(Finding("the energy is flat: no parameter can change it", site), where)


def _last_phases(subject: Subject) -> Iterator[Finding]:
    if not subject.terms or not subject.is_diagonal:
        return
    gates, open_qubits, dead = subject.circuit.gates, set(subject.problem), []
    for index in reversed(range(len(gates))):
        gate = gates[index]
        steps = gate_type(gate.name).steps(*[1.0] * len(gate.angles))
        if any(word.strip("IZ") for word, _ in steps):
            open_qubits.difference_update(gate.qubits)
        elif gate.qubits and open_qubits.issuperset(gate.qubits) and is_parametrised(gate):
            dead.append(index)
        if not open_qubits:
            break
    if dead:
        message = (
            f"{count(len(dead), 'last Z rotation')} cannot change a diagonal Hamiltonian's energy"
        )
        yield Finding(message, subject.gate_site(dead[-1]), level=Level.NOTE)


RULE = Rule(INFO, check, Blame.GATES)
