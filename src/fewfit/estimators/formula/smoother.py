"""Gaussian processes tell the signal from the noise, so that a short formula can copy the signal alone."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.matern import matern
from fewfit.runtime import checkpoint

# All are choices. The priors are normal, on logarithms, for inputs and a target of unit variance.
USUAL_VARIANCES = (-0.5, -1.0, -3.0, -2.0)  # of the curve, the plane, a block's offset and a row's noise
USUAL_LENGTH = 0.5  # each input has its own, so that an idle one can fade away
VARIANCE_SPREAD, LENGTH_SPREAD = 2.0, 1.0
LOG_BOUNDS = (-14, 6)
MOST_EVALUATIONS = 8
BLEND_POWER = 3  # a process with twice the squared error gets an eighth of the weight
JITTER = 1e-10  # relative, on the diagonal, so that the Cholesky factor exists


class Smoothed(NamedTuple):
    mean: Array  # at each point
    variance: Array  # of a new result at each point
    left_out: Array  # each row's prediction from the other blocks


def smoothed(points: Array, y: Array, blocks: Indices) -> Smoothed:
    """Blend a process on the numbers as given with one on their logarithms. y belongs to the first points."""
    is_positive = points.min(axis=0) > 0
    logs = np.log(points, out=points.copy(), where=is_positive)
    plain = _process(points, y, blocks)
    if y.min() > 0:
        logged = _process(logs, np.log(y), blocks)
        ceiling = np.log(y.max() + np.ptp(y))  # a plane's exponential soon leaves all reason
        mean, left_out = (np.exp(np.minimum(each, ceiling)) for each in (logged.mean, logged.left_out))
        unbiased = y.mean() / mean[: len(y)].mean()  # exp gives a median, below the mean
        mean, left_out = unbiased * mean, unbiased * left_out
    else:
        mean, _, left_out = _process(logs, y, blocks) if is_positive.any() else plain
    odds = (np.sum((left_out - y) ** 2) / np.sum((plain.left_out - y) ** 2)) ** BLEND_POWER
    return Smoothed(
        (odds * plain.mean + mean) / (odds + 1),
        plain.variance,
        (odds * plain.left_out + left_out) / (odds + 1),
    )


def _squared(A: Array, B: Array) -> Array:
    """Give the r² of Matérn's kernel between the rows of A and those of B."""
    return 5 * np.abs((A**2).sum(axis=1)[:, None] + (B**2).sum(axis=1) - 2 * A @ B.T)


def _process(points: Array, y: Array, blocks: Indices) -> Smoothed:
    """Fit a constant, a curve, a plane and an offset for each block, at the mode of their posterior."""
    n, width = len(y), points.shape[1]
    points = (points - points[:n].mean(axis=0)) / points[:n].std(axis=0) / np.sqrt(width)
    X, z = points[:n], (y - y.mean()) / y.std()
    same_block, same_row = np.equal.outer(blocks, blocks), np.eye(n)
    usual = np.r_[USUAL_VARIANCES, np.full(width, USUAL_LENGTH)]
    spread = np.r_[np.full(4, VARIANCE_SPREAD), np.full(width, LENGTH_SPREAD)]

    def posterior(logs: Array) -> tuple[float, Array, Array]:
        """Return minus its logarithm, the gradient of that, and the inverse of the covariance."""
        checkpoint()
        variances, Z, off = np.exp(logs[:4]), X / np.exp(logs[4:]), (logs - usual) / spread
        squared = _squared(Z, Z)
        curve, r = matern(squared), np.sqrt(squared)
        slope = 5 / 3 * (1 + r) * np.exp(-r)  # −2 times the curve's derivative by the squared distance
        parts = [
            variance * kernel
            for variance, kernel in zip(variances, [curve, Z @ Z.T, same_block, same_row], strict=True)
        ]
        covariance = sum(parts, np.ones((n, n)))
        covariance.flat[:: n + 1] *= 1 + JITTER
        root = lapack.dpotrf(covariance, lower=True)[0]
        inverse = lapack.dpotri(root, lower=True)[0]
        inverse += np.tril(inverse, -1).T
        weights = inverse @ z
        W = inverse - np.outer(weights, weights)  # the gradient is tr(W dK) / 2
        G = W * slope * variances[0]
        by_lengths = G.sum(axis=1) @ Z**2 - (Z * ((G + variances[1] * W) @ Z)).sum(axis=0)
        gradient = np.r_[[np.vdot(W, part) / 2 for part in parts], by_lengths] + off / spread
        return (z @ weights + off @ off) / 2 + np.log(root.diagonal()).sum(), gradient, inverse

    bounds, options = [LOG_BOUNDS] * len(usual), {"maxfun": MOST_EVALUATIONS, "ftol": 1e-4}
    logs = minimize(lambda at: posterior(at)[:2], usual, jac=True, bounds=bounds, options=options).x
    variances, Z, inverse = np.exp(logs[:4]), points / np.exp(logs[4:]), posterior(logs)[2]
    weights, misses = inverse @ z, np.empty(n)
    for block in np.unique(blocks):
        own = np.flatnonzero(blocks == block)
        misses[own] = np.linalg.solve(inverse[np.ix_(own, own)], weights[own])
    cross = 1 + variances[0] * matern(_squared(Z, Z[:n])) + variances[1] * Z @ Z[:n].T
    prior = 1 + variances @ [1, 0, 1, 1] + variances[1] * (Z**2).sum(axis=1)
    variance = prior - (cross @ inverse * cross).sum(axis=1)
    return Smoothed(y.mean() + y.std() * cross @ weights, y.var() * variance, y - y.std() * misses)
