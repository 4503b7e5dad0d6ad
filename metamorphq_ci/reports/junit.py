"""JUnit XML as GitLab reads it: a suite for each circuit, and a case for each rule."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from metamorphq_ci.model.report import CircuitResult, Finding, Level, Report, Status, Verdict
from metamorphq_ci.reports.diagnostic import diagnostic
from metamorphq_ci.reports.findings import INIT_HINT, findings_of, rule_title
from metamorphq_ci.reports.tally import lacks_spec
from metamorphq_ci.reports.wording import circuit_name, printable, relative, shown


class _Case(NamedTuple):
    rule: str
    tag: str  # of the child element that gives the result; empty for a pass
    message: str = ""
    body: str = ""


def render(report: Report, *, verbose: bool) -> str:
    suites = Element("testsuites", name="metamorphq")
    totals: Counter[str] = Counter()
    for result in report.results:
        # GitLab drops a case whose names repeat, so the class name carries the variant.
        name = printable(circuit_name(result, report.root))
        file = printable(relative(result.path, report.root))
        cases = list(_cases(report, result, verbose))
        tags = Counter(case.tag for case in cases)
        totals += tags
        suite = SubElement(suites, "testsuite", {"name": name, **_counts(tags)})
        for case in cases:
            title = rule_title(report, case.rule)
            element = SubElement(suite, "testcase", name=title, classname=name, file=file)
            if case.tag:
                message = shown(case.message)
                SubElement(element, case.tag, message=message).text = case.body or message
            elif case.body:
                SubElement(element, "system-out").text = case.body
    suites.attrib |= _counts(totals)
    indent(suites)
    # In ASCII, the file is right whatever encoding standard output has.
    document: bytes = tostring(suites, encoding="us-ascii")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document.decode()}\n'


def _counts(tags: Counter[str]) -> dict[str, str]:
    return {
        "tests": str(tags.total()),
        "failures": str(tags["failure"]),
        "errors": str(tags["error"]),
        "skipped": str(tags["skipped"]),
    }


def _cases(report: Report, result: CircuitResult, verbose: bool) -> Iterator[_Case]:
    """A case fails only if it blocks, and passes only if its rule holds."""
    gap = "failure" if report.strict else "skipped"
    if result.status is Status.NOT_CHECKED:
        yield _Case("not-checked", gap, f"not checked: {result.reason}")
    if lacks_spec(result):
        yield _Case("no-spec", gap, f"no spec: {INIT_HINT}")
    findings = findings_of(report, result, report.root, verbose)
    for rule in dict.fromkeys([*result.outcomes, *(finding.rule for finding in findings)]):
        own = [finding for finding in findings if finding.rule == rule]
        # A rule whose finding was folded into another's shares that finding's fate.
        folded = [each for each in findings if any(item.rule == rule for item in each.evidence)]
        yield _rule_case(report, result, rule, own or folded, gap)
    for rule in result.ignored:
        yield _Case(rule, "skipped", "ignored")


def _rule_case(
    report: Report, result: CircuitResult, rule: str, findings: list[Finding], gap: str
) -> _Case:
    body = "\n\n".join(diagnostic(report, finding, report.root) for finding in findings)
    for level, tag in (
        (Level.ERROR, "error" if rule == "input" else "failure"),
        (Level.WARNING, gap),
    ):
        for finding in findings:
            if finding.level is level:
                return _Case(rule, tag, finding.message, body)
    outcome = result.outcomes.get(rule)
    if outcome is None or outcome.verdict is Verdict.HOLDS:
        return _Case(rule, "", body=body)
    tag = gap if outcome.verdict is Verdict.UNDECIDED else "skipped"
    if outcome.verdict is Verdict.VIOLATED and report.blocks(result):
        tag = "failure"
    return _Case(rule, tag, f"{outcome.verdict}: {outcome.reason}", body)
