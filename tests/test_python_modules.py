"""Modules run in other processes: how they are imported, and what a bad one can spoil."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import pytest

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, UnsupportedError
from metamorphq_ci.readers.python.processes import python_command
from metamorphq_ci.readers.python.results import Mailbox, dumps, loads
from metamorphq_ci.readers.python.tracing import Request, trace_modules

BUILDER = '\ndef build_circuit():\n    return "OPENQASM 3;"\n'
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and rlimits")


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")


def trace(root, *names, has_spec=True, **limits):
    requests = [Request(root / name, {}, has_spec) for name in names]
    with trace_modules(requests, Project(root, Limits(**limits)), jobs=2) as results:
        return list(results)


def is_running(pid):
    listing = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return listing.stdout.strip()[:1] not in ("", "Z")


def eventually(condition):
    for _ in range(2000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def test_pennylane_modules(tmp_path):
    write(
        tmp_path,
        {
            "vandal.py": "import pennylane as qml\nqml.RY = qml.RX" + BUILDER,
            "noisy.py": "import pennylane as qml\ndef build_circuit():\n    qml.BitFlip(0.1, 0)",
            "src/lab/__init__.py": "",
            "src/lab/layers.py": """
                import pennylane as qml
                def layer(θ):
                    é = 2; qml.RY(é * θ, wires="a")
            """,
            "src/lab/circuit.py": """
                import pennylane as qml
                from .layers import layer
                METAMORPHQ = {
                    "ansatz": "hea",
                    "ground_energy": -1,
                }
                METAMORPHQ["hamiltonian"] = qml.Z("a")
                @qml.qnode(qml.device("vendor.remote", wires=["a"], backend="qpu"), shots=10)
                def build_circuit(params):
                    layer(params[0])
                    return qml.expval(qml.X("a"))
                if __name__ == "__main__":
                    raise SystemExit("trained")
            """,
            "runs/first try.py": "from lab.circuit import build_circuit",
        },
    )
    names = ["vandal.py", "noisy.py", "src/lab/circuit.py", "runs/first try.py"]
    _, noisy, traced, imported = trace(tmp_path, *names, has_spec=False)
    assert (type(noisy), noisy.site.line) == (UnsupportedError, 3)
    (build,) = traced.builds
    (gate,) = build.circuit.gates
    assert gate[:3] == imported.builds[0].circuit.gates[0][:3] == ("ry", (0,), (Affine({0: 2.0}),))
    assert gate.site[:4] == (str(tmp_path / "src/lab/layers.py"), 3, 12, 36)
    assert (gate.site.caller.line, build.site.line) == (10, 9)
    assert build.hamiltonian.terms == {(1, 0): 1}
    assert traced.claims.values["hamiltonian"].terms == {(0, 1): 1}
    lines = {key: site.line for key, site in traced.claims.sites.items()}
    assert lines == {"ansatz": 4, "ground-energy": 5, "hamiltonian": 7}
    assert not list(tmp_path.rglob("*.pyc"))


def test_a_worker_on_its_own_imports_only_what_the_module_does(tmp_path):
    """This is how every module runs on a system with no fork."""
    source = """
        import sys
        def build_circuit():
            from qiskit import QuantumCircuit
            circuit = QuantumCircuit(1)
            circuit.h(0)
            assert "pennylane" not in sys.modules
            return circuit
    """
    write(tmp_path, {"c.py": source})
    mailbox = Mailbox(tmp_path)
    mailbox.job.write_bytes(dumps(([Request(tmp_path / "c.py", {}, False)], Project(tmp_path))))
    subprocess.run(python_command("worker", str(tmp_path), "0"), check=True)
    (gate,) = loads(mailbox.result(0).read_bytes()).builds[0].circuit.gates
    assert (gate.name, gate.site.line) == ("h", 5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("def (", "SyntaxError"),
        ("import absent_package", "No module named 'absent_package'"),
        ("sys.exit(0)", "calls exit(0)"),
        ("os._exit(0)", "ended the interpreter with status 0"),
        ("input()", "EOFError"),
        ("METAMORPHQ = [1]", "must be a dict"),
        ("while True: print('x' * 10000)", "limits.module-seconds"),
        ("import re; re.match('(a+)+$', 'a' * 99 + 'b')", "limits.module-seconds"),
        pytest.param("os.abort()", "crashed the interpreter", marks=posix_only),
        pytest.param(
            "bytearray(1 << 30)",
            "limits.module-megabytes",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it"),
        ),
    ],
)
def test_a_failure_names_its_line_and_spoils_nothing(tmp_path, line, cause):
    write(tmp_path, {"défaut.py": f"import os, sys\n{line}{BUILDER}", "good.py": BUILDER})
    limits = {"module_seconds": 1} if "seconds" in cause else {"module_megabytes": 900}
    bad, good = trace(tmp_path, "défaut.py", "good.py", **limits)
    assert cause in bad.message
    assert bad.site[:2] == (str(tmp_path / "défaut.py"), 2)
    assert good.builds[0].circuit.text == "OPENQASM 3;"


def test_a_module_with_no_spec_changes_nothing(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        deeds = [
            "open('data.txt', 'w')",
            "os.remove('data.txt')",
            "os.rename('data.txt', 'moved.txt')",
            "os.makedirs('results')",
            "sqlite3.connect('runs.db')",
            "subprocess.run([sys.executable, '-V'])",
            "multiprocessing.get_context('spawn').Process(target=print).start()",
            f"socket.socket().connect({server.getsockname()})",
        ]
        imports = "import multiprocessing, os, socket, sqlite3, subprocess, sys"
        files = {
            f"m{index}.py": f"{imports}\ntry: {deed}\nexcept BaseException: pass{BUILDER}"
            for index, deed in enumerate(deeds)
        }
        reader = "import os; open('data.txt').read(); open(os.devnull, 'w')" + BUILDER
        write(tmp_path, files | {"reader.py": reader, "data.txt": "kept"})
        before = set(tmp_path.iterdir())
        *refused, allowed = trace(tmp_path, *files, "reader.py", has_spec=False)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    for result in refused:
        assert ("tries to" in result.message, result.site.line) == (True, 2)
    assert not isinstance(allowed, InputError)
    assert (set(tmp_path.iterdir()), (tmp_path / "data.txt").read_text()) == (before, "kept")


def test_secrets_stay_out_of_the_environment(tmp_path, monkeypatch):
    hidden = ["GITHUB_TOKEN", "ACTIONS_RESULTS_URL", "GITHUB_ENV", "IONQ_API_KEY", "DB_PASSWORD"]
    for name in [*hidden, "LAYERS"]:
        monkeypatch.setenv(name, "made-up")
    source = """
        import os
        METAMORPHQ = {"seen": [name for name in os.environ if os.environ[name] == "made-up"]}
    """
    write(tmp_path, {"c.py": dedent(source) + BUILDER})
    assert trace(tmp_path, "c.py")[0].claims.values == {"seen": ["LAYERS"]}


@posix_only
@pytest.mark.parametrize("ending", ["", "time.sleep(100)"])
def test_no_process_is_left_behind(tmp_path, ending):
    source = f"""
        import os, subprocess, sys, time
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        with open("pids.tmp", "w") as file:
            print(os.getppid(), os.getpid(), child.pid, file=file)
        os.rename("pids.tmp", "pids")
        {ending}
    """
    write(tmp_path, {"c.py": dedent(source) + BUILDER})
    requests = [Request(tmp_path / "c.py", {}, True)]
    with pytest.raises(KeyboardInterrupt), trace_modules(requests, Project(tmp_path), 1) as results:
        assert eventually((tmp_path / "pids").exists)
        if not ending:
            next(results)
        raise KeyboardInterrupt
    pids = (tmp_path / "pids").read_text().split()
    assert eventually(lambda: not any(map(is_running, pids)))


@posix_only
def test_a_terminated_run_leaves_no_folder_or_process(tmp_path):
    source = """
        import os, time
        METAMORPHQ = {"layers": 1}
        os.mkdir(f"pid-{os.getpid()}")
        time.sleep(100)
    """
    write(tmp_path, {"c.py": dedent(source) + BUILDER})
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "metamorphq_ci", "check", "c.py"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": temporary}) as run:
        assert eventually(lambda: any(tmp_path.glob("pid-*")))
        assert any(temporary.iterdir())
        run.terminate()
    assert (run.returncode, list(temporary.iterdir())) == (-signal.SIGTERM, [])
    assert not is_running(next(tmp_path.glob("pid-*")).name.removeprefix("pid-"))


def test_the_caller_imports_no_framework():
    code = (
        "import sys, metamorphq_ci.readers.python.tracing;"
        "print({'numpy', 'pennylane', 'qiskit', 'subprocess'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(os.sep), text=True)
    assert output.strip() == "set()"


def test_data_is_found_from_the_root_or_beside_the_module(tmp_path):
    write(
        tmp_path,
        {
            "lab/data.txt": "OPENQASM 3;",
            "lab/root.py": "def build_circuit():\n    return open('lab/data.txt').read()",
            "lab/late.py": "def build_circuit():\n    return open('data.txt').read()",
            "lab/early.py": "TEXT = open('data.txt').read()\nbuild_circuit = lambda: TEXT",
            "lab/lost.py": "\nx = 1\nopen('lost.txt')" + BUILDER,
        },
    )
    *found, lost = trace(tmp_path, "lab/root.py", "lab/late.py", "lab/early.py", "lab/lost.py")
    assert [traced.builds[0].circuit.text for traced in found] == ["OPENQASM 3;"] * 3
    assert (lost.site.line, "lost.txt" in lost.message) == (2, True)
