"""Designs, bounds and directions, from the table to the model file."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from designs import box_behnken, composite
from prepared import make_dataset

import fewfit
from fewfit.data.infer.bounds import natural_bounds
from fewfit.estimators.catalog import MODELS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("few_trees"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


def dome(coded, peak=(0.3, -0.2, 0.4)):
    noise = np.random.default_rng(0).normal(0, 0.2, len(coded))
    frame = pd.DataFrame(coded * [10, 15, 2] + [60, 45, 6], columns=["heat", "minutes", "ratio"])
    return frame.assign(y=80 - ((coded - peak) ** 2) @ [6, 8, 4] + noise)


def saturating(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.uniform(0, 6, rows), "water": rng.uniform(0, 1, rows)})
    frame["shape"] = rng.uniform(-1, 1, rows)
    signal = 10 * (1 - np.exp(-frame["age"])) - 3 * frame["water"] + 3 * frame["shape"] ** 2
    return frame.assign(y=20 + signal + rng.normal(0, 0.5, rows))


def test_auto_finds_the_peak_of_a_box_behnken_design():
    study = fewfit.compare(dome(box_behnken(3)), models="auto")
    assert study.saved.scores.r2 > 0.9
    assert len(study.splits) == 15
    best = fewfit.optimize(study.model, maximize=True).settings.iloc[0]
    assert best[["heat", "minutes", "ratio"]].tolist() == pytest.approx([63, 42, 6.8], rel=0.05)


def test_a_designed_table_gets_a_response_surface_by_default(run, trials, monkeypatch):
    for name in ("bayes-issa-bp", "pso-rbf", "auto"):
        monkeypatch.setitem(MODELS, name, replace(MODELS[name], usual_at=()))
    dome(composite(3)).to_csv("design.csv", index=False)
    assert run("fit", "design.csv", "--out", "out")[0] == 0
    assert "quadratic" in json.loads(Path("out/results.json").read_bytes())["models"]
    assert "Lack of fit" in Path("out/report.html").read_text(encoding="utf-8")
    assert "quadratic" not in fewfit.compare(trials).results


def test_the_corners_of_a_composite_design_are_out_of_range():
    model = fewfit.compare(dome(composite(3), peak=(3, 3, 3)), models="quadratic").model
    best = fewfit.optimize(model, maximize=True).settings.iloc[0, :3].to_numpy(float)
    assert 1.6 < np.linalg.norm((best - [60, 45, 6]) / [10, 15, 2]) < 1.8
    assert model.predict(dome(np.array([[1.6, 1.6, 1.6], [1, 1, 1], [0.5, 0, 1]])))["in_range"].tolist() == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(("levels", "whole"), [((-1, 0, 1), False), ((30, 45, 60), False), ((1, 2, 3), True)])
def test_only_counts_stay_whole(levels, whole):
    frame = pd.DataFrame(product(levels, repeat=3), columns=["a", "b", "c"])
    peak = levels[1] + 0.3 * (levels[2] - levels[1])
    model = fewfit.compare(frame.assign(y=-((frame - peak) ** 2).sum(axis=1)), models="quadratic").model
    assert fewfit.optimize(model, maximize=True).settings["a"][0] == pytest.approx(
        levels[1] if whole else peak, abs=(levels[2] - levels[0]) / 50
    )
    freed = fewfit.optimize(model, maximize=True, ranges={"a": (peak - 0.1, peak + 0.1)})
    assert freed.settings["a"][0] == pytest.approx(peak, abs=0.01)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (lambda z: np.exp(z), (0, np.inf)),
        (lambda z: 100 - 8 * np.exp(z) / 2, (-np.inf, 100)),
        (lambda z: 1 / (1 + np.exp(-4 * z)), (0, 1)),
        (lambda z: 80 + 5 * z, (-np.inf, np.inf)),
        (lambda z: z, (-np.inf, np.inf)),
    ],
)
def test_a_bound_is_found_where_values_pile_up(values, expected):
    assert natural_bounds(values(np.random.default_rng(0).normal(size=80))) == expected


@pytest.mark.parametrize("bounds", [None, {"Y": (0, 12)}])
def test_no_model_passes_a_bound(bounds, tmp_path):
    frame = saturating().eval("y = exp(2.4 - age)").round({"y": 0})
    study = fewfit.compare(frame, models="rbf,ridge,quadratic", bounds=bounds)
    assert (study.predictions[["rbf", "ridge"]] >= 0).all(axis=None)
    assert any("kept at or above 0" in str(note) for note in study.notes) == (not bounds)
    for model in study.models.values():
        model.save(tmp_path / "m.fewfit")
        predicted = fewfit.load(tmp_path / "m.fewfit").predict(frame.eval("age = 3 * age - 6"))
        assert predicted["lower"].min() == 0
        assert (predicted["upper"].max() == 12) == bool(bounds)


def test_auto_never_reverses_along_a_stated_direction():
    frame = saturating()
    study = fewfit.compare(frame, models="auto,rbf", rises="age", falls="y=water", folds=3)
    assert study.verdict.grade == "good"
    assert study.saved.scores.rmse < 0.9
    rng = np.random.default_rng(1)
    for column, sign in ((0, 1), (1, -1)):
        X = np.repeat(rng.uniform([0, 0, -1], [6, 1, 1], (50, 3)), 40, axis=0)
        X[:, column] = np.tile(np.linspace(0, X[:, column].max(), 40), 50)
        assert (sign * np.diff(study.model.predictor.point(X).reshape(50, 40))).min() > -1e-9
    assert "rbf cannot be made to obey" in str(study.models["rbf"].verdict.reminder)
    assert "--rises age --falls y=water" in " ".join(study.plan.origin.words)


@pytest.mark.parametrize("stated", [{"falls": "age"}, {"bounds": {"y": (None, 25)}}])
def test_a_check_fails_when_the_data_contradicts_what_was_stated(stated):
    study = fewfit.compare(saturating(), models="auto", folds=2, **stated)
    assert study.checks.knowledge.status == "fail"


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"rises": "alloy"}, "is a category"),
        ({"rises": "heat", "falls": "Heat"}, "named by both"),
        ({"bounds": {"heat": (0, 1)}}, "is an input"),
        ({"bounds": {"strength": (5, 1)}}, "lower end first"),
        ({"target": "strength", "category": "strength"}, "cannot be a category"),
    ],
)
def test_impossible_knowledge_is_refused(trials, stated, message):
    with pytest.raises(fewfit.InputError, match=message):
        make_dataset(trials, **stated)


def test_intervals_follow_noise_that_grows_along_an_input():
    rng, held = np.random.default_rng(0), []
    for _ in range(10):
        Z = rng.uniform(size=(2200, 6))
        truth = 5 * Z[:, 1] + 3 * Z[:, 2]
        y = truth + (0.05 + Z[:, 0]) * rng.normal(size=len(Z))
        frame = pd.DataFrame(Z).add_prefix("x").assign(y=y)
        found = fewfit.compare(frame[:200], "y", models="ridge").model.predict(frame[200:])
        lower, upper = found["lower"], found["upper"]
        inside = (lower <= y[200:]) & (y[200:] <= upper)
        held.append([inside.mean(), inside[Z[200:, 0] > 0.8].mean()])
    overall, noisiest = np.mean(held, axis=0)
    assert 0.88 < overall < 0.93
    assert noisiest > 0.84
