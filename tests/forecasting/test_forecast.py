from threading import Event

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import fewfit
from fewfit.forecasting import backtest
from fewfit.messages import InputError
from fewfit.runtime import Cancelled


def forecast(data, horizon=2, **options):
    return fewfit.forecast(data, horizon=horizon, **{"models": "ridge", "folds": 2, "jobs": 1, **options})


def planned(frame, steps=2):
    """The last rows as a plan: their target is not yet measured."""
    return frame.assign(level=frame["level"].mask(frame.index > frame.index[-1 - steps]))


@pytest.fixture(scope="module")
def outlook(plant):
    return forecast(planned(plant), "2h", known=["valve"], models="rbf")


def test_the_delay_and_the_plan_are_found(plant, outlook):
    assert list(outlook.forecast) == ["step", "time", "prediction", "lower", "upper", "in_range"]
    assert list(outlook.forecast["time"]) == list(plant["time"][-2:])
    np.testing.assert_allclose(outlook.forecast["prediction"], plant["level"][-2:], atol=0.08)
    assert (outlook.steps["rmse"] < 0.04).all()


def test_the_figures_follow_from_the_predictions(plant, outlook):
    level = plant["level"].to_numpy()
    for step, rows in outlook.predictions.groupby("step"):
        np.testing.assert_array_equal(rows["actual"], level[rows["row"] - 1])
        np.testing.assert_array_equal(rows["persistence"], level[rows["row"] - 1 - step])
        errors = rows[["rbf", "ridge", "persistence"]].sub(rows["actual"], axis=0)
        figures = outlook.steps.loc[step - 1, ["rmse", "linear_rmse", "persistence_rmse"]]
        np.testing.assert_allclose(figures, np.sqrt((errors**2).mean()))


def test_nothing_after_the_origin_matters_but_the_known_inputs(plant, outlook):
    changed = planned(plant).astype({"feed": object})
    changed.loc[158:, "feed"] = [1e6, "broken"]
    again = forecast(changed, known=["valve"], models="rbf")
    assert_frame_equal(again.forecast, outlook.forecast, check_exact=True)
    changed.loc[159, "valve"] += 0.5
    moved = outlook.model.predict(changed)["prediction"] - outlook.forecast["prediction"]
    np.testing.assert_allclose(moved, [0, 0.5], atol=0.03)


@pytest.mark.parametrize("changed_from", [82, 125])
def test_no_backtest_forecast_knows_a_row_after_its_origin(plant, changed_from):
    """Not through its fit, its lags or the filling of blanks, though later rows call for other lags."""
    rng, frame = np.random.default_rng(0), plant.copy()
    frame.loc[rng.choice(160, 15), "feed"] = np.nan
    changed = frame.copy()
    changed.loc[changed_from:, "feed"] = rng.normal(50, 9, 160 - changed_from)
    changed.loc[changed_from:, "level"] = 90 * (np.arange(changed_from, 160) % 7)
    first, second = (forecast(table, models="rbf") for table in (frame, changed))
    assert first.lags != second.lags
    before, after = (
        run.predictions.query(f"row - step <= {changed_from}").drop(columns="actual")
        for run in (first, second)
    )
    assert len(before) >= 4
    assert_frame_equal(before, after, check_exact=True)


def test_no_training_target_lies_in_a_test_period(plant, monkeypatch):
    tasks, run_fits = [], backtest.run_fits
    monkeypatch.setattr(
        backtest, "run_fits", lambda planned, *rest: tasks.append(planned) or run_fits(planned, *rest)
    )
    predictions = forecast(plant, 3).predictions
    for (step, fold), rows in predictions.groupby(["step", "fold"]):
        (task,) = (task for task in tasks[step - 1] if (task.model, task.stage) == ("ridge", fold))
        assert task.dataset.rows[task.train].max() < rows["row"].min() - step


def test_integers_and_floats_give_the_same_forecast(plant):
    counts = (10 * plant[["feed", "level"]]).round().astype(int)
    whole, real = forecast(counts).forecast, forecast(counts.astype(float)).forecast
    assert_frame_equal(whole, real, check_exact=True)
    assert (whole["prediction"] % 1).all()


