"""Multiplies out sums and products of symbols: Pauli operators, or the bits of an objective."""

import cmath
import re
from collections.abc import Callable
from typing import Generic, NamedTuple, NoReturn, TypeVar

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.precision import Precision, precision_of
from metamorphq_ci.model.site import InputError, Site

Term = TypeVar("Term")

NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TYPOGRAPHY = str.maketrans("−–×·⋅⊗‘’“”", "--****''\"\"")
_CLOSERS = {"(": ")", "[": "]"}
# Like terms merge, so a product may take more steps than its result has terms.
_STEPS_PER_TERM = 4
# A term is a mask as long as its highest qubit, so a wide one counts as several.
_STEP_BITS = 256


class Source:
    """A formula's text without its comments, and errors that point into it."""

    def __init__(self, text: str, site: Site, limits: Limits) -> None:
        if not text.isascii():
            text = text.translate(_TYPOGRAPHY)
        self.text = re.sub("#.*", "", text)
        self.site = site
        self.limits = limits
        self.highest_index = 0
        self._numbers: set[str] = set()

    @property
    def precision(self) -> Precision:
        return precision_of(" ".join(self._numbers))

    def fail(self, message: str, offset: int) -> NoReturn:
        lines = self.text.count("\n", 0, offset)
        site = self.site._replace(line=self.site.line + lines, column=1, end_column=0)
        raise InputError(message, site if lines else self.site)

    def refuse(self, limit: str, what: str, offset: int) -> NoReturn:
        self.fail(self.limits.refusal(limit, what), offset)

    def unexpected(self, offset: int, expected: str) -> NoReturn:
        rest = self.text[offset : offset + 30].partition("\n")[0].rstrip()
        if not rest:
            self.fail(f"the text ends where {expected} should follow", len(self.text.rstrip()))
        if rest.startswith(("...", "…")):
            self.fail("`...` stands for terms that were left out: write out all of them", offset)
        if re.match(r"(?i)[-+]?(nan|inf|infinity)j?\b", rest):
            self.fail(f"a coefficient is not a finite number, at `{rest}`", offset)
        if offset and re.match(r"\d,\d", self.text[offset - 1 : offset + 2]):
            self.fail(f"a comma in a number, at `{rest}`: write decimals with a point", offset)
        self.fail(f"expected {expected}, found `{rest}`", offset)

    def number(self, text: str, offset: int) -> complex:
        """The value of a real or an imaginary literal."""
        value: complex
        if text.endswith("j"):
            value = complex(text)
        else:
            value = float(text)
            self._numbers.add(text)
        if not cmath.isfinite(value):
            self.fail(f"the number {text[:30]} is too large", offset)
        return value

    def index(self, digits: str, offset: int) -> int:
        """The number of a qubit or a bit."""
        if len(digits) > 18 or int(digits) >= self.limits.qubits:
            self.refuse("qubits", f"index {digits[:20]} needs too many qubits", offset)
        self.highest_index = max(self.highest_index, int(digits))
        return int(digits)


class Algebra(NamedTuple, Generic[Term]):
    """What a formula's symbols are, and how they multiply."""

    symbol: str  # a regular expression
    example: str
    read: Callable[[re.Match[str]], Term]
    multiply: Callable[[Term, Term], tuple[Term, complex]]
    one: Term


