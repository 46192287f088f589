"""Bayesian optimisation: a Gaussian process with a noise term, and expected improvement."""

import numpy as np
from scipy.special import ndtr

from fewfit._utils.arrays import Array
from fewfit.search.surrogate import KernelInputs, Surrogate

_EXPLORATION_RATIO = 0.5  # as in the published method
_MOST_RETRIES = 5  # by which the length scales are 1/32 of what they were
_FEW_SCORES = 10  # leave the posterior so near the prior that weighing draws from that is enough

# Half the candidates lie anywhere, and half near the best point. More would only refine the choice.
_CANDIDATES = 300
_NEARBY = 0.05  # the deviation of those near it, in shares of each range


def expected_improvement(mean: Array, std: Array, best: Array | float) -> Array:
    """E[max(best − f, 0)] for a normal f."""
    z = (best - mean) / std
    return std * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))


class BayesianSearch:
    """Asks for one point at a time: `n_random` at random, then those of most expected improvement.

    Improvement is over the best posterior mean, since the best score was partly luck. With `plus`, a
    point whose posterior standard deviation is under half the noise's is over-exploited, and is chosen
    again with shorter length scales.
    """

    def __init__(
        self, low: Array, high: Array, rng: np.random.Generator, *, n_random: int = 4, plus: bool = True
    ) -> None:
        self._low, self._high, self._rng, self._n_random, self._plus = low, high, rng, n_random, plus
        self._points: list[Array] = []
        self._scores: list[float] = []

    def ask(self) -> Array:
        size = len(self._low)
        guided = len(self._scores) >= self._n_random and size and np.isfinite(self._scores).any()
        self._points.append(self._most_promising() if guided else self._rng.random(size))
        return self._low + self._points[-1] * (self._high - self._low)

    def tell(self, score: float) -> None:
        self._scores.append(score)

    def _most_promising(self) -> Array:
        points, scores = np.array(self._points), np.array(self._scores)
        valid = np.isfinite(scores)
        scores = np.where(valid, scores, scores[valid].max())
        no_categories = np.zeros(points.shape[1], int)
        tried = KernelInputs.of(points, no_categories)
        surrogate = Surrogate(tried, scores, self._rng, moves=0 if len(scores) < _FEW_SCORES else None)
        best = points[surrogate.posterior(tried).mean.mean(axis=0).argmin()]
        shape = (_CANDIDATES // 2, len(best))
        nearby = np.clip(best + _NEARBY * self._rng.normal(size=shape), 0, 1)
        candidates = np.vstack([self._rng.random(shape), nearby])
        everywhere = KernelInputs.of(np.vstack([candidates, points]), no_categories)
        for _ in range(1 + _MOST_RETRIES):
            mean, std = surrogate.posterior(everywhere)
            gains = expected_improvement(mean, std, mean.min(axis=1, keepdims=True)).mean(axis=0)
            choice = gains[:_CANDIDATES].argmax()
            over_noise = np.median(std[:, choice] / np.sqrt(surrogate.particles.noise[:, 0]))
            if not self._plus or over_noise >= _EXPLORATION_RATIO:
                break
            surrogate.narrow()
        return candidates[choice]
