"""The spec's keys: what each means and which values it takes. The JSON Schema is made from this."""

from collections.abc import Callable
from typing import Any, NamedTuple

from metamorphq_ci.model.angle import flatten_values
from metamorphq_ci.model.hamiltonian import Hamiltonian
from metamorphq_ci.model.objective import SampledCost


class Kind(NamedTuple):
    expected: str
    schema: dict[str, Any]
    accepts: Callable[[Any], bool]


def _is_whole(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value >= 0


def _is_number(value: object) -> bool:
    # TOML's integers may be too long for a float.
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _is_bits(value: object) -> bool:
    return isinstance(value, str) and value != "" and not value.strip("01")


def _is_values(value: object) -> bool:
    try:
        return isinstance(value, dict) and all(map(_is_number, flatten_values(value).values()))
    except ValueError:
        return False


def _one_of(*choices: str) -> Kind:
    expected = " or ".join(f'"{choice}"' for choice in choices)
    return Kind(expected, {"enum": list(choices)}, choices.__contains__)


def _list_of(item: Kind, expected: str) -> Kind:
    schema = {"type": "array", "items": item.schema}
    return Kind(expected, schema, lambda v: isinstance(v, list) and all(map(item.accepts, v)))


def _either(first: Kind, second: Kind) -> Kind:
    return Kind(
        f"{first.expected}, or {second.expected}",
        {"anyOf": [first.schema, second.schema]},
        lambda value: first.accepts(value) or second.accepts(value),
    )


def _text(expected: str, *live: type) -> Kind:
    """`live` is what a Python circuit's objects have become."""
    return Kind(expected, {"type": "string"}, lambda value: isinstance(value, (str, *live)))


_WHOLE = Kind("a whole number", {"type": "integer", "minimum": 0}, _is_whole)
_NUMBER = Kind("a number", {"type": "number"}, _is_number)
_SIZE = Kind(
    "a number, 0 or more", _NUMBER.schema | {"minimum": 0}, lambda v: _is_number(v) and v >= 0
)
_BOOLEAN = Kind("true or false", {"type": "boolean"}, lambda value: isinstance(value, bool))
_BITS = Kind('bits in quotes, such as "0110"', {"type": "string", "pattern": "^[01]+$"}, _is_bits)
_TABLE = Kind("a table", {"type": "object"}, lambda value: isinstance(value, dict))
_QUBITS = _list_of(_WHOLE, "a list of qubits")
_PAIR = Kind(
    "a pair",
    _QUBITS.schema | {"minItems": 2, "maxItems": 2, "uniqueItems": True},
    lambda value: _QUBITS.accepts(value) and len(value) == len(set(value)) == 2,
)
_ANY = Kind("anything", {}, lambda _: True)

KEYS: dict[str, tuple[Kind, str]] = {
    "hamiltonian": (
        _text('a Pauli sum in quotes, such as "0.5 * Z0 Z1"', Hamiltonian),
        "The Hamiltonian, as a Pauli sum. Qubit i is the i-th declared qubit, or `$i`.",
    ),
    "hamiltonian-file": (
        _text("a path in quotes"),
        "A file that holds the Hamiltonian, relative to the file that names it.",
    ),
    "layout": (
        _QUBITS,
        "For a routed circuit: entry i is where the Hamiltonian's qubit i ends up.",
    ),
    "ansatz": (
        _one_of("qaoa", "hea", "custom"),
        'The family. `"hea"` implies the start `"zero"`, and `"qaoa"` with the X mixer `"plus"`. '
        'Stating `"custom"` silences warnings of near misses.',
    ),
    "mixer": (_one_of("x", "xy", "custom"), 'The mixer of a QAOA; `"x"` if not stated.'),
    "multi-angle": (_BOOLEAN, "Whether a QAOA's terms have angles of their own."),
    "initial-state": (
        _either(_one_of("zero", "plus"), _BITS),
        "The state at step 0, where every parameter is 0.",
    ),
    "initial-energy": (_NUMBER, "The energy at step 0, such as the Hartree-Fock energy."),
    "rotations": (
        _list_of(_one_of("x", "y", "z"), 'a list of the axes "x", "y" and "z"'),
        "The axes that parametrised gates may have, as written; `crz` and `rzz` count as z.",
    ),
    "entanglers": (
        _WHOLE,
        "How many multi-qubit gates the circuit applies, its definitions and templates expanded.",
    ),
    "couplings": (
        _either(_one_of("linear", "ring", "full"), _list_of(_PAIR, "a list of pairs of qubits")),
        "The set of unordered pairs of the circuit's qubits that multi-qubit gates join.",
    ),
    "layers": (_WHOLE, "QAOA's p; for an HEA, how often each qubit gets each rotation."),
    "ground-energy": (_NUMBER, "The lowest eigenvalue; with `particles`, among such states."),
    "ground-state": (_BITS, "Bits that reach the lowest eigenvalue; 1 is Z = -1."),
    "particles": (_WHOLE, "The conserved number of ones on the problem's qubits."),
    "spin": (_NUMBER, "The conserved Sz: half the spin-up ones less half the spin-down ones."),
    "spin-order": (
        _one_of("interleaved", "blocked"),
        "Whether spin up is every other qubit from the first, or the first half. `spin` needs it.",
    ),
    "symmetries": (
        _list_of(_text(""), 'a list of Pauli strings, such as ["X0 X1 X2"]'),
        "Pauli strings whose expectation is conserved.",
    ),
    "energy": (_NUMBER, "The energy at the circuit's own angles, or at `parameters`."),
    "parameters": (
        Kind("a table of numbers, or of lists of numbers", _TABLE.schema, _is_values),
        "The value of each parameter, by name, at which `energy` is reached.",
    ),
    "objective": (
        _text('a polynomial in quotes, such as "x0 + x1 - 2*x0*x1"', SampledCost),
        "The classical cost: a polynomial in bits or, in Python, a function of a tuple of bits.",
    ),
    "sense": (_one_of("min", "max"), 'Which way `objective` is optimised; `"min"` if not stated.'),
    "parameter-shape": (
        _either(_WHOLE, _either(_list_of(_ANY, "a list of sizes"), _TABLE)),
        "For a Python circuit: the shape of its parameter argument, where it cannot be found.",
    ),
    "arguments": (
        _either(_TABLE, _list_of(_TABLE, "a list of tables")),
        "For a Python builder: its keyword arguments, or a list of such tables, each checked.",
    ),
    "angles": (
        _one_of("variational", "fixed"),
        "For QASM with no `input`: every literal angle is a parameter, or none is.",
    ),
    "tolerance": (_SIZE, "An absolute tolerance for stated energies, in place of the digits'."),
    "ignore": (
        _list_of(_text(""), 'a list of rules, such as ["L12"]'),
        "Rules to leave out for this circuit, by id or name. The summary counts them.",
    ),
}


def json_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "The claims of a variational circuit, for metamorphq",
        "type": "object",
        "properties": {
            key: {"description": meaning, **kind.schema} for key, (kind, meaning) in KEYS.items()
        },
        "additionalProperties": False,
    }
