"""A circuit, as every reader hands it over: a flat list of gates from the gate table."""

from typing import NamedTuple

from metamorphq_ci.model.angle import Angle, Parameter, Point
from metamorphq_ci.model.precision import EXACT, Precision
from metamorphq_ci.model.site import Site


class Gate(NamedTuple):
    name: str  # anything that `gate_type` resolves
    qubits: tuple[int, ...]
    angles: tuple[Angle, ...]
    site: Site


class Measurement(NamedTuple):
    qubit: int
    position: int  # how many gates come before it
    site: Site


class Circuit(NamedTuple):
    path: str
    width: int
    gates: list[Gate]
    parameters: tuple[Parameter, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    # True for QASM text with no `input`: it does not say which of its angles are parameters.
    bound: bool = False
    precision: Precision = EXACT  # of its literal angles
    # Wire labels that are not the qubit's own index.
    labels: tuple[tuple[str, int], ...] = ()
    # Valid input that tools read in different ways, each with how it was read here.
    ambiguities: tuple[tuple[Site, str], ...] = ()
    # Inputs that are no angles, such as a number of layers. Their stated values shaped the gates.
    constant_inputs: tuple[str, ...] = ()

    def values_at(self, point: Point) -> list[float]:
        return [parameter.values[point] for parameter in self.parameters]
