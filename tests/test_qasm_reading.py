import math
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import load

from metamorphq_ci.model.angle import Affine, Point
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, UnsupportedError
from metamorphq_ci.readers.qasm import read_qasm

ROOT = Path(__file__).parent.resolve()
HEAD = "OPENQASM 3.0; qubit[4] q; bit[4] c;\n"


def read(text, root=ROOT, **stated):
    return read_qasm(text, root / "circuit.qasm", Project(root), stated)


def listing(text, root=ROOT):
    return " ".join(
        gate.name + "".join(f"({a:g})" for a in gate.angles) + "".join(map(str, gate.qubits))
        for gate in read(text, root).gates
    )


@pytest.mark.parametrize(
    ("body", "gates"),
    [
        ("h q[1:2]; x q[-1]; y q[3:-2:0]; z q[{2, 0}];", "h1 h2 x3 y3 y1 z2 z0"),
        ("qubit r; cx r, q[:1];", "cx40 cx41"),
        ("let a = q[2:3] ++ q[0]; x a[2]; cx a[0:1], q[0:1];", "x0 cx20 cx31"),
        ("const int n = 2; for int i in [0:n-1] { cx q[i], q[i+1]; }", "cx01 cx12"),
        ("for int i in [0:3] { if (i == 1) continue; if (i > 2) break; h q[i]; }", "h0 h2"),
        ("int i = 0; while (i < 2) { rz(i) q[i]; i += 1; }", "rz(0)0 rz(1)1"),
        (
            "float a = 1; rz(a) q[0];\na = 2;\nrz(a) q[0];\na = 3;\nrz(a) q[0];",
            "rz(1)0 rz(2)0 rz(3)0",
        ),
        ("switch (2) { case 1 { x q[0]; } case 2, 3 { y q[0]; } default { z q[0]; } }", "y0"),
        (
            "array[float, 2, 2] w = {{1, 2}, {3, 4}}; w[0][1] = 7; rx(w[1, 0] + w[0][1]) q[0];",
            "rx(10)0",
        ),
        (
            "def f(float a, qubit[2] r) -> int { rx(a/2) r[1]; return 3; } x q[f(1, q[1:2])];",
            "rx(0.5)2 x3",
        ),
        ("def f(readonly array[int, #dim=1] a) { x q[sizeof(a)]; } array[int, 2] b; f(b);", "x2"),
        ('bit[3] b = "011"; for int i in [0:2] if (b[i]) x q[i];', "x0 x1"),
        ("gate h a { x a; } h q[0];", "x0"),
        ("gate g(t) a { for int i in [1:2] { rz(t/i) a; } } g(1) q[1];", "rz(1)1 rz(0.5)1"),
        ("gate g a, b { s a; cx a, b; } inv @ g q[0], q[1];", "inv@cx01 inv@s0"),
        ("gate g a { s a; h a; } negctrl @ pow(2) @ g q[1], q[0];", "negctrl@s10 negctrl@h10 " * 2),
        (
            "pow(0.5) @ x q[0]; gphase(1); gphase(2) q; ctrl @ gphase(3) q[1];",
            "pow(0.5)@x0 gphase(1) gphase(2) ctrl@gphase(3)1",
        ),
        (
            "reset q; barrier; delay[9ns] q; box { h q[0]; }\n#pragma a; b\n@note c\nx q[0];",
            "h0 x0",
        ),
        ("inv @ pow(0.5) @ ctrl @ h q[0], q[1];", "ctrl@inv@pow(0.5)@h01"),
        ("pow(-0.5) @ prx(6, 9) q[0];", "pow(-0.5)@prx(6)(9)0"),
        ("/* x q; */ rz(-2**2) q[0]; // x q;\nend; x q;", "rz(-4)0"),
        ("qubit[0] none; bit[0] empty; qubit r; h none; x r;", "x4"),
        ("#pragma braket result expectation z(q[0])\nh q[0];", "h0"),
        ("extern f(); defcal g $0 { play(a); } gate k a { g a; } h q[0];", "h0"),
    ],
)
def test_version_3(body, gates):
    assert listing(HEAD + body) == gates.strip()


def test_version_2_has_its_own_arithmetic_and_keywords():
    text = """OPENQASM 2.0; qreg input[2]; creg bit[1]; opaque delay(t) a;
    gate box(angle) in { rz(angle*2^2 + ln(1)) in; }
    ; box(1/2) input[1]; delay(5) input[0]; gphase(1) ; if(bit==1) x input[0];"""
    assert listing(text) == "rz(2)1 gphase(1)"


INITIALIZE = "gate initialize(p) a, b { reset a; reset b; x b; }"


