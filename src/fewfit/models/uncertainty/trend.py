"""Noise that differs between categories, or grows along an input: log spread = slopes · inputs."""

import numpy as np

from fewfit._utils.arrays import Array, Flags

# Tuned: benchmarks/intervals.py --constants varies these.
_ROUNDS = 4  # each changes one slope
_BY_CHANCE = 2.0  # with 2·log(inputs), the t² that the strongest trend reaches in even noise
_STEEPEST = 0.8  # along a quantity, in one of its spreads
_FEWEST_IN_CATEGORY = 3  # rows
_LEAST_INPUT_VARIANCE = 0.1  # in spreads², so that an input which hardly varies gets no steep trend
_GREATEST_RATIO = 1e3  # that one round puts between two categories, of which one may have no error at all
_AT_ENDS = 0.8  # a choice: an input with this share of its rows at its two ends is a category's flag


def _are_flags(u: Array) -> Flags:
    return np.asarray(((u == u.min(axis=0)) | (u == u.max(axis=0))).mean(axis=0) >= _AT_ENDS)


def by_category(Z: Array, errors: Array) -> Array:
    """The part of each row's spread that its categories explain."""
    if not (flags := Z[:, _are_flags(Z)]).size:
        return np.ones(len(Z))
    return np.exp((flags - flags.mean(axis=0)) @ fit_slopes(flags, errors))


def fit_slopes(u: Array, errors: Array) -> Array:
    """Fit the slopes to the errors' sizes.

    Each round follows the strongest trend that is left, shrunk by what chance would give. Trends are found
    in the errors' square roots, so that a few large ones do not decide them.
    """
    slopes, rows = np.zeros(u.shape[1]), len(u)
    if rows <= _FEWEST_IN_CATEGORY or not errors.any():
        return slopes
    centred = u - u.mean(axis=0)
    is_high = centred > 0
    is_flag = _are_flags(u)
    is_usable = ~is_flag | (np.minimum(is_high.sum(axis=0), (~is_high).sum(axis=0)) >= _FEWEST_IN_CATEGORY)
    variances = np.maximum(centred.var(axis=0), np.where(is_flag, 1e-300, _LEAST_INPUT_VARIANCE))
    by_chance = _BY_CHANCE + 2 * np.log(u.shape[1])
    for _ in range(_ROUNDS):
        left = errors / np.exp(centred @ slopes)
        roots = np.sqrt(left / left.mean())
        covariances = roots @ centred / rows * is_usable
        # The floor keeps rounding errors from looking like a trend where all errors are equal.
        t_squared = rows * covariances**2 / variances / max(roots.var(), 1e-3)
        if t_squared[at := t_squared.argmax()] <= by_chance:
            break
        shrinkage = 1 - by_chance / t_squared[at]
        if is_flag[at]:
            low, high = (np.c_[left, u[:, at]][is_high[:, at] == side].mean(axis=0) for side in (False, True))
            least = max(low[0], high[0]) / _GREATEST_RATIO
            slopes[at] += shrinkage * np.log((high[0] + least) / (low[0] + least)) / (high[1] - low[1])
        else:
            slope = 2 * covariances[at] / variances[at] / roots.mean()  # since d log e = 2·d√e / √e
            slopes[at] = np.clip(slopes[at] + shrinkage * slope, -_STEEPEST, _STEEPEST)
    return slopes
