"""A column of flags makes limits of results, just as the signs > and < do."""

import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from prepared import make_dataset

import fewfit
from fewfit import InputError
from fewfit.data import as_raw
from fewfit.data.flag_signs import is_named_as_life
from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated
from fewfit.runtime import collecting_notes

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("few_trees")]


def lives(seed=0):
    """And the rows whose test was stopped."""
    rng = np.random.default_rng(seed)
    stress = rng.uniform(200, 400, 40).round()
    life = (1e6 * (stress / 250) ** -8 * rng.lognormal(0, 0.3, 40)).round()
    return pd.DataFrame({"stress": stress, "cycles": np.minimum(life, 1e6)}), life > 1e6


def amounts():
    rng = np.random.default_rng(0)
    depth = rng.uniform(0, 3, 40).round(2)
    lead = (np.exp(-depth) * rng.lognormal(0, 0.3, 40)).round(4)
    return pd.DataFrame({"depth": depth, "Pb": np.maximum(lead, 0.1)}), lead < 0.1


def doubted(frame, name, **stated):
    return [each for each in prepare(frame, Stated(**stated)).doubts if name in each.columns]


@pytest.mark.parametrize(
    ("limit", "exact", "given"),
    [
        (0, 1, {"note": 0}),
        (0.0, 1.0, "NOTE=0"),
        (True, False, {"note": 1}),
        ("TRUE", "FALSE", {"note": True}),
        ("Run-out", "Failed", ["note=runout"]),
        ("ND", "", "note=n.d."),
        ("<=", "=", "note=<="),
        ("", "crack", "note="),
        ("未断", "断裂", "note＝越出,未断"),
    ],
)
@pytest.mark.parametrize(("option", "sign"), [("censored", ">"), ("undetected", "<")])
def test_a_flag_is_read_as_a_typed_limit_is(tmp_path, limit, exact, given, option, sign):
    frame, stopped = lives()
    typed = make_dataset(frame.assign(cycles=np.where(stopped, sign, "") + frame["cycles"].astype(str)))
    frame["note"] = [limit if each else exact for each in stopped]
    frame.to_csv(tmp_path / "lives.csv", index=False)
    for source in (frame, tmp_path / "lives.csv"):
        data = make_dataset(source, **{option: given})
        assert (data.schema.names, data.schema.target) == (["stress"], "cycles")
        assert_array_equal(data.sides, typed.sides)


def test_a_sign_beside_blanks_is_not_filled_down(tmp_path):
    marks = np.where(np.arange(40) % 4, "", "<")
    amounts()[0].assign(remark=marks).to_csv(tmp_path / "lab.csv", index=False)
    assert_array_equal(
        make_dataset(tmp_path / "lab.csv", undetected="remark=<").sides[:, 0] < 0, marks == "<"
    )


@pytest.mark.parametrize(
    ("table", "name", "limit", "exact", "side"),
    [
        (lives, "status", 0, 1, 1),
        (lives, "status", 1, 0, 1),
        (lives, "status", 1, 2, 1),
        (lives, "cens", 0, 1, 1),
        (lives, "c", 1, 0, 1),
        (lives, "outcome", "CENSORED", "Failed", 1),
        (lives, "outcome", "intact", "broken", 1),
        (lives, "备注", "未断", "", 1),
        (amounts, "PbCen", True, False, -1),
        (amounts, "detected", "no", "yes", -1),
        (amounts, "lab", "<", "", -1),
        (amounts, "lab", "ND", "", -1),
        (amounts, "结果", "未检出", "检出", -1),
    ],
)
def test_a_column_of_flags_is_asked_about_and_assumed(table, name, limit, exact, side):
    frame, flagged = table()
    first, target = frame.columns
    frame[name] = [limit if each else exact for each in flagged]
    data = make_dataset(frame)
    assert (data.schema.names, data.schema.target) == ([first], target)
    assert_array_equal(data.sides[:, 0], side * flagged)
    (doubt,) = doubted(frame, name)
    for choice in doubt.choices:
        assert not doubted(frame, name, target=target, **choice.keywords)


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("coated", (0, 1)),
        ("peened", ("yes", "no")),
        ("direction", ("ND", "RD", "TD", "RD")),
        ("stroke", ("U", "D")),
        ("form", ("suspension", "solution")),
        ("Cd_ND", (0, 1)),
    ],
)
def test_a_factor_with_two_levels_is_no_flag(name, levels):
    frame = amounts()[0].assign(Cd=np.random.default_rng(1).random(40), **{name: (levels * 20)[:40]})
    data = make_dataset(frame, target="Pb")
    assert name in data.schema.names and data.sides is None


