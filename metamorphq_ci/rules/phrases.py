"""Numbers, angles and lists as findings write them."""

from collections.abc import Iterable, Sequence

from metamorphq_ci.model.angle import Affine, Angle, Parameter
from metamorphq_ci.model.report import Evidence

MOST_LISTED = 6


def number(value: float) -> str:
    return f"{round(value, 12) + 0.0:.8g}"


def angle_text(angle: Angle, parameters: Sequence[Parameter]) -> str:
    if not isinstance(angle, Affine):
        return number(angle)
    factors = {"1": "", "-1": "-"}
    terms = [
        factors.get(number(slope), f"{number(slope)} * ") + parameters[index].name
        for index, slope in angle.slopes.items()
    ]
    return " + ".join(terms + [number(angle.offset)] * bool(angle.offset)).replace("+ -", "- ")


def count(amount: int, noun: str) -> str:
    return f"{amount} {noun}{'' if amount == 1 else 's'}"


def listing(items: Iterable[object]) -> str:
    names = list(map(str, items))
    if len(names) > MOST_LISTED:
        names[MOST_LISTED:] = [f"{len(names) - MOST_LISTED} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def qubits_text(qubits: Sequence[int]) -> str:
    return f"{'qubit' if len(qubits) == 1 else 'qubits'} {listing(qubits)}"


def likely(cause: str | None) -> tuple[Evidence, ...]:
    return (Evidence(f"likely cause: {cause}"),) if cause else ()
