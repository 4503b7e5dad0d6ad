"""Names and their scopes, and the values of expressions."""

import math
from collections.abc import Callable, Mapping, Sequence

from metamorphq_ci.model.gates import GATE_NAMES
from metamorphq_ci.readers.qasm.arithmetic import FUNCTIONS, Arithmetic
from metamorphq_ci.readers.qasm.syntax import Expression, Invalid, Type, Unmodelled, counted
from metamorphq_ci.readers.qasm.tape import Tape
from metamorphq_ci.readers.qasm.values import (
    LONGEST_INTEGER,
    Bits,
    Qubit,
    Register,
    Unknown,
    Value,
    bits_from,
    convert,
    integer,
    number,
    qubits_of,
    wrapped_angle,
)

CONSTANTS = {
    "pi": math.pi,
    "π": math.pi,
    "tau": math.tau,
    "τ": math.tau,
    "euler": math.e,
    "ℇ": math.e,
}
MEASURED = Unknown("a measured bit")


class Variable:
    __slots__ = ("constant", "kind", "size", "value")

    def __init__(
        self, value: Value, kind: str = "", size: int | None = None, constant: bool = True
    ) -> None:
        self.value = value
        self.kind = kind  # with `size`, the type of the variable or of an array's elements
        self.size = size
        self.constant = constant


Scope = dict[str, Variable]


