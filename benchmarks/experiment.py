"""The paper's experiment: which method tells correct circuits from their mutants?

    python benchmarks/experiment.py [--instances FILE | --mutants FILE] [--json FILE]

It prints Markdown. docs/benchmarks.md describes the method.
"""

import argparse
import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random
from typing import Any

import click
from instances import generated, read_instances
from specimens import PROJECT, Specimen, load, read_specimens, specimens_of

from metamorphq_ci.authoring.proposals import propose
from metamorphq_ci.model.report import Level
from metamorphq_ci.mutation.operators import OPERATORS
from metamorphq_ci.mutation.remedies import rules_at
from metamorphq_ci.rules.judgement import judge
from metamorphq_ci.rules.registry import LAWS
from metamorphq_ci.rules.subject import Subject

LITERAL = "The paper's method, read literally"
COUNTING = "The paper's method, L1 as an entangler count"
CONVERGENCE = "Convergence testing"
FACTS = "metamorphq, the paper's facts"
INIT = "metamorphq, those facts and `init`"
BARE_INIT = "metamorphq, a Hamiltonian and `init`"
BARE = "metamorphq, only a Hamiltonian"
WARNINGS = ", warnings counted"

Family = list[Specimen]  # one instance: the correct circuit, then its mutants
Flags = dict[str, set[str]]  # for one specimen: the rules with which each method flags it


def product_flags(family: Family) -> list[Flags]:
    correct = family[0]

    def with_init(spec: dict[str, Any]) -> dict[str, Any]:
        claims = propose(Subject(load(correct.instance, correct.qasm, spec), PROJECT.limits)).claims
        return spec | {claim.key: claim.value for claim in claims}

    bare = {"hamiltonian": correct.spec["hamiltonian"]}
    specs = {
        FACTS: correct.spec,
        INIT: with_init(correct.spec),
        BARE_INIT: with_init(bare),
        BARE: bare,
    }
    flags: list[Flags] = [{} for _ in family]
    for method, spec in specs.items():
        known: Counter[str] = Counter()
        for specimen, own in zip(family, flags, strict=True):
            its_spec = spec | {"hamiltonian": specimen.spec["hamiltonian"]}
            case = load(specimen.instance, specimen.qasm, its_spec)
            result = judge(case, PROJECT.limits, [law.id for law in LAWS])
            own[method] = set(rules_at(Level.ERROR, result))
            warnings = Counter(rules_at(Level.WARNING, result))
            if method in (FACTS, BARE):
                own[method + WARNINGS] = own[method] | set(warnings - known)
            if specimen is correct:
                known = warnings  # a mutant counts only for a warning that is new
    return flags


def paper_flags(family: Family) -> list[Flags]:
    from baseline import breaks_structure, broken_invariants, read_qasm

    flags = []
    for specimen in family:
        problem = read_qasm(specimen.qasm, specimen.spec)
        broken = broken_invariants(problem)
        flags.append(
            {
                method: {*broken, *["L1"] * breaks_structure(problem, literal=method == LITERAL)}
                for method in (LITERAL, COUNTING)
            }
        )
    return flags


def convergence_flags(family: Family, seed: int) -> list[Flags]:
    from baseline import read_qasm
    from convergence import fails_to_converge

    failures = (fails_to_converge(read_qasm(each.qasm, each.spec), seed) for each in family)
    return [{CONVERGENCE: {"convergence"} if fails else set()} for fails in failures]


def figures_of(verdicts: list[tuple[str | None, set[str]]]) -> dict[str, Any]:
    """For one method, from each specimen's operator and the rules that flagged it."""

    def share(operators: Iterable[str | None]) -> float | None:
        flagged = [bool(rules) for operator, rules in verdicts if operator in operators]
        return sum(flagged) / len(flagged) if flagged else None

    score, false_positives = share(OPERATORS) or 0.0, share([None]) or 0.0
    unique = Counter(min(rules) for operator, rules in verdicts if operator and len(rules) == 1)
    return {
        "score": score,
        "false_positive_rate": false_positives,
        "youden_j": score - false_positives,
        "by_operator": {operator: share([operator]) for operator in OPERATORS},
        "unique_kills": dict(unique.most_common()),
    }


