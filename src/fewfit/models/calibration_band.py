"""How far a new reading may lie from a calibration curve.

A model's usual interval comes from leaving out whole standards. A curve has only a few, and without the first
or the last it is extrapolated. That interval is then too wide for a curve that bends, and too narrow for a
line. Here the noise comes from the residuals instead, as in classical calibration:

    spread = sqrt(noise(prediction) · (1/repeats + p/n) + gap)

The shape is Student's t, with n − p degrees of freedom. p is the curve's effective number of parameters, and
gap the variance of its error between two standards. All is in plain units, unless the scale is logarithmic.
"""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.patterns import labels, within
from fewfit.models.response import Response
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.noise import noise_parts
from fewfit.models.uncertainty.scale import PLAIN, Scale
from fewfit.models.uncertainty.shape import Shape

_FEWEST_TESTED = 3  # a line through fewer rows has no residual


@dataclass(frozen=True)
class CalibrationBand:
    constant: float  # the noise's variance is constant + proportional·prediction²
    proportional: float
    leverage: float  # p / n
    gap: float
    shape: Shape
    scale: Scale

    @classmethod
    def of(cls, response: Response, column: int) -> "CalibrationBand | None":
        """Return None if the file holds no out-of-fold errors, or if a standard gave only a limit."""
        seen, tuning, scale = response.observed, response.band, response.predictor.errors.scale
        if seen.errors is None or seen.sides is not None:
            return None
        if (tested := np.isfinite(seen.errors)).sum() < _FEWEST_TESTED:
            return None
        scale, shares = (PLAIN, tuning.proportional) if scale.power else (scale, (0.0,))
        fitted = scale.apply(response.predictor.point(seen.X))
        standards = labels(seen.X)
        x = seen.X[:, column]
        y, rows, count = scale.apply(seen.y), len(seen.y), int(standards.max()) + 1
        residuals, errors = y - fitted, y - scale.of_tested(seen.y - seen.errors)

        # A standard's mean residual is (1 − its leverage) times its mean error when it is left out.
        in_fit, left_out = (
            each - within(each, standards[tested]) for each in (residuals[tested], errors[tested])
        )
        ratios = np.divide(in_fit, left_out, out=np.zeros(len(in_fit)), where=left_out != 0)
        leverages = np.clip(1 - ratios, 0, 1)
        parameters = float(np.clip(count * leverages.mean(), min(2, count), tuning.most_parameters * rows))
        constant, proportional = noise_parts(
            residuals * np.sqrt(rows / (rows - parameters)), fitted, np.array(shares)
        )

        # What the noise does not explain of an inner standard's error is that of interpolating.
        is_inner = ((np.nanmin(x) < x) & (x < np.nanmax(x)))[tested]
        repeats = np.bincount(standards)[standards]
        by_noise = (constant + proportional * fitted**2) * (1 / repeats + parameters / rows)
        excess = np.sum((left_out**2 - by_noise[tested])[is_inner]) / max(1, is_inner.sum())
        gap = max(excess, 0) / tuning.gap_factor**2
        return cls(constant, proportional, parameters / rows, gap, Shape.student(rows - parameters), scale)

    def around(self, prediction: Array, repeats: Array) -> Distribution:
        """Give the distribution of the mean of so many readings."""
        noise = self.constant + self.proportional * prediction**2
        spread = np.sqrt(noise * (1 / repeats + self.leverage) + self.gap)
        return Distribution(prediction, spread, self.shape, self.scale)
