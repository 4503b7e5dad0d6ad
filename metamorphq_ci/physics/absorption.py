"""Takes out fixed rotations that add up to Cliffords.

A compiler that resynthesises two-qubit blocks may spell a swap in rotations by odd angles, no two
of which cancel.
"""

from math import copysign, cos, sin

from metamorphq_ci.model.angle import Affine
from metamorphq_ci.model.circuit import Circuit, Gate
from metamorphq_ci.model.hamiltonian import Pauli, spelled
from metamorphq_ci.model.site import Site
from metamorphq_ci.physics.frame import word_product
from metamorphq_ci.physics.normal_form import NormalForm, Turns, normal_form
from metamorphq_ci.physics.pauli import anticommute, sign_of, times_i, y_count

_MOST_STRINGS = 1024  # that one string may spread into, on its way through fixed rotations
_MOST_STEPS = 20_000_000


def pulled_through(turns: Turns, pauli: Pauli, slack: float) -> tuple[Pauli, float] | None:
    """The string as seen from before `turns`, with its sign, if it is still one string there."""
    total, reach = {pauli: 1.0}, pauli[0] | pauli[1]
    for axis, angle in reversed(turns):
        support = axis[0] | axis[1]
        if support & reach and (turned := [s for s in total if anticommute(axis, s)]):
            reach |= support
            for string, weight in [(string, total.pop(string)) for string in turned]:
                product, sign = times_i(axis, string)
                total[string] = total.get(string, 0.0) + weight * cos(angle)
                total[product] = total.get(product, 0.0) + weight * sign * sin(angle)
            total = {string: weight for string, weight in total.items() if abs(weight) > slack}
            if len(total) > _MOST_STRINGS:
                return None
    if len(total) != 1:
        return None
    [(image, weight)] = total.items()
    return image, copysign(1, weight)


def fixed_moved_last(form: NormalForm, slack: float) -> tuple[dict[int, Gate], Turns] | None:
    """The parametrised rotations, by their place in the form, and then the fixed ones."""
    if len(form.fixed) * (len(form.rotations) + len(form.frame.rows)) > _MOST_STEPS:
        return None
    gates: dict[int, Gate] = {}
    fixed: Turns = []
    for place, (pauli, angle, _, _) in enumerate(form.rotations):
        if not isinstance(angle, Affine):
            fixed.append((pauli, angle))
        elif image := pulled_through(fixed, pauli, slack):
            word, qubits = spelled(image[0])
            gates[place] = Gate(f"pauli:{word}", qubits, (angle * image[1],), Site(""))
        else:
            return None
    return gates, fixed


def absorbed(form: NormalForm, slack: float) -> NormalForm | None:
    """The same circuit with no fixed rotation, if the frame can take them all."""
    if (moved := fixed_moved_last(form, slack)) is None:
        return None
    gates, fixed = moved
    bare = normal_form(Circuit("", len(form.frame.rows) // 2, list(gates.values())))
    rows = []
    for x, z, power, _ in form.frame.rows:
        if (image := pulled_through(fixed, (x, z), slack)) is None:
            return None
        word, qubits = spelled(image[0])
        slot = bare.frame.row(word_product(word), qubits)[3]
        is_negative = image[1] * sign_of((x, z), power) < 0
        rows.append((*image[0], (y_count(image[0]) + 2 * is_negative) & 3, slot))
    bare.frame.rows = rows
    origins = (form.rotations[place].gate for place in gates)
    rotations = [r._replace(gate=gate) for r, gate in zip(bare.rotations, origins, strict=True)]
    return NormalForm(rotations, bare.frame, [], form.slack + slack)
