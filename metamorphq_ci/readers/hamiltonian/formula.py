"""Tells a Hamiltonian's forms apart, and reads those that are formulas."""

import re
from collections.abc import Mapping

from metamorphq_ci.model.hamiltonian import IDENTITY, Hamiltonian, Pauli, pauli_text
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.expression import Algebra, Source, expand
from metamorphq_ci.readers.hamiltonian.paulis import multiply, on_qubit
from metamorphq_ci.readers.hamiltonian.two_lists import formula_of_lists
from metamorphq_ci.readers.hamiltonian.wires import Wires

# A name that is no Pauli operator, as in `H =`, or the first line of OpenFermion's files.
_HEADING = re.compile(r"\s*(?:(?:[A-HJ-Wa-z]\w*\s*=|QubitOperator:)\s*)?")
_LISTING = re.compile(
    r"""\{|[\w.]*(SparsePauliOp|PauliSum)\b|\[[\s(\[]*+(Pauli\(|[^\s,"']*+,\s*)?["']"""
)
_SPARSE_OBSERVABLE = re.compile(r"<SparseObservable with \d+ terms? on \d+ qubits?:(.*)>\s*", re.S)
_OPERATOR = (
    r"\[\s*\]"  # OpenFermion's identity
    r"|(?:(?:qml|qp|pennylane|cirq)\.)?(?:Pauli(?=[XYZ]))?(?P<letters>Identity|[IXYZ]+)(?:"
    r"_?(?P<index>[0-9]+)|_\{(?P<subscript>[0-9]+)\}|\[(?P<item>[0-9]+)\]"
    r"|(?:\.on)?\((?P<wire>(?:[^()]++|\([^()]*\))*+)\)|(?![A-Za-z_]))"
    r"|(?P<braket>[ixyz])\((?:q\[(?P<virtual>[0-9]+)\]|\$(?P<physical>[0-9]+))\)"
)
_IDENTITY_WIRES = re.compile(
    r"""(?:wires\s*=)?(?:[\s\d,\[\]]|[\w.]++\([^()]*\)|'[^']*'|"[^"]*")*+"""
)


def read_any_form(text: str, site: Site, limits: Limits, labels: Mapping[str, int]) -> Hamiltonian:
    if observable := _SPARSE_OBSERVABLE.fullmatch(text):
        text = observable[1].replace("()", " I")
    source = Source(text, site, limits)
    heading = _HEADING.match(source.text)
    start = heading.end() if heading else 0
    if re.compile(r"[\s()\[\]{}]*").fullmatch(source.text, start):
        raise InputError("the Hamiltonian is empty", site)
    if formula := formula_of_lists(source, start):
        source, start = Source(formula, site, limits), 0
    wires = Wires(source, labels)
    if _LISTING.match(source.text, start):
        from metamorphq_ci.readers.hamiltonian.listing import read_listing

        total = read_listing(source, start, wires)
    else:
        paulis = Algebra(
            _OPERATOR,
            "a Pauli operator such as `Z0`",
            lambda token: _operator(token, source, wires),
            multiply,
            IDENTITY,
        )
        total = expand(source, paulis, start)
    return Hamiltonian(total.real(_not_hermitian), source.precision)


def _not_hermitian(pauli: Pauli, coefficient: complex) -> str:
    return f"the Hamiltonian is not Hermitian: {pauli_text(pauli)} has coefficient {coefficient:g}"


def _operator(token: re.Match[str], source: Source, wires: Wires) -> Pauli:
    letters, offset = token["letters"], token.start("symbol")
    if token["braket"]:
        qubit = source.index(token["virtual"] or token["physical"], offset)
        return on_qubit(token["braket"].upper(), qubit)
    wire = token["index"] or token["subscript"] or token["item"] or token["wire"]
    if letters in (None, "I", "Identity") and (not wire or _IDENTITY_WIRES.fullmatch(wire)):
        return IDENTITY
    if letters in ("I", "Identity"):
        source.unexpected(token.start("wire"), "the identity's wires")
    if len(letters) > 1 or not wire:
        source.fail(
            f"`{token['symbol'][:30]}` does not say which qubit each letter acts on, and tools "
            "differ on the order: write `Z0 Z1`, or Qiskit's `SparsePauliOp(...)`",
            offset,
        )
    return on_qubit(letters, wires.qubit(wire, offset))
