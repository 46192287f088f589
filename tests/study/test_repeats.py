"""A repeated comparison, against plain runs with the same seeds."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fewfit import InputError, compare
from fewfit.data import Splitter
from fewfit.report import charts
from fewfit.report.methods import methods
from fewfit.report.repeats import how_repeated, mean_and_sd
from fewfit.study.scores import paired_p_value

pytestmark = pytest.mark.usefixtures("few_trees")


def quick(frame, **options):
    return compare(frame, **{"target": "strength", "models": "rbf", "folds": 3, "jobs": 1} | options)


def lives(trials):
    """Two responses: one with gaps, and one on a log scale with run-outs."""
    life = np.exp(trials["strength"] - 8).round(1)
    life = [f">{life.quantile(0.85):.1f}" if each > life.quantile(0.85) else each for each in life]
    return trials.assign(life=life, strength=trials["strength"].mask(trials.index % 9 == 0))


@pytest.mark.parametrize("holdout", [None, 0.2])
def test_each_repeat_has_the_scores_of_a_plain_run_with_its_seed(trials, holdout):
    options = {"target": ["strength", "life"], "log": "life", "holdout": holdout}
    study = quick(lives(trials), repeats=3, seed=5, **options)
    plain = {seed: quick(lives(trials), seed=seed, **options) for seed in (5, 6, 7)}
    for target in study.responses:
        boards = pd.concat(
            {seed: each.only(target).leaderboard for seed, each in plain.items()}, names=["seed"]
        )
        found = study.only(target).repeats.set_index(["seed", "model"]).drop(columns=["response", "repeat"])
        assert ("log_rmse" in found, "holdout_mae" in found) == (target == "life", bool(holdout))
        pd.testing.assert_frame_equal(found.sort_index(), boards[found.columns].sort_index())
        ranking = boards["log_rmse" if target == "life" else "rmse"].groupby("model")
        board = study.only(target).leaderboard
        assert list(board.index) == list(ranking.mean().sort_values().index)
        np.testing.assert_allclose(
            board["repeated_mae_sd"], boards["mae"].groupby("model").std()[board.index]
        )
    pd.testing.assert_frame_equal(study.model.predict(trials), plain[5].model.predict(trials))
    assert study.verdict == plain[5].verdict


def test_the_mean_ranks_and_not_the_first_split(trials):
    noise = trials.assign(strength=np.random.default_rng(1).normal(size=40))
    boards = [quick(noise, repeats=4, seed=seed).leaderboard for seed in (0, 4, 8)]
    assert all(board["repeated_rmse"].is_monotonic_increasing for board in boards)
    assert not all(board["rmse"].is_monotonic_increasing for board in boards)


@pytest.mark.parametrize(("holdout", "later"), [(None, {1, 2, 3}), (0.2, {1, 2, 3, "final"})])
def test_later_repeats_do_only_the_fits_that_are_scored(trials, holdout, later):
    events = []
    quick(trials, repeats=3, ordered=True, holdout=holdout, progress=events.append)
    done = Counter((e.repeat, e.stage) for e in events if e.kind == "finished" and e.model == "rbf")
    first = {(0, stage) for stage in (1, 2, 3, "final", "check")}
    assert done == Counter(first | {(repeat, stage) for repeat in (1, 2) for stage in later})
    assert events[-1].done == pytest.approx(1)


def test_repeating_the_same_fits_is_no_further_evidence(trials):
    once, often = (quick(trials, models="quadratic", ordered=True, repeats=n).results for n in (1, 20))
    assert min(once["quadratic"].p_value, once["ridge"].p_value) < 1
    for name in ("quadratic", "ridge"):
        assert often[name].p_value == pytest.approx(once[name].p_value)


def test_the_statistic_is_standard_normal_times_the_correction_however_many_the_repeats():
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        errors = rng.normal(size=200) + 0.5 * rng.normal(size=(2, 1, 200)) + rng.normal(size=(2, 20, 200))
        errors[:, rng.random((20, 200)) < 0.2] = np.nan
        found.append(stats.norm.isf(paired_p_value(*errors, Splitter(np.arange(200))) / 2))
    assert np.sqrt(2.25 * np.mean(np.square(found))) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ({}, "had new folds", "holdout"),
        ({"holdout": 0.2}, "a new holdout", "the same"),
        ({"folds": 40}, "cannot change", "new folds"),
        ({"ordered": True, "holdout": 0.2}, "test rows were the same", "new"),
    ],
)
def test_the_methods_say_what_really_varied(trials, options, said, unsaid):
    study = quick(trials, models="ridge", repeats=2, **options)
    assert said in how_repeated(study) and unsaid not in how_repeated(study)
    assert how_repeated(study) in methods(study)[0] and "scored once" not in methods(study)[0]


def test_a_test_table_is_scored_in_every_repeat(trials):
    study = quick(trials[:30], test=trials[30:], repeats=2)
    assert "had new folds" in how_repeated(study) and "were the same" in how_repeated(study)
    assert list(study.repeats.groupby("model")["holdout_rmse"].nunique()[["ridge", "extra-trees"]]) == [1, 2]


def test_a_zero_in_the_first_holdout_leaves_the_later_log_scores_finite(trials):
    frame = trials.assign(strength=np.exp(3 * trials["heat"] + np.random.default_rng(0).normal(0, 0.2, 40)))
    options = {"holdout": 0.2, "models": "ridge", "typo": {"strength": []}}
    frame.loc[frame["strength"] == quick(frame, **options).holdout.y[0], "strength"] = 0
    study = quick(frame, repeats=3, **options)
    assert 0 in study.holdout.y and np.isfinite(study.repeats["log_rmse"]).all()


@pytest.mark.parametrize("repeats", [0, -1, 2.5, "3", True, None, 101, 10**12])
def test_a_bad_count_is_refused_before_the_file_is_read(repeats):
    with pytest.raises(InputError, match="`repeats` must be a whole number"):
        compare("absent.csv", repeats=repeats)


def test_the_mean_is_shown_to_the_place_of_its_sd():
    assert mean_and_sd([4.0, 4.2, 4.4, np.nan]) == "4.20 ± 0.20"
    assert mean_and_sd([1000, 2234, 3468]) == "2234 ± 1234"
    assert mean_and_sd([0.3, 0.1 + 0.2]) == "0.3000 ± 0"
    assert mean_and_sd([np.nan, np.nan]) == "–"


def test_every_output_has_the_repeats_and_the_command_gives_them_again(trials, run, tmp_path, monkeypatch):
    trials.to_csv("trials.csv", index=False)
    words = "fit trials.csv --models ridge --folds 2 --holdout 0.2 --repeats 3 --out first"
    status, out, _ = run(*words.split())
    results = json.loads((tmp_path / "first/results.json").read_bytes())
    rmses = results["models"]["ridge"]["repeats"]["rmse"]
    assert status == 0 and len(set(rmses)) == 3 and results["repeats"]["seeds"] == [0, 1, 2]
    assert mean_and_sd(rmses) in out
    assert mean_and_sd(rmses) in (tmp_path / "first/report.html").read_text(encoding="utf-8")
    sheet = pd.read_excel(tmp_path / "first/tables.xlsx", "Repeats", header=None).to_numpy().ravel()
    numbers = np.array([cell for cell in sheet if isinstance(cell, float)])
    assert all(np.isclose(numbers, x).any() for x in (*rmses, np.mean(rmses), np.std(rmses, ddof=1)))
    assert run(*results["command"].split()[1:], "--out", "again", "--lang", "zh")[0] == 0
    again = json.loads((tmp_path / "again/results.json").read_bytes())
    assert again["models"]["ridge"]["repeats"]["rmse"] == rmses


def test_the_box_plot_has_a_dot_for_each_repeat(trials):
    study = quick(trials, repeats=4, holdout=0.2)
    panels = charts(study)["repeats"].draw().axes
    for axes, column in zip(panels, ("rmse", "holdout_rmse"), strict=True):
        np.testing.assert_allclose(axes.lines[0].get_xdata(), study.repeats[column])
