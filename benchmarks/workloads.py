"""The cases of the speed benchmark. Each writes its input into an empty git repository."""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import instances
from chemistry import molecule
from instances import Instance, read_instances, write_sidecar
from timing import Timing, WrongExitError, measure

ROOT = Path(__file__).resolve().parents[1]
METAMORPHQ = Path(sys.executable).with_name("metamorphq")

MODULE = """\
import pennylane as qml

EDGES = {edges}
COST = qml.Hamiltonian(list(EDGES.values()), [qml.Z(a) @ qml.Z(b) for a, b in EDGES])


@qml.qnode(qml.device("lightning.qubit", wires=8))
def build_circuit(params):
    for wire in range(8):
        qml.Hadamard(wire)
    for gamma, beta in params:
        for edge, weight in EDGES.items():
            qml.IsingZZ(2 * weight * gamma, edge)
        for wire in range(8):
            qml.RX(2 * beta, wire)
    return qml.expval(COST)
"""


class Row(NamedTuple):
    input: str
    interface: str
    timing: Timing
    peers: dict[str, Timing]  # what it is compared with
    qubits: int | None = None  # set on the rows of the chart


class Bench(NamedTuple):
    folder: Path
    runs: int
    seed: int
    data: Path | None
    pyqasm_command: Path

    def time(self, *command: object, **options: Any) -> Timing:
        return measure(command, self.folder, self.runs, **options)

    def ours(self, *arguments: object, **options: Any) -> Timing:
        timing = self.time(METAMORPHQ, *arguments, timeout=120, **options)
        if timing.megabytes is None:
            raise WrongExitError(f"metamorphq {arguments[0]} did not finish")
        return timing

    def action(self, path: object) -> Timing:
        """The step that checks, with all its reports. Installing and uploading are left out."""
        scratch = self.folder / ".git"
        env = {
            "METAMORPHQ_COMMAND": METAMORPHQ,
            "METAMORPHQ_PATHS": path,
            "GITHUB_WORKSPACE": self.folder,
            "RUNNER_TEMP": scratch,
            "GITHUB_OUTPUT": scratch / "outputs",
            "GITHUB_STEP_SUMMARY": scratch / "summary",
        }
        script = ROOT / "action" / "check.py"
        timing = self.time(sys.executable, "-BE", script, env=env, timeout=120)
        # The script always exits with 0, and hands the check's code to a later step.
        lines = (scratch / "outputs").read_text(encoding="utf-8").splitlines()
        if {lines[i + 1] for i, line in enumerate(lines) if line.startswith("exit-code")} != {"0"}:
            raise WrongExitError(f"the Action's check of {path} did not pass")
        return timing

    def init(self, circuits: list[Instance]) -> Timing:
        """Each run starts from sidecars that hold only the Hamiltonian."""

        def strip() -> None:
            for each in circuits:
                each._replace(spec={"hamiltonian": each.spec["hamiltonian"]}).write(self.folder)

        return self.ours("init", ".", before=strip)

    def baseline(self, *files: Path, **options: Any) -> Timing:
        return self.time(sys.executable, ROOT / "benchmarks" / "baseline.py", *files, **options)

    def baseline_scaled(self, files: list[Path], sample: int) -> tuple[Timing, Timing]:
        """Its time on a seeded sample, and on all files if its start-up is paid once."""
        taken = self.baseline(*Random(self.seed).sample(files, sample), timeout=120)
        start = self.baseline("--help", budget=1).seconds
        seconds = start + (taken.seconds - start) * len(files) / sample
        return taken, taken._replace(seconds=seconds)

    def pyqasm(self, path: Path, **options: Any) -> Timing:
        return self.time(self.pyqasm_command, "validate", path, **options)

    def importing(self, module: str) -> dict[str, Timing]:
        return {
            f"`import {module}`": self.time(sys.executable, "-c", f"import {module}", budget=10)
        }

    def qaoa(self, width: int, name: str = "", *, wrong: bool = False) -> Instance:
        random = Random(f"{self.seed} {name}")
        graph = instances.regular_graph(width, random)
        return instances.qaoa(name or f"qaoa{width}", width, graph, 3, random, wrong=wrong)

    def write(self, circuits: list[Instance]) -> list[Path]:
        return [each.write(self.folder) for each in circuits]

    def write_modules(self, count: int) -> list[Path]:
        paths = [self.folder / f"ansatz{index}.py" for index in range(count)]
        for path in paths:
            edges = instances.regular_graph(8, Random(f"{self.seed} {path.name}"))
            path.write_text(MODULE.format(edges=edges), encoding="utf-8")
            spec = {"ansatz": "qaoa", "rotations": ["x", "z"], "parameter-shape": [2, 2]}
            write_sidecar(path, spec)
        return paths

    def write_unrelated(self, count: int) -> list[Path]:
        """Half of them are Python, which has to be searched for `build_circuit`."""
        endings = (".py", ".md", ".py", ".json")
        paths = [self.folder / f"part{i // 100}" / f"file{i}{endings[i % 4]}" for i in range(count)]
        for index, path in enumerate(paths):
            path.parent.mkdir(exist_ok=True)
            body = "".join(f"def step{k}(x):\n    return x + {index}\n\n\n" for k in range(40))
            path.write_text(f"import os\n\n\n{body}", encoding="utf-8")
        return paths

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=benchmark", "-c", "user.email=", "-c", "gc.auto=0"]
        subprocess.run(["git", *identity, *arguments], cwd=self.folder, check=True)

    def commit(self) -> None:
        self.git("add", ".")
        self.git("commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", "Add the input")


