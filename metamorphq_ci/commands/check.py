"""`metamorphq check`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from metamorphq_ci.commands.terminal import emit, wants_colour, with_progress
from metamorphq_ci.discovery import find_circuits
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.settings import Settings, load_settings

if TYPE_CHECKING:
    from metamorphq_ci.model.report import Report


class Options(NamedTuple):
    format: str
    output: Path | None
    beside: Mapping[str, Path]  # more formats, each with its file
    select: Sequence[str]
    ignore: Sequence[str]
    strict: bool
    jobs: int | None
    verbose: bool
    base: str | None
    changed: bool


def run(paths: Sequence[Path], options: Options) -> int:
    project = Project(Path.cwd())
    try:
        # A commit may touch nothing but a submodule, which is not where its circuits are.
        settings = load_settings([] if options.changed else paths)
        project = settings.project
        circuits = find_circuits(paths, settings, changed=options.changed)
        # Most commits concern no circuit, and must not pay for importing the rules.
        is_for_a_person = options.format == "text" and not (options.output or options.beside)
        if options.changed and not circuits and is_for_a_person and not options.base:
            return 0
        report = _checked(paths, circuits, settings, options)
    except InputError as error:
        if not error.site.path:
            raise
        from metamorphq_ci.checking import as_result, report_of
        from metamorphq_ci.loading import Failure

        report = report_of([as_result(Failure(error.site.path, error))], project)

    from metamorphq_ci.reports import render

    colour = options.output is None and wants_colour()
    emit(render(options.format, report, verbose=options.verbose, colour=colour), options.output)
    for format, path in options.beside.items():
        emit(render(format, report, verbose=options.verbose), path)
    return report.exit_code


def _checked(
    paths: Sequence[Path], circuits: list[Path], settings: Settings, options: Options
) -> "Report":
    from metamorphq_ci.batch import default_jobs
    from metamorphq_ci.checking import Choices, judge_files, report_on
    from metamorphq_ci.rules.judgement import judge

    choices = Choices(
        options.select, options.ignore, options.strict, options.jobs or default_jobs()
    )
    if options.base:
        from metamorphq_ci.history import check_since

        return check_since(options.base, paths, circuits, settings, choices, with_progress)
    done = with_progress(judge_files(judge, circuits, settings, choices), len(circuits), "Checking")
    return report_on(dict(done), settings, strict=options.strict)