@pytest.mark.parametrize(
    ("body", "gates"),
    [
        ("opaque delay_14(t) a; delay_14(5.0) q[0]; x q[0];", "x0"),
        ("gate delay_14(t) a { z a; } delay_14(5.0) q[0];", "z0"),
        ("id q[0], q[1]; id q[2];", "id2"),
        ("gate global_phase(p0) {\n}\nglobal_phase(0.5) ; x q[0];", "x0"),
        (INITIALIZE + "h q[0]; initialize(2) q[1], q[2];", "h0 x2"),
        ("rx(sign(-3)) q[0]; ry(sign(0) + conj(2)) q[0];", "rx(-1)0 ry(2)0"),
    ],
)
def test_what_exporters_write_beyond_the_grammar(body, gates):
    assert listing("OPENQASM 2.0; qreg q[3];" + body) == gates


def test_inputs_and_expressions_that_are_not_affine():
    circuit = read(
        HEAD + "input float b;\ninput array[float, 2] t;\nrz(2.5*b) q[0]; rz(t[1]/2 - 1) q[0];"
        "rz(b*t[0]) q[0]; rz(3*t[0]*b) q[0]; rz(log(b)) q[0];",
        b=2.0,
    )
    assert [p.name for p in circuit.parameters] == ["b", "t[0]", "t[1]", "b*t[0]", "log(b)"]
    expected = [Affine({0: 2.5}), Affine({2: 0.5}, -1), Affine({3: 1}), Affine({3: 3})]
    assert [gate.angles[0] for gate in circuit.gates[:4]] == expected
    assert circuit.parameters[3].sources == (0, 1)
    assert circuit.parameters[4].values[Point.STATED] == math.log(2)
    assert math.isnan(circuit.parameters[4].values[Point.ZERO])
    assert not circuit.bound


def test_sites_measurements_and_precision():
    circuit = read("// 0.123456\ngate g a {\n  rx(0.25) a;\n}\n h $5; g $2 ;\nmeasure $5;")
    first, second = (gate.site for gate in circuit.gates)
    assert [first[1:4], second[1:4], second.caller[1:4]] == [(5, 2, 6), (3, 3, 13), (5, 8, 12)]
    assert (second.inside, circuit.width, circuit.precision.decimals) == ("g", 6, 2)
    assert [measurement[:2] for measurement in circuit.measurements] == [(5, 2)]


@pytest.mark.parametrize(
    ("body", "gates", "noted"),
    [
        ("rz(1/2) q[0];", "rz(0)0", True),
        ("rz(4/2) q[3/2];", "rz(2)1", False),
        ("rz(3^2) q[0];", "rz(1)0", True),
        ("pow(3^1) @ x q[0];", "pow(2)@x0", True),
        ("x q[3^2];", "x1", False),
        ("pow(1/2) @ x q[0];", "pow(0.5)@x0", True),
        ("ctrl @ U(1, 2, 3) q[0], q[1];", "ctrl@U(1)(2)(3)01", True),
        ("angle a = -pi; rz(a) q[0];", "rz(3.14159)0", True),
    ],
)
def test_ambiguities(body, gates, noted):
    assert listing(HEAD + body) == gates
    assert [site.line for site, _ in read(HEAD + body).ambiguities] == [2] * noted


def doubling(first, step, last):
    return first + "".join(step.format(n + 1, n) for n in range(60)) + last


