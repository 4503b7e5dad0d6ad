import os
import subprocess
from pathlib import Path

import pytest
from scratch_repository import Scratch
from support import checked

from metamorphq_ci import check
from metamorphq_ci.discovery import find_circuits, sidecar_of
from metamorphq_ci.readers.settings import load_settings

BUILDER = "def build_circuit(): ...\n"
CLAIMS = "METAMORPHQ = {'layers': 1}\ndef biuld_circuit(): ..."
PROJECT = {
    "metamorphq.toml": "exclude = ['broken/']\n"
    "[[claims]]\nfiles = 'qasm/b.qasm'\nhamiltonian-file = 'data/shared.txt'",
    "pkg/pyproject.toml": "[project]",
    "qasm/a.qasm": 'include "lib/outer.inc";',
    "qasm/a.metamorphq.toml": "hamiltonian-file = '../data/h.txt'",
    "qasm/b.qasm": '// hamiltonian-file = "h.txt"\ninclude "gates.qasm";',
    "qasm/gates.qasm": "",
    "qasm/h.txt": "",
    "qasm/lib/outer.inc": 'include "inner.inc";',
    "qasm/lib/inner.inc": 'include "outer.inc";',
    "broken/c.qasm": 'include "../qasm/lib/inner.inc";',
    "data/h.txt": "",
    "data/shared.txt": "",
    "data/graph é.json": "",
    "pkg/__init__.py": "",
    "pkg/vqe.py": f"import math\nfrom . import layers\n{BUILDER}",
    "pkg/layers.py": "from lib.graphs import load",
    "src/lib/__init__.py": "",
    "src/lib/graphs.py": "open(f'{DATA}/graph é.json')",
    "src/lib/math.py": "",
    "variant.py": "from pkg.vqe import build_circuit",
    "README.md": "",
}
PYTHON = ["pkg/vqe.py", "variant.py"]
ALL = ["pkg/vqe.py", "qasm/a.qasm", "qasm/b.qasm", "qasm/gates.qasm", "variant.py"]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    return Scratch(tmp_path, monkeypatch)


@pytest.fixture(params=["git", "plain"])
def folder(request, scratch):
    if request.param == "git":
        scratch.git("init")
    return scratch


@pytest.fixture
def repository(scratch):
    scratch.write(PROJECT)
    scratch.commit_all()
    return scratch


def find(*names, changed=False):
    paths = [Path(name) for name in names]
    settings = load_settings(paths)
    found = find_circuits(paths, settings, changed=changed)
    return [path.relative_to(settings.project.root).as_posix() for path in found]


def test_a_scan_finds_circuits_and_nothing_else(folder):
    found = {
        "a b/é.QASM": "",
        "builder.py": BUILDER,
        "claimed.py": "",
        "keep.gen.qasm": "",
        "renamed.metamorphq.toml": "",
        "unparsable.py": "def build_circuit(:",
        "written.qasm": "",
    }
    others = {
        ".gitignore": "# generated\n*.gen.qasm\n!keep*\nbuild/\n",
        "a b/.gitignore": "/local.qasm",
        "a b/local.qasm": "",
        "x.gen.qasm": "",
        "build/keep.qasm": "",
        "env/pyvenv.cfg": "",
        "env/lib/x.qasm": "",
        "caller.py": "lib.build_circuit()",
        "claimed.metamorphq.toml": "",
        "written.metamorphq.toml": "",
        "written.py": "",
    }
    folder.write(found | others)
    assert find() == find(".", "a b", "builder.py") == list(found)
    assert find("a b") == ["a b/é.QASM"]


@pytest.mark.parametrize(
    ("use", "is_shared"),
    [
        ("from lab.claims import METAMORPHQ as BASE", True),
        ("from .claims import *", True),
        ("from lab import claims\nMETAMORPHQ = claims.METAMORPHQ", True),
        ("from lab.claims import biuld_circuit", False),
        ("", False),
    ],
)
def test_claims_with_no_builder_are_found_unless_a_module_imports_them(folder, use, is_shared):
    folder.write(
        {
            "lab/claims.py": CLAIMS,
            "lab/user.py": f"{use}\n{BUILDER}",
        }
    )
    for found in (find(), find("lab/claims.py"), find("lab/claims.py", changed=True)):
        assert ("lab/claims.py" in found) is not is_shared


def test_claims_with_no_builder_are_an_error_at_their_line(folder):
    folder.write({"a.py": f"open('ran', 'w')\n{CLAIMS}"})
    code, circuits = checked(folder.root)
    (finding,) = circuits["a"]["findings"]
    assert (code, finding["rule"], finding["location"]["line"]) == (2, "input", 2)
    assert not os.path.exists("ran")


def test_a_large_repository_gives_tracked_untracked_and_force_added_modules(scratch):
    scratch.write({f"lib/m{number}.py": "x = 1" for number in range(320)})
    scratch.write(
        {"tracked.py": BUILDER, "forced.py": BUILDER, "gone.qasm": "", "stray.py": CLAIMS}
    )
    scratch.commit_all()
    scratch.write({".gitignore": "forced.py", "new.py": BUILDER, "lib/m0.py": BUILDER})
    os.remove("gone.qasm")
    assert find() == ["forced.py", "lib/m0.py", "new.py", "stray.py", "tracked.py"]


@pytest.mark.parametrize("pattern", ["old", "old/", "old/*", "old/**"])
@pytest.mark.parametrize("how", ["exclude", "ignore"])
def test_what_is_named_is_checked_unless_it_merely_changed(folder, pattern, how):
    hiding = {"metamorphq.toml": f"exclude = ['{pattern}']"}
    folder.write(hiding if how == "exclude" else {".gitignore": pattern})
    folder.write({"old/a.qasm": "", "old/deep/b.qasm": ""})
    assert find() == find("old/a.qasm", changed=True) == []
    assert find("old/a.qasm") == ["old/a.qasm"]
    assert find("old") == ["old/a.qasm", "old/deep/b.qasm"]
    assert find("old/deep") == ["old/deep/b.qasm"]


