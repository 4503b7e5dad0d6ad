import gzip
import json
import random
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from metamorphq_ci.model.report import (
    Change,
    ChangeKind,
    CircuitResult,
    Evidence,
    Finding,
    Level,
    Outcome,
    Report,
    RuleInfo,
    Status,
    TermGraph,
    Verdict,
)
from metamorphq_ci.model.site import Site
from metamorphq_ci.reports import FORMATS, render
from metamorphq_ci.reports.mermaid import mermaid

ROOT = Path(__file__).parent
RULES = (
    RuleInfo("L2", "parity", "The energy is even.", "E(-t) = E(t)."),
    RuleInfo("L7", "cost-layer", "Cost layers follow H.", "Each is exp(-i g H)."),
)
HOLDS = Outcome(Verdict.HOLDS, "proved")
ODD_TEXT = "\x1b[31m\r::error::a\n##[error]b \u202e\x00\udcff <i>&| ``` [c](1) {0} 5% @me"


def at(name, *position):
    return Site(str(ROOT / name), *position)


def circuit(name="a.qasm", *findings, **fields):
    verdict = Outcome(Verdict.VIOLATED, "wrong", findings) if findings else HOLDS
    outcomes = {"L2": HOLDS, "L7": verdict}
    result = CircuitResult(str(ROOT / name), Status.CHECKED, True, outcomes, findings)
    return result._replace(**fields)


def report_of(*results, **fields):
    return Report(str(ROOT), results, RULES, **fields)


FAULT = Finding(
    "the angle is halved",
    at("a.qasm", 14, 1, 17),
    "expected 1.5 * gamma",
    (
        Evidence("Z1 Z2 has coefficient 0.75", at("a.metamorphq.toml", 3)),
        Evidence("E is odd", rule="L2"),
    ),
    rule="L7",
    excerpt="rz(0.75 * gamma) q[2];",
    graph=TermGraph((((0, 1), 0.5), ((1, 2), 0.75)), (1, 2)),
)
FAULTY = circuit("a.qasm", FAULT)
UNDECIDED = circuit("wide.qasm", outcomes={"L2": HOLDS, "L7": Outcome(Verdict.UNDECIDED, "wide")})
NOT_CHECKED = CircuitResult(str(ROOT / "t.qasm"), Status.NOT_CHECKED, False, {}, reason="a reset")
NO_SPEC = circuit("bare.qasm", has_spec=False)
IDLE = circuit("idle.qasm", outcomes={"L7": Outcome(Verdict.NOT_APPLICABLE, "no `ansatz`")})
UNREADABLE = CircuitResult(
    str(ROOT / "bad.qasm"),
    Status.UNREADABLE,
    False,
    {},
    (Finding("unknown gate", at("bad.qasm", 2), rule="input"),),
)
MIXED = report_of(FAULTY, UNDECIDED, NOT_CHECKED, NO_SPEC, IDLE, UNREADABLE)


@pytest.fixture(autouse=True)
def in_root(monkeypatch):
    monkeypatch.chdir(ROOT)


def sarif_run(report):
    return json.loads(render("sarif", report))["runs"][0]


def junit_cases(report):
    return {
        (case.get("classname"), case.get("name")): [child.tag for child in case]
        for case in ElementTree.fromstring(render("junit", report)).iter("testcase")
    }


def odd_report():
    site = at(f"{ODD_TEXT}.qasm", 1, 3, 9)
    evidence = (Evidence(ODD_TEXT, site._replace(caller=site, inside=ODD_TEXT)),)
    finding = Finding(ODD_TEXT, site, ODD_TEXT, evidence, rule="L7", excerpt=ODD_TEXT)
    return report_of(
        circuit("::warning::.qasm", finding, variant=ODD_TEXT),
        NOT_CHECKED._replace(reason=ODD_TEXT),
        UNDECIDED._replace(outcomes={"L7": Outcome(Verdict.UNDECIDED, ODD_TEXT)}),
        base=ODD_TEXT,
        changes=(Change(site.path, ChangeKind.CHANGED, ODD_TEXT, site),),
    )


