"""One response's errors on new rows, beside the error that is expected from cross-validation.

Each error counts in standard deviations of its own row, so a row with small errors can show a fault too.
A refit is needed for a bias or a scatter that is large enough to matter, and that chance does not explain.
If the training errors were autocorrelated, as in a log, consecutive rows count as fewer independent ones.
The latest rows are also judged by themselves, since a long good past would hide a fault that has just begun.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import bdtr, fdtri

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import number
from fewfit.data import Column
from fewfit.messages import Message
from fewfit.models.predictor import Prediction, Predictor
from fewfit.models.uncertainty.distribution import Distribution, holds
from fewfit.models.uncertainty.shape import LEVEL
from fewfit.study.scores import rms

# Choices: the least bias and the least RMSE that matter, in standard deviations.
_BIAS_MATTERS, _RATIO_MATTERS = 0.75, 1.4
# Both tests are at the 1% level, which is a choice. A normal variable passes ±2.6 with about that chance.
_BIAS_Z, _RATIO_SIGNIFICANCE = 2.6, 0.01
_SURE = 0.99  # a choice
_MOST_SURPRISE = 1e6  # keeps squares finite, for a model that had no error at all

# Tuned: benchmarks/retest.py --constants varies these.
_LATEST_ROWS, _FAR_OFF = 7, 3.5  # a median error of so many rows is far off at so many deviations
_MEDIAN_SHARE = 0.5  # of the bias's limit, which the median error must pass too
_ROWS_PER_DEGREE = 2  # of freedom in the F-test, since real errors have heavier tails than normal ones
_LEAST_HELD, _HELD_SIGNIFICANCE = 0.5, 0.001  # of the rows, by their 90% intervals


@dataclass(frozen=True, eq=False)
class Performance:
    target: Column
    rows: Indices  # their numbers in the file
    actual: Array
    sides: Indices  # 1 or −1 where that is only a limit
    predicted: Prediction
    expected: Distribution  # the same, without any widening after large errors, which would hide them
    predictor: Predictor

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def errors(self) -> Array:
        """The errors, which are 0 for a prediction on the stated side of a limit."""
        errors = self.actual - self.predicted.prediction
        return np.where(errors * self.sides < 0, 0, errors)

    @cached_property
    def _surprises(self) -> Array:
        return self.expected.surprise(self.actual, self.sides).clip(-_MOST_SURPRISE, _MOST_SURPRISE)

    @property
    def telling_rows(self) -> int:
        """The number of rows, without the limits that the result was sure to pass."""
        chances = [self.expected.chance_over(self.actual), self.expected.chance_under(self.actual)]
        return int(np.sum(np.select([self.sides > 0, self.sides < 0], chances) < _SURE))

    @property
    def rmse(self) -> float:
        return rms(self.errors)

    @property
    def promised_rmse(self) -> float:
        """The cross-validated RMSE, under the name that check.json gives it."""
        return self.predictor.rmse

    @property
    def expected_rmse(self) -> float:
        """The RMSE to expect of these very rows, which may be noisier or quieter than the training rows."""
        return rms(self.expected.shifted(np.ones(len(self.rows))).prediction - self.expected.prediction)

    @property
    def bias(self) -> float:
        """The mean of actual less predicted."""
        return float(self.errors.mean())

    @property
    def coverage(self) -> float:
        return float(holds(self.predicted.lower, self.predicted.upper, self.actual, self.sides).mean())

    @property
    def _standard_error(self) -> float:
        """The standard error of the mean of so many consecutive errors, in standard deviations."""
        count, measured = len(self.rows), self.predictor.block_mean_errors
        if measured is None:
            return count**-0.5
        # Past the longest block that was measured, it falls as for independent errors.
        longest = 2 ** (len(measured) - 1)
        within = float(np.interp(np.log2(count), np.arange(len(measured)), measured))
        return max(count**-0.5, within * min(1.0, longest / count) ** 0.5)

    @property
    def _bias_limit(self) -> float:
        """The model's own level is uncertain too, since it was fitted on few rows."""
        tested = len(self.predictor.errors.shape.scores)
        by_chance = _BIAS_Z * float(np.hypot(self._standard_error, tested**-0.5))
        return max(_BIAS_MATTERS, by_chance)

    @property
    def _scatter_limit(self) -> float:
        """The limit comes from an F-test of the new errors' mean square against the tested rows'."""
        new, tested = self._standard_error**-2, len(self.predictor.errors.shape.scores)
        ratio = fdtri(max(2, new / _ROWS_PER_DEGREE), tested / _ROWS_PER_DEGREE, 1 - _RATIO_SIGNIFICANCE)
        return max(_RATIO_MATTERS, float(np.sqrt(ratio)))

    @property
    def fault(self) -> Message | None:
        """The reason why the model needs a refit. One outlier is no reason."""
        surprises, limit = self._surprises, self._bias_limit
        others = np.delete(surprises, np.abs(surprises).argmax())
        if not len(others):
            return None
        if abs(surprises.mean()) > limit and abs(np.median(surprises)) > _MEDIAN_SHARE * limit:
            return self._offset
        latest = np.median(np.abs(surprises[-_LATEST_ROWS:]))
        if len(others) >= _LATEST_ROWS and latest > _FAR_OFF:
            return Message("the latest values of “{name}” are far from their predictions", name=self.name)
        if rms(others) > self._scatter_limit:
            return Message(
                "the errors of “{name}” are {ratio:.1f} times as large as expected",
                name=self.name,
                ratio=rms(surprises),
            )
        independent = round(self._standard_error**-2)
        by_chance = bdtr(round(self.coverage * independent), independent, LEVEL)
        if self.coverage < _LEAST_HELD and by_chance < _HELD_SIGNIFICANCE:
            return Message(
                "only {share:.0%} of the values of “{name}” lie inside their 90% intervals",
                share=self.coverage,
                name=self.name,
            )
        return None

    @property
    def _offset(self) -> Message:
        if self.expected.scale.power:
            # A shift among quiet rows would be lost in the plain mean of noisy ones.
            bias = np.average(self.errors, weights=self.expected.spread**-2)
            return Message(
                "“{name}” is off by {bias}, as a weighted mean",
                name=self.name,
                bias=number(self.target.shown(bias), 3),
            )
        factor = np.median(1 + self.errors / self.predicted.prediction)
        return Message(
            "“{name}” is about {factor} times its prediction", name=self.name, factor=number(factor, 3)
        )

    @property
    def outlier(self) -> int | None:
        """The one row without which the scatter would be within its limit."""
        is_too_large = not self.fault and rms(self._surprises) > self._scatter_limit
        return int(self.rows[np.abs(self._surprises).argmax()]) if is_too_large else None

    def figures(self) -> dict[str, Any]:
        return {
            "holds": not self.fault,
            "rows": len(self.rows),
            "stray_row": self.outlier,
            "rmse": self.rmse,
            "promised_rmse": self.promised_rmse,
            "expected_rmse": self.expected_rmse,
            "bias": self.bias,
            "coverage": self.coverage,
            "bias_limit": self._bias_limit * self.expected_rmse,
            "rmse_limit": self._scatter_limit * self.expected_rmse,
            "in_range": float(self.predicted.in_range.mean()),
        }
