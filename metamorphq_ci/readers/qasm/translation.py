"""Turns openqasm3's syntax tree into the nodes that the interpreter runs."""

from collections.abc import Iterable
from typing import Any

from openqasm3 import ast

from metamorphq_ci.model.site import Site, UnsupportedError
from metamorphq_ci.readers.qasm.source import Source
from metamorphq_ci.readers.qasm.syntax import Block, Expression, Modifier, Statement, Type


class Translator:
    def __init__(self, source: Source) -> None:
        self.source = source

    def statement(self, node: Any) -> Statement:
        kind, *arguments = self._parts(node)
        return (kind, self._site(node), *arguments)

    def _site(self, node: Any) -> Site:
        """Up to the semicolon, or to the brace that opens a block."""
        span, starts, code = node.span, self.source.line_starts, self.source.code
        start = starts[span.start_line - 1] + span.start_column
        last = starts[span.end_line - 1] + span.end_column
        text = code[start:last]
        head = text.partition("{")[0] if code[last] == "}" else text
        return self.source.site(start, start + max(1, len(head.rstrip())))

    def _block(self, nodes: Iterable[Any]) -> Block:
        return tuple(map(self.statement, nodes))

    def _parts(self, node: Any) -> tuple[Any, ...]:
        one, optional, each, block = self._expression, self._optional, self._each, self._block
        match node:
            case ast.QuantumGate(modifiers, name, arguments, qubits):
                return "call", self._modifiers(modifiers), name.name, each(arguments), each(qubits)
            case ast.QuantumPhase(modifiers, argument, qubits):
                return "call", self._modifiers(modifiers), "gphase", each([argument]), each(qubits)
            case ast.QuantumGateDefinition(name, arguments, qubits, body):
                return "gate", name.name, each(arguments), each(qubits), block(body)
            case ast.SubroutineDefinition(name, arguments, body, result):
                formals = tuple((self._type(formal), formal.name.name) for formal in arguments)
                return "def", name.name, formals, result and self._type(result), block(body)
            case ast.QuantumMeasurementStatement(measure, None):
                return "evaluate", one(measure)
            case ast.QuantumMeasurementStatement(measure, target):
                return "assign", one(target), "=", one(measure)
            case ast.ClassicalAssignment(target, operator, value):
                return "assign", one(target), operator.name, one(value)
            case ast.ExpressionStatement(value):
                return "evaluate", one(value)
            case ast.QubitDeclaration(name, size):
                return "qubits", name.name, optional(size)
            case ast.ClassicalDeclaration(kind, name, value):
                return "declare", self._type(kind), name.name, optional(value), False
            case ast.ConstantDeclaration(kind, name, value):
                return "declare", self._type(kind), name.name, one(value), True
            case ast.IODeclaration(ast.IOKeyword.input, kind, name):
                return "input", self._type(kind), name.name
            case ast.IODeclaration(_, kind, name):
                return "declare", self._type(kind), name.name, None, False
            case ast.AliasStatement(name, value):
                return "alias", name.name, one(value)
            case ast.QuantumBarrier(qubits) | ast.DelayInstruction(_, qubits):
                return "idle", each(qubits)
            case ast.QuantumNop(qubits):
                return "idle", each(qubits)
            case ast.QuantumReset(operand):
                return "reset", one(operand)
            case ast.Box(_, statements):
                return "block", block(statements)
            case ast.CompoundStatement(statements):
                return "block", block(statements)
            case ast.BranchingStatement(condition, then, otherwise):
                return "if", one(condition), block(then), block(otherwise)
            case ast.SwitchStatement(target, cases, default):
                branches = tuple((each(labels), block(case.statements)) for labels, case in cases)
                return "switch", one(target), branches, block(default.statements if default else ())
            case ast.ForInLoop(kind, name, items, body):
                return "for", self._type(kind), name.name, one(items), block(body)
            case ast.WhileLoop(condition, body):
                return "while", one(condition), block(body)
            case ast.ReturnStatement(value):
                return "jump", "return", optional(value)
            case ast.BreakStatement() | ast.ContinueStatement() | ast.EndStatement():
                return "jump", type(node).__name__.removesuffix("Statement").lower(), None
            case ast.Include(file):
                return "include", file
            case ast.ExternDeclaration(name):
                return "extern", name.name
            case ast.CalibrationDefinition(name):
                return "opaque", name.name
            case ast.Pragma() | ast.CalibrationGrammarDeclaration() | ast.CalibrationStatement():
                return "idle", ()
        raise UnsupportedError("this kind of statement is not modelled", self._site(node))

    def _modifiers(self, nodes: list[ast.QuantumGateModifier]) -> tuple[Modifier, ...]:
        return tuple((node.modifier.name, self._optional(node.argument)) for node in nodes)

    def _type(self, node: Any) -> Type:
        match node:
            case ast.ClassicalArgument(kind):
                return self._type(kind)
            case ast.QuantumArgument(_, size):
                return "qubit", self._optional(size), ()
            case ast.ArrayReferenceType():
                return "reference", None, ()
            case ast.ArrayType(element, dimensions):
                return *self._type(element)[:2], self._each(dimensions)
        name = type(node).__name__.removesuffix("Type").lower()
        return name, self._optional(getattr(node, "size", None)), ()

    def _each(self, nodes: Iterable[Any]) -> tuple[Expression, ...]:
        return tuple(map(self._expression, nodes))

    def _optional(self, node: Any) -> Expression | None:
        return None if node is None else self._expression(node)

    def _indexed(self, base: Expression, index: Any) -> Expression:
        return "index", base, self._each(index if isinstance(index, list) else [index])

    def _expression(self, node: Any) -> Expression:
        one, optional, each = self._expression, self._optional, self._each
        match node:
            case ast.Identifier(text):
                return text
            case ast.IntegerLiteral() | ast.FloatLiteral() | ast.BooleanLiteral():
                return node.value
            case ast.BitstringLiteral(value, width):
                return "bits", value, width
            case ast.UnaryExpression(sign, operand):
                return "unary", sign.name, one(operand)
            case ast.BinaryExpression(operator) if (operator.name, self.source.version) == ("^", 2):
                return "unknown", "a `^` in OpenQASM 3 syntax under a version 2 header"
            case ast.BinaryExpression(operator, left, right):
                return "chain", one(left), ((operator.name, one(right)),)
            case ast.IndexExpression(collection, index):
                return self._indexed(one(collection), index)
            case ast.IndexedIdentifier(name, indices):
                indexed: Expression = name.name
                for index in indices:
                    indexed = self._indexed(indexed, index)
                return indexed
            case ast.RangeDefinition(start, stop, step):
                return "range", optional(start), optional(step), optional(stop)
            case ast.DiscreteSet(items) | ast.ArrayLiteral(items):
                return "array", each(items)
            case ast.FunctionCall(name, arguments):
                return "call", name.name, each(arguments)
            case ast.SizeOf(target, axis):
                return "call", "sizeof", each([target, axis] if axis else [target])
            case ast.Cast(kind, operand):
                return "cast", self._type(kind), one(operand)
            case ast.Concatenation(left, right):
                return "join", one(left), one(right)
            case ast.QuantumMeasurement(qubits):
                return "measure", one(qubits)
            case ast.QuantumCallExpression(name, arguments, qubits):
                return "call", name.name, each([*arguments, *qubits])
        return "unknown", "a duration or a complex number"
