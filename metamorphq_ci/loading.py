"""Puts each circuit together with its spec."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from metamorphq_ci.discovery import is_sidecar, sidecar_of
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.model.spec import Case
from metamorphq_ci.readers.claims import comment_claims, sidecar_claims
from metamorphq_ci.readers.consistency import ensure_consistent
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.qasm import read_qasm
from metamorphq_ci.readers.qasm.labels import qubit_labels
from metamorphq_ci.readers.settings import Settings
from metamorphq_ci.readers.spec import read_spec, validate
from metamorphq_ci.rules.registry import rule_ids

if TYPE_CHECKING:
    from metamorphq_ci.readers.python.tracing import Request, Traced


class Failure(NamedTuple):
    """A file that gave no circuit."""

    path: str
    error: InputError
    blocks: bool = True  # False where nothing was claimed and the file may well be valid
    has_spec: bool = True


class Places(NamedTuple):
    shared: Claims  # from the settings
    own: tuple[Claims, ...]

    @property
    def has_spec(self) -> bool:
        return any(claims.values for claims in (self.shared, *self.own))

    def including(self, claims: Claims) -> "Places":
        return Places(self.shared, (*self.own, claims))


def places_beside(path: Path, settings: Settings, extra: Sequence[Claims] = ()) -> Places:
    """`extra` holds claims that a caller of the API makes for the circuit."""
    sidecar = sidecar_claims(sidecar_of(path), settings.project)
    return Places(settings.claims_for(path), (sidecar, *extra))


def load_qasm_file(path: Path, settings: Settings, extra: Sequence[Claims] = ()) -> Case | Failure:
    if is_sidecar(path):
        message = "this spec has no circuit beside it, so its claims are not checked"
        return Failure(str(path), InputError(message, Site(str(path))))
    try:
        text, places = read_text(path, settings.project), places_beside(path, settings, extra)
    except InputError as error:
        return Failure(str(path), error, True, os.path.lexists(sidecar_of(path)))
    return load_qasm(text, path, places, settings.project)


def load_qasm(text: str, path: Path, places: Places, project: Project) -> Case | Failure:
    try:
        places = places.including(comment_claims(text, path))
        # With a `layout`, the Hamiltonian names the author's qubits, not the file's.
        is_routed = any("layout" in claims.values for claims in (places.shared, *places.own))
        spec = read_spec(*places, project, {} if is_routed else qubit_labels(text))
        circuit = read_qasm(text, path, project, spec.parameters)
        return _completed(Case(circuit, spec, places.has_spec, Site(str(path))))
    except InputError as error:
        blocks = places.has_spec or not isinstance(error, UnsupportedError)
        return Failure(str(path), error, blocks, places.has_spec)


def module_request(
    path: Path, settings: Settings, extra: Sequence[Claims] = ()
) -> "tuple[Request, Places] | Failure":
    """All that is known of a module before it is run."""
    from metamorphq_ci.readers.python.syntax import BUILDER, CLAIMS, binds, claims_line
    from metamorphq_ci.readers.python.tracing import Request

    places = None
    try:
        places = places_beside(path, settings, extra)
        for values, sites in (places.shared, *places.own):
            # `couplings` may name wires, which only the circuit knows.
            validate(Claims({key: values[key] for key in values if key != "couplings"}, sites))
        source = read_text(path, settings.project)
        if not binds(source, BUILDER):
            message = "this module has a spec, but does not bind `build_circuit`, so it is not run"
            if line := claims_line(source):
                return Failure(str(path), InputError(message, Site(str(path), line)))
            raise InputError(message, Site(str(path)))
    except InputError as error:
        blocks = places is None or places.has_spec
        return Failure(str(path), error, blocks, blocks)
    known: dict[str, object] = {}
    for values, sites in (places.shared, *places.own):
        known |= values
        if isinstance(name := values.get("hamiltonian-file"), str):
            known["hamiltonian-file"] = str(Path(sites["hamiltonian-file"].path).parent / name)
    return Request(path, known, places.has_spec or binds(source, CLAIMS)), places


def load_module(
    request: "Request", traced: "Traced | InputError", places: Places, project: Project
) -> Sequence[Case | Failure]:
    from metamorphq_ci.readers.python.cases import cases_of
    from metamorphq_ci.readings import best_reading

    path = str(request.path)
    if isinstance(traced, InputError):
        return [Failure(path, traced, request.has_spec, request.has_spec)]
    places = places.including(traced.claims)
    has_spec = request.has_spec or places.has_spec
    cases = partial(
        cases_of, shared=places.shared, own=places.own, has_spec=has_spec, project=project
    )
    try:
        return [best_reading(build, cases, _completed, project) for build in traced.builds]
    except InputError as error:
        return [Failure(path, error, has_spec, has_spec)]


def _completed(case: Case) -> Case:
    ensure_consistent(case)
    if not case.spec.ignore:
        return case
    ignored = rule_ids(case.spec.ignore, case.spec.sites["ignore"])
    return case._replace(spec=case.spec._replace(ignore=ignored))