def test_a_trend_is_followed_far_past_the_training_range():
    y = 2 * np.arange(1000) + np.random.default_rng(0).normal(0, 0.5, 1000)
    model = forecast(pd.DataFrame({"y": y[:100]}), 3, models="rbf").model
    for end in (100, 997):
        predicted = model.predict(pd.DataFrame({"y": y[:end]}))
        np.testing.assert_allclose(predicted["prediction"], 2 * np.arange(end, end + 3), atol=1.2)
        assert predicted["in_range"].all()


def test_a_season_longer_than_the_lags_is_found():
    rng = np.random.default_rng(0)
    y = np.tile(rng.normal(size=40), 8)
    outlook = forecast(pd.DataFrame({"y": y + rng.normal(0, 0.05, 320)}))
    np.testing.assert_allclose(outlook.forecast["prediction"], y[:2], atol=0.2)


def test_networks_win_on_a_curved_law_and_the_verdict_says_so():
    y = [0.3]
    for _ in range(200):
        y.append(3.8 * y[-1] * (1 - y[-1]))
    outlook = forecast(pd.DataFrame({"y": y}), 1, models="rbf")
    assert outlook.steps["rmse"][0] < 0.3 * outlook.steps["linear_rmse"][0]
    assert "networks beat the linear" in str(outlook.study.checks.beats_ridge.advice)


def test_random_walks_stay_near_persistence_and_intervals_hold():
    rng, ratios, coverages, verdicts = np.random.default_rng(0), [], [], []
    for _ in range(6):
        outlook = forecast(pd.DataFrame(rng.normal(size=(300, 2)).cumsum(axis=0)), 1, holdout=0.3)
        errors = outlook.leaderboard["holdout_rmse"]
        ratios.append(errors["ridge"] / errors["persistence"])
        coverages.append(outlook.steps["holdout_coverage"][0])
        verdicts.append(str(outlook.study.checks.beats_mean.advice))
    assert max(ratios) < 1.05
    assert 0.85 < np.mean(coverages) < 0.96
    assert sum("does not beat persistence" in verdict for verdict in verdicts) >= 5


def test_intervals_are_widened_and_the_user_is_told_when_errors_grow():
    noise = np.random.default_rng(0).normal(size=300) * np.exp(np.arange(300) / 50)
    outlook = forecast(pd.DataFrame({"y": noise.cumsum()}), 1, folds=3)
    assert outlook.step_results[0].widening > 1.3
    assert any("errors grew over time" in str(note) for note in outlook.notes)


def test_a_holdout_and_a_test_table_are_scored_as_predict_would(plant):
    held, tested = forecast(plant, 1, holdout=0.05), forecast(plant[:152], 1, test=plant[130:])
    fresh = [tested.model.predict(plant[:end])["prediction"][0] for end in range(152, 160)]
    np.testing.assert_allclose(held.study.saved.holdout, fresh)
    np.testing.assert_allclose(tested.study.saved.holdout[-8:], fresh)


def test_a_saved_model_needs_only_its_window(plant, outlook, tmp_path):
    outlook.model.save(tmp_path / "model.fewfit")
    model = fewfit.load(tmp_path / "model.fewfit")
    window = planned(plant)[-model.history - 2 :]
    assert_frame_equal(model.predict(window[window.columns[::-1]]), outlook.forecast)
    with pytest.raises(InputError, match=f"at least {model.history} rows"):
        model.predict(window[1:])


def test_fresh_history_with_a_gap_or_another_spacing_is_named(plant, outlook):
    with pytest.warns(UserWarning) as cautions:
        predicted = outlook.model.predict(planned(plant).drop(156))
    assert "is a guess" in str(cautions[-1].message)
    assert not predicted["in_range"].any()
    with pytest.raises(InputError, match="2 h apart"):
        outlook.model.predict(planned(plant[::2]))
    with pytest.raises(InputError, match="no value for step 2"):
        outlook.model.predict(planned(plant, 1))


def test_progress_is_planned_once_and_a_run_can_be_cancelled(plant):
    events, cancel = [], Event()
    forecast(plant, progress=events.append)
    kinds, done = [event.kind for event in events], [event.done for event in events]
    assert kinds.count("planned") == kinds.count("finished") == 2 * 2 * 3
    assert done == sorted(done)
    assert done[-1] == pytest.approx(1)
    with pytest.raises(Cancelled):
        forecast(plant, progress=lambda event: cancel.set(), cancel=cancel)
