"""Runs the Action's steps as action.yml gives them, on scratch repositories."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

PROJECT = Path(__file__).parents[1]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_bytes())
STEPS = ACTION["runs"]["steps"]
BASH = shutil.which("bash")

CORRECT = """OPENQASM 3.0;
include "stdgates.inc";
// /// metamorphq
// hamiltonian = "Z0 + Z1"
// ground-energy = -2.0
// ///
input float a;
input float b;
qubit[2] q;
rx(a) q[0];
rx(b) q[1];
"""
FAULTY = CORRECT.replace("-2.0", "-3.0")

pytestmark = pytest.mark.skipif(not BASH, reason="the Action's steps need bash")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD")


class Job:
    """Stands in for the runner. The tests' own Python takes the place of the installation."""

    def __init__(self, folder):
        self.temp = folder
        self.workspace = folder / "workspace"
        self.workspace.mkdir()
        git(self.workspace, "init", "-qb", "main")
        self.event = {}

    def run(self, *ids, **inputs):
        """Runs the script steps with these ids, or all. Returns the exit code."""
        self.context = {
            **{f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()},
            **{f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()},
            **{f"github.event.pull_request.{end}.sha": sha for end, sha in self.event.items()},
            "inputs.token": "not-a-real-token",
            "steps.python.outputs.python-path": sys.executable,
            "steps.install.outputs.command": str(Path(sysconfig.get_path("scripts"), "metamorphq")),
        }
        self.log = ""
        for step in STEPS:
            wanted = step.get("id") in ids if ids else step.get("id") != "install"
            if "run" in step and wanted and (code := self._step(step)):
                return code
        return 0

    def expand(self, text):
        def value(match):
            return next(filter(None, map(self.context.get, match[1].split(" || "))), "")

        return re.sub(r"\$\{\{ (.*?) \}\}", value, text)

    def output(self, name):
        return self.expand(ACTION["outputs"][name]["value"])

    def upload(self):
        """What the upload step is given; None if it is skipped."""
        step = next(step for step in STEPS if step.get("id") == "upload")
        if self.context.get(step["if"].removesuffix(" == 'true'")) != "true":
            return None
        return {name: self.expand(value) for name, value in step["with"].items()}

    def _step(self, step):
        outputs = self.temp / "outputs"
        outputs.write_bytes(b"")
        env = os.environ | {name: self.expand(value) for name, value in step["env"].items()}
        env |= {
            "GITHUB_ACTION_PATH": str(PROJECT),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_SERVER_URL": "https://example.invalid",
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary.md"),
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.temp),
        }
        done = subprocess.run(
            [BASH, "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace / self.expand(step.get("working-directory", ".")),
            env=env,
            capture_output=True,
            encoding="utf-8",
        )
        self.log += done.stdout + done.stderr
        for name, _, value in re.findall(
            r"(?s)(.+?)<<(\w+)\n(.*?)\n\2\n", outputs.read_text("utf-8")
        ):
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
        return done.returncode


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path.resolve())


def check_out_pull_request(job, ref):
    """A shallow checkout of a branch that main has moved on from. Returns the named commits."""
    origin = job.temp / "origin"
    git(job.temp, "init", "-qb", "main", "origin")
    git(origin, "config", "uploadpack.allowAnySHA1InWant", "true")
    commits = {"fork": commit(origin, {"a.qasm": CORRECT})}
    git(origin, "switch", "-qc", "head")
    for scale in "234":
        head = commit(origin, {"a.qasm": CORRECT.replace("rx(a)", f"rx({scale} * a)")})
    git(origin, "switch", "-q", "main")
    job.event = {"head": head, "base": commit(origin, {"notes": "1"})}
    commits["main"] = commit(origin, {"notes": "2"})
    git(origin, "switch", "-qc", "merge")
    git(origin, "merge", "-qm", "Merge", "head")
    git(job.workspace, "remote", "add", "origin", origin.as_uri())
    git(job.workspace, "fetch", "-q", "--depth=1", "origin", ref)
    git(job.workspace, "switch", "-q", "--detach", "FETCH_HEAD")
    return commits


def test_a_correct_circuit_passes(job):
    commit(job.workspace, {"a.qasm": CORRECT})
    assert job.run(upload_sarif="false") == 0, job.log
    assert [job.output(name) for name in ("exit-code", "circuits", "errors")] == ["0", "1", "0"]
    assert job.upload() is None
    assert not git(job.workspace, "status", "--porcelain")


