import re
from pathlib import Path

import pytest
from scratch_repository import Scratch

from metamorphq_ci.model.limits import Limits
from metamorphq_ci.model.project import Project
from metamorphq_ci.model.site import InputError, Site
from metamorphq_ci.readers.globs import covers, read_glob
from metamorphq_ci.readers.settings import load_settings


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    return Scratch(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("name", "header"), [("metamorphq.toml", ""), ("pyproject.toml", "[tool.metamorphq]")]
)
def test_both_files_hold_the_same_settings(scratch, name, header):
    body = 'select = ["L1"]\nignore = ["L2"]\nstrict = true\nlimits.module-seconds = 0.5'
    scratch.write({name: f"\ufeff{header}\n{body}"})
    settings = load_settings([])
    limits = Limits(module_seconds=0.5)
    assert settings.project == Project(scratch.root, limits, ("L1",), ("L2",), True)
    assert settings.sites["ignore"] == Site(str(scratch.root / name), 3)


def test_a_pyproject_without_settings_is_passed_over_even_if_broken(scratch):
    scratch.write(
        {
            "metamorphq.toml": "strict = true",
            "a/pyproject.toml": "project.dependencies = ['metamorphq-ci']",
            "a/b/pyproject.toml": "[",
        }
    )
    assert load_settings([Path("a/b")]).project.strict


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("\nexlude = []", 3, "did you mean `exclude`?"),
        ("ansatz = 'qaoa'", 2, "unknown setting `ansatz`"),
        ("exclude = 'broken'", 2, "a list of strings"),
        ("exclude = ['../x']", 2, "matches nothing"),
        ("exclude = ['old\\circuits']", 2, "must have `/`"),
        ("exclude = ['[z-a]']", 2, "bad character range"),
        ("strict = 1", 2, "true or false"),
        ("limits = 3", 2, "must be a table"),
        ("[tool.metamorphq.limits]\nfile_megabytes = 1", 3, "did you mean `file-megabytes`?"),
        ("limits = { qubits = 1.5 }", 2, "positive whole number"),
        ("limits.gates = true", 2, "positive whole number"),
        ("limits.module-seconds = nan", 2, "positive number"),
        ("[tool.metamorphq.claims]\nfiles = 'a'", 2, "double brackets"),
        ("[[tool.metamorphq.claims]]\nfiles = 'a'\n[[tool.metamorphq.claims]]", 4, "need `files`"),
    ],
)
def test_bad_settings_are_refused_at_their_line(scratch, text, line, cause):
    scratch.write({"pyproject.toml": f"[tool.metamorphq]\n{text}"})
    with pytest.raises(InputError, match=re.escape(cause)) as caught:
        load_settings([])
    assert caught.value.site.line == line


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"metamorphq.toml": "", "pyproject.toml": "[tool.metamorphq]"}, "one of the two"),
        ({"pyproject.toml": "[tool.metamorphq-ci]"}, "is called [tool.metamorphq]"),
        ({"metamorphq.toml": "[tool.metamorphq]"}, "unknown setting `tool`"),
    ],
)
def test_misplaced_settings_are_never_dropped_in_silence(scratch, files, cause):
    scratch.write(files)
    with pytest.raises(InputError, match=re.escape(cause)):
        load_settings([])


def test_the_root(scratch, monkeypatch):
    scratch.write({"repo/.git": "", "repo/a/x.qasm": "", "loose/b/x.qasm": "", "loose/c/y": ""})

    def root(*names):
        found = load_settings([scratch.root / name for name in names]).project.root
        return found.relative_to(scratch.root).as_posix()

    assert root("repo/a/x.qasm") == "repo"
    assert root("loose/b/x.qasm") == "."
    monkeypatch.chdir("repo/a")
    assert root() == "repo"
    assert root("loose/b/x.qasm", "loose/c") == "loose"
    assert root("repo/a", "typo.qasm") == "repo"


def test_inner_settings_win_key_by_key_within_the_root(scratch):
    outer = "strict = true\nignore = ['L1']\nlimits = {qubits = 5, gates = 7}"
    inner = "ignore = []\nlimits.gates = 9"
    scratch.write({"metamorphq.toml": outer, "sub/metamorphq.toml": inner, "repo/.git": ""})
    expected = Project(scratch.root, Limits(qubits=5, gates=9), strict=True)
    assert load_settings([Path("sub")]).project == expected
    assert load_settings([]).of(scratch.root / "sub/a.qasm").project == expected
    assert not load_settings([Path("repo")]).project.strict


@pytest.mark.parametrize("start", [".", "sub"])
def test_later_and_inner_claims_win_wherever_the_check_starts(scratch, start):
    scratch.write(
        {
            "metamorphq.toml": "[[claims]]\nfiles = '*.qasm'\nlayers = 1\nansatz = 'hea'\n"
            "hamiltonian = 'Z0'\n[[claims]]\nfiles = ['x', 'sub/']\nlayers = 2",
            "sub/metamorphq.toml": "[[claims]]\nfiles = '/a.qasm'\nhamiltonian-file = 'h.txt'\n"
            "[[claims]]\nfiles = 'b.qasm'\nlayers = 3",
        }
    )
    claims = load_settings([Path(start)]).claims_for(scratch.root / "sub/a.qasm")
    assert claims.values == {"layers": 2, "ansatz": "hea", "hamiltonian-file": "h.txt"}
    assert claims.sites["layers"] == Site(str(scratch.root / "metamorphq.toml"), 8)
    assert claims.sites["hamiltonian-file"] == Site(str(scratch.root / "sub/metamorphq.toml"), 3)


def test_a_broken_inner_file_fails_only_its_own_circuits(scratch):
    scratch.write({"sub/metamorphq.toml": "["})
    settings = load_settings([])
    assert settings.claims_for(scratch.root / "a.qasm").values == {}
    with pytest.raises(InputError, match="not valid TOML"):
        settings.claims_for(scratch.root / "sub/a.qasm")


def test_globs_match_what_git_ignores(scratch):
    names = ["a.py", "b.py", "-.py", "x/a.py", "x/y/a.py", "y/x/b.py", "xy/a.py", "z/x", "[.py"]
    scratch.write(dict.fromkeys(names, ""))
    scratch.git("init")
    patterns = "a.py /a.py x x/ /x x/* x/** **/x/*.py x/**/a.py x*/ ?.py [!a].py [a-b].py [-a].py"
    for pattern in [*patterns.split(), "*", "**", "x/*.py", "x**", "\\[.py", "*/a.py"]:
        ignored = scratch.git("ls-files", "--others", "--ignored", "--exclude", pattern).stdout
        matched = [name for name in names if covers((read_glob(pattern),), name)]
        assert sorted(matched) == ignored.split(), pattern


def test_globs_can_make_exceptions_and_ignore_the_case_of_qasm():
    globs = tuple(map(read_glob, ["./old/", "!old/keep*.qasm"]))
    assert covers(globs, "old/a.qasm")
    assert not covers(globs, "old/keep.QASM")
