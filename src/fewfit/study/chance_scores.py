"""How well predicted chances agree with the events that happened."""

from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from fewfit._utils.arrays import Array
from fewfit.data import Dataset

_LEAST_CHANCE = 1e-4  # a choice, of an event in a row's trials: so that one surprise cannot decide a ranking


@dataclass(frozen=True)
class ChanceScores:
    """What is undefined for these rows is NaN."""

    deviance: float  # binomial, as a mean over the rows
    brier: float  # a mean over the trials
    auc: float
    r2: float  # the share of the base rate's deviance that is explained

    @property
    def rmse(self) -> float:
        """That of the deviance residuals, by which it is ranked and tested like any other model."""
        return self.deviance**0.5

    @classmethod
    def of(cls, data: Dataset, chances: Array) -> "ChanceScores":
        y, trials = data.y, data.trial_counts
        deviance, base = (float(np.mean(residuals(data, p) ** 2)) for p in (chances, base_rate(data)))
        brier = np.average(y * (1 - chances) ** 2 + (1 - y) * chances**2, weights=trials)
        levels = np.unique(chances, return_inverse=True)[1]
        events, others = np.bincount(levels, trials * y), np.bincount(levels, trials * (1 - y))
        if not (pairs := events.sum() * others.sum()):
            return cls(deviance, float(brier), np.nan, np.nan)
        auc = events @ (others.cumsum() - others / 2) / pairs
        return cls(deviance, float(brier), float(auc), 1 - deviance / base if base else np.nan)


def base_rate(data: Dataset) -> float:
    return float(np.average(data.y, weights=data.trial_counts))


def residuals(data: Dataset, chances: Array | float) -> Array:
    """Give the deviance residuals, whose squares add up to the deviance."""
    least = _LEAST_CHANCE / data.trial_counts
    y, p = data.y, np.clip(chances, least, 1 - least)
    return np.sign(y - p) * np.sqrt(np.abs(2 * data.trial_counts * (rel_entr(y, p) + rel_entr(1 - y, 1 - p))))


def confusion(data: Dataset, chances: Array) -> Array:
    """Count the trials: events and others, by whether their chance was at least a half, or less."""
    is_likely, counts = chances >= 0.5, data.trial_counts * np.array([data.y, 1 - data.y])
    return np.c_[counts @ is_likely, counts @ ~is_likely].round()
