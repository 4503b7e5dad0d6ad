"""What a run found: the data from which every report format is rendered."""

from enum import StrEnum
from typing import NamedTuple

from metamorphq_ci.model.site import Site


class Verdict(StrEnum):
    HOLDS = "holds"
    VIOLATED = "violated"
    NOT_APPLICABLE = "not applicable"
    UNDECIDED = "undecided"


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Status(StrEnum):
    CHECKED = "checked"
    NOT_CHECKED = "not checked"  # has no spec, and could not be modelled or run
    UNREADABLE = "unreadable"  # has an `input` error


class RuleInfo(NamedTuple):
    id: str
    name: str
    summary: str  # one sentence
    manual: str  # Markdown


class Evidence(NamedTuple):
    text: str
    site: Site | None = None
    rule: str = ""  # set where another rule's finding was folded into this one


class TermGraph(NamedTuple):
    """The Hamiltonian's terms near a faulty one, each as its qubits and its coefficient."""

    terms: tuple[tuple[tuple[int, ...], float], ...]
    faulty: tuple[int, ...]  # need not be among `terms`: the circuit may have invented it


class Finding(NamedTuple):
    message: str
    site: Site
    label: str = ""  # stands beside the underline
    evidence: tuple[Evidence, ...] = ()
    level: Level = Level.ERROR
    rule: str = ""
    excerpt: str = ""  # the text of the site's line
    graph: TermGraph | None = None
    # Proves by itself that its gate is wrong, so two such findings are two faults.
    pinpoints: bool = False
    # Neither the cause nor a symptom of any other finding.
    stands_alone: bool = False
    # A warning of what is probably a fault, which `init` must not write down as a claim.
    is_suspicion: bool = False


class Outcome(NamedTuple):
    """One rule's verdict on one circuit."""

    verdict: Verdict
    reason: str
    findings: tuple[Finding, ...] = ()


class CircuitResult(NamedTuple):
    path: str
    status: Status
    has_spec: bool
    outcomes: dict[str, Outcome]  # by rule id; the rules that ran
    findings: tuple[Finding, ...] = ()  # what to show: one for each fault
    ignored: tuple[str, ...] = ()  # ids of the rules that were left out
    reason: str = ""  # why it was not checked
    variant: str = ""  # which of a builder's `arguments`, where there are several


class ChangeKind(StrEnum):
    UNCHANGED = "unchanged"
    RETRAINED = "retrained"
    CHANGED = "changed"
    UNDECIDED = "undecided"
    NEW = "new"
    DELETED = "deleted"


class Change(NamedTuple):
    """What became of one circuit's energy function since the merge base."""

    path: str
    kind: ChangeKind
    detail: str
    site: Site | None = None  # the first gate or term that differs
    variant: str = ""


class Report(NamedTuple):
    root: str  # the repository, against which machine formats write their paths
    results: tuple[CircuitResult, ...]
    rules: tuple[RuleInfo, ...]  # all that a finding can name
    strict: bool = False
    base: str = ""  # the revision that `changes` refer to
    changes: tuple[Change, ...] = ()

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    @property
    def exit_code(self) -> int:
        if any(result.status is Status.UNREADABLE for result in self.results):
            return 2
        return int(any(self.blocks(result) for result in self.results))

    def blocks(self, result: CircuitResult) -> bool:
        levels = {finding.level for finding in result.findings}
        if Level.ERROR in levels:
            return True
        return self.strict and (
            Level.WARNING in levels
            or not result.has_spec
            or any(outcome.verdict is Verdict.UNDECIDED for outcome in result.outcomes.values())
        )
