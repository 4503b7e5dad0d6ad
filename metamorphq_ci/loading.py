"""Puts each circuit together with its spec."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from metamorphq_ci.discovery import is_sidecar, sidecar_of
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.model.spec import Case, Spec
from metamorphq_ci.readers.claims import comment_claims, sidecar_claims
from metamorphq_ci.readers.consistency import ensure_consistent
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.qasm import read_qasm
from metamorphq_ci.readers.settings import Settings
from metamorphq_ci.readers.spec import agree, read_spec, validate
from metamorphq_ci.rules.registry import rule_ids

if TYPE_CHECKING:
    from metamorphq_ci.readers.python.tracing import Build, Request, Traced


class Failure(NamedTuple):
    """A file that gave no circuit."""

    path: str
    error: InputError
    blocks: bool  # False where nothing was claimed and the file may well be valid
    has_spec: bool


class Places(NamedTuple):
    shared: Claims  # from the settings
    own: tuple[Claims, ...]

    @property
    def has_spec(self) -> bool:
        return any(claims.values for claims in (self.shared, *self.own))

    def including(self, claims: Claims) -> "Places":
        return Places(self.shared, (*self.own, claims))


def places_beside(path: Path, settings: Settings) -> Places:
    return Places(settings.claims_for(path), (sidecar_claims(sidecar_of(path), settings.project),))


def load_qasm_file(path: Path, settings: Settings) -> Case | Failure:
    if is_sidecar(path):
        message = "this spec has no circuit beside it, so its claims are not checked"
        return Failure(str(path), InputError(message, Site(str(path))), True, True)
    try:
        text, places = read_text(path, settings.project), places_beside(path, settings)
    except InputError as error:
        return Failure(str(path), error, True, os.path.lexists(sidecar_of(path)))
    return load_qasm(text, path, places, settings.project)


def load_qasm(text: str, path: Path, places: Places, project: Project) -> Case | Failure:
    try:
        places = places.including(comment_claims(text, path))
        spec = read_spec(*places, project, {})
        circuit = read_qasm(text, path, project, spec.parameters)
        return _completed(Case(circuit, spec, places.has_spec, Site(str(path))))
    except InputError as error:
        blocks = places.has_spec or not isinstance(error, UnsupportedError)
        return Failure(str(path), error, blocks, places.has_spec)


def module_request(path: Path, settings: Settings) -> "tuple[Request, Places] | Failure":
    """All that is known of a module before it is run."""
    from metamorphq_ci.readers.python.syntax import binds
    from metamorphq_ci.readers.python.tracing import Request

    places = None
    try:
        places = places_beside(path, settings)
        for claims in (places.shared, *places.own):
            validate(claims)
        source = read_text(path, settings.project)
        if not binds(source, "build_circuit"):
            message = "this module has a spec, but does not bind `build_circuit`, so it is not run"
            raise InputError(message, Site(str(path)))
    except InputError as error:
        blocks = places is None or places.has_spec
        return Failure(str(path), error, blocks, blocks)
    known: dict[str, object] = {}
    for values, sites in (places.shared, *places.own):
        known |= values
        if isinstance(name := values.get("hamiltonian-file"), str):
            known["hamiltonian-file"] = str(Path(sites["hamiltonian-file"].path).parent / name)
    return Request(path, known, places.has_spec or binds(source, "METAMORPHQ")), places


def load_module(
    request: "Request", traced: "Traced | InputError", places: Places, project: Project
) -> Sequence[Case | Failure]:
    path = str(request.path)
    if isinstance(traced, InputError):
        return [Failure(path, traced, request.has_spec, request.has_spec)]
    places = places.including(traced.claims)
    has_spec = request.has_spec or places.has_spec
    try:
        return [_built(build, places, has_spec, project) for build in traced.builds]
    except InputError as error:
        return [Failure(path, error, has_spec, has_spec)]


def _built(build: "Build", places: Places, has_spec: bool, project: Project) -> Case:
    circuit = build.circuit
    if isinstance(circuit, Circuit):
        spec = read_spec(*places, project, dict(circuit.labels))
    else:
        spec = read_spec(*places, project, {})
        circuit = _returned_qasm(circuit.text, circuit.site, spec, project)

    measured, layout = build.hamiltonian, build.layout
    if measured is not None:
        key = next((key for key in spec.sites if key.startswith("hamiltonian")), "hamiltonian")
        is_own = any(key in claims.values for claims in places.own)
        if not is_own:
            spec = spec._replace(hamiltonian=measured, sites={**spec.sites, key: build.site})
        elif not (spec.layout or layout or agree(spec.hamiltonian, measured)):
            message = f"`{key}` is not the Hamiltonian that the circuit itself measures"
            raise InputError(message, spec.sites[key])
    named = spec.hamiltonian.qubits if spec.hamiltonian else []
    if spec.layout or (layout and named and named[-1] >= len(layout)):
        layout = None
    return _completed(Case(circuit, spec, has_spec, build.site, build.variant, layout))


def _returned_qasm(text: str, site: Site, spec: Spec, project: Project) -> Circuit:
    """The text is in no file, so everything in it is laid at the builder's line."""
    try:
        circuit = read_qasm(text, Path(site.path), project, spec.parameters)
    except InputError as error:
        message = f"in line {error.site.line} of the QASM that this returns: {error.message}"
        raise type(error)(message, site) from error

    def moved(old: Site) -> Site:
        return site._replace(caller=old.caller and moved(old.caller), inside=old.inside)

    return circuit._replace(
        gates=[gate._replace(site=moved(gate.site)) for gate in circuit.gates],
        parameters=tuple(parameter._replace(site=site) for parameter in circuit.parameters),
        measurements=tuple(m._replace(site=site) for m in circuit.measurements),
        ambiguities=tuple((site, message) for _, message in circuit.ambiguities),
    )


def _completed(case: Case) -> Case:
    ensure_consistent(case)
    if not case.spec.ignore:
        return case
    ignored = rule_ids(case.spec.ignore, case.spec.sites["ignore"])
    return case._replace(spec=case.spec._replace(ignore=ignored))
