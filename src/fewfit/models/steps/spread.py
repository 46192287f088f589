"""How wide one step's interval is in a row: it follows the hour of the cycle, and the level.

    spread = constant + per_scatter·scatter + per_level·(clip(forecast, low, high) − low)

The scatter is that of the earlier cycles around the forecast, as cycle.py describes it. It is read from the
history, so a log needs no clock.
"""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.models.steps.cycle import Precedents


@dataclass(frozen=True)
class Spread:
    """The defaults give one width, as in a file of 0.3.0."""

    constant: float = 1.0
    per_scatter: float = 0.0
    usual: float = 0.0  # the scatter of a row whose earlier cycles lie in gaps
    per_level: float = 0.0
    low: float = 0.0
    high: float = 0.0

    def terms(self, forecast: Array, precedents: Precedents | None) -> tuple[Array, Array]:
        """What `per_scatter` and `per_level` multiply."""
        scatter = precedents.scatter(forecast) if precedents else np.zeros(len(forecast))
        return np.nan_to_num(scatter, nan=self.usual), forecast.clip(self.low, self.high) - self.low

    def __call__(self, forecast: Array, precedents: Precedents | None) -> Array:
        scatter, level = self.terms(forecast, precedents)
        return self.constant + self.per_scatter * scatter + self.per_level * level
