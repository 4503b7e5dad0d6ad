"""Reads the commonest forms, `0.5 * Z0 Z1 - X2` and `0.5 * (Z(0) @ Z(1))`, by splitting strings.

It reports no errors: whatever it does not recognise is left to the full parser.
"""

import math
import re
from functools import lru_cache

from metamorphq_ci.model.hamiltonian import IDENTITY, Hamiltonian, Pauli, PauliSum
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.precision import precision_of

_TERM_ON_A_NEW_LINE = re.compile(r"[\dI][^\S\n]*+\n\s*+[IXYZ]")


def read_plain_sum(text: str, limits: Limits) -> Hamiltonian | None:
    # `float` takes underscores and the digits of other scripts, which the parser refuses.
    if "_" in text or not text.isascii():
        return None
    if "\n" in text:
        if _TERM_ON_A_NEW_LINE.search(text):
            return None
        text = " ".join(text.split())
        if text.startswith("( ") and text.endswith(" )"):
            text = text[2:-2]
    terms: PauliSum = {}
    numbers = set()
    qubits, most_terms = limits.qubits, limits.terms
    try:
        for term in text.replace(" - ", " + -").split(" + "):
            number, times, word = term.rpartition(" * ")
            if not times:
                number, word = _lone(term)
            pauli = _pauli(word, qubits)
            terms[pauli] = terms.get(pauli, 0.0) + float(number)
            numbers.add(number)
            if len(terms) > most_terms:
                return None
    except ValueError:
        return None
    if not math.isfinite(sum(terms.values())):
        return None
    return Hamiltonian(terms, precision_of(" ".join(numbers)))


def _lone(term: str) -> tuple[str, str]:
    """The number and the word of a term that writes only one of them."""
    unsigned = term.removeprefix("-")
    if unsigned[:1].isdigit():
        return term, "I"
    return term.removesuffix(unsigned) + "1", unsigned


@lru_cache(maxsize=4096)
def _pauli(word: str, qubits: int) -> Pauli:
    if word.startswith("(") and word.endswith(")"):
        word = word[1:-1]
    x = z = 0
    for factor in word.split(" @ " if "(" in word else " "):
        factor_x, factor_z = _factor(factor, qubits)
        if (x | z) & (factor_x | factor_z):
            raise ValueError(word)
        x |= factor_x
        z |= factor_z
    return x, z


@lru_cache(maxsize=4096)
def _factor(text: str, qubits: int) -> Pauli:
    if text == "I":
        return IDENTITY
    digits = text[2:-1] if text[1:2] == "(" and text.endswith(")") else text[1:]
    if not (digits.isdigit() and int(digits) < qubits):
        raise ValueError(text)
    kind = "IXZY".index(text[0])
    return (kind & 1) << int(digits), (kind >> 1) << int(digits)
