"""How far predictions are from the truth, and whether two models really differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from fewfit.arrays import Array
from fewfit.data import Split

LEAST_GAIN_OVER_MEAN = 0.05  # a model whose error is not this much lower is of no use
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Scores:
    """Errors in the target's units. What is undefined for these rows is NaN."""

    rmse: float
    mae: float
    r2: float
    mape: float  # in percent; undefined if the target touches or crosses zero

    @classmethod
    def of(cls, actual: Array, predicted: Array) -> "Scores":
        errors = np.abs(predicted - actual)
        mse = float(np.mean(errors**2))
        one_sign = actual.min() > 0 or actual.max() < 0
        return cls(
            rmse=mse**0.5,
            mae=float(errors.mean()),
            r2=1 - mse / float(actual.var()) if np.ptp(actual) else np.nan,
            mape=100 * float(np.mean(errors / np.abs(actual))) if one_sign else np.nan,
        )


def paired_p_value(first: Array, second: Array, splits: Sequence[Split]) -> float:
    """The two-sided p-value that two models are equally good, from their RMSEs on the same k folds.

    Folds share training rows, so their errors are correlated and a plain t test finds differences that are
    not there. Nadeau and Bengio's corrected resampled test widens the variance:

        t = mean(d) / sqrt((1/k + test rows / training rows) · var(d)),  with k − 1 degrees of freedom.

    d is the logarithm of the ratio of RMSEs, so that one hard fold does not drown the others.
    """
    tiny = np.finfo(float).tiny
    d = np.log(first + tiny) - np.log(second + tiny)
    if len(d) < 2 or np.abs(d).max() < 1e-9:
        return 1.0
    overlap = sum(len(test) for _, test in splits) / sum(len(train) for train, _ in splits)
    error = np.sqrt((1 / len(d) + overlap) * d.var(ddof=1))
    return float(2 * stdtr(len(d) - 1, -abs(d.mean()) / error)) if error else 0.0


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
