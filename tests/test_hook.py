"""The real pre-commit, run by git, on the hooks that the project publishes."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml
from scratch_repository import Scratch

MANIFEST = Path(__file__).parents[1] / ".pre-commit-hooks.yaml"
CIRCUIT = """\
OPENQASM 3.0;
include "stdgates.inc";
input float gamma;
input float beta;
qubit[2] q;
h q;
cx q[0], q[1];
rz(2 * gamma) q[1];
cx q[0], q[1];
rx(2 * beta) q;
"""
SPEC = 'ansatz = "qaoa"\nhamiltonian-file = "h.txt"\nground-energy = -1.0\n'


def hooks():
    return {hook["id"]: hook for hook in yaml.safe_load(MANIFEST.read_text(encoding="utf-8"))}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (tmp_path / "repository").mkdir()
    scratch = Scratch(tmp_path / "repository", monkeypatch)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    config = {"repos": [{"repo": "local", "hooks": [hooks()["metamorphq-system"]]}]}
    scratch.write(
        {
            ".pre-commit-config.yaml": yaml.safe_dump(config),
            "max cut/é.qasm": CIRCUIT,
            "max cut/é.metamorphq.toml": SPEC,
            "max cut/h.txt": "Z0 Z1",
        }
    )
    scratch.commit_all()
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True)
    return scratch


def commit(repository, files, folder="."):
    repository.write(files)
    return repository.git("-C", folder, "commit", "--all", "--message", "change", check=False)


def test_the_hooks_differ_only_in_their_environment():
    first, second = hooks().values()
    assert {key for key in first | second if first[key] != second[key]} == {
        "id",
        "description",
        "language",
    }


def test_a_fault_is_blocked_until_it_is_repaired(repository):
    faulty = commit(repository, {"max cut/é.qasm": CIRCUIT.replace("h q;", "h q[0];")})
    assert faulty.returncode == 1
    assert "error[L3" in faulty.stdout

    stale = commit(repository, {"max cut/é.qasm": CIRCUIT, "max cut/h.txt": "2 Z0 Z1"})
    assert stale.returncode == 1
    assert "error[L6" in stale.stdout

    repaired = commit(repository, {"max cut/é.metamorphq.toml": SPEC.replace("-1.0", "-2.0")})
    assert repaired.returncode == 0, repaired.stdout


@pytest.mark.parametrize("folder", [".", "../linked"])
def test_a_commit_that_only_deletes_the_hamiltonian_is_blocked(repository, folder):
    repository.git("worktree", "add", "../linked")
    os.remove(f"{folder}/max cut/h.txt")
    result = commit(repository, {}, folder)
    assert result.returncode == 1
    assert "h.txt does not exist" in result.stdout


def test_a_commit_that_only_moves_a_submodule_is_blocked(repository):
    def commit_hamiltonian(terms):
        repository.write({"max cut/data/terms.txt": terms})
        for step in ("init", "add .", "commit -m terms"):
            repository.git("-C", "max cut/data", *step.split())

    commit_hamiltonian("Z0 Z1")
    repository.write({"max cut/é.metamorphq.toml": SPEC.replace("h.txt", "data/terms.txt")})
    repository.commit_all()
    commit_hamiltonian("2 Z0 Z1")
    result = commit(repository, {})
    assert result.returncode == 1
    assert "error[L6" in result.stdout


def test_a_passing_hook_shows_what_it_did_not_check(repository):
    teleport = 'include "stdgates.inc";\nqubit[2] q;\nbit c = measure q[0];\nif (c) x q[1];\n'
    repository.write({"teleport.qasm": teleport})
    repository.git("add", "teleport.qasm")
    result = commit(repository, {})
    assert result.returncode == 0, result.stdout
    assert "not checked" in result.stdout