def crowd(warnings, errors, message="wrong"):
    levels = [Level.WARNING] * warnings + [Level.ERROR] * errors
    findings = (
        FAULT._replace(message=message, site=at(f"{index}.qasm"), level=level)
        for index, level in enumerate(levels)
    )
    return report_of(*(circuit(finding.site.path, finding) for finding in findings))


def test_text_shows_the_fault_at_its_line():
    assert render("text", report_of(FAULTY)) == (
        "error[L7 cost-layer]: the angle is halved\n"
        "  --> a.qasm:14:1\n"
        "14 | rz(0.75 * gamma) q[2];\n"
        "   | ^^^^^^^^^^^^^^^^ expected 1.5 * gamma\n"
        "   = Z1 Z2 has coefficient 0.75 (a.metamorphq.toml:3)\n"
        "   = also trips L2 parity: E is odd\n"
        "\n"
        "Blocked: 1 circuit, 1 error, 0 warnings, 0 not checked\n"
        "Verdicts: 1 held, 1 violated, 0 not applicable, 0 undecided, 0 ignored\n"
    )


@pytest.mark.parametrize(
    ("before", "cells"),
    [("\t", 4), ("量子 ", 5), ("e\u0301 ", 2), ("\x1b", 4), ("##[", 4), ("x" * 9000, 33)],
    ids=["tab", "wide", "combining", "escape", "command", "long"],
)
def test_the_underline_stands_below_its_span(before, cells):
    site = at("a.qasm", 1, len(before) + 1, len(before) + 3)
    finding = FAULT._replace(site=site, label="", excerpt=f"{before}rz{' q' * 500}")
    excerpt, underline = render("text", report_of(circuit("a.qasm", finding))).splitlines()[2:4]
    assert underline == f"  | {' ' * cells}^^"
    assert "rz q" in excerpt
    assert len(excerpt) < 140


def test_a_finding_elsewhere_names_its_call_and_its_circuit():
    site = at("gates.inc", 2)._replace(caller=at("a.py", 9), inside="layer")
    text = render("text", report_of(circuit("a.py", FAULT._replace(site=site), variant="p=2")))
    assert "= inside `layer`, called here (a.py:9)\n" in text
    assert "= while checking a.py [p=2]\n" in text


def test_only_the_terminal_is_relative_to_the_working_directory(monkeypatch):
    monkeypatch.chdir(ROOT.parent)
    assert "--> tests/a.qasm:14:1" in render("text", report_of(FAULTY))
    assert render("github", report_of(FAULTY)).startswith("::error file=a.qasm,line=14,")


def test_text_lists_every_gap():
    lines = render("text", MIXED).splitlines()
    assert "error[input]: unknown gate" in lines
    assert "undecided[L7 cost-layer]: wide.qasm: wide" in lines
    assert "not checked: t.qasm: a reset" in lines
    assert "no rule held: idle.qasm" in lines
    assert "metamorphq init" in lines[lines.index("no spec: bare.qasm") + 1]


@pytest.mark.parametrize("results", [(), (UNDECIDED,), (NOT_CHECKED,), (NO_SPEC,), (IDLE,)])
@pytest.mark.parametrize(("format", "green"), [("text", "\x1b[1;32m"), ("markdown", "## ✅")])
def test_a_gap_never_looks_green(results, format, green):
    assert green in render(format, report_of(circuit()), colour=True)
    assert green not in render(format, report_of(*results), colour=True)


def test_verbose_adds_notes_and_verdicts():
    report = report_of(circuit("a.qasm", FAULT._replace(level=Level.NOTE), ignored=("L9",)))
    assert render("text", report).count("\n") == 2
    verbose = render("text", report, verbose=True)
    assert "note[L7 cost-layer]" in verbose
    assert re.search(r"L2 parity +holds +proved\n.*\n +L9 +ignored\n", verbose)