TWELVE = "".join(f"r[{i}], " for i in range(12))
INVALID = [
    ("cx q[0], q[4];", "out of range", 10),
    ("cx q[0], q[0];", "same qubit twice", 1),
    ("cx q[0:1], q[1:3];", "differ in size", 1),
    ("cnto q[0], q[1];", "did you mean `cnot`", 1),
    ("rx q[0];", "takes 1 angle", 1),
    ("cx q[0];", "acts on 2 qubits", 1),
    ("rx(theta) q[0];", "not declared", 4),
    ("qubit q;", "already declared", 7),
    ("rx(1e999) q[0];", "not a finite", 1),
    ("rx(1/0) q[0];", "division by zero", 1),
    ("h q[0]\nh q[1];", "`;` is missing", 6),
    ("h q[0] ? 1;", "unexpected character", 8),
    ("gate g a { h a;", "never closed", 1),
    ("/* h q;", "never closed", 1),
    ("break;", "outside a loop", 1),
    ("gate g a { g a; }", "calls itself", 12),
    ("gate g a { h q[0]; }", "only on its own arguments", 14),
    ("let r = q[3]; gate g a { cx a, r; }", "only on its own arguments", None),
    ("gate g a { reset a; }", "cannot reset", 12),
    ("gate initialize a { x a; reset a; }", "cannot reset", 26),
    ("delay_14(5.0) q[0];", "unknown gate", 1),
    ("id q[0], q[4];", "out of range", 10),
    ("rx(0.6+0.8j) q[0];", "must be real", 11),
    ("h q[2:1];", "holds no qubits", 1),
    ("input float[2] t; rx(t[0]) q[0];", "one number", 22),
    ("let t = 0.5;", "`let` names qubits", 1),
    ("rx(pi^2) q[0];", "a power is written", None),
    ("rx(PI) q[0];", "did you mean `pi`", 4),
    ("RY(1) q[0];", "did you mean `ry`", 1),
    ('include "stdgates.inc"\nh q[0];', "`;` is missing", None),
    ("for i in [0:3] { h q[i]; }", "variable needs a type", 5),
    ("for (int i = 0; i < 4; i++) { }", "a loop is written", 5),
    ("for int i in range(4) { }", "a range is written", None),
    ("const n = 2;", "constant needs a type", 7),
    ("qubit r[2];", "size follows the type", 8),
    ("cx q[0] q[1];", "a comma goes between", 9),
    ("rx(2pi) q[0];", "product needs", 5),
    ("h q; # all", "a comment starts with", 6),
    ("```", "Markdown fence", 1),
    ("c[4] = measure q[0];", "out of range", 1),
    ("measure q[4] -> c[0];", "out of range", 9),
    ("cx " + "q[0]," * 200_000 + "?", "limit is 500,000 characters", 1),
    ("qubit[9000] r; for int i in [0:10**6] { barrier r; }", "limits.gates", 16),
    ("qubit[9000] r; for int i in [0:10**6] { reset r; }", "limits.gates", 16),
    ("qubit[9000] r; for int i in [0:10**4] { ctrl(12) @ x " + TWELVE + "q[0]; }", "gates", 16),
    ("qubit[1000000000] r;", "limits.qubits", 1),
    ("bit[1000000000] r;", "limits.terms", 1),
    ("for int i in [0:10**12] { }", "limits.gates", 1),
    ("for int i in [0:10**6] { for int j in [0:10**6] { } }", "limits.gates", 26),
    ("qubit[9000] r; for int i in [0:10**6] { h r; }", "limits.gates", 16),
    ("while (true) { }", "limits.gates", 1),
    ("def f() { f(); } f();", "limits.nesting", 11),
    ("rx(9**9**9) q[0];", "too large", 1),
    ("rx(" + "(" * 9999 + "1" + ")" * 9999 + ") q[0];", "limits.nesting", 67),
    ("rx(" + "-" * 99999 + "1) q[0];", "limits.nesting", 67),
    ("pow(10**12) @ h q[0];", "limits.gates", 1),
    (
        doubling("gate g0 a { }", "gate g{0} a {{ g{1} a; g{1} a; }}", "g60 q;"),
        "limits.gates",
        None,
    ),
    (doubling("def f0() { }", "def f{0}() {{ f{1}(); f{1}(); }}", "f60();"), "limits.gates", None),
]


@pytest.mark.parametrize(("body", "cause", "column"), INVALID, ids=[c[0][:30] for c in INVALID])
def test_invalid(body, cause, column):
    with pytest.raises(InputError, match=cause) as caught:
        read(HEAD + body)
    assert caught.type is InputError
    assert caught.value.site.line == 2
    assert column in (None, caught.value.site.column)


@pytest.mark.parametrize(
    "body",
    [
        "c = measure q; if (c[0]) x q[1];",
        "c[0] = measure q[0]; if (c == 1) x q[1];",
        "h q[0]; reset q;",
        INITIALIZE + "h q[0]; initialize(2) q[0], q[1];",
        INITIALIZE + "inv @ initialize(2) q[0], q[1];",
        "extern f() -> float; rx(f()) q[0];",
        "defcal g $0 { } g q[0];",
        'include "absent.inc"; g q[0];',
        "input float t; if (t > 0) x q[0];",
        "input int n; x q[n];",
        "pow(0.5) @ U(1, 2, 3) q[0];",
        "pow(0.5) @ prx(7, 1) q[0];",
        "input float t; pow(0.5) @ rx(t) q[0];",
        "pow(0.5) @ rx(7) q[0];",
        "h $0;",
        "#pragma braket unitary([[0, 1], [1, 0]]) q[0]",
        "pragma braket noise bit_flip(0.1) q[0]",
        "c[0] = measure q[0]; measure q[1] -> c[1]; if (c[1]) x q[1];",
        "rx(c[0]) q[1]; c[0] = measure q[0]; rx(c[0]) q[1];",
        "x q[c[0]]; c[0] = measure q[1]; x q[c[0]];",
    ],
)
def test_unsupported(body):
    with pytest.raises(UnsupportedError) as caught:
        read(HEAD + body)
    assert caught.value.site.line == 2


