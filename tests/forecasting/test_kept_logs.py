"""Logs as plants keep them."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.signal import lfilter

import fewfit
from fewfit.data.time.samples import find_filling

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def forecast(data, horizon, **options):
    return fewfit.forecast(data, horizon=horizon, **{"models": "ridge", "folds": 2, "jobs": 1, **options})


def random_walk_correlation(rng, rows):
    return lfilter([1], [1, -0.9], rng.normal(size=rows))


@pytest.fixture(scope="module")
def sampled():
    rng = np.random.default_rng(0)
    feed = random_walk_correlation(rng, 801)
    lab = pd.Series(10 + feed + rng.normal(0, 0.2, 801)).round(2)
    times = pd.date_range("2024-01-01", periods=801, freq="h")
    return pd.DataFrame({"time": times, "feed": feed, "lab": lab.where(lab.index % 8 == 0)})


def test_a_held_lab_value_gives_what_its_samples_give(sampled, tmp_path):
    held, expected = sampled.ffill(), forecast(sampled, 0).model.predict(sampled)
    forecast(held, 0).model.save(tmp_path / "held.fewfit")
    found = fewfit.load(tmp_path / "held.fewfit").predict(held)
    np.testing.assert_allclose(found["prediction"], expected["prediction"], atol=0.2)  # it lacks the first
    assert forecast(held, 0, filled="none").saved.scores.rmse > 0.5


def test_a_line_between_samples_gives_no_score_that_is_not_there(sampled):
    noise = sampled["lab"] * 0 + np.random.default_rng(1).normal(size=801)
    study = forecast(sampled.assign(lab=noise.interpolate().round(4)), 1)
    assert study.saved.scores.rmse > 0.8
    assert study.verdict.grade != "good"


@pytest.mark.parametrize("seed", range(10))
def test_coarse_sensors_and_set_points_are_not_taken_for_lab_values(seed):
    rng = np.random.default_rng(seed)
    smooth = np.convolve(random_walk_correlation(rng, 900), np.ones(20) / 20)
    for x in (
        smooth.round(),
        smooth.round(1),
        (2 * smooth[:200]).round() / 5,
        smooth.round(3),
        np.repeat(rng.choice([40.0, 60, 80], 90), 10),
    ):
        assert find_filling(x) is None


def test_an_alarm_is_never_calm_on_readings_that_were_set_aside():
    log = pd.DataFrame({"ppm": (15 + random_walk_correlation(np.random.default_rng(0), 300)).round(2)})
    model = forecast(log, 3).model
    saturated = log.assign(ppm=log["ppm"].mask(log.index >= 297, 999))
    assert (model.predict(log, above=100)["chance"] < 0.01).all()
    assert model.predict(saturated, above=100)[["chance", "in_range"]].to_numpy().tolist() == [[1, False]] * 3
    assert model.predict(saturated, below=0)["chance"].isna().all()


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range("2019-01-01", periods=64, freq="BME"),
        pd.date_range("2019-01-01", periods=64, freq="BMS"),
        pd.DatetimeIndex([pd.Timestamp("2019-01-30") + pd.DateOffset(months=n) for n in range(64)]),
    ],
)
def test_months_go_on_as_they_were_dated(dates):
    log = pd.DataFrame({"date": dates[:58], "y": random_walk_correlation(np.random.default_rng(0), 58)})
    assert forecast(log, 6).forecast["date"].tolist() == dates[58:].tolist()


def test_every_averages_a_fast_log_and_its_fresh_history_as_pandas_does():
    rng, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=1800, freq="10min")
    fast = pd.DataFrame(
        {"time": times, "feed": random_walk_correlation(rng, 1800), "y": random_walk_correlation(rng, 1800)}
    )
    hourly = fast.resample("1h", on="time").mean().reset_index()
    ours, theirs = forecast(fast[:1500], "2h", every="1h"), forecast(hourly[:250], 2)
    assert_frame_equal(ours.forecast, theirs.forecast, check_dtype=False)
    assert_frame_equal(ours.model.predict(fast), theirs.model.predict(hourly), check_dtype=False)
    # An hour that is not over has no mean yet.
    assert_frame_equal(ours.model.predict(fast[:-3]), theirs.model.predict(hourly[:-1]), check_dtype=False)
