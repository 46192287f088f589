"""Lenth's (1989) test for a design with no runs to spare: the small effects stand in for the noise."""

from functools import lru_cache

import numpy as np

from fewfit._utils.arrays import Array

FEWEST_EFFECTS = 3  # of which one can stand out from the median
_SIMULATED = 200_000  # effects, which give a p of 0.05 to within about 0.001


def pseudo_error(sizes: Array) -> Array:
    """Estimate the noise from the roots of the effects' mean squares, which lie along the last axis."""
    ascending = np.sort(sizes)
    first = 1.5 * np.median(ascending, axis=-1, keepdims=True)
    kept = (ascending <= 2.5 * first).sum(axis=-1, keepdims=True)
    middles = np.take_along_axis(ascending, np.concatenate([(kept - 1) // 2, kept // 2], axis=-1), axis=-1)
    return 1.5 * middles.mean(axis=-1)


@lru_cache(maxsize=32)
def ratios_by_chance(dofs: tuple[int, ...], dof: int) -> Array:
    """Simulate F for an effect of `dof` degrees of freedom, among inert ones that have `dofs`.

    Lenth's own approximation by Student's t is too strict, and misses real effects.
    """
    squares = np.random.default_rng(0).chisquare(dofs, (_SIMULATED // len(dofs), len(dofs))) / dofs
    return np.sort(
        (squares / pseudo_error(np.sqrt(squares))[:, None] ** 2)[:, np.equal(dofs, dof)], axis=None
    )
