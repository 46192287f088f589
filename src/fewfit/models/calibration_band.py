"""How far a new reading may lie from a calibration curve.

A model's usual interval comes from leaving out whole standards. A curve has only a few, and without the first
or the last it is extrapolated. That interval is then too wide for a curve that bends, and too narrow for a
line. Here the noise comes from the residuals instead, as in classical calibration:

    half-width = t(n − p) · sqrt(noise(prediction) · (1/repeats + p/n) + gap)

p is the curve's effective number of parameters, and gap the variance of its error between two standards.
benchmarks/calibration.py measures the coverage.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax, stdtrit

from fewfit._utils.arrays import Array
from fewfit.data.patterns import labels, within
from fewfit.models.response import Response

# Shares of the noise's variance that grow with the signal's square, as in Rocke and Lorenzato's model.
_PROPORTIONAL = np.array([0, 0.3, 0.6, 0.8, 0.9, 0.97, 0.99, 0.997])
# Leaving a standard out doubles a gap, and an interpolation's error grows with the gap's square.
_GAP_FACTOR = 4.0


@dataclass(frozen=True)
class CalibrationBand:
    constant: float  # the noise's variance is constant + proportional·prediction²
    proportional: float
    leverage: float  # p / n
    gap: float
    dof: float

    @classmethod
    def of(cls, response: Response, column: int) -> "CalibrationBand | None":
        """None if the model's file holds no out-of-fold errors."""
        seen = response.observed
        if seen.errors is None or (tested := np.isfinite(seen.errors)).sum() < 3:
            return None
        fitted, standards, x = response.predictor.point(seen.X), labels(seen.X), seen.X[:, column]
        residuals, rows, count = seen.y - fitted, len(seen.y), int(standards.max()) + 1
        # A standard's residual is (1 − its leverage) times its error when it is left out.
        inside, outside = (
            each - within(each, standards[tested]) for each in (residuals[tested], seen.errors[tested])
        )
        leverages = np.clip(
            1 - np.divide(inside, outside, out=np.zeros(len(inside)), where=outside != 0), 0, 1
        )
        parameters = float(np.clip(count * leverages.mean(), min(2, count), 0.6 * rows))
        constant, proportional = _noise(residuals * np.sqrt(rows / (rows - parameters)), fitted)
        between = ((np.nanmin(x) < x) & (x < np.nanmax(x)))[tested]
        by_noise = (constant + proportional * fitted**2) * (
            1 / np.bincount(standards)[standards] + parameters / rows
        )
        excess = np.sum((outside**2 - by_noise[tested])[between]) / max(1, between.sum())
        return cls(
            constant, proportional, parameters / rows, max(excess, 0) / _GAP_FACTOR**2, rows - parameters
        )

    def half_widths(self, prediction: Array, level: float, repeats: Array) -> Array:
        noise = self.constant + self.proportional * prediction**2
        return stdtrit(self.dof, (1 + level) / 2) * np.sqrt(noise * (1 / repeats + self.leverage) + self.gap)


def _noise(residuals: Array, fitted: Array) -> tuple[float, float]:
    """Its two parts, averaged over their ratios by how likely each makes the residuals."""
    size = float(np.mean(fitted**2)) or 1.0
    shapes = 1 - _PROPORTIONAL[:, None] * (1 - fitted**2 / size)
    scales = np.maximum(np.mean(residuals**2 / shapes, axis=1), 1e-24 * size)
    weights = softmax(-np.log(scales[:, None] * shapes).sum(axis=1) / 2)
    return float(weights @ (scales * (1 - _PROPORTIONAL))), float(weights @ (scales * _PROPORTIONAL)) / size
