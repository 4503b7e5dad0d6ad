"""From paths to a report."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from metamorphq_ci.batch import map_cases
from metamorphq_ci.loading import Failure
from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.report import CircuitResult, Finding, Report, Status
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.model.spec import Case
from metamorphq_ci.readers.files import read_text
from metamorphq_ci.readers.settings import Settings
from metamorphq_ci.rules.registry import CATALOGUE, INPUT, LAWS, rule_ids

T = TypeVar("T")

Mapper = Callable[[Callable[[Case], T], Sequence[Path], Settings, int], Iterable[list[T | Failure]]]


class Choices(NamedTuple):
    """What the caller asks for, over each circuit's settings."""

    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    strict: bool = False
    jobs: int = 1


def enabled_rules(settings: Settings, select: Sequence[str], ignore: Sequence[str]) -> set[str]:
    """`select` replaces both settings, and `ignore` adds to what is left out."""
    project, given = settings.project, Site("")
    ignored: tuple[str, ...] = ()
    if select:
        selected = rule_ids(select, given)
    else:
        selected = rule_ids(project.select, settings.sites.get("select", given))
        ignored = rule_ids(project.ignore, settings.sites.get("ignore", given))
    return set(selected or (info.id for info in LAWS)) - {*ignored, *rule_ids(ignore, given)}


def judge_files(
    judge: Callable[..., T],
    paths: Sequence[Path],
    settings: Settings,
    choices: Choices,
    mapper: Mapper[T] = map_cases,
) -> Iterator[tuple[Path, list[T | Failure]]]:
    """Each file's results as they come. `judge` gets the file's own `limits` and `enabled`."""
    rule_ids([*choices.select, *choices.ignore], Site(""))  # a typo there is no file's fault
    # Sub-projects that agree go in one batch, since each batch imports PennyLane anew.
    batches: dict[tuple[Limits, frozenset[str]], tuple[Settings, list[Path]]] = {}
    for own, group in settings.grouped(paths):
        try:
            enabled = enabled_rules(own, choices.select, choices.ignore)
        except InputError as error:
            for path in group:
                yield path, [Failure(str(path), error)]
        else:
            batches.setdefault((own.project.limits, frozenset(enabled)), (own, []))[1].extend(group)
    for (limits, rules), (own, batch) in batches.items():
        job = partial(judge, limits=limits, enabled=rules)
        yield from zip(batch, mapper(job, batch, own, choices.jobs), strict=True)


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


def report_on(
    files: Mapping[Path, Sequence[CircuitResult | Failure]],
    settings: Settings,
    *,
    strict: bool,
    texts: Mapping[str, str] | None = None,
) -> Report:
    """The report on `judge_files`. It is strict if every file's settings are."""
    strict_at = {
        path: own.sites["strict"]
        for own, group in settings.grouped(files)
        for path in group
        if own.project.strict
    }
    strict = strict or (len(strict_at) == len(files) if files else settings.project.strict)
    results = (
        _held_strictly(result, strict_at[path]) if path in strict_at and not strict else result
        for path in sorted(files)
        for result in map(as_result, files[path])
    )
    return report_of(results, settings.project, strict=strict, texts=texts)


def _held_strictly(result: CircuitResult, setting: Site) -> CircuitResult:
    """For a strict folder's circuit in a run that is not strict as a whole."""
    lenient = Report("", (), ())
    if lenient.blocks(result) or not lenient._replace(strict=True).blocks(result):
        return result
    message = "`strict` blocks a circuit that has a warning, an undecided rule or no spec"
    return result._replace(findings=(*result.findings, Finding(message, setting, rule="strict")))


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

    return Report(str(project.root), tuple(map(quoted, results)), CATALOGUE, strict)
