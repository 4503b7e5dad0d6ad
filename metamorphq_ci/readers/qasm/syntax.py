"""The syntax tree that both parsers give. Its nodes are plain tuples, which are quickest to make.

An expression is a number, a name, or one of:

    ("chain", first, ((operator, operand), ...))    ("unary", operator, operand)
    ("index", base, selectors)                      ("call", name, arguments)
    ("range", start, step, stop)                    ("array", items), also for a set
    ("bits", value, width)                          ("cast", type, operand)
    ("measure", qubits)                             ("join", left, right)
    ("unknown", what)

A statement is (kind, site, *arguments), for the method `run_<kind>` of the interpreter.
"""

from typing import Any

Expression = int | float | str | tuple[Any, ...]
Statement = tuple[Any, ...]
Block = tuple[Statement, ...]
# The kind, such as "float" or "qubit"; the size in brackets; an array's dimensions.
Type = tuple[str, Expression | None, tuple[Expression, ...]]
# "ctrl", "negctrl", "inv" or "pow", and its argument.
Modifier = tuple[str, Expression | None]


class Invalid(Exception):
    """A fault in the statement that is being run. `near` is the part of its text to underline."""

    def __init__(self, message: str, near: str = "") -> None:
        self.message = message
        self.near = near


class Unmodelled(Invalid):
    """The statement is, or may be, valid, but it is no part of a unitary circuit."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
