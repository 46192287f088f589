"""The seasonal profile: a weighted mean of earlier cycles, in which those like the present one count most.

For a cycle that starts at the offset s, with v(offset) the target and e = v(recent) − v(recent + s):

    distance = mean e² − level_discount·(mean e)², with the weights `fading`
    weight = prior · exp(−sharpness·(distance / the cycles' mean distance + other_day·other))

So a difference in level counts for less. `other` is 1 if, at the time to be forecast, one of the two days
is a weekend and the other is not. A value that the history lacks is left out of each mean.

Each earlier cycle also suggests two values for the time to be forecast: its own value then, and the present
value plus its change until then. The scatter is the geometric mean of the two RMS distances from the
forecast. It is near 0 where either kind settles the value, as at night for solar power.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data import Series

# Tuned: benchmarks/logs.py --constants varies these.
_SHARPNESS = 2.0
_OTHER_DAY = 2.0
_LEVEL_DISCOUNT = 0.75
_HALF_LIFE = 7  # cycles, over which the prior weight halves
_MOST_CYCLES = 14
_MOST_RECENT = 12  # values by which cycles are compared

_MOST_SPANNED_ROWS = 1500  # by more than two cycles: a choice that bounds the history that a model reads
_MANY = 0.2  # of a series' rows: so many are worth the work for all
_SATURDAY = 5  # counted from Monday


class Precedents(NamedTuple):
    """The two kinds of value that earlier cycles suggest × origins. NaN where all those cycles have a gap."""

    means: Array
    variances: Array

    def take(self, origins: Indices | slice) -> "Precedents":
        return Precedents(self.means[:, origins], self.variances[:, origins])

    def scatter(self, forecast: Array) -> Array:
        return np.sqrt(np.sqrt(self.variances + (self.means - forecast) ** 2).prod(axis=0))


@dataclass(frozen=True, eq=False)
class Cycle:
    shares_series: ClassVar[bool] = True  # with other folds and steps, so that distances are worth keeping

    starts: Indices  # below 0, the latest cycle first
    priors: Array
    recent: Indices  # 0 and below
    fading: Array
    days: Array | None = None  # from each start to the origin, if the calendar counts
    lead: float = 0.0  # the hours from the origin to the time to be forecast
    # The defaults are those of a file of 0.3.0.
    sharpness: float = 2.0
    other_day: float = 2.0
    level_discount: float = 0.75

    @classmethod
    def of(cls, period: int, ahead: int, stride: int, calendar: bool) -> "Cycle":
        """The lengths are in rows. With a `calendar`, the period is a day."""
        count = int(np.clip(_MOST_SPANNED_ROWS * stride // period, 2, _MOST_CYCLES))
        back = -(-ahead // period) + np.arange(count)  # in cycles, from the latest that reaches so far ahead
        return cls.at(-period * back, period, ahead, stride, calendar)

    @classmethod
    def at(cls, starts: Indices, period: int, ahead: int, stride: int, calendar: bool) -> "Cycle":
        half_cycle = max(1, period // stride // 2 - 1)
        recent = np.unique(np.linspace(0, half_cycle, _MOST_RECENT).round().astype(np.intp))
        return cls(
            starts=starts,
            priors=0.5 ** (np.abs(starts) / period / _HALF_LIFE),
            recent=-stride * recent,
            fading=np.ones(len(recent)),
            days=-starts / period if calendar else None,
            lead=24 * ahead / period,
            sharpness=_SHARPNESS,
            other_day=_OTHER_DAY,
            level_discount=_LEVEL_DISCOUNT,
        )

    def values(self, series: Series, origins: Indices, offsets: Indices, columns: Indices) -> Array:
        """Read the earlier cycles, as origins × cycles × cells."""
        return series.cycles_before(origins, self.starts, offsets, columns)

    def is_other_day(self, series: Series, origins: Indices) -> Flags:
        """Mark where just one of the two days is a weekend, as origins × cycles."""
        if self.days is None or series.week_hours is None:
            return np.zeros((len(origins), len(self.starts)), bool)
        day = (series.week_hours[origins, None] + self.lead) // 24
        return np.asarray((day % 7 >= _SATURDAY) != ((day - self.days) % 7 >= _SATURDAY))

    def lacks_like_day(self, series: Series, origins: Indices) -> Flags:
        """Whether the history reaches back to no day of the kind that is to be forecast."""
        is_reached = series.slots[origins, None] + self.starts >= series.slots[0]
        is_other = self.is_other_day(series, origins)
        return np.asarray(is_other.any(axis=1) & ~(is_reached & ~is_other).any(axis=1))

    def weights(self, series: Series, origins: Indices) -> Array:
        """Weigh the earlier cycles, as origins × cycles."""
        if not self.shares_series or len(origins) < _MANY * len(series.y):
            distances, is_seen = self._distances(series, origins)
        else:
            distances, is_seen = self._all_distances(series)
            distances, is_seen = distances[origins], is_seen[origins]
        unlike = distances + self.other_day * self.is_other_day(series, origins)
        return is_seen * self.priors * np.exp(-self.sharpness * unlike)

    def _all_distances(self, series: Series) -> tuple[Array, Flags]:
        """Keep every row's distances, which each fold needs, and each step that reads the same cycles."""
        key = self.starts.tobytes(), self.recent.tobytes(), self.fading.tobytes(), self.level_discount
        if key not in series.derived:
            series.derived[key] = self._distances(series, np.arange(len(series.y)))
        return series.derived[key]

    def _distances(self, series: Series, origins: Indices) -> tuple[Array, Flags]:
        """Give each earlier cycle's distance over their mean, and whether it has any value."""
        now = series.at(origins[:, None, None], self.recent, -1)
        differences = self.values(series, origins, self.recent, np.array([-1]))
        is_known = np.isfinite(np.subtract(now, differences, out=differences))
        np.copyto(differences, 0, where=~is_known)
        total = is_known @ self.fading
        total, is_seen = np.maximum(total, 1e-300), total > 0
        level = differences @ self.fading / total
        squares = np.square(differences, out=differences) @ self.fading
        distances = squares / total - self.level_discount * level**2
        usual = distances.sum(axis=1, keepdims=True) / np.maximum(is_seen.sum(axis=1, keepdims=True), 1)
        return distances / (usual + 1e-300), is_seen

    def precedents(self, series: Series, origins: Indices, ahead: int) -> Precedents:
        start, end = self.values(series, origins, np.array([0, ahead]), np.array([-1])).transpose(2, 0, 1)
        suggested = np.nan_to_num([end, series.y[origins, None] + (end - start)])
        weights = np.isfinite(end - start) * self.weights(series, origins)
        with np.errstate(invalid="ignore"):
            weights /= weights.sum(axis=1, keepdims=True)
        means = np.vecdot(weights, suggested)
        return Precedents(means, np.vecdot(weights, (suggested - means[..., None]) ** 2))

    def profile(self, series: Series, origins: Indices, offsets: Indices, columns: Indices) -> Array:
        """Give how far a column moved from a cycle's start to an offset, as origins × cells.

        At the offset 0, it is how far the start lay above the present value.
        """
        distinct, places = np.unique(columns, return_inverse=True)
        start = self.values(series, origins, 0 * distinct, distinct).take(places, axis=2)
        start[:, :, offsets == 0] = series.values[origins[:, None, None], columns[offsets == 0]]
        moves = np.subtract(self.values(series, origins, offsets, columns), start, out=start)
        weights, is_missing = self.weights(series, origins)[:, None], np.isnan(moves)
        totals = weights.sum(axis=2, keepdims=True)
        if is_missing.any():
            np.copyto(moves, 0, where=is_missing)
            totals = weights @ ~is_missing
        with np.errstate(invalid="ignore"):
            return (weights @ moves / totals)[:, 0]
