"""Wall time and peak memory of whole processes, on Linux and macOS."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

# A child's peak memory starts at its parent's, so the parent must be a small process.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ,
                       file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
_MEGABYTE = 1 << 20 if sys.platform == "darwin" else 1 << 10


class Timing(NamedTuple):
    seconds: float
    megabytes: float | None  # of the largest process; None if it was stopped at the timeout
    runs: int


class WrongExitError(Exception):
    """A run that gives the wrong answer has no time worth reporting."""


def measure(
    command: Sequence[object],
    folder: Path,
    runs: int,
    *,
    expect: Collection[int] = (0,),
    budget: float = 4,
    timeout: float = 20,
    env: Mapping[str, object] | None = None,
    before: Callable[[], object] = lambda: None,
) -> Timing:
    """The median of `runs` runs, or of as many as begin within `budget` seconds."""
    argv = [sys.executable, "-IS", "-c", _LAUNCHER, *map(str, command)]
    times, peaks = [], []
    while len(times) < runs and sum(times) < budget:
        before()
        with subprocess.Popen(
            argv,
            cwd=folder,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as launcher:
            try:
                figures, output = launcher.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                return Timing(timeout, None, 1)
            finally:
                if launcher.poll() is None:
                    os.killpg(launcher.pid, signal.SIGKILL)
        seconds, peak, code = figures.split() or (0, 0, None)
        if code is None or int(code) not in expect:
            raise WrongExitError(f"{' '.join(argv[4:])[:200]} gave exit {code}:\n{output[-1500:]}")
        times.append(float(seconds))
        peaks.append(int(peak) / _MEGABYTE)
    return Timing(median(times), median(peaks), len(times))
