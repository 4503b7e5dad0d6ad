"""Reads Hamiltonians that are printed or saved as data: lists and tables of terms."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from metamorphq_ci.model.hamiltonian import IDENTITY, Pauli
from metamorphq_ci.readers.expression import NUMBER, Source, Sum
from metamorphq_ci.readers.hamiltonian.paulis import on_qubit
from metamorphq_ci.readers.hamiltonian.wires import Wires

_COMPLEX = rf"[-+]?{NUMBER}(?:j|\s*[-+]\s*{NUMBER}j)?"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<text>'[^'\n]*'|"[^"\n]*")|(?P<number>{_COMPLEX})"""
    r"|(?P<keyword>[a-z_]+\s*=)|(?P<open>(?:[A-Za-z_][\w.]*)?\(|[\[{])"
    r"|(?P<letter>cirq\.[XYZ]\b)|(?P<mark>\S)|(?P<end>\Z))"
)
_QUOTED_NUMBER = re.compile(rf"({_COMPLEX})|\(({_COMPLEX})\)")
_PARTS = re.compile(rf"[-+]?{NUMBER}j?")
_LABEL = re.compile(r"([-+]?[ij]?)([IXYZ]+)")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# Calls that only give their argument a type.
_WRAPPER = re.compile(
    r"|array|frozenset|(complex|float|int)\d+|Pauli(|List|Sum)|LinearDict"
    r"|from_list|from_sparse_list"
)
_CIRQ_QUBITS = {"LineQubit": ("x",), "GridQubit": ("row", "col"), "NamedQubit": ("name",)}
_KEYWORDS = {"data", "coeffs", "obj", "num_qubits"}
_X_BITS, _Z_BITS = str.maketrans("IXYZ", "0110"), str.maketrans("IXYZ", "0011")


class _Node(NamedTuple):
    kind: str  # "text", "number", "list", or the name of a call
    offset: int
    text: str = ""
    items: tuple["_Node", ...] = ()


def read_listing(source: Source, start: int, wires: Wires) -> Sum[Pauli]:
    reader = _Reader(source, start)
    try:
        node = reader.value(0)
    except RecursionError:
        source.fail("brackets are nested too deeply", reader.offset)
    if reader.kind != "end":
        source.unexpected(reader.offset, "the end of the text")
    total: Sum[Pauli] = Sum(source)
    for pauli, coefficient, offset in _terms(node, source, wires):
        total.add(pauli, coefficient, offset)
    if not total.terms:
        source.fail("the Hamiltonian is empty", start)
    return total


class _Reader:
    """Python's and JSON's literals. Unlike `ast`, it takes little memory for a million terms."""

    def __init__(self, source: Source, start: int) -> None:
        self.source = source
        self.tokens = _TOKEN.finditer(source.text, start)
        self.advance()

    def advance(self) -> None:
        token = next(self.tokens)
        group = token.lastgroup or 0
        self.text, self.offset = token[group], token.start(group)
        self.kind = self.text if group == "mark" else group

    def value(self, depth: int) -> _Node:
        kind, text, offset = self.kind, self.text, self.offset
        if kind not in ("open", "text", "number", "letter"):
            self.source.unexpected(offset, "a label, a number or a list")
        self.advance()
        if kind == "number":
            return _Node("number", offset, text)
        if kind != "open":
            return _Node("text", offset, text[-1] if kind == "letter" else text[1:-1])
        if depth >= self.source.limits.nesting:
            self.source.refuse("nesting", "too many levels of brackets", offset)
        items = self.items(_CLOSERS[text[-1]], depth + 1)
        call = text[:-1].rpartition(".")[2]
        if not _WRAPPER.fullmatch(call):
            return _Node(call, offset, "", items)
        if text.endswith("(") and len(items) == 1:
            return items[0]
        node = _Node("list", offset, "", items)
        return _cirq_object(node, self.source) if text == "{" else node

    def items(self, closer: str, depth: int) -> tuple[_Node, ...]:
        items = []
        while self.kind != closer:
            keyword = self.text.rstrip("=").strip() if self.kind == "keyword" else ""
            if keyword in _KEYWORDS:
                self.advance()
            item = self.value(depth)
            if self.kind == ":" and closer == "}":
                self.advance()
                item = _Node("list", item.offset, "", (item, self.value(depth)))
            if keyword != "num_qubits":
                items.append(item)
            if self.kind == ",":
                self.advance()
            elif self.kind != closer:
                self.source.unexpected(self.offset, f"`,` or `{closer}`")
        self.advance()
        return tuple(items)


