"""Exported forecasting models."""

import warnings

import numpy as np
import pandas as pd
import pytest
from exported import disagreement, run_exported

from fewfit import export_bytes
from fewfit.api.forecasting import forecast
from fewfit.models.predictor import Prediction

pytestmark = pytest.mark.slow

HORIZON = 3


@pytest.fixture(scope="module")
def log():
    """A simulated plant that answers its feed late, and its set point at once."""
    rng = np.random.default_rng(0)
    feed, setting, mode = (
        rng.normal(size=200),
        rng.normal(size=200),
        rng.choice(["day", "idle", "night"], 200),
    )
    level = np.zeros(200)
    for t in range(4, 200):
        level[t] = 0.6 * level[t - 1] + feed[t - 4] + setting[t] + (mode[t] == "day") + rng.normal(0, 0.05)
    return pd.DataFrame({"feed": 1e8 + feed, "mode": mode, "setting": setting, "level": level})


def history(log, stop=150):
    table = log[: stop + HORIZON].copy()
    table.loc[stop:, ["feed", "level"]] = np.nan
    return table


@pytest.fixture(scope="module")
def planned(log):
    options = {"horizon": HORIZON, "known": ["setting", "mode"], "models": "rbf", "folds": 2, "jobs": 1}
    return forecast(history(log, 197), **options).model


def assert_agrees(model, table, rows, to, folder):
    with warnings.catch_warnings(action="ignore"):
        expected = Prediction(*(model.predict(table)[name].to_numpy() for name in Prediction._fields))
    got = run_exported(model, to, model.schema.values(table, model.schema.columns)[-rows:], folder)
    assert disagreement(got, expected, table["level"].std()) < 1e-9
    return got


def test_known_inputs_and_blank_readings(planned, log, to, tmp_path):
    table = history(log)
    assert planned.history >= 4
    assert assert_agrees(planned, table, planned.history + HORIZON, to, tmp_path).in_range.any()
    table.loc[147:149, "feed"] = table.loc[149, "mode"] = table.loc[148, "level"] = np.nan
    assert not assert_agrees(planned, table, planned.history + HORIZON, to, tmp_path).in_range.any()


@pytest.mark.parametrize(("name", "row"), [("level", 148), ("feed", 149), ("level", 130), ("setting", 130)])
def test_a_missing_value_code_is_no_reading(planned, log, name, row, to, tmp_path):
    table, columns = history(log), planned.schema.columns
    X = planned.schema.values(table, columns)
    table.loc[row, name] = X[row, [each.name for each in columns].index(name)] = -9999
    with warnings.catch_warnings(action="ignore"):
        expected = Prediction(*planned.predict(table)[list(Prediction._fields)].to_numpy(float).T)
    got = run_exported(planned, to, X[-planned.history - HORIZON :], tmp_path)
    assert disagreement(got, expected, 1) < 1e-9
    assert np.abs([got.lower, got.upper]).max() < 20
    assert got.in_range.any() == (row == 130)


def test_the_python_file_doubts_a_code_in_a_frame_too(planned, log):
    module, table = {}, history(log)
    exec(export_bytes(planned, to="python"), module)
    table.loc[149, "feed"] = -9999
    prediction, *_, in_range = module["predict"](table)
    assert np.abs(prediction).max() < 20
    assert not in_range.any()


@pytest.fixture(scope="module")
def alone(log):
    return log[["level"]], forecast(log[["level"]], horizon=1, models="ridge", folds=2, jobs=1).model


def test_a_series_alone_and_a_longer_history(alone, to, tmp_path):
    table, model = alone
    assert_agrees(model, table, model.history if to == "c" else 200, to, tmp_path)


def test_a_window_that_is_not_as_asked_is_flagged_or_refused(planned, log):
    module = {}
    exec(export_bytes(planned, to="python"), module)
    predict, good = module["predict"], history(log)
    assert predict(good)[3].any()
    assert not predict(log[: 150 + HORIZON])[3].any()  # the future rows were forgotten
    for name, row in (("level", 149), ("setting", 152)):
        assert not predict(good.assign(**{name: good[name].mask(good.index == row)}))[3].any()
    with pytest.raises(ValueError, match=f"at least {planned.least_history + HORIZON} rows"):
        predict(good[-HORIZON:])


@pytest.fixture(scope="module")
def weekly():
    """Simulated hours, with a daily cycle that is weaker at weekends and never below zero."""
    rng, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=500, freq="h")
    cycle = np.sin(times.hour * np.pi / 12) ** 3 * np.where(times.day_of_week > 4, 0.2, 1)
    level = np.maximum(cycle + rng.normal(0, 0.02, 500), 0)
    table = pd.DataFrame({"time": times, "sun": level + rng.normal(0, 0.1, 500), "level": level})
    return table, forecast(table[:300], horizon=2, models="ridge", folds=2).model


@pytest.mark.parametrize(("start", "stop"), [(0, 460), (370, 460), (0, 480)])
def test_a_cycle_its_calendar_and_its_bounds_agree_on_any_history(weekly, start, stop, to, tmp_path):
    table, model = weekly
    assert model.reads_calendar
    assert model.bounds[0] == 0
    given = table[start:stop]
    window = given.assign(time=given.index % 168.0)[["sun", "level", "time"]]
    window = window.reindex(range(stop - model.history, stop)) if to == "c" else window
    expected = Prediction(*model.predict(given)[list(Prediction._fields)].to_numpy(float).T)
    assert disagreement(run_exported(model, to, window, tmp_path), expected, 1) < 1e-9


@pytest.fixture(scope="module")
def sensor(log):
    drifting = log.assign(level=log["level"] + 2 * np.sin(log.index / 15))
    return drifting, forecast(drifting, horizon=0, models="ridge", folds=3).model


@pytest.mark.parametrize("every", [7, 1000])
def test_a_soft_sensor_agrees_with_and_without_lab_values(sensor, every, to, tmp_path):
    drifting, model = sensor
    assert model.drift.carry[3] > 0.3
    table = drifting.assign(level=drifting["level"].where(drifting.index % every == 0))
    with warnings.catch_warnings(action="ignore"):
        expected = Prediction(*model.predict(table)[list(Prediction._fields)][-1:].to_numpy(float).T)
    X = model.schema.values(table, model.schema.columns)[-model.history :]
    assert disagreement(run_exported(model, to, X, tmp_path), expected, 1) < 1e-9


@pytest.mark.parametrize(("name", "row"), [("level", 196), ("setting", 199), ("feed", 195)])
def test_a_soft_sensor_takes_no_code_for_a_reading(sensor, name, row, to, tmp_path):
    drifting, model = sensor
    table = drifting.assign(level=drifting["level"].where(drifting.index % 7 == 0))
    X = model.schema.values(table, model.schema.columns)
    table.loc[row, name] = X[row, [each.name for each in model.schema.columns].index(name)] = -9999
    with warnings.catch_warnings(action="ignore"):
        expected = Prediction(*model.predict(table)[list(Prediction._fields)][-1:].to_numpy(float).T)
    got = run_exported(model, to, X[-model.history :], tmp_path)
    assert disagreement(got, expected, 1) < 1e-9
    assert np.abs(got.prediction).max() < 20
