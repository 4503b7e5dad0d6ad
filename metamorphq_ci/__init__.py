"""Blocks broken variational quantum circuits before anyone pays to optimise them."""

__version__ = "0.1.0"
