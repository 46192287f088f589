"""A fit in milliseconds, which says how far each row lies from what the other rows lead one to expect.

It is a Gaussian process whose few settings are tried in turn, so it needs no search and no compiled code.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array, Flags, Indices, evenly
from fewfit._utils.matern import matern
from fewfit.data.patterns import logged, standardised
from fewfit.runtime import checkpoint

_MOST_CENTRES = 150  # bounds the time
_NOISES = np.logspace(-7, 1, 17)  # as variances, beside that of the kernel
# Choices, for standardised inputs: a width that follows a bend, and the prior variance of the intercept.
_WIDTH, _LEVEL = 3.0, 10.0
_WIDE = 3  # a choice: an input's greatest value over its least, from which its logarithm is tried
_LEAST_SCATTER = 1e-3  # a choice: of the results' deviation. Nobody would call a smaller miss a typo.


@dataclass(frozen=True, eq=False)
class _Matern:
    """Matérn 5/2, with a straight line under it."""

    known: Array  # the inputs of the centres
    logs: Indices  # those that are taken as logarithms

    def _scaled(self, X: Array) -> Array:
        return standardised(logged(X, self.logs), logged(self.known, self.logs)) / np.sqrt(X.shape[1])

    def __call__(self, X: Array) -> tuple[Array, Array]:
        """The covariances of these rows with the centres, and their own variances."""
        A, B = self._scaled(X), self._scaled(self.known)
        curve = matern(5 * cdist(A, B, "sqeuclidean") / _WIDTH**2)
        return curve + A @ B.T + _LEVEL, 1 + (A**2).sum(axis=1) + _LEVEL


@dataclass(frozen=True, eq=False)
class Smoother:
    """A fit to the trusted rows of X and y. Misses and deviations are on the scale of `warped`."""

    X: Array
    y: Array
    trusted: Flags
    centres: Indices
    kernel: _Matern
    knee: float
    level: float
    inverse: Array
    noise: float
    cost: float  # less the log likelihood of each centre's result, given all the others

    def warped(self, y: Array) -> Array:
        return _warped(y, self.knee)

    def restored(self, warped: float) -> float:
        return float(warped if np.isinf(self.knee) else self.knee * np.sinh(np.clip(warped, -700, 700)))

    @cached_property
    def spread(self) -> float:
        return float(self.warped(self.y[self.trusted]).std())

    @cached_property
    def _weights(self) -> Array:
        return self.inverse @ (self.warped(self.y[self.centres]) - self.level)

    def _expect(self, X: Array) -> tuple[Array, Array]:
        K, own = self.kernel(X)
        unknown = np.maximum(own - (K @ self.inverse * K).sum(axis=1), 0)
        return self.level + K @ self._weights, np.sqrt(unknown + self.noise)

    @cached_property
    def _left_out(self) -> tuple[Array, Array]:
        expected, deviations = self._expect(self.X)
        misses, precision = self.warped(self.y) - expected, self.inverse.diagonal()
        misses[self.centres], deviations[self.centres] = self._weights / precision, precision**-0.5
        return misses, deviations

    @cached_property
    def _unit(self) -> float:
        misses, deviations = (each[self.trusted] for each in self._left_out)
        least = max(_LEAST_SCATTER * self.spread / np.median(deviations), 1e-300)
        return max(float(np.quantile(np.abs(misses / deviations), 0.68)), least)

    def expect(self, X: Array) -> tuple[Array, Array]:
        """Predict the warped results of new rows, and their standard deviations."""
        expected, deviations = self._expect(X)
        return expected, self._unit * deviations

    @cached_property
    def sizes(self) -> Array:
        """The standard deviations by which the other rows miss each row."""
        return np.abs(self._left_out[0] / self._left_out[1]) / self._unit

    @cached_property
    def worst(self) -> float:
        return float(self.sizes[self.trusted].max())


def _warped(y: Array, knee: float) -> Array:
    """A logarithm for values well beyond the knee, which also takes zero and both signs."""
    return y if np.isinf(knee) else np.arcsinh(y / knee)


def smoothers(X: Array, y: Array, trusted: Flags) -> list[Smoother]:
    """The best on a plain scale and the best on a log scale, the likelier first. The results must vary."""
    centres = np.flatnonzero(trusted)[evenly(int(trusted.sum()), _MOST_CENTRES)]
    known, t, sizes = X[centres], y[centres], np.abs(y[trusted & (y != 0)])
    has_one_sign = (y > 0).all() or (y < 0).all()
    knees = np.inf, sizes.min() / 100 if has_one_sign else np.quantile(sizes, 0.1)
    wide = np.flatnonzero((X > 0).all(axis=0) & (known.max(axis=0) > _WIDE * known.min(axis=0)))
    best: dict[float, Smoother] = {}
    for logs in (wide[:0], wide) if len(wide) else (wide,):
        checkpoint()
        kernel = _Matern(known, logs)
        values, vectors = np.linalg.eigh(kernel(known)[0])
        shrunk = 1 / (np.maximum(values, 0)[:, None] + _NOISES)
        precisions = vectors**2 @ shrunk
        for knee in knees:
            level = float(np.mean(warped := _warped(t, knee)))
            weights = vectors @ (shrunk * (vectors.T @ (warped - level))[:, None])
            # Laplace's likelihood, so that one wild row has less say. The last term undoes the warp.
            scatter = np.maximum(np.abs(weights / np.sqrt(precisions)).mean(axis=0), 1e-300)
            costs = len(t) * np.log(scatter) - np.log(precisions).sum(axis=0) / 2
            costs += 0 if np.isinf(knee) else np.log(np.hypot(t, knee)).sum()
            at = int(costs.argmin())
            if knee not in best or costs[at] < best[knee].cost:
                fit = vectors * shrunk[:, at] @ vectors.T, float(_NOISES[at]), float(costs[at])
                best[knee] = Smoother(X, y, trusted.copy(), centres, kernel, knee, level, *fit)
    return sorted(best.values(), key=lambda each: each.cost)
