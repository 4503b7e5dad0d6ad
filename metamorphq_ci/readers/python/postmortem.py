"""Says why a worker ended with no result, from its exit status and the stack that it dumped."""

import re
import signal
from pathlib import Path

from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.results import Request

_FRAME = re.compile(r'File "(.+)", line (\d+)')
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})")


def time_limit(request: Request) -> str:
    """The field of Limits that applies."""
    return "module_seconds" if request.has_spec else "unclaimed_module_seconds"


def cause_of_death(
    request: Request, project: Project, status: int | None, stack: Path
) -> InputError:
    dump = stack.read_text(errors="replace") if stack.exists() else ""
    if dump.startswith("Timeout"):
        cause = project.limits.refusal(time_limit(request), "the module ran for too many seconds")
    elif status is None:
        cause = "the process that traces Python modules stopped before this one was done"
    elif status < 0:
        cause = f"the module crashed the interpreter ({signal.strsignal(-status)})"
    else:
        cause = f"the module ended the interpreter with status {status}"

    locator = Locator(project, request.path)
    for escaped, line in _FRAME.findall(dump):
        path = _ESCAPE.sub(lambda match: chr(int(match[1][1:], 16)), escaped)
        if locator.is_users(path):
            return InputError(cause, Site(path, max(1, int(line))))
    return InputError(cause, Site(str(request.path)))
