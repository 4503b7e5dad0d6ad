"""The reader against independent implementations: openqasm3's parser, and Qiskit."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from qiskit import qasm3
from qiskit.quantum_info import Pauli, Statevector

from metamorphq_ci.model.angle import Point, evaluate
from metamorphq_ci.model.gates import gate_type
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.qasm import fast_lane, read_qasm, shortcut

ROOT = Path(__file__).parent.resolve()
HEAD = 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'
GATES = [("h", 0, 1), ("sx", 0, 1), ("t", 0, 1), ("rx", 1, 1), ("p", 1, 1), ("U", 3, 1)]
GATES += [("cx", 0, 2), ("cry", 1, 2), ("swap", 0, 2)]


def read(text, stated=None):
    return read_qasm(text, ROOT / "circuit.qasm", Project(ROOT), stated or {})


def state_of(circuit, qubits):
    """With `qubits[0]` as the lowest bit, as Qiskit has it."""
    values = circuit.values_at(Point.STATED)
    state = np.eye(1, 2 ** len(qubits), dtype=complex)[0]
    for gate in circuit.gates:
        angles = [evaluate(angle, values) for angle in gate.angles]
        for word, turn in gate_type(gate.name).steps(*angles):
            turned = times(dict(zip(gate.qubits, word, strict=True)), qubits, state)
            state = np.cos(turn / 2) * state - 1j * np.sin(turn / 2) * turned
    return state


def times(letters, qubits, state):
    label = "".join(letters.get(qubit, "I") for qubit in reversed(qubits))
    return Pauli(label).to_matrix(sparse=True) @ state


def expression(rng, names, depth=3):
    if not depth or rng.random() < 0.4:
        return rng.choice([*names, "pi", "2", "3", ".5", "1e-1", "2.", f"{rng.random():.4f}"])
    form = rng.choice(["{}+{}", "{} - {}", "{}*{}", "{}/{}", "-{}", "({})", "cos({})", "{}**-2"])
    return form.format(expression(rng, names, depth - 1), expression(rng, names, depth - 1))


def call(rng, gates, qubits, angle):
    name, angles, width = rng.choice(gates)
    modifiers = rng.choices(
        ["inv", "pow(2)", "pow(-1)", "ctrl", "negctrl"], k=rng.choice([0, 0, 1, 2])
    )
    width += sum("ctrl" in modifier for modifier in modifiers)
    if width > len(qubits):
        return call(rng, gates, qubits, angle)
    arguments = f"({', '.join(angle() for _ in range(angles))})" if angles else ""
    operands = rng.choice([",", ", "]).join(rng.sample(qubits, width))
    return f"{''.join(m + ' @ ' for m in modifiers)}{name}{arguments} {operands};"


def random_program(rng):
    def calls(count, gates, qubits, names):
        spaces = ["\n", "\n", " ", "\n\n\t", " // a; b\n", " /* c\n */ "]
        return "".join(
            call(rng, gates, qubits, lambda: expression(rng, names)) + rng.choice(spaces)
            for _ in range(count)
        )

    gates, qubits = [*GATES, ("g", 1, 2)], ["q[0]", "q[1]", "q[2]", "r"]
    return (
        f"{HEAD}input float[64] θ;\ninput angle b;\nconst float k = {expression(rng, [])};\n"
        f"gate g(b) x, y {{\n{calls(3, GATES, ['x', 'y'], ['b', 'k'])}}}\n"
        f"qubit[3] q; qubit r;\ncreg c[3];\nreset q;\n{calls(8, gates, qubits, ['θ', 'b'])}"
        f"for int i in [0:1] {{ {calls(2, gates, ['q[i]', 'q[i+1]'], ['i', 'b'])} }}\n"
        f"box {{\n{calls(2, gates, qubits, ['k'])}}}\nh q;\nbarrier q, r;\n"
        "c[0] = measure q[0];\nh r; measure r -> c[1];\nmeasure q -> c;\n"
    )


def outcome(text):
    try:
        return _plain(read(text))
    except InputError:
        return None


def _plain(circuit):
    # NaN differs from itself, so the parameters are compared as text.
    return circuit._replace(parameters=repr([p._replace(values=()) for p in circuit.parameters]))


def reference_outcome(text, monkeypatch):
    def decline(*_):
        raise fast_lane.Declined

    with monkeypatch.context() as patch:
        patch.setattr(fast_lane, "_simple", decline)
        patch.setattr(fast_lane, "_block_head", decline)
        patch.setattr(shortcut.Shortcut, "run", lambda _, offset: offset)
        return outcome(text)


def damaged(rng, text):
    tokens = re.findall(r"\w+|\W", text)
    at = rng.randrange(12, len(tokens))
    tokens[at : at + rng.randrange(2)] = rng.choices(tokens, k=rng.randrange(2))
    return "".join(tokens)


@pytest.mark.parametrize("seed", range(40))
def test_fast_lane_equals_reference_parser(seed, monkeypatch):
    rng = random.Random(seed)
    program = random_program(rng)
    assert outcome(program) or "/" in program or "**" in program
    for text in (program, damaged(rng, program), damaged(rng, program)):
        assert outcome(text) == reference_outcome(text, monkeypatch)


@pytest.mark.parametrize("seed", range(15))
def test_definitions_and_modifiers_give_qiskits_state(seed):
    rng = random.Random(seed)
    body = [call(rng, GATES, ["x", "y"], lambda: f"{rng.random():.3f}*a") for _ in range(3)]
    # Qiskit takes no power of a gate whose angle is still a symbol.
    body = [line.replace("*a", "") if "pow" in line else line for line in body]
    gates, qubits = [*GATES, *[("g", 1, 2)] * 4], [f"q[{i}]" for i in range(4)]
    calls = [call(rng, gates, qubits, lambda: f"{rng.uniform(-4, 4):.3f}") for _ in range(6)]
    calls += [f"ctrl @ pow(0.25) @ {gate} q[0], q[1];" for gate in ("x", "s", "ry(2.5)")]
    text = f"{HEAD}gate g(a) x, y {{ {' '.join(body)} }} qubit[4] q; h q; {' '.join(calls)}"
    expected = Statevector(qasm3.loads(text)).data
    assert abs(np.vdot(expected, state_of(read(text), range(4)))) == pytest.approx(1)


def test_exports_give_their_frameworks_energies(shared_cases):
    checked = 0
    for case in shared_cases("exports.jsonl"):
        for probe in (case.get("probe") or [])[:1]:
            circuit = read(case["qasm"], probe["params"])
            layout = case["spec"].get("layout", range(circuit.width))
            terms = [
                (
                    float(weight),
                    {layout[int(q)]: p for p, q in re.findall(r"([XYZ])\(?(\d+)", word)},
                )
                for weight, word in re.findall(
                    r"(-?[\d.]+(?:e-?\d+)?) \* ([^+*]*)", case["spec"]["hamiltonian"]
                )
            ]
            qubits = {q for gate in circuit.gates for q in gate.qubits}
            qubits = sorted(qubits.union(*(letters for _, letters in terms)))
            if len(qubits) <= 10:
                state = state_of(circuit, qubits)
                energy = sum(w * np.vdot(state, times(p, qubits, state)).real for w, p in terms)
                tolerance = 1e-2 if circuit.precision.digits <= 4 and circuit.bound else 1e-6
                assert energy == pytest.approx(probe["energy"], abs=tolerance), case["id"]
                checked += 1
    assert checked > 80
