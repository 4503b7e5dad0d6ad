"""Turns the live objects among a module's claims into plain data."""

import math
import os
import random
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from enum import Enum
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from metamorphq_ci.model.hamiltonian import Hamiltonian
from metamorphq_ci.model.objective import SampledCost
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.operators import to_hamiltonian
from metamorphq_ci.readers.python.results import Build, QasmText

_ALL_BITS = 16  # up to this many, an objective is evaluated everywhere
_SAMPLES = 4096
_DEEPEST = 16
_HAMILTONIAN_KEYS = ("hamiltonian", "hamiltonian-file")


def hyphenated(values: Mapping[Any, object], sites: Mapping[str, Site]) -> Claims:
    claims = Claims({}, {})
    for written, value in values.items():
        key = str(written).replace("_", "-")
        if key in claims.values:
            raise InputError(f"`{key}` is stated twice", sites[written])
        claims.values[key], claims.sites[key] = value, sites[written]
    return claims


def plain(value: Any, key: str, site: Site, depth: int = 0) -> Any:
    """As TOML could have held it."""
    if depth > _DEEPEST:
        raise InputError(f"`{key}` is nested too deeply", site)
    if isinstance(value, Enum):
        value = value.value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, complex) and abs(value.imag) < 1e-9:
        value = value.real
    if value is None:
        return None
    for kind in (bool, int, float, str):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "edges") and hasattr(value, "nodes"):
        value = value.edge_list() if hasattr(value, "edge_list") else value.edges
    elif hasattr(value, "get_edges"):
        value = value.get_edges()
    # A graph's view of its edges is both a Mapping and a Set.
    if isinstance(value, Mapping) and not isinstance(value, Set):
        return {str(name): plain(item, key, site, depth + 1) for name, item in value.items()}
    if not isinstance(value, Iterable) and not hasattr(value, "__len__"):
        raise InputError(f"`{key}` cannot be a value of type {type(value).__name__}", site)
    items = [plain(item, key, site, depth + 1) for item in value]
    return sorted(items, key=str) if isinstance(value, set | frozenset) else items


def plain_claims(
    own: Claims,
    outer: Mapping[str, object],
    builds: Sequence[Build],
    labels: Mapping[Hashable, int],
    locator: Locator,
) -> Claims:
    project = locator.project
    values: dict[str, object] = {}
    for key, value in own.values.items():
        site = own.sites[key]
        if key == "hamiltonian" and not isinstance(value, str | None):
            values[key] = to_hamiltonian(value, labels, site, project.limits)
        elif key == "couplings" and labels and not isinstance(value, str):
            values[key] = _labelled_pairs(value, site)
        elif key in ("initial-state", "ground-state"):
            values[key] = _bits(plain(value, key, site))
        elif key not in ("arguments", "parameter-shape") and not (
            key == "objective" and callable(value)
        ):
            values[key] = plain(value, key, site)

    if callable(objective := own.values.get("objective")):
        site = own.sites["objective"]
        spec = Claims(dict(outer) | values, dict.fromkeys(outer, site) | own.sites)
        stated = stated_hamiltonian(spec, labels, project)
        counts = {_problem_size(stated or build.hamiltonian, build, site) for build in builds}
        if len(counts) > 1:
            raise InputError("one `objective` cannot serve circuits of different sizes", site)
        try:
            values["objective"] = _sampled(objective, counts.pop())
        except Exception as error:
            raise locator.explain(error, site) from None
    return Claims(values, {key: own.sites[key] for key in values})


def _bits(value: object) -> object:
    if isinstance(value, list) and all(bit in (0, 1) for bit in value):
        return "".join(str(int(bit)) for bit in value)
    return value


def _labelled_pairs(value: Any, site: Site) -> object:
    """Each wire as text, the form in which the circuit knows its labels, unless it is a number."""
    try:
        pairs = getattr(value, "edges", value)
        return [[int(w) if isinstance(w, Integral) else str(w) for w in pair] for pair in pairs]
    except TypeError:
        raise InputError("`couplings` must be a list of pairs of wires", site) from None


def stated_hamiltonian(
    spec: Claims, labels: Mapping[Hashable, int], project: Project
) -> Hamiltonian | None:
    from metamorphq_ci.readers.hamiltonian import read_hamiltonian

    key = next((key for key in _HAMILTONIAN_KEYS if spec.values.get(key) is not None), None)
    if key is None:
        return None
    value, site = spec.values[key], spec.sites[key]
    if isinstance(value, Hamiltonian):
        return value
    if not isinstance(value, str | os.PathLike):
        return to_hamiltonian(value, labels, site, project.limits)
    text = os.fspath(value)
    if key == "hamiltonian-file":
        path = Path(site.path).parent / text
        text, site = read_text(path, project, site), Site(str(path))
    return read_hamiltonian(text, site, project.limits, dict(label_names(labels)))


def label_names(labels: Mapping[Hashable, int]) -> tuple[tuple[str, int], ...]:
    return tuple((str(wire), qubit) for wire, qubit in labels.items())


def _problem_size(hamiltonian: Hamiltonian | None, build: Build, site: Site) -> int:
    if hamiltonian:
        return len(hamiltonian.qubits)
    if isinstance(build.circuit, QasmText):
        raise InputError("beside QASM text, an `objective` function needs a `hamiltonian`", site)
    return len({qubit for gate in build.circuit.gates for qubit in gate.qubits})


def _sampled(objective: Callable[[tuple[int, ...]], Any], bits: int) -> SampledCost:
    masks: Iterable[int] = range(1 << bits) if bits <= _ALL_BITS else _some_masks(bits)
    values = {}
    for mask in masks:
        state = tuple([mask >> bit & 1 for bit in range(bits)])
        values[mask] = float(np.asarray(objective(state)).item())
        if not math.isfinite(values[mask]):
            raise ValueError(f"the objective is {values[mask]} at {state}")
    return SampledCost(values)


def _some_masks(bits: int) -> list[int]:
    seeded = random.Random(0)
    drawn = [seeded.getrandbits(bits) for _ in range(min(_SAMPLES, (_SAMPLES << 6) // bits))]
    return list(dict.fromkeys([0, (1 << bits) - 1, *drawn]))
