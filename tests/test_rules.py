"""Each rule fires on its fault, and is silent on the correct twin."""

import random
import re
from math import pi

import pytest
from support import check, findings, is_silent, program, told, violated

from metamorphq_ci.rules.registry import LAWS

RING = "0.5 * Z0 Z1 + 0.75 * Z1 Z2 + 1.25 * Z2 Z3 - 0.4 * Z0 Z3 + 0.3 * Z0 - 0.6 * Z2"
COST = (
    "rzz(1.0 * g) q[0], q[1]; rzz(1.5 * g) q[1], q[2]; rzz(2.5 * g) q[2], q[3];"
    "rzz(-0.8 * g) q[0], q[3]; rz(0.6 * g) q[0]; rz(-1.2 * g) q[2];"
)
MIXER = "".join(f"rx(2 * b) q[{qubit}];" for qubit in range(4))
PLUS = "".join(f"h q[{qubit}];" for qubit in range(4))
SECOND = (COST + MIXER).replace(" g)", " g2)").replace(" b)", " b2)")
QAOA = {"ansatz": "qaoa", "hamiltonian": RING}


def qaoa(body=PLUS + COST + MIXER + SECOND):
    return program(4, body, " ".join(sorted(set(re.findall(r"\b[gb]2?\b", body)))))


def bound(text, digits=12, **values):
    """The same circuit with numbers for its parameters."""
    values = {"g": 0.83, "b": 0.31, "g2": -1.9, "b2": 0.57} | values
    text = re.sub(r"input float \w+; ", "", text)
    return re.sub(
        r"\((\S+) \* (\w+)\)", lambda m: f"({float(m[1]) * values[m[2]]:.{digits}f})", text
    )


@pytest.mark.parametrize("info", LAWS, ids=lambda info: info.id)
def test_the_manuals_example_fails_and_its_repair_passes(info):
    faulty, diff = re.findall(r"```(?:qasm|diff)\n(.*?)```", info.manual, re.DOTALL)
    old, new = ("".join(re.findall(rf"^\{sign}(.*\n)", diff, re.MULTILINE)) for sign in "-+")
    assert info.id in violated(check(faulty))
    repaired = check(faulty.replace(old, new))
    assert repaired.outcomes[info.id].verdict == "holds"
    assert is_silent(repaired)


# Each is (rule, old, new, the line to blame, a phrase of the finding).
QAOA_FAULTS = {
    "half an angle": ("L7", "1.5 * g)", "0.75 * g)", 7, "half of what"),
    "flipped sign": ("L7", "-0.8 * g)", "0.8 * g)", 9, "opposite sign"),
    "dropped edge": ("L7", "rzz(2.5 * g2) q[2], q[3];", "", None, "Z2 Z3 is missing"),
    "dropped field": ("L7", "rz(0.6 * g) q[0];", "", None, "Z0 is missing from cost layer 1"),
    "invented edge": ("L7", "g) q[0], q[3]", "g) q[1], q[3]", 9, "Z1 Z3, which is no term"),
    "other layer's angle": ("L7", "1.5 * g2)", "1.5 * g)", 17, "the angle on Z1 Z2"),
    "wrong mixer axis": ("L8", "rx(2 * b) q[1]", "ry(2 * b) q[1]", 13, "Y1"),
    "wrong mixer angle": ("L8", "rx(2 * b) q[1]", "rx(1 * b) q[1]", 13, "half of what"),
    "dropped mixer": ("L8", "rx(2 * b) q[1];", "", None, "X1 is missing"),
    "dropped last mixer": ("L8", "rx(2 * b2) q[3];", "", None, "X3 is missing"),
    "mixer too early": (
        "L8",
        "rz(-1.2 * g) q[2];" + MIXER,
        MIXER + "rz(-1.2 * g) q[2];",
        None,
        "step",
    ),
    "mixer before cost": ("L8", COST + MIXER + SECOND, MIXER + COST, None, "no mixer follows"),
    "no Hadamards": ("L3", PLUS, "", None, "Hadamards are missing"),
    "X for H": ("L3", "h q[2]", "x q[2]", 4, "qubit 2 is not in |+>"),
    "stray CNOT": ("L7", "rz(0.6 * g2) q[0];", "rz(0.6 * g2) q[0]; cx q[1], q[2];", 21, "partner"),
}


