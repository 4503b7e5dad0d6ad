"""Blocks broken variational quantum circuits before anyone pays to optimise them."""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["Result", "__version__", "check"]

if TYPE_CHECKING:
    from metamorphq_ci.api import Result, check
else:

    def __getattr__(name: str) -> object:
        # The command imports this package too, and must not pay for the API.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from metamorphq_ci import api

        return getattr(api, name)
