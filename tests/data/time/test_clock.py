"""The length of a step, calendars, and horizons."""

import numpy as np
import pandas as pd
import pytest
from simulated_logs import HOURS, VALUES, autocorrelated, forecast, history_of, slow_noise

from fewfit.data import Column, Schema, as_raw
from fewfit.data.time.clock import Clock, count_steps
from fewfit.messages import InputError
from fewfit.models.forecaster import read_history
from fewfit.reading.dates import period_starts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("start", "named"), [("2024-03-30", "go forward"), ("2024-10-26", "go back")])
def test_a_clock_change_is_nothing_with_a_zone_and_is_named_without(start, named):
    times = pd.date_range(start, periods=60, freq="h", tz="Europe/Berlin")
    zoned = history_of(pd.DataFrame({"time": times, "y": VALUES}))
    np.testing.assert_array_equal(zoned.series.slots, np.arange(60))
    assert zoned.series.times.iloc[-1] == times[-1]
    assert named in history_of(pd.DataFrame({"time": times.tz_localize(None), "y": VALUES})).notes


def test_a_jittering_logger_stays_hourly():
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-300, 300, 60), unit="s")
    read = history_of(pd.DataFrame({"time": HOURS + jitter, "y": VALUES}), "3h")
    assert (read.clock.step, read.horizon) == (3600, 3)
    np.testing.assert_array_equal(read.series.slots, np.arange(60))
    assert "Unevenly spaced" in read.notes


@pytest.mark.parametrize("spacing", ["15min", "D", "B", "W", "MS", "ME", "QS", "YS", "100ms"])
def test_calendars_have_no_gaps_and_continue_as_pandas_does(spacing):
    times = pd.date_range("2001-01-01", periods=63, freq=spacing)
    read = history_of(pd.DataFrame({"time": times[:60], "y": VALUES}))
    np.testing.assert_array_equal(read.series.slots, np.arange(60))
    assert read.clock.after(read.series.times, 3) == list(times[60:])


@pytest.mark.parametrize(
    ("text", "steps"), [(3, 3), ("3", 3), ("3h", 6), ("90 min", 3), ("1.5H", 3), ("1天", 48)]
)
def test_horizons(text, steps):
    assert count_steps(text, Clock("time", "second", 1800)) == steps


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("45min", "not a whole"),
        (2.5, "whole"),
        ("1w", "to 200"),
        ("soon", "such as"),
        ("1mo", "30 min"),
    ],
)
def test_bad_horizons(text, cause):
    with pytest.raises(InputError, match=cause):
        count_steps(text, Clock("time", "second", 1800))


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range("2019-01-01", periods=64, freq="BME"),
        pd.date_range("2019-01-01", periods=64, freq="BMS"),
        pd.DatetimeIndex([pd.Timestamp("2019-01-30") + pd.DateOffset(months=n) for n in range(64)]),
    ],
)
def test_months_go_on_as_they_were_dated(dates):
    log = pd.DataFrame({"date": dates[:58], "y": slow_noise(np.random.default_rng(0), 58)})
    assert forecast(log, 6).forecast["date"].tolist() == dates[58:].tolist()


def test_uneven_days_neither_repeat_nor_leave_gaps():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(1, 6, 70).cumsum(), unit="D")
    read = history_of(pd.DataFrame({"date": days, "y": autocorrelated(rng, 70, 0.9)}))
    assert not {"repeat", "Gaps"} & set(read.notes.split())
    assert len(read.series.y) == 70


@pytest.mark.parametrize("dash", ["-", " - ", "~"])
def test_a_period_is_read_as_its_start_and_its_end_is_no_zone(dash):
    periods = [f"{time:%Y-%m-%d %H:%M}{dash}{time.hour + 1:02}:00" for time in HOURS]
    read = history_of(pd.DataFrame({"time": periods, "y": VALUES}))
    assert list(read.series.times) == list(HOURS)
    assert read.series.spelling(HOURS[5]) == f"{HOURS[5]:%Y-%m-%d %H:%M}"


def test_two_zones_far_apart_are_no_periods():
    cells = ["2024-03-05 08:00-05:00", "2024-03-05 06:30-08:00", "2024-03-05 11:00-05:00"]
    assert period_starts(cells) == cells


def test_a_western_zone_is_no_end_of_a_period():
    times = pd.date_range("2024-03-09", periods=60, freq="h", tz="America/New_York")
    read = history_of(pd.DataFrame({"time": [time.isoformat(" ", "minutes") for time in times], "y": VALUES}))
    assert list(read.series.times) == list(times)


DAY_NUMBERS = ((HOURS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)).to_numpy()


@pytest.mark.parametrize("decimals", [5, 10])
def test_day_numbers_with_a_time_of_day_are_times(decimals):
    read = history_of(pd.DataFrame({"time": DAY_NUMBERS.round(decimals), "y": VALUES}))
    assert list(read.series.times) == list(HOURS)


@pytest.mark.parametrize("step", [1, 0.25, 0.123456])
def test_a_duration_of_the_size_of_a_day_number_stays_a_number(step):
    frame = pd.DataFrame({"time": 45000 + step * np.arange(60), "y": VALUES})
    assert history_of(frame, time="time").clock.unit == "number"


def test_a_clock_of_plain_numbers_reads_day_numbers_as_such():
    raw, schema = as_raw(pd.DataFrame({"time": DAY_NUMBERS, "y": VALUES})), Schema((), (Column("y"),))
    series = read_history(raw, schema, (), Clock("time", "number", 1 / 24), None, {}, False)
    np.testing.assert_array_equal(series.times, DAY_NUMBERS)
