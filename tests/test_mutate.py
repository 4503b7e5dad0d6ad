"""`metamorphq mutate`: its operators, what it counts, and what it advises."""

import json
import re
from math import pi

import pytest
from support import ALL_RULES, check, command, load, program, violated, write_case

from metamorphq_ci.authoring.proposals import propose
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.mutation.operators import OPERATORS, mutants_of
from metamorphq_ci.mutation.scoring import Standing, kills_by_rule, run_trial, score_of
from metamorphq_ci.rules.subject import Subject

HAMILTONIAN = "Z0 Z1 + 0.5 * Z1 Z2 - 0.25 * Z0"
GATES = "ry(0.3) q[0]; ry(0.7) q[1]; ry(1.1) q[2]; cx q[0], q[1]; cx q[1], q[2]; "
GATES += "ry(0.2) q[0]; ry(0.5) q[1]; ry(0.9) q[2]"
HEA = program(3, GATES)
WEAK = {"hamiltonian": HAMILTONIAN, "angles": "variational"}
STRONG = WEAK | {"ansatz": "hea", "rotations": ["y"], "entanglers": 2, "ground_energy": -1.75}

MODULE = """\
import pennylane as qml

METAMORPHQ = {"ansatz": "hea", "rotations": ["y"], "parameter-shape": [2]}


@qml.qnode(qml.device("default.qubit"))
def build_circuit(angles):
    qml.RY(angles[0], "a")
    qml.RY(angles[1], "b")
    return qml.expval(qml.Z("a") @ qml.Z("b") + 0.5 * qml.Z("b"))
"""


def mutants(qasm, operator, **spec):
    drawn = mutants_of(Subject(load(qasm, **spec), Limits()), 0, 40)
    return [mutant for mutant in drawn if mutant.operator == operator]


def fates(qasm, operator=None, rules=ALL_RULES, **spec):
    trial = run_trial(load(qasm, **spec), Limits(), rules, 0, 8)
    assert trial.standing is Standing.SCORED
    return [fate for fate in trial.fates if operator in (None, fate.operator)]


def mutate(folder, *arguments):
    done = command("mutate", "--format", "json", *arguments, cwd=folder)
    return done.returncode, json.loads(done.stdout)


def test_gate_type_swaps_axes_and_only_the_initialising_hadamard():
    qasm = program(2, "h q[0]; x q[1]; rz(a) q[0]; h q[0]; ry(a) q[1]; rx(a) q[1]", "a")
    swaps = {
        (mutant.site.line, mutant.case.circuit.gates[mutant.site.line - 2].name)
        for mutant in mutants(qasm, "gate_type")
    }
    assert swaps == {(2, "x"), (3, "h"), (4, "ry"), (6, "rz")}


def test_qubit_index_keeps_a_gates_qubits_apart_and_off_idle_ones():
    found = mutants(program(9, "cx q[0], q[1]; h q[2]"), "qubit_index")
    moved = {mutant.case.circuit.gates[mutant.site.line - 2].qubits for mutant in found}
    assert moved == {(2, 1), (0, 2), (0,), (1,)}


def test_an_extra_gate_comes_before_the_final_measurements():
    qasm = program(2, "bit[2] c; ry(0.3) q[0]; ry(0.4) q[1]; c = measure q")
    found = mutants(qasm, "extra_gate")
    assert len(found) == 4
    assert not any(Subject(mutant.case, Limits()).reuse for mutant in found)


def test_a_corrupted_variational_angle_is_an_offset_and_no_retraining():
    assert not violated(check(HEA.replace("0.3", f"{0.3 + pi / 4}"), **STRONG))
    found = fates(HEA, "param_corrupt", **STRONG)
    assert len(found) == 6
    assert all("L3" in fate.killers for fate in found)


def test_a_corrupted_fixed_angle_is_another_number():
    [mutant] = mutants(program(1, "ry(0.5) q[0]"), "param_corrupt", angles="fixed")
    assert mutant.case.circuit.gates[0].angles == (0.5 + pi / 4,)


def test_a_mutant_of_a_bound_file_is_judged_as_its_text_would_be():
    found = fates(HEA, "gate_type", **STRONG)
    assert len(found) == 6
    for fate in found:
        lines = HEA.split("\n")
        lines[fate.site.line - 1] = lines[fate.site.line - 1].replace("ry", "rz")
        assert set(fate.killers) == violated(check("\n".join(lines), **STRONG)) != set()


def test_equivalent_mutants_do_not_count():
    qasm = program(2, "ry(a) q[0]; ry(b) q[1]; rz(c) q[1]", "a b c")
    found = fates(qasm, hamiltonian="Z0 + 0 * Z0 Z1 + Z1")
    dropped = {fate.change for fate in found if fate.equivalent}
    assert "rz on qubit 1 got pi/4 added to its angle" in dropped
    assert "the coefficient of Z0 Z1 became 0" in dropped
    assert "ry on qubit 1 got pi/4 added to its angle" not in dropped
    score = score_of(found)
    assert score.killed + score.survived == len(found) - score.equivalent


def test_with_no_hamiltonian_a_mutant_counts_if_it_changes_the_state():
    found = fates(program(2, "ry(a) q[0]; ry(b) q[1]", "a b"), rotations=["y"])
    assert {fate.operator for fate in found} == set(OPERATORS) - {"ham_sign"}
    # After the first rotation, qubit 1 is still |0> and controls nothing.
    assert [fate.change for fate in found if fate.equivalent] == [
        "cx on qubits 1 and 0 added after ry on qubit 0"
    ]


