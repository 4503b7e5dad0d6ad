"""Puts what the tracer built together with the spec."""

from collections.abc import Iterator, Mapping, Sequence

from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.hamiltonian import Hamiltonian, bits_of
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError
from metamorphq_ci.model.spec import Case, Spec
from metamorphq_ci.readers.python.results import Build, QasmText
from metamorphq_ci.readers.spec import agree, read_spec


def cases_of(
    build: Build, shared: Claims, own: Sequence[Claims], has_spec: bool, project: Project
) -> Iterator[Case]:
    """Each way in which the claims may be meant, the likeliest first."""
    labels = dict(build.circuit.labels) if isinstance(build.circuit, Circuit) else {}
    shared, *own = (_with_numbered_couplings(claims, labels) for claims in (shared, *own))
    spec = read_spec(shared, own, project, labels)
    if isinstance(build.circuit, Circuit):
        is_bound = spec.angles == "variational" and not build.circuit.parameters
        circuit = build.circuit._replace(bound=is_bound)
    else:
        circuit, spec = _from_text(build.circuit, spec, project)

    measured, layout = build.hamiltonian, None if build.is_routed else build.layout
    if measured is not None:
        key = next((key for key in spec.sites if key.startswith("hamiltonian")), "hamiltonian")
        if not any(key in claims.values for claims in own):
            spec = spec._replace(hamiltonian=measured, sites={**spec.sites, key: build.site})
        elif not (spec.layout or layout or agree(spec.hamiltonian, measured)):
            message = f"`{key}` is not the Hamiltonian that the circuit itself measures"
            raise InputError(message, spec.sites[key])
    named = spec.hamiltonian.qubits if spec.hamiltonian else []
    if spec.layout or (layout and named and named[-1] >= len(layout)):
        layout = None
    case = Case(circuit, spec, has_spec, build.site, build.variant, layout)
    yield case
    if (reordered := _in_device_order(case, build.device_order)) != spec:
        yield case._replace(spec=reordered)
    # The Hamiltonian is on the device's qubits, but bit strings may still be on the author's.
    routing = None if layout or spec.layout else build.layout
    if routing and spec.hamiltonian and set(named) <= set(routing):
        hamiltonian = _unrouted(spec.hamiltonian, routing)
        yield case._replace(spec=spec._replace(hamiltonian=hamiltonian, layout=routing))


def _in_device_order(case: Case, order: Sequence[int]) -> Spec:
    """The spec, if its bit strings list the wires as the device does."""
    problem = set(case.problem_qubits())
    listed = [qubit for qubit in order if qubit in problem]

    def sorted_bits(bits: str | None) -> str | None:
        if bits is None or not bits.isdigit() or not len(bits) == len(listed) == len(problem):
            return bits
        return "".join(bit for _, bit in sorted(zip(listed, bits, strict=True)))

    return case.spec._replace(
        initial_state=sorted_bits(case.spec.initial_state),
        ground_state=sorted_bits(case.spec.ground_state),
    )


def _unrouted(hamiltonian: Hamiltonian, layout: tuple[int, ...]) -> Hamiltonian:
    def back(mask: int) -> int:
        return sum(1 << layout.index(qubit) for qubit in bits_of(mask))

    terms = {(back(x), back(z)): weight for (x, z), weight in hamiltonian.terms.items()}
    return hamiltonian._replace(terms=terms)


def without_energy(circuit: Circuit, spec: Spec, reason: str) -> tuple[Circuit, Spec]:
    """Trades the claim for a warning."""
    warning = (spec.sites["energy"], f"`energy` is not checked: {reason}")
    return circuit._replace(ambiguities=(*circuit.ambiguities, warning)), spec._replace(energy=None)


def _with_numbered_couplings(claims: Claims, labels: Mapping[str, int]) -> Claims:
    pairs = claims.values.get("couplings")
    if not isinstance(pairs, list) or not all(isinstance(pair, list) for pair in pairs):
        return claims
    numbered = [[labels.get(w, w) if isinstance(w, str) else w for w in pair] for pair in pairs]
    return Claims(claims.values | {"couplings": numbered}, claims.sites)


def _from_text(text: QasmText, spec: Spec, project: Project) -> tuple[Circuit, Spec]:
    from metamorphq_ci.readers.python.texts import returned_qasm

    values = {name: value for name, value in spec.parameters.items() if name not in text.filled}
    circuit = returned_qasm(text.text, text.site, project, values)
    spec = spec._replace(parameters=values)
    if text.unstated and spec.energy is not None:
        reason = f"no value is stated for {text.unstated[0]} (key `parameters`)"
        return without_energy(circuit, spec, reason)
    return circuit, spec
