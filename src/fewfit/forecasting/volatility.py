"""Fits the simple one-step filter whose latest errors widen a forecast's interval."""

import numpy as np

from fewfit.data import Series
from fewfit.estimators.ridge import fit_ridge
from fewfit.forecasting.history import History
from fewfit.forecasting.lags import Lags, Order
from fewfit.forecasting.validation import forward_ridge
from fewfit.models.steps.adaptation import Adaptation
from fewfit.models.steps.step import Filter, Gather

# Tuned: benchmarks/logs.py --constants varies these.
_FILTER_ORDER = Order(own=4, inputs=2, level=False)
_DECAY_ROWS = 16.0  # over which an error's weight falls to 1/e, as with RiskMetrics' decay of 0.94

_WINDOW = 3  # in decay times; older errors would have under 5% of the weight
_ROUNDING = 1e-9  # a smaller share of the usual change is no error
_MOST_FILTER_ROWS = 2500  # bounds the time
_FEWEST_FILTER_ROWS = 20  # a choice: the mean of fewer errors is too uncertain to scale by


def fit_volatility(history: History, series: Series) -> Adaptation | None:
    """Return None if the target is not in every row, or is forecast without error.

    The usual error is that in the later half, where the backtest sets the intervals' width. Calmer rows never
    narrow them: a quiet Sunday says little about Monday.
    """
    if history.stride > 1:
        return None
    schema, origins = history.schema, np.arange(len(series.y))[-_MOST_FILTER_ROWS:]
    lagged = Lags((_FILTER_ORDER,)).gather(schema, (), 1)
    # The filter reads changes alone, since an input's level may drift far from where it was fitted.
    changes = lagged.relative
    gather = Gather(lagged.offsets[changes], lagged.columns[changes], changes[changes])
    X, change = gather(series, origins), series.at(origins, 1, -1) - series.y[origins]
    usable = np.isfinite(change + X.sum(axis=1))
    if usable.sum() < _FEWEST_FILTER_ROWS:
        return None
    X, change = X[usable], change[usable]
    sizes = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    weights, bias = fit_ridge(X / sizes, change, forward_ridge(X / sizes, change).penalty)
    margin = np.where(gather.columns < len(schema.inputs), np.ptp(X, axis=0), np.inf)
    low, high = X.min(axis=0) - margin, X.max(axis=0) + margin
    one_step = Filter(gather, weights / sizes, bias, low, high, np.zeros(len(sizes)))
    rows = np.arange(len(series.y))
    errors = np.abs(series.at(rows, 1, -1) - series.y - one_step(series, rows))
    errors = errors[np.isfinite(errors)]
    usual_error = float(errors[len(errors) // 2 :].mean())
    if usual_error <= _ROUNDING * np.abs(change).mean():
        return None
    window = round(_WINDOW * _DECAY_ROWS)
    return Adaptation(one_step, usual_error, window, memories=(_DECAY_ROWS,), power=1, least=1)
