"""A circuit's result depends neither on the other paths of a run nor on their faults."""

import json

import pytest
from click.testing import CliRunner
from scratch_repository import Scratch
from support import program

from metamorphq_ci import check
from metamorphq_ci.cli import metamorphq

CIRCUIT = program(2, "ry(a) q[0]; ry(b) q[1]; cx q[0], q[1]", "a b")
FILES = {
    "README.md": "",
    "plain/a.qasm": CIRCUIT,
    "strict/metamorphq.toml": "strict = true",
    "strict/a.qasm": CIRCUIT,
    "lax/metamorphq.toml": "ignore = ['L1']",
    "lax/a.qasm": CIRCUIT,
    "lax/a.metamorphq.toml": "entanglers = 5",
    "small/metamorphq.toml": "limits.qubits = 1",
    "small/a.qasm": CIRCUIT,
    "small/a.metamorphq.toml": "entanglers = 1",
    "typo/metamorphq.toml": "select = ['L99']",
    "typo/a.qasm": CIRCUIT,
}
BLOCKS = {"lax": False, "plain": False, "small": True, "strict": True, "typo": True}


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    scratch = Scratch(tmp_path, monkeypatch)
    scratch.write(FILES)
    scratch.commit_all()
    return scratch


def blocked(*arguments):
    done = CliRunner().invoke(metamorphq, ["check", "--format=json", *arguments])
    circuits = json.loads(done.stdout)["circuits"]
    return {circuit["path"].removesuffix("/a.qasm"): circuit["blocks"] for circuit in circuits}


@pytest.mark.parametrize("options", [[], ["--changed", "README.md"], ["--base=HEAD"]])
def test_each_circuit_has_the_settings_of_its_own_folder(options):
    assert blocked(*options, *(f"{folder}/a.qasm" for folder in BLOCKS)) == BLOCKS
    for folder, blocks in BLOCKS.items():
        assert blocked(*options, f"{folder}/a.qasm") == {folder: blocks}


def test_a_strict_folder_blocks_at_the_line_that_says_so(repository):
    repository.write({"other/metamorphq.toml": "strict = true", "other/a.qasm": CIRCUIT})
    assert "--> strict/metamorphq.toml:1" in str(check("other", "plain", "strict"))
    assert "Blocked by --strict" in str(check("strict"))
    assert check("plain", "lax", spec={"entanglers": 5}).exit_code == 1
    assert check("lax", spec={"entanglers": 5}).exit_code == 0


@pytest.mark.parametrize("options", [[], ["--base=HEAD"]])
@pytest.mark.parametrize("typo", ["x.qasm", "x.py", "x.metamorphq.toml", "folder", "../x.qasm"])
def test_a_missing_path_blocks_and_hides_no_other_result(options, typo):
    assert blocked(*options, typo, "plain") == {typo: True, "plain": False}
    result = check(typo, "plain", spec={"entanglers": 1})
    assert (result.exit_code, result.verdicts["L1"]) == (2, "holds")