def test_prose_before_the_header_is_named():
    with pytest.raises(InputError, match="only comments may stand before") as caught:
        read("Here is the circuit for the graph:\n" + HEAD)
    assert caught.value.site.line == 1


def test_a_long_comment_makes_no_statement_too_long():
    assert listing(HEAD + "// a remark\n" * 100_000 + "h q[1];") == "h1"


def test_an_integer_input_takes_its_value_from_the_spec():
    text = HEAD + "input uint n; input float t; for int i in [1:n] rx(t) q[i];"
    assert [gate.qubits for gate in load(text, parameters={"n": 2}).circuit.gates] == [(1,), (2,)]
    for parameters, cause in [({"n": 1.5}, "is an integer"), ({"n": 1, "m": 1}, "it has t, n")]:
        with pytest.raises(InputError, match=cause):
            load(text, parameters=parameters)


def test_a_hamiltonian_names_qubits_as_cirqs_comment_does():
    def qubits(names, hamiltonian, **spec):
        text = f'OPENQASM 2.0;\ninclude "qelib1.inc";\n\n// Qubits: [{names}]\nqreg q[3];'
        return load(text, hamiltonian=hamiltonian, **spec).spec.hamiltonian.qubits

    assert qubits("q(0, 1), q(2, -1), left", "Z(q(2, -1))*Z(left)") == [1, 2]
    assert qubits("q(1), q(2), q(7)", "Z(q(1))*Z(q(2))") == [0, 1]
    assert qubits("q(1), q(2), q(7)", "Z(1) @ Z(2)") == [1, 2]
    assert qubits("q(1), q(2), q(7)", "Z(q(1))", layout=[2, 0, 1]) == [1]
    with pytest.raises(InputError, match="not a qubit's number"):
        qubits("q(0, 0), q(0, 1)", "Z(q(0, 1))")


def test_includes(tmp_path):
    root = tmp_path.resolve() / "repository"
    (root / "lib").mkdir(parents=True)
    (root / "lib/a.inc").write_text('include "b.inc";')
    (root / "lib/b.inc").write_text("gate g a { x a; }")
    (root / "loop.inc").write_text('include "loop.inc";')
    (tmp_path / "outside.inc").write_text("")
    [gate] = read(HEAD + 'include "lib/a.inc"; g q[1];', root).gates
    assert (gate.name, Path(gate.site.path).name) == ("x", "b.inc")
    for name, cause in [("loop.inc", "includes itself"), ("../outside.inc", "outside the repo")]:
        with pytest.raises(InputError, match=cause):
            read(f'include "{name}";', root)


def test_a_file_of_comments_is_an_empty_circuit():
    assert read("// nothing\n").gates == []


def first_faulty_line(case):
    """The line that Qiskit names, or else the first with an index past its register's size."""
    if named := re.search(r'"(\d+),\d+:', case["qiskit_error"]):
        return int(named[1])
    code = re.sub("//.*", "", case["qasm"])
    sizes = {name: int(size) for size, name in re.findall(r"bit\[(\d+)\] (\w+);", code)}
    uses = re.finditer(r"(\w+)\[(\d+)\]", code)
    fault = next(use for use in uses if int(use[2]) >= sizes.get(use[1], math.inf))
    return code.count("\n", 0, fault.start()) + 1


def test_language_models_circuits_are_read_or_refused_at_the_faulty_line(shared_cases):
    cases = shared_cases("llm-circuits.jsonl")
    assert sum(bool(case["qiskit_error"]) for case in cases) == 25
    for case in cases:
        if case["qiskit_error"]:
            with pytest.raises(InputError, match=r"out of range|unknown gate") as caught:
                read(case["qasm"])
            assert caught.value.site.line == first_faulty_line(case), case["id"]
        else:
            assert read(case["qasm"]).gates


def test_exports_do_not_import_the_reference_parser(shared_data):
    script = """
import json, pathlib, sys
from metamorphq_ci.model.project import Project
from metamorphq_ci.readers.qasm import read_qasm
for name in ("agentq", "exports"):
    for line in open(f"{sys.argv[1]}/{name}.jsonl", encoding="utf-8"):
        case = json.loads(line)
        if case["id"] != "openqasm-spec-vqe":
            read_qasm(case["qasm"], pathlib.Path("a.qasm"), Project(pathlib.Path()), {})
print("openqasm3" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script, shared_data], text=True)
    assert output.strip() == "False"


def test_the_specifications_vqe_is_unsupported(shared_cases):
    [case] = [c for c in shared_cases("exports.jsonl") if c["id"] == "openqasm-spec-vqe"]
    with pytest.raises(UnsupportedError, match="extern"):
        read(case["qasm"])
