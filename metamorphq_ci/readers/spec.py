"""Validates claims, and merges those from several places into one spec."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from metamorphq_ci.model.angle import flatten_values
from metamorphq_ci.model.hamiltonian import Hamiltonian, Pauli
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.model.spec import Spec
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.hamiltonian import read_hamiltonian
from metamorphq_ci.readers.schema import KEYS
from metamorphq_ci.readers.spelling import did_you_mean

_HAMILTONIAN_KEYS = ("hamiltonian", "hamiltonian-file")


def validate(claims: Claims) -> None:
    for key, value in claims.values.items():
        if key not in KEYS:
            advice = did_you_mean(key, KEYS)
            raise InputError(f"`{key}` is not a spec key{advice}", claims.sites[key])
        if not KEYS[key][0].accepts(value):
            raise InputError(f"`{key}` must be {KEYS[key][0].expected}", claims.sites[key])
    if all(key in claims.values for key in _HAMILTONIAN_KEYS):
        message = "state `hamiltonian` or `hamiltonian-file`, not both"
        raise InputError(message, claims.sites["hamiltonian-file"])


def read_spec(
    shared: Claims, own: Sequence[Claims], project: Project, labels: Mapping[str, int]
) -> Spec:
    """A circuit's `own` places must agree, and win over the `shared` claims of the settings."""
    fields: dict[str, Any] = {}
    sites: dict[str, Site] = {}
    for claims in (*own, shared):
        validate(claims)
        for key, raw in claims.values.items():
            field = _field(key)
            if field not in Spec._fields or (field in fields and claims is shared):
                continue
            value = _convert(key, raw, claims.sites[key], project, labels)
            if field not in fields:
                fields[field], sites[key] = value, claims.sites[key]
            elif not agree(fields[field], value):
                first = sites.get(key) or next(sites[k] for k in _HAMILTONIAN_KEYS if k in sites)
                message = f"`{key}` disagrees with {Path(first.path).name}, line {first.line}"
                raise InputError(message, claims.sites[key])
    return Spec(**fields, sites=sites)


def extended(spec: Spec, claims: Claims, project: Project) -> Spec:
    """The spec with these claims stated too."""
    fields = {
        _field(key): _convert(key, value, claims.sites[key], project, {})
        for key, value in claims.values.items()
    }
    return spec._replace(**fields, sites={**spec.sites, **claims.sites})


def _field(key: str) -> str:
    return key.removesuffix("-file").replace("-", "_")


def agree(first: object, second: object) -> bool:
    """Hamiltonians agree if they do to the digits of the shorter."""
    if not (isinstance(first, Hamiltonian) and isinstance(second, Hamiltonian)):
        return first == second
    decimals = max(3, min(first.precision.decimals, second.precision.decimals, 9))
    return all(
        abs(first.terms.get(pauli, 0.0) - second.terms.get(pauli, 0.0)) <= 10.0**-decimals
        for pauli in first.terms.keys() | second.terms.keys()
    )


def _convert(key: str, value: Any, site: Site, project: Project, labels: Mapping[str, int]) -> Any:
    match key, value:
        case "hamiltonian", str():
            return read_hamiltonian(value, site, project.limits, labels)
        case "hamiltonian-file", _:
            path = Path(site.path).parent / value.replace("\\", "/")
            text = read_text(path, project, site)
            return read_hamiltonian(text, Site(str(path.resolve())), project.limits, labels)
        case "objective", str():
            from metamorphq_ci.readers.objective import read_objective

            return read_objective(value, site, project.limits)
        case "symmetries", _:
            return tuple(_symmetry(text, site, project, labels) for text in value)
        case "couplings", list():
            return frozenset((min(pair), max(pair)) for pair in value)
        case "rotations", _:
            return frozenset(value)
        case "parameters", _:
            return flatten_values(value)
        case _, list():
            return tuple(value)
    return value


def _symmetry(text: str, site: Site, project: Project, labels: Mapping[str, int]) -> Pauli:
    terms = read_hamiltonian(text, site, project.limits, labels).terms
    if len(terms) != 1 or not any(pauli := next(iter(terms))):
        raise InputError(
            f'a symmetry must be one Pauli string, such as "X0 X1", not "{text}"', site
        )
    return pauli