def test_the_keys_that_are_advised_do_kill_the_survivor():
    proposed = propose(Subject(load(HEA, **WEAK), Limits()))
    values = {claim.key: claim.value for claim in proposed.claims}
    survivors = [fate for fate in fates(HEA, **WEAK) if fate.survived]
    assert all(fate.remedy for fate in survivors)
    remedies = {fate.remedy for fate in survivors} - {("energy",)}
    assert {("entanglers",), ("couplings",)} < remedies
    for keys in remedies:
        stronger = fates(HEA, **WEAK, **{key: values[key] for key in keys})
        killed = {fate[:3] for fate in stronger if fate.killers}
        assert {fate[:3] for fate in survivors if fate.remedy == keys} <= killed


@pytest.mark.parametrize(
    ("qasm", "keys"),
    [(HEA, ("energy",)), (program(3, GATES.replace("0.3", "a"), "a"), ("energy", "parameters"))],
)
def test_energy_is_the_last_resort(qasm, keys):
    found = fates(qasm, "ham_sign", {"L10"}, hamiltonian=HAMILTONIAN)
    assert {fate.remedy for fate in found} == {keys}


def test_no_key_is_advised_whose_rule_is_switched_off():
    found = fates(HEA, "extra_gate", {"L6"}, **STRONG)
    assert score_of(found).survived > 0
    assert not any(fate.killers or fate.remedy for fate in found)


def test_a_rule_that_is_switched_off_withholds_no_advice():
    near_miss = program(3, "h q[0]; h q[1]; rzz(a) q[0], q[1]; rzz(a) q[1], q[2]; rx(b) q", "a b")
    spec = {"hamiltonian": "Z0 Z1 + Z1 Z2"}
    assert propose(Subject(load(near_miss, **spec), Limits())).withheld
    found = fates(near_miss, "extra_gate", {"L1"}, **spec)
    assert {fate.remedy for fate in found if fate.survived} == {("entanglers",)}


def test_a_warning_kills_nothing_but_is_reported():
    warned = [fate for fate in fates(HEA, "qubit_index", **STRONG) if fate.warners]
    assert warned
    assert all(fate.survived for fate in warned)


def test_a_unique_kill_has_no_second_killer():
    [fate, *_] = fates(HEA, **STRONG)
    killers = [("L10", "L3"), ("L3",), ()]
    kills = kills_by_rule(fate._replace(killers=rules) for rules in killers)
    assert list(kills.items()) == [("L3", (2, 1)), ("L10", (1, 0))]


def test_the_command_is_repeatable_and_changes_no_file(tmp_path):
    for name in "abc":
        write_case(tmp_path, name, HEA, STRONG)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, first = mutate(tmp_path, ".", "--jobs", 1)
    assert (code, first) == mutate(tmp_path, ".", "--jobs", 2)
    assert code == 0
    assert first["operators"]["gate_type"]["score"] == 100
    assert mutate(tmp_path, "b.qasm")[1]["circuits"] == first["circuits"][1:2]
    assert mutate(tmp_path, ".", "--seed", 1)[1]["circuits"] != first["circuits"]
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_min_score_gates_on_the_projects_rules(tmp_path):
    write_case(tmp_path, "a", HEA, STRONG)
    assert command("mutate", ".", "--min-score", 60, cwd=tmp_path).returncode == 0
    (tmp_path / "metamorphq.toml").write_text('ignore = ["L1", "L3", "L4"]\n')
    done = command("mutate", ".", "--min-score", 60, cwd=tmp_path)
    assert done.returncode == 1
    assert "short of the required 60%" in done.stdout
    assert "survived[gate_type]: ry on qubit 0 became rz\n  --> a.qasm:2\n" in done.stdout
    lines = [int(line) for line in re.findall(r"--> a\.qasm:(\d+)", done.stdout)]
    assert lines == sorted(lines)


def test_min_score_passes_neither_nan_nor_an_empty_folder(tmp_path):
    done = command("mutate", ".", "--min-score", "nan", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--min-score must be a number" in done.stderr
    done = command("mutate", ".", "--min-score", 0, cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout == "No score, short of the required 0%: no circuits found\n"


@pytest.mark.parametrize(
    ("qasm", "spec", "status", "code"),
    [
        (HEA, STRONG | {"entanglers": 5}, "already fails", 1),
        (HEA, None, "no spec", 0),
        (HEA + "ry(", STRONG, "unreadable", 2),
    ],
)
def test_a_circuit_that_does_not_pass_a_spec_never_scores(tmp_path, qasm, spec, status, code):
    write_case(tmp_path, "a", qasm, spec)
    found, report = mutate(tmp_path, ".")
    assert (found, report["score"], report["circuits"][0]["status"]) == (code, None, status)
    gated = command("mutate", ".", "--min-score", 0, cwd=tmp_path)
    assert gated.returncode == max(code, 1)
    assert f"{status}: a.qasm: " in gated.stdout


def test_a_python_circuit_is_mutated_at_its_own_lines(tmp_path):
    (tmp_path / "ansatz.py").write_text(MODULE)
    code, report = mutate(tmp_path, "ansatz.py")
    swaps = [m for m in report["circuits"][0]["mutants"] if m["operator"] == "gate_type"]
    assert code == 0
    assert {(mutant["line"], mutant["killed_by"][0]) for mutant in swaps} == {(8, "L1"), (9, "L1")}
    assert report["operators"]["ham_sign"]["survived"] == 2
