"""Chooses a forecast's lags, and whether it has a cycle, on forward splits of the training rows."""

from dataclasses import replace

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data import Encoder, Series
from fewfit.forecasting.history import History
from fewfit.forecasting.lags import Lags, Order
from fewfit.forecasting.linear import validate
from fewfit.forecasting.seasons import choose_season, is_daily
from fewfit.forecasting.trend import is_trending

# Limits chosen to bound the time.
_SELECTION_ROWS = 2500  # the latest ones choose
_MOST_FEATURES = 130

_LEAST_USABLE = 0.6  # a choice: long lags are not worth it if gaps leave them a smaller share of the rows
_FEWEST_ORIGINS = 10  # with fewer, the forward folds are too small to rank anything

# Tuned: benchmarks/logs.py --constants varies these.
_ORDERS = (
    Order(2, 0, level=False),
    Order(2, 0, level=True),
    Order(2, 1, level=True),
    Order(6, 0, level=False),
    Order(6, 0, level=True),
    Order(3, 2, level=False),
    Order(3, 2, level=True),
    Order(6, 6, level=False),
    Order(6, 6, level=True),
    Order(24, 0, level=True),
    Order(4, 12, level=True),
    Order(12, 12, level=True),
    Order(24, 24, level=True),
)
_LEAST_SAVING = 0.01  # the share of the RMSE that more lags, or a cycle, must save
_ROWS_PER_FEATURE = 3  # it acts only on short logs


def choose_lags(history: History, series: Series) -> Lags:
    """`series` has training rows alone. What helps at the first, the middle or the last step is kept."""
    stride, end = history.stride, series.origin + 1
    series = series.between(max(0, end - _SELECTION_ROWS * stride), end)
    aheads = sorted({stride * step for step in (1, max(1, history.horizon // 2), history.horizon)})
    lags = _candidate_lags(history, series)
    season = choose_season(history, series, aheads)
    lags = replace(lags, season=season, calendar=is_daily(history, series, season))
    errors = [_member_errors(history, series, lags, ahead) for ahead in aheads]
    orders = [order for order in lags.orders if any(_beats_nested(order, lags, each) for each in errors)]
    # A day that was found is kept. The blend weighs it, and a few days are too few to show its worth here.
    if not lags.calendar and not any(_cycle_helps(lags, each) for each in errors):
        lags = replace(lags, season=0)
    return replace(lags, orders=tuple(orders))


def _candidate_lags(history: History, series: Series) -> Lags:
    """Keep every order that there are enough rows for. None reads the level of a column that trends."""
    target = len(history.schema.inputs)
    trending = [
        at
        for at, column in enumerate(history.schema.columns)
        if not column.categories and _has_trend(series.values[:, at])
    ]
    lags = Lags((), trending=tuple(at for at in trending if at != target), stride=history.stride)
    orders = dict.fromkeys(
        Order(own, inputs if history.schema.inputs else 0, level and target not in trending)
        for own, inputs, level in _ORDERS
    )
    return replace(
        lags, orders=tuple(each for each in orders if _has_enough_rows(history, series, lags, each))
    )


def _has_trend(x: Array) -> bool:
    x = x[np.isfinite(x)]
    return bool(len(x) and np.ptp(x) and is_trending(x[:, None]).item())


def _has_enough_rows(history: History, series: Series, lags: Lags, order: Order) -> bool:
    """The smallest orders, with and without the inputs, are always tried."""
    if order.own == _ORDERS[0].own:
        return True
    ahead = history.horizon * history.stride
    gather = replace(lags, orders=(order,)).gather(history.schema, history.known, ahead)
    measured = np.flatnonzero(np.isfinite(series.y))
    usable = gather.is_whole(series, measured).sum()
    most_features = min(_MOST_FEATURES, usable / _ROWS_PER_FEATURE)
    return bool(usable >= _LEAST_USABLE * len(measured) and len(gather.offsets) <= most_features)


def _member_errors(history: History, series: Series, lags: Lags, ahead: int) -> dict[str, float]:
    """Each member's RMSE, on the same rows."""
    gather = lags.gather(history.schema, history.known, ahead)
    members = lags.members(history.schema, history.known, ahead)
    origins = np.arange(len(series.y))
    change = series.at(origins, ahead, -1) - series.y
    origins = origins[np.isfinite(change) & gather.is_whole(series, origins)]
    if len(origins) < _FEWEST_ORIGINS:
        return dict.fromkeys(members, 1.0)
    X = gather(series, origins)
    encoder = Encoder.fit(gather.inputs(history.schema), X)
    Z, steps = encoder.transform(X), ahead // history.stride
    return {
        name: validate(member, encoder.source, Z, change[origins], steps).rmse
        for name, member in members.items()
    }


def _beats_nested(order: Order, lags: Lags, errors: dict[str, float]) -> bool:
    """Whether it beats every smaller order that it contains."""
    nested = filter(order.contains, lags.orders)
    return all(errors[order.name] < (1 - _LEAST_SAVING) * errors[other.name] for other in nested)


def _cycle_helps(lags: Lags, errors: dict[str, float]) -> bool:
    plain = {order.name for order in lags.orders}
    with_cycle = min((errors[name] for name in errors.keys() - plain), default=np.inf)
    without = min(errors[name] for name in plain) or 1e-300
    return with_cycle / without < 1 - _LEAST_SAVING
