"""The command among pipes, files and signals."""

import os
import subprocess
import sys
import time

import pytest
from support import command, program, write_case


@pytest.fixture
def folder(tmp_path):
    write_case(tmp_path, "a", program(2, "ry(a) q[0]; cx q[0], q[1]", "a"), {"entanglers": 1})
    return tmp_path


@pytest.mark.skipif(os.name == "nt", reason="a closed pipe is another error there")
@pytest.mark.parametrize(("path", "code"), [("a.qasm", 0), ("typo.qasm", 2)])
def test_a_closed_pipe_changes_no_exit_code_and_no_other_report(folder, path, code):
    reader, writer = os.pipe()
    os.close(reader)
    argv = [sys.executable, "-m", "metamorphq_ci", "check", path, "--sarif=out.sarif"]
    done = subprocess.run(argv, cwd=folder, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, b"")
    assert (folder / "out.sarif").is_file()


@pytest.mark.skipif(sys.platform != "linux", reason="looks for the pool's threads in /proc")
def test_no_worker_outlives_a_killed_command(tmp_path):
    for index in range(20):
        write_case(tmp_path, f"c{index}", program(2, "h q") + "cx q[0], q[1];\n" * 100_000, None)
    argv = [sys.executable, "-m", "metamorphq_ci", "check", "--jobs=2"]
    with subprocess.Popen(argv, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        while process.poll() is None and len(os.listdir(f"/proc/{process.pid}/task")) < 3:
            time.sleep(0.01)
        process.kill()
        # The pipe ends only once the workers, which share it, have.
        assert process.communicate(timeout=60)[0] == b""


def test_a_dash_is_standard_output(folder):
    assert command("check", "--output=-", cwd=folder).stdout.startswith("Passed")
    assert not (folder / "-").exists()


def test_a_report_that_cannot_be_written_fails_the_run(folder):
    done = command("check", "--output=a.qasm/report.txt", cwd=folder)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: cannot write a.qasm")
