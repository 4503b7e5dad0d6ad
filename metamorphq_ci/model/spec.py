"""What a circuit claims, and the circuit together with it."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.hamiltonian import Hamiltonian, Pauli
from metamorphq_ci.model.objective import Polynomial, SampledCost
from metamorphq_ci.model.site import Site


class Spec(NamedTuple):
    """One field for each spec key. Qubits are numbered as the author wrote them."""

    hamiltonian: Hamiltonian | None = None
    layout: tuple[int, ...] | None = None
    ansatz: str | None = None
    mixer: str = "x"
    multi_angle: bool = False
    initial_state: str | None = None
    initial_energy: float | None = None
    rotations: frozenset[str] | None = None
    entanglers: int | None = None
    couplings: str | frozenset[tuple[int, int]] | None = None
    layers: int | None = None
    ground_energy: float | None = None
    ground_state: str | None = None
    particles: int | None = None
    spin: float | None = None
    spin_order: str | None = None
    symmetries: tuple[Pauli, ...] = ()
    energy: float | None = None
    parameters: Mapping[str, float] = MappingProxyType({})
    objective: Polynomial | SampledCost | None = None
    sense: str = "min"
    angles: str | None = None
    tolerance: float | None = None
    ignore: tuple[str, ...] = ()
    sites: Mapping[str, Site] = MappingProxyType({})  # by key, for each that was stated

    @property
    def start(self) -> str | None:
        """The state at step 0, stated or implied by the ansatz."""
        if self.initial_state is not None:
            return self.initial_state
        if self.ansatz == "hea":
            return "zero"
        return "plus" if self.ansatz == "qaoa" and self.mixer == "x" else None


class Case(NamedTuple):
    """What the rules are given."""

    circuit: Circuit
    spec: Spec
    has_spec: bool
    site: Site  # stands for the circuit as a whole
    variant: str = ""
    # The routing that a Qiskit circuit remembers, where the spec's H may or may not allow for it.
    carried_layout: tuple[int, ...] | None = None

    def problem_qubits(self) -> list[int]:
        """Where the problem's qubits are in the circuit, in the order in which bits list them."""
        hamiltonian, layout = self.spec.hamiltonian, self.spec.layout
        named = hamiltonian.qubits if hamiltonian else []
        if named:
            return [layout[qubit] for qubit in named] if layout else named
        return list(layout or sorted({q for gate in self.circuit.gates for q in gate.qubits}))
