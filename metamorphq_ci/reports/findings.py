"""Which findings a report shows, in which order, and with what context."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from metamorphq_ci.model.report import (
    ChangeKind,
    CircuitResult,
    Evidence,
    Finding,
    Level,
    Report,
    RuleInfo,
    Status,
    Verdict,
)
from metamorphq_ci.model.site import Site
from metamorphq_ci.reports.tally import lacks_spec
from metamorphq_ci.reports.wording import circuit_name, counted

INIT_HINT = "`metamorphq init PATH` writes down the claims that hold today"

# What a finding can name besides the rules of physics.
_OTHER_RULES = tuple(
    RuleInfo(name, name, summary, f"{summary} {advice}")
    for name, summary, advice in (
        ("input", "A circuit, spec or option could not be read.", "Mend the line that is named."),
        ("not-checked", "A file could not be modelled or run.", "Mend it, or `exclude` it."),
        ("undecided", "A rule applies, but could not be decided.", "The message says why."),
        ("no-spec", "A circuit makes no claims.", f"{INIT_HINT}."),
        ("strict", "A strict folder has a circuit that is not clean.", "See its other results."),
    )
)
_MOST_CALLS = 4


def rules_by_id(report: Report) -> dict[str, RuleInfo]:
    rules = {rule.id: rule for rule in report.rules}
    return rules | {rule.id: rule for rule in _OTHER_RULES if rule.id not in rules}


def rule_title(report: Report, rule_id: str) -> str:
    """Such as `L7 cost-layer`, or `input`."""
    name = next((rule.name for rule in report.rules if rule.id == rule_id), rule_id)
    return name if name.startswith(rule_id) else f"{rule_id} {name}"


def _calls(site: Site) -> Iterator[Evidence]:
    while site.caller:
        text = f"inside `{site.inside}`, called here" if site.inside else "reached from here"
        yield Evidence(text, site.caller)
        site = site.caller


def _in_context(report: Report, result: CircuitResult, finding: Finding, root: str) -> Finding:
    evidence = [
        item._replace(text=f"also trips {rule_title(report, item.rule)}: {item.text}")
        if item.rule
        else item
        for item in finding.evidence
    ]
    calls = list(_calls(finding.site))
    # The outermost call is the line of the circuit itself, so it always stays.
    evidence += calls[:-1][: _MOST_CALLS - 1] + calls[-1:]
    # An include, a Hamiltonian file or a settings file may serve many circuits.
    own_file = finding.site.path.startswith(os.path.splitext(result.path)[0] + ".")
    if result.variant or not (own_file or finding.site.path == result.path):
        evidence.append(Evidence(f"while checking {circuit_name(result, root)}"))
    return finding._replace(evidence=tuple(evidence))


def findings_of(report: Report, result: CircuitResult, root: str, verbose: bool) -> list[Finding]:
    """A circuit's findings, each with all that a reader needs spelled out as evidence."""
    return [
        _in_context(report, result, finding, root)
        for finding in result.findings
        if verbose or finding.level is not Level.NOTE
    ]


def gaps_of(report: Report, result: CircuitResult) -> list[Finding]:
    """What was not checked, as findings, so that its absence cannot pass for a clean result."""
    gaps = [
        ("undecided", f"{rule_title(report, rule)} is undecided: {outcome.reason}")
        for rule, outcome in result.outcomes.items()
        if outcome.verdict is Verdict.UNDECIDED
    ]
    if result.status is Status.NOT_CHECKED:
        gaps.append(("not-checked", f"not checked: {result.reason}"))
    if report.strict and lacks_spec(result):
        gaps.append(("no-spec", f"this circuit has no spec: {INIT_HINT}"))
    level = Level.WARNING if report.strict else Level.NOTE
    return [Finding(message, Site(result.path), level=level, rule=rule) for rule, message in gaps]


def ranked(report: Report, *, verbose: bool, gaps: bool) -> list[Finding]:
    """For formats with limited room: errors first and, within a level, changed circuits first."""
    changed = {change.path for change in report.changes}
    findings = []
    for result in sorted(report.results, key=lambda result: result.path not in changed):
        findings += findings_of(report, result, report.root, verbose)
        if gaps:
            findings += [
                _in_context(report, result, gap, report.root) for gap in gaps_of(report, result)
            ]
    order = {level: rank for rank, level in enumerate(Level)}
    return sorted(findings, key=lambda finding: order[finding.level])


def shared_reason(report: Report) -> str:
    """Why none of several circuits could be compared, if it is one reason, such as no base."""
    answers = {(change.kind, change.detail) for change in report.changes}
    if len(report.changes) < 2 or len(answers) > 1:
        return ""
    kind, detail = answers.pop()
    count = counted(len(report.changes), "circuit")
    return f"{kind} for {count}: {detail}" if kind is ChangeKind.UNDECIDED else ""


def left_out(findings: Sequence[Finding]) -> str:
    levels = Counter(finding.level for finding in findings)
    parts = ", ".join(counted(levels[level], level) for level in Level if levels[level])
    return f"Left out to stay within GitHub's limits: {parts}. The text and JSON reports have all."
