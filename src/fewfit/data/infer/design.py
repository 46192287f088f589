"""Whether the inputs were laid out on purpose: as a design, as a mixture, or on a log scale.

No result here depends on the order of the columns, and a blank cell counts as a run that was lost.
"""

from itertools import combinations, combinations_with_replacement

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.patterns import count_distinct, filled, labels, level_counts, logged, standardised
from fewfit.data.structure import DesignKind, Mixture, Structure

# Tuned: benchmarks/questions.py --constants varies these.
MOST_LEVELS = 12  # of a factor
MOST_REPLICATES = 6  # runs of one setting, on average
_MOST_GRID_FACTORS = 15
_MOST_SETTINGS = 100
_FEWEST_RUNS_WITH_FLAW, _RUNS_PER_FLAW = 8, 20  # one lost or added run is allowed in 8, two in 28, and so on
_CROSSED_SHARE = 1 / 3  # of the factors of a balanced design; among many, a pair is crossed by chance
_FEWEST_GRID_FACTORS = 3  # with more than two levels; chance seldom gives so many columns of few levels
_WEIGHT_TOLERANCE = 0.5  # of a mixture's part, around the weight of 1 that it has in the total
_TOTAL_OVER_PART = 0.1  # the range of a mixture's total, over that of its narrowest part
_LOG_ASYMMETRY = 0.03  # geometric levels are less asymmetric than this on a log scale
_LINEAR_ASYMMETRY = 0.1  # and more than this on a linear one
_LOG_RATIO = 100  # the highest level over the lowest, from which uneven levels may be on a log scale
_LOG_MEDIAN = 0.15  # their median over the highest level. Two decades in geometric steps give 0.1.

_MOST_CONFIRMING = 3  # runs under an orthogonal array; a choice
_MOST_FACTORS = 30  # bounds the time
_MOST_SLIPS = 3  # a choice: the rows that may miss a mixture's total
_MOST_SEARCHED_FOR_SLIPS = 20_000  # rows: this bounds the time
# Thirds that are written as 0.33 add up to 0.99, and two thirds as 0.67 may give 1.01.
TOTAL_ROUNDING = 0.021
_FEWEST_PARTS = 3  # for `_flattest_parts`; two have a rule of their own
ROWS_PER_INPUT = 2  # with fewer, a table is so wide that one flat direction does not stand out
_FEWEST_WIDE_BLENDS = 8
_FEWEST_BLENDS = 4  # rows; in fewer, two columns too often have a constant sum by chance
# For speed, a sum is tried only among so many columns, and for pairs that correlate below this.
_MOST_PAIRED, _OPPOSED = 200, -0.5
_FULL_LEVERAGE = 0.99  # 1, with a numerical tolerance


def has_few_levels(X: Array) -> Flags:
    """The columns that could be a design's factors: they have few levels, with two runs each on average."""
    return level_counts(X) <= min(MOST_LEVELS, (len(X) + 1) / 2)


def count_settings(X: Array) -> int:
    """The number of different rows. Rows with a blank may be repeats, so a few of them are not counted."""
    whole = X[~np.isnan(X).any(axis=1)]
    return count_distinct(whole if 2 * len(whole) > len(X) else X)


def are_crossed(first: Array, second: Array) -> bool:
    """Whether the counts of runs at each pair of levels are symmetric, apart from a few lost or added runs.

    Factorials, orthogonal arrays, Box-Behnken and composite designs look alike from both ends of a factor.
    """
    known = ~np.isnan(first + second)
    if 2 * known.sum() <= len(known):
        return False
    levels = [_levels(x[~np.isnan(x)]) for x in (first, second)]
    rows, columns = levels[0].searchsorted(first[known]), levels[1].searchsorted(second[known])
    cells = np.zeros(list(map(len, levels)))
    np.add.at(cells, (rows, columns), 1)
    mirrored = np.median([cells, cells[::-1], cells[:, ::-1], cells[::-1, ::-1]], axis=0)
    allowed = 1 + (len(known) - _FEWEST_RUNS_WITH_FLAW) // _RUNS_PER_FLAW + min(1, (~known).sum())
    return bool(np.abs(mirrored - cells).sum() <= allowed)


def _levels(x: Array) -> Array:
    """A composite design has one run at each end, so losing that run loses a level, which is put back."""
    levels, counts = np.unique(x, return_counts=True)
    fewer, more = sorted(counts[[0, -1]])
    if len(levels) == 4 and counts[1] != counts[2] and more >= 2 * fewer:
        return np.r_[levels, np.inf] if counts[0] < counts[3] else np.r_[-np.inf, levels]
    return levels


