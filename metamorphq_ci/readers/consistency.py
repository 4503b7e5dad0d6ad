"""Refuses a spec that cannot be about its circuit."""

from collections.abc import Iterator

from metamorphq_ci.model.hamiltonian import bits_of
from metamorphq_ci.model.objective import Polynomial
from metamorphq_ci.model.site import InputError
from metamorphq_ci.model.spec import Case


def ensure_consistent(case: Case) -> None:
    for key, message in _conflicts(case):
        sites = case.spec.sites
        raise InputError(message, sites.get(key) or sites.get(f"{key}-file") or case.site)


def _conflicts(case: Case) -> Iterator[tuple[str, str]]:
    """Each check may rely on those before it, since only the first conflict is taken."""
    yield from _missing_qubits(case)
    spec, size = case.spec, len(case.problem_qubits())
    whose = "the Hamiltonian names" if spec.hamiltonian else "gates touch"
    for key, bits in (("initial-state", spec.initial_state), ("ground-state", spec.ground_state)):
        if bits not in (None, "zero", "plus") and len(bits or "") != size:
            yield key, f"`{key}` has {len(bits or '')} bits, but {whose} {size} qubits"
    if (spec.particles or 0) > size:
        yield "particles", f"`particles` is {spec.particles}, but {whose} only {size} qubits"

    if spec.spin is not None:
        if spec.spin_order is None:
            yield "spin", '`spin` needs `spin-order = "interleaved"` or `"blocked"`'
        if size % 2:
            yield "spin", f"`spin` needs an even number of qubits, but {whose} {size}"
        particles = 2 * abs(spec.spin) if spec.particles is None else spec.particles
        halves = (particles / 2 + spec.spin, particles / 2 - spec.spin)
        if spec.spin * 2 % 1 or any(half % 1 or not 0 <= half <= size / 2 for half in halves):
            yield "spin", f"no state of these qubits and `particles` has `spin` {spec.spin}"

    names = [parameter.name for parameter in case.circuit.parameters if not parameter.sources]
    names += case.circuit.constant_inputs
    known = set(names)
    if unknown := [name for name in spec.parameters if name not in known]:
        has = (
            f"it has {', '.join(names[:4])}{', ...' * (len(names) > 4)}" if names else "it has none"
        )
        yield "parameters", f"the circuit has no parameter `{unknown[0]}`: {has}"


def _missing_qubits(case: Case) -> Iterator[tuple[str, str]]:
    spec, width = case.spec, case.circuit.width
    has = f"the circuit has only qubits 0 to {width - 1}" if width else "the circuit has no qubits"
    named = spec.hamiltonian.qubits if spec.hamiltonian else []
    if isinstance(spec.couplings, frozenset) and spec.couplings:
        highest = max(second for _, second in spec.couplings)
        if highest >= width:
            yield "couplings", f"`couplings` names qubit {highest}, but {has}"
    if spec.layout is not None:
        if len(set(spec.layout)) < len(spec.layout):
            yield "layout", "`layout` puts two qubits in one place"
        if max(spec.layout, default=0) >= width:
            yield "layout", f"`layout` names qubit {max(spec.layout, default=0)}, but {has}"
        width, has = len(spec.layout), f"`layout` places only {len(spec.layout)} qubits"
    if named and named[-1] >= width:
        yield "hamiltonian", f"the Hamiltonian names qubit {named[-1]}, but {has}"
    for x, z in spec.symmetries:
        if (x | z) >> width:
            yield "symmetries", f"a symmetry names qubit {(x | z).bit_length() - 1}, but {has}"
    if isinstance(spec.objective, Polynomial):
        highest = max(
            (max(bits_of(mask), default=0) for mask in spec.objective.monomials), default=0
        )
        if highest >= width:
            yield "objective", f"the objective names x{highest}, but {has}"
