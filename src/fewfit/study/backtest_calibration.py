"""The errors of a forecast's step or a soft sensor, and how each period looked from those before it."""

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.models.uncertainty.shape import Shape
from fewfit.runtime import Stage
from fewfit.study.calibration import Calibration, Tested
from fewfit.study.plan import FINAL, Features, Problem

_FEWEST_ROWS = 10  # a conformal interval at 90% needs nine errors, and one more is to spare


def calibrate_backtest(
    problem: Problem, features: Features, Z: Array, out_of_fold: Array, factors: Array
) -> Calibration:
    """`factors` scale each row's interval, by its spread and by any widening after large errors.

    The scores take no account of the widening. Large errors one step ahead may not last, and would then make
    the scores of later steps too small.
    """
    y = features.data.y
    errors = y - out_of_fold

    def fit(rows: Indices | slice, stage: Stage) -> ErrorModel:
        if problem.step:
            return ErrorModel(_shape(errors[rows], problem.spreads(out_of_fold, stage)[rows]))
        return ErrorModel.fit(Z[rows], y[rows], out_of_fold[rows], ordered=True)

    # An interval covers its own calibration rows by design, so each period is given that of the earlier ones.
    tested = []
    for period, (train, test) in enumerate(problem.splits, 1):
        if np.isfinite(errors[train]).sum() >= _FEWEST_ROWS:
            own = fit(train, period).around(Z[test], out_of_fold[test])
            moved = own.moved(features.base[test] + out_of_fold[test], factors[test])
            tested.append(Tested(test, moved.within(problem.dataset.bounds)))
    return Calibration(fit(slice(None), FINAL), tested)


def _shape(errors: Array, spreads: Array) -> Shape:
    """Each row counts as much as its spread, which gives the least interval score.

    Otherwise the rows that are never missed, such as the nights of solar power, would let the others be
    missed twice as often.
    """
    errors, spreads = errors[np.isfinite(errors)], spreads[np.isfinite(errors)]
    scores = np.abs(errors) / spreads
    order = np.argsort(scores)
    shares = np.cumsum(spreads[order]) / spreads.sum()
    return Shape.of(scores[order][shares.searchsorted((np.arange(len(scores)) + 0.5) / len(scores))])
