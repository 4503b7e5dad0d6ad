"""What a rule is, and the ways in which it can answer."""

from collections.abc import Callable
from enum import Flag, auto
from typing import TYPE_CHECKING, NamedTuple

from metamorphq_ci.model.report import Evidence, Finding, Level, Outcome, RuleInfo, Verdict

if TYPE_CHECKING:
    from metamorphq_ci.rules.subject import Subject


class Blame(Flag):
    GATES = auto()
    HAMILTONIAN = auto()


class Rule(NamedTuple):
    info: RuleInfo
    check: Callable[["Subject"], Outcome]
    # One fault cannot be behind the findings of two rules that blame different things.
    blames: Blame = Blame.GATES | Blame.HAMILTONIAN


class NoVerdictError(Exception):
    """Ends a rule early, with the outcome to report."""

    def __init__(self, verdict: Verdict, reason: str, *findings: Finding) -> None:
        super().__init__(reason)
        self.outcome = Outcome(verdict, reason, findings)


def not_applicable(reason: str, *findings: Finding) -> NoVerdictError:
    return NoVerdictError(Verdict.NOT_APPLICABLE, reason, *findings)


def undecided(reason: str) -> NoVerdictError:
    return NoVerdictError(Verdict.UNDECIDED, reason)


def holds(reason: str, *findings: Finding) -> Outcome:
    return Outcome(Verdict.HOLDS, reason, findings)


def violated(*findings: Finding) -> Outcome:
    return Outcome(Verdict.VIOLATED, findings[0].message, findings)


def as_suspicion(finding: Finding, *advice: Evidence) -> Finding:
    """What would be an error, had it been claimed or were it certain."""
    evidence = (*finding.evidence, *advice)
    return finding._replace(level=Level.WARNING, evidence=evidence, is_suspicion=True)


def as_warning(finding: Finding) -> Finding:
    return finding._replace(level=Level.WARNING)
