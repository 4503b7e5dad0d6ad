"""`metamorphq mutate`."""

from collections.abc import Sequence
from functools import partial
from math import isnan
from pathlib import Path

from metamorphq_ci.batch import default_jobs, map_cases
from metamorphq_ci.checking import Choices, as_result, judge_files
from metamorphq_ci.commands.terminal import emit, wants_colour, with_progress
from metamorphq_ci.discovery import find_circuits
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.mutation.operators import OPERATORS
from metamorphq_ci.mutation.report import Campaign, as_json, as_text
from metamorphq_ci.mutation.scoring import Trial, run_trial
from metamorphq_ci.readers.settings import load_settings


def _default_count(files: int) -> int:
    """One circuit needs many mutants for a steady score, and many circuits need one each."""
    return max(1, min(10, 200 // max(files, 1)))


def run(
    paths: Sequence[Path],
    *,
    seed: int,
    count: int | None,
    format: str,
    min_score: float | None,
    jobs: int | None,
) -> int:
    if min_score is not None and isnan(min_score):  # click's range lets it through
        raise InputError("--min-score must be a number from 0 to 100", Site(""))
    settings = load_settings(paths)
    project, circuits = settings.project, find_circuits(paths, settings)
    count = count or _default_count(len(circuits))
    job, choices = partial(run_trial, seed=seed, count=count), Choices(jobs=jobs or default_jobs())
    mapper = partial(map_cases, weight=count * len(OPERATORS))
    files = judge_files(job, circuits, settings, choices, mapper)
    trials = [
        each if isinstance(each, Trial) else Trial(as_result(each))
        for _, found in with_progress(files, len(circuits), "Mutating")
        for each in found
    ]
    campaign = Campaign(str(project.root), trials, seed, count, min_score)
    emit(as_json(campaign) if format == "json" else as_text(campaign, wants_colour()))
    return campaign.exit_code