def test_a_fault_is_annotated_and_uploaded_and_then_fails(job):
    commit(job.workspace, {"my project/$(x) y/a.qasm": FAULTY, "my project/b.qasm": FAULTY})
    assert job.run(working_directory="my project", paths="$(x) y\n") == 1, job.log
    assert "::error file=my project/$(x) y/a.qasm,line=5," in job.log
    assert "Blocked" in (job.temp / "summary.md").read_text("utf-8")
    upload = job.upload()
    assert upload["category"] == "metamorphq:my project/$(x) y"
    assert Path(upload["checkout_path"]) == job.workspace
    (run,) = json.loads(Path(upload["sarif_file"]).read_bytes())["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["L6"]


def test_options_reach_the_command(job):
    commit(job.workspace, {"a.qasm": FAULTY, "bare.qasm": re.sub("//.*", "", CORRECT)})
    assert job.run(ignore="L6, L12") == 0, job.log
    assert job.run(select="L1 L2", strict="true") == 1, job.log
    assert job.output("errors") == "0"
    assert job.run(strict="ture") == 2
    assert "'strict' must be true or false" in job.log


def test_an_earlier_report_is_never_uploaded(job):
    commit(job.workspace, {"a.qasm": CORRECT})
    assert job.run() == 0, job.log
    assert job.upload()["category"] == "metamorphq"
    assert job.run(select="L99") == 2
    assert job.upload() is None
    assert job.output("sarif-file") == ""


@pytest.mark.parametrize(
    ("ref", "base", "expected"),
    [
        ("merge", "auto", "main"),
        ("head", "auto", "fork"),
        ("head", "main", "fork"),
        ("head", "origin/main", "fork"),
    ],
)
def test_the_base_is_fetched_into_a_shallow_checkout(job, ref, base, expected):
    commits = check_out_pull_request(job, ref)
    config = (job.workspace / ".git" / "config").read_bytes()
    assert job.run("base", base=base) == 0, job.log
    revision = job.context["steps.base.outputs.revision"]
    assert git(job.workspace, "merge-base", revision, "HEAD") == commits[expected]
    assert (job.workspace / ".git" / "config").read_bytes() == config


@pytest.mark.parametrize(("remote", "kind"), [("origin", "changed"), ("gone", "undecided")])
def test_a_pull_request_is_checked_with_or_without_its_base(job, remote, kind):
    check_out_pull_request(job, "merge")
    git(job.workspace, "remote", "set-url", "origin", (job.temp / remote).as_uri())
    assert job.run() == 0, job.log
    report = json.loads(Path(job.output("json-file")).read_bytes())
    assert [change["kind"] for change in report["changes"]] == [kind]
    assert report["counts"]["held"] > 0


def test_inputs_reach_the_shell_only_through_the_environment():
    assert not any("${{" in step.get("run", "") for step in STEPS)
    assert [step["id"] for step in STEPS if "inputs.token" in str(step)] == ["base", "upload"]


def test_every_input_and_output_is_documented():
    manual = (PROJECT / "docs" / "action.md").read_text(encoding="utf-8")
    assert all(f"`{name}`" in manual for name in [*ACTION["inputs"], *ACTION["outputs"]])


@pytest.mark.skipif(not shutil.which("act"), reason="act is not on PATH")
def test_under_act_a_refused_upload_decides_nothing(job):
    """Runs every step, the installation too, with stubs for the two remote actions."""
    python = f'echo "python-path={sys.executable}" >> "$GITHUB_OUTPUT"'
    upload = 'test -s "${{ inputs.sarif_file }}" && echo "refused ${{ inputs.category }}"; exit 1'
    command = ["act", "push", "-P", "ubuntu-latest=-self-hosted", "--action-offline-mode"]
    command += ["--no-cache-server", "--container-daemon-socket", "-"]
    command += ["--local-repository", f"local/metamorphq-ci@v0={PROJECT}"]
    remote = (step for step in STEPS if "uses" in step)
    for step, script in zip(remote, (python, upload), strict=True):
        owner, name, *inner = step["uses"].partition("@")[0].split("/")
        stub = {
            "inputs": {key: {} for key in step["with"]},
            "outputs": {"python-path": {"value": "${{ steps.stub.outputs.python-path }}"}},
            "runs": {
                "using": "composite",
                "steps": [{"id": "stub", "shell": "bash", "run": script}],
            },
        }
        folder = job.temp.joinpath(name, *inner)
        folder.mkdir(parents=True)
        (folder / "action.yml").write_text(yaml.safe_dump(stub))
        pin = step["uses"].partition("@")[2]
        command += ["--local-repository", f"{owner}/{name}@{pin}={job.temp / name}"]
    steps = [
        {"uses": "actions/checkout@v7"},
        {"id": "good", "uses": "local/metamorphq-ci@v0", "with": {"paths": "good"}},
        {"id": "bad", "uses": "local/metamorphq-ci@v0", "with": {"paths": "bad"}},
        {
            "if": "always()",
            "run": "echo result ${{ steps.good.outcome }} ${{ steps.good.outputs.errors }}"
            " ${{ steps.bad.outcome }} ${{ steps.bad.outputs.errors }}",
        },
    ]
    workflow = {"on": "push", "jobs": {"check": {"runs-on": "ubuntu-latest", "steps": steps}}}
    files = {"good/a.qasm": CORRECT, "bad/a.qasm": FAULTY}
    commit(job.workspace, files | {".github/workflows/check.yml": yaml.safe_dump(workflow)})
    env = os.environ | {"ACT_DISABLE_VERSION_CHECK": "1", "XDG_CACHE_HOME": str(job.temp / "cache")}
    done = subprocess.run(command, cwd=job.workspace, env=env, capture_output=True, text=True)
    log = done.stdout + done.stderr
    assert "result success 0 failure 1" in log, log
    assert "refused metamorphq:good" in log
    assert "refused metamorphq:bad" in log
    assert "The SARIF upload failed" in log
    assert done.returncode == 1
