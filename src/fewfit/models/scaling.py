"""Converts the user's units to those that a network or a spread works in, and back."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array

MAX_EXPONENT = 50.0  # keeps an exponential finite


@dataclass(frozen=True)
class Scaling:
    """Maps each column from the user's units to a network's, and back.

        u = (clip(x, low, high) − centre) / spread
        z = log(1 + bend·u) / bend,  or u where bend is 0

    A bend is a shifted logarithm. The limits lie well outside the training rows and inside the logarithm's
    domain, which keeps every prediction finite.
    """

    low: Array
    high: Array
    centre: Array
    spread: Array
    bend: Array

    def apply(self, x: Array) -> Array:
        z = (np.minimum(np.maximum(x, self.low), self.high) - self.centre) / self.spread
        if len(bent := self.bend.nonzero()[0]):
            z[:, bent] = np.log1p(self.bend[bent] * z[:, bent]) / self.bend[bent]
        return z

    def restore(self, z: Array) -> Array:
        u = np.array(z, dtype=np.float64)
        if len(bent := self.bend.nonzero()[0]):
            u[:, bent] = np.expm1(np.minimum(self.bend[bent] * u[:, bent], MAX_EXPONENT)) / self.bend[bent]
        return np.minimum(np.maximum(self.centre + self.spread * u, self.low), self.high)
