"""One finding as a compiler would print it: heading, place, excerpt, underline and evidence."""

from unicodedata import category, east_asian_width

from metamorphq_ci.model.report import Evidence, Finding, Level, Report
from metamorphq_ci.reports.findings import rule_title
from metamorphq_ci.reports.wording import place, printable, shown

BOLD, DIM, RED, GREEN, YELLOW, BLUE, CYAN = "1", "2", "1;31", "1;32", "1;33", "1;34", "1;36"
_LEVEL_STYLES = {Level.ERROR: RED, Level.WARNING: YELLOW, Level.NOTE: CYAN}

_WIDEST_EXCERPT = 120
_LEAD_IN = 30


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if colour else text


def span_of(finding: Finding) -> tuple[int, int]:
    """The marked part of the excerpt, as a slice that is never empty."""
    site, line = finding.site, finding.excerpt.rstrip()
    start = max(site.column - 1, 0)
    if site.end_column:
        return start, max(site.end_column - 1, start + 1)
    start = max(start, len(line) - len(line.lstrip()))
    return start, max(len(line), start + 1)


def _cells(text: str) -> int:
    """How wide `text` is on a terminal."""
    if text.isascii():
        return len(text)
    spacing = (letter for letter in text if category(letter) not in ("Mn", "Me"))
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in spacing)


def _excerpt(finding: Finding) -> tuple[str, int, int]:
    """The line to show, and the cells at which its underline starts and ends."""
    line = finding.excerpt.rstrip()
    start, end = span_of(finding)
    start = min(start, len(line))
    if len(line) > _WIDEST_EXCERPT and start > _LEAD_IN:
        cut = start - _LEAD_IN
        line, start, end = "..." + line[cut:], start - cut + 3, end - cut + 3
    if len(line) > _WIDEST_EXCERPT:
        line = line[:_WIDEST_EXCERPT] + "..."
    left, right = (_cells(printable(line[:stop])) for stop in (start, end))
    return printable(line), left, max(right, left + 1)


def evidence_text(evidence: Evidence, root: str) -> str:
    where = f" ({printable(place(evidence.site, root))})" if evidence.site else ""
    return shown(evidence.text) + where


def details(finding: Finding, root: str, colour: bool = False) -> list[str]:
    """The lines below the heading."""
    site = finding.site
    margin = " " * len(str(site.line))
    bar, bullet = paint("|", BLUE, colour), paint("=", BLUE, colour)
    where = f"{printable(place(site, root))}:{site.column}"
    lines = [f"{margin}{paint('-->', BLUE, colour)} {where}"]
    if finding.excerpt.strip():
        text, left, right = _excerpt(finding)
        mark = f"{'^' * (right - left)} {shown(finding.label)}".rstrip()
        lines += [
            f"{paint(str(site.line), BLUE, colour)} {bar} {text}",
            f"{margin} {bar} {' ' * left}{paint(mark, _LEVEL_STYLES[finding.level], colour)}",
        ]
    elif finding.label:
        lines.append(f"{margin} {bullet} {shown(finding.label)}")
    return lines + [f"{margin} {bullet} {evidence_text(item, root)}" for item in finding.evidence]


def diagnostic(report: Report, finding: Finding, root: str, colour: bool = False) -> str:
    title = f"{finding.level}[{rule_title(report, finding.rule)}]"
    heading = paint(title, _LEVEL_STYLES[finding.level], colour)
    heading += paint(f": {shown(finding.message)}", BOLD, colour)
    return "\n".join([heading, *details(finding, root, colour)])
