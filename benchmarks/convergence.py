"""Convergence testing: optimise the circuit, and flag it if it misses the ground energy."""

import numpy as np
import pennylane as qml
from baseline import GROUND_TOLERANCE, Problem, parametrised

STEPS = 400
LEARNING_RATE = 0.1
START_SPREAD = 0.1  # the gradient often vanishes at zero itself


def fails_to_converge(problem: Problem, seed: int) -> bool:
    """Each parametrised gate has an angle of its own."""
    gates = problem.gates_at(0.0)
    operations = [kind(*angles, wires=wires) for kind, angles, wires in gates]
    moving = parametrised(problem)
    origins = np.array([gates[index].angles[0] for index in moving])
    angled = [index for index, gate in enumerate(gates) for _ in gate.angles]
    trainable = [angled.index(index) for index in moving]
    measurements = [qml.expval(problem.hamiltonian)]

    def tape_at(angles: np.ndarray) -> qml.tape.QuantumScript:
        for index, angle in zip(moving, angles.tolist(), strict=True):
            operations[index] = gates[index].kind(angle, wires=gates[index].wires)
        return qml.tape.QuantumScript(operations, measurements, trainable_params=trainable)

    # The device's own adjoint gradient is a QNode's, without the cost of autograd.
    device = qml.device("lightning.qubit", wires=problem.width)
    adjoint = device.setup_execution_config(qml.devices.ExecutionConfig(gradient_method="adjoint"))
    adam = qml.AdamOptimizer(LEARNING_RATE)
    angles = origins + np.random.default_rng(seed).uniform(-START_SPREAD, START_SPREAD, len(moving))
    for _ in range(STEPS):
        gradient = np.ravel(device.compute_derivatives(tape_at(angles), adjoint))
        [angles] = adam.apply_grad([gradient], [qml.numpy.array(angles, requires_grad=True)])
    energy = device.execute(tape_at(angles))
    return bool(abs(energy - problem.spec["ground-energy"]) > GROUND_TOLERANCE)
