"""`check` and `rules`, through the real command."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import jsonschema
import pytest
from support import ROOT, checked, command, program, write_case

from metamorphq_ci import __version__
from metamorphq_ci.rules.registry import LAWS

EXAMPLE = ROOT / "example-repo"
GOOD = program(2, "ry(a) q[0]; ry(b) q[1]; cx q[0], q[1]", "a b")
SPEC = {"hamiltonian": "Z0 Z1 + Z0", "ansatz": "hea", "ground-energy": -2.0}


def test_the_example_passes_and_each_broken_file_trips_its_rule():
    code, circuits = checked(EXAMPLE, "--strict")
    assert (code, sorted(circuits)) == (0, ["h2", "ising_hea", "maxcut", "spin_glass"])
    code, circuits = checked(EXAMPLE, "broken")
    rules = [[finding["rule"] for finding in circuit["findings"]] for circuit in circuits.values()]
    assert (code, rules) == (1, [[info.id] for info in LAWS])


def test_the_getting_started_page(tmp_path):
    page = (ROOT / "docs/getting-started.md").read_text(encoding="utf-8")
    block = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    (tmp_path / "maxcut.qasm").write_text(block["qasm"])
    (tmp_path / "maxcut.metamorphq.toml").write_text(block["toml"])
    assert command("init", "maxcut.qasm", cwd=tmp_path).returncode == 0
    (tmp_path / "maxcut.qasm").write_text(block["qasm"].replace("1.5 * gamma", "0.75 * gamma"))
    done = command("check", cwd=tmp_path)
    assert (done.returncode, done.stdout[: len(block["text"])]) == (1, block["text"])


@pytest.mark.parametrize(
    ("sidecar", "line", "cause"),
    [
        ('ansatz = "hea"\nground_enrgy = 1', 2, "did you mean `ground-energy`?"),
        ('ansatz = "hea"\nlayers = = 1', 2, "not valid TOML"),
        ('ansatz = "vqe"', 1, 'must be "qaoa" or "hea" or "custom"'),
        ("entanglers = true", 1, "a whole number"),
        ("ground-energy = nan", 1, "a number"),
        ("initial-state = 10", 1, "bits in quotes"),
        ('initial-state = "101"', 1, "has 3 bits"),
        ('\nhamiltonian-file = "gone.txt"', 2, "gone.txt does not exist"),
        ('hamiltonian-file = "../outside.txt"', 1, "outside the repository"),
        ('hamiltonian = "Z0 Z5"', 1, "names qubit 5"),
        ('hamiltonian = "Z0"\nhamiltonian-file = "h.txt"', 2, "not both"),
        ('hamiltonian = "Z0 Z1"\nlayout = [1, 1]', 2, "two qubits in one place"),
        ("spin = 0", 1, "needs `spin-order"),
        ("parameters = {c = 1}", 1, "no parameter `c`"),
        ('symmetries = ["X0 + X1"]', 1, "one Pauli string"),
        ('ignore = ["L13"]', 1, "`L13` is not a rule"),
    ],
)
def test_a_bad_spec_names_its_line_and_hides_no_other_file(tmp_path, sidecar, line, cause):
    write_case(tmp_path, "bad", GOOD, None)
    (tmp_path / "bad.metamorphq.toml").write_text(sidecar)
    write_case(tmp_path, "wrong", GOOD, SPEC | {"entanglers": 0})
    code, circuits = checked(tmp_path)
    (finding,) = circuits["bad"]["findings"]
    assert (code, finding["rule"], finding["location"]["line"]) == (2, "input", line)
    assert finding["location"]["path"] == "bad.metamorphq.toml"
    assert cause in finding["message"]
    assert circuits["wrong"]["findings"][0]["rule"] == "L1"


def test_the_places_of_a_spec_add_up_must_agree_and_beat_the_settings(tmp_path):
    (tmp_path / "metamorphq.toml").write_text('[[claims]]\nfiles = "*.qasm"\nentanglers = 7\n')
    block = "// /// metamorphq\n// entanglers = 1\n//\n// ground-energy = -2.0\n// ///\n"
    write_case(tmp_path, "agrees", block + GOOD, SPEC)
    write_case(tmp_path, "differs", block + GOOD, SPEC | {"entanglers": 2})
    write_case(tmp_path, "shared", GOOD, SPEC)
    write_case(tmp_path, "unclosed", block.removesuffix("// ///\n") + GOOD, None)
    _, circuits = checked(tmp_path)
    messages = {name: [f["message"] for f in c["findings"]] for name, c in circuits.items()}
    assert messages == {
        "agrees": [],
        "differs": ["`entanglers` disagrees with differs.metamorphq.toml, line 4"],
        "shared": ["the circuit has 1 multi-qubit gate, not 7"],
        "unclosed": ["this metamorphq block is not closed with `// ///`"],
    }


TELEPORT = "OPENQASM 3.0; qubit[2] q; bit c; h q[0]; c = measure q[0]; if (c) x q[1];"


@pytest.mark.parametrize(
    ("text", "spec", "status", "plain", "strict"),
    [
        (GOOD, SPEC, "checked", 0, 0),
        (GOOD, None, "checked", 0, 1),
        (GOOD.replace("(b)", "(a)"), SPEC, "checked", 0, 1),
        (GOOD, {"layers": 2}, "checked", 0, 1),
        (GOOD, SPEC | {"entanglers": 2}, "checked", 1, 1),
        (GOOD, SPEC | {"entanglers": 2, "ignore": ["structure"]}, "checked", 0, 0),
        (TELEPORT, None, "not checked", 0, 1),
        (TELEPORT, SPEC, "unreadable", 2, 2),
        (GOOD + "ry(", None, "unreadable", 2, 2),
    ],
)
def test_exit_codes(tmp_path, text, spec, status, plain, strict):
    write_case(tmp_path, "c", text, spec)
    code, circuits = checked(tmp_path)
    assert (circuits["c"]["status"], code, checked(tmp_path, "--strict")[0]) == (
        status,
        plain,
        strict,
    )


def test_select_and_ignore(tmp_path):
    write_case(tmp_path, "c", GOOD, SPEC | {"entanglers": 2})
    assert list(checked(tmp_path, "--select", "l6, L3")[1]["c"]["verdicts"]) == ["L3", "L6"]
    code, circuits = checked(tmp_path, "--ignore", "L1")
    assert (code, circuits["c"]["ignored"]) == (0, ["L1"])
    typo = command("check", "--select", "L99", cwd=tmp_path)
    assert (typo.returncode, typo.stdout) == (2, "")
    assert "`L99` is not a rule" in typo.stderr


def test_a_spec_without_a_circuit_is_an_error_and_runs_nothing(tmp_path):
    (tmp_path / "renamed.metamorphq.toml").write_text("entanglers = 1")
    (tmp_path / "script.metamorphq.toml").write_text("entanglers = 1")
    (tmp_path / "script.py").write_text("open('ran', 'w')")
    code, circuits = checked(tmp_path)
    assert (code, [circuit["status"] for circuit in circuits.values()]) == (2, ["unreadable"] * 2)
    assert not (tmp_path / "ran").exists()


def test_files_as_windows_saves_them(tmp_path):
    faulty = (EXAMPLE / "broken/l01_structure.qasm").read_text() + "// café\n"
    (tmp_path / "clean.qasm").write_text(faulty, encoding="utf-8")
    (tmp_path / "with space.QASM").write_text(faulty, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "ansi.qasm").write_text(faulty, encoding="cp1252")
    (tmp_path / "wide.qasm").write_text(faulty, encoding="utf-16")
    _, circuits = checked(tmp_path)
    assert "save it as UTF-8" in circuits.pop("wide")["findings"][0]["message"]
    assert [c["findings"][0]["location"]["line"] for c in circuits.values()] == [18] * 3


def test_sarif_is_written_beside_any_format_also_when_the_settings_are_bad(tmp_path, shared_data):
    schema = json.loads((shared_data / "sarif-schema-2.1.0.json").read_text(encoding="utf-8"))
    (tmp_path / "metamorphq.toml").write_text("strikt = true")
    for folder, paths, code, results in [(EXAMPLE, ["broken"], 1, 12), (tmp_path, [], 2, 1)]:
        done = command("check", *paths, "--sarif", tmp_path / "out/r.sarif", cwd=folder)
        log = json.loads((tmp_path / "out/r.sarif").read_text(encoding="utf-8"))
        jsonschema.validate(log, schema)
        assert (done.returncode, len(log["runs"][0]["results"])) == (code, results)
        assert done.stdout.startswith("error[")


def many_circuits(folder, count, gates=1):
    for index in range(count):
        text = GOOD + "cx q[0], q[1];\n" * (gates - 1 + index % 2)
        write_case(folder, f"c{index:03}", text, SPEC | {"entanglers": 1})


def test_the_output_does_not_depend_on_the_number_of_jobs(tmp_path):
    many_circuits(tmp_path, 120)
    one, two = (command("check", "--jobs", jobs, cwd=tmp_path).stdout for jobs in (1, 2))
    assert one == two
    assert one.count("error[L1") == 60


@pytest.mark.skipif(sys.platform != "linux", reason="looks for the workers in /proc")
def test_ctrl_c_leaves_no_worker_behind(tmp_path):
    many_circuits(tmp_path, 40, gates=100_000)
    argv = [sys.executable, "-m", "metamorphq_ci", "check", "--jobs", "2"]
    with subprocess.Popen(
        argv,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and len(os.listdir(f"/proc/{process.pid}/task")) < 3:
            time.sleep(0.01)  # the pool's threads start once its workers have
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate()[1].strip(), process.returncode) == ("Interrupted.", 130)
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_colour_is_for_terminals_and_yields_to_no_color():
    def is_coloured(**variables):
        plain = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "FORCE_COLOR")}
        return "\x1b[" in command("check", "broken", cwd=EXAMPLE, env=plain | variables).stdout

    assert not is_coloured()
    assert is_coloured(FORCE_COLOR="1")
    assert not is_coloured(FORCE_COLOR="1", NO_COLOR="1")


def test_rules_version_and_schema(tmp_path):
    assert command("--version", cwd=tmp_path).stdout == f"metamorphq {__version__}\n"
    assert all(
        info.summary in command("rules", cwd=tmp_path).stdout for info in LAWS[:1] + LAWS[-1:]
    )
    assert LAWS[6].manual in command("rules", "cost-layer", cwd=tmp_path).stdout
    assert command("rules", "L99", cwd=tmp_path).returncode == 2
    schema = jsonschema.Draft202012Validator(
        json.loads(command("rules", "--schema", cwd=tmp_path).stdout)
    )
    assert schema.is_valid(SPEC | {"couplings": [[0, 1]], "initial-state": "01"})
    assert not any(map(schema.is_valid, [{"ansats": "hea"}, {"couplings": [[0]]}, {"layers": -1}]))
