import pickle
from pathlib import Path

import pytest

from metamorphq_ci.model.precision import Precision
from metamorphq_ci.model.site import InputError
from metamorphq_ci.readers.spec import validate
from metamorphq_ci.readers.toml import read_document, read_toml

PATH = Path("/spec.toml")
TEXT = """\
# energy = 1
hamiltonian = '''
energy = 2 [
'''
couplings = [  # ]
  [0, 1], ["]", "\\""],
]
"a.b = c" = { energy = 3 }
  energy = -1.1370
dotted . key = 1

[parameters]  # [x]
late = 1
[[claims]]
[[claims]]
files = 'x'
[claims.parameters]
beta = 2
"""


def test_each_top_level_key_has_its_line():
    claims = read_toml(TEXT, PATH, first_line=101)
    assert {key: site.line - 100 for key, site in claims.sites.items()} == {
        "hamiltonian": 2,
        "couplings": 5,
        "a.b = c": 8,
        "energy": 9,
        "dotted": 10,
        "parameters": 12,
        "claims": 14,
    }


def test_inner_keys_have_their_own_line_or_that_of_their_inline_table():
    document = read_document(TEXT, PATH)
    assert document.site("claims", 1, "files").line == 16
    assert document.site("claims", 1, "parameters", "beta").line == 18
    assert document.site("a.b = c", "energy").line == 8


def test_the_lines_of_a_long_string_count_from_its_key():
    assert read_toml(TEXT, PATH).values["hamiltonian"] == "\nenergy = 2 [\n"


def test_floats_keep_their_written_digits_across_processes():
    energy = pickle.loads(pickle.dumps(read_toml(TEXT, PATH).values["energy"]))
    assert (energy, energy.precision) == (-1.137, Precision(4, 5))


@pytest.mark.parametrize(
    ("text", "line"),
    [("a = 1\nb = qaoa\nc = 2", 6), ("a = 1\n\na = 2\n", 7), ("a = 1\nb = [\n", 6)],
)
def test_bad_toml_is_refused_at_its_line(text, line):
    with pytest.raises(InputError, match="not valid TOML") as caught:
        read_toml(text, PATH, first_line=5)
    assert caught.value.site.line == line


def test_a_character_that_only_looks_right_is_named():
    with pytest.raises(InputError, match=r"U\+00A0"):
        read_toml("a = 1\nenergy\N{NO-BREAK SPACE}= 2", PATH)


def test_an_integer_too_long_for_a_float_is_no_energy():
    with pytest.raises(InputError, match="must be a number"):
        validate(read_toml(f"energy = {10**400}", PATH))


def test_endless_nesting_is_refused():
    with pytest.raises(InputError):
        read_toml("a = " + "[" * 100_000, PATH)
