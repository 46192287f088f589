"""Chooses a forecast's lags and its cycle, on forward splits of the training rows."""

from dataclasses import replace

import numpy as np
import scipy  # which loads scipy.signal on first use: a fit never needs it

from fewfit._utils.arrays import Array
from fewfit.data import Encoder, Series
from fewfit.data.patterns import correlations
from fewfit.forecasting.history import History
from fewfit.forecasting.lags import Depth, Lags
from fewfit.forecasting.linear import validate
from fewfit.models.steps.cycle import Cycle

LONGEST_SEASON = 750

# benchmarks/logs.py measures these.
_DEPTHS = (
    *(Depth(2, 0, False), Depth(2, 0, True), Depth(2, 1, True), Depth(6, 0, False), Depth(6, 0, True)),
    *(Depth(3, 2, False), Depth(3, 2, True), Depth(6, 6, False), Depth(6, 6, True), Depth(24, 0, True)),
    *(Depth(4, 12, True), Depth(12, 12, True), Depth(24, 24, True)),
)
_GAIN = 0.01  # the share of the RMSE that more lags must save
_NEARLY = 1.05  # times the lags' RMSE, within which a day's cycle is kept: it gains as the history grows
_LEAST_LIKENESS = 0.3  # the correlation of a cycle's course with what followed
_DEVIATIONS = 3.5  # of a correlation by chance
_CLEARLY = 0.7  # times what an earlier period leaves unexplained: a longer one has fewer cycles to learn from
_ROWS = 2500  # the latest ones choose
_MOST_FEATURES = 130
_LEAST_USABLE = 0.6  # the share of origins that gaps must leave to a depth
_TRENDING = 0.9  # a column's correlation with time


