"""Imports flow one way, start-up stays light, and generated pages match the code."""

import ast
import re
import runpy
import subprocess
import sys

import pytest
from support import ROOT

from metamorphq_ci.model.limits import Limits

PACKAGE = ROOT / "metamorphq_ci"
LOWER = {"model", "readers", "git", "discovery", "physics", "rules", "reports"}
MIDDLE = LOWER | {"loading", "readings", "batch", "checking"}
MAY_IMPORT = {
    "model": set(),
    "readers": {"model"},
    "discovery": {"model", "readers", "git"},
    "physics": {"model"},
    "rules": {"model", "physics"},
    "reports": {"model"},
    "authoring": MIDDLE,
    "mutation": MIDDLE | {"authoring"},
    "history": MIDDLE,
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_flow_one_way(layer):
    imported = {
        f"{node.module}.{alias.name}".split(".")[1]
        for path in (PACKAGE / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("metamorphq_ci")
        for alias in node.names
    }
    assert imported
    assert imported <= MAY_IMPORT[layer] | {layer, "__version__"}


def test_a_plain_qasm_file_imports_no_heavy_library():
    argv = [sys.executable, "-X", "importtime", "-m", "metamorphq_ci", "check", "maxcut.qasm"]
    done = subprocess.run(argv, cwd=ROOT / "example-repo/circuits", capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "click" in imported
    assert not imported & {"pennylane", "scipy", "openqasm3", "multiprocessing"}


def test_generated_pages_are_current():
    for path, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


def test_the_documented_limits_are_the_real_ones():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([a-z-]+)` \| ([\d,]+) \|", page, re.MULTILINE)
    documented = {key.replace("-", "_"): int(value.replace(",", "")) for key, value in rows}
    assert documented == Limits()._asdict()


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
