"""No score, interval or verdict depends on the order of the models or of the columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fewfit import compare, forecast

pytestmark = pytest.mark.usefixtures("few_trees")


def test_the_order_of_the_columns_changes_no_score(trials):
    first, second = (
        compare(table, "strength", models="auto,bp,rbf", effort="quick", folds=3).leaderboard["rmse"]
        for table in (trials, trials.iloc[:, ::-1])
    )
    assert_allclose(second[first.index], first, rtol=1e-6)


def test_each_model_is_refitted_for_its_own_extrapolation_check():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"load": np.linspace(0, 3, 90) + rng.normal(0, 0.3, 90), "air": rng.normal(size=90)})
    log["heat"] = log["load"] ** 2 + log["air"] + rng.normal(0, 0.1, 90)
    first, second = (compare(log, models=models, ordered=True) for models in ("rbf,bp,ridge", "ridge,bp,rbf"))
    for name in ("rbf", "bp", "ridge"):
        assert first.models[name].verdict == second.models[name].verdict
        assert_allclose(first.results[name].extrapolated, second.results[name].extrapolated)


def test_each_forecaster_has_its_own_intervals():
    rng = np.random.default_rng(0)
    feed = rng.normal(size=300) * np.geomspace(0.3, 3, 300)
    log = pd.DataFrame({"feed": feed, "level": np.tanh(np.roll(feed, 1)) + rng.normal(0, 0.02, 300)})
    first, second = (forecast(log, horizon=1, models=models) for models in ("rbf,ridge", "ridge,rbf"))
    widths = {name: np.nanmean(np.diff(first.results[name].intervals, axis=0)) for name in ("rbf", "ridge")}
    assert widths["rbf"] < 0.7 * widths["ridge"]
    for name in ("rbf", "ridge"):
        pd.testing.assert_frame_equal(first.models[name].predict(log), second.models[name].predict(log))


def test_partial_least_squares_runs_unasked_only_when_inputs_outnumber_rows(trials):
    rng = np.random.default_rng(0)
    amounts, bands = rng.uniform(0, 1, (24, 2)), np.arange(60)
    peaks = np.exp(-(((bands - np.array([[20], [35]])) / 9) ** 2))
    spectra = pd.DataFrame(amounts @ peaks + rng.normal(0, 0.01, (24, 60))).add_prefix("nm")
    board = compare(spectra.assign(sugar=amounts[:, 0]), models="ridge").leaderboard
    assert board.loc["pls", "yardstick"] and board.loc["pls", "r2"] > 0.98
    assert "pls" not in compare(trials, models="ridge").results
    assert "pls" in compare(trials, models="ridge", against="pls").results
