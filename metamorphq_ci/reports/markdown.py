"""The job summary, in GitHub's Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from metamorphq_ci.model.report import ChangeKind, CircuitResult, Finding, Level, Report, Verdict
from metamorphq_ci.reports.diagnostic import details
from metamorphq_ci.reports.findings import (
    INIT_HINT,
    gaps_of,
    left_out,
    ranked,
    rule_title,
    shared_reason,
)
from metamorphq_ci.reports.mermaid import mermaid
from metamorphq_ci.reports.tally import Conclusion, conclude, headline, lacks_spec, tally
from metamorphq_ci.reports.wording import (
    circuit_name,
    counted,
    place,
    short_revision,
    shown,
    within,
)

# GitHub drops a summary of over 1 MiB. The findings and the three tables share that.
_FINDING_BYTES = 600_000
_TABLE_BYTES = 120_000
_MOST_FINDINGS = 200
_MOST_ROWS = 100
_MOST_GRAPHS = 5

_LEVEL_MARKS = {Level.ERROR: "❌", Level.WARNING: "⚠️", Level.NOTE: "💬"}
_CONCLUSION_MARKS = {Conclusion.PASSED: "✅", Conclusion.BLOCKED: "❌", Conclusion.FAILED: "❌"}
_VERDICT_MARKS = {
    Verdict.HOLDS: "✅",
    Verdict.VIOLATED: "❌",
    Verdict.UNDECIDED: "❓",
    Verdict.NOT_APPLICABLE: "·",
}
_LEGEND = "✅ holds, ❌ violated, ⚠️ warning, ❓ undecided, · not applicable, 🔇 ignored"
_GRAPH_CAPTION = "The Hamiltonian's coefficients around the faulty term (✗):"
_CHANGE_ORDER = (ChangeKind.CHANGED, ChangeKind.UNDECIDED, ChangeKind.RETRAINED)

_MARKUP = re.compile(r"[][\\`*_~<>&|$@#]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_ACTIVE_WORD = re.compile(r"[$@#]|:\S|www\.", re.IGNORECASE)


def render(report: Report, *, verbose: bool) -> str:
    counts = tally(report)
    mark = _CONCLUSION_MARKS.get(conclude(report, counts), "⚠️")
    blocks = [
        f"## {mark} metamorphq: {headline(report, counts)}",
        f"**{counts.files_line}.** Verdicts: {counts.verdicts_line}.",
        *_findings(report, verbose),
        *_changes(report),
        *_gaps(report),
        *_matrix(report),
    ]
    return "\n\n".join(blocks) + "\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)


def _code(text: str) -> str:
    """Users' text. Inside `code`, GitHub makes no link, mention, emoji or formula of it."""
    return f"<code>{_escaped(shown(text))}</code>"


def _prose(text: str) -> str:
    """A message. Its `quoted` parts, and words that GitHub would act on, are set as code."""

    def typeset(match: re.Match[str]) -> str:
        quoted, word = match.groups()
        if quoted or _ACTIVE_WORD.search(word):
            return f"<code>{_escaped(quoted or word)}</code>"
        return _escaped(word)

    return re.sub(r"`([^`]+)`|([^\s`]+|`)", typeset, shown(text))


def _fenced(language: str, text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def _table(header: list[str], rows: Iterable[list[str]], total: int, align: str = "---") -> str:
    lines = (f"| {' | '.join(row)} |" for row in islice(rows, _MOST_ROWS))
    kept = within(lines, _TABLE_BYTES)
    table = [f"| {' | '.join(header)} |", "|---|" + f"{align}|" * (len(header) - 1), *kept]
    if len(kept) < total:
        table.append(
            f"\nLeft out: {counted(total - len(kept), 'more row')}. The JSON report has all."
        )
    return "\n".join(table)


def _findings(report: Report, verbose: bool) -> Iterator[str]:
    findings = ranked(report, verbose=verbose, gaps=False)
    kept = within(_finding_blocks(report, findings[:_MOST_FINDINGS]), _FINDING_BYTES)
    if kept:
        yield "### Findings"
    if len(kept) < len(findings):
        yield f"> {left_out(findings[len(kept) :])}"
    yield from kept


def _finding_blocks(report: Report, findings: list[Finding]) -> Iterator[str]:
    graphs = 0
    for finding in findings:
        title = f"{_LEVEL_MARKS[finding.level]} **{rule_title(report, finding.rule)}**"
        parts = [
            f"{title}: {_prose(finding.message)}",
            _fenced("text", "\n".join(details(finding, report.root))),
        ]
        if finding.graph and graphs < _MOST_GRAPHS:
            graphs += 1
            parts += [_GRAPH_CAPTION, _fenced("mermaid", mermaid(finding.graph))]
        yield "\n\n".join(parts)


def _changes(report: Report) -> Iterator[str]:
    if not report.base:
        return
    yield f"### What changed since {_code(short_revision(report.base))}"
    if not report.changes:
        yield "No circuit changed."
        return
    if reason := shared_reason(report):
        yield f"The changes are {_prose(reason)}"
        return
    order = (*_CHANGE_ORDER, *ChangeKind)
    rows = (
        [
            _code(circuit_name(change, report.root)),
            f"**{change.kind}**" if change.kind is ChangeKind.CHANGED else change.kind,
            _prose(change.detail)
            + (f" ({_code(place(change.site, report.root))})" if change.site else ""),
        ]
        for change in sorted(report.changes, key=lambda change: order.index(change.kind))
    )
    yield _table(["Circuit", "Energy function", "Detail"], rows, len(report.changes))


def _gaps(report: Report) -> Iterator[str]:
    lenient = report._replace(strict=False)  # so that circuits with no spec come last, and briefly
    gaps = [(each, gap.message) for each in report.results for gap in gaps_of(lenient, each)]
    unclaimed = [(result, "no spec") for result in report.results if lacks_spec(result)]
    if gaps := gaps + unclaimed:
        yield "### Not fully checked"
        rows = ([_code(circuit_name(result, report.root)), _prose(why)] for result, why in gaps)
        yield _table(["Circuit", "Why"], rows, len(gaps))
    if unclaimed:
        yield f"{INIT_HINT}."


def _matrix(report: Report) -> Iterator[str]:
    used = {rule for result in report.results for rule in (*result.outcomes, *result.ignored)}
    rules = [rule.id for rule in report.rules if rule.id in used]
    if not rules:
        return
    results = sorted(
        report.results, key=lambda result: (not report.blocks(result), not result.findings)
    )
    rows = (_matrix_row(result, rules, report.root) for result in results)
    yield "### Circuits against rules"
    yield _table(["Circuit", *rules], rows, len(results), align=":-:")
    names = ", ".join(rule_title(report, rule) for rule in rules)
    yield f"{_LEGEND}\n\n{names}"


def _matrix_row(result: CircuitResult, rules: list[str], root: str) -> list[str]:
    name = _code(circuit_name(result, root))
    if not result.outcomes and not result.ignored:
        name += f" ({result.status})"
    return [name, *(_mark(result, rule) for rule in rules)]


def _mark(result: CircuitResult, rule: str) -> str:
    if rule not in result.outcomes:
        return "🔇" if rule in result.ignored else ""
    outcome = result.outcomes[rule]
    findings = (*outcome.findings, *(each for each in result.findings if each.rule == rule))
    levels = {finding.level for finding in findings}
    if Level.WARNING in levels and Level.ERROR not in levels:
        return _LEVEL_MARKS[Level.WARNING]
    return _VERDICT_MARKS[outcome.verdict]
