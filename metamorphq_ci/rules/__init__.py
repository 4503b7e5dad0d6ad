"""The laws that a circuit is held to. A new rule is one file here, and one line in `registry`."""
