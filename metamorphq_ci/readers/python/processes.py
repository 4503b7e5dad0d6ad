"""Starts and ends the tracer's processes, on systems with process groups and without."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


def python_command(module: str, *arguments: str) -> list[str]:
    # -P keeps the user's files from standing in for the modules that the tracer imports.
    return [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments]


def kill_tree(pid: int) -> None:
    """Kills a process that leads its own group, and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def stop(server: subprocess.Popen[bytes]) -> None:
    """Ends the server and its workers."""
    if server.poll() is not None:
        return
    if sys.platform == "win32":
        kill_tree(server.pid)
    else:
        server.terminate()  # each worker has a group of its own, which only the server knows
    server.wait()


@contextmanager
def before_termination(clean_up: Callable[[], None]) -> Iterator[None]:
    """SIGTERM and SIGHUP end Python with no `finally` run, unless the program handles them."""

    def handle(handler: Callable[[int, object], None] | signal.Handlers) -> None:
        for ending in taken:
            signal.signal(ending, handler)

    def end(number: int, _: object) -> None:
        handle(signal.SIG_IGN)  # `timeout` sends it twice
        clean_up()
        handle(signal.SIG_DFL)
        signal.raise_signal(number)

    endings = [] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [each for each in endings if may_handle and signal.getsignal(each) == signal.SIG_DFL]
    handle(end)
    try:
        yield
    finally:
        handle(signal.SIG_DFL)
