import pytest

from metamorphq_ci.readers.python.syntax import binds, claims_line, imported_modules


@pytest.mark.parametrize(
    "source",
    [
        "@qnode\ndef build(): '\\d'",
        "build = make()",
        "other, [*_, build] = pair",
        "build: object = 1",
        "from lib import build",
        "from lib import make as build",
        "try:\n    import x\nexcept ImportError:\n    with y:\n        def build(): ...",
        "if __name__ == '__main__':\n    pass\nelse:\n    build = 1",
        "def build(:",
    ],
)
def test_binds(source):
    assert binds(source, "build")


@pytest.mark.parametrize(
    "source",
    [
        "# build = 1\n'def build(): ...'",
        "class A:\n    def build(self): ...",
        "def f():\n    from lib import build",
        "lib.build = build()",
        "build: object",
        "from build import make\nfrom lib import build as other",
        "[build for build in builders]",
        'if __name__ == "__main__":\n    from lib import build',
        "def other(:",
    ],
)
def test_does_not_bind(source):
    assert not binds(source, "build")


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("\nMETAMORPHQ = {'layers': 1}\nP = METAMORPHQ['layers']", 2),
        ("METAMORPHQ: dict = BASE | dict(layers=1)", 1),
        ("METAMORPHQ = {'layers': 1} | BASE", 1),
        ("METAMORPHQ = shutil.which('metamorphq')", None),
        ("METAMORPHQ = {'layers': 1}\ncheck(circuit, **METAMORPHQ)", None),
        ("def f():\n    METAMORPHQ = {}", None),
        ("from lab import METAMORPHQ", None),
        ("METAMORPHQ = {'timeout': 60}", None),
        ("METAMORPHQ = {'layers': 1}\nprint(*METAMORPHQ.items())", None),
    ],
)
def test_claims_line(source, line):
    assert claims_line(f"{source}\ndef biuld_circuit(): ...") == line
    assert claims_line(source) is None


def test_imported_modules():
    source = """
import a.b as c, d  # import commented
from e import (f as g,  # (why)
    h,
)
from . import i; from ..j import *
def lazy():
    try: import k, \\
        l
    finally: importlib.import_module("m.n")
"""
    assert imported_modules(source) == {"a.b", "d", "e.f", "e.h", ".i", "..j.*", "k", "l", "m.n"}
