"""Finds the period of a series' cycle: one that the clock suggests, or a peak in the autocorrelation."""

from functools import partial

import numpy as np
import scipy  # which loads scipy.signal on first use: a fit never needs it

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Series
from fewfit.data.patterns import correlations, residuals, standardised
from fewfit.forecasting.history import History
from fewfit.models.steps.cycle import Cycle

# Limits on the search, chosen to bound its time and memory.
_LONGEST_SEASON = 750  # rows: a week of quarter hours, or two years of days
_LONGEST_GAP = 10 * _LONGEST_SEASON  # slots; a longer gap, as between groups, is shortened
_MOST_SLOTS = 25_000
# By definition, a cycle has at least three steps, and the history shows it at least three times.
_SHORTEST_SEASON = 3
_FEWEST_CYCLES = 3

# Tuned: benchmarks/logs.py --constants varies these.
_LEAST_CORRELATION = 0.3  # of the seasonal profile with the change that followed
_STANDARD_ERRORS = 3.5  # from which that correlation is beyond chance
# A longer period has fewer cycles to learn from, so its unexplained variance must fall to this share.
_LONGER_SEASON_RATIO = 0.7
# A period is also tested this share of itself ahead. At a few steps alone, a week can beat its day by chance.
_PROBE_SHARE = 1 / 8


def choose_season(history: History, series: Series, aheads: list[int]) -> int:
    """The period in rows, or 0. It is the day or else the shortest, unless another is clearly better."""
    stride, clock = history.stride, history.clock
    longest = min(_LONGEST_SEASON, len(series.y) / _FEWEST_CYCLES)
    suggested = {season for season in (clock.seasons if clock else []) if season <= longest}
    candidates = suggested | _autocorrelation_peaks(series)
    best, least_unexplained = 0, np.inf
    for season in sorted(candidates, key=lambda each: (not is_daily(history, series, each), each)):
        if season % stride or season < _SHORTEST_SEASON * stride:
            continue
        probe = max(1, int(_PROBE_SHARE * season / stride))
        steps = np.unique([*(ahead // stride for ahead in aheads), probe])
        found = _profile_correlations(history, series, season, steps, calendar=False)
        strongest = found
        if is_daily(history, series, season):  # in a few days, a weekend can hide the working days' cycle
            strongest = np.maximum(
                found, _profile_correlations(history, series, season, steps, calendar=True)
            )
        # Changes over k steps overlap, so k of them count as one.
        is_certain = strongest > _STANDARD_ERRORS * np.sqrt(steps / np.isfinite(series.y).sum())
        is_strong = strongest > _LEAST_CORRELATION
        # A period that the clock does not suggest was picked among many, so it must be both.
        is_real = (is_strong | is_certain if season in suggested else is_strong & is_certain).any()
        unexplained = 1 - np.mean(found**2)
        if is_real and unexplained < _LONGER_SEASON_RATIO * least_unexplained:
            best, least_unexplained = season, unexplained
    return best


def is_daily(history: History, series: Series, season: int) -> bool:
    """Whether the period is one day, in a log that has dates."""
    return bool(season and history.clock and series.week_hours is not None and season == history.clock.day)


def _profile_correlations(
    history: History, series: Series, season: int, steps: Indices, calendar: bool
) -> Array:
    """Give one for each step ahead, from 0 to 1. The `calendar` compares only days of the same kind."""
    aheads = history.stride * steps
    cycles = (Cycle.of(season, ahead, history.stride, calendar) for ahead in aheads)
    return np.clip(list(map(partial(_profile_correlation, series), cycles, aheads)), 0, None)


def _profile_correlation(series: Series, cycle: Cycle, ahead: int) -> float:
    """The correlation of the earlier cycles' mean change with the change that followed.

    The mean is not weighted, since cycles that are picked for a similar start go on alike without any season.
    """
    origins = np.arange(len(series.y))
    change = series.at(origins, ahead, -1) - series.y
    origins = origins[np.isfinite(change)]
    if len(origins) <= 2:  # two points always correlate
        return 0.0
    earlier = np.diff(cycle.values(series, origins, np.array([0, ahead]), np.array([-1])))[..., 0]
    earlier[cycle.is_other_day(series, origins)] = np.nan
    # Where a long season has no earlier cycle yet, the profile is zero.
    profile = np.nansum(earlier, axis=1) / np.maximum(np.isfinite(earlier).sum(axis=1), 1)
    return correlations(profile[:, None], change[origins]).item()


def _autocorrelation_peaks(series: Series) -> set[int]:
    """The lags of the highest peaks in the autocorrelation of the detrended target, and of its changes."""
    slots = np.cumsum(np.diff(series.slots, prepend=series.slots[0]) % _LONGEST_GAP)
    kept = np.isfinite(series.y) & (slots > slots[-1] - _MOST_SLOTS)
    if kept.sum() < _FEWEST_CYCLES * (_SHORTEST_SEASON + 1):
        return set()
    slots = slots[kept] - slots[kept][0]
    time = standardised(slots.astype(float))
    detrended = np.full(slots[-1] + 1, np.nan)
    detrended[slots] = residuals(series.y[kept], np.c_[time, time**2])
    found = set()
    for values in map(np.nan_to_num, (detrended, np.diff(detrended))):
        longest = min(_LONGEST_SEASON, len(values) // _FEWEST_CYCLES)
        products = scipy.signal.correlate(values, values, method="fft")[len(values) - 1 :]
        autocorrelation = products[: longest + 2] / (products[0] or 1)  # a peak needs a lag on each side
        peaks, shape = scipy.signal.find_peaks(autocorrelation, height=0)
        if len(peaks):
            heights = shape["peak_heights"]
            # Long lags have fewer pairs. Correcting for that lets a week stand out among its days.
            corrected = heights / (1 - peaks / len(values))
            found |= {int(peaks[heights.argmax()]), int(peaks[corrected.argmax()])}
    return found
