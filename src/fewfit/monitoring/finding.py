"""One response's errors on new rows, beside the error that is expected from cross-validation.

A refit is needed for a bias or an RMSE that is large enough to matter, and that chance does not explain.
If the training errors were autocorrelated, as in a log, consecutive rows count as fewer independent ones.
The latest rows are also judged by themselves, since a long good past would hide a fault that has just begun.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import fdtri

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import number
from fewfit.messages import Message
from fewfit.models.predictor import Prediction, Predictor
from fewfit.study.scores import rms

# Choices: the least bias and the least RMSE that matter, in expected RMSEs.
_BIAS_MATTERS, _RATIO_MATTERS = 0.75, 1.4
# Both tests are at the 1% level, which is a choice. A normal variable passes ±2.6 with about that chance.
_BIAS_Z, _RATIO_SIGNIFICANCE = 2.6, 0.01

# Tuned: benchmarks/checkup.py --constants varies these.
_LATEST_ROWS, _FAR_OFF = 7, 3.5  # a median error of so many rows is far off at so many expected RMSEs
_MEDIAN_SHARE = 0.5  # of the bias's limit, which the median error must pass too
_ROWS_PER_DEGREE = 2  # of freedom in the F-test, since real errors have heavier tails than normal ones


@dataclass(frozen=True, eq=False)
class Finding:
    name: str  # of the response
    rows: Indices  # their numbers in the file
    actual: Array
    predicted: Prediction
    predictor: Predictor

    @property
    def errors(self) -> Array:
        return self.actual - self.predicted.prediction

    @property
    def rmse(self) -> float:
        return rms(self.errors)

    @property
    def promised_rmse(self) -> float:
        """The expected RMSE, under the name that check.json gives it."""
        return self.predictor.rmse

    @property
    def bias(self) -> float:
        """The mean of actual less predicted."""
        return float(self.errors.mean())

    @property
    def coverage(self) -> float:
        return float(np.mean((self.predicted.lower <= self.actual) & (self.actual <= self.predicted.upper)))

    @property
    def _standard_error(self) -> float:
        """Of the mean of so many consecutive errors, in expected RMSEs."""
        count, measured = len(self.rows), self.predictor.block_mean_errors
        if measured is None:
            return count**-0.5
        # Past the longest block that was measured, it falls as for independent errors.
        longest = 2 ** (len(measured) - 1)
        within = float(np.interp(np.log2(count), np.arange(len(measured)), measured))
        return max(count**-0.5, within * min(1.0, longest / count) ** 0.5)

    @property
    def bias_limit(self) -> float:
        """The model's own level is uncertain too, since it was fitted on few rows."""
        tested = len(self.predictor.errors.shape.scores)
        by_chance = _BIAS_Z * float(np.hypot(self._standard_error, tested**-0.5))
        return max(_BIAS_MATTERS, by_chance) * self.promised_rmse

    @property
    def rmse_limit(self) -> float:
        """From an F-test of the new errors' mean square against the tested rows'."""
        new, tested = self._standard_error**-2, len(self.predictor.errors.shape.scores)
        ratio = fdtri(max(2, new / _ROWS_PER_DEGREE), tested / _ROWS_PER_DEGREE, 1 - _RATIO_SIGNIFICANCE)
        return max(_RATIO_MATTERS, float(np.sqrt(ratio))) * self.promised_rmse

    @property
    def fault(self) -> Message | None:
        """Why the model needs a refit. One outlier is no reason."""
        errors, limit = self.errors, self.bias_limit
        others = np.delete(errors, np.abs(errors).argmax())
        if not len(others):
            return None
        if abs(self.bias) > limit and abs(np.median(errors)) > _MEDIAN_SHARE * limit:
            return Message("“{name}” is off by {bias} on average", name=self.name, bias=number(self.bias, 3))
        latest = np.median(np.abs(errors[-_LATEST_ROWS:]))
        if len(others) >= _LATEST_ROWS and latest > _FAR_OFF * self.promised_rmse:
            return Message("the latest values of “{name}” are far from their predictions", name=self.name)
        if rms(others) > self.rmse_limit:
            return Message(
                "the RMSE of “{name}” is {ratio:.1f} times the expected RMSE",
                name=self.name,
                ratio=self.rmse / (self.promised_rmse or 1e-300),
            )
        return None

    @property
    def outlier(self) -> int | None:
        """The one row without which the RMSE would be within its limit."""
        is_too_large = not self.fault and self.rmse > self.rmse_limit
        return int(self.rows[np.abs(self.errors).argmax()]) if is_too_large else None

    def figures(self) -> dict[str, Any]:
        return {
            "holds": not self.fault,
            "rows": len(self.rows),
            "stray_row": self.outlier,
            "rmse": self.rmse,
            "promised_rmse": self.promised_rmse,
            "bias": self.bias,
            "coverage": self.coverage,
            "bias_limit": self.bias_limit,
            "rmse_limit": self.rmse_limit,
            "in_range": float(self.predicted.in_range.mean()),
        }
