"""Widens a forecast's interval by the size of recent errors, after Hull and White (1998).

With e the errors of a simple one-step filter at the latest `rows` origins that the history has:

    factor = max(least, ((Σ fading·|e| / usual + prior) / (Σ fading + prior)) ^ power)

A file of 0.2.0 takes the larger factor of two `memories`. With a `week`, it also moves the forecast toward
last week's change, by

    pull = Σ g·e / (Σ g² + week_prior·usual²), from 0 to 1, where g is last week's change less the filter's
"""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.time.series import Series
from fewfit.models.steps.step import Filter


@dataclass(frozen=True, eq=False)
class Adaptation:
    filter: Filter
    usual: float  # its mean absolute error
    rows: int
    # The defaults are those of a file of 0.2.0.
    week: int = 0  # in steps
    memories: tuple[float, ...] = (4.0, 24.0)  # rows over which an error's weight falls to 1/e
    power: float = 1.1
    least: float = 0.8
    prior: float = 1.0  # rows with the usual error, so that a history without any errors has the factor 1
    week_prior: float = 30.0

    @property
    def reach(self) -> int:
        return self.rows + max(self.filter.gather.reach, self.week + 1)

    @property
    def fadings(self) -> Array:
        """Memories × origins, the latest first."""
        return np.exp(-np.arange(self.rows) / np.array(self.memories)[:, None])

    def __call__(self, change: Array, series: Series, origins: Indices, ahead: int) -> tuple[Array, Array]:
        """The change after its pull, and the interval's factor."""
        recent = series.find(origins[:, None], -1 - np.arange(self.rows))
        rows = np.unique(recent[recent >= 0])
        errors, gains = np.full((2, len(series.y) + 1), np.nan)  # the last stands for a row that is absent
        filtered = self.filter(series, rows)
        errors[rows] = _change(series, rows, 0, 1) - filtered
        e = errors[recent]
        weighted = np.abs(np.nan_to_num(e)) @ self.fadings.T / self.usual
        ratio = (weighted + self.prior) / (np.isfinite(e) @ self.fadings.T + self.prior)
        if ahead <= self.week:
            gains[rows] = _change(series, rows, -self.week, 1) - filtered
            g = np.where(np.isfinite(e), gains[recent], np.nan)
            pull = np.nansum(g * e, axis=1) / (np.nansum(g * g, axis=1) + self.week_prior * self.usual**2)
            last_week = _change(series, origins, -self.week, ahead)
            change = change + pull.clip(0, 1) * np.nan_to_num(last_week - change)
        return change, np.maximum(ratio.max(axis=1) ** self.power, self.least)


def _change(series: Series, origins: Indices, start: int, steps: int) -> Array:
    return series.at(origins, start + steps, -1) - series.at(origins, start, -1)
