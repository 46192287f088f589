"""Which hours and days are logged. In a day shift or a six-day week, the times between are not gaps."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices

DAY, WEEK = 86_400, 7 * 86_400
_MONDAY = np.datetime64("1970-01-05")
_MOST_SLOTS = 2016  # in a week, which is a step of five minutes: it bounds the size of a model file

# These define a timetable. They are choices, which allow for some overtime and some holidays.
_OVERTIME_SHARE = 0.1  # a slot that is logged on no more of its occasions is off duty
_LEAST_ATTENDANCE = 0.7  # the share of the slots on duty that must have a row
_WEEKS_FOR_OWN_HOURS = 4  # with fewer weeks, all working days are assumed to have the same hours
_FEWEST_OCCASIONS = 3  # on which an hour or a weekday must be absent; for a weekday of many rows, one fewer


def seconds_of(times: np.ndarray) -> Array:
    """Count the seconds since a Monday's midnight."""
    return (times - _MONDAY if times.dtype.kind == "M" else times) / np.timedelta64(1, "s")


@dataclass(frozen=True, eq=False)
class Shifts:
    """A week of slots. The first starts `phase` seconds after Monday's midnight."""

    logged: Flags
    phase: float

    @classmethod
    def of(cls, times: np.ndarray, step: float) -> "Shifts | None":
        """Find the timetable. It is None if every slot is logged, or if the rows follow none."""
        if DAY % step or WEEK / step > _MOST_SLOTS:
            return None
        seconds, daily = seconds_of(times), round(DAY / step)
        # The circular mean of the times within a step.
        phase = round(np.angle(np.exp(2j * np.pi * seconds / step).mean()) / (2 * np.pi) * step) % step
        slots = np.unique(np.round((seconds - phase) / step)).astype(np.intp)
        span = np.arange(slots[0], slots[-1] + 1)
        seen, has_dates = np.isin(span, slots), times.dtype.kind == "M"
        if has_dates and len(span) >= _WEEKS_FOR_OWN_HOURS * 7 * daily:
            logged = _is_on_duty(span, seen, 7 * daily, _WEEKS_FOR_OWN_HOURS)
        else:
            days = np.unique(span // daily)
            is_worked = np.isin(days, slots // daily)
            fewest = _FEWEST_OCCASIONS - 1 if daily > 1 else _FEWEST_OCCASIONS
            weekdays = _is_on_duty(days, is_worked, 7, fewest) if has_dates else np.ones(7, bool)
            on_worked_day = np.isin(span // daily, days[is_worked])
            hours = _is_on_duty(span[on_worked_day], seen[on_worked_day], daily, _FEWEST_OCCASIONS)
            logged = np.outer(weekdays, hours).ravel()
        if logged.all() or seen[logged[span % len(logged)]].mean() < _LEAST_ATTENDANCE:
            return None
        return cls(logged, phase)

    @property
    def step(self) -> float:
        return WEEK / len(self.logged)

    @property
    def seasons(self) -> list[int]:
        """The logged steps in a usual working day, and in a week."""
        each_day = self.logged.reshape(7, -1).sum(axis=1)
        return [int(np.median(each_day[each_day > 0])), int(each_day.sum())]

    def _slots(self, times: np.ndarray) -> Indices:
        return np.round((seconds_of(times) - self.phase) / self.step).astype(np.intp)

    def covers(self, times: np.ndarray) -> Flags:
        return self.logged[self._slots(times) % len(self.logged)]

    def count(self, times: np.ndarray) -> Indices:
        """The logged slots before each time."""
        weeks, slots = np.divmod(self._slots(times), len(self.logged))
        return weeks * self.logged.sum() + (np.cumsum(self.logged) - self.logged)[slots]

    def waits(self, time: np.ndarray, steps: int) -> Array:
        """The seconds from one time to each of the next logged slots."""
        weeks, ranks = np.divmod(self.count(time) + self.covers(time) + np.arange(steps), self.logged.sum())
        return (weeks * len(self.logged) + np.flatnonzero(self.logged)[ranks] - self._slots(time)) * self.step


def _is_on_duty(slots: Indices, seen: Flags, period: int, fewest: int) -> Flags:
    """Mark the places in the period that are logged, or came up on fewer than `fewest` occasions."""
    places = slots % period
    occasions = np.bincount(places, minlength=period)
    return (occasions < fewest) | (np.bincount(places, seen, period) > _OVERTIME_SHARE * occasions)
