"""The repository that is being checked, and its tool settings."""

from pathlib import Path
from typing import NamedTuple

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.site import Site


class Claims(NamedTuple):
    """Spec keys from one place, not yet validated."""

    values: dict[str, object]
    sites: dict[str, Site]  # where each key stands; `hamiltonian-file` is relative to that file


class Project(NamedTuple):
    root: Path  # the git work tree or, outside one, the folder that holds what is checked
    limits: Limits = Limits()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    strict: bool = False
