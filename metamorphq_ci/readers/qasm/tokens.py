"""The fast lane's tokens, and its parser for arithmetic and for qubit operands."""

import re

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.readers.qasm.syntax import Expression

_TOKEN = re.compile(
    r"""[0-9.][\w.]*(?:(?<=[eE])[-+][0-9]+)?|[$@]?\w+|"[^"\n]+"|\*\*|\+\+|->|==|\S"""
)
_KEYWORDS_2 = "OPENQASM barrier creg gate if include measure opaque qreg reset"
_KEYWORDS_3 = """
    OPENQASM angle array barrier bit bool box break cal case complex const continue creg ctrl def
    defcal defcalgrammar default delay duration durationof else end extern false float for gate
    gphase if im in include input int inv let measure mutable negctrl nop output pow pragma qreg
    qubit readonly reset return stretch switch true uint void while
"""
KEYWORDS = {2: frozenset(_KEYWORDS_2.split()), 3: frozenset(_KEYWORDS_3.split())}


class Declined(Exception):
    """Not for the fast lane. Whether the text is valid is for the reference parser to say."""


class Tokens:
    __slots__ = ("depth", "keywords", "rest", "version")

    def __init__(self, text: str, version: int, limits: Limits) -> None:
        # The next token is the last. Empty ones mark the end, and allow looking past it.
        self.rest: list[str] = ["", "", *_TOKEN.findall(text)[::-1]]
        self.version = version
        self.keywords = KEYWORDS[version]
        self.depth = limits.nesting

    def skip(self, token: str) -> bool:
        if self.rest[-1] != token:
            return False
        self.rest.pop()
        return True

    def expect(self, token: str) -> None:
        if self.rest.pop() != token:
            raise Declined

    def name(self) -> str:
        token = self.rest.pop()
        if not token.isidentifier() or token in self.keywords:
            raise Declined
        return token

    def names(self) -> tuple[str, ...]:
        names = [self.name()]
        while self.skip(","):
            names.append(self.name())
        return tuple(names)

    def bracketed(self) -> Expression | None:
        if not self.skip("["):
            return None
        inner = self.expression()
        self.expect("]")
        return inner

    def operand(self) -> Expression:
        token = self.rest[-1]
        if token[:1] == "$" and token[1:].isdigit() and token.isascii():
            return self.rest.pop()
        return self._indexed(self.name())

    def operands(self) -> tuple[Expression, ...]:
        """Those up to the end, if there are any."""
        if not self.rest[-1]:
            return ()
        operands = [self.operand()]
        while self.skip(","):
            operands.append(self.operand())
        return tuple(operands)

    def arguments(self) -> tuple[Expression, ...]:
        """A list in parentheses, if there is one."""
        if not self.skip("(") or self.skip(")"):
            return ()
        arguments = [self.expression()]
        while self.skip(","):
            arguments.append(self.expression())
        self.expect(")")
        return tuple(arguments)

    def expression(self) -> Expression:
        rest = self.rest
        first = self._product()
        links = []
        while rest[-1] in ("+", "-"):
            links.append((rest.pop(), self._product()))
        return ("chain", first, tuple(links)) if links else first

    def _product(self) -> Expression:
        rest = self.rest
        first = self._factor()
        links = []
        while rest[-1] in ("*", "/", "%"):
            links.append((rest.pop(), self._factor()))
        return ("chain", first, tuple(links)) if links else first

    def _factor(self) -> Expression:
        if self.depth < 0:
            raise Declined
        self.depth -= 1
        rest = self.rest
        factor: Expression
        if rest[-1] == "-":
            rest.pop()
            factor = self._factor()
            factor = -factor if isinstance(factor, int | float) else ("unary", "-", factor)
        elif self.version == 2 and self.skip("+"):
            factor = self._factor()
        else:
            factor = self._atom()
            if rest[-1] == "**" or (rest[-1] == "^" and self.version == 2):
                rest.pop()
                factor = ("chain", factor, (("**", self._factor()),))
        self.depth += 1
        return factor

    def _atom(self) -> Expression:
        rest = self.rest
        token = rest[-1]
        if token[:1] in "0123456789.":
            rest.pop()
            if "_" in token or not token.isascii():
                raise Declined
            try:
                return int(token) if token.isdigit() else float(token)
            except ValueError:
                raise Declined from None
        if token == "(":
            rest.pop()
            inner = self.expression()
            self.expect(")")
            return inner
        name = self.name()
        return ("call", name, self.arguments()) if rest[-1] == "(" else self._indexed(name)

    def _indexed(self, base: Expression) -> Expression:
        while self.rest[-1] == "[":
            base = ("index", base, (self.bracketed(),))
        return base
