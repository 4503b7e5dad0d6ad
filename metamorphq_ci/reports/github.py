"""Workflow commands that annotate the faulty lines, and then the text report for the log."""

import os

from metamorphq_ci.model.report import Finding, Level, Report
from metamorphq_ci.reports import text
from metamorphq_ci.reports.diagnostic import evidence_text, span_of
from metamorphq_ci.reports.findings import left_out, ranked, rule_title
from metamorphq_ci.reports.wording import clip, printable, relative, shown

_COMMANDS = {Level.ERROR: "error", Level.WARNING: "warning", Level.NOTE: "notice"}
# GitHub keeps ten annotations of each level for a step. One notice is spared for the overflow.
_ROOM = {Level.ERROR: 10, Level.WARNING: 10, Level.NOTE: 9}
_LONGEST_MESSAGE = 4096

_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report, *, verbose: bool, colour: bool) -> str:
    room = dict(_ROOM)
    lines, overflow = [], []
    for finding in ranked(report, verbose=verbose, gaps=True):
        if room[finding.level]:
            room[finding.level] -= 1
            lines.append(_annotation(report, finding))
        else:
            overflow.append(finding)
    if overflow:
        lines.append(f"::notice title=metamorphq::{left_out(overflow)}")
    if not report.results:
        lines.append("::warning title=metamorphq::No circuits found: nothing was checked")
    token = os.urandom(16).hex()
    log = text.render(report, verbose=verbose, colour=colour)
    return "\n".join([*lines, f"::stop-commands::{token}", f"{log}::{token}::\n"])


def _annotation(report: Report, finding: Finding) -> str:
    properties: dict[str, object] = {
        "file": relative(finding.site.path, report.root),
        "line": finding.site.line,
        "endLine": finding.site.line,
    }
    if finding.excerpt or finding.site.end_column:
        start, end = span_of(finding)
        properties |= {"col": start + 1, "endColumn": end + 1}
    properties["title"] = rule_title(report, finding.rule)
    head = ",".join(
        f"{key}={printable(str(value).translate(_PROPERTY_ESCAPES))}"
        for key, value in properties.items()
    )
    lines = [shown(part) for part in (finding.message, finding.label) if part]
    lines += [evidence_text(evidence, report.root) for evidence in finding.evidence]
    # The runner prints the message to the log, line by line.
    message = clip("\n= ".join(lines), _LONGEST_MESSAGE)
    return f"::{_COMMANDS[finding.level]} {head}::{message.translate(_DATA_ESCAPES)}"
