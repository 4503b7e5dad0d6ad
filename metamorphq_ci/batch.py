"""Loads many circuits and does one job on each, on several cores where that pays."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from metamorphq_ci.loading import Failure, load_module, load_qasm_file, module_request
from metamorphq_ci.model.project import Claims
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.model.spec import Case
from metamorphq_ci.readers.settings import Settings

T = TypeVar("T")

_WORTH_A_POOL = 200_000  # bytes of QASM, each file counting for at least _FILE_OVERHEAD
_FILE_OVERHEAD = 2_000


def default_jobs() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def map_cases(
    job: Callable[[Case], T],
    paths: Sequence[Path],
    settings: Settings,
    jobs: int,
    weight: int = 1,
    extra: Sequence[Claims] = (),
) -> Iterator[list[T | Failure]]:
    """For each path in order, the results of its circuits.

    `job` must be picklable. `weight` says how many checks' worth of work it is. `extra` holds
    claims to add to each circuit's own.
    """
    modules = {path: module_request(path, settings, extra) for path in paths if is_module(path)}
    files = [path for path in paths if path not in modules]
    requests = [plan[0] for plan in modules.values() if not isinstance(plan, Failure)]
    with ExitStack() as stack:
        # The pool forks first, so that its workers inherit none of the tracer's pipes.
        done = stack.enter_context(
            _started(partial(_on_file, job, settings, extra), files, jobs, weight)
        )
        if requests:
            from metamorphq_ci.readers.python.tracing import trace_modules

            traces = stack.enter_context(trace_modules(requests, settings.project, jobs))
        for path in paths:
            plan = modules.get(path)
            if plan is None:
                yield [next(done)]
            elif isinstance(plan, Failure):
                yield [plan]
            else:
                cases = load_module(plan[0], next(traces), plan[1], settings.project)
                yield [guarded(job, case) for case in cases]


def is_module(path: Path) -> bool:
    """A module that is not there must block, though nothing tells whether it had a spec."""
    return path.suffix == ".py" and os.path.isfile(path)


def guarded(job: Callable[[Case], T], case: Case | Failure) -> T | Failure:
    if isinstance(case, Failure):
        return case
    try:
        return job(case)
    except Exception as error:
        return _crash(case.site.path, error)


def _crash(path: str, error: Exception) -> Failure:
    """A bug in the tool must not hide the other files' results."""
    message = f"metamorphq failed on this file, please report it: {type(error).__name__}: {error}"
    return Failure(path, InputError(message, Site(path)))


def _on_file(
    job: Callable[[Case], T], settings: Settings, extra: Sequence[Claims], path: Path
) -> T | Failure:
    if not os.path.lexists(path):
        error = InputError(f"{path.name} does not exist", Site(str(path)))
        return Failure(str(path), error)
    try:
        return guarded(job, load_qasm_file(path, settings, extra))
    except Exception as bug:
        return _crash(str(path), bug)


def _size(path: Path) -> int:
    return _FILE_OVERHEAD + (path.stat().st_size if os.path.isfile(path) else 0)


def _obey_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends with it even if that is killed."""
    import multiprocessing
    import signal
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _started(
    work: Callable[[Path], T], files: list[Path], jobs: int, weight: int
) -> Iterator[Iterator[T]]:
    jobs = min(jobs, len(files))
    if jobs < 2 or (load := weight * sum(map(_size, files))) < _WORTH_A_POOL:
        yield map(work, files)
        return

    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(context.active_children())
    pool = ProcessPoolExecutor(jobs, context, _obey_parent)
    try:
        # Heavy files go a few at a time, which keeps the cores level and the progress bar moving.
        chunks = max(8 * jobs, load // _WORTH_A_POOL)
        yield pool.map(work, files, chunksize=min(32, len(files) // chunks + 1))
    except BaseException:
        for worker in set(context.active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
