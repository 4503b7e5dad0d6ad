"""Runs through plain inputs, gate calls and measurements, remembering what their parts come to.

At anything else, errors included, it stops and leaves the statement to the interpreter.
"""

import re

from metamorphq_ci.model.angle import Affine, Angle
from metamorphq_ci.model.circuit import Gate
from metamorphq_ci.model.site import Site
from metamorphq_ci.readers.qasm.calls import Callee, Calls, new
from metamorphq_ci.readers.qasm.evaluator import CONSTANTS, MEASURED, Variable
from metamorphq_ci.readers.qasm.fast_lane import Parser
from metamorphq_ci.readers.qasm.syntax import Invalid
from metamorphq_ci.readers.qasm.tokens import KEYWORDS, Declined
from metamorphq_ci.readers.qasm.values import Bits, Qubit, Register, angle

# Space; the gate's name; one plain number or else any arguments; the operands. All on one line.
_CALL = re.compile(
    r"(\s*+)(\w++)(?: ?\((?:(-?[0-9]{1,15}+\.[0-9]*+(?:[eE][-+]?[0-9]{1,2}+)?)|(.*))\)|[ \t])"
    r"[ \t]*+([^\n()={}@]++)"
)
_INPUT = re.compile(r"\s*+(input (float|angle)(?:\[(?:32|64)\])? (\w++));")
_BIT, _QUBIT = r"(\w++)\[([0-9]{1,9})\]", r"([\w$\[\]]++)"
_MEASUREMENT = re.compile(rf"\s*+({_BIT} = measure {_QUBIT}|measure {_QUBIT} -> {_BIT});")
_OPERAND = re.compile(r"(\$[0-9]++|\w++)(?:\[([0-9]{1,9})\])?")
# An input, or a multiple of one, as in nearly every angle of a parametrised export.
_MULTIPLE = re.compile(r"(?:(\()?(-?[0-9]{1,15}+\.[0-9]*+)(?(1)\)) ?\* ?)?(\w++)")
_LONGEST = 4096  # bounds the search for a semicolon
_MOST_REMEMBERED = 50_000

# The callee, its qubits and angles; the newlines before the statement, the offset after the last
# of them, and the statement's offset and length.
_Plain = tuple[Callee, tuple[int, ...], tuple[Angle, ...], int, int, int, int]


