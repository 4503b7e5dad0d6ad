"""Draws the charts of docs/benchmarks.md from the benchmarks' JSON.

python benchmarks/charts.py [--experiment FILE] [--speed FILE] [--output FOLDER]
"""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib
from experiment import COUNTING, FACTS, INIT
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

GREY, LIGHT, DARK, ORANGE = "#8c8c8c", "#6baed6", "#08519c", "#d95f02"
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "font.size": 10,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "metamorphq",  # the same figures give the same file
}


def detection(axes: Axes, figures: dict[str, Any]) -> None:
    """On the paper's sample, where every method has seen the same mutants."""
    sample = figures["sections"]["paper"]
    for place, (method, colour) in enumerate({COUNTING: GREY, FACTS: LIGHT, INIT: DARK}.items()):
        row = sample["methods"][method]
        shares = row["by_operator"] | {"all": row["score"]}
        centres = [index + 0.27 * (place - 1) for index in range(len(shares))]
        heights = [100 * (share or 0) for share in shares.values()]
        bars = axes.bar(centres, heights, 0.25, color=colour, label=method.replace("`", ""))
        axes.bar_label(bars, fmt="%.0f", fontsize=8, padding=2)
    axes.set_xticks(range(len(shares)), list(shares))
    axes.set(ylabel="Mutants blocked (%)", ylim=(0, 108))
    axes.set_title(
        f"Detection by operator: {sample['mutants']} mutants of {len(sample['instances'])} circuits"
    )
    axes.figure.legend(loc="outside lower center", ncols=2, fontsize=9)


def time_against_qubits(axes: Axes, figures: dict[str, Any]) -> None:
    rows = [row for row in figures["cases"]["qubits"] if row["qubits"]]
    series = [
        ("baseline", "The paper's method", GREY),
        ("pyqasm", "pyqasm validate (checks no physics)", ORANGE),
        ("metamorphq", "metamorphq check", DARK),
    ]
    for name, label, colour in series:
        timings = {r["qubits"]: (r["peers"] | {"metamorphq": r["timing"]}).get(name) for r in rows}
        done = {width: t["seconds"] for width, t in timings.items() if t and t["megabytes"]}
        axes.plot(list(done), list(done.values()), "o-", color=colour, label=label, markersize=4)
        stopped = [(w, t["seconds"]) for w, t in timings.items() if t and w not in done]
        if done and stopped:
            last, first = max(done.items()), stopped[0]
            axes.plot(*zip(last, first, strict=True), ":^", color=colour, markevery=[1])
            above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
            axes.annotate("stopped", first, color=colour, **above)
    axes.set(xscale="log", yscale="log", xlabel="Qubits", ylabel="Seconds, whole process")
    axes.set_xticks([row["qubits"] for row in rows])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,g}")
        axis.set_minor_locator(NullLocator())
    axes.margins(y=0.15)
    axes.grid(axis="y", color="#e5e5e5")
    axes.set_title("Time against qubits: QAOA with p = 3 on a 3-regular graph")
    axes.figure.legend(loc="outside lower center", ncols=3, fontsize=9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--experiment", type=Path, help="what experiment.py --json wrote")
    parser.add_argument("--speed", type=Path, help="what speed.py --json wrote")
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "docs")
    options = parser.parse_args()
    matplotlib.rcParams.update(STYLE)
    for source, draw in ((options.experiment, detection), (options.speed, time_against_qubits)):
        if source:
            figure = Figure(figsize=(8.4, 4), layout="constrained")
            draw(figure.subplots(), json.loads(source.read_text(encoding="utf-8")))
            name = draw.__name__.replace("_", "-")
            figure.savefig(options.output / f"{name}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
