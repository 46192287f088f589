"""Linear forecasters with other lags, which are combined with each step's own model.

No choice of lags is best for long, so an average of the good ones beats any one of them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from fewfit.arrays import Array
from fewfit.data.encoder import Encoder
from fewfit.data.patterns import standardised
from fewfit.data.time.series import Series
from fewfit.estimators.members.blending import blend_weights
from fewfit.forecasting.forward import evidence, forward_residuals, ridge_path
from fewfit.forecasting.history import History
from fewfit.forecasting.lags import DEPTHS, LONGEST_SEASON, Lags, seasons_in, trends
from fewfit.forecasting.restraint import room_for
from fewfit.models.adaptation import Adaptation
from fewfit.models.step import Filter, Gather
from fewfit.runtime import checkpoint

MOST_STEPS = 12  # further ones keep to their own model
_DEPTHS = ((2, 0), (6, 0), (24, 0), (3, 2), (6, 6), (12, 4), (4, 12), (12, 12), (24, 24))  # own, inputs
_SEASONAL_DEPTHS = _DEPTHS[:2] + _DEPTHS[3:4]
_ROWS = 2500
_FEWEST_ROWS = 60
_MOST_FEATURES = 130
_EVIDENCE = 4.0
_ROOM = 1.0  # in spans, beyond which another input's value is held
_ADAPTING_ROWS, _WEEKLY_ROWS = 48, 100
_DAYS = (24, 48, 96)  # the steps that a day may have, where no clock tells


class _Trial(NamedTuple):
    errors: Array  # for each origin; NaN if it was not tested
    filter: Filter | None  # None if it has categories


def _trial(
    history: History, series: Series, gather: Gather, ahead: int, pooling: Array | None = None
) -> _Trial | None:
    """`pooling` makes a few features from many lags, as lags × features."""
    origins = np.arange(len(series.y))
    X, change = gather(series, origins), series.at(origins, ahead, -1) - series.y
    usable, errors = np.isfinite(change + X.sum(axis=1)), np.full(len(origins), np.nan)
    if 2 * usable.sum() < len(origins):
        return None
    X, change, inputs = X[usable], change[usable], gather.inputs(history.schema)
    F = Encoder.fit(inputs, X).transform(X) if pooling is None else X @ pooling
    errors[usable], penalty = forward_residuals(standardised(F), change, ahead)
    if any(column.categories for column in inputs):
        return _Trial(errors, None)
    weights, biases = ridge_path(standardised(F), change)
    slopes = weights[:, penalty] / np.where(np.ptp(F, axis=0) > 0, F.std(axis=0), np.inf)
    slopes = slopes if pooling is None else pooling @ slopes
    room = np.where(gather.columns == len(history.schema.inputs), np.inf, room_for(X, _ROOM))
    return _Trial(
        errors,
        Filter(
            gather, slopes, float(biases[penalty]), X.min(axis=0) - room, X.max(axis=0) + room, X.mean(axis=0)
        ),
    )


def _numeric(history: History, lags: Lags, ahead: int) -> Gather:
    gather = lags.gather(history.schema, history.known, ahead)
    kept = [not column.categories for column in gather.inputs(history.schema)]
    return Gather(*(values[kept] for values in vars(gather).values()))


def _profile(target: int, seasons: Sequence[int], cycles: int, own: int, ahead: int) -> tuple[Gather, Array]:
    """The latest values, and the mean course of earlier cycles around the same point, with their pooling."""
    features: list[dict[int, float]] = [{-lag: 1.0} for lag in range(1, own)]
    for season, shift in product(seasons, (ahead, -1, -2, -3, -6, -12)):
        starts = [-season * cycle for cycle in range(1, 1 + (cycles if season == min(seasons) else 2))]
        weights = Counter(start + shift for start in starts)
        weights.subtract(starts)
        features.append(dict(weights))
    offsets = sorted({offset for each in features for offset in each} - {0})
    pooling = np.array([[each.get(offset, 0) for each in features] for offset in offsets], float)
    return Gather(np.array(offsets), np.full(len(offsets), target), np.ones(len(offsets), bool)), pooling


def _latest(series: Series) -> Series:
    return series.between(max(0, len(series.y) - _ROWS), len(series.y))


def combine(history: History, series: Series, lags: Lags, ahead: int) -> tuple[Filter | None, float]:
    """The others as one filter, and the share of the forecast that the step's own lags earn beside them."""
    series = _latest(series)
    if ahead > MOST_STEPS or history.stride > 1 or len(series.y) < _FEWEST_ROWS:
        return None, 1.0
    seasons = sorted(season for season in {lags.season, *seasons_in(series)} if season >= max(ahead, 2))
    choices = [*product(_DEPTHS, [(0, 1)]), *product(_SEASONAL_DEPTHS, product(seasons, (1, 2)))]
    gathers = {}
    for ((own, inputs), season), level in product(choices, {False, lags.level or not trends(series.y)}):
        gather = _numeric(history, Lags(own, inputs, *season, level, lags.trending), ahead)
        if len(gather.offsets) <= min(_MOST_FEATURES, len(series.y) / 3):
            gathers[gather.inputs(history.schema)] = gather
    checkpoint()
    own_trial = _trial(history, series, lags.gather(history.schema, history.known, ahead), ahead)
    tried = [_trial(history, series, gather, ahead) for gather in gathers.values()]
    sets = [
        *combinations(seasons, 1),
        *((seasons[0], longer) for longer in seasons[1:] if not longer % seasons[0]),
    ]
    for together, cycles, own in product(sets, (1, 3, 7), (4, 13)):
        if together[0] * cycles <= LONGEST_SEASON:
            gather, pooling = _profile(len(history.schema.inputs), together, cycles, own, ahead)
            tried.append(_trial(history, series, gather, ahead, pooling))
    trials = _proven(list(filter(None, tried)), ahead)
    if not (own_trial and trials):
        return None, 1.0
    still = series.y - series.at(np.arange(len(series.y)), ahead, -1)  # the errors of no change
    errors = np.column_stack([own_trial.errors, still, *(trial.errors for trial in trials)])
    errors = errors[np.isfinite(errors).all(axis=1)]
    # On a series that only wanders, some lags always seem to help a little.
    if (
        len(errors) < 10
        or evidence((errors @ (weights := blend_weights(errors))) ** 2, errors[:, 1] ** 2, ahead) < _EVIDENCE
        or not weights[2:].any()
    ):
        return None, 1.0
    filters = [
        (weight, trial.filter)
        for weight, trial in zip(weights[2:] / weights[1:].sum(), trials, strict=True)
        if weight and trial.filter
    ]
    return _summed(filters), float(weights[0])


