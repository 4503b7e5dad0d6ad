"""Every rule, in the order in which they explain each other."""

from collections.abc import Iterable

from metamorphq_ci.model.report import RuleInfo
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.rules import (
    l01_structure,
    l02_parity,
    l03_initial_state,
    l04_initial_energy,
    l05_zero_gradient,
    l06_ground_energy,
    l07_cost_layer,
    l08_mixer_layer,
    l09_conservation,
    l10_stated_energy,
    l11_objective,
    l12_dead_parameter,
)

# When one fault trips several, the earliest speaks for it: causes come before their symptoms.
RULES = (
    l01_structure.RULE,
    l03_initial_state.RULE,
    l07_cost_layer.RULE,
    l08_mixer_layer.RULE,
    l11_objective.RULE,
    l09_conservation.RULE,
    l04_initial_energy.RULE,
    l06_ground_energy.RULE,
    l05_zero_gradient.RULE,
    l02_parity.RULE,
    l10_stated_energy.RULE,
    l12_dead_parameter.RULE,
)

INPUT = RuleInfo(
    "input",
    "input",
    "A circuit, spec or setting cannot be read, or can be read in more than one way.",
    """\
A syntax error, a bad spec, a missing file, a module that fails and input past a limit are errors,
and the exit code is 2. The other files are still checked. Text that tools read differently, such as
`1/2` in OpenQASM 3, is a warning that says how it was read here.
""",
)

WEAKENED = RuleInfo(
    "weakened",
    "weakened-claim",
    "Under `--base`, a claim was removed or loosened, or a rule is newly ignored.",
    """\
A change can pass the gate by deleting the claim that it breaks. That may be right, so this is a
warning for the reviewer, on the spec's line.
""",
)

LAWS = tuple(sorted((rule.info for rule in RULES), key=lambda info: int(info.id[1:])))
CATALOGUE = (*LAWS, INPUT, WEAKENED)


def find_rule(name: str) -> RuleInfo | None:
    """By id or by name, in any case."""
    return next((info for info in CATALOGUE if name.lower() in (info.id.lower(), info.name)), None)


def rule_ids(names: Iterable[str], site: Site) -> tuple[str, ...]:
    """The ids of laws that a user named. A typo must not pass for a choice."""
    ids = []
    for name in names:
        info = find_rule(name)
        if info is None or info not in LAWS:
            choices = ", ".join(f"{law.id} ({law.name})" for law in LAWS)
            raise InputError(f"`{name}` is not a rule that can be chosen: try {choices}", site)
        ids.append(info.id)
    return tuple(ids)
