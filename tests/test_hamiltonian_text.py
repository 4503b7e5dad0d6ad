import json
import random
import re
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from metamorphq_ci.model.hamiltonian import letter_at, pauli_text
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.precision import EXACT, Precision
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.hamiltonian import read_hamiltonian
from metamorphq_ci.readers.hamiltonian.fast_lane import read_plain_sum
from metamorphq_ci.readers.hamiltonian.formula import read_any_form

SITE = Site("/h.txt", 10)


def read(text, labels=(), **limits):
    return read_hamiltonian(text, SITE, Limits(**limits), dict(labels))


def terms(text, **options):
    return {pauli_text(pauli): weight for pauli, weight in read(text, **options).terms.items()}


def cirq_json(weights, qubit="LineQubit"):
    items = [
        [
            [
                [{"cirq_type": qubit, "x": int(op[1:])}, {"cirq_type": f"_Pauli{op[0]}"}]
                for op in word.split()
            ],
            {"cirq_type": "complex", "real": weight.real, "imag": weight.imag},
        ]
        for word, weight in weights.items()
    ]
    return json.dumps({"cirq_type": "PauliSum", "items": items})


def test_cirqs_saved_form():
    assert terms(cirq_json({"": 2, "Y3": -0.5})) == {"I": 2, "Y3": -0.5}
    with pytest.raises(InputError, match="not Hermitian"):
        read(cirq_json({"Z0": -1j}))
    with pytest.raises(InputError, match="line, grid or named qubits"):
        read(cirq_json({"Z0": 1}, "LineQid"))


@pytest.mark.parametrize(
    ("label", "kind", "fields"),
    [
        ("q(4)", "LineQubit", {"x": 4}),
        ("q(3, -1)", "GridQubit", {"row": 3, "col": -1}),
        ("left", "NamedQubit", {"name": "left"}),
    ],
)
def test_cirqs_qubits_go_by_their_labels(label, kind, fields):
    made = f"cirq.{kind}({','.join(map(repr, fields.values()))})"
    factor = [{"cirq_type": kind, **fields}, {"cirq_type": "_PauliZ"}]
    for text in (
        f"1.000*Z({label})",
        f"cirq.Z({made}) * cirq.I({made})",
        f"cirq.PauliSum(cirq.LinearDict({{frozenset({{({made}, cirq.Z)}}): (1+0j)}}))",
        json.dumps({"cirq_type": "PauliSum", "items": [[[factor], 1.0]]}),
    ):
        assert terms(text, labels={"q(1)": 0, label: 1}) == {"Z1": 1}
        with pytest.raises(InputError, match=re.escape(f"`{label}` is not a qubit's number")):
            read(text, labels={"q(1)": 0})


def test_wide_terms_count_as_several_when_multiplied_out():
    def product(first):
        return "".join(f"(Z{qubit} + X{qubit})" for qubit in range(first, first + 10))

    assert len(read(product(0), terms=1024).terms) == 1024
    with pytest.raises(InputError, match="too many terms"):
        read(product(19_000), terms=1024)


def test_every_tools_printed_form(shared_cases):
    for case in shared_cases("hamiltonians.jsonl"):
        expected = {word or "I": weight for weight, word in case["terms"]}
        rounding = 10 ** -read(case["text"]).precision.decimals / 2
        assert terms(case["text"]) == pytest.approx(expected, abs=rounding), case["id"]


