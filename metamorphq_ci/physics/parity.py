"""Whether the energy is even in the parameters, and which rotations make it odd."""

from collections import defaultdict
from collections.abc import Iterator
from math import pi, sin

from metamorphq_ci.model.angle import Affine, evaluate
from metamorphq_ci.model.hamiltonian import Pauli, PauliSum
from metamorphq_ci.physics.normal_form import NormalForm, Rotation
from metamorphq_ci.physics.pauli import Span, anticommute, times_i, y_count
from metamorphq_ci.physics.simulation import expectation

STEP = pi / 4


def is_provably_even(form: NormalForm, terms: PauliSum) -> bool:
    """Looks for complex conjugation, times a string s of Zs, that maps the circuit at t to -t.

    It must keep each term and each parametrised string, and negate each fixed one. A string
    changes sign by its number of Ys plus s . x, so these are linear equations for s.
    """
    equations = {
        x << 1 | (y_count((x, z)) + (not isinstance(angle, Affine))) & 1
        for (x, z), angle, _, slot in form.rotations
        if x or slot  # any other turns |0...0> by a global phase
    }
    wanted = {pauli[0] << 1 | y_count(pauli) & 1 for pauli in terms}
    if not any(equation & 1 for equation in equations | wanted):
        return True  # s = 0
    # A term whose X mask the rotations cannot make is 0 at every angle, and binds nothing. So what
    # counts is that no sum of the rotations' equations, alone or with one term's, reads 0 = 1.
    span = Span(sorted(equations))
    return 1 not in span and all(span.reduce(equation) != 1 for equation in wanted)


def differences(
    form: NormalForm, terms: PauliSum, max_qubits: int
) -> Iterator[tuple[Rotation, float]]:
    """E(+pi/4) - E(-pi/4) for each parametrised rotation, the others being at 0."""
    fixed = [(rotation.pauli, evaluate(rotation.angle, ())) for rotation in form.fixed]
    # A term can answer to a rotation only if the fixed ones make up for their X masks' difference.
    span = Span(pauli[0] for pauli, _ in fixed)
    reachable: dict[int, PauliSum] = defaultdict(dict)
    for pauli, coefficient in terms.items():
        reachable[span.residue(pauli[0])][pauli] = coefficient

    def difference(axis: Pauli, passed: int, near: PauliSum) -> float:
        if not fixed:
            slope = sum(c * times_i(axis, p)[1] for p, c in near.items() if anticommute(axis, p))
            return 2 * sin(STEP) * slope
        forward, backward = (
            expectation([*fixed[:passed], (axis, step), *fixed[passed:]], near, max_qubits)
            for step in (STEP, -STEP)
        )
        return forward - backward

    passed = 0
    known: dict[tuple[int, ...], float] = {}
    for rotation in form.rotations:
        x, z = axis = rotation.pauli
        if not isinstance(rotation.angle, Affine):
            passed += 1
        elif near := reachable.get(span.residue(x)):
            # Most strings of a wide circuit act alike on the few states that can be reached.
            signs = ((z & vector).bit_count() & 1 for vector in span.basis.values())
            if (action := (passed, x, y_count(axis) % 4, *signs)) not in known:
                known[action] = difference(axis, passed, near)
            yield rotation, known[action]