@pytest.mark.parametrize("form", ["symbolic", "bound"])
@pytest.mark.parametrize("fault", QAOA_FAULTS)
def test_one_qaoa_fault_is_one_finding(fault, form):
    rule, old, new, line, phrase = QAOA_FAULTS[fault]
    text = qaoa((PLUS + COST + MIXER + SECOND).replace(old, new))
    result = check(bound(text) if form == "bound" else text, **QAOA, angles="variational")
    (finding,) = findings(result, "error")
    assert (finding.rule, finding.site.line) == (rule, line or finding.site.line)
    assert phrase in told(finding)
    assert not findings(result, "warning")


def test_the_expected_angle_is_given_as_the_gate_writes_it():
    text = qaoa().replace("rzz(1.5 * g) q[1], q[2]", "x q[1]; rzz(-0.75 * g) q[1], q[2]; x q[1]")
    assert findings(check(text, **QAOA), "error")[0].label == "expected -1.5 * g"


def wrapped(text):
    return re.sub(r"\((\S+)\)", lambda m: f"({float(m[1]) % (4 * pi):.10f})", text)


CORRECT_QAOA = {
    "plain": qaoa(),
    "negated cost layer": qaoa().replace("* g)", "* -g)"),
    "scaled cost layer": qaoa().replace("* g2)", "* g2 / 7)"),
    "negated mixer": qaoa().replace("2 * b", "-2 * b"),
    "leading mixer": qaoa(PLUS + MIXER + SECOND),
    "split term": qaoa().replace("rz(0.6 * g) q[0]", "rz(0.2 * g) q[0]; rz(0.4 * g) q[0]"),
    "ladder": qaoa().replace("rzz(1.0 * g) q[0], q[1]", "cx q[0], q[1]; rz(g) q[1]; cx q[0], q[1]"),
    "hand-rounded Hadamard": qaoa().replace("h q[1]", "ry(1.57) q[1]"),
    "ancilla": qaoa()
    .replace("qubit[4]", "qubit[5]")
    .replace("rz(0.6 * g) q[0]", "cx q[0], q[4]; rz(0.6 * g) q[4]; cx q[0], q[4]"),
    "rounded": bound(qaoa(), 4),
    "wrapped": wrapped(bound(qaoa(), g=5.9, g2=-7.3)),
    "untrained": bound(qaoa(), g=0, b=0),
}


@pytest.mark.parametrize("name", CORRECT_QAOA)
def test_conventions_are_not_faults(name):
    result = check(CORRECT_QAOA[name], **QAOA, angles="variational")
    assert [result.outcomes[rule].verdict for rule in ("L3", "L7", "L8")] == ["holds"] * 3
    assert not findings(result, "error")
    assert is_silent(check(CORRECT_QAOA[name], hamiltonian=RING)) or name == "leading mixer"


def test_a_qubit_with_no_cost_term_and_terms_of_weight_zero_are_allowed():
    text = qaoa(PLUS + "rzz(1 * g) q[0], q[1];" + MIXER + "rzz(1 * g2) q[0], q[1]; rx(2 * b2) q")
    assert is_silent(check(text, ansatz="qaoa", hamiltonian="Z0 Z1 + 0 * Z2 Z3", layers=2))


def test_multi_angle_asks_only_for_presence():
    text = qaoa().replace("1.5 * g)", "0.1 * g2)")
    assert "L7" in violated(check(text, **QAOA))
    assert not violated(check(text, **QAOA, multi_angle=True))
    dropped = text.replace("rz(0.6 * g) q[0];", "")
    assert "L7" in violated(check(dropped, **QAOA, multi_angle=True))


def test_layout_keeps_the_hamiltonian_as_written():
    routed = qaoa() + "swap q[0], q[1];"
    assert "L7" in violated(check(routed, **QAOA))
    assert is_silent(check(routed, **QAOA, layout=[1, 0, 2, 3]))