class Shortcut:
    def __init__(self, parser: Parser, calls: Calls, literals: set[str]) -> None:
        self.parser = parser
        self.calls = calls
        self.literals = literals  # receives all the text that may hold a number
        self._keywords = KEYWORDS[parser.source.version]
        self._statements: dict[str, _Plain] = {}
        self._angles: dict[str, tuple[Angle, ...]] = {}
        self._operands: dict[str, tuple[int, ...]] = {}
        self._qubit: dict[str, int] = {}

    def forget(self) -> None:
        """For when a name may have changed its meaning."""
        if self._qubit or self._angles:
            for memory in (self._statements, self._angles, self._operands, self._qubit):
                memory.clear()

    def run(self, offset: int) -> int:
        """Runs the plain statements from `offset` on, and gives the offset after them."""
        offset = self._call_gates(self._declare_inputs(offset))
        while (end := self._measure(offset)) > offset:
            offset = self._call_gates(end)
        return offset

    def _call_gates(self, offset: int) -> int:
        source, calls = self.parser.source, self.calls
        code, path, tape = source.code, source.path, calls.tape
        find, recall, append = code.find, self._statements.get, tape.gates.append
        line = source.line_at(offset)
        margin = source.line_starts[line - 1] - 1  # the offset of column 0
        while (end := find(";", offset, offset + _LONGEST)) >= 0:
            text = code[offset:end]
            plain = recall(text) or self._learn(text, offset)
            if plain is None:
                break
            callee, qubits, angles, newlines, last_newline, indent, length = plain
            if newlines:
                line += newlines
                margin = offset + last_newline
            column = offset + indent - margin
            site = new(Site, (path, line, column, column + length, None, ""))
            if callee.steps is None:
                append(new(Gate, (callee.name, qubits, angles, site)))
            else:
                tape.site = site
                tape.make_room(callee.size)
                calls.apply(callee, None, qubits, angles, site)
            offset = end + 1
        return offset

    def _declare_inputs(self, offset: int) -> int:
        source, evaluator = self.parser.source, self.calls.evaluator
        names = evaluator.scopes[0]
        while (match := _INPUT.match(source.code, offset)) and len(evaluator.scopes) == 1:
            kind, name = match[2], match[3]
            taken = name in names or name in self._keywords or name in CONSTANTS
            if taken or not name.isidentifier() or source.version == 2:
                break
            evaluator.tape.site = source.site(*match.span(1))
            names[name] = Variable(evaluator.arithmetic.free(name), kind)
            offset = match.end()
        return offset

    def _measure(self, offset: int) -> int:
        source, evaluator = self.parser.source, self.calls.evaluator
        while match := _MEASUREMENT.match(source.code, offset):
            name, index, operand = match.group(2, 3, 4) if match[2] else match.group(6, 7, 5)
            variable, bit = evaluator.variable(name), int(index)
            bits = variable.value if variable and not variable.constant else None
            if not isinstance(bits, Bits) or bit >= len(bits):
                break
            try:
                qubits = self._operands.get(operand) or self._read_operands(operand)
            except (Declined, Invalid):
                break
            evaluator.tape.site = source.site(*match.span(1))
            evaluator.tape.measure(qubits)
            bits[bit] = MEASURED
            if self._angles:  # one may have been worked out from that bit
                self.forget()
            offset = match.end()
        return offset

    def _learn(self, text: str, offset: int) -> _Plain | None:
        match = _CALL.fullmatch(text)
        if not match:
            return None
        space, name, number, arguments, operands = match.groups()
        callee = self.calls.find(name)
        if callee is None or name in self._keywords or name in self.calls.evaluator.subroutines:
            return None
        indent = len(space)
        try:
            qubits = self._operands.get(operands) or self._read_operands(operands)
            if number:
                self.literals.add(number)
                angles: tuple[Angle, ...] = (float(number),)
            elif arguments:
                angles = self._angles.get(arguments) or self._read_angles(
                    arguments, offset + indent, offset + len(text)
                )
            else:
                angles = ()
        except (Declined, Invalid):
            return None
        if len(qubits) != callee.qubits or len(angles) != callee.angles:
            return None
        length = len(text.rstrip()) - indent
        plain = callee, qubits, angles, space.count("\n"), space.rfind("\n"), indent, length
        if not number:  # a literal seldom comes again on the same qubits
            if len(self._statements) > _MOST_REMEMBERED:
                self._statements.clear()
            self._statements[text] = plain
        return plain

    def _read_operands(self, text: str) -> tuple[int, ...]:
        qubits = []
        for operand in text.split(","):
            operand = operand.strip()
            if operand not in self._qubit:
                parts = _OPERAND.fullmatch(operand)
                if not parts or parts[1] in self._keywords:
                    raise Declined
                qubit = self.calls.evaluator.value(parts[1])
                if parts[2]:
                    if not isinstance(qubit, Register) or int(parts[2]) >= len(qubit):
                        raise Declined
                    qubit = qubit[int(parts[2])]
                if not isinstance(qubit, Qubit):
                    raise Declined
                self._qubit[operand] = qubit.index
            qubits.append(self._qubit[operand])
        if len(set(qubits)) < len(qubits):
            raise Declined
        found = self._operands[text] = tuple(qubits)
        return found

    def _read_angles(self, text: str, start: int, end: int) -> tuple[Angle, ...]:
        evaluator = self.calls.evaluator
        multiple = _MULTIPLE.fullmatch(text)
        variable = multiple and evaluator.variable(multiple[3])
        if multiple and variable and isinstance(variable.value, Affine):
            if not multiple[2]:
                return (angle(variable.value),)
            self.literals.add(multiple[2])
            return (angle(variable.value * float(multiple[2])),)
        if evaluator.subroutines and "(" in text:  # a call may do more than give a value
            raise Declined
        tokens = self.parser.tokens(f"({text})")
        arguments = tokens.arguments()
        tokens.expect("")
        evaluator.tape.site = self.parser.source.site(start, end)
        evaluator.arithmetic.doubt = ""
        angles = tuple([angle(evaluator.value(argument)) for argument in arguments])
        if evaluator.arithmetic.doubt:  # each such line gets a note of its own
            raise Declined
        self.literals.add(text)
        self._angles[text] = angles
        return angles