def test_thousands_of_files_stay_compact():
    report = report_of(*(circuit(f"{n}.qasm", has_spec=n % 2 == 0) for n in range(2000)))
    text = render("text", report)
    assert text.count("\n") < 30
    assert "and 980 more" in text


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_changes_are_shown_where_there_is_a_base(format):
    change = Change(FAULTY.path, ChangeKind.RETRAINED, "energy -1 to -2")
    assert "energy -1 to -2" in render(format, report_of(circuit(), base="m", changes=(change,)))
    assert "o circuit changed" in render(format, report_of(circuit(), base="m"))
    assert "a" * 13 not in render(format, report_of(circuit(), base="a" * 40))
    assert "changed" not in render(format, report_of(circuit()))


@pytest.mark.parametrize("format", FORMATS)
def test_users_text_stays_text(format):
    lines = render(format, odd_report(), verbose=True).removesuffix("\n").split("\n")
    assert all(line.isprintable() and "##[" not in line for line in lines)
    commands = [line for line in lines if line.lstrip().startswith("::")]
    # An error, two notices, and the pair that stops and resumes commands.
    assert len(commands) == (5 if format == "github" else 0)


def test_json_holds_everything():
    document = json.loads(render("json", MIXED))
    assert (document["exit_code"], document["conclusion"]) == (2, "failed")
    assert list(document["counts"].values()) == [6, 2, 0, 4, 1, 1, 1, 0, 1, 1, 1, 1]
    first = document["circuits"][0]
    assert first["verdicts"]["L2"] == {"verdict": "holds", "reason": "proved"}
    assert first["findings"][0]["evidence"][0]["location"]["path"] == "a.metamorphq.toml"
    assert json.loads(render("json", odd_report()))["changes"][0]["detail"] == ODD_TEXT


def test_every_json_field_is_documented():
    keys = set()
    for report in (MIXED, odd_report()):
        json.loads(render("json", report), object_hook=keys.update)
    manual = (ROOT.parent / "docs" / "reports.md").read_text(encoding="utf-8")
    assert {key for key in keys if f"`{key}`" not in manual} <= {"L2", "L7"}


@pytest.mark.parametrize("report", [report_of(), MIXED, MIXED._replace(strict=True), odd_report()])
def test_sarif_validates(report, shared_data):
    schema = json.loads((shared_data / "sarif-schema-2.1.0.json").read_bytes())
    document = json.loads(render("sarif", report))
    jsonschema.validate(document, schema)
    run = document["runs"][0]
    rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert {result["ruleId"] for result in run["results"]} <= rules


def test_sarif_gaps_are_notes_until_they_block():
    def levels(report):
        return {result["ruleId"]: result["level"] for result in sarif_run(report)["results"]}

    errors = {"L7": "error", "input": "error"}
    assert levels(MIXED) == errors | {"undecided": "note", "not-checked": "note"}
    gaps = dict.fromkeys(("undecided", "not-checked", "no-spec"), "warning")
    assert levels(MIXED._replace(strict=True)) == errors | gaps


def test_sarif_locations_and_links():
    finding = FAULT._replace(message="{0} [x](1)", site=at("é #.qasm", 14, 1))
    (result,) = sarif_run(report_of(circuit("é #.qasm", finding)))["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "%C3%A9%20%23.qasm"},
        "region": {"startLine": 14, "startColumn": 1, "endLine": 14, "endColumn": 23},
    }
    assert result["message"]["text"].startswith("{{0}} [x] (1)\n")
    assert "[a.metamorphq.toml:3](1)" in result["message"]["text"]
    assert [location["id"] for location in result["relatedLocations"]] == [1]


def test_sarif_keeps_errors_when_there_is_no_room():
    run = sarif_run(crowd(warnings=5000, errors=3))
    assert [result["level"] for result in run["results"]] == ["error"] * 3 + ["warning"] * 4997
    (notice,) = run["invocations"][0]["toolExecutionNotifications"]
    assert "3 warnings" in notice["message"]["text"]


def test_long_messages_stay_within_githubs_sizes():
    noise = "".join(map(chr, random.Random(0).choices(range(0x4E00, 0x9000), k=3000)))
    report = crowd(warnings=4999, errors=1, message=noise)
    sarif = render("sarif", report)
    assert len(gzip.compress(sarif.encode(), 1)) < 10_000_000
    assert "Left out" in sarif
    summary = render("markdown", report)
    assert len(summary.encode()) < 2**20
    assert summary.index("Left out") < summary.index("❌ **L7") < summary.index("⚠️ **L7")
    assert "4,900 more rows" in summary


