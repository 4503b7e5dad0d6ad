"""How circuits and their sidecars are named."""

import os
from pathlib import Path

SIDECAR_SUFFIX = ".metamorphq.toml"
# The spellings to try where a file must be found without listing its folder.
QASM_SUFFIXES = (".qasm", ".QASM", ".Qasm")


def sidecar_of(path: Path) -> Path:
    return path.with_name(path.stem + SIDECAR_SUFFIX)


def is_sidecar(path: Path | str) -> bool:
    return os.fspath(path).endswith(SIDECAR_SUFFIX)


def is_qasm(path: Path | str) -> bool:
    return os.fspath(path)[-5:].lower() == ".qasm"


def stem_of(name: str) -> str:
    """What a circuit's path and its sidecar's have in common."""
    return name.removesuffix(SIDECAR_SUFFIX) if is_sidecar(name) else name.rpartition(".")[0]
