"""The Gaussian copula that joins errors: those of several responses, or of a forecast's steps.

Its chances are integrals of a multivariate normal distribution. No one method serves both of its uses:

- The search for settings follows the slope of a chance, so that must be smooth. `chance_of_all` is Genz's
  (1992) sequential integral, which takes a normal quantile for each row, point and error.
- An alarm needs a chance for each of up to hundreds of steps, at thousands of origins.
  `chance_of_any_so_far` counts sampled paths, which takes only comparisons. A count has no slope.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from fewfit._utils.arrays import Array

FEWEST_ROWS = 10  # a choice: a correlation from fewer rows is mostly noise
# Both trade time for precision. A count of paths has a standard error of at most 0.011.
_POINTS = 64
PATHS = 2048
# Two limits on one response have the same error. A little independence keeps their integral smooth.
_INDEPENDENT_SHARE = 0.01


def copula_correlation(errors: Array) -> Array:
    """Correlate the columns, from Spearman's ρ as 2·sin(πρ / 6). Where too few rows show it, it is 0."""
    ranks = pd.DataFrame(errors).corr("spearman", min_periods=FEWEST_ROWS).fillna(0).to_numpy()
    return np.where(np.eye(len(ranks)), 1, 2 * np.sin(np.pi * ranks / 6))


@dataclass(frozen=True, eq=False)
class Copula:
    correlation: Array  # errors × errors

    @cached_property
    def _root(self) -> Array:
        """R with RᵀR = correlation. Pairs measured on different rows can give a negative eigenvalue."""
        values, vectors = np.linalg.eigh(self.correlation)
        return np.sqrt(values.clip(0))[:, None] * vectors.T

    @cached_property
    def _cholesky(self) -> Array:
        joint, independent = self._root.T @ self._root, np.eye(len(self.correlation))
        definite = (1 - _INDEPENDENT_SHARE) * joint + _INDEPENDENT_SHARE * independent
        return np.linalg.cholesky(definite).astype(np.float64)

    @cached_property
    def _sobol_points(self) -> Array:
        from scipy.stats import qmc  # slow to import, and a prediction does not need it

        return qmc.Sobol(max(1, len(self.correlation) - 1), rng=0).random(_POINTS)

    def chance_of_all(self, chances: Array) -> Array:
        """The chance that every error is under its limit, from rows × errors of the chance for each alone."""
        limits, count = ndtri(chances.clip(1e-15, 1 - 1e-15)), len(self.correlation)
        total, drawn = np.ones((len(chances), _POINTS)), np.zeros((len(chances), _POINTS, count))
        for at, row in enumerate(self._cholesky):
            conditional = ndtr((limits[:, [at]] - (drawn @ row if at else 0)) / row[at])
            total *= conditional
            if at < count - 1:
                drawn[:, :, at] = ndtri(np.maximum(conditional * self._sobol_points[:, at], 1e-300))
        return total.mean(axis=1)

    def chance_of_any_so_far(self, tails: Array, count: int = PATHS) -> Array:
        """Give the chance that an error or an earlier one falls in a tail, as rows × errors.

        `tails` is errors × 2 × rows: each one's chance of its lower tail, and of its upper tail.
        """
        paths = np.random.default_rng(0).normal(size=(count, len(self.correlation))) @ self._root
        ranks = (paths.argsort(axis=0).argsort(axis=0) + 0.5) / count  # so that each error alone is exact
        crossed, found = np.zeros((tails.shape[2], count), bool), []
        for (below, above), rank in zip(tails, ranks.T, strict=True):
            crossed |= (rank < below[:, None]) | (rank > 1 - above[:, None])
            found.append(crossed.mean(axis=1))
        return np.column_stack(found)
