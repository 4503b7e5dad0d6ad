"""Pauli algebra, the normal form, simulation and ground states. Knows no files."""
