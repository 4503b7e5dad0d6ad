"""Reads OpenQASM 2 and 3.

`source` blanks the comments. `fast_lane` parses the common statements and leaves the others to
`reference`. Both give the nodes of `syntax`, which `interpreter` runs onto a `tape`. `stream` walks
through a file, and remembers what the lines that it has seen come to.
"""

import gc
from collections.abc import Mapping
from pathlib import Path

from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.project import Project
from metamorphq_ci.readers.qasm.source import Source
from metamorphq_ci.readers.qasm.stream import Stream

__all__ = ["read_qasm"]


def read_qasm(text: str, path: Path, project: Project, stated: Mapping[str, float]) -> Circuit:
    """Raises InputError for an invalid file, UnsupportedError for one that is no unitary circuit.

    `stated` gives values to the file's inputs, by name. `path` need not exist.
    """
    # Gates form no cycles, and searching them for some would double the time for a large file.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return Stream(Source(text, str(path)), project, stated).circuit()
    finally:
        if collecting:
            gc.enable()
