"""Runs statements, whichever parser they came from."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.site import Site
from metamorphq_ci.readers.qasm import variables
from metamorphq_ci.readers.qasm.calls import Callee, Calls
from metamorphq_ci.readers.qasm.evaluator import Evaluator, Scope, Variable
from metamorphq_ci.readers.qasm.syntax import (
    Block,
    Expression,
    Invalid,
    Modifier,
    Statement,
    Type,
    Unmodelled,
    counted,
)
from metamorphq_ci.readers.qasm.tape import Tape
from metamorphq_ci.readers.qasm.values import Qubit, Register, Unknown, Value, integer, known

_GLOBAL_ONLY = frozenset(("qubits", "input", "gate", "def", "extern", "opaque", "include"))
_DELAY = re.compile(r"delay_[0-9]+")
# Calls that branch this deep can multiply past any limit, whether or not they recurse.
_SHALLOW = 6
# A loop's cost is projected from so many of its rounds.
_SAMPLE_ROUNDS = 8


class Jump(Exception):
    """`break`, `continue`, `return` or `end`, on its way to what it leaves."""

    def __init__(self, word: str, value: Value) -> None:
        self.word = word
        self.value = value


class Interpreter:
    def __init__(
        self, tape: Tape, version: int, stated: Mapping[str, float], include: Callable[[str], None]
    ) -> None:
        self.tape = tape
        self.run_include = include
        self.evaluator = Evaluator(tape, version, stated)
        self.calls = Calls(self.evaluator)
        self._origin: tuple[Site, str] | None = None  # the call of the subroutine that is running
        self._depth = 0
        self._rounds = 1  # of all the `for` loops that are running, multiplied

    def run(self, statement: Statement) -> None:
        kind, site, *arguments = statement
        self.tape.site = Site._make(site[:4] + self._origin) if self._origin else site
        if len(self.evaluator.scopes) > 1:
            if kind in _GLOBAL_ONLY:
                raise Invalid("this statement must stand at the top level, outside any block")
            if self.evaluator.in_gate and kind == "assign":
                raise Invalid("a gate definition cannot measure or assign")
        getattr(self, "run_" + kind)(*arguments)

    def run_block(self, body: Block, scope: Scope | None = None) -> None:
        self.tape.spend(len(body) or 1)
        scopes, site = self.evaluator.scopes, self.tape.site
        scopes.append(scope or {})
        try:
            for statement in body:
                self.run(statement)
        finally:
            scopes.pop()
        self.tape.site = site

    @contextmanager
    def nested(self, what: str) -> Iterator[None]:
        """Goes one subroutine call or include deeper."""
        limits = self.tape.limits
        if self._depth >= limits.nesting:
            raise Invalid(limits.refusal("nesting", f"{what} nest too deeply"))
        self._depth += 1
        chain = self.tape.open_ended(f"a deep chain of {what}")
        try:
            with chain if self._depth == _SHALLOW else nullcontext():
                yield
        finally:
            self._depth -= 1

    def run_qubits(self, name: str, size: Expression | None) -> None:
        count = self.evaluator.size(size)
        qubits = Register(map(Qubit, self.tape.allocate(1 if count is None else count)))
        self.evaluator.declare(name, Variable(qubits[0] if count is None else qubits))

    def run_input(self, kind: Type, name: str) -> None:
        variables.declare_input(self.evaluator, kind, name)

    def run_declare(self, kind: Type, name: str, value: Expression | None, constant: bool) -> None:
        if self.evaluator.in_gate and not constant:
            raise Invalid("a gate definition cannot declare a variable")
        variables.declare(self.evaluator, kind, name, value, constant)

    def run_assign(self, target: Expression, operator: str, value: Expression) -> None:
        variables.assign(self.evaluator, target, operator, value)

    def run_alias(self, name: str, expression: Expression) -> None:
        value = self.evaluator.value(expression)
        if not isinstance(value, Qubit | Register):
            if isinstance(value, float | Affine):
                raise Invalid(f"`let` names qubits; a number is declared as in `float {name} =`")
            raise Unmodelled("an alias is read only for qubits")
        self.evaluator.declare(name, Variable(value))

    def run_evaluate(self, expression: Expression) -> None:
        self.evaluator.value(expression)

    def run_idle(self, operands: Sequence[Expression]) -> None:
        for operand in operands:
            self.evaluator.qubits(operand)

    def run_reset(self, operand: Expression) -> None:
        qubits, owner = self.evaluator.qubits(operand), self.calls.defining
        if owner is None:
            self.tape.reset(qubits)
        elif owner.name.startswith("initialize") and not owner.steps:  # as Qiskit defines it
            owner.resets += qubits
        else:
            raise Invalid("a gate definition cannot reset")

    def run_call(
        self,
        modifiers: tuple[Modifier, ...],
        name: str,
        arguments: tuple[Expression, ...],
        operands: tuple[Expression, ...],
    ) -> None:
        if name in self.evaluator.subroutines:
            raise Unmodelled(f"subroutine `{name}` is called like a gate", name)
        # In OpenQASM 2, Qiskit declares an opaque gate for each duration of a delay, and PennyLane
        # writes one `id` for several qubits.
        is_delay = name == "delay" or (name in self.calls.opaque and _DELAY.fullmatch(name))
        is_wide_identity = name == "id" and len(operands) > 1 and not (modifiers or arguments)
        if (is_delay or is_wide_identity) and name not in self.calls.defined:
            self.run_idle(operands)
        else:
            self.calls.call(modifiers, name, arguments, operands)

    def run_gate(
        self, name: str, parameters: tuple[str, ...], qubits: tuple[str, ...], body: Block
    ) -> None:
        """Checks the body and unrolls it, once, with the parameters left open."""
        self._claim(name)
        unset = Variable(Unknown("a parameter of the gate"))
        scope = dict.fromkeys(parameters, unset)
        scope.update((qubit, Variable(Qubit(place))) for place, qubit in enumerate(qubits))
        if len(scope) < len(parameters) + len(qubits):
            raise Invalid(f"gate `{name}` has two arguments of the same name")
        callee = Callee(name, len(parameters), len(qubits))
        callee.parameters, callee.steps, callee.size = parameters, [], 0
        self.calls.defining, self.evaluator.in_gate = callee, True
        try:
            # A block of its own keeps the body's names apart from the arguments.
            self.run_block((("block", self.tape.site, body),), scope)
        except Unmodelled as obstacle:
            callee.obstacle = obstacle, self.tape.site
        except Jump as jump:
            raise Invalid(f"`{jump.word}` cannot leave a gate definition") from None
        self.calls.defining, self.evaluator.in_gate = None, False
        callee.size = max(1, callee.size)
        self.calls.defined[name] = callee

    def run_opaque(self, name: str) -> None:
        self.calls.opaque.add(name)

    def run_extern(self, name: str) -> None:
        def refuse(_: Sequence[Expression]) -> Value:
            raise Unmodelled(f"`{name}` is extern: the file does not say what it does", name)

        self._claim(name)
        self.evaluator.subroutines[name] = refuse

    def run_def(
        self, name: str, formals: Sequence[tuple[Type, str]], result: Type | None, body: Block
    ) -> None:
        self._claim(name)
        self.evaluator.subroutines[name] = partial(self._invoke, name, formals, result, body)

    def _claim(self, name: str) -> None:
        if name in self.calls.defined or name in self.evaluator.subroutines:
            raise Invalid(f"`{name}` is already defined", name)

    def _invoke(
        self,
        name: str,
        formals: Sequence[tuple[Type, str]],
        result: Type | None,
        body: Block,
        arguments: Sequence[Expression],
    ) -> Value:
        evaluator, site = self.evaluator, self.tape.site
        if len(arguments) != len(formals):
            wanted = counted(len(formals), "argument")
            raise Invalid(f"`{name}` takes {wanted}, not {len(arguments)}", name)
        given = [
            variables.passed(evaluator, kind, argument)
            for (kind, _), argument in zip(formals, arguments, strict=True)
        ]
        outer = evaluator.scopes, self._origin, evaluator.arithmetic.doubt
        evaluator.scopes, self._origin = [evaluator.scopes[0], {}], (site, name)
        value = Unknown(f"`{name}`, which returns nothing")
        try:
            for (kind, formal), variable in zip(formals, given, strict=True):
                variables.bind(evaluator, kind, formal, variable)
            with self.nested("subroutine calls"):
                self.run_block(body)
        except Jump as jump:
            if jump.word == "end":
                raise
            if jump.word != "return":
                raise Invalid(f"`{jump.word}` stands outside a loop") from None
            if result and jump.value is not None:
                value = evaluator.converted(jump.value, result[0], evaluator.size(result[1]))
        finally:
            evaluator.scopes, self._origin, evaluator.arithmetic.doubt = outer
        self.tape.site = site
        return value

    def run_jump(self, word: str, value: Expression | None) -> None:
        raise Jump(word, None if value is None else self.evaluator.real(value))

    def _holds(self, condition: Expression) -> bool:
        return bool(known(self.evaluator.value(condition), "the condition"))

    def run_if(self, condition: Expression, then: Block, otherwise: Block) -> None:
        self.run_block(then if self._holds(condition) else otherwise)

    def run_switch(
        self,
        target: Expression,
        cases: Sequence[tuple[Sequence[Expression], Block]],
        default: Block,
    ) -> None:
        value = self.evaluator.value
        chosen = integer(value(target), "the switch")
        matching = (body for labels, body in cases if chosen in map(value, labels))
        self.run_block(next(matching, default))

    def run_while(self, condition: Expression, body: Block) -> None:
        with self.tape.open_ended("a `while` loop"):
            while self._holds(condition) and self._round(body, {}):
                pass

    def run_for(self, kind: Type, name: str, over: Expression, body: Block) -> None:
        evaluator, tape, outer = self.evaluator, self.tape, self._rounds
        items, size = evaluator.items(over), evaluator.size(kind[1])
        rounds = outer * len(items[: tape.limits.gates + 1])
        if rounds > tape.limits.gates:
            raise tape.too_much("the loop runs too many rounds")
        before = len(tape.gates) + tape.steps
        self._rounds = rounds
        try:
            for done, item in enumerate(items, 1):
                value = evaluator.converted(item, kind[0], size)
                variable = Variable(value, kind[0], size, constant=evaluator.in_gate)
                if not self._round(body, {name: variable}):
                    break
                if done == _SAMPLE_ROUNDS:
                    # With a wide margin, as later rounds may do less.
                    each = (len(tape.gates) + tape.steps - before) / done
                    if each * rounds > 4 * tape.limits.gates:
                        raise tape.too_much("the loop unrolls to too many gates and statements")
        finally:
            self._rounds = outer

    def _round(self, body: Block, scope: Scope) -> bool:
        """Runs a loop's body once, and says whether the loop goes on."""
        site = self.tape.site
        try:
            self.run_block(body, scope)
        except Jump as jump:
            if jump.word not in ("break", "continue"):
                raise
            self.tape.site = site
            return jump.word == "continue"
        return True
