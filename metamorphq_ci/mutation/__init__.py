"""Seeds faults in a circuit, in memory, to measure how well its spec guards it."""
