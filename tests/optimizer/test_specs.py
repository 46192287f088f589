"""Several responses, specs, costs and trade-offs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, norm

import fewfit
from fewfit.data.schema import Column
from fewfit.data.statements.constraints import parse_named_sum
from fewfit.report import trade_off

pytestmark = [pytest.mark.usefixtures("few_trees"), pytest.mark.filterwarnings("ignore::UserWarning")]

NOISE = np.array([[1, 0.8], [0.8, 1]]) * 0.25


def truth(X):
    cement, water = np.asarray(X, float).T
    return np.c_[20 + 6 * cement - 2 * water, 2 + 3 * water - cement]


@pytest.fixture(scope="module")
def mixes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 5, (300, 2)), columns=["cement", "water"])
    measured = truth(frame) + rng.multivariate_normal([0, 0], NOISE, 300)
    frame["strength"], frame["flow"], frame["slump"] = (
        measured[:, 0],
        2 * measured[:, 1] + rng.normal(size=300),
        measured[:, 1],
    )
    frame.loc[:9, "slump"] = np.nan
    return frame


@pytest.fixture(scope="module")
def study(mixes):
    return fewfit.compare(mixes, ["strength", "slump"], ignore="flow", models="ridge")


def test_a_third_result_is_asked_about_and_no_true_input_is(mixes):
    (question,) = fewfit.compare(mixes, ["strength", "slump"], models="ridge").verdict.questions
    assert question.columns == ("flow",)


def test_responses_share_folds(study, tmp_path):
    assert study.model.schema.names == ["cement", "water"]
    assert [len(each.dataset.y) for each in study.each()] == [300, 290]
    folds = [each.predictions.set_index("row")["fold"] for each in study.each()]
    assert folds[0][folds[1].index].equals(folds[1])
    study.save(tmp_path)
    results = json.loads((tmp_path / "results.json").read_bytes())
    assert {name: each["verdict"]["grade"] for name, each in results["targets"].items()} == {
        "strength": "good",
        "slump": "good",
    }
    assert results["targets"]["slump"]["models"]["ridge"]["rmse"] == pytest.approx(0.5, abs=0.05)
    assert {"strength actual", "slump ridge"} <= set(pd.read_csv(tmp_path / "predictions.csv"))
    assert (tmp_path / "figures/2-predicted-actual.svg").exists()


def test_the_cheapest_setting_meets_the_specs_as_often_as_it_says(study):
    answer = fewfit.optimize(
        study.model, minimize="3*cement + water", require=["strength >= 30", "slump >= 6"]
    )
    best = answer.settings.iloc[0]
    margins = truth([best[["cement", "water"]]])[0] - [30, 6]
    assert best["chance_in_spec"] == pytest.approx(0.9, abs=0.005)
    assert 0.87 < multivariate_normal(cov=NOISE).cdf(margins) < 0.97
    # With both margins at 1.4 deviations, the two specs are met nine times in ten.
    least = np.linalg.solve([[6, -2], [-1, 3]], [10.75, 4.75]) @ [3, 1]
    assert best["goal: 3*cement + water"] == pytest.approx(least, rel=0.03)
    assert (answer.observed[["strength", "slump"]] >= [30, 6]).all(axis=None)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("cost", "cost"),
        ("cement cost (€/m³)", "cement cost (€/m³)"),
        ("成本（元）", "成本（元）"),
        ("“总 成本”", "总 成本"),
        ("'a = b'", "a = b"),
        ('"28"', "28"),
    ],
)
def test_a_sum_has_a_name_which_a_constraint_may_use(study, written, name):
    goals = {"maximize": "strength", "minimize": f"{written} = 3*cement + water + 1"}
    answer = fewfit.optimize(study.model, **goals, require=f"{written} <= 10")
    for table in (answer.settings, answer.observed):
        np.testing.assert_allclose(table[f"goal: {name}"], 3 * table["cement"] + table["water"] + 1)
    assert answer.settings[f"goal: {name}"].max() == pytest.approx(10, abs=0.01)
    assert list(answer.goals) == ["strength", name]


def test_a_named_sum_of_a_response_is_a_spec_and_labels_the_trade_off(study):
    answer = fewfit.optimize(
        study.model, maximize=["profit＝2*strength - 9*cement", "slump"], require="profit >= 40"
    )
    assert (answer.settings["goal: profit"] > 41).all() and (answer.settings["chance_in_spec"] >= 0.9).all()
    assert trade_off(answer).draw().axes[0].get_xlabel() == "profit"


@pytest.mark.parametrize(
    ("goals", "said"),
    [
        ("Slump = 2*cement", "“slump” is already a column"),
        ("'water' = 2*cement", "“water” is already a column"),
        (["cost = cement", "Cost = water"], "same name"),
        ("cost = 2*cemnt", "no column “cemnt”"),
        ("cost =", "Cannot read the sum"),
        ("= 2*cement", "Cannot read the sum"),
        ("cement <= water", "Cannot read the sum “cement <= water”"),
    ],
)
def test_a_bad_name_for_a_sum_is_refused(study, goals, said):
    with pytest.raises(fewfit.InputError, match=said):
        fewfit.optimize(study.model, minimize=goals)


def test_an_equals_sign_in_a_column_names_no_sum():
    columns = [Column("L/D=4"), Column("b")]
    for text, name in (("L/D=4 + 2*b", ""), ("cost = L/D=4 + 2*b", "cost")):
        found, terms = parse_named_sum(text, columns)
        assert (found, terms.tolist()) == (name, [1, 2, 0])


def test_the_chance_between_two_limits(study):
    best = fewfit.optimize(study.model, require="29.5 <= strength <= 30.5", fix={"water": 2}).settings.iloc[0]
    assert best["strength prediction"] == pytest.approx(30, abs=0.1)
    assert best["chance_in_spec"] == pytest.approx(2 * norm.cdf(1) - 1, abs=0.08)


def test_specs_out_of_reach_give_the_likeliest_and_the_hardest_spec(study):
    answer = fewfit.optimize(study.model, minimize="cement", require=["slump >= 1", "strength >= 47"])
    assert 0 < answer.settings["chance_in_spec"][0] < 0.9
    assert answer.settings["cement"][0] > 4.9
    assert any("hardest spec is “" in str(note) for note in answer.notes)


def test_two_goals_give_a_front_with_one_compromise(study, run):
    study.model.save("m.fewfit")
    assert (
        run("optimize", "m.fewfit", "--maximize", "strength", "--maximize", "slump", "--out", "front.csv")[0]
        == 0
    )
    front = pd.read_csv("front.csv")
    assert len(front) > 6
    assert (
        front["strength prediction"].is_monotonic_decreasing
        and front["slump prediction"].is_monotonic_increasing
    )
    assert (front[["cement", "water"]].max(axis=1) > 4.8).all()
    assert front.loc[front["compromise"], ["cement", "water"]].min(axis=None) > 4
    assert front["compromise"].sum() == 1
    assert Path("front-trade-off.png").read_bytes().startswith(b"\x89PNG")


def test_a_bare_goal_may_come_before_the_model(study, run):
    study.only("slump").model.save("m.fewfit")
    assert run("optimize", "--maximize", "m.fewfit")[:2] == run("optimize", "m.fewfit", "--maximize")[:2]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"maximize": True}, "several responses"),
        ({"match": 3}, "give a spec"),
        ({}, "Give a goal"),
        ({"require": "slump = 3"}, "cannot be used"),
        ({"require": "slump + strength >= 3"}, "Name one response"),
        ({"minimize": "cement * water"}, "not linear"),
        ({"minimize": "cement <= 3"}, "Cannot read the sum"),
        ({"minimize": "cement", "min_chance": 90}, "between 0 and 1"),
    ],
)
def test_bad_questions(study, question, cause):
    with pytest.raises(fewfit.InputError, match=cause):
        fewfit.optimize(study.model, **question)


def test_the_best_observed_row_may_be_in_the_holdout(mixes):
    for seed in range(4):
        study = fewfit.compare(
            mixes[:30], "strength", inputs=["cement", "water"], models="ridge", holdout=0.5, seed=seed
        )
        assert (
            fewfit.optimize(study.model, maximize=True).observed["strength"].item()
            == mixes["strength"][:30].max()
        )
