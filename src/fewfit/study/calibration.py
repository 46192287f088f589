"""A model's errors from cross-validation, and what it would have said of each tested row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.dataset import Dataset
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.study.scores import rms


class Tested(NamedTuple):
    """Some rows of a problem, with their distribution as if they were new."""

    rows: Indices
    distribution: Distribution


@dataclass(frozen=True, eq=False)
class Calibration:
    errors: ErrorModel
    tested: Sequence[Tested]  # a table has one, and a backtest one for each period that follows others

    def intervals(self, data: Dataset) -> Array:
        """The lower and the upper end for each row. NaN for a row that has no distribution."""
        found = np.full((2, len(data.y)), np.nan)
        for rows, distribution in self.tested:
            found[:, rows] = distribution.interval()
        return found

    def coverage(self, data: Dataset) -> float:
        held = [each for rows, distribution in self.tested for each in distribution.holds(data.y[rows])]
        return float(np.mean(held)) if held else np.nan


def calibrate(data: Dataset, Z: Array, out_of_fold: Array) -> Calibration:
    errors, spread = ErrorModel.calibrated(Z, data.y, out_of_fold, data.ordered, data.groups)
    rows = np.flatnonzero(np.isfinite(spread))
    own = Distribution(out_of_fold[rows], spread[rows], errors.shape, bounds=data.bounds)
    return Calibration(errors, [Tested(rows, own)])


def block_mean_errors(errors: Array) -> Array:
    """The RMS mean of 1, 2, 4… consecutive errors, over that of one. Independent ones give 1/√n."""
    errors = errors[np.isfinite(errors)]
    sums = np.cumsum(np.r_[0, errors]) / (rms(errors) or 1.0)
    lengths = 2 ** np.arange(max(1, (len(errors) // 4).bit_length()))
    return np.array([rms(sums[length:] - sums[:-length]) / length for length in lengths])