@pytest.mark.parametrize(
    "text",
    [
        "0.5 * Z0 Z1 - X2",
        "0.5 Z0 Z1 − X2",
        "0.5Z0Z1-X2",
        ".5*Z0*Z1 + -1*X2",
        "H = Z_0 Z_{1} / 2 - X[2]",
        "1/2 Z0 ⊗ Z1 - X2",
        "5e-1 · Z(0) @ Z(1) - PauliX(2)",
        "0.5 * qml.PauliZ(wires=[0]) @ qml.Z(wires=1) - qml.PauliX(np.int64(2))",
        "  (0.5) [Z0 Z1]\n+ (-1) [X2]",
        "(0.5+0j) [Z0 Z1]\n(-1+0j) [X2]",
        "# couplings\n0.5 Z0 Z1  # the edge\r\n\r\n-1 X2\r\n",
        "-X2\nZ0 Z1 / 2",
        "0.5 *\n  Z0 Z1 -\n  X2",
        "0.5 * z($0) @ z($1) @ i($2) - x($2)",
        "([tensor(0.5, requires_grad=True), np.float64(-1)], [Z(0) @ I([3, 4]) @ Z(1), X(2)])",
        "H = qml.dot(\n coeffs=[1/2, -1,],  # weights\n ops=[\n Z(0)\n @ Z(1),\n X(2),\n],\n)",
        "0.500*Z(q(0))*Z(q(1))-1.000*X(q(2))",
        "0.5*cirq.Z(cirq.LineQubit(0))*cirq.Z.on(cirq.LineQubit(1)) - cirq.X(LineQubit(2))",
        "cirq.PauliSum(cirq.LinearDict({frozenset({(cirq.LineQubit(1), cirq.Z), "
        "(cirq.LineQubit(0), cirq.Z)}): (0.5+0j), frozenset({(cirq.LineQubit(2), cirq.X)}): -1}))",
        "SparsePauliOp(['IZZ', 'XII'],\n coeffs=[ 0.5+0.j, -1. +0.j])",
        "SparsePauliOp(['IZZ', '-XII'], np.array([0.5, 1]))",
        "H = SparsePauliOp.from_list([('IZZ', 0.5), ('XII', -1),])",
        "SparsePauliOp.from_sparse_list([('ZZ', (0, 1), 0.5), ('X', [2], -1)], num_qubits=3)",
        "[('ZZ', [np.int64(1), 0], np.complex128(0.5+1e-17j)), ('X', [2], np.float64(-1.0))]",
        "cost_op = SparsePauliOp.from_list([('IZZ', 0.5), ('XII', -1)])",
        "[(Pauli('IZZ'), np.complex128(0.5+0j)), (Pauli('XII'), np.complex128(-1+0j))]",
        "<SparseObservable with 2 terms on 3 qubits: (0.5+0j)(Z_1 Z_0) + (-1+0j)(X_2)>\n",
        "{((0, 'Z'), (1, 'Z')): 0.5, ((2, 'X'),): (-1+0j)}",
        cirq_json({"Z0 Z1": 0.5, "X2": -1}),
        '{"IZZ": 0.25, "XII": "(-1-0j)", "IZZ": 0.25}',
    ],
)
def test_ways_to_write_one_hamiltonian(text):
    assert terms(text) == {"Z0 Z1": 0.5, "X2": -1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5*(Z0 Z1 - 1)", {"Z0 Z1": 0.5, "I": -0.5}),
        ("(1 - Z0 Z1)/2", {"Z0 Z1": -0.5, "I": 0.5}),
        ("-2.5", {"I": -2.5}),
        ("-(Z0 + Z1)^2", {"I": -2, "Z0 Z1": -2}),
        ("Z(0) + 2.0 * Z(0)", {"Z0": 3}),
        ("Z(0) @ Z(0)", {"I": 1}),
        ("1j X0 Y0", {"Z0": -1}),
        ("X0 Y0 + Y0 X0", {"Z0": 0}),
        ("I + I() + I([0, 1]) + Identity(wires=['a']) + I3 + 2 []", {"I": 7}),
        ("SparsePauliOp('XY')", {"Y0 X1": 1}),
    ],
)
def test_algebra(text, expected):
    assert terms(text) == expected


def test_a_zero_term_names_its_qubit_and_the_identity_names_none():
    assert read("0.0 * Z(4) + 3.0 * I(7)").qubits == read("0 Z4 + I7").qubits == [4]


def test_wire_labels():
    labels = {"a": 1, "b b": 2, "1": 0}
    assert terms("Z('a') @ X(\"b b\") @ Y(1)", labels=labels) == {"Y0 Z1 X2": 1}
    assert terms("Z(1)", labels=labels) == {"Z0": 1}


