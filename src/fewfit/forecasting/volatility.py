"""Fits the simple filter whose latest errors scale a forecast's interval."""

import numpy as np

from fewfit.data import Series
from fewfit.estimators.ridge import fit_ridge
from fewfit.forecasting.history import History
from fewfit.forecasting.lags import Depth, Lags
from fewfit.forecasting.linear import forward_ridge
from fewfit.models.steps.adaptation import Adaptation
from fewfit.models.steps.step import Filter, Gather

_DEPTH = Depth(own=4, inputs=2, level=False)
# benchmarks/logs.py measures these.
_MEMORY = 32.0  # rows, as with RiskMetrics' slower decay of 0.97
_POWER = 1.3  # errors several steps ahead grow faster than the filter's
_LEAST = 0.9  # a calm spell may end within the horizon
_ROWS = 2500
_FEWEST_ROWS = 20


def fit_volatility(history: History, series: Series) -> Adaptation | None:
    """None if the target is not in every row, or is forecast without error."""
    schema, origins = history.schema, np.arange(len(series.y))[-_ROWS:]
    every = Lags((_DEPTH,)).gather(schema, (), 1)
    # Changes alone, since an input's level may wander far from where the filter learned.
    changes = every.relative
    gather = Gather(every.offsets[changes], every.columns[changes], changes[changes])
    X, change = gather(series, origins), series.at(origins, 1, -1) - series.y[origins]
    if history.stride > 1 or (usable := np.isfinite(change + X.sum(axis=1))).sum() < _FEWEST_ROWS:
        return None
    X, change = X[usable], change[usable]
    sizes = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    penalty, errors = forward_ridge(X / sizes, change)
    weights, bias = fit_ridge(X / sizes, change, penalty)
    if not (usual := float(np.nanmean(np.abs(errors)))):
        return None
    room = np.where(gather.columns < len(schema.inputs), np.ptp(X, axis=0), np.inf)
    simple = Filter(
        gather, weights / sizes, bias, X.min(axis=0) - room, X.max(axis=0) + room, np.zeros(len(sizes))
    )
    return Adaptation(simple, usual, round(3 * _MEMORY), memories=(_MEMORY,), power=_POWER, least=_LEAST)
