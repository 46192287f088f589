"""Gaussian process regression with a Matérn kernel, and expected improvement. Targets have mean zero.

This one is the textbook's, as published Bayesian tuning has it, on a few dozen points. `auto`'s process is
compiled for hundreds of rows, and gives no variance.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from fewfit._utils.arrays import Array


def expected_improvement(mean: Array, std: Array, best: float) -> Array:
    """E[max(best − f, 0)] for a normal f."""
    z = (best - mean) / std
    return std * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))


@dataclass(frozen=True)
class Matern:
    """variance·(1 + r)·exp(−r) for ν = 3/2, or variance·(1 + r + r²/3)·exp(−r) for ν = 5/2.

    r = ‖(a − b) / widths‖, so a width is the usual length scale over sqrt(2ν).
    """

    nu: float
    theta: Array  # the logarithms of each input's width, of the variance, and of the noise variance

    @property
    def widths(self) -> Array:
        return np.exp(self.theta[:-2])

    @property
    def noise(self) -> float:
        return float(np.exp(self.theta[-1]))

    def __call__(self, A: Array, B: Array) -> Array:
        return self._covariance(cdist(A / self.widths, B / self.widths))[0]

    def _covariance(self, r: Array) -> tuple[Array, Array]:
        """k(r), and −k′(r) / r."""
        decay = np.exp(self.theta[-2] - r)
        if self.nu == 1.5:
            return (1 + r) * decay, decay
        return (1 + r + r**2 / 3) * decay, (1 + r) * decay / 3

    def deviance(self, X: Array, t: Array) -> tuple[float, Array]:
        """−2 × the log marginal likelihood, tᵀK⁻¹t + log|K| up to a constant, and its gradient by theta."""
        Z = X / self.widths
        K, slope = self._covariance(cdist(Z, Z))
        factor = cho_factor(K + self.noise * np.eye(len(t)))
        inverse = cho_solve(factor, np.eye(len(t)))
        alpha = inverse @ t
        W = inverse - np.outer(alpha, alpha)  # each derivative is Σ W ∘ ∂K
        S = W * slope  # by a log width, ∂K is slope·(z − z′)²
        by_width = 2 * (S.sum(axis=1) @ Z**2 - (Z * (S @ Z)).sum(axis=0))
        gradient = np.r_[by_width, (W * K).sum(), self.noise * np.trace(W)]
        return float(t @ alpha + 2 * np.log(np.diag(factor[0])).sum()), gradient

    def fit(self, X: Array, t: Array, prior_variance: Array | float, bounds: Array, **options: float) -> Self:
        """The posterior mode, under a normal prior around this theta. `options` go to L-BFGS-B.

        Without a prior, as in scikit-learn, a few noisy points drive theta to its bounds.
        """

        def objective(theta: Array) -> tuple[float, Array]:
            value, gradient = replace(self, theta=theta).deviance(X, t)
            prior_slope = (theta - self.theta) / prior_variance
            return value + float(prior_slope @ (theta - self.theta)), gradient + 2 * prior_slope

        return replace(
            self, theta=minimize(objective, self.theta, jac=True, bounds=bounds, options=options).x
        )


class Posterior:
    """The process at some `points`, without its noise, after observing the targets t at X."""

    def __init__(self, kernel: Matern, X: Array, t: Array, points: Array) -> None:
        L = np.linalg.cholesky(kernel(X, X) + kernel.noise * np.eye(len(X)))
        V = solve_triangular(L, kernel(X, points), lower=True)  # the covariance has fallen by VᵀV
        self._variance = np.exp(kernel.theta[-2]) - (V**2).sum(axis=0)
        self.mean = solve_triangular(L, t, lower=True) @ V

    @property
    def std(self) -> Array:
        return np.sqrt(np.maximum(self._variance, 1e-12))