class Evaluator:
    def __init__(self, tape: Tape, version: int, stated: Mapping[str, float]) -> None:
        self.tape = tape
        self.arithmetic = Arithmetic(tape, divides_integers=version == 3, stated=stated)
        self.scopes: list[Scope] = [{}]
        self.subroutines: dict[str, Callable[[Sequence[Expression]], Value]] = {}
        self.unread_include = ""  # any name that the file does not declare may come from there
        self.in_gate = False

    def declare(self, name: str, variable: Variable) -> None:
        if self.scopes[-1].setdefault(name, variable) is not variable:
            raise Invalid(f"`{name}` is already declared", name)

    def variable(self, name: str) -> Variable | None:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return None

    def undeclared(self, name: str, message: str) -> Invalid:
        if self.unread_include:
            return Unmodelled(f"`{name}` may come from {self.unread_include}", name)
        return Invalid(message, name)

    def value(self, expression: Expression) -> Value:
        if isinstance(expression, tuple):
            return _COMPOUNDS[expression[0]](self, *expression[1:])
        if not isinstance(expression, str):
            return expression
        variable = self.variable(expression)
        if variable:
            if self.in_gate:
                self._allow_in_gate(expression, variable)
            return variable.value
        if expression in CONSTANTS:
            return CONSTANTS[expression]
        if expression[0] == "$":
            if self.in_gate:
                raise Unmodelled("a gate definition names a physical qubit", expression)
            return Qubit(self.tape.physical_qubit(expression))
        advice = ": did you mean `pi`?" if expression.lower() == "pi" else ""
        raise self.undeclared(expression, f"`{expression}` is not declared{advice}")

    def _allow_in_gate(self, name: str, variable: Variable) -> None:
        if not variable.constant:
            raise Unmodelled(f"a gate reads `{name}`, which is not const", name)
        if isinstance(variable.value, Qubit | Register) and variable is self.scopes[0].get(name):
            raise Invalid(f"a gate may act only on its own arguments, and `{name}` is none", name)

    def qubits(self, operand: Expression) -> Sequence[int]:
        qubits = qubits_of(self.value(operand))
        self.tape.handle(len(qubits))
        return qubits

    def real(self, expression: Expression) -> Value:
        """The value of an expression whose author is unlikely to have meant 1/2 as 0."""
        self.arithmetic.doubt = ""
        value = self.value(expression)
        if self.arithmetic.doubt:
            self.tape.note_ambiguity(self.arithmetic.doubt)
        return value

    def size(self, expression: Expression | None) -> int | None:
        if expression is None:
            return None
        size = integer(self.value(expression), "a size")
        if size < 0:
            raise Invalid(f"a size must not be negative, as {size} is")
        return size

    def reserve(self, elements: int) -> None:
        limits = self.tape.limits
        if elements > limits.terms:
            raise Invalid(limits.refusal("terms", "a variable has too many elements"))
        self.tape.spend(elements)

    def converted(self, value: Value, kind: str, size: int | None) -> Value:
        if kind == "bit" and size:
            self.reserve(size)
        try:
            value = convert(value, kind, size)
            if kind != "angle" or not isinstance(value, float):
                return value
            wrapped = wrapped_angle(value, size)
        except (OverflowError, ValueError):
            raise Invalid("the value is not a finite number") from None
        if abs(wrapped - value) > 1e-6:
            self.tape.note_ambiguity(
                "the type `angle` wraps and rounds this value to a fraction of a turn; "
                "some tools keep it as it is, like a `float`"
            )
        return wrapped

    def positions(self, selector: Expression, length: int, name: str) -> int | Sequence[int]:
        """What one index, range or set picks from `length` elements."""
        if isinstance(selector, tuple) and selector[0] == "range":
            step = self._step(selector[2])
            ends = (0, length - 1) if step > 0 else (length - 1, 0)
            start, stop = (
                end if given is None else _position(self.value(given), length, name)
                for given, end in zip(selector[1::2], ends, strict=True)
            )
            self.tape.handle(abs(stop - start))
            return _inclusive(start, step, stop)
        picked = self.value(selector)
        if type(picked) is list:
            return [_position(item, length, name) for item in picked]
        return _position(picked, length, name)

    def items(self, expression: Expression) -> Sequence[Value]:
        """What a `for` loop goes through."""
        if isinstance(expression, tuple) and expression[0] == "range":
            _, start, step, stop = expression
            if start is None or stop is None:
                raise Invalid("a loop's range needs both of its ends")
            start, stop = (integer(self.value(end), "a loop's range") for end in (start, stop))
            return _inclusive(start, self._step(step), stop)
        items = self.value(expression)
        if not isinstance(items, list):
            raise Unmodelled("a loop is read only over a range, a set, an array or bits")
        return list(items)

    def _step(self, expression: Expression | None) -> int:
        step = 1 if expression is None else integer(self.value(expression), "a range's step")
        if not step:
            raise Invalid("a range's step must not be 0")
        return step

    def _chain(self, first: Expression, links: Sequence[tuple[str, Expression]]) -> Value:
        result = self.value(first)
        for symbol, operand in links:
            if symbol in ("&&", "||"):
                left = number(result)
                if isinstance(left, int | float) and bool(left) == (symbol == "||"):
                    return bool(left)
            result = self.arithmetic.binary(symbol, result, self.value(operand))
        return result

    def _unary(self, symbol: str, operand: Expression) -> Value:
        value = self.value(operand)
        if symbol == "~":
            if isinstance(value, Bits):
                return Bits(self.arithmetic.binary("^", bit, 1) for bit in value)
            return Unknown("`~` of a number, whose width is not tracked")
        return self.arithmetic.binary(*(("*", value, -1) if symbol == "-" else ("==", value, 0)))

    def _index(self, base: Expression, selectors: Sequence[Expression]) -> Value:
        # An index is an integer wherever it stands, so `theta[i/2]` is not ambiguous.
        doubt = self.arithmetic.doubt
        value = self._select(self.value(base), selectors, base if isinstance(base, str) else "")
        self.arithmetic.doubt = doubt
        return value

    def _select(self, value: Value, selectors: Sequence[Expression], name: str) -> Value:
        if not selectors or isinstance(value, Unknown):
            return value
        if not isinstance(value, (Register, list)):
            value = self._bits_of(value, name)
        picked = self.positions(selectors[0], len(value), name)
        if isinstance(picked, int):
            return self._select(value[picked], selectors[1:], "")
        if not picked and isinstance(value, Register):
            raise Invalid("this slice holds no qubits: a falling range needs a step, as in 3:-1:0")
        return type(value)(self._select(value[at], selectors[1:], "") for at in picked)

    def _bits_of(self, scalar: Value, name: str) -> Bits:
        """What an index picks from, where it follows a single value."""
        variable, what = self.variable(name), f"`{name}`" if name else "an element"
        if isinstance(scalar, int):
            return bits_from(scalar, min((variable and variable.size) or 64, LONGEST_INTEGER))
        if isinstance(scalar, Qubit):
            # The language's own examples index a gate's argument.
            problem = Unmodelled if self.in_gate else Invalid
            raise problem(f"{what} is a single qubit, so it takes no index", name)
        problem = Unmodelled if variable and variable.kind == "angle" else Invalid
        raise problem(f"{what} is one number; an array's type is like `array[float, 4]`", name)

    def _call(self, name: str, arguments: Sequence[Expression]) -> Value:
        if name in self.subroutines:
            if self.in_gate:
                raise Unmodelled("a gate definition calls a subroutine", name)
            return self.subroutines[name](arguments)
        values = [self.value(argument) for argument in arguments]
        if name in FUNCTIONS:
            return self.arithmetic.function(name, values)
        if name == "sizeof" and values:
            return _size_of(*values[:2])
        if name in ("real", "imag", "rotl", "rotr"):
            return Unknown(f"the function `{name}`")
        if name in GATE_NAMES:
            raise Invalid(f"`{name}` is a gate: its qubits must follow, outside parentheses", name)
        advice = ": a range is written `[0:3]`, and includes its end" if name == "range" else ""
        raise self.undeclared(name, f"unknown function `{name}`{advice}")

    def _cast(self, kind: Type, operand: Expression) -> Value:
        if kind[2]:
            return Unknown("a cast to an array")
        return self.converted(self.value(operand), kind[0], self.size(kind[1]))

    def _measure(self, operand: Expression) -> Value:
        if self.in_gate:
            raise Invalid("a gate definition cannot measure")
        measured = self.value(operand)
        self.tape.measure(qubits_of(measured))
        return MEASURED if isinstance(measured, Qubit) else Bits([MEASURED] * len(measured))

    def _join(self, *operands: Expression) -> Value:
        values = map(self.value, operands)
        left, right = (Register([v]) if isinstance(v, Qubit) else v for v in values)
        if type(left) is not type(right) or not isinstance(left, (Register, list)):
            raise Unmodelled("`++` is read only between registers or arrays of one kind")
        self.reserve(len(left) + len(right))
        return type(left)([*left, *right])