def test_xy_mixer():
    pairs = "xy(b) q[0], q[1]; rxx(b) q[1], q[2]; ryy(b) q[1], q[2]; xy(b) q[2], q[3]"
    text, spec = qaoa("x q[1];" + COST + pairs), QAOA | {"mixer": "xy", "particles": 1}
    assert check(text, **spec).outcomes["L8"].verdict == "holds"
    for old, new in [
        ("ryy(b) q[1], q[2]", "ryy(2 * b) q[1], q[2]"),
        ("xy(b) q[2], q[3]", "rx(b) q[3]"),
    ]:
        assert violated(check(text.replace(old, new), **spec)) >= {"L8", "L9"}


def test_a_warm_start_is_a_custom_mixer():
    text = qaoa("ry(0.7) q;" + COST + "ry(-0.7) q; rz(-2 * b) q; ry(0.7) q")
    assert is_silent(check(text, **QAOA, mixer="custom"))
    assert violated(check(text.replace("1.5 * g", "1.4 * g"), **QAOA, mixer="custom")) == {"L7"}


def test_a_finding_that_rests_on_a_guess_is_a_warning_that_names_the_key():
    text = bound(qaoa().replace("1.5 * g)", "0.75 * g)"))
    result = check(text, **QAOA)
    assert not findings(result, "error")
    assert "angles" in told(findings(result, "warning")[0])
    assert check(text, **QAOA, angles="fixed").outcomes["L7"].verdict == "not applicable"


def test_a_trained_quarter_turn_is_a_parameter_where_the_spec_says_so():
    definition = "gate rzz(t) a, b { cx a, b; rz(t) b; cx a, b; }\n"
    text = bound(qaoa(), 15, g=pi / 2).replace("\n", "\n" + definition, 1)
    assert is_silent(check(text, **QAOA, angles="variational"))


NEAR_MISSES = ["half an angle", "dropped edge", "invented edge", "dropped mixer", "X for H"]


@pytest.mark.parametrize("spec", [{}, {"hamiltonian": RING}])
@pytest.mark.parametrize("fault", NEAR_MISSES)
def test_a_near_miss_is_a_warning_until_the_ansatz_is_called_custom(fault, spec):
    _, old, new, _, _ = QAOA_FAULTS[fault]
    text = qaoa((PLUS + COST + MIXER + SECOND).replace(old, new))
    result = check(text, **spec)
    assert not findings(result, "error")
    assert findings(result, "warning")[0].rule in ("L3", "L7", "L8")
    assert {f.rule for f in check(text, **spec, ansatz="custom").findings} <= {"L12"}


def test_an_angle_that_is_not_affine_is_never_proved():
    text = qaoa(PLUS + COST + MIXER).replace("* g)", "* sin(g))")
    verdicts = {rule: outcome.verdict for rule, outcome in check(text, **QAOA).outcomes.items()}
    assert (verdicts["L2"], verdicts["L3"], verdicts["L7"]) == ("undecided", "holds", "undecided")
    assert "L7" in violated(check(text.replace("1.5 *", "1.4 *"), **QAOA))


HEA = "ry(a) q[0]; ry(b) q[1]; ry(c) q[2]; ry(d) q[3]; cz q[0], q[1]; cz q[1], q[2]; cz q[2], q[3];"
HEA_SPEC = {"ansatz": "hea", "layers": 1, "couplings": "linear", "entanglers": 3}


@pytest.mark.parametrize(
    ("old", "new", "line", "phrase"),
    [
        ("cz q[1], q[2]", "cz q[1], q[3]", 7, "joins qubits 1 and 3"),
        ("cz q[2], q[3]", "cz q[2], q[3]; cx q[2], q[3]", 9, "4 multi-qubit gates, not 3"),
        ("ry(c) q[2]", "ry(c) q[1]", 4, "qubit 1 gets 2 y rotations"),
        ("ry(d) q[3]", "ry(d) q[3]; measure q[3]", 9, "after it was measured"),
    ],
)
def test_structure(old, new, line, phrase):
    assert is_silent(check(program(4, HEA, "a b c d"), **HEA_SPEC))
    (finding,) = findings(check(program(4, HEA.replace(old, new), "a b c d"), **HEA_SPEC), "error")
    assert (finding.rule, finding.site.line) == ("L1", line)
    assert phrase in finding.message


def test_uneven_layers_warn_but_a_brickworks_ends_do_not():
    inner = "ry(e) q[1]; ry(f) q[2];"
    assert is_silent(check(program(4, HEA + inner, "a b c d e f"), ansatz="hea"))
    uneven = program(4, HEA + "ry(e) q[1];", "a b c d e")
    assert [f.rule for f in findings(check(uneven, ansatz="hea"), "warning")] == ["L1"]


