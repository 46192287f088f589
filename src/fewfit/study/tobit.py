"""Bayesian linear regression on given features, where a result may be only a limit: Tobin's (1958) model.

With γ the weights over the noise, and θ one over the noise, the log posterior is concave (Olsen, 1978):

    Σ exact (log θ − a²/2) + Σ limits log Φ(side·a) − penalty·‖γ‖²/2,   a = features·γ − θ·result

The penalty is chosen by the evidence, in Laplace's approximation. That is exact where no row is a limit.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import log_ndtr

from fewfit._utils.arrays import Array, Indices
from fewfit.models.uncertainty.distribution import mean_beyond
from fewfit.runtime import checkpoint

_PENALTIES = np.logspace(1, -6, 15)  # for standardised results, and features of about unit length
_PAST_THE_PEAK = 2.0  # of the log evidence: once it has fallen so far, smaller penalties are not tried
_MOST_STEPS, _CONVERGED = 30, 1e-3  # of Newton's method


def exact_evidence(features: Array, results: Array) -> Array:
    """The log evidence for each column of `results`, of which none is a limit."""
    left, singular, _ = np.linalg.svd(features, full_matrices=False)
    rows, squares = len(results), singular[:, None] ** 2
    explained = (results.T @ left) ** 2 @ (squares / (squares + _PENALTIES))
    variances = np.maximum((results**2).sum(axis=0)[:, None] - explained, 1e-12) / rows
    return np.max(-rows * (np.log(variances) + 1) - np.log1p(squares / _PENALTIES).sum(axis=0), axis=1) / 2


class Tobit(NamedTuple):
    evidence: float
    mode: Array  # γ, then θ
    factor: Array  # Cholesky's, of the curvature there

    @classmethod
    def fit(cls, features: Array, results: Array, sides: Indices) -> "Tobit":
        terms, is_exact = np.c_[features, -results], sides == 0
        squares, limits = terms[is_exact].T @ terms[is_exact], (terms * sides[:, None])[~is_exact]
        fits, start = [], np.eye(terms.shape[1])[-1]
        for penalty in _PENALTIES:
            checkpoint()
            fits.append(cls._newton(squares, limits, int(is_exact.sum()), penalty, start))
            start, best = fits[-1].mode, max(fits, key=lambda fit: fit.evidence)
            if fits[-1].evidence < best.evidence - _PAST_THE_PEAK:
                break
        return best

    @classmethod
    def _newton(cls, squares: Array, limits: Array, exact: int, penalty: float, mode: Array) -> "Tobit":
        count = len(mode) - 1
        quadratic = squares + np.diag(np.append(np.full(count, penalty), 0))

        def log_posterior(at: Array) -> float:
            if at[-1] <= 0:
                return -np.inf
            return float(exact * np.log(at[-1]) - at @ quadratic @ at / 2 + log_ndtr(limits @ at).sum())

        for _ in range(_MOST_STEPS):
            margins = limits @ mode
            pulls = mean_beyond(-margins)
            gradient = limits.T @ pulls - quadratic @ mode
            curvature = quadratic + (limits.T * (pulls * (pulls + margins))) @ limits
            gradient[-1] += exact / mode[-1]
            curvature[-1, -1] += exact / mode[-1] ** 2
            factor = cholesky(curvature, lower=True)
            step, now = cho_solve((factor, True), gradient), log_posterior(mode)
            if gradient @ step < _CONVERGED:
                break
            while log_posterior(mode + step) < now:
                step /= 2
            mode = mode + step
        volume = count * np.log(penalty) / 2 - np.log(factor.diagonal()[:-1]).sum()
        return cls(log_posterior(mode) + float(volume), mode, factor)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The mean and the variance of each row's result, with the noise."""
        means = features @ self.mode[:-1] / self.mode[-1]
        unsure = solve_triangular(self.factor, np.c_[features, -means].T, lower=True) ** 2
        return means, (1 + unsure.sum(axis=0)) / self.mode[-1] ** 2
