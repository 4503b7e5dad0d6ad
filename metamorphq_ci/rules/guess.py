"""Findings that depend on which of a bound file's angles are parameters."""

from metamorphq_ci.model.report import Evidence, Finding
from metamorphq_ci.rules.rule import as_suspicion
from metamorphq_ci.rules.subject import Subject

_CAVEAT = Evidence(
    "this rests on a guess at which literal angles are parameters: "
    'state `angles = "variational"` or `"fixed"`'
)


def resting_on_angles(subject: Subject, finding: Finding) -> Finding:
    """An error must be certain, so on a guess it is a warning."""
    if not subject.guessed:
        return finding
    return as_suspicion(finding, _CAVEAT)
