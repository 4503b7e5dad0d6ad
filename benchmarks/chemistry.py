"""A problem with the size and shape of a molecule's, from seeded integrals."""

from collections import defaultdict
from itertools import product
from random import Random

import numpy as np
from instances import Instance, call, program, signs
from scipy.sparse import coo_array
from scipy.sparse.linalg import eigsh

Operator = dict[tuple[int, int], float]  # the coefficient of X**x Z**z, by the masks (x, z)


def _ladders(*modes: int) -> Operator:
    """Jordan-Wigner's image of creators on the first half of `modes`, then annihilators."""
    total = {(0, 0): 1.0}
    for index, mode in enumerate(modes):
        bit, sign = 1 << mode, 1 if 2 * index < len(modes) else -1
        before, total = total, defaultdict(float)
        for (x, z), weight in before.items():
            half = -weight / 2 if z & bit else weight / 2
            total[x ^ bit, z ^ (bit - 1)] += half
            total[x ^ bit, z ^ (2 * bit - 1)] += sign * half
    return total


def _hamiltonian(orbitals: int, seed: int) -> Operator:
    """Spins are interleaved. A gap above the lower orbitals keeps the ground state half filled."""
    random = np.random.default_rng(seed)
    two = random.normal(0, 0.002, [orbitals] * 4)
    for symmetry in ((1, 0, 2, 3), (0, 1, 3, 2), (2, 3, 0, 1)):
        two = two + two.transpose(symmetry)
    total: Operator = defaultdict(float)

    def add(weight: float, *modes: int) -> None:
        for masks, share in _ladders(*modes).items():
            total[masks] += weight * share

    for mode in range(2 * orbitals):
        add(mode // 2 - (orbitals - 1) / 2, mode, mode)
    for (p, q, r, s), integral in np.ndenumerate(two):
        for one, other in product((0, 1), repeat=2):
            add(integral / 2, 2 * p + one, 2 * r + other, 2 * s + other, 2 * q + one)
    return {masks: float(weight) for masks, weight in total.items() if abs(weight) > 1e-12}


def _ground_energy(hamiltonian: Operator, width: int) -> float:
    """Among the half-filled states with as many spins up as down."""
    every, up = np.arange(1 << width), int("01" * (width // 2), 2)
    is_kept = (np.bitwise_count(every & up) == width // 4) & (np.bitwise_count(every) == width // 2)
    states, places = every[is_kept], np.cumsum(is_kept) - 1
    by_flip = defaultdict(float)
    for (x, z), weight in hamiltonian.items():
        by_flip[x] += weight * signs(states, z)
    entries = [
        (values[stays], places[states[stays] ^ x], places[states[stays]])
        for x, values in by_flip.items()
        for stays in [is_kept[states ^ x]]
    ]
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    return float(eigsh(coo_array((values, (rows, columns))).tocsr(), k=1, which="SA")[0][0])


def _term_text(x: int, z: int, weight: float, width: int) -> str:
    letters = ["IXZY"[(x >> qubit & 1) | (z >> qubit & 1) << 1] for qubit in range(width)]
    factors = " ".join(f"{letter}{qubit}" for qubit, letter in enumerate(letters) if letter != "I")
    sign = (-1) ** (letters.count("Y") // 2)  # X Z is -i Y
    return f"{sign * weight!r} * {factors}".removesuffix(" * ")


def molecule(name: str, orbitals: int, seed: int) -> Instance:
    """Hartree-Fock, then a Givens rotation for each single excitation. `orbitals` is even."""
    width, hamiltonian = 2 * orbitals, _hamiltonian(orbitals, seed)
    pairs = [(i, a) for i in range(orbitals) for a in range(orbitals, width) if i % 2 == a % 2]
    Random(seed).shuffle(pairs)
    calls = [call("x", [qubit]) for qubit in range(orbitals)]
    for index, pair in enumerate(pairs):
        calls += [call("cx", pair), call("cry", pair[::-1], f"t{index}"), call("cx", pair)]
    filled = (1 << orbitals) - 1
    spec = {
        "hamiltonian": " + ".join(_term_text(*masks, c, width) for masks, c in hamiltonian.items()),
        "initial-state": "1" * orbitals + "0" * orbitals,
        "initial-energy": sum(
            c * (-1) ** (z & filled).bit_count() for (x, z), c in hamiltonian.items() if not x
        ),
        "particles": orbitals,
        "spin": 0,
        "spin-order": "interleaved",
        "entanglers": 3 * len(pairs),
        "ground-energy": _ground_energy(hamiltonian, width),
    }
    return Instance(name, program(width, calls, (f"t{i}" for i in range(len(pairs)))), spec)
