"""How much input the tool takes on. Each field is a key of the `limits` setting."""

from typing import NamedTuple


class Limits(NamedTuple):
    file_megabytes: int = 128
    qubits: int = 20_000
    gates: int = 5_000_000
    nesting: int = 64
    terms: int = 1_000_000
    module_seconds: float = 60
    unclaimed_module_seconds: float = 5
    module_megabytes: int = 4096
    simulated_qubits: int = 24

    def refusal(self, field: str, what: str) -> str:
        """The message for input past a limit, which names the setting that lifts it."""
        key = field.replace("_", "-")
        return f"{what}: the limit is {getattr(self, field):,} (setting `limits.{key}`)"