def _proven(trials: list[_Trial], ahead: int) -> list[_Trial]:
    """Chance makes seasons too, and each would call for a long history. So one must beat the plain lags."""
    plain = [each for each in trials if each.filter and each.filter.gather.reach <= DEPTHS[-1]]
    best = min((each.errors**2 for each in plain), key=np.nanmean, default=None)
    longer = (each for each in trials if not any(each is other for other in plain))
    return plain + [
        each for each in longer if best is None or evidence(each.errors**2, best, ahead) > _EVIDENCE
    ]


def _summed(filters: list[tuple[float, Filter]]) -> Filter:
    cells = np.vstack([np.column_stack(list(vars(each.gather).values())) for _, each in filters])
    distinct, first, places = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    low, high, centres = (
        np.concatenate([getattr(each, name) for _, each in filters]) for name in ("low", "high", "centre")
    )
    slopes = np.concatenate([weight * each.weights for weight, each in filters])
    bias = sum(weight * each.bias for weight, each in filters) + slopes @ (centres[first][places] - centres)
    gather = Gather(distinct[:, 0].copy(), distinct[:, 1].copy(), distinct[:, 2] == 1)
    return Filter(
        gather,
        np.bincount(places, slopes).astype(float),
        float(bias),
        low[first],
        high[first],
        centres[first],
    )


def adaptation_for(history: History, series: Series, lags: Lags) -> Adaptation | None:
    """A daily cycle often hides a weekly one, which a short history cannot teach."""
    series, calendar = _latest(series), [[day, 7 * day] for day in _DAYS]
    if history.clock:
        calendar = [history.clock.seasons] if len(history.clock.seasons) == 2 else []
    day, week = next(
        (
            (day, week)
            for day, week in calendar
            if lags.season != week <= LONGEST_SEASON and _repeats(series, day)
        ),
        (lags.season, 0),
    )
    simple = replace(lags, own=min(max(lags.own, 3), 6), inputs=min(lags.inputs, 4), season=day, cycles=1)
    trial = history.stride == 1 and _trial(history, series, _numeric(history, simple, 1), 1)
    if not (trial and trial.filter and np.nansum(np.abs(trial.errors))):
        return None
    return Adaptation(
        trial.filter, float(np.nanmean(np.abs(trial.errors))), _WEEKLY_ROWS if week else _ADAPTING_ROWS, week
    )


def _repeats(series: Series, season: int) -> bool:
    """Whether the target's changes over an eighth of a season clearly resemble those one season before."""
    rows, span = np.arange(len(series.y)), max(1, season // 8)
    pairs = np.array([series.at(rows, span - back, -1) - series.at(rows, -back, -1) for back in (0, season)])
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    return bool(pairs.shape[1] > season and standardised(pairs.T).prod(axis=1).mean() > 0.3)
