"""What a forecast learns from the history that it is given: how large errors are now, and a weekly pattern.

Both come from the errors e of a simple one-step filter at the latest `rows` origins that the history has:

    factor = ((Σ fading·|e| / usual + PRIOR) / (Σ fading + PRIOR))^POWER, and at least LEAST_FACTOR
    pull = Σ g·e / (Σ g² + WEEK_PRIOR·usual²), from 0 to 1, where g is last week's change less the filter's

Of a short memory and a long one, the larger factor counts, so an interval widens fast and narrows slowly. The
factor scales the interval, and the forecast moves by the pull toward last week's change.
"""

from dataclasses import dataclass

import numpy as np

from fewfit.arrays import Array, Indices
from fewfit.data.time.series import Series
from fewfit.models.step import Filter

PRIOR = 1.0  # rows with the usual error
POWER = 1.1  # over 1, since a change of regime shows less at one step than at several
LEAST_FACTOR = 0.8
WEEK_PRIOR = 30.0
_MEMORIES = (4.0, 24.0)  # rows over which an error's weight falls to 1/e


@dataclass(frozen=True, eq=False)
class Adaptation:
    filter: Filter
    usual: float  # its mean absolute error
    rows: int
    week: int = 0  # in steps, if the lags had too little history to learn it from

    @property
    def reach(self) -> int:
        return self.rows + max(self.filter.gather.reach, self.week + 1)

    @property
    def fadings(self) -> Array:
        """Memories × origins, the latest first."""
        return np.exp(-np.arange(self.rows) / np.array(_MEMORIES)[:, None])

    def __call__(self, change: Array, series: Series, origins: Indices, ahead: int) -> tuple[Array, Array]:
        """The change after its pull, and the interval's factor."""
        recent = series.find(origins[:, None], -1 - np.arange(self.rows))
        rows = np.unique(recent[recent >= 0])
        errors, gains = np.full((2, len(series.y) + 1), np.nan)  # the last stands for a row that is absent
        filtered = self.filter(series, rows)
        errors[rows] = _change(series, rows, 0, 1) - filtered
        e = errors[recent]
        ratio = (np.abs(np.nan_to_num(e)) @ self.fadings.T / self.usual + PRIOR) / (
            np.isfinite(e) @ self.fadings.T + PRIOR
        )
        if ahead <= self.week:
            gains[rows] = _change(series, rows, -self.week, 1) - filtered
            g = np.where(np.isfinite(e), gains[recent], np.nan)
            pull = np.nansum(g * e, axis=1) / (np.nansum(g * g, axis=1) + WEEK_PRIOR * self.usual**2)
            change = change + pull.clip(0, 1) * np.nan_to_num(
                _change(series, origins, -self.week, ahead) - change
            )
        return change, np.maximum(ratio.max(axis=1) ** POWER, LEAST_FACTOR)


def _change(series: Series, origins: Indices, start: int, steps: int) -> Array:
    return series.at(origins, start + steps, -1) - series.at(origins, start, -1)
