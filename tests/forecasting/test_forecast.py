import json
from threading import Event
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from simulated_logs import autocorrelated, forecast, history_of

import fewfit
from fewfit.forecasting.backtest import plan_forecast
from fewfit.messages import InputError
from fewfit.runtime import Cancelled
from fewfit.study.settings import Settings

pytestmark = pytest.mark.slow


def planned(frame, steps=2):
    """The last rows as a plan: their target is not yet measured."""
    return frame.assign(level=frame["level"].mask(frame.index > frame.index[-1 - steps]))


@pytest.fixture(scope="module")
def study(plant):
    return forecast(planned(plant), "2h", known=["valve"], models="rbf")


def test_the_delay_and_the_plan_are_found(plant, study):
    assert list(study.forecast) == ["step", "time", "prediction", "lower", "upper", "in_range"]
    assert list(study.forecast["time"]) == list(plant["time"][-2:])
    np.testing.assert_allclose(study.forecast["prediction"], plant["level"][-2:], atol=0.08)
    assert (study.steps["rmse"] < 0.04).all()


def test_the_figures_follow_from_the_predictions(plant, study):
    level = plant["level"].to_numpy()
    for step, rows in study.predictions.groupby("step"):
        np.testing.assert_array_equal(rows["actual"], level[rows["row"] - 1])
        np.testing.assert_array_equal(rows["persistence"], level[rows["row"] - 1 - step])
        errors = rows[["rbf", "ridge", "persistence"]].sub(rows["actual"], axis=0)
        figures = study.steps.loc[step - 1, ["rmse", "linear_rmse", "persistence_rmse"]]
        np.testing.assert_allclose(figures, np.sqrt((errors**2).mean()))


def test_nothing_after_the_origin_matters_but_the_known_inputs(plant, study):
    changed = planned(plant).astype({"feed": object})
    changed.loc[158:, "feed"] = [1e6, "broken"]
    again = forecast(changed, known=["valve"], models="rbf")
    assert_frame_equal(again.forecast, study.forecast, check_exact=True)
    changed.loc[159, "valve"] += 0.5
    moved = study.model.predict(changed)["prediction"] - study.forecast["prediction"]
    np.testing.assert_allclose(moved, [0, 0.5], atol=0.03)


@pytest.fixture(scope="module")
def with_blanks(plant):
    frame = plant.copy()
    frame.loc[np.random.default_rng(0).choice(160, 15), "feed"] = np.nan
    return frame, forecast(frame, models="rbf")


@pytest.mark.parametrize("changed_from", [82, 125])
def test_no_backtest_forecast_knows_a_row_after_its_origin(with_blanks, changed_from):
    """Not through its fit, its lags or the filling of blanks, though later rows call for other lags."""
    frame, first = with_blanks
    changed = frame.copy()
    changed.loc[changed_from:, "feed"] = np.random.default_rng(1).normal(50, 9, 160 - changed_from)
    changed.loc[changed_from:, "level"] = 90 * (np.arange(changed_from, 160) % 7)
    second = forecast(changed, models="rbf")
    assert first.plan.lags != second.plan.lags
    before, after = (
        run.predictions.query(f"row - step <= {changed_from}")[["step", "row", "rbf", "ridge", "persistence"]]
        for run in (first, second)
    )
    assert len(before) >= 4
    assert_frame_equal(before, after, check_exact=True)


def test_no_training_target_lies_in_a_test_period(plant):
    study = forecast(plant, 3)
    for (step, fold), rows in study.predictions.groupby(["step", "fold"]):
        assert study.plan.problems[step - 1].samples("ridge", fold)[0].rows.max() < rows["row"].min() - step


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
    study = forecast(pd.DataFrame({"y": y + rng.normal(0, 0.05, 320)}))
    np.testing.assert_allclose(study.forecast["prediction"], y[:2], atol=0.2)


def test_networks_win_on_a_curved_law_and_the_verdict_says_so():
    y = [0.3]
    for _ in range(200):
        y.append(3.8 * y[-1] * (1 - y[-1]))
    study = forecast(pd.DataFrame({"y": y}), 1, models="rbf")
    assert study.steps["rmse"][0] < 0.3 * study.steps["linear_rmse"][0]
    assert study.checks.beats_ridge.status == "pass"


def test_random_walks_stay_near_persistence_and_intervals_cover():
    rng, ratios, coverages, verdicts = np.random.default_rng(0), [], [], []
    for _ in range(6):
        study = forecast(pd.DataFrame(rng.normal(size=(300, 2)).cumsum(axis=0)), 1, holdout=0.3)
        errors = study.leaderboard["holdout_rmse"]
        ratios.append(errors["ridge"] / errors["persistence"])
        coverages.append(study.steps["holdout_coverage"][0])
        verdicts.append(study.verdict.grade)
    assert max(ratios) < 1.05
    assert 0.85 < np.mean(coverages) < 0.96
    assert verdicts.count("unreliable") >= 5


def test_a_holdout_and_a_test_table_are_scored_as_predict_would(plant):
    held, tested = forecast(plant, 1, holdout=0.05), forecast(plant[:152], 1, test=plant[130:])
    fresh = [tested.model.predict(plant[:end])["prediction"][0] for end in range(152, 160)]
    np.testing.assert_allclose(held.saved.holdout, fresh)
    np.testing.assert_allclose(tested.saved.holdout[-8:], fresh)


