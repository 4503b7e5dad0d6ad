"""Turns files into circuits, Hamiltonians and specs."""
