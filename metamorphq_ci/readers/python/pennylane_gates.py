"""Writes PennyLane's operators as gates of the gate table."""

from itertools import combinations
from typing import Any

import numpy as np
import pennylane as qml

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.readers.python.frameworks import (
    Operation,
    check_limit,
    inverse,
    pauli_rotation,
)

SITE = "_metamorphq_site"  # the attribute of an operator that says where the user queued it

NAMED_GATES = {
    qml.Hadamard: "h",
    qml.PauliX: "x",
    qml.PauliY: "y",
    qml.PauliZ: "z",
    qml.S: "s",
    qml.T: "t",
    qml.SX: "sx",
    qml.RX: "rx",
    qml.RY: "ry",
    qml.RZ: "rz",
    qml.PhaseShift: "p",
    qml.U1: "p",
    qml.U2: "u2",
    qml.U3: "u",
    qml.CNOT: "cx",
    qml.CY: "cy",
    qml.CZ: "cz",
    qml.CH: "ch",
    qml.CRX: "crx",
    qml.CRY: "cry",
    qml.CRZ: "crz",
    qml.ControlledPhaseShift: "cp",
    qml.CPhaseShift00: "cphaseshift00",
    qml.CPhaseShift01: "cphaseshift01",
    qml.CPhaseShift10: "cphaseshift10",
    qml.SWAP: "swap",
    qml.ISWAP: "iswap",
    qml.PSWAP: "pswap",
    qml.CSWAP: "cswap",
    qml.Toffoli: "ccx",
    qml.CCZ: "ccz",
    qml.ECR: "ecr",
    qml.IsingXX: "rxx",
    qml.IsingYY: "ryy",
    qml.IsingZZ: "rzz",
    qml.IsingXY: "xy",
    qml.SingleExcitation: "single_excitation",
    qml.DoubleExcitation: "double_excitation",
}
_NO_GATE = (qml.Identity, qml.Barrier, qml.WireCut, qml.Snapshot)


class Expander:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._touched: set[object] = set()

    def expand_next(self, operator: Any, site: Site) -> list[Operation]:
        """The gates of the tape's next operator, with global phases as gates on no wire."""
        steps = None
        if isinstance(operator, qml.StatePrep) and self._touched.isdisjoint(operator.wires):
            steps = _basis_state(operator, site)
        self._touched.update(operator.wires)
        return self._expand(operator, site, 0) if steps is None else steps

    def _expand(self, operator: Any, site: Site, depth: int) -> list[Operation]:
        check_limit(self._limits, "nesting", depth, site)
        wires = tuple(operator.wires)
        if name := NAMED_GATES.get(type(operator)):
            return [Operation(name, wires, _angles(operator, site), site)]
        if isinstance(operator, _NO_GATE):
            return []

        def inner(part: Any) -> list[Operation]:
            # The gates of a function under `adjoint` or `ctrl` keep their own lines.
            return self._expand(part, site if depth else getattr(part, SITE, site), depth + 1)

        match operator:
            case qml.PauliRot() | qml.MultiRZ():
                word = operator.hyperparameters.get("pauli_word", "Z" * len(wires))
                return [pauli_rotation(word, wires, _angles(operator, site)[0], site)]
            case qml.GlobalPhase():
                return [Operation("gphase", (), (-_angles(operator, site)[0],), site)]
            case qml.CRot():
                phi, theta, omega = _angles(operator, site)
                return [Operation("cu", wires, (theta, omega, phi, -(phi + omega) / 2), site)]
            case qml.ops.Conditional():
                raise UnsupportedError("a gate that depends on a measurement is not unitary", site)
            case qml.ops.Controlled():
                controls, values = tuple(operator.control_wires), operator.control_values
                return [step.controlled(controls, values) for step in inner(operator.base)]
            case qml.ops.Adjoint():
                return inverse(inner(operator.base))
            case qml.ops.Pow() if NAMED_GATES.get(type(operator.base)) in ("x", "y"):
                return [
                    Operation(
                        f"pow({float(operator.z)})@{NAMED_GATES[type(operator.base)]}",
                        wires,
                        (),
                        site,
                    )
                ]
            case qml.ops.Pow() if operator.z < 0 and float(operator.z).is_integer():
                return inverse(inner(qml.pow(operator.base, int(-operator.z))))
            case qml.ops.Exp() if operator.base.pauli_rep is not None:
                return _exponential(operator.base.pauli_rep, operator.coeff, site)
            # Where they do not commute after all, PennyLane runs its one Trotter step.
            case qml.CommutingEvolution() if not _clash(
                terms := operator.hyperparameters["hamiltonian"].pauli_rep
            ):
                return _exponential(terms, -1j * operator.data[0], site)
            case qml.tape.QuantumScript():
                return [step for part in operator.operations for step in inner(part)]
            case qml.operation.Channel():
                raise UnsupportedError(f"{operator.name} is noise, which is not modelled", site)
        if not operator.has_decomposition and operator.has_generator:
            generator = qml.pauli_decompose(
                qml.matrix(operator.generator(), operator.wires),
                wire_order=operator.wires,
                pauli=True,
            )
            return _exponential(generator, 1j * operator.data[0], site)
        if not operator.has_decomposition:
            if isinstance(operator, qml.ops.Sum | qml.ops.SProd):
                what = "PennyLane applies a Hamiltonian that is made inside the circuit as a gate"
                raise UnsupportedError(f"{what}, which is not unitary: make it outside", site)
            raise UnsupportedError(f"{operator.name} cannot be written as unitary gates", site)
        steps = []
        for part in operator.decomposition():
            steps += self._expand(part, site, depth + 1)
            check_limit(self._limits, "gates", len(steps), site)
        return steps


