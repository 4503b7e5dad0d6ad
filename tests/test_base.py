"""`check --base`, in scratch repositories."""

import hashlib
import re
from math import cos
from pathlib import Path

import pytest
import tomlkit
from click.testing import CliRunner
from qiskit import qasm3, transpile
from qiskit.transpiler import CouplingMap
from scratch_repository import Scratch
from support import command, program, write_case

from metamorphq_ci import history
from metamorphq_ci.checking import Choices
from metamorphq_ci.cli import metamorphq
from metamorphq_ci.discovery import find_circuits
from metamorphq_ci.readers.python import tracing
from metamorphq_ci.readers.settings import load_settings

GATES = "h q; rzz(2*g) q[0], q[1]; rzz(3*g) q[1], q[2]; rx(2*b) q"
QAOA = program(3, GATES, "g b")
FAULTY = QAOA.replace("3*g", "1.5*g")
BOUND = program(3, "h q; rzz(0.2468) q[0], q[1]; rzz(0.3702) q[1], q[2]; rx(-0.7) q")
TERMS = "Z0 Z1 + 1.5 * Z1 Z2"
SPEC = f'ansatz = "qaoa"\nhamiltonian = "{TERMS}"\nground-energy = -2.5\n'
SIDECAR = "a.metamorphq.toml"
MODULE = """import pennylane as qml
from package.weights import WEIGHT

METAMORPHQ = {"arguments": [{"p": 1}, {"p": 2}], "hamiltonian": "Z0", "initial-energy": 1}

def build_circuit(p):
    def ansatz(t):
        qml.RY((WEIGHT if p == 1 else 1) * t, 0)
    return ansatz
"""


class Repository(Scratch):
    def start(self, files):
        self.write(files)
        self.commit_all()
        self.git("branch", "base")

    def report(self, *paths, ref="base", jobs=1):
        paths = [Path(path) for path in paths]
        settings = load_settings(paths)
        job = (find_circuits(paths, settings), settings, Choices(["L12"], ["L12"], jobs=jobs))
        return history.check_since(ref, paths, *job, lambda items, *_: items)

    def kinds(self, *paths):
        return {Path(change.path).name: change.kind for change in self.report(*paths).changes}

    def change(self):
        [change] = self.report().changes
        return change

    def warnings(self):
        return [
            (Path(finding.site.path).name, finding.site.line, finding.message)
            for finding in self.report().findings
            if finding.rule == "weakened"
        ]


@pytest.fixture
def repo(tmp_path, monkeypatch):
    return Repository(tmp_path, monkeypatch)


# The energy function


@pytest.mark.parametrize(
    ("before", "after", "kind", "detail", "line"),
    [
        (QAOA, "// note\n" + QAOA, "unchanged", "the same gates", None),
        (QAOA, QAOA.replace("rx(2*b) q", "h q; rz(2*b) q; h q"), "unchanged", "normal form", None),
        (QAOA, re.sub(r"\bg\b", "gamma", QAOA), "unchanged", "normal form", None),
        (QAOA, QAOA.replace("(2*", "(-2*").replace("(3", "(-3"), "unchanged", "simulation", None),
        (QAOA, FAULTY, "changed", "`rzz(1.5 * g)` on qubits 1 and 2 was `rzz(3 * g)`", 4),
        (QAOA, QAOA + "x q[0];\n", "changed", "`x` on qubit 0 is new", 6),
        (QAOA, QAOA.replace("rzz(2*g) q[0], q[1];\n", ""), "changed", "is gone", 3),
        (QAOA, FAULTY.replace("h q;", "s q; sx q; s q;"), "changed", "no match", 4),
        (QAOA, BOUND, "changed", "were bound", 3),
        (QAOA, QAOA + "oops", "undecided", "cannot be loaded now", None),
        (QAOA + "oops", QAOA, "undecided", "the old version cannot be loaded: a.qasm", None),
        (QAOA, QAOA.replace("h q;", "h q; measure q;"), "undecided", "measured", None),
        (BOUND, BOUND.replace("0.2468", "0.24681234"), "unchanged", "normal form", None),
        (BOUND, BOUND.replace("rx(-0.7)", "u3(-0.7, -pi/2, pi/2)"), "unchanged", "", None),
        (BOUND, BOUND.replace("0.2468", "0.2469"), "retrained", "went from -0.7", None),
        (BOUND, BOUND.replace("rx(-0.7) q", "h q; rz(0.4) q; h q"), "retrained", "went", None),
        (BOUND, BOUND.replace("0.2468", "0.3").replace("rx", "ry"), "changed", "`ry(-0.7)`", 5),
    ],
)
def test_an_edit(repo, before, after, kind, detail, line):
    repo.start({"a.qasm": before, SIDECAR: SPEC, "other.qasm": QAOA})
    repo.write({"a.qasm": after})
    change = repo.change()
    assert (change.kind, change.site and change.site.line) == (kind, line)
    assert detail in change.detail