def test_an_axis_counts_as_written_not_as_defined():
    text = program(2, "rxx(a) q[0], q[1]", "a").replace(
        "\n", "\ngate rxx(t) a, b { h a; h b; cx a, b; rz(t) b; cx a, b; h a; h b; }\n", 1
    )
    assert check(text, rotations=["x"], entanglers=2).outcomes["L1"].verdict == "holds"


def test_two_unrelated_faults_are_two_findings():
    text = qaoa().replace("1.5 * g)", "0.75 * g)").replace("rx(2 * b2) q[3]", "rx(b2) q[3]")
    assert [f.rule for f in findings(check(text, **QAOA), "error")] == ["L7", "L8"]


def test_a_faulty_gate_does_not_switch_off_its_rule():
    spec = {"hamiltonian": "Z0 + X0", "rotations": ["x", "z"]}
    assert violated(check(program(1, "ry(a) q", "a"), **spec)) == {"L1", "L2", "L5"}


def test_a_wide_circuit_that_is_odd_only_away_from_step_0_has_a_witness():
    names = [f"t{index}" for index in range(120)]
    turns = [f"rx({name}) q[{index % 40}];" for index, name in enumerate(names)]
    ladder = "".join(f"cx q[{q}], q[{q + 1}];" for q in range(39))
    body = "".join("".join(turns[start : start + 40]) + ladder for start in (0, 40, 80))
    spec = {"rotations": ["x", "z"], "hamiltonian": " + ".join(f"Z{q}" for q in range(40))}
    right = program(40, body, " ".join(names))
    assert check(right, **spec).outcomes["L2"].verdict == "holds"
    assert violated(check(right.replace("rx(t60)", "ry(t60)"), **spec)) >= {"L2"}


def test_parity_needs_real_fixed_gates_and_a_real_hamiltonian():
    for body, terms in [("rx(a) q; s q", "X0"), ("rx(a) q", "Y0")]:
        result = check(program(1, body, "a"), hamiltonian=terms, rotations=["x"])
        assert result.outcomes["L2"].verdict == "not applicable"


@pytest.mark.parametrize(
    ("terms", "claim", "verdict"),
    [
        ("0.123456789 * Z0", -0.123456789, "holds"),
        ("0.123456789 * Z0", -0.1235, "holds"),
        ("0.123456789 * Z0", -0.1236, "violated"),
        ("0.123 * Z0", -0.123456789, "holds"),
        ("0.5 * Z0", -0.52, "violated"),
    ],
)
def test_the_tolerance_follows_the_digits(terms, claim, verdict):
    result = check(program(1, "x q"), hamiltonian=terms, ground_energy=claim)
    assert result.outcomes["L6"].verdict == verdict


def test_ground_state_names_the_convention_that_was_mixed_up():
    def finding(bits):
        return check(program(3, "x q"), hamiltonian="Z0 - Z1 - Z2", ground_state=bits).findings

    assert not finding("100")
    assert "reversed" in told(finding("001")[0])
    assert "inverted" in told(finding("011")[0])


def test_a_wide_hamiltonian_is_solved_refuted_or_left_undecided():
    def verdict(edges, claim):
        terms = " + ".join(f"Z{a} Z{b}" for a, b in edges)
        return (
            check(program(101, "x q"), hamiltonian=terms, ground_energy=claim)
            .outcomes["L6"]
            .verdict
        )

    ring = [(q, (q + 1) % 101) for q in range(101)]
    assert (verdict(ring, -99.0), verdict(ring, -101.0)) == ("holds", "violated")
    clique = [(a, b) for a in range(30) for b in range(a)]
    assert [verdict(clique, claim) for claim in (-15.0, -10.0, -500.0)] == [
        "undecided",
        "violated",
        "violated",
    ]


def test_conservation_is_proved_at_any_width():
    hops = "".join(f"rxx(a) q[{q}], q[{q + 1}]; ryy(a) q[{q}], q[{q + 1}];" for q in range(99))
    text = program(100, "x q[0]; x q[50];" + hops, "a")
    assert check(text, particles=2).outcomes["L9"].verdict == "holds"
    assert check(text, particles=3).outcomes["L9"].verdict == "violated"


