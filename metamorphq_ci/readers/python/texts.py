"""QASM text that a builder returns."""

from collections.abc import Mapping
from pathlib import Path

from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.qasm import read_qasm


def returned_qasm(text: str, site: Site, project: Project, values: Mapping[str, float]) -> Circuit:
    """The text is in no file, so everything in it is laid at the builder's line."""
    try:
        circuit = read_qasm(text, Path(site.path), project, values)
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
