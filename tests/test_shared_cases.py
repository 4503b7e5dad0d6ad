"""The real command on circuits that other tools and language models wrote."""

import json
import re

import pytest
from support import check, checked, command, findings, load, write_case

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.rules.l10_stated_energy import stated_energy
from metamorphq_ci.rules.subject import Subject


def run(folder, cases, spec=lambda case: case.get("spec")):
    for case in cases:
        write_case(folder, case["id"], case["qasm"], spec(case))
    return checked(folder)


def of_level(circuit, level):
    return [finding for finding in circuit["findings"] if finding["level"] == level]


def share(items):
    items = list(items)
    return sum(map(bool, items)) / len(items)


def only_hamiltonian(case):
    return {key: value for key, value in case["spec"].items() if key == "hamiltonian"}


def test_agentq_passes_with_its_published_energies(shared_cases, tmp_path):
    cases = shared_cases("agentq.jsonl")
    code, circuits = run(tmp_path, cases, lambda c: c["spec"] | {"energy": c["published_energy"]})
    assert (code, len(circuits)) == (0, 407)
    assert all(circuit["verdicts"]["L10"]["verdict"] == "holds" for circuit in circuits.values())
    assert share(of_level(circuit, "warning") for circuit in circuits.values()) <= 0.04


def test_mutants_are_caught_at_their_line(shared_cases, tmp_path):
    cases = shared_cases("agentq-mutants.jsonl.gz")
    code, circuits = run(tmp_path, cases)
    assert code == 1  # a crash would be 2, and must not count as a catch
    errors = {name: of_level(circuit, "error") for name, circuit in circuits.items()}
    warned = {name: {f["message"] for f in of_level(c, "warning")} for name, c in circuits.items()}
    mutants = [case for case in cases if case["operator"]]
    assert not any(errors[case["instance"]] for case in cases)
    assert all(len(found) <= 1 for found in errors.values())
    assert share(errors[m["id"]] for m in mutants) >= 0.83
    assert (
        share(errors[m["id"]] or warned[m["id"]] - warned[m["instance"]] for m in mutants) >= 0.88
    )

    located = (
        mutant["line"] in [where["line"] for where in places if where["path"].endswith(".qasm")]
        for mutant in mutants
        if mutant["line"] and mutant["spec"]["ansatz"] == "qaoa"
        for error in errors[mutant["id"]]
        for places in [[e["location"] for e in (error, *error["evidence"]) if e["location"]]]
    )
    assert share(located) >= 0.8


def test_the_spec_that_init_writes_catches_more(shared_cases, tmp_path):
    cases = shared_cases("agentq-mutants.jsonl.gz")
    run(tmp_path, [case for case in cases if not case["operator"]], only_hamiltonian)
    assert command("init", ".", cwd=tmp_path).returncode == 0
    mutants = [case for case in cases if case["operator"]]
    for mutant in mutants:
        written = (
            (tmp_path / f"{mutant['instance']}.metamorphq.toml").read_text().partition("\n")[2]
        )
        own = f"hamiltonian = {json.dumps(mutant['spec']['hamiltonian'])}\n"
        (tmp_path / f"{mutant['id']}.metamorphq.toml").write_text(own + written)
    code, circuits = run(tmp_path, mutants, lambda _: None)
    assert code == 1
    assert not any(circuits[mutant["instance"]]["blocks"] for mutant in mutants)
    assert share(circuits[mutant["id"]]["blocks"] for mutant in mutants) >= 0.93


@pytest.mark.parametrize("name", ["agentq.jsonl", "exports.jsonl"])
@pytest.mark.parametrize(
    "spec", [only_hamiltonian, lambda case: case["spec"]], ids=["bare", "given"]
)
def test_correct_circuits_pass_before_and_after_init(shared_cases, tmp_path, name, spec):
    before = run(tmp_path, shared_cases(name), spec)
    assert command("init", ".", cwd=tmp_path).returncode == 0
    for code, circuits in (before, checked(tmp_path)):
        assert code == 0
        assert share(of_level(circuit, "warning") for circuit in circuits.values()) <= 0.04
        unchecked = [name for name, circuit in circuits.items() if circuit["status"] != "checked"]
        assert unchecked == ["openqasm-spec-vqe"] * (name == "exports.jsonl")


def test_exports_give_their_frameworks_energies(shared_cases):
    for case in shared_cases("exports.jsonl"):
        for probe in case["probe"] or ():
            loaded = load(case["qasm"], **only_hamiltonian(case), parameters=probe["params"])
            tolerance = 1e-4 if "precision4" in case["id"] else 1e-6
            found = stated_energy(Subject(loaded, Limits()))
            assert found == pytest.approx(probe["energy"], abs=tolerance), case["id"]


@pytest.mark.parametrize("shift", [0.05, -0.05])
def test_a_moved_energy_is_blocked(shared_cases, shift):
    for case in shared_cases("exports.jsonl"):
        if "energy" in case["spec"]:
            result = check(
                case["qasm"], **case["spec"] | {"energy": case["spec"]["energy"] + shift}
            )
            assert [error.rule for error in findings(result, "error")] == ["L10"], case["id"]


def test_every_change_to_a_term_is_blocked_by_l7(shared_cases):
    tried = 0
    for case in shared_cases("exports.jsonl"):
        spec = case["spec"]
        if not case["symbolic"] or spec.get("ansatz") != "qaoa" or "mixer" in spec:
            continue
        claims = {"ansatz": "qaoa", "multi_angle": spec.get("multi-angle", False)}
        terms = [term for term in spec["hamiltonian"].split(" + ") if "Z" in term]
        qubits = sorted(set(re.findall(r"Z\(\d+\)", spec["hamiltonian"])))
        changed = [[*terms, f"0.37 * {' @ '.join(qubits[:4])}"]]
        for index in range(0, len(terms), len(terms) // 12 + 1):
            rest = terms[:index] + terms[index + 1 :]
            changed += [rest] + [[*rest, f"1.1 * ({terms[index]})"]] * (not claims["multi_angle"])
        assert (
            check(case["qasm"], **claims, **only_hamiltonian(case)).outcomes["L7"].verdict
            == "holds"
        )
        for variant in changed:
            result = check(case["qasm"], **claims, hamiltonian=" + ".join(variant))
            assert [error.rule for error in findings(result, "error")] == ["L7"], case["id"]
            tried += 1
    assert tried > 200


def test_heavy_hex_gets_an_exact_ground_energy(shared_cases):
    (case,) = (c for c in shared_cases("exports.jsonl") if "heavyhex156" in c["id"])
    refuted = check(case["qasm"], **case["spec"], ground_energy=0.0).outcomes["L6"]
    lowest = float(re.search(r"is (\S+),", refuted.reason)[1])
    assert (
        check(case["qasm"], **case["spec"], ground_energy=lowest).outcomes["L6"].verdict == "holds"
    )


def test_faulty_exports_are_blocked(shared_cases, tmp_path):
    code, circuits = run(tmp_path, shared_cases("faulty-exports.jsonl"))
    rules = [[error["rule"] for error in of_level(c, "error")] for c in circuits.values()]
    assert (code, sorted(rules)) == (2, [["L10"]] * 5 + [["input"]] * 3)


def test_language_models_circuits_are_refused_exactly_where_qiskit_refuses(shared_cases, tmp_path):
    cases = shared_cases("llm-circuits.jsonl")
    _, circuits = run(tmp_path, cases)
    for case in cases:
        circuit = circuits[case["id"]]
        assert (circuit["status"] == "unreadable") == bool(case["qiskit_error"]), case["id"]
        assert circuit["blocks"] == bool(case["qiskit_error"])
