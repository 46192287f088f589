"""Tolerances, steps, rounding and the window, against known truths and exhaustive grids."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import fewfit
from fewfit.optimizer.rounding import last_digit
from fewfit.report import window_map

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("few_trees"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


def dome(a, b):
    return 20 - (a - 5) ** 2 - 0.5 * (b - 5) ** 2


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0, 10, 300).round(2), rng.uniform(0, 10, 300).round(1)
    frame = pd.DataFrame({"a": a, "b": b, "y": dome(a, b) + 0.1 * rng.normal(size=300)})
    return fewfit.compare(frame, "y", models="quadratic").model


@pytest.fixture(scope="module")
def blend():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.multinomial(100, rng.dirichlet([2, 2, 2], 120)), columns=list("abc"))
    frame["y"] = 50 - ((frame["a"] - 41.3) ** 2 + (frame["b"] - 27.4) ** 2) / 50 + rng.normal(0, 0.1, 120)
    return fewfit.compare(frame, "y", models="quadratic").model


def chances(answer, points):
    return answer.surroundings.question.confirmation.chance(np.array(list(points), float))


def test_the_answer_backs_away_from_the_edge(model):
    strays = np.random.default_rng(0).uniform(-0.5, 0.5, 50_000)
    true = []
    for tolerance in (None, {"a": 0.5}):
        best = fewfit.optimize(model, maximize="a", require="y >= 11", tolerance=tolerance).settings.iloc[0]
        true.append(norm.sf(11, dome(best["a"] + strays, best["b"]), 0.1).mean())
    assert true[0] < 0.6
    assert true[1] == pytest.approx(best["chance_in_spec"], abs=0.03)
    assert best["a"] == pytest.approx(8 - 0.4, abs=0.04)
    assert best["a share"] == 1


def test_next_runs_back_away_too_and_keep_to_steps(model):
    question = {"maximize": "a", "require": "y >= 11", "explore": 2, "ranges": {"b": (None, None, 0.5)}}
    plain, wary = (fewfit.optimize(model, **question, tolerance=each) for each in (None, {"a": 1}))
    assert wary.settings["a"][0] < plain.settings["a"][0] - 0.4
    assert (wary.settings["b"] % 0.5 == 0).all()
    assert wary.window is None


def test_settings_have_the_tables_digits_and_are_predicted_as_shown(model):
    settings = fewfit.optimize(model, minimize="a + b", require=["y >= 11", "a - b >= 0.123"]).settings
    assert settings[["a", "b"]].equals(settings[["a", "b"]].round({"a": 2, "b": 1}))
    assert (settings["a"] - settings["b"] >= 0.123).all()
    assert (settings["chance_in_spec"] >= 0.9).all()
    assert settings["prediction"].tolist() == pytest.approx(model.predict(settings[["a", "b"]])["prediction"])


@pytest.mark.parametrize(
    ("values", "digit"),
    [([2.5, 30], 0.1), ([100, 250, np.nan], 10), ([3e-7, 0], 1e-7), (np.float32([1.23, 45.6]), 0.01)],
)
def test_the_last_digit(values, digit):
    assert last_digit(np.array(values, float)) == pytest.approx(digit)


def test_steps_give_the_best_of_all_that_the_dials_can_do(model):
    ranges = {"a": (0.3, 9, 0.7), "b": ("1", "9", "1.5")}
    answer = fewfit.optimize(model, minimize="2*a + b", require="y >= 11", ranges=ranges)
    dials = list(product((0.3 + 0.7 * np.arange(13)).round(1), np.arange(1, 9, 1.5)))
    assert set(map(tuple, answer.settings[["a", "b"]].to_numpy())) <= set(dials)
    least = min(2 * a + b for a, b in dials if dome(a, b) > 11.2)
    assert answer.goals.iloc[0, 0] == pytest.approx(least)
    assert {tuple(answer.window["low"]), tuple(answer.window["high"])} <= set(dials)


@pytest.mark.parametrize("step", [None, 5, 2.5])
def test_a_rounded_mixture_keeps_its_total(blend, step):
    ranges = dict.fromkeys("abc" if step else "", (None, None, step))
    parts = fewfit.optimize(blend, maximize=True, ranges=ranges).settings[list("abc")]
    assert (parts.sum(axis=1) == 100).all()
    assert (parts % (step or 1) == 0).all(axis=None)
    assert parts.iloc[0, :2].tolist() == pytest.approx([41.3, 27.4], abs=0.6 * (step or 1))


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"ranges": {"a": (1, 9, 0)}}, "step above zero"),
        ({"ranges": {"a": (1, 9, "fine")}}, "step above zero"),
        ({"ranges": {"a": (-5, 50, 20)}}, "No step of"),
        ({"ranges": {"a": (1, 9, 2)}, "require": "a = 4"}, "in steps of 2"),
    ],
)
def test_bad_steps_name_their_cause(model, question, cause):
    with pytest.raises(fewfit.InputError, match=cause):
        fewfit.optimize(model, maximize=True, **question)


@pytest.mark.parametrize("tolerance", [None, {"a": 0.3, "b": "5%"}])
def test_the_window_holds_throughout_and_no_range_can_grow(model, tolerance):
    answer = fewfit.optimize(model, require="y >= 11", tolerance=tolerance, extrapolate=True)
    ends = answer.window[["low", "high"]].to_numpy()
    assert chances(answer, product(*(np.linspace(*each, 30) for each in ends))).min() >= 0.9
    for at, side in product((0, 1), (0, 1)):
        wider = ends.copy()
        wider[at, side] += 0.1 * (2 * side - 1)
        assert chances(answer, product(*wider)).min() < 0.9
    if not tolerance:  # the largest rectangle in an ellipse has 2 / π of its area
        assert np.ptp(ends, axis=1).prod() > 0.85 * 2 * 3 * np.sqrt(18)


def test_the_likeliest_setting_lies_midway_between_two_limits(model):
    best = fewfit.optimize(model, require="8 <= y <= 12", fix={"b": 5}).settings.iloc[0]
    assert best["prediction"] == pytest.approx(10, abs=0.5)


def test_the_window_obeys_constraints_and_leaves_out_what_is_fixed(model):
    window = fewfit.optimize(model, require=["y >= 11", "a + b <= 12"]).window
    assert 11.8 < window["high"].sum() <= 12 + 1e-9
    assert fewfit.optimize(model, require="y >= 11", fix={"b": 5}).window["input"].tolist() == ["a"]


def test_the_worst_corner_of_many_inputs_is_found():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 1, (300, 8)).round(3)).add_prefix("x")
    frame["y"] = frame @ rng.choice([-1, 1], 8) + 0.05 * rng.normal(size=300)
    model = fewfit.compare(frame, "y", models="ridge").model
    answer = fewfit.optimize(model, require=f"y >= {frame['y'].median()}", extrapolate=True)
    assert 0.9 <= chances(answer, product(*answer.window[["low", "high"]].to_numpy())).min() < 0.95


def test_the_window_of_a_mixture_holds_for_every_blend_in_it(blend):
    answer = fewfit.optimize(blend, require="y >= 47")
    (a, b, c) = (np.arange(low, high + 1) for low, high in answer.window[["low", "high"]].to_numpy())
    blends = np.array([each for each in product(a, b, c) if sum(each) == 100])
    assert len(blends) > 100
    assert chances(answer, blends).min() >= 0.9
    assert blends.min(axis=0).tolist() == answer.window["low"].tolist()
    assert "<svg" in window_map(answer).svg()


def test_without_the_minimum_chance_there_is_no_front_and_no_window(model, run):
    model.save("m.fewfit")
    words = ["--minimize", "a", "--minimize", "b", "--require", "y >= 20", "--out", "best.csv"]
    assert "No setting meets the specs" in run("optimize", "m.fewfit", *words)[2]
    assert "compromise" not in pd.read_csv("best.csv")
    assert not Path("best-trade-off.png").exists()
    assert pd.read_csv("best-window.csv")["low"].isna().all()


def test_the_figure_marks_each_run_and_draws_the_true_edge(model):
    answer = fewfit.optimize(model, require="y >= 11", tolerance={"a": 0.3})
    (axes,) = window_map(answer, "b", "a").draw().axes
    met, failed = (line.get_xydata() for line in axes.lines[:2])
    assert (len(met), len(met) + len(failed)) == ((model.response.observed.y >= 11).sum(), 300)
    (edge,) = (each for each in axes.collections if getattr(each, "filled", True) is False)
    b, a = edge.get_paths()[0].vertices.T
    assert dome(a, b) == pytest.approx(11, abs=0.1)
    assert not axes.texts


def test_one_input_gives_a_curve():
    x = np.geomspace(0.01, 100, 30)
    frame = pd.DataFrame({"dose": x, "y": np.log10(x) + np.random.default_rng(0).normal(0, 0.02, 30)})
    answer = fewfit.optimize(fewfit.compare(frame, log="dose", models="ridge").model, require="-1 <= y <= 1")
    assert answer.window.loc[0, ["low", "high"]].tolist() == pytest.approx([0.11, 9.2], rel=0.15)
    assert "Minimum chance" in window_map(answer).svg()


def test_the_command(model, run):
    model.save("m.fewfit")
    words = ["optimize", "m.fewfit", "--require", "y >= 11", "--tolerance", "a=5%", "--range", "b=1:9:0.5"]
    status, out, errors = run(*words)
    assert (status, len(out.splitlines())) == (0, 6)
    assert "The window around the first setting" in errors
    for _again in range(2):
        assert "Tolerance (±)" in run(*words, "--axis", "b", "--out", "best.xlsx")[1]
    assert list(pd.read_excel("best-window.xlsx", engine="openpyxl")) == [
        "input",
        "setting",
        "low",
        "high",
        "tolerance",
    ]
    assert Path("best-window.png").read_bytes().startswith(b"\x89PNG")
    assert run(*words, "--axis", "a", "--axis", "a", "--out", "other.csv")[0] == 2
    assert not Path("other.csv").exists()
