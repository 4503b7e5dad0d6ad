"""The report for programs. docs/reports.md describes its fields, which are a public contract."""

import json

from metamorphq_ci import __version__
from metamorphq_ci.model.report import CircuitResult, Finding, Report
from metamorphq_ci.model.site import Site
from metamorphq_ci.reports.findings import rules_by_id
from metamorphq_ci.reports.tally import conclude, tally
from metamorphq_ci.reports.wording import LOG_COMMAND, relative

Json = dict[str, object]


def render(report: Report, *, verbose: bool) -> str:
    """Holds everything, verbose or not."""
    counts = tally(report)
    names = {rule.id: rule.name for rule in rules_by_id(report).values()}
    document = {
        "schema_version": 1,
        "tool_version": __version__,
        "exit_code": report.exit_code,
        "conclusion": conclude(report, counts),
        "strict": report.strict,
        "counts": counts._asdict(),
        "circuits": [_circuit(report, result, names) for result in report.results],
        "base": report.base or None,
        "changes": [
            {
                "path": relative(change.path, report.root),
                "variant": change.variant or None,
                "kind": change.kind,
                "detail": change.detail,
                "location": _location(change.site, report.root),
            }
            for change in report.changes
        ],
    }
    return encode(document) + "\n"


def encode(document: object) -> str:
    """ASCII JSON that is safe to print in a CI log. Indenting would forgo the C encoder."""
    return LOG_COMMAND.sub(r"\1\\u005b", json.dumps(document))


def _circuit(report: Report, result: CircuitResult, names: dict[str, str]) -> Json:
    return {
        "path": relative(result.path, report.root),
        "variant": result.variant or None,
        "status": result.status,
        "reason": result.reason or None,
        "has_spec": result.has_spec,
        "blocks": report.blocks(result),
        "verdicts": {
            rule: {"verdict": outcome.verdict, "reason": outcome.reason}
            for rule, outcome in result.outcomes.items()
        },
        "ignored": result.ignored,
        "findings": [_finding(finding, report.root, names) for finding in result.findings],
    }


def _finding(finding: Finding, root: str, names: dict[str, str]) -> Json:
    return {
        "rule": finding.rule,
        "name": names.get(finding.rule, finding.rule),
        "level": finding.level,
        "message": finding.message,
        "label": finding.label or None,
        "location": _location(finding.site, root),
        "evidence": [
            {"text": item.text, "rule": item.rule or None, "location": _location(item.site, root)}
            for item in finding.evidence
        ],
    }


def _location(site: Site | None, root: str) -> Json | None:
    if site is None:
        return None
    return {
        "path": relative(site.path, root),
        "line": site.line,
        "column": site.column,
        "end_column": site.end_column or None,
        "inside": site.inside or None,
        "caller": _location(site.caller, root),
    }
