"""Parameters as the arrays that a builder works on: NumPy's, PyTorch's or JAX's."""

import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import numpy as np

from metamorphq_ci.readers.python.probes import Probe

Convert = Callable[[Any], Any]

_MAKERS = {"torch": "torch", "jax": "jax.numpy"}  # the module that has each library's `asarray`


def unconverted(value: Any) -> Any:
    return value


def conversions(interface: object, namespace: Iterable[object]) -> list[Convert]:
    """For the libraries that a QNode's interface names, or that its module has imported."""
    modules = (value.__name__ for value in namespace if isinstance(value, ModuleType))
    names = " ".join([str(interface).lower(), *modules])
    return [
        _conversion(sys.modules[maker].asarray)
        for library, maker in _MAKERS.items()
        if library in names and maker in sys.modules
    ]


def _conversion(asarray: Convert) -> Convert:
    def convert(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: convert(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(convert, value))
        if isinstance(value, Probe):
            value = value.__array__()
        return asarray(np.array(value)) if isinstance(value, np.ndarray | float) else value

    return convert
