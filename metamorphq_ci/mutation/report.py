"""The results of `mutate`, for a person or for a program."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from metamorphq_ci import __version__
from metamorphq_ci.model.report import Level
from metamorphq_ci.mutation.scoring import (
    Fate,
    Score,
    Standing,
    Trial,
    kills_by_rule,
    score_of,
    scores_by_operator,
)
from metamorphq_ci.reports.diagnostic import BOLD, GREEN, RED, YELLOW, paint
from metamorphq_ci.reports.findings import INIT_HINT
from metamorphq_ci.reports.json import encode
from metamorphq_ci.reports.wording import circuit_name, counted, place, printable, relative, shown
from metamorphq_ci.rules.registry import LAWS


class Campaign(NamedTuple):
    root: str
    trials: list[Trial]
    seed: int
    per_operator: int
    min_score: float | None

    @property
    def fates(self) -> list[Fate]:
        return [fate for trial in self.trials for fate in trial.fates]

    @property
    def is_too_low(self) -> bool:
        """With no score at all, a gate must not pass."""
        percent = score_of(self.fates).percent
        return self.min_score is not None and (percent is None or percent < self.min_score)

    @property
    def exit_code(self) -> int:
        standings = {trial.standing for trial in self.trials}
        if Standing.UNREADABLE in standings:
            return 2
        return int(Standing.FAILING in standings or self.is_too_low)


def as_text(campaign: Campaign, colour: bool) -> str:
    here, fates = os.getcwd(), campaign.fates
    blocks = [
        _survivor(trial, fate, here, colour)
        for trial in campaign.trials
        for fate in sorted(trial.fates, key=lambda fate: (fate.site.path, fate.site.line))
        if fate.survived
    ]
    if fates:
        blocks += ["\n".join(table(fates, colour)) for table in (_operator_table, _rule_table)]
    unscored = [
        f"{paint(trial.standing, YELLOW, colour)}: "
        f"{printable(circuit_name(trial.original, here))}: {shown(_why_unscored(trial, here))}"
        for trial in campaign.trials
        if trial.standing is not Standing.SCORED
    ]
    blocks += ["\n".join(unscored), _summary(campaign, len(unscored), colour)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _survivor(trial: Trial, fate: Fate, here: str, colour: bool) -> str:
    where = place(fate.site, here)
    if trial.original.variant or fate.site.path != trial.original.path:
        where += f" (circuit {circuit_name(trial.original, here)})"
    keys = " with ".join(f"`{key}`" for key in fate.remedy)
    notes = [f"{keys} would catch it" if keys else "no claim that was tried would catch it"]
    if fate.warners:
        notes.append(f"newly warned of by {', '.join(fate.warners)}")
    if fate.equivalent is None:
        notes.append("it may be equivalent: its energy could not be compared")
    heading = f"{paint(f'survived[{fate.operator}]', YELLOW, colour)}: {shown(fate.change)}"
    return "\n".join([heading, f"  --> {printable(where)}", *(f"   = {note}" for note in notes)])


def _percent(score: Score) -> str:
    return "-" if score.percent is None else f"{score.percent:.1f}%"


def _operator_table(fates: list[Fate], colour: bool) -> Iterator[str]:
    row = "{:<18}{:>8}{:>8}{:>10}{:>8}{:>12}".format
    yield paint(row("Operator", "Score", *map(str.title, Score._fields)), BOLD, colour)
    for operator, score in scores_by_operator(fates).items():
        yield row(operator, _percent(score), *(f"{amount:,}" for amount in score))


def _rule_table(fates: list[Fate], colour: bool) -> Iterator[str]:
    row, names = "{:<18}{:>8}{:>8}".format, {law.id: law.name for law in LAWS}
    if kills := kills_by_rule(fates):
        yield paint(row("Rule", "Kills", "Unique"), BOLD, colour)
    for rule, amounts in kills.items():
        yield row(f"{rule} {names[rule]}", *(f"{amount:,}" for amount in amounts))


def _why_unscored(trial: Trial, root: str) -> str:
    for finding in trial.original.findings:
        if finding.level is Level.ERROR:
            return f"{finding.message} ({place(finding.site, root)})"
    return trial.original.reason or INIT_HINT


def _summary(campaign: Campaign, unscored: int, colour: bool) -> str:
    score = score_of(campaign.fates)
    scored = len(campaign.trials) - unscored
    circuits = counted(scored, "circuit")
    heading, details = "No score", []
    if score.percent is not None:
        mutants = counted(score.killed + score.survived, "mutant")
        heading = f"Score {_percent(score)}"
        details.append(f"{score.killed:,} of {mutants} killed in {circuits}, seed {campaign.seed}")
    elif scored:
        details.append(f"no mutant counts in {circuits}")
    if campaign.is_too_low:
        heading += f", short of the required {campaign.min_score:g}%"
    if unscored:
        details.append(f"{counted(unscored, 'circuit')} not scored")
    is_complete = score.percent is not None and not (unscored or score.survived)
    style = RED if campaign.exit_code else GREEN if is_complete else YELLOW
    return f"{paint(heading, style, colour)}: {'; '.join(details) or 'no circuits found'}"


def as_json(campaign: Campaign) -> str:
    """docs/mutate.md describes the fields, which are a public contract."""
    root, fates = campaign.root, campaign.fates
    document = {
        "schema_version": 1,
        "tool_version": __version__,
        "exit_code": campaign.exit_code,
        "seed": campaign.seed,
        "count": campaign.per_operator,
        "min_score": campaign.min_score,
        **_score_fields(score_of(fates)),
        "operators": {name: _score_fields(s) for name, s in scores_by_operator(fates).items()},
        "rules": {
            rule: {"kills": kills, "unique_kills": unique}
            for rule, (kills, unique) in kills_by_rule(fates).items()
        },
        "circuits": [
            {
                "path": relative(trial.original.path, root),
                "variant": trial.original.variant or None,
                "status": trial.standing,
                "reason": None if trial.standing is Standing.SCORED else _why_unscored(trial, root),
                **_score_fields(score_of(trial.fates)),
                "mutants": [_fate_fields(fate, root) for fate in trial.fates],
            }
            for trial in campaign.trials
        ],
    }
    return encode(document) + "\n"


def _score_fields(score: Score) -> dict[str, object]:
    return {"score": score.percent, **score._asdict()}


def _fate_fields(fate: Fate, root: str) -> dict[str, object]:
    return {
        "operator": fate.operator,
        "path": relative(fate.site.path, root),
        "line": fate.site.line,
        "change": fate.change,
        "equivalent": fate.equivalent,
        "killed_by": fate.killers,
        "warned_by": fate.warners,
        "would_be_caught_by": fate.remedy,
    }
