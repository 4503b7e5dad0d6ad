"""Users' text and paths, made fit to show."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

from metamorphq_ci.model.report import Change, CircuitResult
from metamorphq_ci.model.site import Site

# CI runners obey `##[command]` and `##vso[command]` anywhere in a line of the log.
LOG_COMMAND = re.compile(r"(##(?:vso)?)\[")


def printable(text: str) -> str:
    """One line that cannot move the cursor, reorder its neighbours or command a CI runner.

    Runners also obey `::` at the start of a line, so no report starts one with users' text.
    """
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text.replace("\t", "    "))
    return LOG_COMMAND.sub(r"\1\\[", text) if "##" in text else text


def clip(text: str, limit: int = 1000) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def shown(text: str) -> str:
    """A message or reason, which may quote any amount of anything."""
    return printable(clip(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@lru_cache(maxsize=1024)
def relative(path: str, root: str) -> str:
    try:
        return os.path.relpath(path or root, root).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return path


def place(site: Site, root: str) -> str:
    return f"{relative(site.path, root)}:{site.line}"


def circuit_name(circuit: CircuitResult | Change, root: str) -> str:
    path = relative(circuit.path, root)
    return f"{path} [{circuit.variant}]" if circuit.variant else path


def short_revision(ref: str) -> str:
    return ref[:12] if re.fullmatch("[0-9a-f]{40,}", ref) else ref


def within(blocks: Iterable[str], size: int) -> list[str]:
    """The leading blocks that together fit in `size` bytes, with a byte between them."""
    kept = []
    for block in blocks:
        size -= len(block.encode()) + 1
        if size < 0:
            break
        kept.append(block)
    return kept
