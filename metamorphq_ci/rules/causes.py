"""Simple slips that would explain a mismatch."""

from collections.abc import Callable

REVERSED = "the qubit order is reversed (Qiskit's labels put qubit 0 on the right)"
INVERTED = "the bits are inverted (here 1 means Z = -1)"
RESHUFFLED = "one side orders the spin orbitals in blocks, and the other interleaves them"


def bit_order_cause(bits: str, fits: Callable[[str], bool]) -> str | None:
    """Which other convention makes these bits fit."""
    inverted = bits.translate(str.maketrans("01", "10"))
    variants = [
        (bits[::-1], REVERSED),
        (inverted, INVERTED),
        (inverted[::-1], f"{INVERTED}, and {REVERSED}"),
    ]
    if len(bits) % 2 == 0:
        up, down = bits[: len(bits) // 2], bits[len(bits) // 2 :]
        interleaved = "".join(a + b for a, b in zip(up, down, strict=True))
        variants += [(bits[::2] + bits[1::2], RESHUFFLED), (interleaved, RESHUFFLED)]
    return next((cause for variant, cause in variants if fits(variant)), None)


def energy_cause(claimed: float, found: float, constant: float, tolerance: float) -> str | None:
    """`constant` is the identity's coefficient in the Hamiltonian."""
    variants = (
        (found - constant, "the claim leaves out the Hamiltonian's constant term"),
        (-found, "the sign is flipped"),
        (found * 2, "a factor of 2: the claim is twice the value"),
        (found / 2, "a factor of 2: the claim is half the value"),
    )
    return next((cause for value, cause in variants if abs(claimed - value) <= tolerance), None)
