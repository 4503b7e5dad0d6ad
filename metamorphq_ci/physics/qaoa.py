"""Holds a layering against the QAOA that a Hamiltonian asks for, and lists what differs."""

from collections import Counter
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from metamorphq_ci.model.angle import Affine, Angle
from metamorphq_ci.model.hamiltonian import IDENTITY, Pauli, PauliSum, bits_of
from metamorphq_ci.physics.conservation import Quantity, count_of_ones
from metamorphq_ci.physics.layering import (
    Fit,
    Layering,
    Turn,
    by_string,
    fit,
    fits_if_unwound,
    joined,
    mismatch,
    usual,
)
from metamorphq_ci.physics.pauli import norm


class Flaw(Enum):
    FOREIGN = auto()  # a rotation that belongs in no layer
    FIXED = auto()  # a rotation with no parameter
    MISSING = auto()
    ANGLE = auto()
    ORDER = auto()  # a cost term on the wrong side of a mixer
    UNMIXED = auto()  # the last cost layer has no mixer
    UNPAIRED = auto()  # XX without its YY


class Fault(NamedTuple):
    flaw: Flaw
    pauli: Pauli
    turn: Turn | None = None
    layer: int | None = None  # from 0
    expected: Angle = 0.0


class Plan(NamedTuple):
    """The QAOA that is claimed."""

    terms: PauliSum
    qubits: list[int]
    mixer: str
    multi_angle: bool
    weight_error: float  # how far rounding may have moved a coefficient


class Layers(NamedTuple):
    """One kind of layer, cost or mixer, as the circuit has it."""

    depth: int
    fits: list[Fit]  # one for each layer; none under multi-angle
    faults: list[Fault]


class Audit(NamedTuple):
    plan: Plan
    cost: Layers
    mixer: Layers
    # False where a fault may be none, but a mixer taken for a cost or an angle that was wrapped.
    is_certain: bool

    @property
    def is_clean(self) -> bool:
        return not self.cost.faults and not self.mixer.faults


def audit(found: Layering, plan: Plan) -> Audit:
    required = required_terms(plan.terms)
    found = _without_spare_zeros(found, required)
    if plan.mixer == "xy":
        # In a bound file, the angles that prepare a state such as W look like any others.
        preparing = takewhile(lambda turn: turn.pauli not in required, found.turns)
        start = sum(not isinstance(turn.angle, Affine) for turn in preparing)
        found = found._replace(turns=found.turns[start:] or found.turns)
    costs, mixers = _split(found, plan)
    cost = _cost_layers(found, costs, plan)
    mixer = _mixer_layers(found, costs, mixers, plan, cost.depth)
    if plan.mixer == "custom":
        return Audit(plan, cost, mixer, _is_split_certain(found, plan, costs, mixers))
    return Audit(plan, cost, mixer, not (cost.faults and _may_be_wrapped(cost, costs, plan)))


def _may_be_wrapped(cost: Layers, costs: list[Turn], plan: Plan) -> bool:
    """Whether whole turns that an exporter took off the angles could be all that is wrong."""
    if any(f.flaw is not Flaw.ANGLE or isinstance(f.expected, Affine) for f in cost.faults):
        return False
    layers = {fault.layer for fault in cost.faults}
    # With no layer, a term is held to a sum of rates, each known only up to whole turns.
    if None in layers and plan.mixer != "xy":
        return False
    weights, turns = required_terms(plan.terms), by_string(costs)
    aligned = [pauli for pauli in weights if len(turns[pauli]) == cost.depth]
    return all(
        fits_if_unwound({p: turns[p][layer] for p in aligned}, weights, plan.weight_error)
        for layer in layers
        if layer is not None
    )


def _without_spare_zeros(found: Layering, required: PauliSum) -> Layering:
    """A literal rz(0), such as an exporter's unused phase, starts no layer of its own."""
    idle = [turn for turn in found.turns if turn.pauli in required and turn.is_idle]
    if not idle:
        return found
    counts = Counter(turn.pauli for turn in found.turns)
    active = counts - Counter(turn.pauli for turn in idle)
    depth = max(min(counts[p] for p in required), *(active[p] for p in required))
    spare = set()
    for turn in reversed(idle):
        if counts[turn.pauli] > depth:
            counts[turn.pauli] -= 1
            spare.add(id(turn))
    return found._replace(turns=[turn for turn in found.turns if id(turn) not in spare])


