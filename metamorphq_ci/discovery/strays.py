"""Finds the modules whose claims reach no circuit, as when `build_circuit` is misspelt."""

from collections.abc import Collection

from metamorphq_ci.discovery.circuits import candidates_among, is_circuit, source_of
from metamorphq_ci.discovery.listing import list_files
from metamorphq_ci.readers.python.syntax import claims_line, claims_sources
from metamorphq_ci.readers.settings import Settings


def strays_among(names: Collection[str], settings: Settings) -> set[str]:
    """`names` are no circuits. One whose claims a circuit imports is no stray either."""
    project = settings.project
    holders = {name for name in names if claims_line(source_of(name, project))}
    if not holders:
        return holders
    from metamorphq_ci.discovery.dependencies import Graph

    files = list_files("", project)
    graph = Graph(set(files), settings)
    modules = (name for name in candidates_among(files, project) if name.endswith(".py"))
    pending = [name for name in modules if is_circuit(name, project)]
    reached = set(pending)
    while pending and not holders <= reached:
        user = pending.pop()
        for module in claims_sources(source_of(user, project)):
            fresh = set(graph.module_files(module, user)) - reached
            reached |= fresh
            pending += fresh
    return holders - reached