def is_balanced(factors: Array) -> bool:
    """Whether many factors are crossed with another. A single factor needs evenly repeated levels."""
    count = factors.shape[1]
    if count == 1:
        return are_crossed(factors[:, 0], np.zeros(len(factors)))
    pairs = combinations(range(count), 2) if count <= _MOST_FACTORS else ()
    crossed = {at for pair in pairs if are_crossed(*factors.T[list(pair)]) for at in pair}
    return bool(crossed) and len(crossed) / count >= _CROSSED_SHARE


def is_orthogonal_array(X: Array) -> bool:
    return completed_array(X) is not None


def completed_array(X: Array) -> Array | None:
    """Return the orthogonal array: without any confirming runs, or with a lost run put back at the end."""
    if not 1 < X.shape[1] <= _MOST_FACTORS or np.isnan(X).any() or not has_few_levels(X).all():
        return None
    lost = [levels[counts.argmin()] for levels, counts in map(np.unique_counts, X.T)]
    for runs in (X, np.vstack([X, lost]), *(X[:-count] for count in range(1, _MOST_CONFIRMING + 1))):
        proportional = (_are_proportional(*pair) for pair in combinations(map(labels, runs.T), 2))
        if np.array_equal(level_counts(runs), level_counts(X)) and all(proportional):
            return runs
    return None


def _are_proportional(first: Indices, second: Indices) -> bool:
    cells = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(cells, (first, second), 1)
    return bool((cells * len(first) == np.outer(cells.sum(axis=1), cells.sum(axis=0))).all())


def design_kind(X: Array, is_mixture: bool) -> DesignKind:
    if not 1 < X.shape[1] <= _MOST_FACTORS or (settings := count_settings(X)) > _MOST_SETTINGS:
        return "none"
    is_grid = has_few_levels(X).all() and len(X) <= MOST_REPLICATES * settings
    if not (is_grid or (is_mixture and (level_counts(X) <= (len(X) + 1) / 2).all())):
        return "none"
    if X.shape[1] > _MOST_GRID_FACTORS:
        return "balanced" if is_orthogonal_array(X) else "none"
    if is_balanced(X):
        return "balanced"
    # Runs that were picked from a grid are not balanced.
    return "grid" if is_mixture or (level_counts(X) > 2).sum() >= _FEWEST_GRID_FACTORS else "none"


def indispensable_rows(X: Array, structure: Structure) -> Flags:
    """The rows of a balanced design without which no quadratic could be fitted, such as its centre.

    Their settings have a leverage of 1. Leaving one out would test another design than the one that was run.
    If most settings are like that, none is marked.
    """
    if structure.design != "balanced":
        return np.zeros(len(X), bool)
    X = np.delete(logged(X, structure.laid_out_logs), structure.blocks, axis=1)
    settings = labels(X)
    Z = np.c_[np.ones(len(X)), standardised(filled(X))]
    terms = np.column_stack([a * b for a, b in combinations_with_replacement(Z.T, 2)])
    leverage = (terms * np.linalg.pinv(terms, 1e-9).T).sum(axis=1) * np.bincount(settings)[settings]
    needed = leverage > _FULL_LEVERAGE
    return needed & (len(np.unique(settings[needed])) <= settings.max() / 2)


