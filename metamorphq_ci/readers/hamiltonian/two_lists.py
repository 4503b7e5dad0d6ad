"""Turns PennyLane's list of coefficients and list of operators into one formula."""

import re

from metamorphq_ci.readers.expression import Source

_LISTS = re.compile(
    r"(?:[\w.]*(?:Hamiltonian|LinearCombination|dot))?\(\s*+(?:coeffs\s*=\s*)?"
    r"(?P<array>(?:np\.)?(?:array|tensor)\()?\[(?P<numbers>[^\[\]]*+)\](?(array)[^()]*+\))"
    r"\s*,\s*+(?:(?:observables|ops)\s*=\s*)?\[(?P<operators>.*)\][\s,]*+\)\s*",
    re.DOTALL,
)
_NUMBER_TYPE = re.compile(r"np\.(?:float|complex|int)\d+|tensor|,\s*+requires_grad=\w+")


def formula_of_lists(source: Source, start: int) -> str | None:
    """None unless the text is `qml.Hamiltonian([...], [...])`, or what `H.terms()` prints."""
    lists = _LISTS.fullmatch(source.text, start)
    if not lists:
        return None
    coefficients, operators = (
        _items(_NUMBER_TYPE.sub("", lists["numbers"])),
        _items(lists["operators"]),
    )
    if not any(operators):
        source.fail("the Hamiltonian is empty", start)
    if len(coefficients) != len(operators):
        source.fail(f"{len(operators)} operators have {len(coefficients)} coefficients", start)
    return " + ".join(f"({c}) * ({op})" for c, op in zip(coefficients, operators, strict=True))


def _items(text: str) -> list[str]:
    """Splits at the commas that stand outside brackets."""
    items: list[list[str]] = []
    depth = 0
    for piece in " ".join(text.split()).removesuffix(",").split(","):
        if not depth:
            items.append([])
        items[-1].append(piece)
        depth += sum(map(piece.count, "([")) - sum(map(piece.count, ")]"))
    return [",".join(pieces) for pieces in items]
