"""The benchmarks still run, and their baseline is a working checker."""

import importlib
import json
import subprocess
import sys
from random import Random

import pytest
from support import ROOT, check, is_silent

BENCHMARKS = ROOT / "benchmarks"

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="timing needs wait4")


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # Lightning's threads crawl beside other tests
    return importlib.import_module


@pytest.fixture
def qaoa(benchmark):
    weights = {(0,): -1.0, (0, 1): 0.5, (1, 2): 2.0}
    return benchmark("instances").qaoa("qaoa", 3, weights, 1, Random(0))


def run(script, *arguments):
    argv = [sys.executable, BENCHMARKS / script, *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, encoding="utf-8")


def test_the_baseline_blocks_faults_and_passes_their_twins(benchmark, qaoa, tmp_path):
    text, spec = qaoa.qasm, qaoa.spec
    paths = [
        qaoa.write(tmp_path),
        qaoa._replace(id="start", qasm=text.replace("h q[1]", "x q[1]")).write(tmp_path),
        qaoa._replace(id="axis", qasm=text.replace("rz", "ry", 1)).write(tmp_path),
        qaoa._replace(id="extra", qasm=text + "cx q[0], q[2];\n").write(tmp_path),
        qaoa._replace(id="ground", spec=spec | {"ground-energy": 0}).write(tmp_path),
        *benchmark("workloads").Bench(tmp_path, 1, 0, None, None).write_modules(2),
    ]
    paths[-1].write_text(paths[-1].read_text().replace("Hadamard", "X"))
    done = run("baseline.py", *paths)
    assert done.returncode == 1
    assert [line.rpartition(": ")[2] for line in done.stdout.splitlines()] == [
        "passes",
        "breaks L3",
        "breaks L2, L5",
        "breaks L1",
        "breaks L6",
        "passes",
        "breaks L3, L4",
    ]


def test_generated_specs_are_true(benchmark):
    circuits = [
        *benchmark("instances").generated(12, 0),
        benchmark("chemistry").molecule("m", 4, 0),
    ]
    for circuit in circuits:
        result = check(circuit.qasm, **circuit.spec)
        assert is_silent(result), circuit.id
        assert result.outcomes["L6"].verdict == "holds"


def test_the_experiment_scores_every_method(benchmark, tmp_path):
    circuit = benchmark("instances").hea("hea", 2, {(0,): 1.0, (0, 1): 0.5}, 1, "y", Random(0))
    instances, figures = tmp_path / "instances.jsonl", tmp_path / "figures.json"
    instances.write_text(json.dumps(circuit._asdict()))
    done = run("experiment.py", "--instances", instances, "--json", figures)
    assert done.returncode == 0, done.stderr
    methods = json.loads(figures.read_text())["sections"]["convergence"]["methods"]
    experiment = benchmark("experiment")
    assert methods[experiment.LITERAL]["false_positive_rate"] == 1
    assert methods[experiment.COUNTING]["false_positive_rate"] == 0
    assert methods[experiment.INIT]["youden_j"] >= methods[experiment.COUNTING]["youden_j"] > 0
    assert methods[experiment.CONVERGENCE]["false_positive_rate"] == 0
    assert methods[experiment.CONVERGENCE]["by_operator"]["gate_type"] == 1
    assert f"| {experiment.CONVERGENCE} |" in done.stdout


@posix_only
def test_the_speed_benchmark_prints_its_table():
    done = run("speed.py", "unrelated-commit", "--runs", 1)
    assert done.returncode == 0, done.stderr
    assert "| hook |" in done.stdout


@posix_only
def test_a_run_with_the_wrong_exit_code_gets_no_time(benchmark, tmp_path):
    timing = benchmark("timing")
    with pytest.raises(timing.WrongExitError, match="gave exit 3"):
        timing.measure([sys.executable, "-c", "raise SystemExit(3)"], tmp_path, 1)