@pytest.mark.parametrize(
    ("text", "precision"),
    [
        ("0.1250 * Z(0) + 12.5 * Z(1)", Precision(4, 4)),
        ("0.171*Z(q(0)) # was 0.17128", Precision(3, 3)),
        ("[('Z', (0.25+1.234e-17j))]", Precision(2, 2)),
        ("Z0 / 3", EXACT),
    ],
)
def test_precision_is_that_of_the_coefficients(text, precision):
    assert read(text).precision == precision


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (" # nothing\n", 10, "empty"),
        ("[]", 10, "empty"),
        ("SparsePauliOp([])", 10, "empty"),
        ("Z0 +\n0.5j Z1 +\nZ2", 11, "not Hermitian: Z1"),
        ("X(0) @ Y(0)", 10, "not Hermitian: Z0"),
        ("[('Z', 1),\n ('X', 1+0.001j)]", 11, "not Hermitian: X0"),
        ("nan * Z(0)", 10, "not a finite number"),
        ('{"Z": NaN}', 10, "not a finite number"),
        ("1e999 * Z(0)", 10, "too large"),
        ("1e200 * 1e200 * Z0", 10, "too large"),
        ("Z0 +\n... + Z9", 11, "left out"),
        ("SparsePauliOp(['Z', 'X'],\n coeffs=[1., ..., 2.])", 11, "left out"),
        ("Z0\n0,5 * Z1", 11, "decimals with a point"),
        ("[('Z', 0,5)]", 10, "(label, coefficient)"),
        ("0.5 * ZZI", 10, "which qubit"),
        ("Z + X", 10, "which qubit"),
        ("[(0.5, 'ZI')]", 10, "(label, coefficient)"),
        ("['ZI', 'IZ']", 10, "(label, coefficient)"),
        ("[('ZI', 1), ('Z', 1)]", 10, "but the first has 2"),
        ("[('ZQ', 1)]", 10, "not a label"),
        ("[('ZZ', [0, 0], 1)]", 10, "all different"),
        ("SparsePauliOp(['Z', 'X'], coeffs=[1])", 10, "2 labels have 1"),
        ("qml.Hamiltonian([0,5], [Z(0)])", 10, "1 operators have 2"),
        ("Z0 Z1 + Z1\nZ2", 11, "new term or more of the last"),
        ("0.5 Z0 0.3 Z1", 10, "found `0.3 Z1`"),
        ("Z0 +\n", 10, "the text ends"),
        ("Z0 +\n2 (Z1 +\nZ2", 11, "never closed"),
        ("Z('a')", 10, "`a` is not a qubit"),
        ("Z(-1)", 10, "`-1` is not a qubit"),
        ("Z(q(0, 1))", 10, "is not a qubit"),
        ("I(Z0)", 10, "the identity's wires"),
        ("1 / Z0", 10, "only a number can divide"),
        ("Z0 / 0", 10, "division by zero"),
        ("Z0 ^ Z1", 10, "a power must be a number"),
        ("J * Z0", 10, "found `J * Z0`"),
        ("Z(20000)", 10, "limits.qubits"),
        pytest.param("Z" + "9" * 5000, 10, "limits.qubits", id="long index"),
        pytest.param("(" * 5000 + "Z0", 10, "limits.nesting", id="deep formula"),
        pytest.param("[" * 5000 + "'Z'", 10, "limits.nesting", id="deep list"),
    ],
)
def test_bad_text_is_refused_at_its_line(text, line, cause):
    with pytest.raises(InputError, match=re.escape(cause)) as caught:
        read(text)
    assert caught.value.site.line == line


@pytest.mark.parametrize(
    "text",
    [
        " + ".join(f"Z({q})" for q in range(11)),
        "".join(f"(1 + Z{q})" for q in range(200)),
        str([("Z", [q], 1) for q in range(11)]),
    ],
    ids=["sum", "product", "list"],
)
def test_too_many_terms(text):
    with pytest.raises(InputError, match=r"limits\.terms"):
        read(text, terms=10)


def test_products_agree_with_matrices():
    letters = {"I": np.eye(2), "X": np.eye(2)[::-1], "Z": np.diag([1, -1])}
    letters["Y"] = np.array([[0, -1j], [1j, 0]])

    def matrix(word):
        return reduce(np.kron, [letters[letter] for letter in word])

    rng = random.Random(1)
    for _ in range(100):
        words = ["".join(rng.choices("IXYZ", k=3)) for _ in range(3)]
        factors = [f"({' '.join(f'{p}{q}' for q, p in enumerate(word))})" for word in words]
        found = read(f"(1+2j) {' '.join(factors)} + (1-2j) {' '.join(factors[::-1])}")
        product = (1 + 2j) * reduce(np.matmul, map(matrix, words))
        total = sum(
            weight * matrix([letter_at(pauli, q) for q in range(3)])
            for pauli, weight in found.terms.items()
        )
        assert np.allclose(total, product + product.conj().T)


@pytest.mark.parametrize(
    "clean",
    [
        "0.50 * (Z(0) @ Y(1)) + -1.25e-1 * X(2) + Z(0) @ Z(3)\n+ 3.0 * I(0) + 2 * I",
        "-Z0 Y1 - 1.25e-1 * X2 I3 + Z10 Z3\n- 3.0 + 2 * I - X0 + 0.5",
    ],
)
def test_the_fast_lane_agrees_with_the_parser_on_damaged_text(clean):
    rng = random.Random(2)
    taken = 0
    for _ in range(3000):
        text = rng.choice([clean, f"(\n {clean}\n)"])
        for _ in range(rng.randrange(3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice("()+-*@ \n03.e_#IZ") + text[at + rng.randrange(2) :]
        if plain := read_plain_sum(text, Limits()):
            taken += 1
            assert plain == read_any_form(text, SITE, Limits(), {}), text
    assert taken > 1000


def test_the_manuals_table_of_forms():
    manual = (Path(__file__).parents[1] / "docs/hamiltonians.md").read_text(encoding="utf-8")
    forms = re.findall(r"\| `([^`]+)` \|$", manual, re.MULTILINE)
    assert [terms(text) for text in forms] == [{"Z0 Z1": 0.5, "X2": -1}] * 17
