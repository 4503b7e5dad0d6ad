"""Adds claims to a sidecar, and leaves every byte that is already there."""

import codecs
import json
import os
import re
import shutil
import textwrap
import tomllib
from collections.abc import Sequence
from pathlib import Path

from metamorphq_ci.authoring.proposals import Proposal
from metamorphq_ci.model.site import InputError, Site

_HEADER = (
    "# What this circuit claims. `metamorphq check` blocks a change that makes a claim false.\n"
)
_PREAMBLE = re.compile(rb"(?:%s)?(?:#:.*\n)*" % codecs.BOM_UTF8)  # editors want these first


def _entry(claim: Proposal) -> str:
    value = json.dumps(claim.value)
    if isinstance(claim.value, list) and len(value) > 80 and isinstance(claim.value[0], list):
        pairs = textwrap.wrap(value[1:-1].replace(", ", ",").replace("],", "], "), 80)
        value = "[\n" + "".join(f"    {line}\n" for line in pairs) + "]"
    return f"# {claim.comment}\n{claim.key} = {value}\n"


def add_claims(sidecar: Path, claims: Sequence[Proposal]) -> None:
    target = sidecar.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        old = target.read_bytes() if target.exists() else _HEADER.encode()
        draft.write_bytes(_merged(old, claims))
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)  # all or nothing, wherever the run is interrupted
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", Site(str(sidecar))) from error
    finally:
        draft.unlink(missing_ok=True)


def _merged(old: bytes, claims: Sequence[Proposal]) -> bytes:
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    added = "\n".join(map(_entry, claims)).encode().replace(b"\n", newline)
    appended = old + newline * (bool(old) + (not old.endswith(b"\n") and bool(old))) + added
    try:
        if claims[0].key in tomllib.loads(appended.decode("utf-8-sig", errors="replace")):
            return appended
    except tomllib.TOMLDecodeError:
        pass
    # The file ends in a table, which would take the new keys for its own.
    preamble = _PREAMBLE.match(old)
    start = preamble.end() if preamble else 0
    return old[:start] + added + newline + old[start:]
