"""The errors of a forecast's step or a soft sensor, and how each period looked from those before it."""

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.models.uncertainty.shape import Shape
from fewfit.study.calibration import Calibration, Tested
from fewfit.study.plan import Features, Problem

_FEWEST_ROWS = 10  # a conformal interval at 90% needs nine errors, and one more is to spare


def calibrate_backtest(
    problem: Problem, features: Features, Z: Array, out_of_fold: Array, factors: Array
) -> Calibration:
    """`factors` will scale each row's interval, so its error counts as so much smaller."""
    y = features.data.y
    errors = y - out_of_fold

    def fit(rows: Indices | slice) -> ErrorModel:
        if problem.step:
            return ErrorModel(Shape.of((errors / factors)[rows]))
        return ErrorModel.fit(Z[rows], y[rows], out_of_fold[rows], ordered=True)

    # An interval covers its own calibration rows by design, so each period is given that of the earlier ones.
    tested = []
    for train, test in problem.splits:
        if np.isfinite(errors[train]).sum() >= _FEWEST_ROWS:
            own = fit(train).around(Z[test], out_of_fold[test])
            moved = own.moved(features.base[test] + out_of_fold[test], factors[test])
            tested.append(Tested(test, moved.within(problem.dataset.bounds)))
    return Calibration(fit(slice(None)), tested)