@pytest.mark.parametrize("spec", [SPEC, ""])
@pytest.mark.parametrize("text", [QAOA, BOUND])
def test_a_routed_transpilation_is_unchanged(repo, text, spec):
    ladders = re.sub(r"rzz(\S+) (\S+) (\S+);", r"cx \2 \3; rz\1 \3; cx \2 \3;", text)
    routed = transpile(
        qasm3.loads(ladders.replace("3.0;", '3.0; include "stdgates.inc";')),
        basis_gates=["rz", "sx", "x", "ecr"],
        coupling_map=CouplingMap.from_line(5),
        initial_layout=[4, 0, 2],
        optimization_level=3,
        seed_transpiler=0,
    )
    repo.start({"a.qasm": text, SIDECAR: spec})
    layout = f"layout = {routed.layout.final_index_layout()}"
    repo.write({"a.qasm": qasm3.dumps(routed), SIDECAR: spec + layout})
    assert repo.change().kind == "unchanged"


def test_a_changed_bound_file_gets_its_energies_within_the_limit(repo):
    text = program(17, "ry(0.3) q;" + "".join(f"cx q[{q}], q[{q + 1}];" for q in range(16)))
    repo.start({"a.qasm": text, SIDECAR: 'hamiltonian = "Z16"'})
    repo.write({"a.qasm": text + "x q[16];"})
    assert f"went from {cos(0.3) ** 17:.6f}"[:-1] in repo.change().detail


def test_a_bound_file_that_is_too_wide_to_simulate_changes_with_its_gates(repo):
    layer = "".join(f"ry(0.{q + 11}) q[{q}]; cx q[{q}], q[{q + 1}];" for q in range(39))
    text, terms = program(40, layer * 2), " + ".join(f"Z{q}" for q in range(40))
    repo.start({"a.qasm": text, SIDECAR: f'hamiltonian = "{terms}"\nangles = "variational"'})
    repo.write({"a.qasm": text.replace("ry(0.31)", "rz(0.31)", 1)})
    change = repo.change()
    assert (change.kind, change.site.line) == ("changed", 42)
    # Two gates that commute, though their normal forms do not show it.
    pair = "cswap q[0], q[1], q[2];", "ccx q[1], q[2], q[3];"
    repo.write({"a.qasm": text + "".join(pair) + "rz(0) q[9]; ry(0) q[0];"})
    repo.commit_all()
    repo.write({"a.qasm": text + "".join(pair[::-1]) + "rz(0) q[9];"})
    assert repo.report(ref="HEAD").changes[0].kind in ("undecided", "unchanged")


def test_with_no_hamiltonian_the_states_are_compared(repo):
    measured = program(1, "sx q; rz(0.3) q; measure q")
    repo.start({"a.qasm": QAOA, "b.qasm": QAOA, "c.qasm": measured})
    repo.write(
        {
            "a.qasm": QAOA.replace("h q", "ry(pi/2) q"),
            "b.qasm": QAOA + "s q[0];",
            "c.qasm": program(1, "sx q; measure q"),
        }
    )
    assert repo.kinds() == {"a.qasm": "unchanged", "b.qasm": "changed", "c.qasm": "undecided"}


def test_new_values_of_parameters_are_a_retraining(repo):
    repo.start({"a.qasm": QAOA, SIDECAR: SPEC + "parameters = {g = 0.0, b = 0.0}"})
    repo.write({SIDECAR: SPEC + "parameters = {g = 0.3, b = -0.4}"})
    assert repo.change().kind == "retrained"
    assert "went from 0 to -" in repo.change().detail


