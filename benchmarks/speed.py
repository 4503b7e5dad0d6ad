"""Times metamorphq beside the paper's method, pyqasm and bare imports.

    python benchmarks/speed.py [CASE...] [--data FOLDER] [--json FILE]

It prints Markdown. Run it on a quiet machine. docs/benchmarks.md describes the method.
"""

import argparse
import compileall
import json
import os
import platform
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import Timing, WrongExitError
from workloads import CASES, METAMORPHQ, NEED_DATA, Bench, Row

import metamorphq_ci


def seconds_text(timing: Timing) -> str:
    digits = f"{timing.seconds:.3g}" if timing.seconds < 1000 else f"{timing.seconds:,.0f}"
    return f"{'over ' * (timing.megabytes is None)}{digits} s"


def memory_text(timing: Timing) -> str:
    return "stopped" if timing.megabytes is None else f"{timing.megabytes:,.0f} MB"


def comparison(name: str, ours: Timing, theirs: Timing) -> str:
    ratio = theirs.seconds / ours.seconds
    gain = f"{ratio:,.0f}x faster" if ratio >= 10 else f"{ratio:.1f}x faster"
    verdict = (
        "over " * (theirs.megabytes is None) + gain if ratio >= 1 else f"{1 / ratio:.2f}x its time"
    )
    return f"{name}: {seconds_text(theirs)}, {memory_text(theirs)} (**{verdict}**)"


def highlights(exports: list[Row]) -> list[Row]:
    """Of the many exports, the table shows these. The JSON has them all."""
    compared = sorted(
        (row for row in exports if row.peers),
        key=lambda row: row.timing.seconds / row.peers["pyqasm"].seconds,
    )
    chosen = {f"slowest of {len(exports)}": max(exports, key=lambda row: row.timing.seconds)}
    if compared:
        chosen[f"median ratio of the {len(compared)} that pyqasm reads"] = compared[
            len(compared) // 2
        ]
        chosen["worst ratio"] = compared[-1]
    return [row._replace(input=f"{row.input} ({why})") for why, row in chosen.items()]


def as_markdown(results: dict[str, list[Row]]) -> str:
    lines = ["| Input | Interface | Time | Peak memory | Against |", "|---|---|--:|--:|---|"]
    for case, rows in results.items():
        for label, interface, ours, peers, _ in highlights(rows) if case == "exports" else rows:
            against = "<br>".join(comparison(name, ours, theirs) for name, theirs in peers.items())
            cells = (label, interface, seconds_text(ours), memory_text(ours), against)
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def as_json(row: Row) -> dict[str, Any]:
    peers = {name: timing._asdict() for name, timing in row.peers.items()}
    return row._asdict() | {"timing": row.timing._asdict(), "peers": peers}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    parser.add_argument("--data", type=Path, help="the folder of agentq.jsonl and exports.jsonl")
    parser.add_argument("--runs", type=int, default=7, help="fewer where a command is slow")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pyqasm", type=Path, default=METAMORPHQ.with_name("pyqasm"))
    parser.add_argument("--json", type=Path, help="also write every figure here")
    options = parser.parse_args()
    possible = [name for name in CASES if options.data or name not in NEED_DATA]
    for name in options.cases:
        if name not in possible:
            parser.error(f"{name} needs --data" if name in CASES else f"there is no case {name}")
    options.cases = options.cases or possible
    return options


def main() -> int:
    options = read_options()
    compileall.compile_dir(Path(metamorphq_ci.__file__).parent, quiet=1)
    results: dict[str, list[Row]] = {}
    failed = False
    for name in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            pyqasm = options.pyqasm.absolute()
            bench = Bench(Path(folder).resolve(), options.runs, options.seed, options.data, pyqasm)
            bench.git("init", "--quiet")
            try:
                for row in CASES[name](bench):
                    results.setdefault(name, []).append(row)
                    print(row.input, row.interface, seconds_text(row.timing), file=sys.stderr)
            except WrongExitError as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                failed = True

    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    machine = f"{system}, Python {platform.python_version()}"
    if options.json:
        cases = {name: list(map(as_json, rows)) for name, rows in results.items()}
        options.json.write_text(json.dumps({"machine": machine, "cases": cases}), encoding="utf-8")
    print(f"{machine}\n\n{as_markdown(results)}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
