"""Parses one statement with openqasm3, the authority on the grammar. Slow to import and to run."""

import sys
from typing import Any

from antlr4 import CommonTokenStream, InputStream, PredictionMode, Token
from antlr4.error.Errors import ParseCancellationException
from antlr4.error.ErrorStrategy import BailErrorStrategy
from openqasm3 import parser as openqasm

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.qasm.advice import syntax_error
from metamorphq_ci.readers.qasm.source import Source
from metamorphq_ci.readers.qasm.syntax import Statement
from metamorphq_ci.readers.qasm.translation import Translator

_GENERATED: Any = openqasm  # its lexer and parser classes have no type annotations
_DEPTH_CHANGE = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class _Lexer(_GENERATED.qasm3Lexer):  # type: ignore[misc]
    """Starts at any offset, and stops deep nesting before the parser spends minutes on it."""

    def __init__(self, source: Source, limits: Limits) -> None:
        characters = InputStream("")
        # InputStream would make a list of all the file's characters.
        encoded = source.code.encode(f"utf-32-{sys.byteorder[0]}e", "replace")
        characters.strdata, characters._size = source.code, len(source.code)
        characters.data = memoryview(encoded).cast("I")
        super().__init__(characters)
        self.source = source
        self.limits = limits
        self.depth = 0
        self.signs = 0  # in a row: each nests what follows it

    def restart(self, offset: int) -> None:
        self.reset()
        self.inputStream.seek(offset)
        site = self.source.site(offset, offset)
        self.line, self.column, self.depth = site.line, site.column - 1, 0

    def nextToken(self) -> Any:
        token = super().nextToken()
        self.depth += _DEPTH_CHANGE.get(token.text, 0)
        self.signs = self.signs + 1 if token.text in ("-", "!", "~") else 0
        if self.depth + self.signs > self.limits.nesting:
            message = self.limits.refusal("nesting", "brackets or signs nest too deeply")
            raise InputError(message, self.source.site(token.start, token.stop + 1))
        return token

    def notifyListeners(self, error: Any) -> None:
        start = self._tokenStartCharIndex
        fault = f"unexpected character {self.source.code[start]!r}"
        raise syntax_error(self.source, start, start + 1, fault)


class _Visitor(openqasm.QASMNodeVisitor):
    """The statement may stand in a loop that the fast lane read: the interpreter knows."""

    def _in_loop(self) -> bool:
        return True


class ReferenceParser:
    def __init__(self, source: Source, limits: Limits) -> None:
        self.source = source
        self.lexer = _Lexer(source, limits)
        self.translator = Translator(source)

    def statement(self, offset: int) -> tuple[Statement, int]:
        """The statement that begins at `offset`, and the offset after it."""
        site = self.source.site(offset, len(self.source.code))
        self.lexer.restart(offset)
        tokens = CommonTokenStream(self.lexer)
        try:
            try:
                tree = _parse(tokens, PredictionMode.SLL)
            except ParseCancellationException:
                tokens.seek(0)
                tree = _parse(tokens, PredictionMode.LL)
            visitor: Any = _Visitor()  # type: ignore[no-untyped-call]
            with visitor._push_context(tree):
                node = visitor.visit(tree)
            return self.translator.statement(node), tree.stop.stop + 1
        except ParseCancellationException as error:
            raise self._syntax_error(error.args[0].offendingToken, tokens.tokens) from None
        except openqasm.QASM3ParsingError as error:
            if error.line is not None and error.column is not None:
                site = Site(site.path, error.line, error.column + 1)
            cause = str(error).partition(": ")[2].partition(", but received")[0]
            raise InputError(cause or str(error), site) from None
        except RecursionError:
            raise InputError("this statement is too long, or nests too deeply", site) from None
        except (ValueError, KeyError, AttributeError, TypeError):
            # The visitor fails so on text that only the grammar accepts, such as `x ~= 1`.
            raise InputError("syntax error: this is no OpenQASM statement", site) from None

    def _syntax_error(self, token: Any, tokens: list[Any]) -> InputError:
        earlier = [t for t in tokens[: token.tokenIndex] if t.channel == Token.DEFAULT_CHANNEL]
        at_end = token.type == Token.EOF
        if earlier and (at_end or earlier[-1].line < token.line):
            last = earlier[-1]
            site = self.source.site(last.start, last.stop + 1)
            if last.text[-1].isalnum() or last.text[-1] in '])"':
                return InputError(f"syntax error: a `;` is missing after `{last.text[:40]}`", site)
            if at_end:
                return InputError("syntax error: the file ends within a statement", site)
        fault = f"unexpected `{token.text[:40]}`"
        return syntax_error(self.source, token.start, token.stop + 1, fault)


def _parse(tokens: Any, mode: Any) -> Any:
    parser = _GENERATED.qasm3Parser(tokens)
    parser.removeErrorListeners()
    parser._errHandler = BailErrorStrategy()
    parser._interp.predictionMode = mode
    return parser.statementOrScope()
