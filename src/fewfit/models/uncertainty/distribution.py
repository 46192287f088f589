"""What the results of some rows may turn out to be. Every interval, chance and surprise is read from here.

On the response's scale, a result is its prediction plus its spread times an error of the given shape.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.structure import UNBOUNDED, Bounds
from fewfit.models.uncertainty.scale import PLAIN, Scale
from fewfit.models.uncertainty.shape import LEVEL, Shape


@dataclass(frozen=True, eq=False)
class Distribution:
    prediction: Array  # in the response's units
    spread: Array  # on the scale
    shape: Shape
    scale: Scale = PLAIN
    bounds: Bounds = UNBOUNDED
    swing: Array | float = 0.0  # on the scale: how far inputs that are missing could move the prediction

    def __getitem__(self, rows: Indices | Flags) -> "Distribution":
        swing = np.broadcast_to(self.swing, self.spread.shape)
        return replace(self, prediction=self.prediction[rows], spread=self.spread[rows], swing=swing[rows])

    def moved(self, prediction: Array, factor: Array | float = 1.0) -> "Distribution":
        """Centre it on another prediction, and make it so many times as wide."""
        return replace(self, prediction=prediction, spread=factor * self.spread, swing=factor * self.swing)

    def shifted(self, deviations: Array) -> "Distribution":
        """Raise it by so many standard deviations of each row's own error."""
        shift = deviations * self.shape.deviation * self.spread
        return replace(self, prediction=self.scale.restore(self.scale.apply(self.prediction) + shift))

    def within(self, bounds: Bounds) -> "Distribution":
        return replace(self, prediction=self.prediction.clip(*bounds), bounds=bounds)

    def interval(self, level: float = LEVEL) -> Array:
        """The lower ends, and the upper ends. Past the shape's `max_level`, they widen no further."""
        return self.scale.restore(self.scale.apply(self.prediction) + self.reaches(level)).clip(*self.bounds)

    def reaches(self, level: float = LEVEL) -> Array:
        """Give the steps from the prediction down and up to the interval's ends, on the scale."""
        reach, skew = self.shape.multiplier(level) * self.spread, self.shape.skew
        down, up = (skew - 1) * reach, (skew + 1) * reach
        if self.scale.odds:  # a mean chance lies nearer to a half than the median does, by MacKay's factor
            factor = np.sqrt(1 + np.pi / 8 * (self.shape.deviation * self.spread) ** 2)
            shift = (factor - 1) * self.scale.apply(self.prediction)
            down, up = np.minimum(down + shift, 0), np.maximum(up + shift, 0)
        return np.array([down - self.swing, up + self.swing])

    def chance_under(self, limit: Array | float) -> Array:
        chance = self.shape.chance_under(self._score(limit))
        return np.select([limit <= self.bounds[0], limit > self.bounds[1]], [0, 1], chance)

    def chance_over(self, limit: Array | float) -> Array:
        chance = self.shape.chance_under(-self._score(limit))
        return np.select([limit >= self.bounds[1], limit < self.bounds[0]], [0, 1], chance)

    def surprise(self, observed: Array, sides: Indices) -> Array:
        """Measure how far each value lies above its prediction, in standard deviations of its row's error.

        Where `sides` is 1 or −1, the value is only a limit, and counts as the mean of what lies beyond it.
        """
        if not self.scale.is_plain:  # which has no place for zero, so that is read as "under the knee"
            sides = np.where(observed > 0, sides, np.where(sides > 0, 1, -1))
            observed = np.where(observed > 0, observed, self.scale.knee)
        found = self._score(observed) / (self.shape.deviation + 1e-300)
        return np.where(sides, sides * mean_beyond(sides * found), found)

    def holds(self, observed: Array, sides: Indices | int = 0) -> Flags:
        lower, upper = self.interval()
        return holds(lower, upper, observed, sides)

    def _score(self, value: Array | float) -> Array:
        """The signed score that would give this value."""
        units = (np.abs(self.reaches()) + 1e-300) / (self.shape.multiplier(LEVEL) + 1e-300)
        error = self.scale.apply(np.asarray(value)) - self.scale.apply(self.prediction)
        with np.errstate(over="ignore"):
            return error / np.where(error < 0, *units)


class Trial(Distribution):
    """The result of one trial is 1 or 0. Its prediction and its interval are those of the chance of a 1."""

    def chance_under(self, limit: Array | float) -> Array:
        return np.where(limit > 1, 1, np.where(limit > 0, 1 - self.prediction, 0))

    def chance_over(self, limit: Array | float) -> Array:
        return np.where(limit < 0, 1, np.where(limit < 1, self.prediction, 0))


def holds(lower: Array, upper: Array, observed: Array, sides: Indices | int) -> Flags:
    """Tell whether each value lies in its interval. A limit does if what lies beyond it reaches that."""
    return ((lower <= observed) | (sides > 0)) & ((observed <= upper) | (sides < 0))


def mean_beyond(limit: Array) -> Array:
    """The mean of a standard normal variable that is above this limit: the inverse Mills ratio."""
    near = np.clip(limit, -30, 30)  # further out, it is the limit itself or 0
    return np.maximum(np.exp(-(near**2) / 2 - log_ndtr(-near)) / np.sqrt(2 * np.pi), limit)
