"""From `build_circuit` and its claims to circuits, one for each table of `arguments`."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from metamorphq_ci.model.angle import Parameter, Point, flatten_values, free_parameter
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.project import Claims
from metamorphq_ci.model.site import InputError, Site, UnsupportedError
from metamorphq_ci.readers.python.arrays import conversions
from metamorphq_ci.readers.python.bundles import unpair
from metamorphq_ci.readers.python.calls import Builder, Made, Outcome, Text, beside, snapshot
from metamorphq_ci.readers.python.circuits import (
    Family,
    fitted_circuit,
    fitted_text,
    used_parameters,
    without_parameters,
)
from metamorphq_ci.readers.python.claims import (
    hyphenated,
    plain,
    plain_claims,
)
from metamorphq_ci.readers.python.defaults import adds_angles, has_literal_angles
from metamorphq_ci.readers.python.frames import Locator
from metamorphq_ci.readers.python.frameworks import Snapshot, check_limit
from metamorphq_ci.readers.python.inference import Inference
from metamorphq_ci.readers.python.lengths import Wanted
from metamorphq_ci.readers.python.observables import Observables
from metamorphq_ci.readers.python.parameters import Hints, find_shapes, probe_values, stated_shapes
from metamorphq_ci.readers.python.results import Build, QasmText, Traced
from metamorphq_ci.readers.python.shapes import Shapes, filled, leaf_name, leaves, shape_of

_LONGEST_VALUE = 16  # characters of an argument that a variant's name may show
_WANTS_TENSORS = re.compile(r"numpy|ndarray|[Tt]ensor|'int' object is not callable")

Reading = tuple[Made, Circuit | QasmText]


def trace(
    target: object,
    site: Site,
    claims: Mapping[str, object],
    sites: Mapping[str, Site],
    outer: Mapping[str, object],
    locator: Locator,
) -> Traced:
    """`claims` are the module's own, and win over `outer`, which come from files."""
    own = hyphenated(claims, sites)
    spec = Claims(dict(outer) | own.values, dict.fromkeys(outer, site) | own.sites)
    tracers = [_Tracer(site, spec, arguments, locator) for arguments in _tables(spec)]
    names = _variant_names([tracer.arguments for tracer in tracers])
    builds = [tracer.build(target, name) for tracer, name in zip(tracers, names, strict=True)]
    return Traced(plain_claims(own, outer, builds, tracers[0].labels, locator), tuple(builds))


def _tables(spec: Claims) -> list[Mapping[str, object]]:
    claim = spec.values.get("arguments", {})
    tables: list[Any] = list(claim) if isinstance(claim, list | tuple) else [claim]
    if not tables or not all(isinstance(table, Mapping) for table in tables):
        what = "`arguments` must be a table of keyword arguments, or a list of such tables"
        raise InputError(what, spec.sites["arguments"])
    return tables


def _variant_names(tables: list[Mapping[str, object]]) -> list[str]:
    if len(tables) == 1:
        return [""]
    shown = [
        {
            f"{key}={value}": None
            for key, value in table.items()
            if isinstance(value, int | float | str) and len(str(value)) <= _LONGEST_VALUE
        }
        for table in tables
    ]
    common = set(shown[0]).intersection(*shown)
    names = [", ".join(item for item in items if item not in common) for items in shown]
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"#{number} {name}".strip() for number, name in enumerate(names, 1)]


