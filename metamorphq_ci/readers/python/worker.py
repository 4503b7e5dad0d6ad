"""The process in which one module runs. It ends as soon as it has written its result."""

import faulthandler
import gc
import os
import random
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import numpy.random

from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.frameworks import FRAMEWORKS, adapter
from metamorphq_ci.readers.python.guard import Guard
from metamorphq_ci.readers.python.modules import ImportWatcher, trace_module
from metamorphq_ci.readers.python.postmortem import time_limit
from metamorphq_ci.readers.python.results import Mailbox, Request, Traced, dumps, loads

# Slow to import, and safe to import before a fork.
SHARED = (*FRAMEWORKS, "matplotlib.pyplot", "networkx", "scipy.optimize")
# Importing these takes time, or writes a cache, through no fault of the module's.
_TRUSTED = (*SHARED, "jax", "matplotlib", "matplotlib.font_manager", "tensorflow", "torch")
_exit = os._exit


class _Worker:
    def __init__(self, request: Request, project: Project, mailbox: Mailbox, index: int) -> None:
        self.request = request
        self.mailbox = mailbox
        self.locator = Locator(project, request.path)
        self.pid = os.getpid()
        self.result = mailbox.result(index).open("wb")
        self.stack = mailbox.stack(index).open("wb")
        self.deadline = time.monotonic() + getattr(project.limits, time_limit(request))
        self.guard = Guard(self.refuse)
        self.importing = False
        self.patches = ExitStack()

    def run(self) -> NoReturn:
        faulthandler.enable(self.stack, all_threads=False)
        os._exit = self.exit_with_stack
        sys.meta_path.insert(0, ImportWatcher(_TRUSTED, self.trusted_import))
        try:
            for name in FRAMEWORKS:
                if name in sys.modules:
                    self.take_over(name)
            if not self.request.has_spec:
                self.guard.install()
            self.start_timer()
            self.finish(trace_module(self.request, self.locator))
        except BaseException as error:
            self.finish(self.locator.explain(error, Site(str(self.request.path))))

    def start_timer(self) -> None:
        # Its thread needs no interpreter lock, so it also ends a module that is stuck in C code.
        seconds = max(self.deadline - time.monotonic(), 0.001)
        faulthandler.dump_traceback_later(seconds, exit=True, file=self.stack)

    def take_over(self, framework: str) -> None:
        self.patches.enter_context(adapter(framework).watching(self.locator))
        if framework == "pennylane":
            self.patches.enter_context(adapter(framework).local_devices())

    @contextmanager
    def trusted_import(self, name: str) -> Iterator[None]:
        """Stops the clock and lifts the guard."""
        nested, self.importing = self.importing, True
        started = time.monotonic()
        faulthandler.cancel_dump_traceback_later()
        try:
            with self.guard.lifted():
                yield
                if name in SHARED:
                    self.mailbox.wish(name).touch()
                if name in FRAMEWORKS:
                    self.take_over(name)
                if name == "torch":
                    sys.modules[name].manual_seed(0)
        finally:
            self.importing = nested
            if not nested:
                self.deadline += time.monotonic() - started
                self.start_timer()

    def refuse(self, deed: str) -> NoReturn:
        """Ends the trace here and now, since the module might swallow an exception."""
        with self.guard.lifted():
            site = self.locator.site_above(sys._getframe()) or Site(str(self.request.path))
            self.finish(InputError(f"the module tries to {deed}, which needs a spec", site))

    def exit_with_stack(self, status: int) -> NoReturn:
        if os.getpid() == self.pid:
            faulthandler.dump_traceback(self.stack, all_threads=False)
        _exit(status)

    def finish(self, result: Traced | InputError) -> NoReturn:
        if os.getpid() == self.pid:  # and not a copy that the module forked
            faulthandler.cancel_dump_traceback_later()
            self.result.write(dumps(result))
            self.result.flush()
        _exit(0)


def run(request: Request, project: Project, mailbox: Mailbox, index: int) -> NoReturn:
    gc.enable()
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")
    os.chdir(project.root)
    # A module that draws a random graph must get the same verdict on every run.
    random.seed(0)
    numpy.random.seed(0)
    if sys.platform != "win32":
        import resource

        memory = project.limits.module_megabytes << 20
        for limit, size in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, memory)):
            with suppress(ValueError, OSError):  # a lower limit is already in force
                resource.setrlimit(limit, (size, size))
    _Worker(request, project, mailbox, index).run()


if __name__ == "__main__":
    _mailbox, _index = Mailbox(Path(sys.argv[1])), int(sys.argv[2])
    _requests, _project = loads(_mailbox.job.read_bytes())
    run(_requests[_index], _project, _mailbox, _index)
