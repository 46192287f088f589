"""Columns from which the target was computed: one in another unit, or the terms of a sum or a mean."""

from collections.abc import Iterator

import numpy as np

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit.data.patterns import correlations, last_digit

# Tuned: benchmarks/questions.py --constants varies these.
_AGREEING = 0.9  # the share of rows that the formula must fit; a typed mean may be wrong in a few
_MOST_ROUNDING = 0.05  # the largest error that counts as rounding, in standard deviations of the target

# These bound its time.
_MOST_ROWS, _MOST_TERMS, _MOST_DECIMALS = 300, 12, 12
_LEAST_CORRELATION = 0.9  # of a column that is tried as the target in another unit
# Numerical tolerances, since an error of exactly half a unit must count as rounding.
_RELATIVE_SLACK, _ABSOLUTE_SLACK = 1.02, 1e-7


def reproducing(X: Array, y: Array) -> list[int]:
    """Columns that reproduce the target to within its rounding."""
    rows = evenly(len(y), _MOST_ROWS)
    X, y = X[rows], y[rows]
    if not X.shape[1]:
        return []
    # Whole numbers are mostly settings, which are exact.
    rounding = np.array([last_digit(x, _MOST_DECIMALS) % 1 / 2 for x in X.T])
    own = last_digit(y, _MOST_DECIMALS) / 2
    found: set[int] = set()
    for columns, predicted, weights in _candidates(X, y):
        slack = min(own + np.abs(weights) @ rounding[columns], _MOST_ROUNDING * y.std())
        slack = slack * _RELATIVE_SLACK + _ABSOLUTE_SLACK * y.std()
        misses = np.abs(predicted - y)[~np.isnan(predicted)]
        if 2 * len(misses) > len(y) and np.mean(misses <= slack) >= _AGREEING:
            found.update(columns.tolist())
    return sorted(found)


def _candidates(X: Array, y: Array) -> Iterator[tuple[Indices, Array, Array]]:
    """Each formula worth trying: its columns, its values and its weights."""
    known, closeness = np.isfinite(X), np.abs(correlations(X, y))
    for at in np.flatnonzero(closeness > _LEAST_CORRELATION):
        slope = np.polyfit(X[known[:, at], at], y[known[:, at]], 1)[0]
        yield np.array([at]), slope * X[:, at] + _midrange(y - slope * X[:, at]), np.array([slope])
    # Readings lie nearer to their mean than other columns do, and one that is missing is left out of it.
    nearest = np.argsort(np.median(np.where(known, np.abs(X - y[:, None]), np.inf), axis=0))[:_MOST_TERMS]
    means = np.nancumsum(X[:, nearest], axis=1) / np.maximum(known[:, nearest].cumsum(axis=1), 1)
    for count, mean in enumerate(means.T, 1):
        yield nearest[:count], mean, np.full(count, 1 / count)
    # The terms of a sum or a difference show in least squares. A second fit leaves out the mistyped rows.
    numbers = np.flatnonzero(known.mean(axis=0) > 0.5)
    whole = np.flatnonzero(known[:, numbers].all(axis=1))
    if 1 < len(numbers) < _AGREEING * len(whole) - 2:
        terms, totals = X[np.ix_(whole, numbers)], y[whole]
        misses = np.abs(terms @ np.linalg.lstsq(terms, totals)[0] - totals)
        sound = misses <= np.quantile(misses, _AGREEING)
        weights = np.linalg.lstsq(terms[sound], totals[sound])[0]
        large = np.abs(weights) > np.abs(weights).max() / 2
        for size in (1, large.sum()) if 1 < large.sum() <= _MOST_TERMS else ():
            signs = np.sign(weights[large]) / size
            yield numbers[large], X[:, numbers[large]] @ signs, signs


def _midrange(values: Array) -> float:
    """Find the middle of the central share of the values, which a formula must fit."""
    return float(np.nanquantile(values, [(1 - _AGREEING) / 2, (1 + _AGREEING) / 2]).mean())
