"""Rows that belong together, though no column says so: near-repeats, and recipes measured along one input."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.infer.design import MOST_REPLICATES
from fewfit.data.patterns import (
    binary_columns,
    correlations,
    count_distinct,
    filled,
    labels,
    level_counts,
    pooled_deviation,
    ranks,
    standardised,
)

# Tuned: benchmarks/questions.py --constants varies these.
ROWS_PER_GROUP = 1.8  # at least, on average. It is below 2 so that a few rows may be lost.
TIGHT = 0.35  # an input's standard deviation within groups, over its whole one
_TIGHT_SHARE = 0.95  # of the inputs that must be so tight
_FEWEST_GROUPS = 5
_ROWS_PER_MATERIAL = 3  # at least, on average
_NEARLY_FIXED = 1.25  # the values of two columns together, over those of one. Materials may share a value.
_SAME_FACTOR = 0.999  # a rank correlation
_OVER_CHANCE = 1.6  # the groups that shuffled columns form, over those that the real ones form
_GAP = 2.5  # the distances between clusters over those within them
_SHORT_SHARE = 0.2  # of the spanning tree's links that must lie within clusters
_IN_GAP_OVER_LONG, _IN_GAP_OVER_SHORT = 0.25, 0.2  # the links allowed in the gap, over those on each side

# Rows are linked up to this multiple of the longest link within a cluster. It is a choice inside the gap, and
# leaves room for the rows of a long table that the spanning tree did not see.
_RADIUS = 1.2

# These bound the time.
_MOST_LINKED, _MOST_AXES, _NEIGHBOURS = 3000, 16, 12
_MOST_TRIED_AS_SWEPT, _MOST_TRIED_AS_FREE = 3, 12  # inputs


def fills_grid(X: Array) -> bool:
    """Whether most combinations of the levels of several inputs were run, and none very often."""
    settings = count_distinct(X)
    is_full = np.log(2 * settings) >= np.log(level_counts(X)).sum()
    return bool(X.shape[1] > 1 and is_full and len(X) <= MOST_REPLICATES * settings)


def recipe_columns(X: Array) -> list[int]:
    """The inputs that stay the same while another is swept, or none."""
    settings, kept = X[np.unique(labels(X), return_index=True)[1]], list(range(X.shape[1]))
    while len(kept) > 2 and (swept := _swept(settings[:, kept])) is not None:
        del kept[swept]
        settings = settings[np.unique(labels(settings[:, kept]), return_index=True)[1]]
    return kept if len(kept) < X.shape[1] else []


def material_columns(X: Array) -> list[int]:
    """The inputs that describe a material, and so take new values together, or none.

    Each is nearly fixed by the one with the most values, and far more so than shuffling would leave it.
    """
    X, best = X[:_MOST_LINKED], list[int]()
    codes, counts = np.column_stack([labels(x) for x in X.T]), level_counts(X)
    repeating = np.flatnonzero((counts > 1) & (counts <= len(X) / _ROWS_PER_MATERIAL))
    shuffled = np.random.default_rng(0).permutation(len(X))

    def together(first: Indices, columns: Indices) -> Indices:
        return level_counts((first[:, None] * len(X) + columns).astype(float))

    anchors = sorted(repeating[counts[repeating] >= _FEWEST_GROUPS], key=lambda at: -counts[at])
    for anchor in anchors[:_MOST_TRIED_AS_FREE]:
        own, others = codes[:, anchor], codes[:, repeating]
        real, by_chance = together(own, others), together(own, others[shuffled])
        found = repeating[(real <= _NEARLY_FIXED * counts[anchor]) & (by_chance >= _OVER_CHANCE * real)]
        if len(found) <= len(best):
            continue
        # Columns that all rise or fall together are one factor in several units.
        if (np.abs(correlations(ranks(X[:, found]), ranks(X[:, anchor]))) < _SAME_FACTOR).any():
            best = found.tolist()
    return best


def _swept(settings: Array) -> int | None:
    """The input without which rows coincide far more often than chance explains."""
    if (level_counts(settings) > len(settings) / ROWS_PER_GROUP).sum() > 1:
        return None
    # A row's hash is a sum of random words, so that leaving one input out is a subtraction.
    rng = np.random.default_rng(0)
    words = np.column_stack(
        [rng.integers(2**63, size=len(x), dtype=np.uint64)[labels(x)] for x in settings.T]
    )
    total = words.sum(axis=1, dtype=np.uint64)
    recipes = [len(np.unique(total - word)) for word in words.T]
    for at in np.argsort(recipes, kind="stable")[:_MOST_TRIED_AS_SWEPT]:
        if _FEWEST_GROUPS <= recipes[at] <= len(settings) / ROWS_PER_GROUP:
            by_chance = count_distinct(_shuffled(np.delete(settings, at, axis=1)))
            if by_chance >= _OVER_CHANCE * recipes[at]:
                return int(at)
    return None


def _shuffled(X: Array) -> Array:
    """Combine the same levels at random. Columns of 0 and 1 stay together: they may encode one category."""
    return np.where(binary_columns(X), X, np.random.default_rng(0).permuted(X, axis=0))


def near_repeats(X: Array, categorical: Flags) -> Indices | None:
    """Tight clusters that lie far apart, as the samples of a batch do. One input may vary within them."""
    Z = standardised(filled(X))
    # Each category gets a random place, about as far from the others as the ends of an input's range.
    places = np.random.default_rng(0).normal(size=(len(X) + 1, 3))
    blocks = [
        2 * places[labels(x)] if is_category else z[:, None]
        for x, z, is_category in zip(X.T, Z.T, categorical, strict=True)
    ]
    if (found := _clusters(np.hstack(blocks))) is not None:
        return found
    for at in range(len(blocks) if 2 < len(blocks) <= _MOST_TRIED_AS_FREE and len(X) <= _MOST_LINKED else 0):
        rest = np.hstack(blocks[:at] + blocks[at + 1 :])
        # Measured values of crossed settings cluster too, and still do when they are shuffled.
        if (found := _clusters(rest)) is not None:
            by_chance = _clusters(_shuffled(rest))
            if by_chance is None or by_chance.max() >= _OVER_CHANCE * found.max():
                return found
    return None


def _clusters(Z: Array) -> Indices | None:
    """A label for each row from single-linkage clustering, or None if there are no tight clusters."""
    settings = labels(Z)
    first = np.unique(settings, return_index=True)[1]
    points = Z[np.sort(first)]
    if len(points) < 2 * _FEWEST_GROUPS:
        return None
    if Z.shape[1] > _MOST_AXES:  # a random projection keeps distances roughly
        points = points @ np.random.default_rng(0).normal(size=(Z.shape[1], _MOST_AXES))
    tree = linkage(points[:_MOST_LINKED], "single")
    if (radius := _radius(tree[:, 2])) is None:
        return None
    found = fcluster(tree, radius, "distance") - 1 if len(points) <= _MOST_LINKED else _linked(points, radius)
    if (np.bincount(found) > 1).sum() < _FEWEST_GROUPS - 1:  # only the crowded end of a skewed input
        return None
    groups = found[np.searchsorted(np.sort(first), first)][settings]
    scatter = np.array([pooled_deviation(z, groups) for z in Z.T])
    tight = np.quantile(scatter - TIGHT * Z.std(axis=0), _TIGHT_SHARE, method="higher") <= 0
    return groups.astype(np.intp) if tight else None


def _radius(links: Array) -> float | None:
    """A length in the gap between the short and the long links of the rows' spanning tree, if any."""
    short = np.arange(1, len(links) + 1)
    in_gap, long = links.searchsorted(_GAP * links, "right") - short, len(links) - short
    clear = (short >= max(_FEWEST_GROUPS, _SHORT_SHARE * len(links))) & (long >= _FEWEST_GROUPS - 1)
    allowed = np.minimum(_IN_GAP_OVER_LONG * np.maximum(long, 1), _IN_GAP_OVER_SHORT * short)
    crowding = np.where(clear, in_gap / allowed, np.inf)
    return float(_RADIUS * links[crowding.argmin()]) if crowding.min() <= 1 else None


def _linked(points: Array, radius: float) -> Indices:
    """Find the clusters of a long table, from each row's nearest neighbours."""
    distances, neighbours = KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=radius)
    rows, places = np.nonzero(np.isfinite(distances))
    links = coo_array((np.ones(len(rows)), (rows, neighbours[rows, places])), shape=(len(points),) * 2)
    return connected_components(links, directed=False)[1]
