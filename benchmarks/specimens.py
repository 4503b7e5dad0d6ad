"""The experiment's circuits: each instance and its mutants, as text that every method can read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from instances import Instance, call, program, read_records

from metamorphq_ci.loading import Failure, Places, load_qasm
from metamorphq_ci.model.circuit import Circuit
from metamorphq_ci.model.hamiltonian import Hamiltonian, pauli_text
from metamorphq_ci.model.project import Claims, Project
from metamorphq_ci.model.site import Site
from metamorphq_ci.model.spec import Case
from metamorphq_ci.mutation.operators import mutants_of
from metamorphq_ci.mutation.scoring import is_equivalent
from metamorphq_ci.physics.equivalence import Energy
from metamorphq_ci.rules.phrases import angle_text
from metamorphq_ci.rules.subject import Subject

PROJECT = Project(Path.cwd())


class Specimen(NamedTuple):
    instance: str
    operator: str | None  # None for the correct circuit
    qasm: str
    spec: dict[str, Any]


def read_specimens(path: Path) -> list[Specimen]:
    return [Specimen(*map(record.get, Specimen._fields)) for record in read_records(path)]


def load(name: str, qasm: str, spec: dict[str, Any]) -> Case:
    path = PROJECT.root / f"{name}.qasm"
    claims = Claims(spec, dict.fromkeys(spec, Site(str(path))))
    case = load_qasm(qasm, path, Places(Claims({}, {}), (claims,)), PROJECT)
    if isinstance(case, Failure):
        raise case.error
    return case


def specimens_of(instance: Instance, seed: int) -> Iterator[Specimen]:
    """As in the paper, each angle is a parameter of its own and each operator is applied once."""
    subject = Subject(load(*instance), PROJECT.limits)
    facts = {key: value for key, value in instance.spec.items() if key != "angles"}
    if facts.get("ansatz") == "qaoa":
        facts["multi-angle"] = True

    def specimen(operator: str | None, circuit: Circuit, hamiltonian: Hamiltonian) -> Specimen:
        terms = (f"{c!r} * {pauli_text(pauli)}" for pauli, c in hamiltonian.terms.items())
        spec = facts | {"hamiltonian": " + ".join(terms).replace(" * I", "")}
        return Specimen(instance.id, operator, _with_inputs(circuit), spec)

    yield specimen(None, subject.circuit, subject.spec.hamiltonian)
    original = Energy(subject.circuit, subject.terms)
    for mutant in mutants_of(subject, seed, 1):
        if not is_equivalent(mutant, original, subject):
            yield specimen(mutant.operator, mutant.function, mutant.case.spec.hamiltonian)


def _with_inputs(circuit: Circuit) -> str:
    inputs = [each._replace(name=f"t{index}") for index, each in enumerate(circuit.parameters)]
    calls = (
        call(name, qubits, *(angle_text(angle, inputs) for angle in angles))
        for name, qubits, angles, _ in circuit.gates
    )
    return program(circuit.width, calls, (each.name for each in inputs))
