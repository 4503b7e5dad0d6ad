"""Declares classical variables and inputs, and assigns to them."""

import math
from collections.abc import Callable, Sequence

from metamorphq_ci.readers.qasm.evaluator import Evaluator, Variable
from metamorphq_ci.readers.qasm.syntax import Expression, Invalid, Type, Unmodelled, counted
from metamorphq_ci.readers.qasm.values import Bits, Qubit, Register, Unknown, Value, qubits_of

_REAL = ("float", "angle")


def declare(
    evaluator: Evaluator, kind: Type, name: str, initial: Expression | None, constant: bool
) -> None:
    # Bits start at 0, as a `creg` does.
    unset = 0 if kind[0] == "bit" else Unknown(f"`{name}`, which has no value")
    variable = _new(evaluator, kind, name, lambda _: unset)
    if initial is not None:
        value = _evaluate(evaluator, variable, initial)
        variable.value = _shaped(evaluator, variable, variable.value, value)
    variable.constant = constant
    evaluator.declare(name, variable)


def declare_input(evaluator: Evaluator, kind: Type, name: str) -> None:
    stated = evaluator.arithmetic.stated

    def element(label: str) -> Value:
        if kind[0] in _REAL:
            return evaluator.arithmetic.free(label)
        evaluator.arithmetic.constant_inputs.append(label)
        if label in stated:
            if stated[label] % 1:
                raise Invalid(f"`{label}` is an integer, but `parameters` gives {stated[label]}")
            return int(stated[label])
        return Unknown(f"the {kind[0]} input `{label}`, which `parameters` gives no value")

    evaluator.declare(name, _new(evaluator, kind, name, element))


def _new(evaluator: Evaluator, kind: Type, name: str, element: Callable[[str], Value]) -> Variable:
    size = evaluator.size(kind[1])
    shape = [evaluator.size(dimension) or 0 for dimension in kind[2]]

    def filled(label: str, shape: Sequence[int]) -> Value:
        if not shape:
            return evaluator.converted(element(label), kind[0], size)
        return [filled(f"{label}[{index}]", shape[1:]) for index in range(shape[0])]

    if shape:
        evaluator.reserve(math.prod(length or 1 for length in shape))
    return Variable(filled(name, shape), kind[0], size)


def assign(evaluator: Evaluator, target: Expression, operator: str, source: Expression) -> None:
    selectors: list[Expression] = []
    name = target
    while isinstance(name, tuple):
        _, name, inner = name
        selectors[:0] = inner
    assert isinstance(name, str)
    variable = evaluator.variable(name)
    if variable is None:
        raise evaluator.undeclared(name, f"`{name}` is not declared")
    value = _evaluate(evaluator, variable, source)
    if variable.constant:
        raise Unmodelled(f"`{name}` is a constant, input, alias or qubit, and is assigned to", name)
    if operator != "=":
        value = evaluator.arithmetic.binary(operator[:-1], evaluator.value(target), value)

    def stored(old: Value, selectors: Sequence[Expression], new: Value, label: str) -> Value:
        if not selectors:
            return _shaped(evaluator, variable, old, new)
        if not isinstance(old, list):
            return Unknown(f"`{name}`, whose bits were set one by one")
        picked = evaluator.positions(selectors[0], len(old), label)
        if isinstance(picked, int):
            picked, new = [picked], [new]
        elif len(selectors) > 1 or not isinstance(new, list) or len(new) != len(picked):
            raise Unmodelled("a slice is assigned only from one of the same size")
        for position, item in zip(picked, new, strict=True):
            if isinstance(old, Bits):
                old[position] = evaluator.converted(_single(item), "bit", None)
            else:
                old[position] = stored(old[position], selectors[1:], item, "")
        return old

    variable.value = stored(variable.value, selectors, value, name)


def _single(bit: Value) -> Value:
    if isinstance(bit, Bits) and len(bit) != 1:
        raise Invalid(f"one bit cannot hold a register of size {len(bit)}")
    return bit


def _evaluate(evaluator: Evaluator, variable: Variable, expression: Expression) -> Value:
    return evaluator.real(expression) if variable.kind in _REAL else evaluator.value(expression)


def _shaped(evaluator: Evaluator, variable: Variable, old: Value, new: Value) -> Value:
    """`new`, in the type and shape of `old`. Arrays change in place: subroutines share them."""
    if type(old) is not list:
        return evaluator.converted(new, variable.kind, variable.size)
    if type(new) is not list or len(new) != len(old):
        raise Invalid(f"expected an array of size {len(old)}")
    evaluator.tape.spend(len(old))
    old[:] = [_shaped(evaluator, variable, *pair) for pair in zip(old, new, strict=True)]
    return old


def passed(evaluator: Evaluator, kind: Type, argument: Expression) -> Variable:
    """A subroutine's argument, as its caller sees it."""
    if kind[0] != "reference":
        return Variable((evaluator.real if kind[0] in _REAL else evaluator.value)(argument))
    whole = evaluator.variable(argument) if isinstance(argument, str) else None
    return whole or Variable(evaluator.value(argument))


def bind(evaluator: Evaluator, kind: Type, name: str, given: Variable) -> None:
    size = evaluator.size(kind[1])
    if kind[0] == "qubit":
        qubits = Register(map(Qubit, qubits_of(given.value)))
        evaluator.tape.handle(len(qubits))
        if len(qubits) != (size or 1):
            raise Invalid(f"`{name}` takes {counted(size or 1, 'qubit')}, not {len(qubits)}")
        given = Variable(qubits if size else qubits[0])
    elif kind[0] != "reference":
        value = evaluator.converted(given.value, kind[0], size)
        given = Variable(value, kind[0], size, constant=False)
    evaluator.declare(name, given)
