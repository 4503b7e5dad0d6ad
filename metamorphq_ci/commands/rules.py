"""`metamorphq rules`."""

import json

import click

from metamorphq_ci.commands.terminal import emit
from metamorphq_ci.readers.schema import json_schema
from metamorphq_ci.rules.registry import CATALOGUE, find_rule


def run(name: str | None, *, schema: bool) -> int:
    if schema:
        emit(json.dumps(json_schema(), indent=2) + "\n")
    elif name is None:
        emit("".join(f"{info.id:<9}{info.name:<16}{info.summary}\n" for info in CATALOGUE))
    elif info := find_rule(name):
        emit(f"{info.id} {info.name}\n\n{info.summary}\n\n{info.manual}")
    else:
        raise click.UsageError(f"there is no rule `{name}`: `metamorphq rules` lists them")
    return 0
