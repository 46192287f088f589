"""Gaussian process regression: radial networks with a centre on every row, tuned by marginal likelihood.

Every model that predicts with a Gaussian process uses this one. Searches use `search/surrogate.py`.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import expit, logit

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Split
from fewfit.estimators.ridge import linear_part, solve_weights
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair
from fewfit.kernels.evidence import (
    Covariance,
    Process,
    make_process,
    negative_log_marginal_likelihood,
    whitening,
)
from fewfit.models import Network
from fewfit.models.network import Factored, Part, Quadratic, Radial
from fewfit.runtime import checkpoint

# These bound the time.
MOST_CENTRES = 1500
_TUNING_ROWS = 500
_TUNING_CELLS = 6e6  # rows² × inputs, which tuning's cost follows on wide tables

_TAIL_DEGREES = 4  # of freedom, as Lange, Little and Taylor (1989) found to suit robust regression

# Tuned: benchmarks/corpus.py --constants varies these.
_CURVATURE = 0.25  # the prior variance of second-order terms, over that of first-order ones
_GROUPED = 1.5  # rows in a block, from which blocks get a random effect; benchmarks/honesty.py needs it
_LOG_NOISE = -2.5  # the prior mean, for a standardised target
_AMPLITUDE_STD = 2.75  # of the prior of each log amplitude
_SHARED_STD = (1.5, 1.5, 2.0)  # of the priors of the means of the radial widths, factor widths and depths


@dataclass(frozen=True)
class KernelModel:
    """A sum of radial units, factored units and a polynomial. Any of them may be left out."""

    shape: Literal["gaussian", "matern"] | None
    factors: Literal["cusp", "smooth"] | None = None
    degree: int = 0  # of the polynomial
    width_std: float = 1.0  # the prior standard deviation of one input's log width from the others'
    evaluations: int = 40  # of the likelihood: stopping early also keeps the settings near the prior's
    heavy_tails: bool = False

    def __call__(self, rows: Rows, scaler: ScalingPair, rng: np.random.Generator) -> Network:
        if len(rows) <= MOST_CENTRES:
            return self.validate(rows, scaler, [], rng)[0]
        Z, t = scaler.scale(rows)
        kernel = _Kernel(
            self, self._tune(rows, scaler, rng), Z[rng.choice(len(Z), MOST_CENTRES, replace=False)]
        )
        noise = kernel.settings.amplitudes[3:].sum()
        return scaler.network(*kernel.parts(solve_weights(kernel.units, kernel.centres, Z, t, noise)))

    def validate(
        self, rows: Rows, scaler: ScalingPair, folds: list[Split], rng: np.random.Generator
    ) -> tuple[Network, Array]:
        """Fit all rows, and predict each row without its block, which needs no further fit.

        Ordered rows are instead predicted from the earlier ones, as `folds` say.
        """
        settings, process = self._tune(rows, scaler, rng), self._process(rows, scaler)
        for _ in range(2 if self.heavy_tails else 0):  # two rounds settle it
            process.excess[:] = _excess_noise(whitening(process, settings), process)
        V, weights, t = whitening(process, settings), process.alpha, process.t
        predicted = t - _block_residuals(V, weights, rows.splitter.blocks)
        if rows.splitter.ordered:
            K = np.triu(process.K[: len(t), : len(t)])
            K += np.triu(K, 1).T + np.diag(settings.amplitudes[3] + process.excess)
            for train, test in folds:
                checkpoint()
                factor = cho_factor(K[np.ix_(train, train)])
                predicted[test] = K[np.ix_(test, train)] @ cho_solve(factor, t[train])
        kernel = _Kernel(self, settings, process.rows)
        return scaler.network(*kernel.parts(weights)), scaler.target.restore(predicted[:, None])[:, 0]

    def polynomial(self, A: Array, B: Array) -> Array:
        """The products of two sets of rows' terms. Squares are centred, so they leave the level alone."""
        products = A @ B.T
        if self.degree < 2:
            return products
        products *= 1 + _CURVATURE * products
        products -= _CURVATURE * (A**2).sum(axis=1)[:, None]
        products -= _CURVATURE * ((B**2).sum(axis=1) - A.shape[1])
        return products

    def _process(self, rows: Rows, scaler: ScalingPair) -> Process:
        Z, t = scaler.scale(rows)
        shapes = self.shape == "matern", self.factors == "smooth"
        return make_process(Z, t, *shapes, self.polynomial(Z, Z), rows.splitter.blocks)

    def _tune(self, rows: Rows, scaler: ScalingPair, rng: np.random.Generator) -> Covariance:
        """Find the posterior mode. The prior pulls each input's settings toward the others'."""
        inputs = rows.X.shape[1]
        rows = rows.sample(min(_TUNING_ROWS, max(200, int(np.sqrt(_TUNING_CELLS / inputs)))), rng)
        process = self._process(rows, scaler)
        is_grouped = len(rows) >= _GROUPED * rows.splitter.n_blocks
        used = [self.shape is not None, self.factors is not None, self.degree > 0, True, is_grouped]
        log_amplitudes = [0.0, -1.5 if self.shape else 0.0, np.log(0.2 / inputs), _LOG_NOISE, -3.0]
        per_input = [np.log(inputs) / 2 + 0.3, 1.0, logit(min(0.5, 2 / inputs))]  # log widths, logit depth
        prior_mean = np.append(log_amplitudes, np.repeat(per_input, inputs))
        shared = np.array(_SHARED_STD)[:, None]
        own = self.width_std * np.array([[1.0], [1.0], [1.5]])  # of each input's from its kind's mean

        def settings_at(offset: Array) -> Covariance:
            theta = prior_mean + offset
            radial, factor, depths = theta[5:].reshape(3, inputs)
            amplitudes = np.where(used, np.exp(theta[:5]), 0)
            return Covariance(amplitudes, np.exp(radial), np.exp(factor), expit(depths))

        def objective(offset: Array) -> tuple[float, Array]:
            checkpoint()
            gradient = np.zeros_like(offset)
            by_setting = Covariance(gradient[:5], *gradient[5:].reshape(3, inputs))  # views, filled in place
            value = negative_log_marginal_likelihood(by_setting, process, settings_at(offset))
            each = offset[5:].reshape(3, inputs)
            mean = each.mean(axis=1, keepdims=True)
            prior_slope = np.append(
                offset[:5] / _AMPLITUDE_STD**2, mean / shared**2 / inputs + (each - mean) / own**2
            )
            return min(value, 1e10) + float(offset @ prior_slope) / 2, gradient + prior_slope

        start, bounds = np.zeros_like(prior_mean), [(-10, 8)] * len(prior_mean)
        options = {"maxfun": self.evaluations, "ftol": 1e-4}
        result = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return settings_at(result.x)


