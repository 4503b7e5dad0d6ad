"""SARIF 2.1.0 for GitHub code scanning. The upload step sets the category."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from urllib.parse import quote

from metamorphq_ci import __version__
from metamorphq_ci.model.report import Finding, Report, RuleInfo
from metamorphq_ci.model.site import Site
from metamorphq_ci.reports.diagnostic import span_of
from metamorphq_ci.reports.findings import left_out, ranked, rules_by_id
from metamorphq_ci.reports.json import Json, encode
from metamorphq_ci.reports.wording import clip, place, printable, relative, shown, within

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# GitHub keeps this many results and locations, and refuses a file of over 10 MB once gzipped.
_MOST_RESULTS = 5000
_MOST_EVIDENCE = 99
_MOST_BYTES = 11_000_000  # of ASCII, which gzip shrinks by an eighth at the very least
_LONGEST_DESCRIPTION = 1024


def render(report: Report, *, verbose: bool) -> str:
    findings = ranked(report, verbose=verbose, gaps=True)
    results = list(_results(findings[:_MOST_RESULTS], report.root))
    kept = len(within(map(encode, results), _MOST_BYTES))
    # Unreadable files are results. A failed execution would keep GitHub from showing any.
    invocation: Json = {"executionSuccessful": True}
    if kept < len(findings):
        notice = {"level": "warning", "message": {"text": left_out(findings[kept:])}}
        invocation["toolExecutionNotifications"] = [notice]
    rules = [_rule(rule) for rule in rules_by_id(report).values()]
    run = {
        "tool": {"driver": {"name": "metamorphq", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": results[:kept],
    }
    return encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(rule: RuleInfo) -> Json:
    summary = _braces(clip(rule.summary, _LONGEST_DESCRIPTION))
    manual = _braces(rule.manual or rule.summary)
    return {
        "id": rule.id,
        "name": rule.name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": manual, "markdown": manual},
    }


def _results(findings: Sequence[Finding], root: str) -> Iterator[Json]:
    seen: Counter[str] = Counter()
    for finding in findings:
        # No line number, so that an alert survives edits above it. GitHub reads only its own
        # fingerprint, which the upload step adds.
        identity = ascii((finding.rule, relative(finding.site.path, root), finding.excerpt.strip()))
        digest = sha256(identity.encode()).hexdigest()[:16]
        seen[digest] += 1
        fingerprints = {"metamorphq/v1": f"{digest}:{seen[digest]}"}
        yield _result(finding, root) | {"partialFingerprints": fingerprints}


def _result(finding: Finding, root: str) -> Json:
    lines = [_plain(text) for text in (finding.message, finding.label) if text]
    related: list[Json] = []
    for evidence in finding.evidence[:_MOST_EVIDENCE]:
        text = _plain(evidence.text)
        if evidence.site:
            number = len(related) + 1
            where = _location(evidence.site, root)
            related.append({"id": number, "message": {"text": text}, **where})
            link = re.sub(r"[][\\]", r"\\\g<0>", printable(place(evidence.site, root)))
            text += f" ([{_braces(link)}]({number}))"
        lines.append(text)
    start, end = span_of(finding)
    site = finding.site._replace(column=start + 1, end_column=end + 1)
    return {
        "ruleId": finding.rule,
        "level": finding.level,
        "message": {"text": "\n".join(lines)},
        "locations": [_location(site, root)],
        "relatedLocations": related,
    }


def _location(site: Site, root: str) -> Json:
    line = max(site.line, 1)
    region = {"startLine": line, "startColumn": max(site.column, 1), "endLine": line}
    if site.end_column:
        region["endColumn"] = site.end_column
    uri = quote(relative(site.path, root), errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _plain(text: str) -> str:
    """Users' text, with nothing that SARIF reads as a link or a placeholder."""
    return _braces(shown(text)).replace("](", "] (")


def _braces(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
