"""Calibrates the intervals of a backtest, each period's from the periods before it."""

from collections.abc import Callable

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.models.uncertainty.shape import Shape
from fewfit.runtime import Stage
from fewfit.study.calibration import Calibration, Tested
from fewfit.study.plan import FINAL, Problem

_FEWEST_ROWS = 10  # a conformal interval at 90% needs nine errors, and one more is to spare


def calibrate_backtest(
    problem: Problem,
    fit: Callable[[Indices | slice, Stage], ErrorModel],
    base: Array,
    Z: Array,
    out_of_fold: Array,
    factors: Array,
) -> Calibration:
    """Calibrate with `fit`, which learns the errors of some rows. `factors` scale each row's interval."""
    # An interval covers its own calibration rows by design, so each period is given that of the earlier ones.
    tested = []
    for period, (train, test) in enumerate(problem.splits, 1):
        if np.isfinite(out_of_fold[train]).sum() >= _FEWEST_ROWS:
            own = fit(train, period).around(Z[test], out_of_fold[test])
            moved = own.moved(base[test] + out_of_fold[test], factors[test])
            tested.append(Tested(test, moved.within(problem.dataset.bounds)))
    held = [each for rows, own in tested for each in own.holds(problem.dataset.y[rows])]
    return Calibration(fit(slice(None), FINAL), tested, float(np.mean(held)) if held else np.nan)


def weighted_shape(errors: Array, spreads: Array) -> Shape:
    """Each row counts as much as its spread, which gives the least interval score.

    Otherwise the rows that are never missed, such as the nights of solar power, would let the others be
    missed twice as often.
    """
    errors, spreads = errors[np.isfinite(errors)], spreads[np.isfinite(errors)]
    scores = np.abs(errors) / spreads
    order = np.argsort(scores)
    shares = np.cumsum(spreads[order]) / spreads.sum()
    return Shape.of(scores[order][shares.searchsorted((np.arange(len(scores)) + 0.5) / len(scores))])