@dataclass(frozen=True)
class _Kernel:
    model: KernelModel
    settings: Covariance
    centres: Array

    def units(self, z: Array) -> Array:
        blocks, parts = [], self._nonlinear(np.ones(1))
        for block in np.array_split(z, 1 + len(z) // 64):
            checkpoint()
            polynomial = self.settings.amplitudes[2] * self.model.polynomial(block, self.centres)
            blocks.append(sum(part.weights * part.units(block) for part in parts) + polynomial + 1)
        return np.vstack(blocks)

    def parts(self, weights: Array) -> list[Part]:
        Z, scaled = self.centres, self.settings.amplitudes[2] * weights
        if self.model.degree < 2:
            return [*self._nonlinear(weights), linear_part(scaled @ Z, weights.sum())]
        curvature = _CURVATURE * (Z.T * scaled @ Z - scaled.sum() * np.eye(Z.shape[1]))
        level = weights.sum() + _CURVATURE * scaled @ (Z.shape[1] - (Z**2).sum(axis=1))
        return [*self._nonlinear(weights), linear_part(scaled @ Z, level), Quadratic(curvature)]

    def _nonlinear(self, weights: Array) -> list[Radial | Factored]:
        (a, b, *_), radial_widths, factor_widths, depths = self.settings
        parts: list[Radial | Factored] = []
        if self.model.shape:
            parts.append(Radial(self.model.shape, self.centres, radial_widths, a * weights))
        if self.model.factors:
            parts.append(
                Factored(self.centres, factor_widths, depths, b * weights, self.model.factors == "smooth")
            )
        return parts


def _block_residuals(V: Array, weights: Array, blocks: Indices) -> Array:
    """Return each block's residuals from a fit to all the others: (K⁻¹)_bb⁻¹ (K⁻¹t)_b, where K⁻¹ = VᵀV."""
    residuals = weights / np.einsum("ij,ij->j", V, V)
    for block in np.flatnonzero(np.bincount(blocks) > 1):
        rows = np.flatnonzero(blocks == block)
        columns = V[rows[0] :, rows]
        residuals[rows] = np.linalg.solve(columns.T @ columns, weights[rows])
    return residuals


def _excess_noise(V: Array, process: Process) -> Array:
    """Return more noise for rows that the others predict badly, as under Student's t."""
    checkpoint()
    precisions = np.einsum("ij,ij->j", V, V)
    variances = np.maximum(1 / precisions - process.excess, 1e-12)
    squares = (process.alpha / precisions) ** 2 / variances
    squares /= max(float(np.median(squares)) / 0.45, 0.3)  # 0.45 is the median for normal errors
    return variances * np.maximum(squares - 1, 0) / (_TAIL_DEGREES + 1)