def _is_split_certain(found: Layering, plan: Plan, costs: list[Turn], mixers: list[Turn]) -> bool:
    """Whether a custom mixer has parameters of its own and, if any, a warm start's fixed turns."""
    if not all(isinstance(turn.angle, Affine) for turn in found.turns):
        return False
    required = required_terms(plan.terms)
    weighted = _parameters([turn for turn in found.turns if turn.pauli in required])
    if weighted & _parameters([turn for turn in found.turns if turn.pauli[0]]):
        return False
    is_local = all((x | z).bit_count() == 1 for (x, z), *_ in found.strays)
    is_coupled = any(z.bit_count() > 1 for _, z in required)
    return not found.strays or (is_local and is_coupled and bool(costs and mixers))


def _parameters(turns: list[Turn]) -> set[int]:
    shares = (share for turn in turns for _, share in turn.parts)
    return {index for share in shares if isinstance(share, Affine) for index in share.slopes}


def _match(
    turns: dict[Pauli, list[Turn]], weights: PauliSum, depth: int, plan: Plan, weight_error: float
) -> Layers:
    """Each weighted string must turn once a layer, in proportion unless multi-angle."""
    aligned = [pauli for pauli in weights if depth and len(turns[pauli]) == depth]
    fits, faults = [], []
    for layer in range(depth if aligned and not plan.multi_angle else 0):
        fits.append(fit({pauli: turns[pauli][layer] for pauli in aligned}, weights, weight_error))
        for pauli in fits[-1].misfits:
            expected = fits[-1].rate * weights[pauli]
            faults.append(Fault(Flaw.ANGLE, pauli, turns[pauli][layer], layer, expected))

    # Where nothing keeps a string's turns apart they merge, and only their sum is known.
    overall = Fit(
        sum(f.rate for f in fits), sum(f.error for f in fits), sum(f.drift for f in fits), []
    )
    for pauli, weight in weights.items():
        own = turns[pauli]
        if depth and len(own) == depth:
            continue
        gates = sum(len(turn.parts) for turn in own)
        if not fits:
            if max(gates, len(_parameters(own))) < max(depth, 1):
                faults.append(Fault(Flaw.MISSING, pauli))
        elif not overall.allows(total := joined(pauli, own), weight):
            if gates < depth:
                gap = overall.rate * weight - total.angle
                layer = min(range(depth), key=lambda k: mismatch(gap, fits[k].rate * weight))
                faults.append(Fault(Flaw.MISSING, pauli, None, layer, fits[layer].rate * weight))
            else:
                faults.append(Fault(Flaw.ANGLE, pauli, total, None, overall.rate * weight))
    return Layers(depth, fits, faults)


def required_terms(terms: PauliSum) -> PauliSum:
    """Without the constant, and without coefficients that are 0 but for float noise."""
    floor = 1e-10 * norm(terms)
    return {pauli: c for pauli, c in terms.items() if abs(c) > floor and pauli != IDENTITY}


def _split(found: Layering, plan: Plan) -> tuple[list[Turn], list[Turn]]:
    """The turns of the cost layers, and those of the mixers."""
    if plan.mixer != "custom":
        return [t for t in found.turns if not t.pauli[0]], [t for t in found.turns if t.pauli[0]]
    # A custom mixer may hold Z rotations too, as a warm start's does between its fixed turns.
    mixing = _parameters([turn for turn in found.turns if turn.pauli[0]])
    if any(stray.pauli[0] for stray in found.strays):
        coupled = [turn for turn in found.turns if turn.pauli[1].bit_count() > 1]
        mixing |= _parameters(found.turns) - _parameters(coupled)
    sides: tuple[list[Turn], list[Turn]] = ([], [])
    for turn in found.turns:
        kept = [
            part for part in turn.parts if not _parameters([turn._replace(parts=(part,))]) & mixing
        ]
        if len(kept) < len(turn.parts):
            sides[1].append(turn)
        if len(kept) == len(turn.parts):
            sides[0].append(turn)
        elif kept and isinstance(turn.angle, Affine):
            sides[0].append(turn._replace(angle=sum(share for _, share in kept), parts=tuple(kept)))
    return sides


