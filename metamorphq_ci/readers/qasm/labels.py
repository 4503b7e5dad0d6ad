"""The names of a file's qubits, which Cirq writes in a comment above their register."""

import re

_COMMENT = re.compile(r'\.inc";\s*+// Qubits: \[(.*)\]\s*+(?:qreg q|qubit)\[([0-9]{1,9})\]')
_SEPARATOR = re.compile(r", (?!-?[0-9]+\))")  # but for the one in `q(0, 1)`


def qubit_labels(text: str) -> dict[str, int]:
    """Empty where the comment does not fit the register. A number always means its own qubit."""
    comment = _COMMENT.search(text)
    names = _SEPARATOR.split(comment[1]) if comment else []
    if not comment or not len(names) == len(set(names)) == int(comment[2]):
        return {}
    return {name: qubit for qubit, name in enumerate(names) if not name.isdigit()}