def choose_lags(history: History, series: Series) -> Lags:
    """`series` holds training rows alone. What helps at the first, the middle or the last step is kept."""
    stride, target = history.stride, len(history.schema.inputs)
    series = series.between(max(0, series.origin + 1 - _ROWS * stride), series.origin + 1)
    aheads = sorted({stride * step for step in (1, max(1, history.horizon // 2), history.horizon)})
    trending = [
        at
        for at, column in enumerate(history.schema.columns)
        if not column.categories and _trends(series.values[:, at])
    ]
    lags = Lags((), trending=tuple(at for at in trending if at < target), stride=stride)
    wanted = (
        Depth(own, inputs * bool(target), level and target not in trending) for own, inputs, level in _DEPTHS
    )
    lags = replace(
        lags, depths=tuple(depth for depth in dict.fromkeys(wanted) if _affords(history, series, lags, depth))
    )
    season = _likeliest_season(history, series, aheads)
    lags = replace(lags, season=season, calendar=_is_day(history, series, season))
    errors = [_errors(history, series, lags, ahead) for ahead in aheads]
    depths = tuple(depth for depth in lags.depths if any(_pays(depth, lags.depths, each) for each in errors))
    names = {depth.name for depth in lags.depths}
    ratios = [
        min((each[name] for name in each.keys() - names), default=np.inf)
        / (min(map(each.__getitem__, names)) or 1e-300)
        for each in errors
    ]
    return (
        replace(lags, depths=depths)
        if min(ratios) < (_NEARLY if lags.calendar else 1 - _GAIN)
        else replace(lags, depths=depths, season=0, calendar=False)
    )


def _pays(depth: Depth, depths: tuple[Depth, ...], errors: dict[str, float]) -> bool:
    """Whether it beats every smaller one that it contains."""
    return all(
        errors[depth.name] < (1 - _GAIN) * errors[other.name] for other in depths if depth.holds(other)
    )


def _affords(history: History, series: Series, lags: Lags, depth: Depth) -> bool:
    """The smallest, with and without the inputs, are always tried."""
    if depth.own <= 2:
        return True
    gather = replace(lags, depths=(depth,)).gather(
        history.schema, history.known, history.horizon * history.stride
    )
    measured = np.flatnonzero(np.isfinite(series.y))
    usable = gather.is_whole(series, measured).sum()
    return bool(
        usable >= _LEAST_USABLE * len(measured) and len(gather.offsets) <= min(_MOST_FEATURES, usable / 3)
    )


def _errors(history: History, series: Series, lags: Lags, ahead: int) -> dict[str, float]:
    """Each member's, on the same rows."""
    gather, origins = lags.gather(history.schema, history.known, ahead), np.arange(len(series.y))
    change = series.at(origins, ahead, -1) - series.y
    origins = origins[np.isfinite(change) & gather.is_whole(series, origins)]
    members, X = lags.members(history.schema, history.known, ahead), gather(series, origins)
    if len(origins) < 10:
        return dict.fromkeys(members, 1.0)
    encoder = Encoder.fit(gather.inputs(history.schema), X)
    Z, steps = encoder.transform(X), ahead // history.stride
    return {
        name: validate(member, encoder.source, Z, change[origins], steps).rmse
        for name, member in members.items()
    }


def _likeliest_season(history: History, series: Series, aheads: list[int]) -> int:
    """The first of the day and the other periods, shortest first, unless a later one is clearly better."""
    stride, clock = history.stride, history.clock
    longest = min(LONGEST_SEASON, len(series.y) / 3)
    suggested = {season for season in (clock.seasons if clock else []) if season <= longest}
    seasons = suggested.union(seasons_in(series))
    best, least = 0, np.inf
    for season in sorted(seasons, key=lambda each: (not _is_day(history, series, each), each)):
        if season % stride or season <= 2 * stride:
            continue
        steps = np.unique([*np.divide(aheads, stride), max(1, season // stride // 8)]).astype(int)
        likeness = np.array([_likeness(history, series, season, stride * step) for step in steps]).clip(min=0)
        # A period that the clock does not suggest was picked among many, so it must be far beyond chance.
        chance = 0 if season in suggested else _DEVIATIONS * np.sqrt(steps / np.isfinite(series.y).sum())
        unexplained = 1 - np.mean(likeness**2)
        if (likeness > np.maximum(_LEAST_LIKENESS, chance)).any() and unexplained < _CLEARLY * least:
            best, least = season, unexplained
    return best


def _is_day(history: History, series: Series, season: int) -> bool:
    return bool(season and history.clock and series.week_hours is not None and season == history.clock.day)


def _likeness(history: History, series: Series, season: int, ahead: int) -> float:
    """The correlation of the earlier cycles' mean course with what followed.

    A plain mean, since stretches that were picked for looking alike go on alike without any cycle.
    """
    origins = np.arange(len(series.y))
    change = series.at(origins, ahead, -1) - series.y
    if len(origins := origins[np.isfinite(change)]) <= 2:
        return 0.0
    starts = Cycle.of(season, ahead, history.stride, False).starts
    moves = np.diff(series.cycles_before(origins, starts, np.array([0, ahead]), np.array([-1])))[..., 0]
    # Where a long season has no earlier cycle yet, it says nothing.
    course = np.nansum(moves, axis=1) / np.maximum(np.isfinite(moves).sum(axis=1), 1)
    return correlations(course[:, None], change[origins]).item()


def seasons_in(series: Series) -> list[int]:
    """The clearest peaks in the autocorrelation of the target, and in that of its changes."""
    slots = np.cumsum(np.diff(series.slots, prepend=series.slots[0]) % (10 * LONGEST_SEASON))
    kept = np.isfinite(series.y) & (slots > slots[-1] - 10 * _ROWS)
    if kept.sum() < 12:
        return []
    slots, y = slots[kept] - slots[kept][0], series.y[kept]
    grid = np.full(slots[-1] + 1, np.nan)
    grid[slots] = y - np.polynomial.Polynomial.fit(slots, y, 2)(slots)
    found = set()
    for values in map(np.nan_to_num, (grid, np.diff(grid))):
        products = scipy.signal.correlate(values, values, method="fft")[len(values) - 1 :][
            : LONGEST_SEASON + 2
        ]
        autocorrelation = products[: len(values) // 3 + 2] / (products[0] or 1)
        peaks, shape = scipy.signal.find_peaks(autocorrelation, height=0.15, prominence=0.15)
        # Long lags have fewer pairs. Allowing for that lets a week stand out among its days.
        for heights in (shape["peak_heights"], shape["peak_heights"] / (1 - peaks / len(values)) ** 0.9):
            found |= set(peaks[np.argsort(-heights)[:1]].tolist())
    return sorted(found)


def _trends(x: Array) -> bool:
    x = x[np.isfinite(x)]
    return bool(
        len(x)
        and np.ptp(x)
        and abs(correlations(x[:, None], np.arange(len(x), dtype=float)).item()) > _TRENDING
    )