def _cost_layers(found: Layering, costs: list[Turn], plan: Plan) -> Layers:
    weights = required_terms(plan.terms)
    turns = by_string(costs)
    foreign = [
        Fault(Flaw.FOREIGN, pauli, turn)
        for pauli, own in turns.items()
        if pauli not in weights and not (plan.multi_angle and pauli in plan.terms)
        for turn in own
        if not turn.is_idle
    ]
    if plan.mixer != "custom":
        foreign += [Fault(Flaw.FIXED, s.pauli, s) for s in found.strays if not s.pauli[0]]
    counts = [len(turns[pauli]) for pauli in weights]
    # Other mixers can commute with some of the terms, whose layers then run together.
    depth = usual(counts) if plan.mixer == "x" else max(counts, default=0)
    layers = _match(turns, weights, depth, plan, plan.weight_error)
    return layers._replace(faults=foreign + layers.faults)


def _mixer_layers(
    found: Layering, costs: list[Turn], mixers: list[Turn], plan: Plan, depth: int
) -> Layers:
    """`depth` is the number of cost layers."""
    strays = [Fault(Flaw.FIXED, stray.pauli, stray) for stray in found.strays if stray.pauli[0]]
    if plan.mixer == "x":
        layers = _x_mixer(found, mixers, plan, depth)
        return layers._replace(faults=strays + layers.faults)

    faults = strays + _xy_faults(found, mixers) if plan.mixer == "xy" else []
    last = [own[-1] for own in by_string(costs).values() if len(own) == depth]
    began = min((turn.parts[0][0] for turn in last), default=-1)
    if not any(turn.parts[-1][0] > began for turn in mixers):
        faults.append(Fault(Flaw.UNMIXED, IDENTITY, last[-1] if last else None))
    return Layers(depth, [], faults)


def _x_mixer(found: Layering, mixers: list[Turn], plan: Plan, depth: int) -> Layers:
    weights = {(1 << qubit, 0): 1.0 for qubit in plan.qubits}
    foreign = [
        Fault(Flaw.FOREIGN, turn.pauli, turn)
        for turn in mixers
        if turn.pauli not in weights and not turn.is_idle
    ]
    turns, required = by_string(found.turns), required_terms(plan.terms)
    busy = {qubit for _, z in required for qubit in bits_of(z)} or plan.qubits
    count = usual(len(turns[1 << qubit, 0]) for qubit in busy)
    layers = _match(turns, weights, count, plan, 0.0)
    faults = foreign + layers.faults

    # The k-th turn of a term must come after k mixers on each of its qubits; or after k + 1
    # throughout, if the circuit opens with a mixer.
    mixed: Counter[int] = Counter()
    seen: Counter[Pauli] = Counter()
    leads = []
    for turn in found.turns:
        if turn.pauli in weights:
            mixed[turn.pauli[0].bit_length() - 1] += 1
        elif turn.pauli in required:
            layer = seen[turn.pauli]
            leads += [(mixed[qubit] - layer, turn, layer) for qubit in bits_of(turn.pauli[1])]
            seen[turn.pauli] += 1
    lead = int(2 * sum(ahead == 1 for ahead, _, _ in leads) > len(leads))
    if leads and count < depth + lead:
        faults.insert(len(foreign), Fault(Flaw.UNMIXED, IDENTITY, leads[-1][1], depth - 1))
    faults += [Fault(Flaw.ORDER, t.pauli, t, layer) for ahead, t, layer in leads if ahead != lead]
    for qubit in busy:
        if len(own := turns[1 << qubit, 0]) > count:
            faults.append(Fault(Flaw.ORDER, own[-1].pauli, own[-1]))
    if not faults:  # every qubit is mixed in step, yet a term's layers have run together
        uneven = (turns[pauli][0] for pauli in required if 0 < len(turns[pauli]) != depth)
        faults += [Fault(Flaw.ORDER, turn.pauli, turn) for turn in uneven]
    return layers._replace(faults=faults)


def _xy_faults(found: Layering, mixers: list[Turn]) -> list[Fault]:
    foreign = [
        Fault(Flaw.FOREIGN, turn.pauli, turn)
        for turn in mixers
        if turn.pauli[0].bit_count() != 2 or turn.pauli[1] not in (0, turn.pauli[0])
        if not turn.is_idle
    ]
    if foreign:
        return foreign
    touched = {qubit for turn in mixers for qubit in bits_of(turn.pauli[0])}
    number = Quantity(count_of_ones(dict.fromkeys(touched, 1.0)))
    rotations = [(turn.pauli, turn.angle) for turn in found.turns]
    tolerance = max((turn.error for turn in mixers), default=0.0)
    broken = number.first_break(rotations, 2 * tolerance)
    if broken is None:
        return []
    return [Fault(Flaw.UNPAIRED, found.turns[broken].pauli, found.turns[broken])]