def section(title: str, families: list[Family], flags: dict[str, list[Flags]]) -> dict[str, Any]:
    by_method = defaultdict(list)
    for family in families:
        for specimen, own in zip(family, flags[family[0].instance], strict=True):
            for method, rules in own.items():
                by_method[method].append((specimen.operator, rules))
    return {
        "title": title,
        "instances": [family[0].instance for family in families],
        "mutants": sum(len(family) - 1 for family in families),
        "methods": {method: figures_of(verdicts) for method, verdicts in by_method.items()},
    }


def run(families: list[Family], options: argparse.Namespace) -> dict[str, Any]:
    """Each sample is the start of one shuffled list, and takes in the methods before it."""
    flags = {family[0].instance: [{} for _ in family] for family in families}

    def apply(label: str, method: Callable[[Family], list[Flags]], sample: list[Family]) -> None:
        with click.progressbar(sample, label=label, file=sys.stderr) as bar:
            for family in bar:
                for own, more in zip(flags[family[0].instance], method(family), strict=True):
                    own.update(more)

    apply("metamorphq", product_flags, families)
    sections = {"all": section("All instances", families, flags)}

    shuffled = Random(options.seed).sample(families, len(families))
    small = [f for f in shuffled if load("f", *f[0][2:]).circuit.width <= options.sample_qubits]
    bound = f"of at most {options.sample_qubits} qubits"
    if sample := small[: options.paper_sample]:
        apply("The paper's method", paper_flags, sample)
        sections["paper"] = section(f"A sample {bound}", sample, flags)
    if sample := sample[: options.convergence_sample]:
        apply(CONVERGENCE, lambda family: convergence_flags(family, options.seed), sample)
        for own in (own for family in sample for own in flags[family[0].instance]):
            for method in (COUNTING, FACTS):
                own[f"{method}, with convergence"] = own[method] | own[CONVERGENCE]
        sections["convergence"] = section(f"A smaller sample {bound}", sample, flags)
    return {"seed": options.seed, "sections": sections}


def as_markdown(figures: dict[str, Any]) -> str:
    lines = []
    for part in figures["sections"].values():
        lines += [
            f"### {part['title']}: {len(part['instances']):,} circuits, "
            f"{part['mutants']:,} mutants\n",
            "| Method | Score | False positives | J | Unique kills |\n|---|--:|--:|--:|---|",
        ]
        for method, row in part["methods"].items():
            unique = ", ".join(f"{rule} {kills}" for rule, kills in row["unique_kills"].items())
            lines.append(
                f"| {method} | {row['score']:.1%} | {row['false_positive_rate']:.1%} "
                f"| {row['youden_j']:.2f} | {unique} |"
            )
        lines.append("")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--instances", type=Path, help="JSON lines with id, qasm and spec")
    source.add_argument("--mutants", type=Path, help="the same with instance and operator")
    source.add_argument("--generate", type=int, default=200, help="how many instances to make")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--paper-sample", type=int, default=40, metavar="INSTANCES")
    parser.add_argument("--convergence-sample", type=int, default=16, metavar="INSTANCES")
    parser.add_argument("--sample-qubits", type=int, default=10, help="the samples' widest circuit")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    options = parser.parse_args()
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Lightning's threads do not pay at these widths

    if options.mutants:
        by_instance = defaultdict(list)
        for specimen in sorted(read_specimens(options.mutants), key=lambda s: bool(s.operator)):
            by_instance[specimen.instance].append(specimen)
        families = list(by_instance.values())
    else:
        path = options.instances
        instances = read_instances(path) if path else generated(options.generate, options.seed)
        families = [list(specimens_of(instance, options.seed)) for instance in instances]
    figures = run(families, options)
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1), encoding="utf-8")
    print(as_markdown(figures))


if __name__ == "__main__":
    main()
