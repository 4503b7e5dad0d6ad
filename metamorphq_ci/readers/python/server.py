"""Imports each framework once, and forks a worker for each module. Prints who has finished."""

import gc
import importlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from metamorphq_ci.model.project import Project
from metamorphq_ci.readers.python import worker
from metamorphq_ci.readers.python.frameworks import FRAMEWORKS, adapter
from metamorphq_ci.readers.python.postmortem import time_limit
from metamorphq_ci.readers.python.processes import kill_tree, python_command
from metamorphq_ci.readers.python.results import Mailbox, Request, loads

# A worker keeps its own time, without imports. This is for one that has disabled its timer.
_GRACE_SECONDS = 60


class _Worker(NamedTuple):
    pid: int
    poll: Callable[[], int | None]  # the exit status, once there is one
    deadline: float


class Server:
    def __init__(self, mailbox: Mailbox) -> None:
        self.mailbox = mailbox
        job: tuple[list[Request], Project] = loads(mailbox.job.read_bytes())
        self.requests, self.project = job
        self.running: dict[int, _Worker] = {}
        self.preloaded: set[str] = set()
        # Whatever a library or a module prints must not pass for news.
        self.news = os.dup(1)
        os.dup2(2, 1)

    def serve(self, jobs: int) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: self.quit())
        try:
            needs = [_libraries_named(request.path) for request in self.requests]
            # Modules that can do without PennyLane need not wait for it.
            for index in sorted(range(len(needs)), key=lambda index: "pennylane" in needs[index]):
                self.wait_until(jobs - 1)
                if hasattr(os, "fork"):
                    self.preload(needs[index])
                    self.fork(index)
                else:
                    self.spawn(index)
            self.wait_until(0)
        finally:
            self.quit()

    def preload(self, named: set[str]) -> None:
        for name in worker.SHARED:
            if name not in self.preloaded and (name in named or self.mailbox.wish(name).exists()):
                self.preloaded.add(name)
                # If it fails, it will again in the worker, at the line of the user's import.
                with suppress(Exception):
                    importlib.import_module(name)
                    if name in FRAMEWORKS:
                        adapter(name).warm_up()
        gc.freeze()  # or each worker's collector would touch, and so copy, every page

    def fork(self, index: int) -> None:
        # A worker that is not yet on the list would outlive `quit`.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        pid = os.fork()
        if pid == 0:
            try:
                os.setpgid(0, 0)
                os.close(self.news)
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
                worker.run(self.requests[index], self.project, self.mailbox, index)
            finally:
                os._exit(1)
        with suppress(OSError):
            os.setpgid(pid, pid)

        def poll() -> int | None:
            ended, status = os.waitpid(pid, os.WNOHANG)
            return os.waitstatus_to_exitcode(status) if ended else None

        self.enlist(index, pid, poll)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})

    def spawn(self, index: int) -> None:
        command = python_command("worker", str(self.mailbox.folder), str(index))
        process = subprocess.Popen(command, start_new_session=True)
        self.enlist(index, process.pid, process.poll)

    def enlist(self, index: int, pid: int, poll: Callable[[], int | None]) -> None:
        seconds = getattr(self.project.limits, time_limit(self.requests[index]))
        self.running[index] = _Worker(pid, poll, time.monotonic() + seconds + _GRACE_SECONDS)

    def wait_until(self, still_running: int) -> None:
        while len(self.running) > still_running:
            time.sleep(0.002)
            for index, (pid, poll, deadline) in list(self.running.items()):
                if (status := poll()) is not None:
                    kill_tree(pid)
                    del self.running[index]
                    os.write(self.news, f"{index} {status}\n".encode())
                elif time.monotonic() > deadline:
                    self.mailbox.stack(index).write_text("Timeout")
                    kill_tree(pid)

    def quit(self) -> NoReturn:
        for running in self.running.values():
            kill_tree(running.pid)
            with suppress(OSError):
                os.waitpid(running.pid, 0)
        os._exit(0)  # unloading PennyLane in order would take longer than tracing did


def _libraries_named(path: Path) -> set[str]:
    """A guess, for speed alone: a worker imports for itself whatever is missing."""
    try:
        lines = [line for line in path.read_bytes().splitlines() if b"import " in line]
    except OSError:
        return set()
    return {name for name in worker.SHARED if any(name.encode() in line for line in lines)}


if __name__ == "__main__":
    gc.disable()  # importing makes many objects and frees none
    Server(Mailbox(Path(sys.argv[1]))).serve(int(sys.argv[2]))
