"""The rows that a seasonal model learns from, each with a profile as good as a forecast will have.

Early in a log, a row has few earlier cycles, and the first Saturday has only working days before it. From
their large errors, a regression on one week would learn to distrust the profile for good. So an early row
reads later cycles too. That is fair only among training rows: a row that is scored reads earlier ones alone.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Series
from fewfit.forecasting.lagged import Lagged
from fewfit.models.steps.cycle import Cycle
from fewfit.models.steps.step import Gather

_LEAST_KEPT = 0.5  # a choice: rows without a like day are left out only if this share remains


@dataclass(frozen=True, eq=False)
class _BothWays(Cycle):
    """Its later cycles take no account of a change of the clocks."""

    shares_series: ClassVar[bool] = False

    def values(self, series: Series, origins: Indices, offsets: Indices, columns: Indices) -> Array:
        earlier, later = self.starts[self.starts < 0], self.starts[self.starts > 0]
        before = series.cycles_before(origins, earlier, offsets, columns)
        return np.hstack([before, series.at(origins[:, None, None], later[:, None] + offsets, columns)])


@dataclass(frozen=True, eq=False)
class _Hindsight(Lagged):
    early: Gather  # for the rows that lack some of their earlier cycles
    whole: Series  # for the other rows, which read nothing past their own target

    @property
    def X(self) -> Array:
        is_early = self.series.slots[self.origins] - self.series.slots[0] + 1 < self.gather.furthest
        early, others = self.origins[is_early], self.origins[~is_early]
        return np.r_[self.early(self.series, early), self.gather(self.whole, others)]


def in_hindsight(rows: Lagged, period: int) -> Lagged:
    """Add the rows of the first cycle to these. No value after their last target affects them."""
    gather, ahead = rows.gather, rows.ahead
    if not gather.cycle or not len(rows.origins):
        return rows
    series = rows.series.between(0, int(rows.targets[-1]) + 1)
    cycle = _both_ways(rows, gather.cycle, period)
    origins = np.flatnonzero(np.isfinite(series.at(np.arange(len(series.y)), ahead, -1) - series.y))
    origins = origins[gather.has_lags(series, origins)]
    is_known = np.isfinite(cycle.values(series, origins, np.array([0, ahead]), np.array([-1]))).all(axis=2)
    has_like_day = (is_known & ~cycle.is_other_day(series, origins)).any(axis=1)
    kept = origins[has_like_day] if has_like_day.mean() >= _LEAST_KEPT else rows.origins
    return _Hindsight(rows.history, series, gather, ahead, kept, replace(gather, cycle=cycle), rows.series)


def _both_ways(rows: Lagged, cycle: Cycle, period: int) -> Cycle:
    """All that is read of a later cycle lies past the row's own target."""
    looks_back = -min(cycle.recent.min(), rows.gather.offsets[rows.gather.plain.stop :].min())
    later = period * ((rows.ahead + looks_back) // period + 1 + np.arange(len(cycle.starts)))
    starts, calendar = np.r_[cycle.starts, later], cycle.days is not None
    return _BothWays.at(starts, period, rows.ahead, rows.history.stride, calendar)
