"""Parses the statements that make up nearly all of a real file, and all of OpenQASM 2.

It reports no syntax errors: what it declines goes to the reference parser, a statement at a time.
"""

import re
from collections.abc import Callable
from functools import cached_property

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.qasm.source import Source
from metamorphq_ci.readers.qasm.syntax import Block, Modifier, Statement, Type
from metamorphq_ci.readers.qasm.tokens import Declined, Tokens

# A statement, or the head of a block, and the mark that ends it.
CLAUSE = re.compile(r"\s*+([^;{}]*+)(.?)")
_SIZED_TYPES = ("bit", "int", "uint", "float", "angle")
_MODIFIERS = ("ctrl", "negctrl", "inv", "pow")
# Gates on no qubits. The grammar has only the first; Qiskit defines and calls the second.
_PHASES = ("gphase", "global_phase")


class Parser:
    def __init__(self, source: Source, limits: Limits) -> None:
        self.source = source
        self.limits = limits

    def tokens(self, text: str) -> Tokens:
        return Tokens(text, self.source.version, self.limits)

    def clause(self, offset: int) -> re.Match[str]:
        clause = CLAUSE.match(self.source.code, offset)
        assert clause  # every part of the pattern is optional
        return clause

    def statement(self, clause: re.Match[str], depth: int = 0) -> tuple[Statement, int]:
        """The statement that begins with `clause`, and the offset after it."""
        start, text = clause.start(1), clause[1].rstrip()
        site = self.source.site(start, start + len(text))
        tokens = self.tokens(text)
        try:
            if clause[2] not in (";", "{"):
                raise Declined
            head = _simple(tokens, site) if clause[2] == ";" else _block_head(tokens, site)
            tokens.expect("")
        except Declined:
            return self._reference(start)
        if clause[2] == ";":
            return head, clause.end()
        body, end = self._block(clause.end(), site, depth + 1)
        return (*head, body), end

    def _block(self, offset: int, site: Site, depth: int) -> tuple[Block, int]:
        if depth > self.limits.nesting:
            raise InputError(self.limits.refusal("nesting", "blocks nest too deeply"), site)
        body = []
        while not ends_block(clause := self.clause(offset), site):
            statement, offset = self.statement(clause, depth)
            body.append(statement)
        return tuple(body), clause.end()

    @cached_property
    def _reference(self) -> Callable[[int], tuple[Statement, int]]:
        from metamorphq_ci.readers.qasm.reference import ReferenceParser

        return ReferenceParser(self.source, self.limits).statement


def ends_block(clause: re.Match[str], opened_at: Site | None) -> bool:
    """Whether the block ends here, or the file if no block is open."""
    if clause[1]:
        return False
    if opened_at and not clause[2]:
        raise InputError("the `{` of this block is never closed", opened_at)
    return clause[2] == ("}" if opened_at else "")


def _block_head(tokens: Tokens, site: Site) -> Statement:
    if tokens.skip("gate"):
        return ("gate", site, *_signature(tokens))
    if tokens.skip("box"):
        return ("block", site)
    tokens.expect("for")
    kind, name = _type(tokens), tokens.name()
    tokens.expect("in")
    tokens.expect("[")
    bounds = [tokens.expression()]
    while tokens.skip(":"):
        bounds.append(tokens.expression())
    tokens.expect("]")
    if len(bounds) not in (2, 3):
        raise Declined
    step = bounds[1] if len(bounds) == 3 else None
    return ("for", site, kind, name, ("range", bounds[0], step, bounds[-1]))


def _signature(tokens: Tokens) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    name = tokens.name()
    parameters: tuple[str, ...] = ()
    if tokens.skip("(") and not tokens.skip(")"):
        parameters = tokens.names()
        tokens.expect(")")
    return name, parameters, () if name in _PHASES and not tokens.rest[-1] else tokens.names()


def _type(tokens: Tokens) -> Type:
    kind = tokens.rest.pop()
    if kind not in _SIZED_TYPES:
        raise Declined
    return (kind, tokens.bracketed(), ())


def _simple(tokens: Tokens, site: Site) -> Statement:
    word = tokens.rest[-1]
    if not word and tokens.version == 2:  # Qiskit allows a stray `;`, as after a definition
        return ("idle", site, ())
    if word in tokens.keywords and word != "gphase" and word not in _MODIFIERS:
        return _keyword_statement(tokens, site)
    if "=" not in tokens.rest:
        return _call(tokens, site)
    if word[0] == "$":
        raise Declined
    target = tokens.operand()
    tokens.expect("=")
    value = ("measure", tokens.operand()) if tokens.skip("measure") else tokens.expression()
    return ("assign", site, target, "=", value)


def _keyword_statement(tokens: Tokens, site: Site) -> Statement:
    if tokens.rest[-1] in _SIZED_TYPES:
        return _declaration(tokens, site, constant=False)
    match tokens.rest.pop():
        case "input":
            return ("input", site, _type(tokens), tokens.name())
        case "measure":
            measured = ("measure", tokens.operand())
            if not tokens.skip("->"):
                return ("evaluate", site, measured)
            if tokens.rest[-1][:1] != "$":
                return ("assign", site, tokens.operand(), "=", measured)
        case "barrier":
            return ("idle", site, tokens.operands())
        case "reset":
            return ("reset", site, tokens.operand())
        case "qubit":
            size = tokens.bracketed()
            return ("qubits", site, tokens.name(), size)
        case "qreg":
            return ("qubits", site, tokens.name(), tokens.bracketed())
        case "creg":
            name = tokens.name()
            return ("declare", site, ("bit", tokens.bracketed(), ()), name, None, False)
        case "const":
            return _declaration(tokens, site, constant=True)
        case "include" if len(tokens.rest[-1]) > 2 and tokens.rest[-1][0] == '"':
            return ("include", site, tokens.rest.pop()[1:-1])
        case "opaque":
            return ("opaque", site, _signature(tokens)[0])
        case "if" if tokens.version == 2:
            tokens.expect("(")
            register = tokens.operand()
            tokens.expect("==")
            condition = ("chain", register, (("==", tokens.expression()),))
            tokens.expect(")")
            return ("if", site, condition, (_simple(tokens, site),), ())
    raise Declined


def _declaration(tokens: Tokens, site: Site, constant: bool) -> Statement:
    kind, name = _type(tokens), tokens.name()
    value = tokens.expression() if tokens.skip("=") else None
    if constant and value is None:
        raise Declined
    return ("declare", site, kind, name, value, constant)


def _call(tokens: Tokens, site: Site) -> Statement:
    modifiers: list[Modifier] = []
    while tokens.rest[-1] in _MODIFIERS and "@" in tokens.rest:
        word = tokens.rest.pop()
        argument = None
        if word == "pow" or (word != "inv" and tokens.rest[-1] == "("):
            tokens.expect("(")
            argument = tokens.expression()
            tokens.expect(")")
        tokens.expect("@")
        modifiers.append((word, argument))
    name = "gphase" if tokens.skip("gphase") else tokens.name()
    arguments, operands = tokens.arguments(), tokens.operands()
    if not operands and name not in _PHASES:
        raise Declined
    return ("call", site, tuple(modifiers), name, arguments, operands)
