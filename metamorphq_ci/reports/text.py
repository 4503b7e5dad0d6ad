"""The terminal report. A circuit that passes takes no room unless it is verbose."""

import os
from collections.abc import Iterator

from metamorphq_ci.model.report import (
    Change,
    ChangeKind,
    CircuitResult,
    Report,
    Status,
    Verdict,
)
from metamorphq_ci.reports.diagnostic import BOLD, DIM, GREEN, RED, YELLOW, diagnostic, paint
from metamorphq_ci.reports.findings import INIT_HINT, findings_of, rule_title, shared_reason
from metamorphq_ci.reports.tally import (
    Conclusion,
    conclude,
    headline,
    lacks_spec,
    nothing_held,
    tally,
)
from metamorphq_ci.reports.wording import circuit_name, place, printable, short_revision, shown

_LONGEST_LIST = 20
_VERDICT_STYLES: dict[str, str] = {
    Verdict.HOLDS: GREEN,
    Verdict.VIOLATED: RED,
    Verdict.UNDECIDED: YELLOW,
}
_CONCLUSION_STYLES = {Conclusion.PASSED: GREEN, Conclusion.BLOCKED: RED, Conclusion.FAILED: RED}


def render(report: Report, *, verbose: bool, colour: bool) -> str:
    page = _Page(report, verbose, colour)
    blocks = [*page.circuits(), page.changes(), page.gaps(), page.summary()]
    return "\n\n".join(filter(None, blocks)) + "\n"


class _Page:
    def __init__(self, report: Report, verbose: bool, colour: bool) -> None:
        self.report = report
        self.verbose = verbose
        self.colour = colour
        self.root = os.getcwd()

    def circuits(self) -> Iterator[str]:
        for result in self.report.results:
            if self.verbose and (result.outcomes or result.ignored):
                yield self._verdicts(result)
            for finding in findings_of(self.report, result, self.root, self.verbose):
                yield diagnostic(self.report, finding, self.root, self.colour)

    def changes(self) -> str:
        if not self.report.base:
            return ""
        heading = paint(f"Since {shown(short_revision(self.report.base))}:", BOLD, self.colour)
        if not self.verbose and (reason := shared_reason(self.report)):
            return f"{heading} {shown(reason)}"
        lines = []
        for kind in ChangeKind:
            changes = [self._change(each) for each in self.report.changes if each.kind is kind]
            calm = kind not in (ChangeKind.CHANGED, ChangeKind.UNDECIDED)
            label = paint(f"{kind:9}", DIM if calm else YELLOW, self.colour)
            lines += [f"  {label}  {change}" for change in self._shortened(changes)]
        return "\n".join([heading, *lines]) if lines else f"{heading} no circuit changed"

    def gaps(self) -> str:
        results = self.report.results
        gaps = [
            (f"undecided[{rule_title(self.report, rule)}]", self._about(result, outcome.reason))
            for result in results
            for rule, outcome in result.outcomes.items()
            if outcome.verdict is Verdict.UNDECIDED
        ]
        gaps += [
            ("not checked", self._about(result, result.reason))
            for result in results
            if result.status is Status.NOT_CHECKED
        ]
        idle = [self._about(each) for each in results if each.has_spec and nothing_held(each)]
        gaps += [("no rule held", name) for name in self._shortened(idle)]
        unclaimed = [self._about(result) for result in results if lacks_spec(result)]
        gaps += [("no spec", name) for name in self._shortened(unclaimed)]
        lines = [f"{paint(label, YELLOW, self.colour)}: {text}" for label, text in gaps]
        if unclaimed:
            lines.append(f"  = {INIT_HINT}")
        return "\n".join(lines)

    def summary(self) -> str:
        counts = tally(self.report)
        style = _CONCLUSION_STYLES.get(conclude(self.report, counts), YELLOW)
        heading = paint(headline(self.report, counts), style, self.colour)
        if not counts.circuits:
            return f"{heading}: nothing was checked"
        return f"{heading}: {counts.files_line}\nVerdicts: {counts.verdicts_line}"

    def _verdicts(self, result: CircuitResult) -> str:
        rows = [
            (rule_title(self.report, rule), str(outcome.verdict), shown(outcome.reason))
            for rule, outcome in result.outcomes.items()
        ]
        rows += [(rule_title(self.report, rule), "ignored", "") for rule in result.ignored]
        width = max(len(title) for title, _, _ in rows)
        lines = [paint(f"circuit {self._about(result)}", BOLD, self.colour)]
        for title, verdict, reason in rows:
            style = _VERDICT_STYLES.get(verdict, DIM)
            word = paint(f"{verdict:{len(Verdict.NOT_APPLICABLE)}}", style, self.colour)
            lines.append(f"  {title:{width}}  {word}  {reason}".rstrip())
        return "\n".join(lines)

    def _about(self, circuit: CircuitResult | Change, text: str = "") -> str:
        name = printable(circuit_name(circuit, self.root))
        return f"{name}: {shown(text)}" if text else name

    def _change(self, change: Change) -> str:
        where = f" ({printable(place(change.site, self.root))})" if change.site else ""
        return self._about(change, change.detail) + where

    def _shortened(self, lines: list[str]) -> list[str]:
        if self.verbose or len(lines) <= _LONGEST_LIST + 1:
            return lines
        more = f"and {len(lines) - _LONGEST_LIST:,} more, which --verbose lists"
        return [*lines[:_LONGEST_LIST], more]
