"""Distances between rows, in their inputs and in time, for the region and the interval."""

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.threads import in_batches
from fewfit.data.patterns import binary_columns

# Tuned: benchmarks/intervals.py --constants varies it.
_MOST_SPREADS = 5.0  # that an input's range may span


def spreads(Z: Array) -> Array:
    """A unit for each input: its standard deviation, or more where a few rare values would look remote."""
    span = np.ptp(Z, axis=0)
    return np.where(binary_columns(Z) | (span == 0), 1.0, np.maximum(Z.std(axis=0), span / _MOST_SPREADS))


def periods(rows: int, count: int) -> Indices:
    """Each row's period, when ordered rows are cut into so many of equal length."""
    return np.arange(rows) * count // rows


def nearest(points: Array, anchors: Array) -> Array:
    """Each point's distance to its nearest anchor."""
    return np.sqrt(in_batches(lambda batch: cdist(batch, anchors, "sqeuclidean").min(axis=1), points))


def spread_out(points: Array, count: int) -> Indices:
    """Pick up to `count` rows by farthest-point sampling: each is the farthest from those before it."""
    if len(points) <= count:
        return np.arange(len(points))
    lengths = (points**2).sum(axis=1)
    gaps = np.full(len(points), np.inf)
    chosen = [int(lengths.argmax())]
    while len(chosen) < count:
        gaps = np.minimum(gaps, lengths - 2 * points @ points[chosen[-1]] + lengths[chosen[-1]])
        gaps[chosen[-1]] = -np.inf
        chosen.append(int(gaps.argmax()))
    return np.array(chosen)