class _Tracer:
    def __init__(
        self, site: Site, spec: Claims, arguments: Mapping[str, object], locator: Locator
    ) -> None:
        self.site = site
        self.spec = spec
        self.arguments = arguments
        self.locator = locator
        self.limits = locator.project.limits
        self.observables = Observables(spec, site, locator.project)
        self.labels: Mapping[Any, int] = {}
        table = self.claim("parameters")
        self.values: dict[str, object] = table if isinstance(table, dict) else {}

    def claim(self, key: str) -> object:
        return plain(self.spec.values.get(key), key, self.spec.sites.get(key, self.site))

    def build(self, target: object, variant: str) -> Build:
        try:
            readings = self.descend(target)
            self.labels = readings[0][0].labels
            first, *others = (self.observables.build(*reading) for reading in readings)
            return first._replace(variant=variant, others=tuple(others))
        except Exception as error:
            failure = self.locator.explain(error, self.site)
            suffix = f" (with {variant})" if variant else ""
            raise type(failure)(failure.message + suffix, failure.site) from None

    def descend(self, target: object) -> list[Reading]:
        """Calls factories until it has a circuit, or a function of the parameters."""
        unused = dict(self.arguments)
        outcome, observable, builder = Outcome(target), None, None
        names: list[str] = []
        for depth in range(self.limits.nesting + 2):
            check_limit(self.limits, "nesting", depth, self.site)
            function, paired = unpair(outcome.result)
            if not callable(function):
                break
            observable = paired if observable is None else observable
            builder = Builder(function, unused, self.site, self.locator)
            unused = {key: value for key, value in unused.items() if key not in builder.given}
            names, outcome = self.try_without_parameters(builder)
            if names:
                break
        if unused:
            what = f"`arguments` gives `{next(iter(unused))}`, which build_circuit does not take"
            raise InputError(what, self.spec.sites["arguments"])
        if builder and names:
            are_weights = all(map(builder.has_weights, names)) and not self.named_by_spec(builder)
            readings = self.all_readings(builder, names, observable)
            # In a QAOA, weights that leave other angles as they are belong to the graph.
            is_qaoa = self.claim("ansatz") == "qaoa"
            if not (are_weights and is_qaoa and has_literal_angles(readings[0][1])):
                return readings
            outcome = builder.run({})
        made = beside(snapshot(outcome, self.site, self.locator), observable)
        if isinstance(made, Text):
            return [(made, QasmText(made.qasm, self.site))]
        free = self.free(list(made.symbols))
        return [(made, fitted_circuit(Family(made, lambda _: made, free, self.site)))]

    def try_without_parameters(self, builder: Builder) -> tuple[list[str], Outcome]:
        """The arguments that hold the parameters or, if there are none, what the call gives."""
        names, optional = builder.required(), builder.angle_defaults()
        if not names:
            try:
                outcome = builder.run({})
            except Exception:
                if not optional:
                    raise
            else:
                inner = unpair(outcome.result)[0]
                has_symbols = bool(getattr(inner, "num_parameters", 0))
                if callable(inner) or has_symbols:
                    return [], outcome
                if isinstance(inner, str):  # a default of None or of text stands for an `input`
                    optional = {k: v for k, v in optional.items() if shape_of(v) is not None}
                if all(map(builder.has_weights, optional)) and self.is_bound(inner):
                    optional = {}
                if not optional and not self.named_by_spec(builder):
                    return [], outcome
            names = list(optional)
        chosen = {*names, *self.named_by_spec(builder)}
        return [name for name in builder.slots if name in chosen], Outcome(None)

    def is_bound(self, circuit: object) -> bool:
        """Whether its literal angles may be its parameters."""
        return isinstance(circuit, str) or self.claim("angles") == "variational"

    def named_by_spec(self, builder: Builder) -> set[str]:
        if not builder.slots:
            return set()
        return {*stated_shapes(builder, self.hints(builder)), *self.values} & builder.slots.keys()

    def hints(self, builder: Builder) -> Hints:
        site = self.spec.sites.get("parameter-shape", self.site)
        return Hints(self.claim("parameter-shape"), site, self.arguments, self.values)

    def all_readings(self, builder: Builder, names: list[str], observable: object) -> list[Reading]:
        readings = self.in_own_arrays(builder, names, observable)
        # In `(gamma, alpha=0.7, scale=2.0)`, only their use tells that `alpha` is an angle too.
        wider = readings
        extras = [
            name
            for name in builder.possible_angles()
            if name not in names and (self.spec.values or builder.has_weights(name))
        ]
        for extra in sorted(extras, key=builder.has_weights, reverse=True):
            more = [name for name in builder.slots if name in (*names, extra)]
            with suppress(Exception):
                found = self.readings(builder, more, observable)
                if adds_angles(found[0][1], wider[0][1]):
                    names, wider = more, found
                    if builder.has_weights(extra) and not builder.required():
                        readings = found
        return readings if wider is readings else readings + wider

    def in_own_arrays(
        self, builder: Builder, names: list[str], observable: object
    ) -> list[Reading]:
        """NumPy's arrays come first, since they tell most about their shapes."""
        interface = getattr(builder.function, "interface", "")
        others = conversions(interface, builder.namespace().values())
        while True:
            try:
                return self.readings(builder, names, observable)
            except Exception as error:
                if not others or not _WANTS_TENSORS.search(str(error)):
                    raise
            builder.convert = others.pop()

    def readings(self, builder: Builder, names: list[str], observable: object) -> list[Reading]:
        def width(shapes: Shapes) -> int:
            made = beside(builder.snapshot(probe_values(shapes, self.site), False), observable)
            hamiltonian = self.observables.stated_or_measured(made)
            return 1 + max(hamiltonian.qubits, default=-1) if hamiltonian else 0

        found = find_shapes(builder, names, self.hints(builder), self.wanted(width))
        # A default is the circuit's own angle, unless the spec states another.
        defaults = {name: builder.slots[name].default for name in names}
        own = {k: plain(v, k, self.site) for k, v in defaults.items() if shape_of(v) is not None}
        self.values = own | self.values
        readings = [self.with_parameters(builder, *found[0], observable)]
        for shapes, inference in found[1:]:
            with suppress(InputError):
                readings.append(self.with_parameters(builder, shapes, inference, observable))
        return readings

    def wanted(self, width: Callable[[Shapes], int]) -> Wanted:
        def count(key: str) -> int:
            claim = self.claim(key)
            return min(claim, self.limits.gates) if type(claim) is int and claim > 0 else 0

        is_qaoa = self.claim("ansatz") == "qaoa"
        fragile = self.spec.values.keys() & {"couplings", "initial-state", "initial-energy"}
        depth_matters = bool(fragile) and not is_qaoa
        return Wanted(is_qaoa, count("layers"), count("entanglers"), depth_matters, width)

    def with_parameters(
        self, builder: Builder, shapes: Shapes, inference: Inference, observable: object
    ) -> Reading:
        every = list(leaves(shapes))

        def rebuild(numbers: list[float]) -> Made:
            return beside(builder.snapshot(filled(shapes, iter(numbers)), False), observable)

        made = beside(builder.snapshot(probe_values(shapes, self.site)), observable)
        symbols = made.symbols if isinstance(made, Snapshot) else ()
        free = self.free([*map(leaf_name, every), *symbols])
        unstated = tuple(p.name for p in free if math.isnan(p.values[Point.STATED]))
        stated = [parameter.values[Point.STATED] for parameter in free]
        if isinstance(made, Snapshot):
            circuit = fitted_circuit(Family(made, rebuild, free, self.site))
            if made.source is not None and not unstated:
                made = made._replace(source=builder.parsed(rebuild(stated)).source)
        elif fitted := fitted_text(
            Family(builder.parsed(made), lambda at: builder.parsed(rebuild(at)), free, self.site)
        ):
            circuit = fitted
        else:
            text: Any = made if unstated else rebuild(stated)
            return text, QasmText(text.qasm, self.site, tuple(p.name for p in free), unstated)

        if made.observable is not None:
            other = rebuild([0.3 + parameter.values[Point.PROBE] / 2 for parameter in free])
            measured = self.observables.measured
            if other.observable is not made.observable and measured(other) != measured(made):
                raise UnsupportedError("the Hamiltonian changes with the parameters", self.site)
        used = {every[index] for index in used_parameters(circuit) if index < len(every)}
        invented = inference.invented(every, used)
        dropped = {index for index, leaf in enumerate(every) if leaf in invented}
        return made, without_parameters(circuit, dropped)

    def free(self, names: list[str]) -> list[Parameter]:
        stated: dict[str, float] = {}
        with suppress(ValueError):  # reported with the spec's other keys
            stated = flatten_values(self.values)
        return [free_parameter(name, self.site, stated.get(name, math.nan)) for name in names]