def _angles(operator: Any, site: Site) -> tuple[float, ...]:
    return tuple([_real(angle, operator.name, site) for angle in operator.data])


def _real(angle: Any, gate: str, site: Site) -> float:
    if isinstance(angle, float):
        return float(angle)
    array = np.asarray(qml.math.toarray(angle))
    if array.size != 1:
        raise InputError(f"{gate} is given {array.size} angles at once, not one", site)
    number = complex(array.item())
    if abs(number.imag) > 1e-12:
        raise UnsupportedError(f"{gate} has a complex angle, so it is not unitary", site)
    return number.real


def _exponential(terms: Any, factor: Any, site: Site) -> list[Operation]:
    """Term by term, since PennyLane's own decomposition leaves out those whose angle is zero."""
    if clash := _clash(terms):
        first, second = (" ".join(f"{p}({wire!r})" for wire, p in word.items()) for word in clash)
        what = f"{first} and {second} do not commute, so their exponential has no exact gates"
        raise UnsupportedError(f"{what}: write exp(-iHt) as qml.ApproxTimeEvolution(H, t, n)", site)
    return [
        pauli_rotation("".join(word.values()), word, _real(2j * factor * weight, "Exp", site), site)
        for word, weight in terms.items()
    ]


def _clash(terms: Any) -> tuple[Any, Any] | None:
    """Two words that do not commute."""
    words = [word for word, weight in terms.items() if weight != 0]
    factors = {factor for word in words for factor in word.items()}
    if len(factors) == len(dict(factors)):  # one letter to a wire, as in any cost Hamiltonian
        return None
    return next(((a, b) for a, b in combinations(words, 2) if not a.commutes_with(b)), None)


def _basis_state(preparation: Any, site: Site) -> list[Operation] | None:
    """X gates, where the general decomposition would bury them under rotations and CNOTs."""
    if preparation.is_sparse or preparation.batch_size:
        return None
    occupied = np.flatnonzero(qml.math.toarray(preparation.data[0]))
    if len(occupied) != 1:
        return None
    bits = f"{occupied[0]:0{len(preparation.wires)}b}"
    flipped = (wire for wire, bit in zip(preparation.wires, bits, strict=True) if bit == "1")
    return [Operation("x", (wire,), (), site) for wire in flipped]
