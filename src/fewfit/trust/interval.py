"""Conformal prediction intervals from out-of-fold errors."""

from dataclasses import dataclass

import numpy as np

from fewfit.messages import InputError, Message
from fewfit.network import Array


@dataclass(frozen=True)
class Interval:
    scores: Array  # ascending

    @classmethod
    def fit(cls, Z: Array, y: Array, out_of_fold: Array, ordered: bool = False) -> "Interval":
        return cls(np.sort(np.abs(y - out_of_fold)[np.isfinite(out_of_fold)]))

    @property
    def max_level(self) -> float:
        """The highest level that the tested rows can vouch for."""
        return len(self.scores) / (len(self.scores) + 1)

    def shortfall(self, level: float) -> Message | None:
        """What to tell the user when there are too few rows for this level."""
        if level <= self.max_level:
            return None
        return Message(
            "Too few rows for a {level:g}% interval: it needs {needed} tested rows and this model has {rows}. "
            "The interval shown is the widest they support, and covers about {reached:.0f}%.",
            level=100 * level,
            needed=int(np.ceil(level / (1 - level) - 1e-9)),
            rows=len(self.scores),
            reached=100 * self.max_level,
        )

    def bounds(self, Z: Array, prediction: Array, level: float) -> tuple[Array, Array]:
        """Lower and upper bounds. Past `max_level` they widen no further: show `shortfall` with them."""
        if not 0 < level < 1:
            raise InputError("The level must lie between 0 and 1, such as 0.9, not {level}.", level=level)
        half = np.quantile(self.scores, level, method="weibull")
        return prediction - half, prediction + half
