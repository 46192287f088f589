"""Soft sensors, alarms, calendars and adapting intervals, on simulated logs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import multivariate_normal, norm

import fewfit
from fewfit.models.uncertainty.alarm import chance_so_far, random_walk_correlation

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def forecast(data, horizon, **options):
    return fewfit.forecast(data, horizon=horizon, **{"models": "ridge", "folds": 3, **options})


def wander(rng, rows, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=rows))


@pytest.fixture(scope="module")
def column():
    """Purity answers the reflux after 13 hours and the heat after 4, slowly. It also drifts."""
    rng = np.random.default_rng(0)
    reflux, heat, idle = (wander(rng, 2400, 0.7) for _ in range(3))
    purity = (
        np.roll(reflux, 13)
        - 1.5 * lfilter([0.25], [1, -0.75], np.roll(heat, 4))
        + 0.6 * wander(rng, 2400, 0.99)
    )
    times = pd.date_range("2025-01-01", periods=2400, freq="h")
    return pd.DataFrame({"time": times, "reflux": reflux, "heat": heat, "idle": idle, "purity": 90 + purity})


def sampled(log, every=8):
    return log.assign(purity=log["purity"].where(log.index % every == 0))


@pytest.fixture(scope="module")
def sensor(column):
    return forecast(sampled(column)[:1600], 0)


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


def test_chance_so_far_matches_the_normal_integral():
    margins = np.array([1.5, 1.0, 0.8])
    tails = np.stack([0 * margins, norm.sf(margins)], axis=1)[:, :, None]
    expected = [
        1 - multivariate_normal(cov=random_walk_correlation(steps)).cdf(margins[:steps])
        for steps in (1, 2, 3)
    ]
    assert chance_so_far(tails, random_walk_correlation(3))[0] == pytest.approx(expected, abs=0.012)


def test_an_alarms_chances_are_as_frequent_as_its_crossings(run):
    pd.DataFrame({"y": wander(np.random.default_rng(0), 2000, 0.9)}).to_csv("log.csv", index=False)
    assert (
        run("forecast", "log.csv", "--horizon", 4, "--above", 1, "--models", "ridge", "--out", "out")[0] == 0
    )
    found, ahead = (
        json.loads(Path("out/results.json").read_bytes())["alarms"],
        pd.read_csv("out/forecast.csv"),
    )
    assert found["mean_chance"] == pytest.approx(found["share"], abs=0.04)
    caught, false = zip(*((each["caught"], each["false_alarms"]) for each in found["warnings"]), strict=True)
    assert found["crossings"] >= caught[0] > caught[-1] and false[0] > false[-1]
    assert caught[0] > 0.8 * found["crossings"]
    assert (ahead["chance"].cummax() <= ahead["chance_so_far"]).all() and ahead["chance_so_far"].iloc[
        -1
    ] <= ahead["chance"].sum()
    assert Path("out/figures/calibration.png").exists()
    assert run("predict", "out/model.fewfit", "log.csv", "--above", 1)[1] == Path(
        "out/forecast.csv"
    ).read_text("utf-8-sig")


def test_the_chance_of_an_ordinary_model_agrees_with_its_interval(trials):
    model = fewfit.compare(trials, models="ridge").model
    ends = model.predict(trials[:1], 0.8).iloc[0]
    assert model.predict(trials[:1], above=ends["upper"])["chance"][0] == pytest.approx(0.1)
    assert model.predict(trials[:1], below=ends["lower"], above=ends["prediction"])["chance"][
        0
    ] == pytest.approx(0.6)


def test_intervals_follow_the_errors_that_fresh_history_shows():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"y": lfilter([1], [1, -0.6], rng.normal(size=800) * np.repeat([1, 4], 400))})
    model = forecast(log[:400], 1).model
    found = pd.concat([model.predict(log[:end]) for end in range(430, 800, 3)], ignore_index=True)
    assert log["y"][430::3].reset_index(drop=True).between(found["lower"], found["upper"]).mean() > 0.82


@pytest.mark.parametrize(
    ("times", "following"),
    [
        (
            pd.date_range("2025-03-03", periods=720, freq="h").to_series().between_time("8:00", "15:00"),
            ["2025-04-02 08:00", "2025-04-02 09:00"],
        ),
        (
            pd.bdate_range("2025-01-06", periods=150, freq="C", weekmask="1111110"),
            ["2025-06-30", "2025-07-01"],
        ),
        (pd.date_range("2025-03-03 09:00", periods=120, freq="bh"), ["2025-03-24 09:00", "2025-03-24 10:00"]),
    ],
)
def test_hours_and_days_that_are_never_logged_are_skipped(times, following, tmp_path):
    log = pd.DataFrame({"time": np.array(times), "y": wander(np.random.default_rng(0), len(times), 0.9)})
    study = forecast(log, 8)
    assert "Gaps" not in " ".join(map(str, study.notes))
    study.model.save(tmp_path / "m.fewfit")
    assert fewfit.load(tmp_path / "m.fewfit").predict(log)["time"][:2].tolist() == list(
        map(pd.Timestamp, following)
    )


def test_uneven_days_neither_repeat_nor_leave_gaps():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(1, 6, 70).cumsum(), unit="D")
    study = forecast(pd.DataFrame({"date": days, "y": wander(rng, 70, 0.9)}), 1)
    assert not {"repeated", "Gaps"} & set(" ".join(map(str, study.notes)).split())
    assert len(study.plan.history.series.y) == 70


def test_the_far_steps_of_a_long_horizon_are_small(tmp_path):
    log = pd.DataFrame(
        {"y": np.sin(np.arange(900) * np.pi / 12) + wander(np.random.default_rng(0), 900, 0.8) / 4}
    )
    forecast(log, 30, folds=2).model.save(tmp_path / "m.fewfit")
    assert (tmp_path / "m.fewfit").stat().st_size < 30 * 25_000 + 4 * 200_000
