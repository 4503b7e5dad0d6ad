"""The counts that close every report, and the word for the run as a whole."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from metamorphq_ci.model.report import CircuitResult, Level, Report, Status, Verdict
from metamorphq_ci.reports.wording import counted


class Tally(NamedTuple):
    circuits: int
    errors: int
    warnings: int
    held: int
    violated: int
    not_applicable: int
    undecided: int
    ignored: int
    not_checked: int
    unreadable: int
    no_spec: int
    nothing_held: int

    @property
    def files_line(self) -> str:
        parts = [
            counted(self.circuits, "circuit"),
            counted(self.errors, "error"),
            counted(self.warnings, "warning"),
            f"{self.not_checked:,} not checked",
        ]
        rare = {
            "unreadable": self.unreadable,
            "with no spec": self.no_spec,
            "where no rule held": self.nothing_held,
        }
        return ", ".join(parts + [f"{count:,} {what}" for what, count in rare.items() if count])

    @property
    def verdicts_line(self) -> str:
        return (
            f"{self.held:,} held, {self.violated:,} violated, "
            f"{self.not_applicable:,} not applicable, {self.undecided:,} undecided, "
            f"{self.ignored:,} ignored"
        )


class Conclusion(StrEnum):
    FAILED = "failed"
    BLOCKED = "blocked"
    EMPTY = "no circuits found"
    INCOMPLETE = "incomplete"
    WARNED = "passed with warnings"
    PASSED = "passed"


def lacks_spec(result: CircuitResult) -> bool:
    return result.status is Status.CHECKED and not result.has_spec


def nothing_held(result: CircuitResult) -> bool:
    """Whether the circuit was read, but no rule came to a decision on it."""
    return result.status is Status.CHECKED and not any(
        outcome.verdict in (Verdict.HOLDS, Verdict.VIOLATED) for outcome in result.outcomes.values()
    )


def tally(report: Report) -> Tally:
    results = report.results
    levels = Counter(finding.level for finding in report.findings)
    statuses = Counter(result.status for result in results)
    verdicts = Counter(outcome.verdict for each in results for outcome in each.outcomes.values())
    return Tally(
        circuits=len(results),
        errors=levels[Level.ERROR],
        warnings=levels[Level.WARNING],
        held=verdicts[Verdict.HOLDS],
        violated=verdicts[Verdict.VIOLATED],
        not_applicable=verdicts[Verdict.NOT_APPLICABLE],
        undecided=verdicts[Verdict.UNDECIDED],
        ignored=sum(len(result.ignored) for result in results),
        not_checked=statuses[Status.NOT_CHECKED],
        unreadable=statuses[Status.UNREADABLE],
        no_spec=sum(map(lacks_spec, results)),
        nothing_held=sum(map(nothing_held, results)),
    )


def conclude(report: Report, counts: Tally) -> Conclusion:
    if code := report.exit_code:
        return Conclusion.FAILED if code == 2 else Conclusion.BLOCKED
    if not counts.circuits:
        return Conclusion.EMPTY
    if counts.not_checked or counts.undecided or counts.no_spec or counts.nothing_held:
        return Conclusion.INCOMPLETE
    return Conclusion.WARNED if counts.warnings else Conclusion.PASSED


def headline(report: Report, counts: Tally) -> str:
    conclusion = conclude(report, counts)
    by_strictness = conclusion is Conclusion.BLOCKED and not counts.errors
    return conclusion.capitalize() + (" by --strict" if by_strictness else "")
