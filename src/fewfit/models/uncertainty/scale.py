"""The scale of a response: plain, logarithmic, or between. Its errors are about even on that scale.

With r = y / knee, it is Box and Cox's (1964) power above the knee, and a logarithm below it:

    t = (r^power − 1) / power  for r ≥ 1,   log r  for r < 1 or a power of 0

So every t stands for a y above zero. The plain scale is t = y. For a chance, t is the log odds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from fewfit._utils.arrays import Array
from fewfit.models.uncertainty.trend import by_category

MOST_LOG = 200.0  # of r, either way; keeps a value and its square finite and above zero
MOST_LOG_ODDS = 15.0  # either way; a chance then keeps nine digits of its distance from 1
_KNEE = 0.1  # a choice: of the least result, so that every tested row lies well above it

# Tuned: benchmarks/by_row.py --constants varies these.
_POWERS = np.array([1, 0.75, 0.5, 0.25, 0.1, 0])
_LEAN = 1.0  # in log likelihood: by so much another scale must beat the plain one


@dataclass(frozen=True)
class Scale:
    power: float = 1.0
    knee: float = 1.0
    odds: bool = False

    @property
    def is_plain(self) -> bool:
        return self.power == 1

    @classmethod
    def of(cls, power: float, y: Array) -> "Scale":
        """Make the scale of this power, for results above zero."""
        return PLAIN if power == 1 else cls(power, _KNEE * float(y.min()))

    @property
    def floor(self) -> float:
        """The least prediction. A network that learned plain values can fall to zero, which has no place."""
        return -np.inf if self.is_plain or self.odds else self.knee * (1 if self.power else np.exp(-MOST_LOG))

    def name_of(self, response: str) -> str:
        """Name the response on a plain or a log scale, or as log odds."""
        return response if self.is_plain else f"{'logit' if self.odds else 'ln'}({response})"

    def admitted(self, prediction: Array) -> Array:
        return np.maximum(prediction, self.floor)

    def of_tested(self, predicted: Array) -> Array:
        """Scale out-of-fold predictions. A fold may have learned plain values, so even a log has a floor."""
        return predicted if self.is_plain else self.apply(np.maximum(predicted, self.knee))

    def apply(self, y: Array) -> Array:
        """Unless the scale is plain, zero and less lie infinitely far below."""
        if self.is_plain:
            return y
        if self.odds:
            return logit(np.clip(y, 0, 1)).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        with np.errstate(divide="ignore"):
            t = np.log(np.maximum(y, 0) / self.knee)
        return np.where(t > 0, np.expm1(self.power * t) / self.power, t) if self.power else t

    def restore(self, t: Array) -> Array:
        if self.is_plain:
            return t
        if self.odds:
            return expit(np.clip(t, -MOST_LOG_ODDS, MOST_LOG_ODDS))
        if self.power:
            t = np.minimum(t, 0) + np.log1p(self.power * np.maximum(t, 0)) / self.power
        return self.knee * np.exp(np.clip(t, -MOST_LOG, MOST_LOG))

    def log_slope(self, y: Array) -> Array:
        """log(dt/dy), by which likelihoods on different scales can be compared."""
        if self.is_plain:
            return np.zeros_like(y)
        return self.power * np.log(np.maximum(y / self.knee, 1)) - np.log(y)


PLAIN, LOGARITHMIC, LOG_ODDS = Scale(), Scale(power=0.0), Scale(power=0.0, odds=True)


def likeliest_scale(Z: Array, y: Array, out_of_fold: Array, learned_logs: bool) -> Scale:
    """Choose by Laplace's likelihood of the errors, which one wild row does not decide.

    Only a network that learned logarithms can have a log scale, since another may predict zero. A noisy
    category is allowed for, or its rows alone would choose.
    """
    if y.min() <= 0 or np.array_equal(y, out_of_fold):
        return PLAIN
    powers = _POWERS if learned_logs else _POWERS[_POWERS > 0]

    def log_likelihood(scale: Scale) -> float:
        sizes = np.abs(scale.apply(y) - scale.of_tested(out_of_fold))
        sizes /= by_category(Z, sizes)
        return float(scale.log_slope(y).sum() - len(y) * np.log(sizes.mean() + 1e-300))

    found = np.array([log_likelihood(Scale.of(power, y)) for power in powers])
    if not learned_logs and found.max() < found[0] + _LEAN:
        return PLAIN
    mean = softmax(found) @ powers
    return Scale.of(float(powers[np.abs(powers - mean).argmin()]), y)
