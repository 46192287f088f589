from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fewfit.data.time.clock import Clock, count_steps
from fewfit.forecasting.history import StatedLog, make_history
from fewfit.forecasting.lagged import Lagged
from fewfit.forecasting.lags import Depth, Lags
from fewfit.messages import InputError
from fewfit.runtime import collecting_notes

HOURS = pd.date_range("2024-01-01", periods=60, freq="h")
VALUES = np.arange(60) / 2


def posed(data, horizon=1, **options):
    with collecting_notes() as said:
        holdout = options.pop("holdout", None)
        history = make_history(data, StatedLog(horizon, target="y", **options), holdout)
    return SimpleNamespace(**vars(history), history=history, notes=said)


def notes(problem):
    return " ".join(map(str, problem.notes))


def lagged(problem, ahead=1):
    return Lagged.of(problem.history, problem.training, Lags((Depth(3, 2, level=False),)), ahead).features()


@pytest.mark.parametrize("seed", range(8))
def test_lags_and_targets_are_those_of_pandas_on_a_full_grid(seed):
    rng = np.random.default_rng(seed)
    grid = pd.DataFrame({"x": rng.normal(size=60), "y": rng.normal(size=60)}, HOURS)
    holes = rng.choice(HOURS[1:-1], 5, replace=False)
    problem = posed(grid.drop(holes), 2)
    grid.loc[holes] = np.nan
    x, y = grid["x"], grid["y"]
    columns = [y.shift(1) - y, y.shift(2) - y, x, x.shift(1) - x, y.shift(-2) - y]
    expected = pd.concat(columns, axis=1).dropna()
    found = lagged(problem, 2).data
    np.testing.assert_allclose(np.c_[found.X, found.y], expected)
    assert list(found.times) == list(expected.index + pd.Timedelta(hours=2))
    assert "Gaps in time" in notes(problem)


def test_empty_lines_and_blank_targets_are_gaps(tmp_path):
    lines = [f"{value % 7},{value}" for value in VALUES]
    lines[20], lines[40] = "", "1.5,"
    (tmp_path / "log.csv").write_text("\n".join(["x,y", *lines]))
    problem = posed(tmp_path / "log.csv")
    assert set(lagged(problem).data.y) == {0.5}
    assert "Empty lines" in notes(problem)
    assert "without a target" in notes(problem)


def test_no_lag_crosses_from_one_group_to_the_next():
    frame = pd.DataFrame({"batch": np.repeat(["a", "b", "c"], 20), "y": np.tile(VALUES[:20], 3)})
    rows = lagged(posed(frame, group="batch")).data
    assert set(rows.y) == {0.5}
    assert len(rows.y) == 3 * 17
    with pytest.raises(InputError, match="returns to an earlier one"):
        posed(frame.assign(batch=["a", "b"] * 30), group="batch")


def test_a_blank_input_keeps_its_last_reading_and_never_takes_the_next():
    x = np.where(np.arange(60) % 3 == 1, VALUES, np.nan)
    problem = posed(pd.DataFrame({"x": x, "y": np.sin(VALUES)}))
    np.testing.assert_array_equal(problem.series.values[:6, 0], [np.nan, 0.5, 0.5, 0.5, 2, 2])


@pytest.mark.parametrize(("start", "named"), [("2024-03-30", "go forward"), ("2024-10-26", "go back")])
def test_a_clock_change_is_nothing_with_a_zone_and_is_named_without(start, named):
    times = pd.date_range(start, periods=60, freq="h", tz="Europe/Berlin")
    zoned = posed(pd.DataFrame({"time": times, "y": VALUES}))
    np.testing.assert_array_equal(zoned.series.slots, np.arange(60))
    assert zoned.series.times.iloc[-1] == times[-1]
    assert named in notes(posed(pd.DataFrame({"time": times.tz_localize(None), "y": VALUES})))


def test_repeated_times_are_averaged_and_several_series_are_refused():
    frame = pd.DataFrame({"time": HOURS, "y": VALUES})
    again = pd.concat([frame, frame[10:11].assign(y=7.0)]).sort_index(kind="stable")
    assert posed(again).series.y[9:12].tolist() == [4.5, 6, 5.5]
    with pytest.raises(InputError, match="not one series"):
        posed(pd.concat([frame, frame]).sort_index())


def test_a_jittering_logger_stays_hourly():
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-300, 300, 60), unit="s")
    problem = posed(pd.DataFrame({"time": HOURS + jitter, "y": VALUES}), "3h")
    assert (problem.clock.step, problem.horizon) == (3600, 3)
    np.testing.assert_array_equal(problem.series.slots, np.arange(60))
    assert "Unevenly spaced" in notes(problem)


@pytest.mark.parametrize("order", [slice(None, None, -1), np.random.default_rng(0).permutation(60)])
def test_rows_are_put_in_time_order(order):
    problem = posed(pd.DataFrame({"time": HOURS, "y": VALUES}).iloc[order])
    np.testing.assert_array_equal(problem.series.y, VALUES)


@pytest.mark.parametrize("spacing", ["15min", "D", "B", "W", "MS", "ME", "QS", "YS", "100ms"])
def test_calendars_have_no_gaps_and_continue_as_pandas_does(spacing):
    times = pd.date_range("2001-01-01", periods=63, freq=spacing)
    problem = posed(pd.DataFrame({"time": times[:60], "y": VALUES}))
    np.testing.assert_array_equal(problem.series.slots, np.arange(60))
    assert problem.clock.after(problem.series.times, 3) == list(times[60:])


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
    ("frame", "options", "cause"),
    [
        ({"y": VALUES}, {"horizon": "3h"}, "needs a column of dates"),
        ({"y": VALUES}, {"horizon": 30}, "at least 80 values"),
        ({"y": np.ones(60)}, {}, "constant"),
        ({"y": VALUES}, {"known": ["y"]}, "is the target"),
        ({"u": VALUES % 3, "y": VALUES}, {"known": ["u"]}, "no value for step 1 of 1"),
    ],
)
def test_refusals_name_the_cause(frame, options, cause):
    with pytest.raises(InputError, match=cause):
        posed(pd.DataFrame(frame), **options)
