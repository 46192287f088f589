"""The length of one step, and how many steps lie between two times."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from pandas.tseries.offsets import BMonthBegin, BMonthEnd, BusinessDay, MonthBegin, MonthEnd

from fewfit._utils.arrays import Array
from fewfit.data.time.shifts import DAY, Shifts
from fewfit.messages import InputError, Message

MAX_HORIZON = 200  # steps: a stated limit, since each step has its own fits

_SECONDS = {"w": 7 * DAY, "d": DAY, "h": 3600, "min": 60, "s": 1, "ms": 1e-3}
_SIZES: dict[str, dict[str, float]] = {"second": _SECONDS, "weekday": {"d": 1, "w": 5}, "month": {"mo": 1}}
_SPELLINGS = {
    "ms": "ms|毫秒",
    "s": "s|secs?|seconds?|秒",
    "min": "m|mins?|minutes?|分钟?",
    "h": "h|hrs?|hours?|个?小时",
    "d": "d|days?|天|日",
    "w": "w|weeks?|周",
    "mo": "mo|months?|个?月",
}
_EPOCH = np.datetime64("1970-01-01")
_DAYS_IN_MONTH = 30.44  # 365.25 / 12
_WORKDAYS_IN_TWO_WEEKS = 10  # more dates than this, with no weekend among them, are a calendar of weekdays

# These define a regular clock. They are choices, which allow for a logger's jitter and for holidays.
_EXACT_SHARE = 0.9  # if fewer of the spacings equal the median, the logger jitters
_ROUNDING = 0.02  # the share by which a step, or a horizon, may be rounded to a whole number
_OFF_GRID = 0.2  # a spacing is off the grid if it differs from a whole number of steps by more
_MOST_OFF_GRID = 0.3  # if a larger share of the spacings is, the rows are uneven
_MONTHS_SEEN = 24  # the latest months, which show the day that a month is dated on
_DATED_ALIKE = 0.8  # the share of them that must agree


@dataclass(frozen=True)
class Clock:
    """One step is `step` units of the time column. A "number" is a column of plain numbers."""

    column: str
    unit: Literal["second", "weekday", "month", "number"]
    step: float
    date_order: str = ""  # in which the training table wrote day, month and year
    shifts: Shifts | None = None
    uneven: bool = False  # rows come at no fixed spacing, so each is one step
    local: bool = False  # it counts the time on the wall, where times have a zone
    every: float | None = None  # the seconds over which rows are averaged

    @classmethod
    def of(cls, column: str, times: np.ndarray) -> "Clock":
        """The commonest spacing of sorted times. Months, and weeks without a weekend, are evenly spaced."""
        distinct = np.unique(times)
        if len(distinct) < 2:
            raise InputError(
                "“{name}” has the same time in every row, so it cannot order the rows.", name=column
            )
        if times.dtype.kind not in "Mm":
            return cls(column, "number", 1.0).fitted_to(distinct)
        clock = cls(column, "second", 1.0).fitted_to(distinct)
        if times.dtype.kind == "M":
            days = clock.step / DAY
            if days >= 28 and 28 <= days / round(days / _DAYS_IN_MONTH) <= 31:
                return cls(column, "month", 1.0).fitted_to(distinct)
            is_long = len(distinct) > _WORKDAYS_IN_TWO_WEEKS
            if days == 1 and is_long and np.is_busday(distinct.astype("M8[D]")).all():
                return cls(column, "weekday", 1.0)
        if shifts := Shifts.of(distinct, clock.step):
            return replace(clock, shifts=shifts)
        spacings = np.diff(clock.readings(distinct)) / clock.step
        is_off_grid = np.abs(spacings - spacings.round()) > _OFF_GRID
        return replace(clock, uneven=bool(is_off_grid.mean() > _MOST_OFF_GRID))

    def fitted_to(self, times: np.ndarray) -> "Clock":
        """Take the usual spacing of these times as the step. The lower median is one that really occurs."""
        spacings = np.diff(np.unique(self.readings(times)))
        if not len(spacings):
            return self
        step = float(np.quantile(spacings, 0.5, method="lower"))
        if self.unit == "second" and np.mean(spacings == step) < _EXACT_SHARE:
            # A logger that jitters around an hour is an hourly logger.
            whole = (size * round(step / size) for size in _SECONDS.values())
            step = next((rounded for rounded in whole if abs(rounded - step) < _ROUNDING * step), step)
        return replace(self, step=float(f"{step:.7g}"))

    def readings(self, times: np.ndarray) -> Array:
        """Times as numbers of this clock's unit."""
        if (self.unit == "number") != (times.dtype.kind not in "Mm") or (
            self.unit in ("weekday", "month") and times.dtype.kind != "M"
        ):
            raise InputError(
                "“{name}” has a different kind of time than the training table had. "
                "Write the times as in that table.",
                name=self.column,
            )
        if self.shifts:
            return self.shifts.count(times).astype(float) * self.shifts.step
        if self.unit == "month":
            return times.astype("M8[M]").astype(float)
        if self.unit == "weekday":
            return np.busday_count(_EPOCH, times.astype("M8[D]")).astype(float)
        return (times - times[0]) / np.timedelta64(1, "s") if self.unit == "second" else times.astype(float)

    def after(self, times: pd.Series, steps: int) -> list:
        """The times of the steps after these."""
        counts, start = range(1, steps + 1), times.iloc[-1]
        if self.unit == "number":
            return [float(f"{start + count * self.step:.14g}") for count in counts]
        if self.local and (zone := getattr(start, "tz", None)):
            wall = self.after(times.dt.tz_localize(None), steps)
            return [time.tz_localize(zone, True, "shift_forward") for time in wall]
        if self.shifts:
            waits = self.shifts.waits(np.array([start.to_numpy()]), steps)
            return [start + pd.Timedelta(seconds=wait) for wait in waits]
        if self.unit == "second":
            return [start + count * pd.Timedelta(seconds=self.step) for count in counts]
        if self.unit == "weekday":
            return [start + BusinessDay(count) for count in counts]
        return [_months_later(times.tail(_MONTHS_SEEN), count * int(self.step)) for count in counts]

    @property
    def day(self) -> int:
        """The steps in a day, or 0 if the days do not all have the same whole number."""
        is_regular = self.unit == "second" and not (self.shifts or self.uneven)
        return round(DAY / self.step) if is_regular and self.step < DAY and not DAY % self.step else 0

    @property
    def seasons(self) -> list[int]:
        """The steps in a day and a week, or in a year of months."""
        if self.shifts:
            return [season for season in self.shifts.seasons if season > 1]
        spans = {"second": [DAY, 7 * DAY], "weekday": [5], "month": [12], "number": []}[self.unit]
        return [round(span / self.step) for span in spans if span > self.step and span % self.step == 0]

    @property
    def label(self) -> Message | str:
        if self.unit == "month":
            return f"{self.step:g} mo"
        if self.unit == "weekday":
            return Message("one weekday")
        if self.unit == "number":
            return f"{self.step:g}"
        name = next((name for name, size in _SECONDS.items() if self.step % size == 0), "s")
        return f"{self.step / _SECONDS[name]:g} {name}"


