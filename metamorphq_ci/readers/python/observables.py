"""The Hamiltonian that comes with a circuit, and the qubits that it refers to."""

import math
from contextlib import suppress

from metamorphq_ci.model.angle import Point
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.hamiltonian import Hamiltonian
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.readers.python.calls import Made, Text
from metamorphq_ci.readers.python.claims import label_names, stated_hamiltonian
from metamorphq_ci.readers.python.frameworks import Snapshot, adapter
from metamorphq_ci.readers.python.operators import to_hamiltonian
from metamorphq_ci.readers.python.results import Build, QasmText


class Observables:
    def __init__(self, spec: Claims, site: Site, project: Project) -> None:
        self.spec = spec
        self.site = site
        self.project = project

    def build(self, made: Made, circuit: Circuit | QasmText) -> Build:
        build = Build("", circuit, self.measured(made), None, self.site)
        if isinstance(made, Text) or isinstance(circuit, QasmText):
            return build
        if not made.layout:
            return build._replace(
                device_order=made.device_order, ideal_energy=self._ideal(made, circuit)
            )
        is_routed = self._is_routed(made.observable, len(made.layout), made.width)
        return build._replace(layout=made.layout, is_routed=is_routed)

    def measured(self, made: Made) -> Hamiltonian | None:
        """From an expval, or returned beside the circuit."""
        limits = self.project.limits
        if made.observable is None:
            return None
        if isinstance(made.observable, str):
            from metamorphq_ci.readers.hamiltonian import read_hamiltonian

            names = dict(label_names(made.labels))
            return read_hamiltonian(made.observable, self.site, limits, names)
        try:
            return to_hamiltonian(made.observable, made.labels, self.site, limits)
        except UnsupportedError:
            if self.spec.values.keys() & {"hamiltonian", "hamiltonian-file"}:
                return None
            raise

    def stated_or_measured(self, made: Made) -> Hamiltonian | None:
        with suppress(InputError):  # reported with the spec's other keys
            if stated := stated_hamiltonian(self.spec, made.labels, self.project):
                return stated
        return self.measured(made)

    def _is_routed(self, observable: object, logical: int, physical: int) -> bool:
        """Whether the Hamiltonian is on the device's qubits already, as an Estimator needs."""
        if "hamiltonian" in self.spec.values:
            return getattr(self.spec.values["hamiltonian"], "num_qubits", 0) > logical
        return getattr(observable, "num_qubits", 0) == physical

    def _ideal(self, made: Snapshot, circuit: Circuit) -> float | None:
        if made.source is None or "energy" not in self.spec.values:
            return None
        values = {p.name: p.values[Point.STATED] for p in circuit.parameters if not p.sources}
        hamiltonian = self.stated_or_measured(made)
        if hamiltonian is None or any(map(math.isnan, values.values())):
            return None
        energy: float | None = adapter("qiskit").ideal_energy(made.source, values, hamiltonian)
        return energy
