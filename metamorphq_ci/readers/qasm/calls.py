"""Checks gate calls, and expands them to the gates of the table."""

from collections.abc import Sequence
from typing import NamedTuple

from metamorphq_ci.model.angle import Angle
from metamorphq_ci.model.circuit import Gate
from metamorphq_ci.model.gates import GATE_NAMES, gate_type
from metamorphq_ci.model.site import Site
from metamorphq_ci.readers.qasm.evaluator import Evaluator, Scope, Variable
from metamorphq_ci.readers.qasm.modifiers import Modifiers, modify, read_modifiers
from metamorphq_ci.readers.qasm.syntax import Expression, Invalid, Modifier, Unmodelled, counted
from metamorphq_ci.readers.qasm.values import Unknown, angle
from metamorphq_ci.readers.spelling import did_you_mean

new = tuple.__new__  # makes a NamedTuple in half the time of its own constructor


class Callee:
    """A gate of the table or, if it has `steps`, one that the file defines."""

    def __init__(self, name: str, angles: int, qubits: int) -> None:
        self.name = name
        self.angles = angles
        self.qubits = qubits
        self.steps: list[Step] | None = None
        self.parameters: tuple[str, ...] = ()
        self.resets: list[int] = []  # among its qubits, before its steps
        self.size = 1  # bounds the gates that it expands to, and the work
        self.depth = 0
        self.obstacle: tuple[Unmodelled, Site] | None = None  # matters only if it is called


class Step(NamedTuple):
    """One call in a definition, whose loops are already unrolled."""

    callee: Callee
    modifiers: Modifiers | None
    places: tuple[int, ...]  # among the definition's qubits
    angles: tuple[Angle, ...] | None  # None if they depend on the definition's parameters
    arguments: tuple[Expression, ...]
    loop_variables: Scope
    span: tuple[str, int, int, int]


