"""The way in: traces modules in other processes, or a circuit that is already in this one."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.python.results import (
    Build,
    Mailbox,
    QasmText,
    Request,
    Traced,
    dumps,
    loads,
)

__all__ = ["Build", "QasmText", "Request", "Traced", "trace_modules", "trace_object"]

_PRIVATE_NAME = re.compile(
    r"^(GITHUB|ACTIONS|INPUT|RUNNER|GITLAB|CI|AWS|AZURE|SSH|GIT_CONFIG)_"
    r"|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|WEBHOOK|COOKIE|APIKEY"
    r"|(^|_)(KEYS?|PAT|PASS|JWT|DSN|O?AUTH|AUTHORIZATION)(_|$)|_PWD$",
    re.IGNORECASE,
)
_PRIVATE_VALUE = re.compile(r"://[^/\s]+@|\b(gh[oprsu]_|github_pat_|glpat-)\w|PRIVATE KEY-")
_SETTINGS = {
    "MPLBACKEND": "agg",
    # Some installers leave PennyLane uncompiled. The user's own modules are never cached.
    "PYTHONDONTWRITEBYTECODE": "",
    # The order of a set of wire labels or edges must not differ from run to run.
    "PYTHONHASHSEED": "0",
    # Modules already run side by side, and thread pools do not survive a fork.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
    "QISKIT_PARALLEL": "FALSE",
    # Angles must be numbers, not JAX's tracers, and an index past the end must not be clamped.
    "JAX_DISABLE_JIT": "1",
    "JAX_CHECK_STATIC_INDICES": "1",
}


@contextmanager
def trace_modules(
    requests: Sequence[Request], project: Project, jobs: int
) -> Iterator[Iterator[Traced | InputError]]:
    """Starts tracing at once, in the background, and gives the results in the requests' order."""
    if not requests:
        yield iter(())
        return
    import shutil
    import subprocess
    import tempfile

    from metamorphq_ci.readers.python.processes import before_termination, python_command, stop

    with tempfile.TemporaryDirectory(prefix="metamorphq-", ignore_cleanup_errors=True) as folder:
        mailbox = Mailbox(Path(folder))
        mailbox.job.write_bytes(dumps((list(requests), project)))
        with subprocess.Popen(
            python_command("server", folder, str(max(1, jobs))),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
            start_new_session=True,  # Ctrl-C reaches only us, and we stop the server in order
        ) as server:

            def clean_up() -> None:
                stop(server)
                shutil.rmtree(folder, ignore_errors=True)

            try:
                assert server.stdout
                with before_termination(clean_up):
                    yield _results(requests, project, mailbox, server.stdout)
            finally:
                stop(server)


def trace_object(circuit: object, claims: Mapping[str, object], project: Project) -> Traced:
    """Traces anything that `build_circuit` may be, with no limit on time. Raises InputError."""
    from metamorphq_ci.readers.python.builds import trace
    from metamorphq_ci.readers.python.frames import Locator
    from metamorphq_ci.readers.python.frameworks import watching

    locator = Locator(project)
    here = locator.site_above(sys._getframe()) or Site(str(project.root / "<circuit>"))
    site = locator.definition(circuit) or here._replace(caller=None, inside="")
    try:
        with watching(locator):
            return trace(circuit, site, claims, dict.fromkeys(claims, site), {}, locator)
    except Exception as error:
        raise locator.explain(error, site) from None


def _environment() -> dict[str, str]:
    public = {
        name: value
        for name, value in os.environ.items()
        if not _PRIVATE_NAME.search(name) and not _PRIVATE_VALUE.search(value)
    }
    return public | _SETTINGS


def _results(
    requests: Sequence[Request], project: Project, mailbox: Mailbox, news: IO[bytes]
) -> Iterator[Traced | InputError]:
    statuses: dict[int, int] = {}
    for index, request in enumerate(requests):
        while index not in statuses and (line := news.readline()):
            finished, status = map(int, line.split())
            statuses[finished] = status
        result: Traced | InputError
        try:
            result = loads(mailbox.result(index).read_bytes())
        except (OSError, EOFError, ValueError):
            from metamorphq_ci.readers.python.postmortem import cause_of_death

            result = cause_of_death(request, project, statuses.get(index), mailbox.stack(index))
        yield result
