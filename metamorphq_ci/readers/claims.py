"""Finds the places in which a circuit states its claims."""

import os
import re
from pathlib import Path

from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.toml import read_toml

_OPENING = re.compile(
    r"^[ \t]*(?://[ \t]*)?///[ \t]*metamorphq[ \t]*$", re.MULTILINE | re.IGNORECASE
)


def sidecar_claims(sidecar: Path, project: Project) -> Claims:
    if not os.path.lexists(sidecar):
        return Claims({}, {})
    return read_toml(read_text(sidecar, project), sidecar)


def comment_claims(text: str, path: Path) -> Claims:
    """From the block between `// /// metamorphq` and `// ///`."""
    openings = list(_OPENING.finditer(text)) if "///" in text else []
    if not openings:
        return Claims({}, {})
    line = text.count("\n", 0, openings[-1].start()) + 1
    if len(openings) > 1:
        raise InputError("a file may have only one metamorphq block", Site(str(path), line))
    body: list[str] = []
    for source in text[openings[0].end() + 1 :].split("\n"):
        comment = source.strip()
        if comment and not comment.startswith("//"):
            break
        if comment.removeprefix("//").strip() == "///" or comment == "///":
            return read_toml("\n".join(body), path, line + 1)
        body.append(comment.removeprefix("//"))
    raise InputError("this metamorphq block is not closed with `// ///`", Site(str(path), line))
