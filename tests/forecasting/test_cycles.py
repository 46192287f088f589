"""Cycles, the calendar, and the baseline that goes with them."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from simulated_logs import forecast

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


def load(times, seed=0):
    """A simulated works that runs from 07:00 to 17:00, on working days."""
    is_running = (times.hour >= 7) & (times.hour < 17) & (times.dayofweek < 5)
    noise = np.random.default_rng(seed).normal(size=len(times))
    return pd.DataFrame({"time": times, "load": 50 + 40 * is_running + noise})


@pytest.fixture(scope="module")
def works():
    log = load(pd.date_range("2024-01-01", periods=24 * 42, freq="h"))
    return log, forecast(log[: 24 * 33], 10)


@pytest.mark.parametrize(("day", "level"), [(33, 50), (35, 90), (36, 90), (40, 50)])
def test_a_weekend_is_told_from_a_working_day(works, day, level):
    log, study = works
    assert study.model.predict(log[: 24 * day + 1])["prediction"].iloc[-1] == pytest.approx(level, abs=9)


@pytest.mark.parametrize("first", ["2024-01-01", "2024-01-04"])
def test_eight_days_are_enough_to_forecast_a_day_ahead(first):
    log = load(pd.date_range(first, periods=24 * 15, freq="h"))
    model, origins = forecast(log[: 24 * 8], 24).model, np.arange(24 * 8, 24 * 14)
    for ahead, found in zip((6, 24), model.predict_from(model.read(log), origins, [6, 24]), strict=True):
        actual = log["load"].to_numpy()[origins + ahead]
        assert np.sqrt(np.mean((found.prediction - actual) ** 2)) < 4  # the day before is off by 14
        assert np.mean((found.lower <= actual) & (actual <= found.upper)) > 0.85


def test_a_weekend_that_the_history_lacks_is_named(works):
    log, study = works
    with pytest.warns(UserWarning, match="how weekends differ"):
        study.model.predict(log[: 24 * 5])
    with warnings.catch_warnings(record=True, action="always") as said:
        study.model.predict(log[: 24 * 4])
        study.model.predict(log[: 24 * 12])
    assert not any("weekends" in str(each.message) for each in said)


def test_a_backtest_with_a_cycle_knows_no_row_after_its_origin():
    log = load(pd.date_range("2024-01-01", periods=24 * 10, freq="h"))
    changed = log.assign(load=log["load"].where(log.index < 205, 1.1 * log["load"]))
    before, after = (forecast(each, 3, folds=3).findings.steps[-1] for each in (log, changed))
    is_earlier = before.problem.scored.origins < 205
    assert before.problem.season == 24
    assert np.isfinite(before.saved.intervals[0, is_earlier]).sum() > 30
    np.testing.assert_allclose(after.saved.intervals[:, is_earlier], before.saved.intervals[:, is_earlier])


def test_the_seasonal_naive_forecast_is_the_value_a_day_before(works):
    log, study = works
    rows = study.predictions
    np.testing.assert_allclose(rows["seasonal-naive"], log["load"].to_numpy()[rows["row"] - 1 - 24])
    assert study.checks.beats_seasonal.status == "pass"


def test_the_verdict_weighs_every_step(works):
    _, study = works
    pooled = np.sqrt((study.steps[["rmse", "persistence_rmse"]] ** 2).mean())
    np.testing.assert_allclose(list(study.checks.beats_persistence.figures.values()), pooled)


@pytest.mark.parametrize("seed", range(5))
def test_a_process_that_only_returns_to_its_mean_has_no_cycle(seed):
    y = lfilter([1], [1, -0.8], np.random.default_rng(seed).normal(size=500))
    study = forecast(pd.DataFrame({"time": pd.date_range("2024", periods=500, freq="h"), "y": y}), 4)
    assert "seasonal-naive" not in study.predictions


@pytest.mark.parametrize("last", ["2024-10-28 04:00", "2024-04-01 04:00"])
def test_the_day_follows_the_local_clock_when_it_changes(last):
    times = pd.date_range(end=last, periods=500, freq="h", tz="Europe/Berlin")
    log = load(times).assign(time=[time.isoformat() for time in times])
    is_running = forecast(log, 5).forecast["prediction"] > 70
    assert is_running.tolist() == [False, False, True, True, True]


def test_a_long_horizon_has_the_same_members_at_every_step(works):
    steps = forecast(works[0][:120], 14, models="auto").findings.steps
    assert len({tuple(step.results["auto"].history) for step in steps}) == 1


def test_power_is_not_forecast_below_zero_unless_the_user_allows_it():
    rng, hours = np.random.default_rng(0), np.arange(400)
    power = np.maximum(np.sin(hours * np.pi / 12), 0) * np.repeat(rng.uniform(20, 100, 17), 24)[:400]
    log = pd.DataFrame({"power": power.round(1)})
    study = forecast(log, 6)
    assert study.forecast["lower"].min() == 0 == study.predictions["ridge"].min().round(9)
    assert forecast(log, 6, bounds={"power": (-50, None)}).forecast["lower"].min() < 0