def test_annotations_put_errors_and_changed_circuits_first():
    changes = (Change(str(ROOT / "29.qasm"), ChangeKind.CHANGED, ""),)
    lines = render("github", crowd(15, 15)._replace(base="m", changes=changes)).splitlines()
    kinds = [line.split()[0] for line in lines[:21]]
    assert kinds == ["::error"] * 10 + ["::warning"] * 10 + ["::notice"]
    assert "file=29.qasm," in lines[0]
    assert "5 errors, 5 warnings" in lines[20]
    assert lines[21] == f"::stop-commands::{lines[-1].strip(':')}"


def test_annotations_escape_their_separators():
    finding = Finding("5%0A", at("a,b.qasm", 2, 3, 5), "c", rule="L7")
    assert render("github", report_of(circuit("a,b.qasm", finding))).startswith(
        "::error file=a%2Cb.qasm,line=2,endLine=2,col=3,endColumn=5,title=L7 cost-layer"
        "::5%250A%0A= c\n"
    )


@pytest.mark.parametrize(("strict", "gap"), [(False, "skipped"), (True, "failure")])
def test_junit_passes_only_what_holds(strict, gap):
    cases = junit_cases(MIXED._replace(strict=strict))
    assert cases["a.qasm", "L7 cost-layer"] == ["failure"]
    assert cases["bad.qasm", "input"] == ["error"]
    assert cases["idle.qasm", "L7 cost-layer"] == ["skipped"]
    assert cases["wide.qasm", "L2 parity"] == []
    assert cases["wide.qasm", "L7 cost-layer"] == [gap]
    assert cases["t.qasm", "not-checked"] == cases["bare.qasm", "no-spec"] == [gap]


def test_junit_tells_variants_apart():
    assert len(junit_cases(report_of(circuit(variant="p=1"), circuit(variant="p=2")))) == 4
    assert len(junit_cases(odd_report())) == 4


def test_summary_has_the_matrix_the_excerpt_and_the_graph():
    summary = render("markdown", MIXED)
    assert "| <code>a.qasm</code> | ✅ | ❌ |" in summary
    assert "| <code>wide.qasm</code> | ✅ | ❓ |" in summary
    assert "14 | rz(0.75 * gamma) q[2];" in summary
    assert f"```mermaid\n{mermaid(FAULT.graph)}\n```" in summary


def test_summary_lets_no_markup_through():
    summary = render("markdown", odd_report())
    prose = re.sub(r"(?ms)^````text\n.*?^````$", "", summary)
    assert prose != summary
    assert not re.search(r"<i>|```|\[c\]|@me|&\|", prose)


@pytest.mark.parametrize(
    ("faulty", "marked"),
    [
        ((2, 1), ['q1 ---|"0.75 ✗"| q2', "linkStyle 0 "]),
        ((0,), ['q0(("q0<br>-1 ✗"))', "style q0 "]),
        ((0, 1, 2), ['t0["2 ✗<br>3 qubits"]', "linkStyle 2 "]),
        ((0, 5), ['q0 ---|"not in H ✗"| q5', "linkStyle 0 "]),
    ],
)
def test_the_graph_marks_the_faulty_term(faulty, marked):
    terms = (((), 3.0), ((0,), -1.0), ((0, 1), 0.5), ((1, 2), 0.75), ((0, 1, 2), 2.0))
    graph = mermaid(TermGraph(terms, faulty))
    assert all(part in graph for part in marked)
    assert graph.count("✗") == 1


def test_the_text_report_imports_no_other_format():
    script = (
        "import sys; from metamorphq_ci.reports import Report, render;"
        "render('text', Report('.', (), ()));"
        "sys.exit(any(name.endswith(('json', 'xml', 'hashlib')) for name in sys.modules))"
    )
    assert subprocess.call([sys.executable, "-S", "-c", script], cwd=ROOT.parent) == 0
