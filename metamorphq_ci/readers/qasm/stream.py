"""Walks through a file and its includes, and gives each fault its place."""

from collections.abc import Mapping
from pathlib import Path

from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.precision import precision_of
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.qasm.fast_lane import Parser, ends_block
from metamorphq_ci.readers.qasm.interpreter import Interpreter, Jump
from metamorphq_ci.readers.qasm.shortcut import Shortcut
from metamorphq_ci.readers.qasm.source import Source
from metamorphq_ci.readers.qasm.syntax import Invalid, Unmodelled
from metamorphq_ci.readers.qasm.tape import Tape

# The table has every gate of a standard library, and those of a vendor's that exporters use.
_STANDARD_LIBRARIES = ("stdgates.inc", "qelib1.inc")
_VENDOR_LIBRARIES = ("hqslib1.inc", "hqslib1_dev.inc", "oqclib1.inc", "braket_gates.inc")


class Stream:
    def __init__(self, source: Source, project: Project, stated: Mapping[str, float]) -> None:
        self.main = source
        self.project = project
        self.tape = Tape(Site(source.path), project.limits)
        self.interpreter = Interpreter(self.tape, source.version, stated, self._include)
        self._sources: dict[str, Source] = {}
        self._open: list[Path] = []  # the files that are being read
        self._literals: set[str] = set()

    def circuit(self) -> Circuit:
        tape = self.tape
        try:
            self._read(self.main)
        except Jump as jump:
            if jump.word != "end":
                raise InputError(f"`{jump.word}` stands outside a loop", tape.site) from None
        except Invalid as fault:
            error = UnsupportedError if isinstance(fault, Unmodelled) else InputError
            site = tape.site
            if fault.near:
                site = self._sources[site.path].narrow(site, fault.near)
            raise error(fault.message, site) from None
        except RecursionError:
            raise InputError("the program nests too deeply", tape.site) from None
        arithmetic = self.interpreter.evaluator.arithmetic
        parameters = tuple(arithmetic.parameters)
        return Circuit(
            self.main.path,
            tape.width,
            tape.gates,
            parameters,
            tuple(tape.measurements),
            bound=not parameters,
            precision=precision_of(" ".join(self._literals)),
            ambiguities=tuple(tape.ambiguities),
            constant_inputs=tuple(arithmetic.constant_inputs),
        )

    def _read(self, source: Source) -> None:
        limits = self.project.limits
        self._sources[source.path] = source
        if source.code.count(";") > 2 * limits.gates:
            raise Invalid(limits.refusal("gates", "the file has too many statements"))
        self._run(Parser(source, limits), source.start, None)
        self.tape.make_room(0)

    def _run(self, parser: Parser, offset: int, box: Site | None) -> int:
        """Runs statements to the end of the file or of the `box`, and gives the offset there."""
        interpreter, evaluator = self.interpreter, self.interpreter.evaluator
        shortcut = Shortcut(parser, interpreter.calls, self._literals)
        while not ends_block(clause := parser.clause(shortcut.run(offset)), box):
            if clause[2] == "{" and not box and clause[1].rstrip() == "box":
                # Braket puts a whole circuit in one box, so the shortcut must reach into it.
                evaluator.scopes.append({})
                offset = self._run(parser, clause.end(), parser.source.site(*clause.span(1)))
                evaluator.scopes.pop()
                shortcut.forget()
                continue
            statement, offset = parser.statement(clause)
            text = parser.source.code[clause.start(1) : offset]
            if "." in text and statement[0] != "include":
                self._literals.add(text)
            interpreter.run(statement)
            if statement[0] not in ("call", "idle") or evaluator.subroutines:
                shortcut.forget()
        return clause.end()

    def _include(self, name: str) -> None:
        evaluator, site = self.interpreter.evaluator, self.tape.site
        if name in _STANDARD_LIBRARIES:
            return
        if name in _VENDOR_LIBRARIES:
            evaluator.unread_include = f"{name}, not all of whose gates are modelled"
            return
        path = Path(site.path).parent / name
        try:
            resolved = path.resolve()
            missing = resolved.is_relative_to(self.project.root) and not resolved.exists()
        except (OSError, ValueError, RuntimeError):
            raise Invalid("this is no valid path") from None
        if missing:
            evaluator.unread_include = f"{name}, which is not there"
            return
        text = read_text(path, self.project, site)
        if resolved in self._open or resolved == Path(self.main.path).resolve():
            raise Invalid(f"{name} includes itself, directly or through other files")
        self.tape.spend(100)  # opening a file costs as much as so many statements
        self._open.append(resolved)
        with self.interpreter.nested("includes"):
            self._read(Source(text, str(resolved), self.main.version))
        self._open.pop()