def _cirq_object(table: _Node, source: Source) -> _Node:
    """What an object of `cirq.to_json` stands for. Any other table stands for itself."""
    fields = {pair.items[0].text: pair.items[-1] for pair in table.items[:4] if pair.items}
    if "cirq_type" not in fields:
        return table
    match fields["cirq_type"].text, fields:
        case "PauliSum", {"items": items}:
            return items
        case name, _ if name in _CIRQ_QUBITS:
            arguments = tuple(fields[key] for key in _CIRQ_QUBITS[name] if key in fields)
            return _Node(name, table.offset, "", arguments)
        case "_PauliX" | "_PauliY" | "_PauliZ" as name, _:
            return _Node("text", table.offset, name[-1])
        case "complex", {"real": _Node("number") as real, "imag": _Node("number") as imaginary}:
            return real._replace(text=f"{real.text}+{imaginary.text}j")
    return source.unexpected(
        fields["cirq_type"].offset, "a `PauliSum` on line, grid or named qubits"
    )


def _terms(node: _Node, source: Source, wires: Wires) -> Iterator[tuple[Pauli, complex, int]]:
    width = 0
    for row in _rows(node, source):
        offset = row[-1].offset
        match [cell.kind for cell in row]:
            case ["text", "number" | "text"]:
                label = _LABEL.fullmatch(row[0].text)
                if not label:
                    message = f"`{row[0].text[:30]}` is not a label of the letters I, X, Y and Z"
                    source.fail(message, row[0].offset)
                phase, letters = label.groups()
                width = width or len(letters)
                if len(letters) != width:
                    message = f"this label has {len(letters)} letters, but the first has {width}"
                    source.fail(message, row[0].offset)
                pauli = _dense(letters, source, row[0].offset)
                factor = (-1 if "-" in phase else 1) * (1j if phase.strip("+-") else 1)
                yield pauli, factor * _coefficient(row[1], source), offset
            case ["text", "list", "number" | "text"]:
                pauli = _sparse(row[0].text, row[1].items, wires, row[0].offset)
                yield pauli, _coefficient(row[2], source), offset
            case ["list", "number"]:
                yield _paired(row[0], wires), _coefficient(row[1], source), offset
            case _:
                source.unexpected(row[0].offset, "(label, coefficient), as Qiskit writes it")


def _rows(node: _Node, source: Source) -> list[tuple[_Node, ...]]:
    """Each term's parts, with its coefficient last."""
    if node.kind == "SparsePauliOp" and len(node.items) in (1, 2):
        labels, *rest = (item.items if item.kind == "list" else (item,) for item in node.items)
        weights = rest[0] if rest else [_Node("number", label.offset, "1") for label in labels]
        if len(labels) != len(weights):
            source.fail(f"{len(labels)} labels have {len(weights)} coefficients", node.offset)
        return list(zip(labels, weights, strict=True))
    if node.kind != "list":
        source.unexpected(node.offset, "a list of terms")
    return [row.items if row.kind == "list" and row.items else (row,) for row in node.items]


def _coefficient(node: _Node, source: Source) -> complex:
    if node.kind == "text" and not _QUOTED_NUMBER.fullmatch(node.text):
        source.unexpected(node.offset + 1, "a coefficient")
    parts = _PARTS.findall("".join(node.text.split()))
    return sum(source.number(part, node.offset) for part in parts)


def _dense(letters: str, source: Source, offset: int) -> Pauli:
    """Qiskit puts qubit 0 on the right, as a binary numeral does."""
    if len(letters) > source.limits.qubits:
        source.refuse("qubits", "this label has too many qubits", offset)
    return int(letters.translate(_X_BITS), 2), int(letters.translate(_Z_BITS), 2)


def _qubit(node: _Node, wires: Wires) -> int:
    if node.kind in _CIRQ_QUBITS:
        parts = (f"'{part.text}'" if part.kind == "text" else part.text for part in node.items)
        return wires.qubit(f"{node.kind}({', '.join(parts)})", node.offset)
    if node.kind != "number" or not node.text.isdigit():
        wires.source.unexpected(node.offset, "a qubit's number")
    return wires.source.index(node.text, node.offset)


def _sparse(letters: str, qubits: tuple[_Node, ...], wires: Wires, offset: int) -> Pauli:
    source = wires.source
    if letters.strip("IXYZ"):
        source.unexpected(offset, "the letters I, X, Y and Z")
    indices = [_qubit(qubit, wires) for qubit in qubits]
    if not len(letters) == len(indices) == len(set(indices)):
        source.fail(f"`{letters[:30]}` needs one qubit for each letter, all different", offset)
    x, z = IDENTITY
    for letter, index in zip(letters, indices, strict=True):
        letter_x, letter_z = on_qubit(letter, index)
        x, z = x | letter_x, z | letter_z
    return x, z


def _paired(node: _Node, wires: Wires) -> Pauli:
    """From pairs of a qubit and a letter, as Cirq and OpenFermion hold them."""
    is_one_pair = node.items and node.items[-1].kind == "text"
    pairs = [node.items] if is_one_pair else [pair.items for pair in node.items]
    if any(len(pair) != 2 or len(pair[1].text) != 1 for pair in pairs):
        wires.source.unexpected(node.offset, "pairs of a qubit and a Pauli operator")
    letters = "".join(letter.text for _, letter in pairs)
    return _sparse(letters, tuple(qubit for qubit, _ in pairs), wires, node.offset)
