"""Findings that depend on which of a bound file's angles are parameters."""

from metamorphq_ci.model.report import Evidence, Finding, Level
from metamorphq_ci.rules.subject import Subject

_CAVEAT = Evidence(
    "this rests on a guess at which literal angles are parameters: "
    'state `angles = "variational"` or `"fixed"`'
)


def resting_on_angles(subject: Subject, finding: Finding) -> Finding:
    """An error must be certain, so on a guess it is a warning."""
    if not subject.guessed:
        return finding
    return finding._replace(level=Level.WARNING, evidence=(*finding.evidence, _CAVEAT))