def _months_later(times: pd.Series, months: int) -> pd.Timestamp:
    """Date it as the earlier months were: on a working day at either end, the last day, or a fixed one."""
    last = times.iloc[-1]
    for offset in (MonthEnd(), BMonthEnd(), MonthBegin(), BMonthBegin()):
        # A holiday moves a working day now and then.
        if np.mean([offset.is_on_offset(time) for time in times]) > _DATED_ALIKE:
            return offset.rollforward(last + pd.DateOffset(months=months, day=1))
    day = int(times.dt.day.mode().iloc[-1])
    is_fixed = (times.dt.day == np.minimum(day, times.dt.days_in_month)).mean() > _DATED_ALIKE
    return last + pd.DateOffset(months=months, day=day if is_fixed else last.day)


def seconds_in(duration: str) -> float:
    """The seconds in a text such as 15min or 1h."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(\D+)", str(duration).strip().lower())
    for unit, size in _SECONDS.items():
        if match and float(match[1]) and re.fullmatch(_SPELLINGS[unit], match[2]):
            return float(match[1]) * size
    raise InputError(
        "{setting.every} takes a duration, such as 15min, 1h or 1d, not “{text}”.", text=str(duration)
    )


def count_steps(horizon: int | str, clock: Clock | None, stride: int = 1) -> int:
    """A horizon such as 3, "3" or "3h", in steps of `stride` rows."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(\D*)", str(horizon).strip().lower())
    units = [unit for unit, words in _SPELLINGS.items() if match and re.fullmatch(words, match[2])]
    if not match or (match[2] and not units):
        raise InputError(
            "{setting.horizon} takes a number of steps or a duration, such as 3, 30min, 3h or 2d, not "
            "“{text}”.",
            text=str(horizon),
        )
    steps = float(match[1]) * (_steps_in(units[0], clock) / stride if units else 1)
    if clock and units and abs(steps - round(steps)) > _ROUNDING * steps:
        raise InputError(
            "The horizon {text} is not a whole number of steps: one step is {step}.",
            text=str(horizon),
            step=replace(clock, step=clock.step * stride).label,
        )
    if round(steps) > MAX_HORIZON or (steps % 1 and not units):
        raise InputError(
            "{setting.horizon} must be a whole number of steps from 0 to {most}, not {steps:g}. To look "
            "further ahead, average the rows over longer periods.",
            most=MAX_HORIZON,
            steps=steps,
        )
    return round(steps)


def _steps_in(unit: str, clock: Clock | None) -> float:
    if clock is None or clock.unit == "number":
        raise InputError(
            "A horizon with a unit needs a column of dates or times. Name it with {setting.time}, or give a "
            "number of steps."
        )
    if clock.shifts and unit in ("d", "w"):
        return clock.shifts.seasons[unit == "w"]
    sizes = _SIZES[clock.unit]
    if unit not in sizes:
        raise InputError("One step is {step}. Give {setting.horizon} as a number of steps.", step=clock.label)
    return sizes[unit] / clock.step
