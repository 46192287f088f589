"""Targets that are sampled less often than their inputs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from simulated_logs import autocorrelated, forecast

import fewfit
from fewfit.report.forecast_charts import from_fresh_history

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def column():
    """Purity answers the reflux after 13 hours and the heat after 4, slowly. It also drifts."""
    rng = np.random.default_rng(0)
    reflux, heat, idle = (autocorrelated(rng, 2400, 0.7) for _ in range(3))
    purity = (
        np.roll(reflux, 13)
        - 1.5 * lfilter([0.25], [1, -0.75], np.roll(heat, 4))
        + 0.6 * autocorrelated(rng, 2400, 0.99)
    )
    times = pd.date_range("2025-01-01", periods=2400, freq="h")
    return pd.DataFrame({"time": times, "reflux": reflux, "heat": heat, "idle": idle, "purity": 90 + purity})


def sampled(log, every=8):
    return log.assign(purity=log["purity"].where(log.index % every == 0))


@pytest.fixture(scope="module")
def sensor(column):
    return forecast(sampled(column)[:1600], 0, folds=3)


def test_dead_times_are_found_from_a_lab_value_in_eight_rows(sensor):
    np.testing.assert_array_equal(sensor.model.dead_times, [13, 4, np.nan])
    assert (
        sensor.steps["with_lab_rmse"][0]
        < 0.75 * sensor.steps["rmse"][0]
        < 0.5 * sensor.steps["persistence_rmse"][0]
    )


def test_a_soft_sensor_works_without_lab_values_and_better_with_them(sensor, column, tmp_path):
    sensor.model.save(tmp_path / "m.fewfit")
    model, actual, errors = fewfit.load(tmp_path / "m.fewfit"), column["purity"][1600:], []
    for history in (column.drop(columns="purity"), sampled(column)):
        found = model.predict(history).loc[1600:]
        errors.append(np.sqrt(np.mean((found["prediction"] - actual) ** 2)))
        assert actual.between(found["lower"], found["upper"]).mean() > 0.8
    assert errors[1] < 0.6 * errors[0] < 0.5


def test_an_estimate_knows_neither_its_own_lab_value_nor_a_later_row(sensor, column):
    changed = sampled(column).assign(reflux=column["reflux"].where(column.index <= 2000, 9))
    changed.loc[2000, "purity"] = 0
    before, after = (sensor.model.predict(log)["prediction"] for log in (sampled(column), changed))
    pd.testing.assert_series_equal(before.loc[:2000], after.loc[:2000])
    assert after[2001] < before[2001] - 10


def test_the_command_reports_dead_times_and_both_uses(run, column):
    sampled(column)[:800].to_csv("log.csv", index=False)
    status, said, _ = run(
        "forecast", "log.csv", "--horizon", 0, "--models", "ridge", "--below", 89, "--out", "out"
    )
    assert (status, "13 h" in said, "With lab values" in said) == (0, True, True)
    assert json.loads(Path("out/results.json").read_bytes())["dead_times"]["reflux"] == 13
    assert "soft sensor" in run("inspect", "log.csv")[2]


def test_a_sampled_target_is_forecast_at_its_next_sample(column):
    study = forecast(sampled(column), "8h")
    assert study.forecast["time"].tolist() == [column["time"][2392] + pd.Timedelta(hours=8)]
    assert study.steps["rmse"][0] < 0.8 * study.steps["persistence_rmse"][0]


@pytest.mark.parametrize("clock", ["dates", "zoned dates", "numbers", "none"])
def test_its_estimates_from_fresh_history_are_drawn_over_any_clock(plant, clock):
    times = {
        "dates": plant["time"],
        "zoned dates": plant["time"].dt.tz_localize("UTC"),
        "numbers": plant.index / 2,
    }
    log = plant.assign(time=times[clock]) if clock in times else plant.drop(columns="time")
    model = forecast(log, 0, time="time" if clock in times else None).model
    predicted = model.predict(log)
    lines = from_fresh_history(model, model.read(log), predicted, 0.9, None).draw().axes[0].lines
    np.testing.assert_allclose(lines[0].get_ydata(), log["level"].tail(len(predicted)))
    np.testing.assert_allclose(lines[1].get_ydata(), predicted["prediction"])


def test_no_row_is_said_to_be_left_out_of_a_backtest_that_scored_it(column):
    log = column[:400].assign(purity=column["idle"][:400] + column["heat"][:400]).drop(index=range(300, 303))
    log.loc[303, "reflux"] = np.nan  # after a gap, so that no earlier reading fills it
    study = forecast(log, 0, folds=2)
    assert np.isnan(study.dataset.X[study.evaluation.problem.scored_rows]).any()
    assert "scored" not in study.predictions
