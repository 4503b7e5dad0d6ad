"""Ways to check a circuit from a test: in this process, or through the real command."""

import json
import subprocess
import sys
from pathlib import Path

import tomlkit

from metamorphq_ci.loading import Failure, Places, load_qasm
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.readers.toml import read_toml
from metamorphq_ci.rules.judgement import judge
from metamorphq_ci.rules.registry import LAWS

ROOT = Path(__file__).parents[1]
ALL_RULES = {info.id for info in LAWS}


def keys(spec):
    return {key.replace("_", "-"): value for key, value in spec.items()}


def load(qasm, **spec):
    """The spec goes through TOML, so its numbers have digits as a user's do."""
    own = read_toml(tomlkit.dumps(keys(spec)), ROOT / "circuit.metamorphq.toml")
    case = load_qasm(qasm, ROOT / "circuit.qasm", Places(Claims({}, {}), (own,)), Project(ROOT))
    if isinstance(case, Failure):
        raise case.error
    return case


def check(qasm, **spec):
    return judge(load(qasm, **spec), Limits(), ALL_RULES)


def violated(result):
    return {rule for rule, outcome in result.outcomes.items() if outcome.verdict == "violated"}


def findings(result, level):
    return [finding for finding in result.findings if finding.level == level]


def is_silent(result):
    return not findings(result, "error") and not findings(result, "warning")


def told(finding):
    """All that a finding says."""
    return "\n".join([finding.message, finding.label, *(e.text for e in finding.evidence)])


def program(width, body, inputs=""):
    """`inputs` and `body` share the first line with the header, so gate k is on line k + 1."""
    declared = "".join(f"input float {name}; " for name in inputs.split())
    gates = [gate.strip() for gate in body.split(";") if gate.strip()]
    return f"OPENQASM 3.0; {declared}qubit[{width}] q;\n" + "".join(f"{g};\n" for g in gates)


def write_case(folder, name, qasm, spec):
    (folder / f"{name}.qasm").write_text(qasm, encoding="utf-8")
    if spec:
        (folder / f"{name}.metamorphq.toml").write_text(tomlkit.dumps(keys(spec)), encoding="utf-8")


def command(*arguments, cwd, **options):
    argv = [sys.executable, "-m", "metamorphq_ci", *map(str, arguments)]
    done = subprocess.run(argv, cwd=cwd, capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr
    return done


def checked(folder, *arguments):
    """The exit code, and the JSON report's circuits by the stem of their path."""
    done = command("check", "--format", "json", *arguments, cwd=folder)
    return done.returncode, {Path(c["path"]).stem: c for c in json.loads(done.stdout)["circuits"]}
