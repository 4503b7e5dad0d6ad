"""Seeded circuits with true specs, and the files that hold such instances."""

import gzip
import json
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

Weights = dict[tuple[int, ...], float]  # a diagonal Hamiltonian, by the qubits of each Z string


class Instance(NamedTuple):
    id: str
    qasm: str
    spec: dict[str, Any]

    def write(self, folder: Path) -> Path:
        path = folder / f"{self.id}.qasm"
        path.write_text(self.qasm, encoding="utf-8")
        write_sidecar(path, self.spec)
        return path


def write_sidecar(circuit: Path, spec: dict[str, Any]) -> None:
    def toml(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{toml(key)} = {toml(v)}" for key, v in value.items()) + "}"
        return json.dumps(value, ensure_ascii=False)

    lines = [f"{key} = {toml(value)}\n" for key, value in spec.items()]
    circuit.with_suffix(".metamorphq.toml").write_text("".join(lines), encoding="utf-8")


def read_records(path: Path) -> list[dict[str, Any]]:
    """One JSON object a line, which may be gzipped."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_instances(path: Path) -> list[Instance]:
    return [Instance(record["id"], record["qasm"], record["spec"]) for record in read_records(path)]


def call(name: str, qubits: Iterable[int], *angles: object) -> str:
    arguments = f"({', '.join(map(str, angles))})" if angles else ""
    return f"{name}{arguments} {', '.join(f'q[{qubit}]' for qubit in qubits)};"


def program(width: int, calls: Iterable[str], inputs: Iterable[str] = ()) -> str:
    header = ["OPENQASM 3.0;", 'include "stdgates.inc";']
    declarations = [*(f"input float[64] {name};" for name in inputs), f"qubit[{width}] q;"]
    return "\n".join([*header, *declarations, *calls, ""])


def regular_graph(width: int, random: Random) -> Weights:
    """Three edges at each of an even number of nodes, with weights."""
    while True:
        ends = random.sample([*range(width)] * 3, 3 * width)
        edges = {tuple(sorted(pair)) for pair in zip(ends[::2], ends[1::2], strict=True)}
        if len(edges) == 3 * width // 2 and all(first != second for first, second in edges):
            return {edge: random.choice([0.5, 1.0, 1.5]) for edge in sorted(edges)}


def ising_model(width: int, random: Random) -> Weights:
    strings = [(qubit,) for qubit in range(width)]
    strings += random.sample([*combinations(range(width), 2)], width)
    return {string: random.choice([-2.0, -1.0, -0.5, 0.5, 1.0, 2.0]) for string in strings}


def _spec(width: int, weights: Weights, **claims: object) -> dict[str, Any]:
    terms = (f"{c} * {' '.join(f'Z{q}' for q in string)}" for string, c in weights.items())
    spec = {"hamiltonian": " + ".join(terms), "angles": "variational", **claims}
    if width <= 16:
        states = np.arange(1 << width)
        energies = sum(c * signs(states, sum(1 << q for q in s)) for s, c in weights.items())
        spec["ground-energy"] = float(np.min(energies))
    return spec


def signs(states: np.ndarray, mask: int) -> np.ndarray:
    """The value of a Z string in each basis state."""
    return 1.0 - 2.0 * (np.bitwise_count(states & mask) & 1)


def qaoa(
    name: str, width: int, weights: Weights, depth: int, random: Random, *, wrong: bool = False
) -> Instance:
    """With `wrong`, one angle of the last cost layer is halved."""
    calls = [call("h", [qubit]) for qubit in range(width)]
    halved = (depth - 1, list(weights)[len(weights) // 2]) if wrong else None
    for layer in range(depth):
        gamma, beta = random.uniform(0.1, 0.7), random.uniform(0.1, 0.7)
        for string, weight in weights.items():
            angle = gamma * weight * (1 if (layer, string) == halved else 2)
            ladder = [call("cx", string)] * (len(string) - 1)
            calls += [*ladder, call("rz", string[-1:], f"{angle:.8f}"), *ladder]
        calls += [call("rx", [qubit], f"{2 * beta:.8f}") for qubit in range(width)]
    entanglers = sum(line.startswith("cx") for line in calls)
    spec = _spec(width, weights, ansatz="qaoa", rotations=["x", "z"], entanglers=entanglers)
    return Instance(name, program(width, calls), spec)


def hea(name: str, width: int, weights: Weights, depth: int, axes: str, random: Random) -> Instance:
    calls = []
    for _ in range(depth):
        for qubit in range(width):
            calls += [call(f"r{axis}", [qubit], f"{random.uniform(-3, 3):.6f}") for axis in axes]
        calls += [call("cx", [qubit, qubit + 1]) for qubit in range(width - 1)]
    entanglers = depth * (width - 1)
    spec = _spec(width, weights, ansatz="hea", rotations=sorted(axes), entanglers=entanglers)
    return Instance(name, program(width, calls), spec)


def generated(count: int, seed: int) -> list[Instance]:
    """QAOA and hardware-efficient circuits for Ising models on 4 to 10 qubits."""
    random, instances = Random(seed), []
    for index in range(count):
        name, width, depth = f"g{index:04}", random.randint(4, 10), random.randint(1, 3)
        weights, axes = ising_model(width, random), random.choice(["", "", "xz", "y", "yz"])
        if axes:
            instances.append(hea(name, width, weights, depth, axes, random))
        else:
            instances.append(qaoa(name, width, weights, depth, random))
    return instances
