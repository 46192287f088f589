"""A random effect for runs that come in groups, as the whole plots of a split-plot design do.

Over the variance of single runs, the covariance of the results is V = I + ratio·ZZᵀ, where Z flags the plots.
V has the eigenvalue 1 + ratio·size along each plot's mean, and 1 along every contrast within a plot. So all
that follows needs only the plots' sums, and no matrix of rows × rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array

from fewfit._utils.arrays import Array, Indices

_MOST_LOG_RATIO = 20.0  # reached only if the runs of a plot agree exactly
_NEGLIGIBLE = 1e-7  # of a unit vector


@dataclass(frozen=True, eq=False)
class WholePlots:
    labels: Indices  # for each run, from 0 up

    @classmethod
    def of(cls, labels: Indices | None) -> "WholePlots | None":
        """Return None unless there are several plots, and one of them has several runs."""
        return cls(labels) if labels is not None and 1 < labels.max() + 1 < len(labels) else None

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.labels).astype(float)

    @cached_property
    def _averaging(self) -> csr_array:
        return csr_array((1 / self.sizes[self.labels], (self.labels, np.arange(len(self.labels)))))

    def means(self, values: Array) -> Array:
        return self._averaging @ values

    def within(self, values: Array) -> Array:
        return values - self.means(values)[self.labels]

    def whitened(self, values: Array, ratio: float) -> Array:
        """Multiply columns by V^(−1/2), which makes their errors independent."""
        shrinking = 1 - 1 / np.sqrt(1 + ratio * self.sizes)
        return values - (shrinking[:, None] * self.means(values))[self.labels]

    def is_within(self, columns: Array) -> bool:
        """Tell whether these weights on the runs cancel in every plot."""
        return bool(np.abs(self.means(columns)).max() < _NEGLIGIBLE * np.abs(columns).max())

    def within_dof(self, F: Array) -> int:
        """Count the residual degrees of freedom that a model leaves within the plots."""
        used = np.linalg.matrix_rank(self.within(np.linalg.qr(F)[0]), _NEGLIGIBLE)
        return len(F) - len(self.sizes) - int(used)

    def variance_ratio(self, F: Array, y: Array) -> float | None:
        """Estimate the plots' variance over the runs' by REML. It is None if either has no residual."""
        dof = len(F) - F.shape[1]
        if not 0 < self.within_dof(F) < dof:
            return None
        basis = np.linalg.qr(np.c_[F, y])[0]  # in any basis, the likelihood differs only by a constant
        means, inside = self.means(basis), self.within(basis)
        scatter = inside.T @ inside

        def deviance(log_ratio: float) -> float:
            eigenvalues = 1 + np.expm1(log_ratio) * self.sizes
            products = scatter + (means.T * (self.sizes / eigenvalues)) @ means
            *model, residual = 2 * np.log(np.linalg.cholesky(products).diagonal())
            return float(np.log(eigenvalues).sum() + sum(model) + dof * residual)

        best = minimize_scalar(deviance, bounds=(0, _MOST_LOG_RATIO), options={"xatol": 1e-7})
        return float(np.expm1(best.x)) if best.fun < deviance(0) else 0.0


@dataclass(frozen=True, eq=False)
class KenwardRoger:
    """Kenward and Roger's (1997) allowance for the two variances being estimates, in the paper's symbols.

    Variances are over that of single runs.
    """

    covariance: Array  # Φ_A, of the coefficients
    plain: Array  # Φ, which takes the variances as known
    slopes: Array  # ΦPᵢΦ: how Φ changes with each variance
    uncertainty: Array  # W, the covariance of the two variances

    @classmethod
    def of(cls, plots: WholePlots, F: Array, ratio: float, plain: Array) -> "KenwardRoger":
        means, inside, sizes = plots.means(F), plots.within(F), plots.sizes
        scatter = inside.T @ inside
        # One entry for each plot's mean, and the last for all contrasts within plots.
        derivatives = np.array([np.append(sizes, 0), np.ones(len(sizes) + 1)])
        eigenvalues = 1 + ratio * derivatives[0]
        counts = np.append(np.ones(len(sizes)), len(F) - len(sizes))

        def products(weights: Array) -> Array:
            return (means.T * (sizes * weights[:-1])) @ means + weights[-1] * scatter

        P = np.array([products(each / eigenvalues**2) for each in derivatives])
        Q = np.array([[products(i * j / eigenvalues**3) for j in derivatives] for i in derivatives])
        PP = P[:, None] @ plain @ P
        traces = (derivatives * counts / eigenvalues**2) @ derivatives.T
        W = 2 * np.linalg.inv(traces + np.einsum("ab,ijba->ij", plain, PP - 2 * Q))
        return cls(plain + 2 * plain @ np.tensordot(W, Q - PP) @ plain, plain, plain @ P @ plain, W)

    def dof(self, contrasts: Array) -> float:
        """Give the error's degrees of freedom. Several contrasts get a harmonic mean, exact if balanced."""
        T = np.linalg.solve(contrasts @ self.plain @ contrasts.T, contrasts @ self.slopes @ contrasts.T)
        return float(2 * len(contrasts) / np.einsum("ij,iab,jba", self.uncertainty, T, T))
