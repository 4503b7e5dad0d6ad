"""`metamorphq_ci.check`."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import SparsePauliOp
from support import ROOT, program, write_case

import metamorphq_ci
from metamorphq_ci import check

SPEC = {"ansatz": "qaoa", "hamiltonian": "Z0 Z1 + 0.5 * Z0"}
GOOD = program(2, "h q; rzz(2*g) q[0], q[1]; rz(g) q[0]; rx(2*b) q", "g b")
BAD = GOOD.replace("rz(g) q[0]", "rz(g) q[1]")
MODULE = """import pennylane as qml

def build_circuit(wires):
    def ansatz(t):
        qml.RY(t, wires - 1)
    return ansatz
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_text_that_holds():
    result = check(qasm=GOOD, spec=SPEC)
    assert (result.ok, bool(result), result.exit_code, result.findings) == (True, True, 0, [])
    assert result.verdicts["L7"] == "holds"
    assert json.loads(result.render("json"))["counts"]["errors"] == 0


@pytest.mark.parametrize("text", [BAD, "\ufeff" + BAD.replace("\n", "\r\n")])
def test_a_fault_prints_as_the_report(text):
    result = check(qasm=text, spec=SPEC)
    assert (result.ok, bool(result), result.exit_code) == (False, False, 1)
    assert [(f.rule, f.site.line) for f in result.findings] == [("L7", 4)]
    assert str(result) == repr(result)
    assert "<qasm>:4" in str(result)
    assert "4 | rz(g) q[1];\n" in str(result)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"qasm": "qubit[2 q;"}, "<qasm>:1"),
        ({"qasm": GOOD, "spec": {"ansatz": "qaoa", "layer": 1}}, "2 | layer = 1"),
        ({"qasm": GOOD, "spec": {"layers": object()}}, "`layers` cannot be"),
        ({"qasm": GOOD, "spec": {"hamiltonian": object()}}, "<spec>:1"),
        ({"qasm": GOOD, "spec": {"hamiltonian-file": "none.txt"}}, "does not exist"),
    ],
)
def test_bad_input_is_a_result(arguments, cause):
    result = check(**arguments)
    assert result.exit_code == 2
    assert cause in str(result)


def test_a_wrong_call_raises():
    with pytest.raises(TypeError, match="needs a path"):
        check(qasm=None)
    with pytest.raises(TypeError, match="qasm="):
        check(GOOD)
    with pytest.raises(ValueError, match="L77"):
        check(qasm=GOOD, select=["L77"])


def test_what_was_not_checked_is_not_ok(folder):
    assert not check(folder).ok
    assert not check(qasm=program(1, "h q[0]; bit c = measure q[0]; if (c) x q[0]")).ok
    assert not check(None).ok
    assert check("missing.qasm").exit_code == 2


def test_options():
    assert check(qasm=BAD, spec=SPEC, select="L1, initial-state").verdicts.keys() == {"L1", "L3"}
    assert "L7" not in check(qasm=BAD, spec=SPEC, ignore=["L7"]).verdicts
    assert check(qasm=GOOD).ok
    assert not check(qasm=GOOD, strict=True).ok


def test_live_values_beside_text():
    spec = {
        "hamiltonian": SparsePauliOp(["ZZ", "IZ"], [1, 0.5]),
        "ground_energy": np.float64(-1.5),
        "rotations": ("x", "z"),
        "objective": lambda x: -4 * x[0] * x[1] + 3 * x[0] + 2 * x[1],
        "sense": "max",
    }
    result = check(qasm=GOOD, spec=spec)
    assert [result.verdicts[rule] for rule in ("L1", "L6", "L11")] == ["holds"] * 3


def test_circuits_in_memory(folder):
    gamma, beta = Parameter("g"), Parameter("b")
    right = QuantumCircuit(2)
    right.h([0, 1])
    right.rzz(2 * gamma, 0, 1)
    right.rz(gamma, 0)
    right.rx(beta, [0, 1])

    def wrong(g, b):
        qml.Hadamard(0)
        qml.IsingZZ(g, [0, 1])

    (folder / "h.txt").write_text(SPEC["hamiltonian"])
    result = check(right, wrong, spec={"ansatz": "qaoa", "hamiltonian-file": "h.txt"})
    assert [c.outcomes["L3"].verdict for c in result.circuits] == ["holds", "violated"]
    assert result.verdicts["L3"] == "violated"
    assert "ZeroDivisionError" in str(check(lambda: 1 / 0))


def test_paths_get_their_settings_and_the_spec_adds_to_them(folder):
    write_case(folder, "good", GOOD, SPEC)
    write_case(folder, "bad", BAD, SPEC)
    assert check("good.qasm").ok
    assert check(folder).exit_code == 1
    assert check("good.qasm", spec={"layers": 2}).exit_code == 1
    assert "disagrees" in str(check("good.qasm", spec={"ansatz": "hea"}))
    (folder / "metamorphq.toml").write_text('exclude = ["bad.qasm"]')
    assert check(folder).ok


def test_a_module_with_a_spec_from_the_caller(folder):
    (folder / "circuit.py").write_text(MODULE)
    spec = {"arguments": {"wires": 2}, "hamiltonian": qml.Z(1), "initial_energy": 1}
    assert check("circuit.py", spec=spec).verdicts["L4"] == "holds"


def test_text_starts_no_process_and_scans_no_folder(monkeypatch):
    check(qasm=GOOD, spec=SPEC)
    for owner, name in ((subprocess, "Popen"), (os, "scandir"), (os, "listdir")):
        monkeypatch.delattr(owner, name)
    assert check(qasm=GOOD, spec=SPEC).ok


def test_the_package_imports_nothing_until_asked():
    code = "import sys, metamorphq_ci; print([m for m in sys.modules if 'metamorphq_ci.' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
    assert not hasattr(metamorphq_ci, "chek")


def test_the_documented_examples(folder):
    (folder / "circuits").mkdir()
    write_case(folder / "circuits", "good", GOOD, SPEC)
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        names = {}
        exec(example, names)
        for name in [name for name in names if name.startswith("test_")]:
            names[name]()
