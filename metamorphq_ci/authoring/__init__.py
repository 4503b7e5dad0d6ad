"""Writes a circuit's spec for its author: what `init` does."""
