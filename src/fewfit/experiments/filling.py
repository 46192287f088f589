"""Space-filling designs: a Latin hypercube, and the centres of clusters for inputs that constraints tie."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist, pdist
from scipy.stats import qmc

from fewfit._utils.arrays import Array
from fewfit.models.uncertainty.geometry import spread_out
from fewfit.optimizer.space import Space

# These trade time for an evener design.
_POOL = 6000  # allowed settings to choose from
_PAIRINGS = 100  # of the tied inputs' settings with those of the free ones
_LLOYD_STEPS = 15
_MOST_OPTIMISED = 2000  # runs × inputs


def space_filling(space: Space, runs: int, rng: np.random.Generator) -> Array:
    inputs = len(space.low)
    optimization = "random-cd" if 1 < inputs <= _MOST_OPTIMISED / runs else None
    cube = qmc.LatinHypercube(inputs, scramble=False, optimization=optimization, rng=rng).random(runs)
    # Numbers reach both ends of their ranges, so that all of each is in range for the model.
    X = space.spread(np.where(space.discrete, cube, (cube * runs - 0.5) / (runs - 1))).clip(
        space.low, space.high
    )
    X[:, space.discrete] = X[:, space.discrete].round()
    pool = _pool(space, max(_POOL, 4 * runs), rng)
    if space.tied.any():
        centres = _centres(space, pool, runs)
        pairings = (
            np.where(space.tied, rng.permutation(centres), X) for _ in range(_PAIRINGS if runs < 200 else 1)
        )
        X = max(pairings, key=lambda each: -np.sum((pdist(space.shares(each)) + 1e-3) ** -6))
    return _without_repeats(space, space.tidy(X), space.tidy(pool))


def _pool(space: Space, count: int, rng: np.random.Generator) -> Array:
    """Draw allowed rows. If few lie inside by chance, as in a mixture, the others are moved there."""
    X = space.spread(rng.random((count, len(space.low))))
    X[:, space.discrete] = X[:, space.discrete].round()
    if (inside := space.allows(X)).mean() > 0.2:
        return X[inside]
    if len(repaired := space.repair(X)):
        return repaired
    return np.array([x for x in map(space.nearest, X[:100]) if x is not None])


def _centres(space: Space, pool: Array, runs: int) -> Array:
    """Lloyd's clustering. Centres never reach the edges, so those on an input's extremes are held there."""
    points, first = np.unique(space.shares(pool)[:, space.tied], axis=0, return_index=True)
    if len(points) <= runs:
        return np.resize(pool[first], (runs, pool.shape[1]))
    extremes = np.unique([points.argmax(axis=0), points.argmin(axis=0)])
    held = extremes[spread_out(points[extremes], min(runs // 3, space.tied.sum()))]
    centres = points[spread_out(points, runs)]
    for _ in range(_LLOYD_STEPS):
        centres[cdist(points[held], centres).argmin(axis=1)] = points[held]
        owners = cdist(points, centres).argmin(axis=1)
        centres[np.unique(owners)] = pd.DataFrame(points).groupby(owners).mean()
    centres[cdist(points[held], centres).argmin(axis=1)] = points[held]
    return pool[first[cdist(centres, points).argmin(axis=1)]]


def _without_repeats(space: Space, X: Array, pool: Array) -> Array:
    """A repeat makes way for the untried setting that lies farthest from the rest, while there is one."""
    for row in np.setdiff1d(np.arange(len(X)), np.unique(X, axis=0, return_index=True)[1]):
        if (gaps := cdist(space.shares(pool), space.shares(X)).min(axis=1)).max() == 0:
            break
        X[row] = pool[gaps.argmax()]
    return X