class Calls:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.tape = evaluator.tape
        self.defined: dict[str, Callee] = {}
        self.opaque: set[str] = set()
        self.defining: Callee | None = None
        self._standard: dict[str, Callee] = {}

    def find(self, name: str) -> Callee | None:
        callee = self.defined.get(name) or self._standard.get(name)
        if callee is None and name in GATE_NAMES:
            kind = gate_type(name)
            callee = self._standard[name] = Callee(name, kind.angles, kind.qubits)
        return callee

    def _unknown(self, name: str) -> Invalid:
        if name in self.opaque:
            return Unmodelled(f"`{name}` is opaque: the file does not give its gates", name)
        advice = did_you_mean(name, [*GATE_NAMES, *self.defined])
        return self.evaluator.undeclared(name, f"unknown gate `{name}`{advice}")

    def call(
        self,
        written: tuple[Modifier, ...],
        name: str,
        arguments: tuple[Expression, ...],
        operands: tuple[Expression, ...],
    ) -> None:
        """Puts the gates on the tape or, within a definition, among its steps."""
        evaluator = self.evaluator
        if self.defining and name == self.defining.name:
            raise Invalid(f"gate `{name}` calls itself", name)
        callee = self.find(name)
        if callee is None:
            raise self._unknown(name)
        modifiers = read_modifiers(evaluator, written) if written else None
        if callee.resets and (modifiers or self.defining):
            raise Unmodelled(
                f"`{name}` resets its qubits, so it is read only as a plain call", name
            )
        values = [evaluator.real(argument) for argument in arguments]
        registers = [evaluator.qubits(operand) for operand in operands]
        wanted = callee.qubits + (len(modifiers.controls) if modifiers else 0)
        if not callee.qubits:
            del registers[wanted:]  # a global phase is the same on any qubits
        if len(values) != callee.angles:
            raise Invalid(f"`{name}` takes {counted(callee.angles, 'angle')}, not {len(values)}")
        if len(registers) != wanted:
            raise Invalid(f"`{name}` acts on {counted(wanted, 'qubit')}, not {len(registers)}")
        rows = _broadcast(registers)
        if self.defining:
            fixed = not any(isinstance(value, Unknown) for value in values)
            angles = tuple(map(angle, values)) if fixed else None
            for places in rows:
                self._record(self.defining, callee, modifiers, places, angles, arguments)
            return
        angles = tuple(map(angle, values))
        self.tape.make_room(len(rows) * callee.size)
        site = self.tape.site
        for qubits in rows:
            self.apply(callee, modifiers, qubits, angles, site)

    def _record(
        self,
        owner: Callee,
        callee: Callee,
        modifiers: Modifiers | None,
        places: tuple[int, ...],
        angles: tuple[Angle, ...] | None,
        arguments: tuple[Expression, ...],
    ) -> None:
        assert owner.steps is not None
        # Past the globals and the definition's own names, the scopes are those of its loops.
        visible = {name: v for scope in self.evaluator.scopes[2:] for name, v in scope.items()}
        owner.steps.append(
            Step(callee, modifiers, places, angles, arguments, visible, self.tape.site[:4])
        )
        owner.size += callee.size * (modifiers.repeats if modifiers else 1)
        owner.depth = max(owner.depth, callee.depth + 1)
        if owner.depth > self.tape.limits.nesting:
            raise Invalid(self.tape.limits.refusal("nesting", "gate definitions nest too deeply"))

    def apply(
        self,
        callee: Callee,
        modifiers: Modifiers | None,
        qubits: tuple[int, ...],
        angles: tuple[Angle, ...],
        site: Site,
    ) -> None:
        """Runs a call that has been checked."""
        tape = self.tape
        first = len(tape.gates)
        if modifiers:
            controls = len(modifiers.controls)
            self.apply(callee, None, qubits[controls:], angles, site)
            tape.site = site
            modify(tape, first, modifiers, qubits[:controls])
        elif callee.steps is None:
            tape.gates.append(new(Gate, (callee.name, qubits, angles, site)))
        else:
            self._expand(callee, callee.steps, qubits, angles, site)
        if len(tape.gates) == first:
            tape.spend(callee.size if modifiers else 1)

    def _expand(
        self,
        owner: Callee,
        steps: list[Step],
        qubits: tuple[int, ...],
        given: tuple[Angle, ...],
        caller: Site,
    ) -> None:
        origin = (caller, owner.name)
        if owner.obstacle:
            self.tape.site = Site(*owner.obstacle[1][:4], *origin)
            raise owner.obstacle[0]
        append, qubit_at = self.tape.gates.append, qubits.__getitem__
        if owner.resets:
            self.tape.reset(map(qubit_at, owner.resets))
        for callee, modifiers, places, angles, arguments, loop_variables, span in steps:
            site = new(Site, span + origin)
            if angles is None:
                if arguments == owner.parameters and not loop_variables:
                    angles = given
                else:
                    self.tape.site = site
                    scope = dict(zip(owner.parameters, map(Variable, given), strict=True))
                    angles = self._angles(arguments, scope | loop_variables)
            if modifiers or callee.steps is not None:
                self.apply(callee, modifiers, tuple(map(qubit_at, places)), angles, site)
            else:
                append(new(Gate, (callee.name, tuple(map(qubit_at, places)), angles, site)))

    def _angles(self, arguments: tuple[Expression, ...], scope: Scope) -> tuple[Angle, ...]:
        evaluator = self.evaluator
        outer, evaluator.scopes = evaluator.scopes, [evaluator.scopes[0], scope]
        try:
            return tuple([angle(evaluator.value(argument)) for argument in arguments])
        finally:
            evaluator.scopes = outer


def _broadcast(registers: list[Sequence[int]]) -> list[tuple[int, ...]]:
    """A register among the operands repeats the gate, once for each of its qubits."""
    sizes = set(map(len, registers)) - {1}
    if len(sizes) > 1:
        raise Invalid(f"the registers differ in size: {min(sizes)} and {max(sizes)}")
    if sizes:
        count = sizes.pop()
        columns = [qubits if len(qubits) == count else [*qubits] * count for qubits in registers]
        rows = list(zip(*columns, strict=True))
    else:
        rows = [tuple([qubits[0] for qubits in registers])]
    if len(registers) > 1 and any(len(set(row)) < len(row) for row in rows):
        raise Invalid("the gate is given the same qubit twice")
    return rows