def one_file(bench: Bench) -> Iterator[Row]:
    label, circuit = "One 8-qubit QASM file", bench.qaoa(8)
    path = circuit.write(bench.folder)
    bench.commit()
    paper = {"baseline": bench.baseline(path, budget=12)}
    peers = paper | {"pyqasm": bench.pyqasm(path)} | bench.importing("click, numpy")
    yield Row(label, "`check`", bench.ours("check", path), peers)
    yield Row(label, "hook", bench.ours("check", "--changed", path), paper)
    yield Row(label, "Action script", bench.action(path), paper)
    yield Row(label, "`mutate`", bench.ours("mutate", path), {})
    yield Row(label, "`init`", bench.init([circuit]), {})


def agentq(bench: Bench) -> Iterator[Row]:
    circuits = read_instances(bench.data / "agentq.jsonl")
    label, paths = f"AgentQ, {len(circuits)} files", bench.write(circuits)
    bench.commit()
    ten, scaled = bench.baseline_scaled(paths, 10)
    paper = {"baseline, scaled from 10 files": scaled}
    yield Row(label, "`check`", bench.ours("check"), paper | {"pyqasm": bench.pyqasm(bench.folder)})
    yield Row(label, "hook", bench.ours("check", "--changed", *paths), paper)
    yield Row(label, "Action script", bench.action("."), paper)
    call = "import metamorphq_ci; assert metamorphq_ci.check('.')"
    yield Row(label, "Python API", bench.time(sys.executable, "-c", call), paper)
    yield Row(label, "`mutate`", bench.ours("mutate", "."), {"baseline, on 10 files": ten})
    yield Row(label, "`init`", bench.init(circuits), {})


def many_files(bench: Bench) -> Iterator[Row]:
    label, paths = "5,000 QASM files", bench.write(instances.generated(5000, bench.seed))
    paper = {"baseline, scaled from 10 files": bench.baseline_scaled(paths, 10)[1]}
    yield Row(label, "`check`", bench.ours("check"), paper)
    yield Row(label, "Action script", bench.action("."), paper)


def qubits(bench: Bench) -> Iterator[Row]:
    smallest: dict[str, Timing] = {}
    for width in (8, 12, 16, 20, 24, 50, 100, 300, 1000):
        path = bench.qaoa(width).write(bench.folder)
        timing, peers = bench.ours("check", path), {}
        # Past these widths, the others would only run into the timeout.
        if width <= 300:
            peers["pyqasm"] = bench.pyqasm(path, budget=2)
        if width <= 20:
            peers["baseline"] = bench.baseline(path, budget=1)
        yield Row(f"QAOA, p = 3, {width:,} qubits", "`check`", timing, peers | smallest, width)
        smallest = smallest or {"8 qubits": timing}
    timing = bench.ours("check", bench.qaoa(1000, wrong=True).write(bench.folder), expect=[1])
    yield Row("QAOA, p = 3, 1,000 qubits, one wrong angle", "`check`", timing, smallest)