def test_exclusions_hold_within_a_named_folder_and_from_above_a_sub_project(folder):
    folder.write(
        {
            "metamorphq.toml": "exclude = ['*.draft.qasm']",
            "sub/pyproject.toml": "tool.metamorphq.exclude = ['/broken']",
            "sub/a.qasm": "",
            "sub/a.draft.qasm": "",
            "sub/broken/b.qasm": "",
        }
    )
    changed = find("sub/a.qasm", "sub/a.draft.qasm", "sub/broken/b.qasm", changed=True)
    assert find() == find("sub") == changed == ["sub/a.qasm"]


@pytest.mark.parametrize("changed", [False, True])
def test_a_file_selects_the_circuits_that_use_it(repository, changed):
    users = {
        "qasm/a.metamorphq.toml": ["qasm/a.qasm"],
        "data/h.txt": ["qasm/a.qasm"],
        "qasm/h.txt": ["qasm/b.qasm"],
        "data/shared.txt": ["qasm/b.qasm"],
        "qasm/lib/inner.inc": ["qasm/a.qasm"],
        "pkg/__init__.py": PYTHON,
        "pkg/layers.py": PYTHON,
        "src/lib/__init__.py": PYTHON,
        "src/lib/graphs.py": PYTHON,
        "data/graph é.json": PYTHON,
        "metamorphq.toml": ALL,
        "src/lib/math.py": [],
        "pkg/pyproject.toml": [],
        "README.md": [],
    }
    assert {name: find(name, changed=changed) for name in users} == users


def test_a_changed_circuit_selects_those_that_import_or_include_it(repository):
    assert find("pkg/vqe.py", changed=True) == PYTHON
    assert find("qasm/gates.qasm", changed=True) == ["qasm/b.qasm", "qasm/gates.qasm"]
    assert find(changed=True) == []


def test_naming_a_circuit_starts_no_process_and_lists_no_folder(repository, monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    monkeypatch.delattr(os, "scandir")
    assert find("qasm/gates.qasm", "pkg/vqe.py") == ["pkg/vqe.py", "qasm/gates.qasm"]


@pytest.mark.parametrize(
    ("deleted", "expected"),
    [
        ("data/h.txt", ["qasm/a.qasm"]),
        ("src/lib/graphs.py", PYTHON),
        ("qasm/a.metamorphq.toml", ["qasm/a.qasm"]),
        ("qasm/a.qasm", ["qasm/a.metamorphq.toml"]),
        ("qasm/b.qasm", []),
        ("metamorphq.toml", ["broken/c.qasm", *ALL]),
    ],
)
def test_a_staged_deletion_is_a_change(repository, deleted, expected):
    repository.git("rm", deleted)
    assert find(changed=True) == expected


def test_a_renamed_circuit_leaves_its_sidecar_to_be_reported(repository):
    repository.git("mv", "qasm/a.qasm", "qasm/new.qasm")
    assert find("qasm/new.qasm", changed=True) == ["qasm/a.metamorphq.toml", "qasm/new.qasm"]


def test_before_a_push_the_deletions_are_those_of_its_commits(repository, monkeypatch):
    os.remove("data/h.txt")
    repository.commit_all()
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~1")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    assert find(changed=True) == ["qasm/a.qasm"]


def test_a_hooks_variables_do_not_misplace_a_scan_of_a_subfolder(repository, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(repository.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    repository.write({".gitignore": "*.gen.qasm", "pkg/x.gen.qasm": ""})
    assert find("pkg") == ["pkg/vqe.py"]


def test_a_repository_is_scanned_where_git_is_missing(repository, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert find() == ALL


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_a_link_keeps_its_name_and_follows_its_target(folder):
    folder.write({"v2/a.qasm": ""})
    os.symlink("v2/a.qasm", "latest.qasm")
    os.symlink("..", "v2/loop")
    assert find() == find("v2/a.qasm", changed=True) == ["latest.qasm", "v2/a.qasm"]


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_a_link_out_of_the_repository_is_not_searched(repository, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "other.qasm").touch()
    os.symlink(elsewhere, "mount")
    assert find("mount", changed=True) == []
    assert "outside the repository" in str(check("mount"))


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_a_spec_or_data_file_that_is_a_link_follows_its_target(folder):
    targets = {"a.metamorphq.toml": "spec.toml", "h.txt": "v2.txt", "g.json": "v2.json"}
    folder.write({"a.qasm": "", "b.py": f"open('g.json')\n{BUILDER}", "v2.txt": "", "v2.json": ""})
    folder.write({"spec.toml": "hamiltonian-file = 'h.txt'"})
    for link, target in targets.items():
        os.symlink(target, link)
    found = [find(target, changed=True) for target in targets.values()]
    assert found == [["a.qasm"], ["a.qasm"], ["b.py"]]


@pytest.mark.parametrize(
    "name", ["f'data/graph_{n}.json'", "'graph_%d.json' % n", "glob('*.json')", "stem + '.json'"]
)
def test_a_computed_name_stands_for_the_files_that_fit_it(folder, name):
    folder.write({"a.py": f"{name}\n{BUILDER}", "data/graph_3.json": "", "data/graph_3.txt": ""})
    assert find("data/graph_3.json", changed=True) == ["a.py"]
    assert find("data/graph_3.txt", changed=True) == []


def test_sidecar_of():
    assert sidecar_of(Path("a/p1.5.QASM")) == Path("a/p1.5.metamorphq.toml")
