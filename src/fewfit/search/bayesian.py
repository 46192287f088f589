"""Bayesian optimisation: a Gaussian process with a noise term, and expected improvement."""

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.search.gaussian_process import Matern, Posterior, expected_improvement

_CANDIDATES = 2000
_EXPLORATION_RATIO = 0.5
_MOST_RETRIES = 5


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
        t, size = (scores - scores.mean()) / (scores.std() or 1), points.shape[1]
        prior = np.log([*[1 / np.sqrt(5)] * size, 0.7, 0.1])  # length scales of 1, in the unit cube
        kernel = Matern(2.5, prior).fit(points, t, 2.0, np.c_[prior - 6, prior + 4], ftol=1e-3, gtol=1e-3)
        shape = (_CANDIDATES // 2, size)
        best = points[Posterior(kernel, points, t, points).mean.argmin()]
        nearby = np.clip(best + 0.05 * self._rng.normal(size=shape), 0, 1)
        candidates = np.vstack([self._rng.random(shape), nearby])
        for _ in range(1 + _MOST_RETRIES):
            posterior = Posterior(kernel, points, t, np.vstack([candidates, points]))
            gains = expected_improvement(posterior.mean, posterior.std, posterior.mean.min())
            choice = gains[:_CANDIDATES].argmax()
            if not self._plus or posterior.std[choice] >= _EXPLORATION_RATIO * np.sqrt(kernel.noise):
                break
            kernel = Matern(kernel.nu, np.r_[np.log(kernel.widths / 2), kernel.theta[-2:]])
        return candidates[choice]