def changes(bench: Bench) -> Iterator[Row]:
    random = Random(bench.seed)
    ladder = instances.hea("wide", 1000, instances.regular_graph(1000, random), 3, "yz", random)
    inputs = {
        "QAOA, p = 3, 1,000 qubits": [bench.qaoa(1000)],
        "HEA, 3 layers, 1,000 qubits": [ladder],
        "500 QASM files": instances.generated(500, bench.seed),
    }
    for label, circuits in inputs.items():
        paths = bench.write(circuits)
        bench.commit()
        alone = {"`check`": bench.ours("check", *paths)}
        yield Row(label, "`mutate --count 1`", bench.ours("mutate", "-n", 1, *paths), alone)
        for each in circuits:
            edited = re.sub(r"\br[xy]\(", "rz(", each.qasm, count=1)
            each._replace(qasm=edited).write(bench.folder)
        timing = bench.ours("check", "--base", "HEAD", *paths, expect=[0, 1])
        yield Row(f"{label}, edited", "`check --base`", timing, alone)
        bench.commit()


def gates(bench: Bench) -> Iterator[Row]:
    random, width, smaller = Random(bench.seed), 10, {}
    weights = instances.ising_model(width, random)
    for count in (10**4, 10**5, 10**6):
        depth = round(count / (3 * width - 1))
        path = instances.hea("deep", width, weights, depth, "yz", random).write(bench.folder)
        timing = bench.ours("check", path)
        peers = smaller or {"baseline": bench.baseline(path), "pyqasm": bench.pyqasm(path)}
        yield Row(f"HEA, {width} qubits, {count:,} gates", "`check`", timing, peers)
        smaller = {"a tenth of the gates": timing}


def chemistry(bench: Bench) -> Iterator[Row]:
    whole = molecule("molecule", 8, bench.seed)
    label = f"Chemistry, 16 qubits, {whole.spec['hamiltonian'].count(' + ') + 1:,} terms"
    lighter = whole._replace(spec={k: v for k, v in whole.spec.items() if k != "ground-energy"})
    for circuit, suffix in ((lighter, ""), (whole, ", with `ground-energy`")):
        path = circuit.write(bench.folder)
        timing = bench.ours("check", path)
        yield Row(label + suffix, "`check`", timing, {"baseline": bench.baseline(path, budget=1)})


def modules(bench: Bench) -> Iterator[Row]:
    paths, floor = bench.write_modules(50), bench.importing("pennylane")
    peers = floor | {"baseline": bench.baseline(paths[0])}
    yield Row("One PennyLane module", "`check`", bench.ours("check", paths[0], budget=10), peers)
    yield Row("One PennyLane module", "`mutate`", bench.ours("mutate", paths[0]), floor)
    peers = floor | {"baseline, scaled from 10 files": bench.baseline_scaled(paths, 10)[1]}
    yield Row("Fifty PennyLane modules", "`check`", bench.ours("check", budget=10), peers)


def unrelated_files(bench: Bench) -> Iterator[Row]:
    label, path = "One circuit among 20,000 unrelated files", bench.qaoa(8).write(bench.folder)
    alone = {"the circuit alone": bench.ours("check")}
    bench.write_unrelated(20_000)
    bench.commit()
    yield Row(label, "`check`", bench.ours("check"), alone)
    yield Row(label, "hook", bench.ours("check", "--changed", path), alone)
    yield Row(label, "Action script", bench.action("."), alone)


def unrelated_commit(bench: Bench) -> Iterator[Row]:
    bench.write(instances.generated(500, bench.seed))
    bench.write_modules(20)
    changed = [path for path in bench.write_unrelated(100) if path.suffix == ".py"][:3]
    bench.commit()
    for path in changed:
        path.write_text("import sys\n", encoding="utf-8")
    bench.git("add", ".")
    label = "A commit of unrelated Python, beside 500 QASM and 20 Python circuits"
    yield Row(label, "hook", bench.ours("check", "--changed", *changed), bench.importing("click"))


def exports(bench: Bench) -> Iterator[Row]:
    for circuit in read_instances(bench.data / "exports.jsonl"):
        path, peers = circuit.write(bench.folder), {}
        with suppress(WrongExitError):  # pyqasm does not read every dialect
            peers["pyqasm"] = bench.pyqasm(path, budget=0.5)
        yield Row(f"Export {circuit.id}", "`check`", bench.ours("check", path, budget=0.4), peers)


_CASES = (
    one_file,
    agentq,
    many_files,
    qubits,
    changes,
    gates,
    chemistry,
    modules,
    unrelated_files,
    unrelated_commit,
    exports,
)
CASES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    case.__name__.replace("_", "-"): case for case in _CASES
}
NEED_DATA = {"agentq", "exports"}