def test_a_change_through_a_hamiltonian_file_or_an_include(repo):
    included = program(3, 'include "lib/cost.inc"; h q; cost(g) q[0], q[1]; rx(b) q', "g b")
    files = {"a.qasm": QAOA, SIDECAR: 'hamiltonian-file = "h/a.txt"', "h/a.txt": TERMS}
    gate = "gate cost(t) a, b {\n rzz(t) a, b;\n}"
    repo.start(files | {"b.qasm": included, "real/cost.inc": gate, "lib/.keep": ""})
    (repo.root / "lib/cost.inc").symlink_to("../real/cost.inc")
    repo.write({".gitattributes": "* export-ignore"})
    repo.commit_all()
    repo.write({"h/a.txt": "Z0 Z1 + 2 * Z1 Z2", "real/cost.inc": gate.replace("zz(t", "zz(2*t")})
    term, turn = repo.report(ref="HEAD").changes
    assert term.detail == "the coefficient of Z1 Z2 is 2, and was 1.5"
    assert (turn.kind, Path(turn.site.path).name, turn.site.line) == ("changed", "cost.inc", 2)
    assert "in `cost` was" in turn.detail


def test_a_module_its_imports_and_its_variants(repo, monkeypatch):
    package = {"package/__init__.py": "", "package/weights.py": "WEIGHT = 2"}
    repo.start({"circuits/a.py": MODULE, **package})
    edited = MODULE.replace('{"p": 2}', '{"p": 3}').replace(', "initial-energy": 1', "")
    repo.write({"circuits/a.py": edited, "package/weights.py": "WEIGHT = 3.5"})
    traced, trace = [], tracing.trace_modules
    monkeypatch.setattr(tracing, "trace_modules", lambda *a: traced.extend(a[0]) or trace(*a))
    report = repo.report()
    kinds = {change.variant: change.kind for change in report.changes}
    assert kinds == {"p=1": "changed", "p=2": "deleted", "p=3": "new"}
    assert [(f.site.line, f.message) for f in report.findings if f.rule == "weakened"] == [
        (4, "the claim `initial-energy` was removed"),
        (4, "`arguments` no longer has p=2, so that is not checked"),
    ]
    assert len(traced) == 2


def test_every_mutant_of_fifty_instances_is_changed(repo, shared_cases):
    cases = shared_cases("agentq-mutants.jsonl.gz")
    originals = {case["instance"]: case for case in cases if not case["operator"]}
    chosen = list(originals)[1:51]
    mutants = [case for case in cases if case["operator"] and case["instance"] in chosen]
    for index, mutant in enumerate(mutants):
        original = originals[mutant["instance"]]
        write_case(repo.root, f"m{index}", original["qasm"], original["spec"])
    repo.start({})
    for index, mutant in enumerate(mutants):
        write_case(repo.root, f"m{index}", mutant["qasm"], mutant["spec"])
    changes = repo.report(jobs=2).changes
    assert [change.kind for change in changes] == ["changed"] * len(mutants)


# Files


def test_new_deleted_and_out_of_scope(repo):
    repo.start({"in/gone.qasm": QAOA, "out/gone.qasm": FAULTY, "in/helper.py": "x = 1"})
    repo.git("rm", "in/gone.qasm", "out/gone.qasm", "in/helper.py")
    repo.write({"in/new é.qasm": program(1, "x q")})
    assert repo.kinds("in") == {"gone.qasm": "deleted", "new é.qasm": "new"}
    assert not repo.warnings()


@pytest.mark.parametrize("committed", [False, True])
def test_a_rename_keeps_its_history(repo, committed):
    repo.start({"a.qasm": QAOA, SIDECAR: SPEC})
    for name in ("a.qasm", SIDECAR):
        (repo.root / name).unlink()
    repo.write({"x/b.qasm": FAULTY, "x/b.metamorphq.toml": SPEC.replace('ansatz = "qaoa"', "")})
    if committed:
        repo.commit_all()
    assert repo.change().kind == "changed"
    assert repo.change().detail.startswith("renamed from a.qasm; ")
    assert repo.warnings() == [("b.metamorphq.toml", 1, "the claim `ansatz` was removed")]