def find_mixture(numbers: Array) -> Mixture | None:
    """Find inputs that add up to the same total, apart from rounding and a mistyped part in one row of 20."""
    mixture, slips = _exact_mixture(numbers), min(len(numbers) // 20, _MOST_SLIPS)
    if mixture or not slips or len(numbers) > _MOST_SEARCHED_FOR_SLIPS:
        return mixture
    # A row that alone misses the total has a great leverage.
    varied = numbers[:, (level_counts(numbers) > 2) & (np.isnan(numbers).mean(axis=0) < 0.5)]
    if not 2 <= varied.shape[1] < len(numbers) / 2:
        return None
    leverages = (np.linalg.qr(np.c_[np.ones(len(varied)), filled(varied)])[0] ** 2).sum(axis=1)
    if leverages.max() < 1 / (2 * slips):
        return None
    return _exact_mixture(numbers[np.sort(np.argsort(leverages)[:-slips])])


def _exact_mixture(numbers: Array) -> Mixture | None:
    return _flattest_parts(numbers) or _neighbouring_parts(numbers) or _two_parts(numbers)


def _could_be_parts(numbers: Array) -> Flags:
    return ~(numbers < 0).any(axis=0) & (np.isnan(numbers).mean(axis=0) < 0.5)


def _two_parts(numbers: Array) -> Mixture | None:
    """Find two parts. Unless their total is 100 or 1, a few levels may only be confounded factors."""
    levels = level_counts(numbers)
    is_flag = ((numbers == 0) | (numbers == 1) | np.isnan(numbers)).all(axis=0)
    free = np.flatnonzero((levels > 1) & ~is_flag & _could_be_parts(numbers))
    if not 2 <= len(free) <= _MOST_PAIRED or len(numbers) < _FEWEST_BLENDS:
        return None
    opposed = np.triu(np.corrcoef(filled(numbers[:, free]).T) < _OPPOSED)
    for pair in free[np.argwhere(opposed)]:
        mixture = _with_total(numbers, pair)
        if mixture and (mixture.total in (1, 100) or levels[pair].min() > MOST_LEVELS / 2):
            return mixture
    return None


def _flattest_parts(numbers: Array) -> Mixture | None:
    free = np.flatnonzero((level_counts(numbers) > 2) & _could_be_parts(numbers))
    whole = numbers[~np.isnan(numbers[:, free]).any(axis=1)][:, free]
    if not _FEWEST_PARTS <= len(free) < len(whole) or not np.ptp(whole, axis=0).all():
        return None
    # Along the direction in which the rows vary least, the parts have equal weights.
    flattest = np.linalg.eigh(np.corrcoef(whole.T))[1][:, 0]
    weights = flattest / whole.std(axis=0)
    parts = free[np.abs(weights / weights[np.abs(flattest).argmax()] - 1) < _WEIGHT_TOLERANCE]
    return _with_total(numbers, parts) if len(parts) >= _FEWEST_PARTS else None


def _neighbouring_parts(numbers: Array) -> Mixture | None:
    """In a wide table, many directions are flat. Parts are then found only if they stand side by side."""
    free = np.flatnonzero((level_counts(numbers) > 2) & _could_be_parts(numbers))
    if not _FEWEST_WIDE_BLENDS <= len(numbers) < ROWS_PER_INPUT * len(free):
        return None

    def ranges(values: Array) -> Array:
        return np.fmax.reduce(values) - np.fmin.reduce(values)

    # Each column of `totals` adds up so many neighbours. It is NaN in a row that lacks one.
    totals = shares = numbers[:, free]
    narrowest, found = (spans := ranges(shares)), []
    for count in range(2, min(len(free), _MOST_FACTORS) + 1):
        totals, narrowest = (
            totals[:, :-1] + shares[:, count - 1 :],
            np.minimum(narrowest[:-1], spans[count - 1 :]),
        )
        has_rows = np.isfinite(totals).sum(axis=0) >= _FEWEST_WIDE_BLENDS
        for first in np.flatnonzero(has_rows & ((misses := ranges(totals)) <= _TOTAL_OVER_PART * narrowest)):
            if count >= _FEWEST_PARTS and (mixture := _with_total(numbers, free[first : first + count])):
                found.append((misses[first], mixture))
    # The main parts alone may pass too, without an additive.
    return min(found, key=lambda each: each[0])[1] if found else None


def _with_total(numbers: Array, parts: Indices) -> Mixture | None:
    shares = numbers[~np.isnan(numbers[:, parts]).any(axis=1)][:, parts]
    totals = shares.sum(axis=1)
    if np.ptp(totals) > min(TOTAL_ROUNDING * totals.mean(), _TOTAL_OVER_PART * np.ptp(shares, axis=0).min()):
        return None
    return Mixture(tuple(parts.tolist()), float(f"{np.median(totals):.6g}"))


def suggests_log_scale(x: Array) -> bool:
    """Whether its levels rise in geometric steps, or cover two decades and crowd at the low end."""
    levels = np.unique(x[x > 0])  # a control of zero has no place on that scale
    if (x < 0).any() or len(levels) < 3:
        return False
    # Designs are symmetric about their centre, on the scale on which they were laid out.
    on_log, on_linear = (np.ptp(each + each[::-1]) / np.ptp(each) for each in (np.log(levels), levels))
    if not (x == 0).any() and on_log < min(_LOG_ASYMMETRY, on_linear / 4) and on_linear > _LINEAR_ASYMMETRY:
        return True
    return bool(_LOG_RATIO * levels[0] <= levels[-1] and np.median(levels) < _LOG_MEDIAN * levels[-1])


def is_count(values: Array) -> bool:
    """Whole and mostly consecutive values from zero up. Levels such as −1, 0, 1 or 30, 45, 60 are not."""
    steps = np.diff(np.unique(values))
    return bool((values >= 0).all() and not (values % 1).any() and 2 * (steps == 1).sum() >= len(steps))
