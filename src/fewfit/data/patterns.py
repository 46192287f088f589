"""Plain statistics of columns, from which their roles and the dependence among rows are judged."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from fewfit._utils.arrays import Array, Flags, Indices

# Tuned: benchmarks/questions.py --constants varies these.
SIGNIFICANCE = 0.01  # of the F tests by which a detector decides that a column has an effect
MOST_SPAN = 1.25  # the range of consecutive numbers over their count, so one in five may be skipped
_UNIQUE_SHARE = 0.95  # of the values of an id that differ, so a few may be mistyped
_ROWS_PER_TERM = 3  # that a model needs before it gets squares


def labels(values: np.ndarray) -> Indices:
    """A label for each row, equal for equal rows. Labels count from 0 in the order of first appearance.

    The order of the columns does not matter, and a missing value equals a missing value.
    """
    found = np.zeros(len(values), np.intp)
    for column in values.reshape(len(values), -1).T if values.size else ():
        codes = pd.factorize(column + 0, use_na_sentinel=False)[0]  # adding 0 turns −0.0 into 0.0
        found = pd.factorize(found * len(values) + codes)[0]
        if found[-1] == len(values) - 1:  # every row already differs
            break
    return found


def count_distinct(values: np.ndarray) -> int:
    """Count the different rows."""
    return int(labels(values).max()) + 1


def last_digit(x: Array, most: int) -> float:
    """Find the unit that the values were rounded to. It is 0 if they have more than `most` decimals."""
    x = x[np.isfinite(x)]
    return next((1 / 10**d for d in range(most + 1) if np.allclose(x, x.round(d), rtol=1e-12, atol=0)), 0.0)


def fingerprints(rows: Array) -> Array:
    """A hash of each row, which a float holds exactly. It is stored, so it must never change."""
    floats = np.where(np.isnan(rows), np.inf, rows + 0.0).astype("<f8")
    bits = floats.view("<u8") >> np.uint64(12)  # the last bits may have been rounded
    hashed = np.zeros(len(rows), np.uint64)
    for column in bits.T:  # the mixing step of SplitMix64
        hashed = (hashed ^ column) * np.uint64(0xBF58476D1CE4E5B9)
        hashed ^= hashed >> np.uint64(27)
    return (hashed >> np.uint64(12)).astype(float)


def level_counts(X: Array) -> Indices:
    """The number of different values in each column."""
    return 1 + (np.diff(np.sort(X, axis=0), axis=0) > 0).sum(axis=0)


def is_consecutive(x: Array) -> bool:
    """Whether the values are whole numbers that follow one another, with few skipped."""
    levels = np.unique(x[~np.isnan(x)])
    return bool(len(levels) > 1 and not (levels % 1).any() and np.ptp(levels) < MOST_SPAN * len(levels))


def is_nearly_unique(x: Array) -> bool:
    known = x[~np.isnan(x)]
    return len(np.unique(known)) >= _UNIQUE_SHARE * len(known)


def filled(X: Array) -> Array:
    """Replace each missing value by its column's median."""
    gaps = np.isnan(X)
    return np.where(gaps, np.nanmedian(np.where(gaps.all(axis=0), 0, X), axis=0), X) if gaps.any() else X


def logged(X: Array, columns: Sequence[int] | Indices) -> Array:
    """Take the logarithms of these columns. One that reaches zero stays as it is."""
    chosen = np.isin(np.arange(X.shape[1]), columns) & ~(X <= 0).any(axis=0)
    return np.log(X, where=chosen, out=X.copy()) if chosen.any() else X


def standardised(X: Array, known: Array | None = None) -> Array:
    """Centre and scale X by the means and deviations of the `known` rows, by default its own."""
    known = X if known is None else known
    return (X - known.mean(axis=0)) / np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), 1)


def ranks(X: Array) -> Array:
    """The ranks within each column. Equal values share their mean rank."""
    return pd.DataFrame(X).rank().to_numpy().reshape(X.shape)


def correlations(X: Array, y: Array) -> Array:
    """Pearson's correlation of each column with y. A missing value counts as the column's median."""
    return standardised(y) @ standardised(filled(X)) / len(y)


def cubic(x: Array) -> Array:
    return np.vander(standardised(x), 4)


def with_squares(X: Array) -> Array:
    """The terms of a simple model. It has squares if there are enough rows for them."""
    Z = standardised(filled(X))
    return np.c_[Z, Z**2] if _ROWS_PER_TERM * 2 * Z.shape[1] <= len(X) else Z


def residuals(y: Array, terms: Array) -> Array:
    """The residuals of least squares with an intercept. `y` may have several columns."""
    terms = np.c_[np.ones(len(y)), terms]
    return y - terms @ np.linalg.lstsq(terms, y)[0]


def within(y: Array, groups: Indices) -> Array:
    """Each value minus its group's mean."""
    return y - (np.bincount(groups, y) / np.maximum(np.bincount(groups), 1))[groups]


def pooled_deviation(y: Array, groups: Indices) -> float:
    """The standard deviation within groups. Each group's mean takes one degree of freedom."""
    return float(np.sqrt(np.sum(within(y, groups) ** 2) / max(1, len(y) - groups.max() - 1)))


def f_test(before: Array, after: Array, added: int, left: int) -> float:
    """The p-value that `added` more terms shrank the residuals by chance, with `left` degrees of freedom."""
    gained, noise = float(before @ before - after @ after), float(after @ after)
    if left < 1 or added < 1 or gained <= 0:
        return 1.0
    return float(fdtrc(added, left, gained / added / (noise / left))) if noise else 0.0


def binary_columns(Z: Array) -> Flags:
    """Which columns hold only 0 and 1, as a category's do."""
    return ((Z == 0) | (Z == 1)).all(axis=0)
