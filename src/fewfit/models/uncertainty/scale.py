"""The scale of a response: plain, logarithmic, or between. Its errors are symmetric on that scale.

With r = y / knee, it is Box and Cox's (1964) power above the knee, and a logarithm below it:

    t = (r^power − 1) / power  for r ≥ 1,   log r  for r < 1 or a power of 0

So every t stands for a y above zero. The plain scale is t = y.
"""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array

MOST_LOG = 200.0  # of r, either way; keeps a value and its square finite and above zero


@dataclass(frozen=True)
class Scale:
    power: float = 1.0
    knee: float = 1.0

    @property
    def is_plain(self) -> bool:
        return self.power == 1

    def apply(self, y: Array) -> Array:
        """Unless the scale is plain, zero and less lie infinitely far below."""
        if self.is_plain:
            return y
        with np.errstate(divide="ignore"):
            t = np.log(np.maximum(y, 0) / self.knee)
        return np.where(t > 0, np.expm1(self.power * t) / self.power, t) if self.power else t

    def restore(self, t: Array) -> Array:
        if self.is_plain:
            return t
        if self.power:
            t = np.minimum(t, 0) + np.log1p(self.power * np.maximum(t, 0)) / self.power
        return self.knee * np.exp(np.clip(t, -MOST_LOG, MOST_LOG))

    def log_slope(self, y: Array) -> Array:
        """log(dt/dy), by which likelihoods on different scales can be compared."""
        if self.is_plain:
            return np.zeros_like(y)
        return self.power * np.log(np.maximum(y / self.knee, 1)) - np.log(y)


PLAIN, LOGARITHMIC = Scale(), Scale(power=0.0)
