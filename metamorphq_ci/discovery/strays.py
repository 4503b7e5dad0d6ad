"""Finds the modules whose claims reach no circuit, as when `build_circuit` is misspelt."""

from collections.abc import Collection

from metamorphq_ci.discovery.circuits import candidates_among, source_of
from metamorphq_ci.discovery.listing import list_files
from metamorphq_ci.readers.python.syntax import claims_line, claims_sources
from metamorphq_ci.readers.settings import Settings


def strays_among(names: Collection[str], settings: Settings) -> set[str]:
    """`names` are no circuits. One whose claims another module imports is no stray either."""
    project = settings.project
    holders = {name for name in names if claims_line(source_of(name, project))}
    if not holders:
        return holders
    from metamorphq_ci.discovery.dependencies import Graph

    files = list_files("", project)
    graph = Graph(set(files), settings)
    for user in candidates_among([name for name in files if name.endswith(".py")], project):
        for module in claims_sources(source_of(user, project)):
            holders.difference_update(graph.module_files(module, user))
    return holders
