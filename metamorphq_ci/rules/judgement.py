"""Runs the rules on one circuit, and folds what one fault trips into one finding."""

from collections.abc import Collection

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.report import (
    CircuitResult,
    Evidence,
    Finding,
    Level,
    Outcome,
    Status,
    Verdict,
)
from metamorphq_ci.model.spec import Case
from metamorphq_ci.physics.simulation import BudgetError
from metamorphq_ci.rules.registry import INPUT, LAWS, RULES
from metamorphq_ci.rules.rule import NoVerdictError, Rule
from metamorphq_ci.rules.subject import Subject

_BLAMES = {rule.info.id: rule.blames for rule in RULES}


def outcome_of(rule: Rule, subject: Subject) -> Outcome:
    try:
        return rule.check(subject)
    except NoVerdictError as early:
        return early.outcome
    except BudgetError as error:
        return Outcome(Verdict.UNDECIDED, str(error))


def judge(case: Case, limits: Limits, enabled: Collection[str]) -> CircuitResult:
    """`enabled` holds the ids of the rules to run, before the spec's own `ignore`."""
    return judge_subject(Subject(case, limits), enabled)


def judge_subject(subject: Subject, enabled: Collection[str]) -> CircuitResult:
    result, layout = _judge(subject, enabled), subject.case.carried_layout
    if layout and any(o.verdict is Verdict.VIOLATED for o in result.outcomes.values()):
        # The spec's qubits may be the author's, from before routing. Either reading may stand.
        routed = _judge(subject.with_spec(subject.spec._replace(layout=layout)), enabled)
        return min(result, routed, key=_violations)
    return result


def _violations(result: CircuitResult) -> tuple[int, int]:
    verdicts = [outcome.verdict for outcome in result.outcomes.values()]
    return verdicts.count(Verdict.VIOLATED), sum(len(f.evidence) for f in result.findings)


def _judge(subject: Subject, enabled: Collection[str]) -> CircuitResult:
    case, path = subject.case, subject.case.site.path
    if subject.reuse and not case.has_spec:
        reason = f"line {subject.reuse[0].site.line} acts on a measured qubit: this is no ansatz"
        return CircuitResult(
            path, Status.NOT_CHECKED, False, {}, reason=reason, variant=case.variant
        )
    outcomes = {
        rule.info.id: outcome_of(rule, subject)
        for rule in RULES
        if rule.info.id in enabled and rule.info.id not in case.spec.ignore
    }
    ambiguities = [
        Finding(message, site, level=Level.WARNING, rule=INPUT.id)
        for site, message in case.circuit.ambiguities
    ]
    return CircuitResult(
        path,
        Status.CHECKED,
        case.has_spec,
        {info.id: outcomes[info.id] for info in LAWS if info.id in outcomes},
        (*ambiguities, *_folded(outcomes)),
        tuple(info.id for info in LAWS if info.id not in outcomes),
        variant=case.variant,
    )


def _folded(outcomes: dict[str, Outcome]) -> list[Finding]:
    findings = [f._replace(rule=id) for id, outcome in outcomes.items() for f in outcome.findings]
    kept: list[Finding] = []
    # Errors go first, so that a warning never speaks for one.
    for finding in sorted(findings, key=lambda finding: list(Level).index(finding.level)):
        causes = (index for index, cause in enumerate(kept) if _explains(cause, finding))
        if (index := next(causes, None)) is None:
            kept.append(finding)
        else:
            support = Evidence(finding.message, finding.site, finding.rule)
            kept[index] = kept[index]._replace(evidence=(*kept[index].evidence, support))
    return [finding._replace(evidence=tuple(dict.fromkeys(finding.evidence))) for finding in kept]


def _explains(cause: Finding, symptom: Finding) -> bool:
    if cause.stands_alone or symptom.stands_alone or symptom.level is Level.NOTE:
        return False
    if cause.rule == symptom.rule and cause.level is not Level.ERROR:
        return False
    if not _BLAMES[cause.rule] & _BLAMES[symptom.rule]:
        return False
    if symptom.pinpoints:
        sites = [cause.site, *(evidence.site for evidence in cause.evidence if evidence.site)]
        return any(site[:2] == symptom.site[:2] for site in sites) or not cause.pinpoints
    return True