class Sum(Generic[Term]):
    """Collects terms, and holds their coefficients to be real and finite once all are in."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.terms: dict[Term, complex] = {}
        self._imaginary_at: dict[Term, int] = {}

    def add(self, term: Term, coefficient: complex, offset: int) -> None:
        total = self.terms[term] = self.terms.get(term, 0.0) + coefficient
        if not cmath.isfinite(total):
            self.source.fail("a coefficient is too large", offset)
        if coefficient.imag:
            self._imaginary_at.setdefault(term, offset)
        if len(self.terms) > self.source.limits.terms:
            self.source.refuse("terms", "too many terms", offset)

    def real(self, complaint: Callable[[Term, complex], str]) -> dict[Term, float]:
        terms = {term: coefficient.real for term, coefficient in self.terms.items()}
        noise = 1e-8 + 1e-12 * max(map(abs, terms.values()), default=0.0)
        for term, offset in self._imaginary_at.items():
            if abs(self.terms[term].imag) > noise:
                self.source.fail(complaint(term, self.terms[term]), offset)
        return terms


def expand(source: Source, algebra: Algebra[Term], start: int = 0) -> Sum[Term]:
    """The formula that runs from `start` to the end of the text, multiplied out."""
    parser = _Parser(source, algebra, start)
    try:
        total = parser.sum(0)
    except RecursionError:
        source.fail("parentheses are nested too deeply", parser.offset)
    if parser.kind != "end":
        source.unexpected(parser.offset, "`+`, `-` or `*`")
    return total


class _Parser(Generic[Term]):
    """Recursive descent. Factors side by side multiply; lines with no sign between them add."""

    def __init__(self, source: Source, algebra: Algebra[Term], start: int) -> None:
        self.source = source
        self.algebra = algebra
        self.steps = 0
        pattern = (
            rf"(\s*)(?:(?P<symbol>{algebra.symbol})|(?P<number>{NUMBER}j?)"
            r"|(?P<mark>\*\*|\S)|(?P<end>\Z))"
        )
        self.tokens = re.compile(pattern).finditer(source.text, start)
        self.advance()

    def advance(self) -> None:
        self.token = token = next(self.tokens)
        self.kind = token["mark"] or token.lastgroup
        self.offset = token.end(1)
        self.starts_line = "\n" in token[1]

    def sum(self, depth: int) -> Sum[Term]:
        total: Sum[Term] = Sum(self.source)
        # Where a line holds several terms, a bare line break could as well be a wrapped product.
        may_wrap, bare_break = depth > 0, 0
        sign = 1
        while True:
            offset = self.offset
            for term, coefficient in self.product(depth).items():
                total.add(term, sign * coefficient, offset)
            sign = -1 if self.kind == "-" else 1
            if self.kind in ("+", "-"):
                leads_line = self.starts_line
                self.advance()
                may_wrap |= not (leads_line or self.starts_line)
            elif self.starts_line and self.kind in ("symbol", "(", "["):
                bare_break = bare_break or self.offset
            elif not (self.starts_line and self.kind == "number"):
                break
        if may_wrap and bare_break:
            message = "this line could be a new term or more of the last: start it with `+` or `*`"
            self.source.fail(message, bare_break)
        return total

    def product(self, depth: int) -> dict[Term, complex]:
        value = self.factor(depth)
        while True:
            kind, offset = self.kind, self.offset
            if kind in ("*", "@", "/"):
                self.advance()
            elif self.starts_line or kind not in ("symbol", "(", "["):
                return value
            other = self.factor(depth)
            if kind == "/":
                divisor = self.constant(other, "only a number can divide", offset)
                if not divisor:
                    self.source.fail("division by zero", offset)
                other = {self.algebra.one: 1 / divisor}
            value = self.times(value, other, offset)

    def factor(self, depth: int) -> dict[Term, complex]:
        negative = False
        while self.kind in ("+", "-"):
            negative ^= self.kind == "-"
            self.advance()
        value = self.operand(depth)
        if self.kind in ("**", "^"):
            offset = self.offset
            self.advance()
            exponent = self.factor(self.deeper(depth))
            value = self.power(value, self.constant(exponent, "a power must be a number", offset))
        return {term: -weight for term, weight in value.items()} if negative else value

    def operand(self, depth: int) -> dict[Term, complex]:
        value: dict[Term, complex]
        if self.kind == "symbol":
            value = {self.algebra.read(self.token): 1.0}
        elif self.kind == "number":
            value = {self.algebra.one: self.source.number(self.token["number"], self.offset)}
        elif self.kind in _CLOSERS:
            closer, opened = _CLOSERS[self.kind], self.offset
            self.advance()
            value = self.sum(self.deeper(depth)).terms
            if self.kind == "end":
                self.source.fail(f"a bracket is never closed: `{closer}` is missing", opened)
            if self.kind != closer:
                self.source.unexpected(self.offset, f"`{closer}`")
        else:
            self.source.unexpected(self.offset, f"a number or {self.algebra.example}")
        self.advance()
        return value

    def deeper(self, depth: int) -> int:
        if depth >= self.source.limits.nesting:
            self.source.refuse("nesting", "too many levels of parentheses or powers", self.offset)
        return depth + 1

    def constant(self, value: dict[Term, complex], complaint: str, offset: int) -> complex:
        if value.keys() != {self.algebra.one}:
            self.source.fail(complaint, offset)
        return value[self.algebra.one]

    def times(
        self, left: dict[Term, complex], right: dict[Term, complex], offset: int
    ) -> dict[Term, complex]:
        self.steps += (len(left) * len(right) - 1) * (1 + self.source.highest_index // _STEP_BITS)
        if self.steps > _STEPS_PER_TERM * self.source.limits.terms:
            self.source.refuse("terms", "the products multiply out to too many terms", offset)
        result: dict[Term, complex] = {}
        multiply = self.algebra.multiply
        for first, a in left.items():
            for second, b in right.items():
                term, phase = multiply(first, second)
                result[term] = result.get(term, 0.0) + a * b * phase
        return result

    def power(self, base: dict[Term, complex], exponent: complex) -> dict[Term, complex]:
        one, offset = self.algebra.one, self.token.start()
        if base.keys() == {one}:
            try:
                return {one: base[one] ** exponent}
            except ArithmeticError:
                self.source.fail("this power has no finite value", offset)
        if exponent.imag or exponent.real < 0 or not exponent.real.is_integer():
            self.source.fail("only a number can have a negative or fractional power", offset)
        result: dict[Term, complex] = {one: 1.0}
        for bit in f"{int(exponent.real):b}":
            result = self.times(result, result, offset)
            if bit == "1":
                result = self.times(result, base, offset)
        return result
