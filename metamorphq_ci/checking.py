"""From paths to a report."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from metamorphq_ci.batch import map_cases
from metamorphq_ci.loading import Failure
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.report import CircuitResult, Finding, Report, Status
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.settings import Settings
from metamorphq_ci.rules.judgement import judge
from metamorphq_ci.rules.registry import CATALOGUE, INPUT, LAWS, rule_ids


def enabled_rules(settings: Settings, select: Sequence[str], ignore: Sequence[str]) -> set[str]:
    """`select` replaces the setting of that name, and `ignore` adds to its setting."""
    project, given = settings.project, Site("")
    ignored: tuple[str, ...] = ()
    if select:
        selected = rule_ids(select, given)
    else:
        selected = rule_ids(project.select, settings.sites.get("select", given))
        ignored = rule_ids(project.ignore, settings.sites.get("ignore", given))
    return set(selected or (info.id for info in LAWS)) - {*ignored, *rule_ids(ignore, given)}


def check_files(
    paths: Sequence[Path], settings: Settings, enabled: Collection[str], jobs: int
) -> Iterator[list[CircuitResult]]:
    """Each file's results, as they come."""
    job = partial(judge, limits=settings.project.limits, enabled=enabled)
    for results in map_cases(job, paths, settings, jobs):
        yield list(map(as_result, results))


def as_result(result: CircuitResult | Failure) -> CircuitResult:
    if not isinstance(result, Failure):
        return result
    path, error, blocks, has_spec = result
    if blocks:
        finding = Finding(error.message, error.site, rule=INPUT.id)
        return CircuitResult(path, Status.UNREADABLE, has_spec, {}, (finding,))
    where = "line" if error.site.path == path else f"{Path(error.site.path).name}, line"
    reason = f"{where} {error.site.line}: {error.message}"
    return CircuitResult(path, Status.NOT_CHECKED, has_spec, {}, reason=reason)


def report_of(
    results: Iterable[CircuitResult],
    project: Project,
    *,
    strict: bool = False,
    texts: Mapping[str, str] | None = None,
) -> Report:
    """Adds each finding's source line. `texts` holds the circuits that are in no file."""

    def lines_of(path: str) -> list[str]:
        try:
            return ((texts or {}).get(path) or read_text(Path(path), project)).split("\n")
        except InputError:
            return []

    def quoted(result: CircuitResult) -> CircuitResult:
        if not result.findings:
            return result
        lines = {path: lines_of(path) for path in {f.site.path for f in result.findings}}
        findings = (
            finding._replace(excerpt="".join(lines[path][line - 1 : line]))
            for finding in result.findings
            for path, line in [finding.site[:2]]
        )
        return result._replace(findings=tuple(findings))

    return Report(
        str(project.root), tuple(map(quoted, results)), CATALOGUE, strict or project.strict
    )
