"""Finds the qubit that an operator's argument stands for."""

import re
from collections.abc import Mapping

from metamorphq_ci.readers.expression import Source

_QUOTED = r"""'([^']*)'|"([^"]*)\""""
_WIRE = re.compile(
    rf"(?:wires\s*=\s*+)?\[?\s*+(?:np\.int\d+\(\s*(\d+)\s*\)|{_QUOTED}|(\w+))\s*\]?"
    rf"|(?:cirq\.)?NamedQubit\((?:{_QUOTED})\)"
)
_PLACED = re.compile(r"(?:q|(?:cirq\.)?(?:Line|Grid)Qubit)\(([-\d,\s]+)\)")
_ON_LINE = re.compile(r"q\(-?\d+\)")


class Wires:
    """`labels` gives the qubits of named wires, and of Cirq's as it prints them: `q(0, 1)`."""

    def __init__(self, source: Source, labels: Mapping[str, int]) -> None:
        self.source = source
        self.labels = labels
        # Cirq closes the gaps among its qubits on export, so `q(2)` need not be qubit 2.
        self._line_is_labelled = any(map(_ON_LINE.fullmatch, labels))

    def qubit(self, written: str, offset: int) -> int:
        wire = number = written.strip()
        if parts := _WIRE.fullmatch(wire):
            wire = parts[parts.lastindex or 0]
            number = "" if "NamedQubit(" in written else wire
        elif parts := _PLACED.fullmatch(wire):
            place = ", ".join(part.strip() for part in parts[1].split(","))
            wire, number = f"q({place})", "" if self._line_is_labelled else place
        if wire in self.labels:
            return self.labels[wire]
        if not (number.isascii() and number.isdigit()):
            self.source.fail(
                f"`{wire[:30]}` is not a qubit's number, nor a wire of the circuit: "
                "number the qubits from 0 in the circuit's order, as in `Z0 Z1`",
                offset,
            )
        return self.source.index(number, offset)
