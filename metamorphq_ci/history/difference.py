"""Names the first term or gate in which two versions of a circuit differ."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import zip_longest
from operator import ne

from metamorphq_ci.model.angle import Affine, Angle
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.gates import canonical_name
from metamorphq_ci.model.hamiltonian import pauli_text
from metamorphq_ci.model.site import Site
from metamorphq_ci.physics.normal_form import normal_form
from metamorphq_ci.rules.phrases import angle_text, number, qubits_text
from metamorphq_ci.rules.subject import Subject

_name_of = cache(canonical_name)


def spelled(circuit: Circuit, *, angles: bool = True) -> Iterator[Hashable]:
    """Each gate, in a form that depends on no dialect and on no order of the parameters."""
    for gate in circuit.gates:
        turns = [_by_name(angle, circuit) for angle in gate.angles] if angles else []
        yield _name_of(gate.name), gate.qubits, *turns


def _by_name(angle: Angle, circuit: Circuit) -> Hashable:
    if not isinstance(angle, Affine):
        return round(angle, 10)
    slopes = frozenset(
        # The values tell apart the expressions that are not affine.
        (parameter.name, repr(parameter.values[:3]) if parameter.sources else "", round(slope, 10))
        for index, slope in angle.slopes.items()
        for parameter in [circuit.parameters[index]]
    )
    return slopes, round(angle.offset, 10)


def first_difference(old: Subject, new: Subject) -> tuple[str, Site]:
    before, now = old.case.circuit, new.case.circuit
    gate = _first_gate(old, new)
    if term := _first_term(old, new):
        site = new.claim_site("hamiltonian", "hamiltonian-file")
        return term + ", and the gates differ too" * bool(gate), site
    if bool(before.parameters) != bool(now.parameters):
        text = "its parameters were bound" if before.parameters else "it now has parameters"
        return text, gate[1] if gate else new.case.site
    return gate or ("`layout` changed", new.claim_site("layout"))


def _first_term(old: Subject, new: Subject) -> str | None:
    if not (old.spec.hamiltonian and new.spec.hamiltonian):
        return None
    before, now = old.spec.hamiltonian.terms, new.spec.hamiltonian.terms
    for pauli in now | before:
        was, coefficient = number(before.get(pauli, 0.0)), number(now.get(pauli, 0.0))
        if was != coefficient:
            return f"the coefficient of {pauli_text(pauli)} is {coefficient}, and was {was}"
    return None


def _first_gate(old: Subject, new: Subject) -> tuple[str, Site] | None:
    before, now = old.case.circuit, new.case.circuit
    # Where a bound file's gates differ, retraining may have moved its angles as well.
    for angles in (not (before.bound and now.bound), True):
        olds, news = list(spelled(before, angles=angles)), list(spelled(now, angles=angles))
        if olds != news:
            break
    else:
        return None
    index = next(i for i, (one, other) in enumerate(zip_longest(olds, news)) if one != other)
    extra = len(news) - len(olds)
    site = new.gate_site(min(index, max(len(news) - 1, 0)))
    if extra > 0 and (index == len(olds) or news[index + extra :] == olds[index:]):
        return f"{_gate_text(now, index)} is new{_others(extra)}", site
    if extra < 0 and (index == len(news) or olds[index - extra :] == news[index:]):
        return f"{_gate_text(before, index)} is gone{_others(-extra)}", site
    is_rewritten = extra != 0 or sum(map(ne, olds, news)) > len(news) / 2
    if is_rewritten and (stranger := _first_new_rotation(old, new)) is not None:
        text = f"{_gate_text(now, stranger)} is the first rotation with no match in the old version"
        return text, new.gate_site(stranger)
    return f"{_gate_text(now, index)} was {_gate_text(before, index)}", site


def _first_new_rotation(old: Subject, new: Subject) -> int | None:
    """Sees through a change of dialect that came with the real change."""

    def rotations(circuit: Circuit) -> Iterator[tuple[Hashable, int]]:
        for pauli, angle, gate, _ in normal_form(circuit).rotations:
            yield (pauli, _by_name(angle, circuit)), gate

    unmatched = Counter(key for key, _ in rotations(old.case.circuit))
    for key, gate in rotations(new.case.circuit):
        unmatched[key] -= 1
        if unmatched[key] < 0:
            return gate
    return None


def _gate_text(circuit: Circuit, index: int) -> str:
    name, qubits, angles, site = circuit.gates[index]
    if angles:
        name += f"({', '.join(angle_text(angle, circuit.parameters) for angle in angles)})"
    text = f"`{name}` on {qubits_text(qubits)}" if qubits else f"`{name}`"
    # Otherwise the line that is named would show another gate.
    return f"{text} in `{site.inside}`" if site.inside else text


def _others(gates: int) -> str:
    return f", with the {gates - 1} after it" if gates > 1 else ""
