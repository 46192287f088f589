"""Keep a mixture's total while some of its parts are moved or held."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.models import Model

_TRACE = 1e-6  # of the total: what an absent part counts as, so that it grows once the others are full


@dataclass(frozen=True)
class Blend:
    total: float
    held: list[int]
    free: list[int]
    low: Array  # of the free parts in the data
    high: Array

    @staticmethod
    def has(model: Model, index: int) -> bool:
        return bool((mixture := model.structure.mixture) and index in mixture.parts)

    @classmethod
    def of(cls, model: Model, held: Sequence[int]) -> "Blend":
        mixture, ranges = model.structure.mixture, model.responses[0].predictor.ranges
        assert mixture
        free = [at for at in mixture.parts if at not in held]
        return cls(
            mixture.total,
            [at for at in mixture.parts if at in held],
            free,
            ranges.low[free],
            ranges.high[free],
        )

    def moved(self, setting: Array, index: int) -> Array:
        """Make way for this held part, which stops where the free ones can give or take no more."""
        room = self.total - setting[self.held].sum() + setting[index]
        stopped = setting.copy()
        stopped[index] = np.clip(
            setting[index], max(room - self.high.sum(), 0), max(room - self.low.sum(), 0)
        )
        return self.filled(stopped)

    def filled(self, setting: Array) -> Array:
        """Scale the free parts together until the total is met. Each stops at the end of its range."""
        setting = setting.copy()
        if self.free:
            parts = np.maximum(setting[self.free], _TRACE * self.total)
            factors = np.sort(np.r_[self.low / parts, self.high / parts])  # at which a part reaches an end
            sums = np.clip(factors[:, None] * parts, self.low, self.high).sum(axis=1)
            factor = np.interp(self.total - setting[self.held].sum(), sums, factors)
            setting[self.free] = np.clip(factor * parts, self.low, self.high)
        return setting

    def rounded(self, setting: Array) -> Array:
        """Round the free parts to five digits of the total. The one with most room takes what is left."""
        setting = setting.copy()
        if self.free:
            setting[self.free] = parts = setting[self.free].round(4 - int(np.floor(np.log10(self.total))))
            roomiest = self.free[np.minimum(parts - self.low, self.high - parts).argmax()]
            setting[roomiest] = round(
                setting[roomiest] + self.total - setting[self.held + self.free].sum(), 12
            )
        return setting
