"""Distances between rows, for the region and the interval."""

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.threads import in_batches
from fewfit.data.patterns import switches


def spreads(Z: Array) -> Array:
    """A unit for each input: its deviation, or more where a few rare values would otherwise look remote."""
    span = np.ptp(Z, axis=0)
    return np.where(switches(Z) | (span == 0), 1.0, np.maximum(Z.std(axis=0), span / 5))


def nearest(points: Array, anchors: Array) -> Array:
    """Each point's distance to its nearest anchor."""
    return np.sqrt(in_batches(lambda batch: cdist(batch, anchors, "sqeuclidean").min(axis=1), points))


def spread_out(points: Array, count: int) -> Indices:
    """Up to `count` rows that cover the rest, each the farthest from those before it."""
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
