"""Operators and functions. Where a result is not affine in the inputs, it is a new parameter."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from metamorphq_ci.model.angle import Affine, Angle, Parameter, Point, evaluate, free_parameter
from metamorphq_ci.readers.qasm.syntax import Invalid
from metamorphq_ci.readers.qasm.tape import Tape
from metamorphq_ci.readers.qasm.values import LONGEST_INTEGER, Unknown, Value, number

_LONGEST_NAME = 200


def _power(base: float, exponent: float) -> float:
    if isinstance(base, int) and isinstance(exponent, int) and exponent >= 0:
        if (abs(base).bit_length() - 1) * exponent > LONGEST_INTEGER:
            raise OverflowError
        return int(base**exponent)
    return math.pow(base, exponent)


def _remainder(left: float, right: float) -> float:
    """With the sign of the dividend, to go with a division that rounds towards zero."""
    return abs(left) % abs(right) * (-1 if left < 0 else 1)


_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": _remainder,
    "**": _power,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda left, right: left << min(right, LONGEST_INTEGER + 1),
    ">>": operator.rshift,
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "exp", "log", "sqrt", "floor")},
    **{
        prefix + name: getattr(math, "a" + name)
        for name in ("sin", "cos", "tan")
        for prefix in ("a", "arc")
    },
    "ln": math.log,
    "abs": abs,
    "conj": operator.pos,
    "sign": lambda value: math.copysign(bool(value), value),
    "ceiling": math.ceil,
    "popcount": int.bit_count,
    "mod": _remainder,
    "pow": _power,
}


class Arithmetic:
    def __init__(self, tape: Tape, divides_integers: bool, stated: Mapping[str, float]) -> None:
        self.stated = stated
        self.tape = tape
        self.parameters: list[Parameter] = []
        self.constant_inputs: list[str] = []
        self.divides_integers = divides_integers
        self.doubt = ""  # how the latest operation was read, if an angle would hardly mean that
        self._derived: dict[tuple[object, ...], Affine] = {}

    def free(self, name: str) -> Affine:
        return self._add(free_parameter(name, self.tape.site, self.stated.get(name, math.nan)))

    def _add(self, parameter: Parameter) -> Affine:
        self.parameters.append(parameter)
        return Affine({len(self.parameters) - 1: 1.0})

    def binary(self, symbol: str, left: Value, right: Value) -> Value:
        left, right = number(left), number(right)
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            return left if isinstance(left, Unknown) else right
        if symbol == "^":
            self._doubt_caret(left, right)
        try:
            if isinstance(left, Affine) or isinstance(right, Affine):
                return self._symbolic(symbol, left, right)
            if symbol == "/" and isinstance(left, int) and isinstance(right, int):
                return self._divide(left, right)
            result = _OPERATORS[symbol](left, right)
            if isinstance(result, int) and result.bit_length() > LONGEST_INTEGER:
                raise OverflowError
        except ZeroDivisionError:
            raise Invalid("division by zero") from None
        except OverflowError:
            raise Invalid(f"the result of `{symbol}` is too large") from None
        except (TypeError, ValueError):
            raise Invalid(f"`{symbol}` is not defined for these values") from None
        return result

    def _doubt_caret(self, left: Value, right: Value) -> None:
        reading = "`^` is exclusive or in OpenQASM 3; a power is written `**`"
        if not (isinstance(left, int) and isinstance(right, int)):
            raise Invalid(reading, "^")
        self.doubt = reading

    def _divide(self, left: int, right: int) -> float:
        if not self.divides_integers:
            return left / right if left % right else left // right
        quotient = abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)
        if left % right:
            self.doubt = (
                f"{left}/{right} is read as {quotient}, since OpenQASM 3 divides integers; "
                f"some tools read {left / right:.6g}, which is written {left}.0/{right}"
            )
        return quotient

    def _symbolic(self, symbol: str, left: Any, right: Any) -> Value:
        self.tape.handle(sum(len(a.slopes) for a in (left, right) if isinstance(a, Affine)))
        both = isinstance(left, Affine) and isinstance(right, Affine)
        if symbol in "+-" or (symbol == "*" and not both):
            return _OPERATORS[symbol](left, right)
        if symbol == "/" and not isinstance(right, Affine):
            return left / right
        if symbol == "**" and right in (0, 1):
            return left if right else 1.0
        if symbol not in ("*", "/", "%", "**"):
            return Unknown("an input parameter")
        scale = 1.0
        if symbol in "*/":
            # So that 2*a*b and b*a*3 are multiples of one parameter.
            (first, left), (second, right) = _factored(left), _factored(right)
            scale = _OPERATORS[symbol](first, second)
            if symbol == "*":
                left, right = sorted((left, right), key=_key)
        return self._derive(symbol, _OPERATORS[symbol], (left, right)) * scale

    def function(self, name: str, values: list[Value]) -> Value:
        if len(values) != (2 if name in ("mod", "pow") else 1):
            raise Invalid(f"`{name}` is given the wrong number of arguments", name)
        arguments: list[Any] = [number(value) for value in values]
        for argument in arguments:
            if isinstance(argument, Unknown):
                return argument
        if any(isinstance(argument, Affine) for argument in arguments):
            return self._derive(name, FUNCTIONS[name], tuple(arguments))
        try:
            result = FUNCTIONS[name](*arguments)
            return float(result) if name in ("floor", "ceiling") else result
        except (ArithmeticError, TypeError, ValueError):
            raise Invalid(f"`{name}` has no finite value here", name) from None

    def _derive(self, name: str, function: Callable[..., Any], of: tuple[Angle, ...]) -> Affine:
        key = (name, *map(_key, of))
        if key not in self._derived:
            used = {i: self.parameters[i] for a in of if isinstance(a, Affine) for i in a.slopes}
            sources = {source for i, inner in used.items() for source in inner.sources or (i,)}
            self.tape.spend(len(sources) + 10)  # it costs as much as ten statements
            values = []
            for point in Point:
                at: Any = {i: inner.values[point] for i, inner in used.items()}
                values.append(_or_nan(function, [evaluate(angle, at) for angle in of]))
            if name.isidentifier():
                text = f"{name}({', '.join(map(self._text, of))})"
            else:
                text = name.join(_enclosed(self._text(angle)) for angle in of)
            if len(text) > _LONGEST_NAME:
                text = f"{text[:_LONGEST_NAME]}... (expression {len(self._derived) + 1})"
            derived = Parameter(text, self.tape.site, tuple(values), tuple(sorted(sources)))
            self._derived[key] = self._add(derived)
        return self._derived[key]

    def _text(self, angle: Angle) -> str:
        if not isinstance(angle, Affine):
            return f"{angle:.15g}"
        terms = [
            {1: "", -1: "-"}.get(slope, f"{slope:.15g}*") + self.parameters[index].name  # type: ignore[call-overload]
            for index, slope in angle.slopes.items()
        ]
        if angle.offset:
            terms.append(self._text(angle.offset))
        return " + ".join(terms).replace("+ -", "- ")


def _enclosed(text: str) -> str:
    return f"({text})" if any(sign in text for sign in "+-*/%") else text


def _key(angle: Angle) -> tuple[tuple[tuple[int, float], ...], float]:
    if isinstance(angle, Affine):
        return tuple(sorted(angle.slopes.items())), angle.offset
    return (), angle


def _factored(angle: Angle) -> tuple[float, Angle]:
    if not isinstance(angle, Affine):
        return angle, 1.0
    if angle.offset or len(angle.slopes) > 1:
        return 1.0, angle
    [(index, slope)] = angle.slopes.items()
    return slope, Affine({index: 1.0})


def _or_nan(function: Callable[..., Any], arguments: list[float]) -> float:
    try:
        result = float(function(*arguments))
    except (ArithmeticError, TypeError, ValueError):
        return math.nan
    return result if math.isfinite(result) else math.nan
