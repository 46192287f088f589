"""Whether the inputs were laid out on purpose: as a design, as a mixture, or on a log scale.

No result here depends on the order of the columns, and a blank cell counts as a run that was lost.
"""

from itertools import combinations, combinations_with_replacement

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit.data.patterns import filled, labels, level_counts, logged, standardised
from fewfit.data.structure import DesignKind, Mixture, Structure

# Classical designs stay within these.
_MOST_LEVELS = 12
_MOST_FACTORS = 15
_MOST_REPLICATES = 6
_MOST_SETTINGS = 100


def has_few_levels(X: Array) -> Flags:
    """The columns that could be a design's factors."""
    return level_counts(X) <= min(_MOST_LEVELS, (len(X) + 1) / 2)


def count_settings(X: Array) -> int:
    """Of different rows. One with a blank may well repeat another."""
    whole = X[~np.isnan(X).any(axis=1)]
    return int(labels(whole if 2 * len(whole) > len(X) else X).max()) + 1


def are_crossed(first: Array, second: Array) -> bool:
    """Factorials, orthogonal arrays, Box-Behnken and composite designs look alike from both ends of a factor.

    One run in twenty may be lost or added.
    """
    known = ~np.isnan(first + second)
    if 2 * known.sum() <= len(known):
        return False
    levels = [_levels(x[~np.isnan(x)]) for x in (first, second)]
    rows, columns = levels[0].searchsorted(first[known]), levels[1].searchsorted(second[known])
    cells = np.zeros(list(map(len, levels)))
    np.add.at(cells, (rows, columns), 1)
    mirrored = np.median([cells, cells[::-1], cells[:, ::-1], cells[::-1, ::-1]], axis=0)
    return bool(np.abs(mirrored - cells).sum() <= (len(known) + 12) // 20 + min(1, (~known).sum()))


def _levels(x: Array) -> Array:
    """A composite design has one run at each end, so losing that run loses a level, which is put back."""
    levels, counts = np.unique(x, return_counts=True)
    if (
        len(levels) == 4
        and counts[1] != counts[2]
        and max(counts[0], counts[3]) >= 2 * min(counts[0], counts[3])
    ):
        return np.r_[levels, np.inf] if counts[0] < counts[3] else np.r_[-np.inf, levels]
    return levels


def is_balanced(factors: Array) -> bool:
    """Whether many are crossed with another or, if there is only one, its levels are evenly repeated."""
    count = factors.shape[1]
    if count == 1:
        return are_crossed(factors[:, 0], np.zeros(len(factors)))
    pairs = combinations(range(count), 2) if count <= 2 * _MOST_FACTORS else ()
    crossed = {at for pair in pairs if are_crossed(*factors.T[list(pair)]) for at in pair}
    return bool(crossed) and 3 * len(crossed) >= count  # among many pairs, one is crossed by chance


def design_kind(X: Array, is_mixture: bool) -> DesignKind:
    if not 1 < X.shape[1] <= _MOST_FACTORS or (settings := count_settings(X)) > _MOST_SETTINGS:
        return "none"
    is_grid = has_few_levels(X).all() and len(X) <= _MOST_REPLICATES * settings
    if not (is_grid or (is_mixture and (level_counts(X) <= (len(X) + 1) / 2).all())):
        return "none"
    if is_balanced(X):
        return "balanced"
    # Runs that were picked from a grid are not balanced, but chance seldom gives three such columns.
    return "grid" if is_mixture or (level_counts(X) > 2).sum() > 2 else "none"


def indispensable_rows(X: Array, structure: Structure) -> Flags:
    """Of a balanced design: the settings without which no quadratic could be fitted, such as its centre.

    To leave one out would test another design than the one that was run. Where most are, none is marked.
    """
    if structure.design != "balanced":
        return np.zeros(len(X), bool)
    X = np.delete(logged(X, structure.laid_out_logs), structure.blocks, axis=1)
    settings = labels(X)
    Z = np.c_[np.ones(len(X)), standardised(filled(X))]
    terms = np.column_stack([a * b for a, b in combinations_with_replacement(Z.T, 2)])
    leverage = (terms * np.linalg.pinv(terms, 1e-9).T).sum(axis=1) * np.bincount(settings)[settings]
    needed = leverage > 0.99
    return needed & (len(np.unique(settings[needed])) <= settings.max() / 2)


def find_mixture(numbers: Array) -> Mixture | None:
    """Three or more inputs that add up to the same total in every row that has them, but for rounding."""
    gaps = np.isnan(numbers)
    free = np.flatnonzero(
        (level_counts(numbers) > 2) & ~(numbers < 0).any(axis=0) & (gaps.mean(axis=0) < 0.5)
    )
    whole = numbers[~gaps[:, free].any(axis=1)][:, free]
    if not 3 <= len(free) < len(whole) or not np.ptp(whole, axis=0).all():
        return None
    # Along the direction in which the rows vary least, the parts have equal weights.
    flattest = np.linalg.eigh(np.corrcoef(whole.T))[1][:, 0]
    weights = flattest / whole.std(axis=0)
    parts = free[np.abs(weights / weights[np.abs(flattest).argmax()] - 1) < 0.5]
    shares = numbers[~gaps[:, parts].any(axis=1)][:, parts]
    totals = shares.sum(axis=1)
    # Thirds that are written as 0.33 add up to 0.99, and two thirds as 0.67 may give 1.01.
    if len(parts) < 3 or np.ptp(totals) > min(0.021 * totals.mean(), 0.1 * np.ptp(shares, axis=0).min()):
        return None
    return Mixture(tuple(parts.tolist()), float(f"{np.median(totals):.6g}"))


def suggests_log_scale(x: Array) -> bool:
    """Whether its levels rise in geometric steps, or cover two decades and crowd at the low end."""
    levels = np.unique(x[x > 0])  # a control of zero has no place on that scale
    if (x < 0).any() or len(levels) < 3:
        return False
    # Designs are symmetric about their centre, on the scale on which they were laid out.
    on_log, on_linear = (np.ptp(each + each[::-1]) / np.ptp(each) for each in (np.log(levels), levels))
    if not (x == 0).any() and on_log < min(0.03, on_linear / 4) and on_linear > 0.1:
        return True
    return bool(100 * levels[0] <= levels[-1] and np.median(levels) < 0.15 * levels[-1])


def is_count(values: Array) -> bool:
    """Whole and mostly consecutive values from zero up. Levels such as −1, 0, 1 or 30, 45, 60 are not."""
    steps = np.diff(np.unique(values))
    return bool((values >= 0).all() and not (values % 1).any() and 2 * (steps == 1).sum() >= len(steps))