def test_spin_symmetries_and_the_hamiltonians_own_conservation():
    text = program(4, "x q[0]; x q[1]; xy(a) q[0], q[2]; rz(a) q[3]", "a")
    assert is_silent(check(text, spin=0, spin_order="interleaved", symmetries=["Z0 Z2"]))
    assert violated(check(text, spin=0, spin_order="blocked")) == {"L9"}
    assert violated(check(text, symmetries=["Z0 Z1"])) == {"L9"}
    result = check(text, particles=2, hamiltonian="X0 X2 + 0.5 * Y0 Y2 + Z1 Z3")
    assert "Hamiltonian does not conserve" in result.outcomes["L9"].reason


def test_a_bound_file_conserves_at_its_written_angles():
    text = program(2, "x q[0]; rxx(0.7123) q[0], q[1]; ryy(0.7123) q[0], q[1]; x q[0]; x q[0]")
    assert is_silent(check(text, particles=1, angles="variational"))
    leaky = text.replace("x q[0];", "", 1).replace("ryy(0.7123)", "ryy(0.72)")
    assert "L9" in violated(check(leaky, particles=0))


def test_an_energy_below_the_ground_energy_needs_no_parameters_to_be_refuted():
    result = check(program(1, "ry(a) q", "a"), hamiltonian="Z0", ground_energy=-1.0, energy=-1.5)
    assert violated(result) == {"L10"}


@pytest.mark.parametrize("spec", [{"ground_energy": -1.0}, {"hamiltonian": "Z0", "energy": 0.5}])
def test_a_claim_that_no_rule_can_reach_is_a_warning(spec):
    (warning,) = check(program(1, "ry(a) q", "a"), **spec).findings
    assert "is not checked" in warning.message


def test_objective_allows_a_positive_scale_and_an_offset_only():
    def outcome(terms, **spec):
        cut = "x0 + x1 - 2*x0*x1 + 3*(x1 + x2 - 2*x1*x2)"
        return check(program(3, "x q"), hamiltonian=terms, objective=cut, **spec).outcomes["L11"]

    assert outcome("7 + 2 * Z0 Z1 + 6 * Z1 Z2", sense="max").verdict == "holds"
    assert "sign is flipped" in told(outcome("2 * Z0 Z1 + 6 * Z1 Z2").findings[0])
    assert outcome("Z0 Z1 + Z1 Z2", sense="max").verdict == "violated"


@pytest.mark.parametrize(
    ("body", "phrase"),
    [
        ("ry(a) q[0]; cz q[0], q[1]; ry(b) q[1]", None),
        ("ry(a) q[0]; ry(a) q[1]", "b reaches no gate"),
        ("ry(a) q; ry(2 * b) q", "a and b act as one"),
        ("ry(a) q[0]; rx(b) q[0]", "no parameter moves qubit 1"),
        ("h q; rx(a) q; rzz(b) q[0], q[1]", "the energy is flat"),
    ],
)
def test_dead_parameters(body, phrase):
    result = check(program(2, body, "a b"), hamiltonian="Z0 Z1 + Z1")
    assert [
        phrase in finding.message for finding in result.findings if finding.level != "note"
    ] == ([True] if phrase else [])


def test_a_last_z_rotation_is_only_a_note():
    result = check(program(1, "ry(a) q; rz(b) q", "a b"), hamiltonian="Z0")
    assert [finding.level for finding in result.findings] == ["note"]


def chain(weights, angles, **spec):
    gates = "".join(f"rzz({angle}) q[{q}], q[{q + 1}];" for q, angle in enumerate(angles))
    terms = " + ".join(f"{weight} * Z{q} Z{q + 1}" for q, weight in enumerate(weights))
    text = program(len(weights) + 1, f"h q; {gates} rx(0.4) q")
    return check(text, ansatz="qaoa", angles="variational", hamiltonian=terms, **spec)