def test_edits_that_concern_no_circuit(repo):
    settings = f'[[tool.metamorphq.claims]]\nfiles = "*.qasm"\n{SPEC}'
    repo.start({"a.qasm": QAOA, "pyproject.toml": settings})
    assert repo.kinds() == {}
    repo.write({"README.md": "text", "pyproject.toml": f'[project]\nname = "x"\n{settings}'})
    assert (repo.kinds(), repo.warnings()) == ({}, [])


def test_the_base_is_the_merge_base(repo):
    repo.start({"a.qasm": QAOA})
    repo.git("switch", "base")
    repo.write({"a.qasm": FAULTY})
    repo.commit_all()
    repo.git("switch", "-")
    assert repo.kinds() == {}


def test_a_submodule_that_moved_on(repo):
    repo.write({"data/h.txt": TERMS})
    for step in ("init", "add .", "commit -m first"):
        repo.git("-C", "data", *step.split())
    repo.start({"a.qasm": QAOA, SIDECAR: 'hamiltonian-file = "data/h.txt"'})
    repo.write({"data/h.txt": "Z0 Z1"})
    repo.git("-C", "data", "commit", "-am", "second")
    assert repo.change().detail == "the coefficient of Z1 Z2 is 0, and was 1.5"


def test_an_old_version_in_lfs(repo):
    digest = hashlib.sha256(QAOA.encode()).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(QAOA)}\n"
    repo.start({"a.qasm": pointer})
    repo.write({"a.qasm": FAULTY})
    assert "git lfs fetch" in repo.change().detail
    repo.write({f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}": QAOA})
    assert repo.change().kind == "changed"


def test_nothing_is_written_to_the_repository(repo):
    repo.start({"a.qasm": QAOA, "b.qasm": QAOA, SIDECAR: SPEC})
    repo.write({"a.qasm": FAULTY, "b.qasm": QAOA})

    def files():
        paths = filter(Path.is_file, repo.root.rglob("*"))
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

    before = files()
    assert repo.kinds() == {"a.qasm": "changed"}
    assert files() == before


@pytest.mark.parametrize("ref", ["origin/base", "base", "HEAD~1", "origin/base^0"])
def test_a_shallow_clone_says_once_what_to_fetch(repo, ref):
    repo.start({"a.qasm": FAULTY, SIDECAR: SPEC, "b.qasm": QAOA})
    repo.commit_all()
    repo.git("clone", "--depth=1", repo.root.as_uri(), "clone")
    clone = repo.root / "clone"
    done = command("check", f"--base={ref}", "--summary=../summary.md", cwd=clone)
    [advice] = re.findall("undecided for 2 circuits: .*`git (.*?)`", done.stdout)
    assert done.returncode == 1
    assert (repo.root / "summary.md").read_text("utf-8").count("shallow clone") == 1
    repo.git("-C", "clone", *advice.split())
    assert "no circuit changed" in command("check", f"--base={ref}", cwd=clone).stdout


@pytest.mark.parametrize("ref", ["nowhere", "--output=written", "^base"])
def test_an_unknown_revision_is_a_usage_error(repo, ref):
    repo.start({"a.qasm": QAOA})
    done = command("check", f"--base={ref}", cwd=repo.root)
    assert done.returncode == 2
    assert f"`{ref}` is no revision" in done.stderr
    assert {path.name for path in repo.root.iterdir()} == {".git", "a.qasm"}


# Claims


def test_a_deleted_claim_warns_and_blocks_under_strict(repo):
    repo.start({"a.qasm": QAOA, SIDECAR: SPEC + "layers = 1\n"})
    repo.write({SIDECAR: SPEC.replace("ground-energy = -2.5", "layers = 1")})
    assert repo.warnings() == [(SIDECAR, 3, "the claim `ground-energy` was removed")]
    for options, code in ([], 0), (["--strict"], 1):
        done = CliRunner().invoke(
            metamorphq, ["check", "--base=base", *options], standalone_mode=False
        )
        assert done.return_value == code
        assert done.output.startswith("warning[weakened-claim]")
        assert "removed: ground-energy = -2.5" in done.output


@pytest.mark.parametrize(
    ("key", "strong", "weak"),
    [
        ("tolerance", 0.001, 0.1),
        ("tolerance", None, 0.1),
        ("ground-energy", -2.5004, -2.5),
        ("rotations", ["x", "z"], ["x", "y", "z"]),
        ("multi-angle", None, True),
        ("ansatz", "qaoa", "custom"),
        ("mixer", None, "custom"),
        ("angles", "variational", "fixed"),
        ("angles", "variational", None),
        ("symmetries", ["X0 X1 X2", "Z0"], ["X0 X1 X2"]),
        ("ignore", ["L1"], ["L1", "cost-layer"]),
    ],
)
def test_loosening_warns_and_tightening_does_not(repo, key, strong, weak):
    def spec(value):
        claims = {**tomlkit.loads(SPEC), key: value}
        return tomlkit.dumps({name: each for name, each in claims.items() if each is not None})

    repo.start({"a.qasm": BOUND, SIDECAR: spec(strong)})
    repo.write({"b.qasm": BOUND, "b.metamorphq.toml": spec(weak)})
    repo.commit_all()
    repo.git("branch", "--force", "base")
    repo.write({SIDECAR: spec(weak), "b.metamorphq.toml": spec(strong)})
    [(name, _, message)] = repo.warnings()
    assert name == SIDECAR
    assert key in message


def test_every_circuit_that_is_newly_excluded_is_listed_as_not_checked(repo):
    repo.start({"a.qasm": QAOA, "b.qasm": QAOA})
    repo.write({"metamorphq.toml": 'exclude = ["*.qasm"]'})
    assert [result.status for result in repo.report().results] == ["not checked"] * 2
    assert len(repo.warnings()) == 1


def test_a_claim_may_move_or_take_a_new_value(repo):
    repo.start({"a.qasm": QAOA, SIDECAR: SPEC + 'initial-state = "plus"'})
    (repo.root / SIDECAR).unlink()
    block = "".join(f"// {line}\n" for line in ["/// metamorphq", *SPEC.splitlines(), "///"])
    repo.write({"a.qasm": block.replace("-2.5", "-3.5") + QAOA})
    assert repo.warnings() == []


@pytest.mark.parametrize(
    ("before", "after", "file", "text"),
    [
        ({SIDECAR: SPEC}, {SIDECAR: None}, "a.qasm", "`hamiltonian` and `ground-energy` were"),
        ({SIDECAR: SPEC, "a.qasm": "oops"}, {SIDECAR: "", "a.qasm": QAOA}, SIDECAR, "were removed"),
        (
            {"a.qasm": "// /// metamorphq\n// entanglers = 2\n// ///\n" + QAOA},
            {"a.qasm": QAOA + "bit c = measure q[0]; if (c) x q[1];"},
            "a.qasm",
            "`entanglers` was removed",
        ),
        (
            {"metamorphq.toml": '[[claims]]\nfiles = "*.qasm"\nentanglers = 2', "b.qasm": QAOA},
            {"metamorphq.toml": ""},
            "metamorphq.toml",
            "`entanglers` was removed",
        ),
        ({}, {"metamorphq.toml": 'ignore = ["L7"]'}, "metamorphq.toml", "leaves out L7"),
        ({"s/b.qasm": QAOA}, {"s/metamorphq.toml": 'ignore = ["L7"]'}, "metamorphq.toml", "L7"),
        (
            {"lax/metamorphq.toml": 'ignore = ["L7"]'},
            {"a.qasm": None, "lax/a.qasm": QAOA},
            "metamorphq.toml",
            "leaves out L7",
        ),
        ({}, {"metamorphq.toml": 'select = ["L1"]'}, "metamorphq.toml", "`select`"),
        ({}, {"metamorphq.toml": 'exclude = ["a.*"]'}, "metamorphq.toml", "`exclude`"),
        ({"metamorphq.toml": "strict = true"}, {"metamorphq.toml": None}, "a.qasm", "`strict`"),
        (
            {"metamorphq.toml": 'exclude = ["old/"]'},
            {"a.qasm": None, "old/a.qasm": QAOA},
            "a.qasm",
            "was moved",
        ),
        ({"m.py": MODULE}, {"m.py": ""}, "m.py", "`build_circuit`"),
    ],
)
def test_other_ways_to_drop_a_claim(repo, before, after, file, text):
    repo.start({"a.qasm": QAOA} | before)
    for name, content in after.items():
        repo.write({name: content or ""})
        if content is None:
            (repo.root / name).unlink()
    [(name, _, message)] = repo.warnings()
    assert name == file
    assert text in message
