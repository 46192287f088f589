"""The chance that a value is past a limit, now or at any step so far."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import cell_text
from fewfit.data.schema import Column
from fewfit.messages import InputError, Message
from fewfit.models.uncertainty.copula import PATHS, Copula
from fewfit.models.uncertainty.distribution import Distribution


@dataclass(frozen=True)
class Alarm:
    """A value is past the limit above `above` or below `below`."""

    above: float = np.inf
    below: float = -np.inf

    @classmethod
    def of(cls, target: Column, above: float | str | None, below: float | str | None) -> "Alarm | None":
        if above is None and below is None:
            return None
        alarm = cls(
            np.inf if above is None else target.value(above),
            -np.inf if below is None else target.value(below),
        )
        if alarm.below >= alarm.above:
            raise InputError(
                "{setting.below} must be less than {setting.above}. The alarm is for values outside "
                "that range."
            )
        return alarm

    @property
    def label(self) -> Message:
        values = {"above": cell_text(self.above), "below": cell_text(self.below)}
        if np.isfinite(self.above + self.below):
            return Message("above {above} or below {below}", **values)
        return (
            Message("above {above}", **values)
            if np.isfinite(self.above)
            else Message("below {below}", **values)
        )

    def is_past(self, values: Array) -> Flags:
        return (values > self.above) | (values < self.below)

    def tails(self, distribution: Distribution) -> Array:
        """The chances of lying below, and of lying above."""
        return np.array([distribution.chance_under(self.below), distribution.chance_over(self.above)])


def chance_so_far(tails: Array, correlation: Array, paths: int = PATHS) -> Array:
    """Turn steps × 2 × origins of `tails` into origins × steps. A Gaussian copula joins the steps' errors."""
    single = tails.sum(axis=1).T
    # The Fréchet bounds of a union, which the copula's sampling error could pass.
    least, most = np.maximum.accumulate(single, axis=1), np.minimum(single.cumsum(axis=1), 1)
    return np.clip(Copula(correlation).chance_of_any_so_far(tails, paths), least, most)


def random_walk_correlation(steps: int) -> Array:
    """The correlation between the steps' errors in a random walk, for when too few errors measure it."""
    ahead = np.arange(1, steps + 1)
    return np.sqrt(np.minimum.outer(ahead, ahead) / np.maximum.outer(ahead, ahead))
