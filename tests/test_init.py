"""`metamorphq init`, through the real command."""

import os
import tomllib

import pytest
from support import checked, command, program, write_case
from test_rules import COST, MIXER, PLUS, QAOA_FAULTS, RING, bound, qaoa

from metamorphq_ci.authoring.proposals import Proposal
from metamorphq_ci.authoring.sidecar import add_claims


def init(folder, text, spec=None):
    write_case(folder, "c", text, spec)
    done, sidecar = command("init", ".", cwd=folder), folder / "c.metamorphq.toml"
    return done, tomllib.loads(sidecar.read_text(encoding="utf-8-sig")) if sidecar.exists() else {}


def test_qaoa_gets_every_claim_and_a_second_run_adds_none(tmp_path):
    done, claims = init(tmp_path, bound(qaoa()), {"hamiltonian": RING})
    assert claims == {
        "hamiltonian": RING,
        "angles": "variational",
        "ansatz": "qaoa",
        "initial-energy": 0.0,
        "layers": 2,
        "rotations": ["x", "z"],
        "entanglers": 8,
        "couplings": "ring",
        "ground-energy": pytest.approx(-2.8),
        "ground-state": claims["ground-state"],
    }
    assert (done.returncode, checked(tmp_path, "--strict")[0]) == (0, 0)
    assert "no new claim" in command("init", ".", cwd=tmp_path).stdout


def test_the_claims_survive_retraining(tmp_path):
    init(tmp_path, bound(qaoa()), {"hamiltonian": RING})
    write_case(tmp_path, "c", bound(qaoa(), g=-0.2, b=1.3, g2=0.05, b2=0), None)
    assert checked(tmp_path, "--strict")[0] == 0


def test_a_compiled_circuit_gets_no_claim_about_its_gates(tmp_path):
    text = qaoa().replace("h q[0]", "rz(pi/2) q[0]; sx q[0]; rz(pi/2) q[0]")
    _, claims = init(tmp_path, text, {"hamiltonian": RING})
    assert claims["layers"] == 2
    assert not claims.keys() & {"entanglers", "couplings", "rotations", "energy"}


@pytest.mark.parametrize("fault", ["half an angle", "dropped edge", "X for H", "wrong mixer angle"])
def test_a_near_miss_is_reported_and_not_enshrined(tmp_path, fault):
    rule, old, new, _, _ = QAOA_FAULTS[fault]
    text = qaoa().replace(old.rstrip(";"), new or "id q[0]")
    done, claims = init(tmp_path, text, {"hamiltonian": RING})
    assert (done.returncode, claims) == (0, {"hamiltonian": RING})
    assert f"warning[{rule} " in done.stdout


@pytest.mark.parametrize(
    "body",
    [
        COST + MIXER,
        PLUS + COST,
        PLUS + COST + MIXER.replace("rx", "ry"),
        PLUS + "h q[1];" + COST + MIXER,
        PLUS + COST + MIXER.replace("b) q[2]", "b + 0.3) q[2]"),
    ],
)
def test_a_wrong_start_or_mixer_is_not_enshrined(tmp_path, body):
    done, claims = init(tmp_path, qaoa(body), {"hamiltonian": RING})
    assert (done.returncode, claims) == (0, {"hamiltonian": RING})
    assert "otherwise QAOA" in done.stdout


def test_a_trained_circuit_that_happens_to_rest_in_a_sector_conserves_nothing(tmp_path):
    _, claims = init(tmp_path, program(2, "ry(0.7) q[0]; ry(3.14159265) q[1]; cx q[0], q[1]"))
    assert "particles" not in claims


def test_two_qubits_that_are_turned_differently_are_no_hea(tmp_path):
    text = program(2, "rx(0.3) q; cx q[0], q[1]; rx(0.4) q[0]")
    assert "ansatz" not in init(tmp_path, text, {"hamiltonian": "Z0 Z1"})[1]
    assert checked(tmp_path, "--strict")[0] == 0


def test_with_no_hamiltonian_it_says_how_to_add_one(tmp_path):
    done, claims = init(tmp_path, program(3, "x q[0]; xy(a) q[0], q[1]; xy(b) q[1], q[2]", "a b"))
    assert (claims["initial-state"], claims["particles"]) == ("100", 1)
    assert "hamiltonian-file" in done.stdout


def test_a_false_claim_is_reported_and_left_alone(tmp_path):
    done, claims = init(tmp_path, qaoa(), {"entanglers": 1})
    assert (done.returncode, claims) == (1, {"entanglers": 1})


@pytest.mark.parametrize(
    "old",
    [
        b"",
        b'# mine\nansatz = "hea"  # no final newline',
        b"\xef\xbb\xbf#:schema s.json\r\n# caf\xe9\r\n[parameters]\r\na = 0.0 # tuned\r\n",
    ],
)
def test_every_byte_of_a_sidecar_is_kept(tmp_path, old):
    sidecar = tmp_path / "c.metamorphq.toml"
    sidecar.write_bytes(old)
    write_case(tmp_path, "c", program(1, "ry(a) q", "a"), None)
    assert command("init", "c.qasm", cwd=tmp_path).returncode == 0
    new = sidecar.read_bytes()
    remaining = iter(new.splitlines())
    assert all(line in remaining for line in old.splitlines())
    assert tomllib.loads(new.decode("utf-8-sig", errors="replace"))["rotations"] == ["y"]
    assert new.count(b"\r\n") == (new.count(b"\n") if b"\r" in old else 0)


def test_an_interrupted_write_loses_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    sidecar = tmp_path / "c.metamorphq.toml"
    sidecar.write_text("layers = 1\n")
    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        add_claims(sidecar, [Proposal("entanglers", 0, "None.")])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["layers = 1\n"]


def test_a_builders_variants_get_the_claims_that_they_share(tmp_path):
    (tmp_path / "c.py").write_text(
        "import pennylane as qml\n"
        "METAMORPHQ = {'arguments': [{'n': 2}, {'n': 3}]}\n"
        "def build_circuit(n):\n"
        "    def circuit(t):\n"
        "        for i in range(n):\n"
        "            qml.RY(t[i], i)\n"
        "        for i in range(n - 1):\n"
        "            qml.CNOT([i, i + 1])\n"
        "    return circuit\n"
    )
    assert command("init", "c.py", cwd=tmp_path).returncode == 0
    claims = tomllib.loads((tmp_path / "c.metamorphq.toml").read_text())
    assert claims == {"ansatz": "hea", "layers": 1, "rotations": ["y"], "couplings": "linear"}
