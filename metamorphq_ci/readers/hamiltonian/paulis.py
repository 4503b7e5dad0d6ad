"""Builds Pauli strings from their letters."""

from metamorphq_ci.model.hamiltonian import Pauli

_POWERS_OF_I = (1.0, 1j, -1.0, -1j)


def on_qubit(letter: str, qubit: int) -> Pauli:
    return (letter in "XY") << qubit, (letter in "YZ") << qubit


def multiply(first: Pauli, second: Pauli) -> tuple[Pauli, complex]:
    """The product, and its phase."""
    (x1, z1), (x2, z2) = first, second
    x, z = x1 ^ x2, z1 ^ z2
    if not (x1 | z1) & (x2 | z2):
        return (x, z), 1.0
    # Y = iXZ, and each Z that moves past an X gives a sign.
    ys = (x1 & z1).bit_count() + (x2 & z2).bit_count() - (x & z).bit_count()
    return (x, z), _POWERS_OF_I[(ys + 2 * (z1 & x2).bit_count()) % 4]
