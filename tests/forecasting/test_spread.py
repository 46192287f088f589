"""Intervals that follow the hour of the cycle and the level, against the simulated truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from simulated_logs import autocorrelated, forecast

from fewfit import load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TRAINED, NOISE = 24 * 35, 0.15


@pytest.fixture(scope="module")
def solar():
    """Simulated power, its mean, and the study of its first weeks. The noise is a share of that mean."""
    times = pd.date_range("2025-01-06", periods=24 * 55, freq="h")
    mean = 100 * np.sin((times.hour.to_numpy() - 6) * np.pi / 12).clip(0).round(9)
    power = mean * np.random.default_rng(0).normal(1, NOISE, len(times))
    log = pd.DataFrame({"time": times, "power": power})
    return log, mean, forecast(log[:TRAINED], 2)


def later_forecasts(model, log, hour, **options):
    """Of this hour on each later day, two steps ahead."""
    rows = range(TRAINED + 24 + hour, len(log), 24)
    return pd.DataFrame([model.predict(log[: row - 1], **options).iloc[-1] for row in rows])


@pytest.mark.parametrize("hour", [8, 12, 16])
def test_each_hour_of_daylight_is_held(solar, hour):
    log, mean, study = solar
    found, truth = later_forecasts(study.model, log, hour), norm(mean[hour], NOISE * mean[hour])
    assert 0.82 < np.mean(truth.cdf(found["upper"]) - truth.cdf(found["lower"])) < 0.98
    assert (found["upper"] - found["lower"]).mean() < 1.6 * np.ptp(truth.interval(0.9))


def test_the_night_is_held_by_almost_no_interval(solar):
    log, _, study = solar
    found = later_forecasts(study.model, log, 2, above=10)
    assert (found["lower"] == 0).all()
    assert found["upper"].mean() < 2
    assert found["chance"].max() < 0.001


def test_the_chance_at_noon_is_near_the_truth(solar):
    log, _, study = solar
    chances = later_forecasts(study.model, log, 12, above=115)["chance"]
    assert chances.mean() == pytest.approx(norm.sf(1), abs=0.08)


def test_the_backtest_has_a_width_for_each_row(solar):
    *_, study = solar
    by_hour = (
        pd.Series(np.diff(study.saved.intervals, axis=0)[0] / 2)
        .groupby(pd.DatetimeIndex(study.dataset.times).hour)
        .median()
    )
    assert by_hour[2] < 0.05 * by_hour[12]


def test_low_and_high_levels_are_each_held():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"y": np.exp(0.7 * autocorrelated(rng, 1600, 0.8))})
    model = forecast(log[:1000], 1).model
    found = pd.concat([model.predict(log[end - model.history : end]) for end in range(1000, 1600, 2)])
    last, quarters = log["y"].to_numpy()[999:1599:2], pd.qcut(found["prediction"].to_numpy(), 4, labels=False)
    below, above = (
        norm.cdf(np.log(found[end].clip(1e-9)), 0.8 * np.log(last), 0.7 * 0.6) for end in ("lower", "upper")
    )
    assert pd.Series(above - below).groupby(quarters).mean().between(0.82, 0.98).all()


def test_a_file_keeps_every_constant_that_a_forecast_reads(solar, tmp_path):
    log, _, study = solar
    model, history = study.model, log[: TRAINED + 11]
    steps = [
        replace(step, gather=replace(step.gather, cycle=cycle))
        for step in model.steps
        for cycle in [replace(step.gather.cycle, sharpness=5.0, other_day=0.1, level_discount=0.2)]
    ]
    retuned = replace(model, steps=tuple(steps), adaptation=replace(model.adaptation, prior=9.0), paths=64)
    retuned.save(tmp_path / "model.fewfit")
    expected = retuned.predict(history, above=100)
    pd.testing.assert_frame_equal(load(tmp_path / "model.fewfit").predict(history, above=100), expected)
    assert not np.allclose(model.predict(history)["upper"], expected["upper"])