@pytest.mark.parametrize("scale", [0.003, 0.1, 2])
def test_rounded_weights_leave_no_room_for_a_flipped_sign(scale):
    rng = random.Random(0)
    for _ in range(30):
        weights = [round(scale * rng.uniform(0.05, 1), 4) for _ in range(4)]
        angles = [round(1.3 * weight / max(weights), 6) for weight in weights]
        assert chain(weights, angles).outcomes["L7"].verdict == "holds"
        angles[weights.index(max(weights))] *= -1
        assert chain(weights, angles).outcomes["L7"].verdict == "violated"


@pytest.mark.parametrize("period", [2 * pi, 4 * pi])
@pytest.mark.parametrize("start", [0, -0.5])
def test_heavy_weights_with_wrapped_angles_are_violated_only_by_a_fault(period, start):
    rng = random.Random(0)
    for _ in range(10):
        weights, rate = [rng.randint(500, 3000) for _ in range(7)], rng.uniform(1, 6)
        angles = [round((w * rate / period - start) % 1 + start, 9) * period for w in weights]
        assert chain(weights, angles).outcomes["L7"].verdict == "undecided"
        angles[rng.randrange(7)] += 0.7
        assert chain(weights, angles).outcomes["L7"].verdict == "violated"
    assert chain([2120, 2120, 2120], [5.0, 5.0, 2.5]).outcomes["L7"].verdict == "violated"


CORRECT_ODDITIES = {
    "six significant digits": (
        "h q; crz(35.8539) q[0], q[1]; rz(-17.927) q[1]; rx(2.91398) q",
        {"hamiltonian": "-3.0 * Z0 Z1 + 0 * Z2"},
    ),
    "a spare rz(0)": (
        "h q; rz(0.3) q[0]; rzz(0.3) q[0], q[1]; rx(0.4) q; rz(0) q[0]",
        {"hamiltonian": "Z0 + Z0 Z1", "layers": 1},
    ),
    "a W state before an XY mixer": (
        "x q[0]; cry(1.2) q[0], q[1]; cx q[1], q[0]; rzz(0.3) q[0], q[1]; xy(0.4) q[1], q[2]",
        {"hamiltonian": "Z0 Z1 + 0 * Z2", "mixer": "xy"},
    ),
    "a ramp that ends at 0": (
        "h q; rzz(0 * g) q[0], q[1]; rx(g) q; rzz(g) q[0], q[1]; rx(0 * g) q",
        {"hamiltonian": "Z0 Z1", "layers": 2},
    ),
    "one parameter for cost and custom mixer": (
        "h q; rzz(g) q[0], q[1]; rx(2 * g) q",
        {"hamiltonian": "Z0 Z1", "mixer": "custom"},
    ),
    "a Grover mixer around a W state": (
        "cry(1.2) q[0], q[1]; rzz(g) q[0], q[1]; cry(-1.2) q[0], q[1]; "
        "ctrl(2) @ p(b) q[0], q[1], q[2]; cry(1.2) q[0], q[1]",
        {"hamiltonian": "Z0 Z1 + 0 * Z2", "mixer": "custom"},
    ),
}


@pytest.mark.parametrize("name", CORRECT_ODDITIES)
def test_an_unusual_qaoa_gets_no_error(name):
    body, spec = CORRECT_ODDITIES[name]
    text = program(3, body, " ".join(sorted(set(re.findall(r"\b[gb]\b", body)))))
    assert not findings(check(text, ansatz="qaoa", angles="variational", **spec), "error")


def test_a_claim_that_no_gate_was_held_to_does_not_hold():
    result = check(program(1, "rx(0.3) q"), rotations=["y"], angles="fixed")
    assert result.outcomes["L1"].verdict == "undecided"
    (warning,) = check(program(1, "ry(a) q", "a"), ansatz="hea", mixer="xy").findings
    assert "`mixer` is not checked" in warning.message


def test_a_symmetry_keeps_the_value_of_the_claimed_start():
    spec = {"initial_state": "plus", "symmetries": ["X0 X1"], "angles": "fixed"}
    assert is_silent(check(program(2, "h q; rzz(0.3) q[0], q[1]"), **spec))
    assert violated(check(program(2, "h q; z q[0]; rzz(0.3) q[0], q[1]"), **spec)) == {"L9"}


def test_a_small_hamiltonian_is_not_lost_in_its_rounding():
    result = check(program(2, "x q"), hamiltonian="0.001 * Z0 Z1", objective="x0 + x1 - 2*x0*x1")
    assert violated(result) == {"L11"}
