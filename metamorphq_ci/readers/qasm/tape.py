"""The circuit so far, and the limits on how much work a file may ask for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from metamorphq_ci.model.circuit import Gate, Measurement
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.site import Site
from metamorphq_ci.readers.qasm.syntax import Invalid, Unmodelled

# Work whose size cannot be known beforehand gets this part of the gate limit, so that an endless
# loop is refused within a second.
_OPEN_ENDED_SHARE = 50


class Tape:
    def __init__(self, site: Site, limits: Limits) -> None:
        self.site = site  # of the statement that is being run
        self.limits = limits
        self.gates: list[Gate] = []
        self.measurements: list[Measurement] = []
        self.ambiguities: dict[tuple[Site, str], None] = {}
        self.width = 0
        self.steps = 0  # work that leaves no gate
        self._physical = False
        self._ceilings = (limits.gates, limits.gates)  # of gates and of steps
        self._open_ended = ""
        self._used: set[int] = set()
        self._scanned = 0  # the gates whose qubits are in `_used`

    def allocate(self, count: int) -> range:
        first = self.width
        self._widen(first + count, physical=False)
        return range(first, self.width)

    def physical_qubit(self, name: str) -> int:
        digits = name[1:].lstrip("0")
        qubit = int(digits[:18] or 0)  # any longer is past the limit as well
        self._widen(max(self.width, qubit + 1), physical=True)
        return qubit

    def _widen(self, width: int, physical: bool) -> None:
        if self.width and physical != self._physical:
            raise Unmodelled("the file mixes declared qubits with physical ones such as `$0`")
        if width > self.limits.qubits:
            raise Invalid(self.limits.refusal("qubits", "the circuit has too many qubits"))
        self.width, self._physical = width, physical

    def measure(self, qubits: Iterable[int]) -> None:
        for qubit in qubits:
            self.spend(1)
            self.measurements.append(Measurement(qubit, len(self.gates), self.site))

    def reset(self, qubits: Iterable[int]) -> None:
        for gate in self.gates[self._scanned :]:
            self._used.update(gate.qubits)
        self._scanned = len(self.gates)
        if not self._used.isdisjoint(qubits):
            raise Unmodelled("a reset after a gate on the same qubit is not unitary")

    def note_ambiguity(self, reading: str) -> None:
        self.ambiguities[Site(*self.site[:4]), reading] = None

    def make_room(self, gates: int) -> None:
        if len(self.gates) + gates > self._ceilings[0]:
            raise self.too_much("the circuit has too many gates")

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._ceilings[1]:
            raise self.too_much("the program runs too many statements")

    def handle(self, elements: int) -> None:
        """Counts the copying of qubits or terms, of which many cost as much as one statement."""
        self.spend(elements // 16)

    def too_much(self, what: str) -> Invalid:
        if self._open_ended:
            what = f"{self._open_ended} does not end within 1/{_OPEN_ENDED_SHARE} of the gate limit"
        return Invalid(self.limits.refusal("gates", what))

    @contextmanager
    def open_ended(self, what: str) -> Iterator[None]:
        outer = self._ceilings, self._open_ended
        share = self.limits.gates // _OPEN_ENDED_SHARE
        gates, steps = self._ceilings
        self._ceilings = min(gates, len(self.gates) + share), min(steps, self.steps + share)
        self._open_ended = what
        try:
            yield
        finally:
            self._ceilings, self._open_ended = outer
