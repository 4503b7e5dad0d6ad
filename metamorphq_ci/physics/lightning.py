"""The one place that touches Lightning's kernels.

They load in milliseconds where PennyLane takes seconds, but are not a documented interface: the
version is bounded, and the tests hold this file against a QNode.
"""

from functools import cache
from typing import Any

import numpy as np
from pennylane_lightning import lightning_qubit_ops as kernels

from metamorphq_ci.model.hamiltonian import Pauli, PauliSum, spelled

_spelled = cache(spelled)


@cache
def _observable(pauli: Pauli) -> Any:
    named = kernels.observables.NamedObsC128
    factors = [
        named(f"Pauli{letter}", [wire]) for letter, wire in zip(*_spelled(pauli), strict=True)
    ]
    return kernels.observables.TensorProdObsC128(factors or [named("Identity", [0])])


class State:
    """|0...0> after some Pauli rotations."""

    def __init__(self, width: int, turns: list[tuple[Pauli, float]]) -> None:
        self._vector = kernels.StateVectorC128(max(width, 1))
        for pauli, angle in turns:
            word, wires = _spelled(pauli)
            if wires:
                self._vector.applyPauliRot(wires, False, [angle], word)
        self._measure = kernels.MeasurementsC128(self._vector)

    def mean(self, terms: PauliSum) -> float:
        return float(sum(c * self._measure.expval(_observable(p)) for p, c in terms.items()))

    def variance(self, terms: PauliSum) -> float:
        weights = np.array(list(terms.values()), dtype=float)
        total = kernels.observables.HamiltonianC128(weights, list(map(_observable, terms)))
        return float(self._measure.var(total))
