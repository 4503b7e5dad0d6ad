"""Builders that work on PyTorch's or JAX's arrays. Each is skipped without its library."""

from importlib.util import find_spec

import pytest
from test_python_modules import trace, write

from metamorphq_ci.model.angle import Affine

MODULE = """
import pennylane as qml
import {library}
METAMORPHQ = {{"layers": 1}}
@qml.qnode(qml.device("default.qubit"))
def node(params):
    angles = {angles}
    for wire in range(2):
        qml.RY(angles[wire, 0], wire)
        qml.RZ(angles[wire, 1], wire)
    return qml.expval(qml.Z(0))
build_circuit = {builder}
"""
CASES = {
    "torch": [
        ("torch.mul(params, 0.3)", "node"),
        ("0.3 * params.view(2, 2)", "lambda params: node(params).float()"),
        ("0.3 * torch.as_tensor(params, dtype=torch.float32)", "node"),
    ],
    "jax": [
        ("jax.numpy.multiply(params, 0.3)", "jax.jit(node)"),
        ("0.3 * jax.numpy.reshape(params, (2, 2))", "node"),
        ("params.at[:].multiply(0.3)", "node"),
    ],
}


@pytest.mark.parametrize("library", CASES)
def test_shapes_and_slopes_are_found(tmp_path, library):
    if not find_spec(library):
        pytest.skip(f"needs {library}")
    files = {
        f"m{index}.py": MODULE.format(library=library, angles=angles, builder=builder)
        for index, (angles, builder) in enumerate(CASES[library])
    }
    write(tmp_path, files)
    for traced in trace(tmp_path, *files):
        (build,) = traced.builds
        angles = [gate.angles[0] for gate in build.circuit.gates]
        assert angles == [Affine({index: 0.3}) for index in range(4)]
        assert build.hamiltonian.terms == {(0, 1): 1}
