"""Names the cause of the syntax errors that language models and older programs often make."""

import re

from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.qasm.source import Source

_REACH = 200
_LATE_HEADER = re.compile(r"^OPENQASM ", re.MULTILINE)
# Each is looked for in the faulty line, and the first to match is given.
_ADVICE = {
    r"^\s*(```|~~~)": "this is a Markdown fence, and the file must hold only the code",
    r"^(<{7}|={7}|>{7})": "this is the mark of a merge conflict",
    r"^version https:": "this is a Git LFS pointer, not the file itself",
    r"(?i)\bopenqasm": "the header is written `OPENQASM 3.0;`, once, before all else",
    r"^\s*for\s+\w+\s+in\s*[\[{]": "a loop's variable needs a type, as in `for int i in [0:3]`",
    r"^\s*for\b(?!\s+\w+(\[\w+\])?\s+\w+\s+in\s*[\[{])": "a loop is written `for int i in [0:3]`",
    r"\bconst\s+\w+\s*=": "a constant needs a type, as in `const int n = 4;`",
    r"\b(qu)?bit\s+\w+\s*\[\w+\]\s*;": "the size follows the type, as in `qubit[4] q;`",
    r"\b(float|angle)(\[\w+\])?\s+\w+\s*\[": "an array is declared as in `array[float[64], 4] t`",
    r"\bmeasure\s*(\(|\S+\s*,)": "a measurement is written `measure q[0] -> c[0];`",
    r"\b(np|numpy|math)\.": "constants and functions have no prefix, as in `pi`",
    r"\(.*[0-9]j\b": "an angle must be real; in Qiskit, transpile such a gate before the export",
    r"\b[0-9.]+\s*(pi\b|π)": "a product needs its `*`, as in `2*pi`",
    r"\][ \t]+\w+\[": "a comma goes between qubits, and a `;` between statements",
    r"\.\.\.|…": "part of the program is left out here",
    r"#": "a comment starts with `//`",
}


def syntax_error(source: Source, start: int, end: int, fault: str) -> InputError:
    """The error for the text between two offsets."""
    before, after = source.code[max(0, start - _REACH) : start], source.code[start : start + _REACH]
    line = before.rpartition("\n")[2] + after.partition("\n")[0]
    advice = next((f"; {text}" for sign, text in _ADVICE.items() if re.search(sign, line)), "")
    if not source.start and _LATE_HEADER.search(source.code, start):
        advice = advice or "; only comments may stand before the `OPENQASM` header"
    return InputError(f"syntax error: {fault}{advice}", source.site(start, end))
