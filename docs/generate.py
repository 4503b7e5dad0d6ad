"""Writes the parts of the manual that come from the code. A test fails if they are out of date."""

import json
import re
from pathlib import Path

from metamorphq_ci.model.report import RuleInfo
from metamorphq_ci.readers.schema import KEYS, json_schema
from metamorphq_ci.rules.registry import CATALOGUE, LAWS

DOCS = Path(__file__).parent

RULES_PREFACE = """\
# Rules

<!-- Generated from metamorphq_ci/rules/ by `make docs`. -->

A rule turns a circuit's [claims](spec.md) into a statement of physics, and gives one verdict:

| Verdict | Meaning |
|---|---|
| holds | Proved, or evaluated exactly. |
| violated | With a witness: the line, the expected and the found value. |
| not applicable | A premise is missing. `--verbose` says which, and the key that would supply it. |
| undecided | It applies, but is past a [limit](limits.md). Always shown; fails under `--strict`. |

An **error** means that a stated claim is false. A **warning** marks a near miss where nothing was
claimed, or a finding that rests on a guess. Where one fault trips several rules, the one closest to
the cause reports it, and the others stand under it as evidence. `metamorphq rules ID` prints a
rule's section.
"""


def title(info: RuleInfo) -> str:
    return f"{info.id} {info.name}" if info in LAWS else info.name


def anchor(info: RuleInfo) -> str:
    return title(info).lower().replace(" ", "-")


def rules_page() -> str:
    index = "".join(
        f"| [{info.id}](#{anchor(info)}) | {info.name} | {info.summary} |\n" for info in CATALOGUE
    )
    sections = (f"## {title(info)}\n\n{info.manual}" for info in CATALOGUE)
    return "\n".join(
        [RULES_PREFACE, f"| Id | Name | Statement |\n|---|---|---|\n{index}", *sections]
    )


def spec_page() -> str:
    rows = (f"| `{key}` | {kind.expected} | {meaning} |\n" for key, (kind, meaning) in KEYS.items())
    table = f"| Key | Value | Claim |\n|---|---|---|\n{''.join(rows)}"
    page = (DOCS / "spec.md").read_text(encoding="utf-8")
    return re.sub(r"\| Key \| Value \| Claim \|\n(\|.*\n)*", lambda _: table, page)


def pages() -> dict[Path, str]:
    return {
        DOCS / "rules.md": rules_page(),
        DOCS / "spec.md": spec_page(),
        DOCS / "spec.schema.json": json.dumps(json_schema(), indent=2) + "\n",
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