def test_a_setting_that_always_gives_nothing_is_no_flag():
    frame = amounts()[0].assign(catalyst=[0, 1] * 20)
    assert make_dataset(frame.assign(Pb=frame["Pb"] * frame["catalyst"]), target="Pb").sides is None


def test_a_second_column_of_the_same_flags_is_no_input():
    frame, low = amounts()
    frame = frame.assign(remark=np.where(low, "<", ""), ND=low.astype(int))
    found = prepare(frame, Stated(undetected="remark=<"))
    assert (found.dataset.schema.names, found.doubts) == (["depth"], [])


def test_a_flag_belongs_to_one_of_several_responses():
    frame, stopped = lives()
    frame = frame.assign(mass=np.random.default_rng(2).random(40), status=1 - stopped)
    both = {"target": ["mass", "cycles"]}
    for stated in ({}, {"censored": "status=0"}, {"censored": {"cycles=status": 0}}):
        assert_array_equal(make_dataset(frame, **both, **stated).sides, np.c_[0 * stopped, stopped])
    named = make_dataset(frame.rename(columns={"status": "mass flag"}), **both, censored="mass flag=0")
    assert_array_equal(named.sides, np.c_[stopped, 0 * stopped])
    with pytest.raises(InputError, match="Which response"):
        make_dataset(frame.assign(mass=frame["cycles"] / 60), **both, censored="status=0")


@pytest.mark.parametrize(
    ("stated", "reason"),
    [
        ({"censored": "status"}, "COL=VALUE"),
        ({"censored": "state=0"}, "no column “state”"),
        ({"censored": "status=runout"}, "never “runout”. It holds"),
        ({"censored": "status=0,1"}, "every value"),
        ({"censored": "status=0", "undetected": "status=0"}, "flagged by both"),
        ({"censored": "status=0", "inputs": ["status"]}, "named by both"),
        ({"censored": "status=0", "target": "status"}, "is the target"),
    ],
)
def test_a_statement_that_cannot_hold_is_refused(stated, reason):
    frame, stopped = lives()
    with pytest.raises(InputError, match=reason):
        make_dataset(frame.assign(status=1 - stopped), **stated)


def test_the_model_and_the_command_remember_the_flags(run):
    (frame, stopped), (new, later) = lives(), lives(1)
    frame.assign(status=1 - stopped).to_csv("lives.csv", index=False)
    new["Status"] = ~later
    study = fewfit.compare("lives.csv", censored={"status": 0}, models="ridge", test=new)
    assert_array_equal(study.holdout.sides[:, 0], later)
    words = shlex.split(study.plan.origin.command)
    assert words[words.index("--censored") + 1] == "status=0" and not study.verdict.questions
    assert "flags limits of cycles" in run("inspect", "lives.csv", "--censored", "status=0")[1]
    study.model.save("life.fewfit")
    schema = fewfit.load("life.fewfit").schema
    assert_array_equal(schema.sides(as_raw(new), schema.targets)[:, 0], later)
    with collecting_notes() as notes:
        assert schema.sides(as_raw(new.drop(columns="Status")), schema.targets) is None
        assert schema.sides(as_raw(new.assign(Status="stopped")), schema.targets) is None
    assert "no column “status”" in str(notes[0]) and "lacked: stopped" in str(notes[1])


def test_a_column_of_measurements_is_not_taken_for_flags():
    frame = pd.DataFrame(
        {"heat": range(20), "hours": [*range(100, 115), *[500] * 5], "status": [1] * 15 + [0] * 5}
    )
    with pytest.raises(InputError, match="“hours” holds measurements"):
        make_dataset(frame, censored="hours=500")


@pytest.mark.parametrize(
    ("name", "levels", "response"),
    [
        ("Nd (wt%)", (0, 0.5), "hardness"),
        ("Nd", (0, 1), "hardness"),
        ("2nd coat", (0, 1), "hardness"),
        ("valve state", (0, 1), "cycle time"),
        ("delta", (0, 1), "drying time"),
    ],
)
def test_a_factor_with_the_name_of_a_flag_stays_an_input(name, levels, response):
    rng = np.random.default_rng(0)
    heat, is_high = rng.uniform(100, 200, 24), np.arange(24) % 2
    y = 50 + 0.1 * heat + 5 * is_high + rng.normal(size=24)
    data = make_dataset(pd.DataFrame({"T": heat, name: np.take(levels, is_high), response: y}))
    assert name in data.schema.names
    assert data.sides is None


@pytest.mark.parametrize("name", ["FatigueLife", "Lebensdauer (h)", "TTF", "hours to rupture", "疲劳寿命"])
def test_a_life_is_known_by_its_name(name):
    assert is_named_as_life(name)
    assert not any(map(is_named_as_life, ["cure time", "wildlife", "NF (dB)"]))
