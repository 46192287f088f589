"""Which hours and days are logged. In a day shift or a six-day week, the times between are not gaps."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices

DAY, WEEK = 86_400, 7 * 86_400
_MONDAY = np.datetime64("1970-01-05")
_MOST_SLOTS = 2016  # in a week
_RARE = 0.1  # of the occasions; a slot that is logged no more often is overtime
_USUAL = 0.7


def seconds_of(times: np.ndarray) -> Array:
    """From a Monday's midnight."""
    return (times - _MONDAY if times.dtype.kind == "M" else times) / np.timedelta64(1, "s")


@dataclass(frozen=True, eq=False)
class Shifts:
    """A week of slots. The first starts `phase` seconds after Monday's midnight."""

    logged: Flags
    phase: float

    @classmethod
    def of(cls, times: np.ndarray, step: float) -> "Shifts | None":
        """None if every slot is logged, or if the rows follow no timetable."""
        if DAY % step or WEEK / step > _MOST_SLOTS:
            return None
        seconds, daily = seconds_of(times), round(DAY / step)
        phase = round(np.angle(np.exp(2j * np.pi * seconds / step).mean()) / (2 * np.pi) * step) % step
        slots = np.unique(np.round((seconds - phase) / step)).astype(np.intp)
        span = np.arange(slots[0], slots[-1] + 1)
        seen = np.isin(span, slots)
        if times.dtype.kind == "M" and len(span) >= 4 * 7 * daily:
            logged = ~_is_rare(span % (7 * daily), seen, 7 * daily, fewest=4)
        else:
            days = np.unique(span // daily)
            worked = np.isin(days, slots // daily)
            open_days = ~_is_rare(days % 7, worked, 7, fewest=2 if daily > 1 else 3) | (
                times.dtype.kind != "M"
            )
            on_duty = np.isin(span // daily, days[worked])
            logged = np.outer(
                open_days, ~_is_rare(span[on_duty] % daily, seen[on_duty], daily, fewest=3)
            ).ravel()
        return (
            None if logged.all() or seen[logged[span % len(logged)]].mean() < _USUAL else cls(logged, phase)
        )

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


def _is_rare(places: Indices, seen: Flags, count: int, fewest: int) -> Flags:
    occasions = np.bincount(places, minlength=count)
    return (occasions >= fewest) & (np.bincount(places, seen, count) <= _RARE * occasions)
