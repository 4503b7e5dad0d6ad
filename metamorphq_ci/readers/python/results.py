"""What is asked of the tracer and what it answers, and how both cross between processes."""

import marshal
from pathlib import Path
from typing import Any, NamedTuple

from metamorphq_ci.model.angle import Affine, Parameter
from metamorphq_ci.model.circuit import Circuit, Gate, Measurement
from metamorphq_ci.model.hamiltonian import Hamiltonian
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.objective import SampledCost
from metamorphq_ci.model.precision import Precision
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError, Site, UnsupportedError


class Request(NamedTuple):
    path: Path  # absolute
    claims: dict[str, object]  # from settings and sidecar; the module's METAMORPHQ wins over them
    has_spec: bool  # without one, the module gets little time and may change nothing


class QasmText(NamedTuple):
    text: str
    site: Site
    filled: tuple[str, ...] = ()  # the builder's parameters, whose values are written into it
    unstated: tuple[str, ...] = ()  # those of them whose values are arbitrary


class Build(NamedTuple):
    variant: str  # which of several `arguments` tables, such as "p=2"; else empty
    circuit: Circuit | QasmText
    hamiltonian: Hamiltonian | None  # from an expval, or returned beside the circuit
    layout: tuple[int, ...] | None  # where a transpiler left each of the author's qubits
    site: Site
    is_routed: bool = False  # the Hamiltonian has had `layout` applied
    device_order: tuple[int, ...] = ()  # the qubits as PennyLane's device lists them
    # What Qiskit's Statevector gives, where it takes an exponential that no gates give exactly;
    # NaN if that is too large to work out.
    ideal_energy: float | None = None
    # The other readings of code that allows several. A claim is false only if it is so in all.
    others: tuple["Build", ...] = ()


class Traced(NamedTuple):
    claims: Claims
    builds: tuple[Build, ...]


_RECORDS: tuple[Any, ...] = (
    *(Build, Circuit, Claims, Gate, Hamiltonian, Limits, Measurement, Parameter, Precision),
    *(Project, QasmText, Request, SampledCost, Site, Traced),
)
_MAKERS: dict[str, Any] = {
    kind.__name__: kind for kind in (*_RECORDS, Affine, InputError, UnsupportedError, Path)
}


def dumps(value: object) -> bytes:
    """Marshal, not pickle: reading what a user's module left behind must run none of its code."""
    sites: dict[int, object] = {}  # gates share their sites, and marshal keeps that sharing

    def plain(item: Any) -> object:
        kind = type(item)
        if kind is Site:
            if id(item) not in sites:
                sites[id(item)] = ("Site", *map(plain, item))
            return sites[id(item)]
        if kind is tuple or kind in _RECORDS:
            return (kind.__name__, *map(plain, item))
        if kind is list:
            return [plain(entry) for entry in item]
        if kind is dict:
            return {key: plain(entry) for key, entry in item.items()}
        if kind is Affine:
            return ("Affine", item.slopes, item.offset)
        if isinstance(item, InputError):
            name = "UnsupportedError" if isinstance(item, UnsupportedError) else "InputError"
            return (name, item.message, plain(item.site))
        if isinstance(item, Path):
            return ("Path", str(item))
        if isinstance(item, float):
            return float(item)  # marshal refuses subclasses, such as a sidecar's numbers
        return item if item is None or kind in (bool, int) else str(item)

    return marshal.dumps(plain(value))  # type: ignore[arg-type]


def loads(data: bytes) -> Any:
    made: dict[int, object] = {}

    def live(item: Any) -> object:
        kind = type(item)
        if kind is list:
            return [live(entry) for entry in item]
        if kind is dict:
            return {key: live(entry) for key, entry in item.items()}
        if kind is not tuple:
            return item
        if id(item) not in made:
            name, *fields = map(live, item)
            made[id(item)] = tuple(fields) if name == "tuple" else _MAKERS[str(name)](*fields)
        return made[id(item)]

    return live(marshal.loads(data))


class Mailbox(NamedTuple):
    """A private folder. Unlike a pipe, a file does not block its writer while we are busy."""

    folder: Path

    @property
    def job(self) -> Path:
        return self.folder / "job"

    def result(self, index: int) -> Path:
        return self.folder / f"{index}.result"

    def stack(self, index: int) -> Path:
        """Where the module was when it hung, crashed or ended the interpreter."""
        return self.folder / f"{index}.stack"

    def wish(self, library: str) -> Path:
        """Exists once some module has had to import the library for itself."""
        return self.folder / f"{library}.wish"
