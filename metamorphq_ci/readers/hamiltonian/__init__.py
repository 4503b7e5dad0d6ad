"""Reads a Pauli sum as people type it, and as PennyLane, Qiskit, OpenFermion and Cirq print it."""

from collections.abc import Mapping

from metamorphq_ci.model.hamiltonian import Hamiltonian
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.site import Site
from metamorphq_ci.readers.hamiltonian.fast_lane import read_plain_sum


def read_hamiltonian(
    text: str, site: Site, limits: Limits, labels: Mapping[str, int] = {}
) -> Hamiltonian:
    """`site` is where the text starts; `labels` gives the qubits of wires such as `Z('a')`."""
    if not any(map(str.isdigit, labels)) and (plain := read_plain_sum(text, limits)):
        return plain
    from metamorphq_ci.readers.hamiltonian.formula import read_any_form

    return read_any_form(text, site, limits, labels)
