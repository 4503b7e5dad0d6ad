"""The Clifford part C of a circuit, held as C' X C and C' Z C for each qubit.

Each row also carries a slot: the XOR of the random tags of all the rotations so far that
anticommute with it. Two rotations about one Pauli string have the same slot exactly if everything
between them commutes with it, so merging them needs no search.
"""

from collections.abc import Sequence
from functools import cache, cached_property

from metamorphq_ci.model.hamiltonian import Pauli, PauliSum, bits_of
from metamorphq_ci.physics.pauli import sign_of, y_count

Row = tuple[int, int, int, int]  # (x, z, k, slot) stands for i**k X**x Z**z
# A product of rows, as a power of i and (position among a gate's qubits, 0 for X or 1 for Z).
Product = tuple[int, tuple[tuple[int, int], ...]]
# What a Clifford gate does: (position, axis) of each row that changes, and its new value.
Plan = tuple[tuple[int, int, Product], ...]

_AXES = {"I": (), "X": (0,), "Y": (0, 1), "Z": (1,)}


@cache
def word_product(word: str) -> Product:
    factors = tuple((at, axis) for at, letter in enumerate(word) for axis in _AXES[letter])
    return word.count("Y"), factors


@cache
def quarter_turn_plan(word: str, quarters: int) -> Plan:
    """The rotation about `word` by quarters * pi/2 turns G into G (cos - i sin P)."""
    if quarters == 0:
        return ()
    power, factors = word_product(word)
    changed = [(at, 1 - axis) for at, axis in factors]
    if quarters == 2:
        return tuple((*row, (2, (row,))) for row in changed)
    return tuple((*row, (power - quarters, (row, *factors))) for row in changed)


class Frame:
    def __init__(self, width: int) -> None:
        self.rows: list[Row] = [
            row for qubit in range(width) for row in ((1 << qubit, 0, 0, 0), (0, 1 << qubit, 0, 0))
        ]

    def row(self, product: Product, qubits: Sequence[int]) -> Row:
        power, factors = product
        rows = self.rows
        x = z = slot = 0
        for at, axis in factors:
            next_x, next_z, next_power, next_slot = rows[2 * qubits[at] + axis]
            power += next_power + 2 * (z & next_x).bit_count()
            x ^= next_x
            z ^= next_z
            slot ^= next_slot
        return x, z, power & 3, slot

    def apply(self, plan: Plan, qubits: Sequence[int]) -> None:
        updates = []
        for at, axis, product in plan:
            updates.append((2 * qubits[at] + axis, self.row(product, qubits)))
        for index, row in updates:
            self.rows[index] = row

    def mark(self, product: Product, qubits: Sequence[int], tag: int) -> None:
        """Records a rotation about `product` or, done twice, forgets it."""
        for at, axis in product[1]:
            index = 2 * qubits[at] + 1 - axis
            x, z, power, slot = self.rows[index]
            self.rows[index] = (x, z, power, slot ^ tag)

    def as_plan(self) -> Plan:
        """This whole frame as one gate."""
        plan = []
        for index, (x, z, power, _) in enumerate(self.rows):
            at, axis = divmod(index, 2)
            if (product := (power, _factors((x, z)))) != (0, ((at, axis),)):
                plan.append((at, axis, product))
        return tuple(plan)

    def pull(self, pauli: Pauli) -> tuple[Pauli, int]:
        """A string at the circuit's end as seen from its start, and its sign."""
        x, z, power, _ = self.row((y_count(pauli), _factors(pauli)), range(len(self.rows)))
        return (x, z), sign_of((x, z), power)

    def pull_sum(self, terms: PauliSum) -> PauliSum:
        pulled = {}
        for pauli, coefficient in terms.items():
            if coefficient:
                image, sign = self.pull(pauli)
                pulled[image] = sign * coefficient
        return pulled

    def push(self, pauli: Pauli) -> tuple[Pauli, int]:
        """The inverse of `pull`, for a frame that has taken its last gate."""
        x = z = 0
        for qubit, axis in _factors(pauli):
            image = self._images[2 * qubit + axis]
            x ^= image[0]
            z ^= image[1]
        return (x, z), self.pull((x, z))[1]

    @cached_property
    def _images(self) -> list[list[int]]:
        # Conjugation keeps commutation, so the inverse is the transpose with X and Z exchanged.
        images = [[0, 0] for _ in self.rows]
        for index, (x, z, _, _) in enumerate(self.rows):
            for qubit, axis in _factors((x, z)):
                images[2 * qubit + 1 - axis][1 - index % 2] |= 1 << index // 2
        return images

    def is_turned(self, qubit: int, letter: str) -> bool:
        """Whether any rotation fails to commute with this one-qubit operator."""
        return bool(self.row(word_product(letter), (qubit,))[3])


def _factors(pauli: Pauli) -> tuple[tuple[int, int], ...]:
    return (*[(q, 0) for q in bits_of(pauli[0])], *[(q, 1) for q in bits_of(pauli[1])])