def test_a_saved_model_needs_only_its_window(plant, study, tmp_path):
    study.model.save(tmp_path / "model.fewfit")
    model = fewfit.load(tmp_path / "model.fewfit")
    window = planned(plant)[-model.history - 2 :]
    assert_frame_equal(model.predict(window[window.columns[::-1]]), study.forecast)
    short = window[-model.least_history - 2 :]
    np.testing.assert_allclose(model.predict(short)["prediction"], study.forecast["prediction"], atol=0.05)
    with pytest.raises(InputError, match=f"at least {model.least_history} rows"):
        model.predict(short[1:])


def test_fresh_history_with_a_gap_or_another_spacing_is_named(plant, study):
    with pytest.warns(UserWarning) as cautions:
        predicted = study.model.predict(planned(plant).drop(156))
    assert any("is a guess" in str(caution.message) for caution in cautions)
    assert not predicted["in_range"].any()
    with pytest.raises(InputError, match="2 h apart"):
        study.model.predict(planned(plant[::2]))
    with pytest.raises(InputError, match="no value for step 2"):
        study.model.predict(planned(plant, 1))


def test_progress_is_planned_once_and_a_run_can_be_cancelled(plant):
    events, cancel = [], Event()
    forecast(plant, progress=events.append)
    kinds, done = [event.kind for event in events], [event.done for event in events]
    assert kinds.count("planned") == kinds.count("finished") == 2 * 2 * 3
    assert done == sorted(done)
    assert done[-1] == pytest.approx(1)
    with pytest.raises(Cancelled):
        forecast(plant, progress=lambda event: cancel.set(), cancel=cancel)


def test_the_default_models_forecast_and_are_saved(plant, tmp_path):
    history = plant.assign(level=plant["level"] - plant["valve"])
    study = fewfit.forecast(history.drop(columns="valve"), horizon=2, folds=2)
    assert (study.model.name, list(study.models)) == ("auto", ["auto", "bp", "ridge"])
    assert (study.steps["rmse"] < 0.7 * study.steps["persistence_rmse"]).all()
    study.model.save(tmp_path / "model.fewfit")
    assert_frame_equal(fewfit.load(tmp_path / "model.fewfit").predict(history), study.forecast)


def test_a_test_series_that_contradicts_the_backtest_decides_the_verdict_everywhere(plant, tmp_path):
    steady = plant.assign(level=plant["level"] - plant["valve"]).drop(columns="valve")
    wild = steady.assign(level=steady["level"] + np.random.default_rng(0).normal(0, 30, 160))
    assert forecast(steady[:120], test=steady[120:]).checks.holdout.status == "pass"
    study = forecast(steady, test=wild, out=tmp_path)
    assert study.checks.beats_persistence.status == "pass"
    assert json.loads((tmp_path / "results.json").read_bytes())["verdict"]["grade"] == "unreliable"
    assert "Do not rely on this model" in (tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.warns(UserWarning, match="Do not rely on this model. Test table"):
        fewfit.load(tmp_path / "model.fewfit").predict(steady)


def test_steps_that_read_the_same_values_store_one_region(plant, tmp_path):
    forecast(plant, 4).model.save(tmp_path / "model.fewfit")
    with ZipFile(tmp_path / "model.fewfit") as archive:
        steps = json.loads(archive.read("model.json"))["model"]["steps"]
    assert all(step["gather"] == steps[0]["gather"] for step in steps)
    assert all(step["predictor"]["region"] == steps[0]["predictor"]["region"] for step in steps)
    assert steps[0]["predictor"]["network"] != steps[1]["predictor"]["network"]


def test_the_far_steps_of_a_long_horizon_are_small(tmp_path):
    log = pd.DataFrame(
        {"y": np.sin(np.arange(900) * np.pi / 12) + autocorrelated(np.random.default_rng(0), 900, 0.8) / 4}
    )
    forecast(log, 30).model.save(tmp_path / "m.fewfit")
    assert (tmp_path / "m.fewfit").stat().st_size < 30 * 25_000 + 4 * 200_000


@pytest.mark.parametrize(("horizon", "periods"), [(3, 5), (6, 3), (7, 2)])
def test_a_longer_horizon_has_fewer_periods(plant, horizon, periods):
    plan = plan_forecast(history_of(plant.rename(columns={"level": "y"}), horizon).history, Settings())
    assert len(plan.problems[0].splits) == plan.settings.folds == periods


def test_an_input_that_hardly_moved_in_training_does_no_harm_when_it_moves():
    rng = np.random.default_rng(1)
    feed, stuck = rng.normal(size=300), rng.normal(size=300) * np.repeat([0.001, 1], [200, 100])
    log = pd.DataFrame({"feed": feed, "stuck": stuck, "y": np.roll(feed, 1) + rng.normal(0, 0.1, 300)})
    model = forecast(log[:200], 1).model
    (found,) = model.predict_from(model.read(log), np.arange(199, 299), steps=[1])
    assert np.sqrt(np.mean((found.prediction - log["y"][200:]) ** 2)) < 0.15  # the noise is 0.1


def test_a_note_on_the_history_is_given_once():
    y = np.round(60 + np.random.default_rng(0).normal(size=80).cumsum(), 1)
    model = fewfit.forecast(pd.DataFrame({"y": [f"{each}%" for each in y]}), horizon=1, models="ridge").model
    with pytest.warns(UserWarning, match="percentages") as said:
        model.predict(pd.DataFrame({"y": y}))
    assert sum("percentages" in str(each.message) for each in said) == 1
