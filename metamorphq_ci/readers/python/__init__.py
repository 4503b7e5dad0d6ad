"""Reads Python circuits: PennyLane and Qiskit code, traced and never simulated."""