_COMPOUNDS: dict[str, Callable[..., Value]] = {
    "chain": Evaluator._chain,
    "unary": Evaluator._unary,
    "index": Evaluator._index,
    "call": Evaluator._call,
    "cast": Evaluator._cast,
    "measure": Evaluator._measure,
    "join": Evaluator._join,
    "array": lambda evaluator, items: [evaluator.value(item) for item in items],
    "bits": lambda _, value, width: bits_from(value, width),
    "unknown": lambda _, what: Unknown(what),
}


def _inclusive(start: int, step: int, stop: int) -> range:
    return range(start, stop + (1 if step > 0 else -1), step)


def _position(value: Value, length: int, name: str) -> int:
    index = value if type(value) is int else integer(value, "an index")
    if not -length <= index < length:
        has = f"`{name}` has" if name else "there are"
        shown = index if abs(index) < 10**18 else "this large"
        message = f"index {shown} is out of range: {has} {counted(length, 'element')}, from 0"
        raise Invalid(message, f"{name}[{shown}]")
    return index % length


def _size_of(array: Value, axis: Value = 0) -> int:
    for _ in range(integer(axis, "a dimension")):
        if not (isinstance(array, list) and array):
            raise Invalid("the array has no such dimension")
        array = array[0]
    if not isinstance(array, (Register, list)):
        raise Unmodelled("`sizeof` is read only of an array or a register")
    return len(array)
