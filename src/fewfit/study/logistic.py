"""Turns events into each row's log odds, which any regressor can learn.

They come from a blend of Bayesian logistic kernel regressions, of the form of the model that follows.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import logit, ndtr, softmax

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit.estimators.catalog import Form
from fewfit.runtime import checkpoint
from fewfit.study.bases import bases

_MOST_ROWS = 3000  # bounds the time
_MOST_SWEEPS, _DAMPING, _CONVERGED = 30, 0.7, 0.03  # the last is a move of the means, in their deviations
_ROUNDS = 3  # of fitting, and of estimating how far counts scatter
_INTERCEPT = 3.0  # a choice: its prior deviation, which allows a base rate of one in a thousand
_PAST_THE_PEAK = 10.0  # of the merit: once it has fallen so far, larger variances are not tried
# The logistic curve as a sum of three normal ones, to 1e-4 (Monahan and Stefanski, 1992).
_SHARES, _SLOPES = np.array([0.2522, 0.5852, 0.1626]), np.array([0.9079, 0.5778, 0.3640])

# Tuned: benchmarks/events.py measures the chances and their intervals.
_TEMPERING = 0.25  # on the fits' merits, so that several count
_VARIANCES = np.logspace(-1, 4, 9)  # of the log odds, a priori. The last keeps a perfect separation finite.
_USUAL_VARIANCE = 3.0  # a greater one must earn its logarithm in merit


class _Fit(NamedTuple):
    merit: float  # the log evidence, plus the log likelihood of the rows when each is left out
    left_out: Array  # their chances then
    means: Array  # of each row's log odds
    variances: Array


def likely_odds(Z: Array, y: Array, trials: Array, form: Form) -> tuple[Array, Array]:
    """Give the log odds of each row's mean chance, and the deviation of its true log odds."""
    rows = np.argsort(y, kind="stable")[evenly(len(y), _MOST_ROWS)]
    least = np.where(Z > 0, Z, Z.max(axis=0)).min(axis=0)
    Z = Z + least * (Z.min(axis=0) == 0)  # so that doses with a control at zero have logarithms too
    features, weights = [each for _, each in bases(Z[rows], Z, form, with_quadratic=True)], trials
    for _ in range(1 if trials.max() == 1 else _ROUNDS):
        fits = [fit for each in features for fit in _fits(each, rows, y[rows], weights[rows])]
        shares = softmax(_TEMPERING * np.array([fit.merit for fit in fits]))
        left_out = shares @ [fit.left_out for fit in fits]
        weights = trials / (1 + (trials - 1) * _overdispersion(y[rows], trials[rows], left_out))
    means, variances = np.array([fit.means for fit in fits]), np.array([fit.variances for fit in fits])
    deviations = np.sqrt(shares @ (variances + (means - shares @ means) ** 2))
    return logit(shares @ _chances(means, variances)), deviations


def _chances(means: Array, variances: Array) -> Array:
    """Average the chance over normal log odds."""
    slopes = (variances[..., None] + _SLOPES**-2) ** -0.5
    return (ndtr(means[..., None] * slopes) @ _SHARES).clip(1e-6, 1 - 1e-6)


def _overdispersion(y: Array, trials: Array, chances: Array) -> float:
    """Estimate the correlation of the trials within a row, by Williams's (1982) moments."""
    variances = chances * (1 - chances)
    excess = np.sum((y - chances) ** 2 - variances / trials)
    return float(np.clip(excess / (variances @ (1 - 1 / trials) + 1e-300), 0, 1))


def _fits(features: Array, rows: Indices, y: Array, weights: Array) -> list[_Fit]:
    """Fit with each prior variance, by expectation propagation (Minka, 2001).

    Laplace's approximation is simpler, but fails where passes and fails lie apart, as they often do. Each
    trial stands as a normal site, with a precision and a pull. A row's events share one, as do its others.
    """
    features = np.c_[features, np.ones(len(features))]
    counts, signs = weights * np.array([y, 1 - y]), np.array([[1], [-1]])
    own, fits, one = features[rows], list[_Fit](), np.minimum(counts, 1)
    precisions, pulls = np.full(counts.shape, 0.2), np.full(counts.shape, 0.5) * signs
    for variance in _VARIANCES:
        checkpoint()
        prior, before = np.diag(np.append(np.full(own.shape[1] - 1, 1 / variance), _INTERCEPT**-2)), np.inf
        for _ in range(_MOST_SWEEPS):
            precision, pull = (counts * precisions).sum(axis=0), (counts * pulls).sum(axis=0)
            weighted = own * np.sqrt(precision)[:, None]  # so that only half of the product is formed
            root = cholesky(weighted.T @ weighted + prior, lower=True)
            white = solve_triangular(root, own.T, lower=True)
            means, variances = (white @ pull) @ white, (white**2).sum(axis=0)
            if np.max(np.abs(means - before) / np.sqrt(variances)) < _CONVERGED:
                break
            cavity, before = _without(means, variances, one * precisions, one * pulls), means
            new_precisions, new_pulls = _sites(*cavity, signs)
            precisions += _DAMPING * (new_precisions - precisions)
            pulls += _DAMPING * (new_pulls - pulls)
        left_out = _chances(*_without(means, variances, precision, pull))
        tested = np.sum(counts * np.log([left_out, 1 - left_out]))
        m, v = _without(means, variances, one * precisions, one * pulls)
        normalisers = (m**2 / v - means**2 / variances + np.log(v / variances)) / 2 / np.maximum(one, 1e-9)
        evidence = np.sum(counts * (np.log(_chances(signs * m, v)) + normalisers)) + pull @ means / 2
        evidence += np.log(np.sqrt(prior.diagonal()) / root.diagonal()).sum()
        merit = float(tested + evidence - np.log(max(variance, _USUAL_VARIANCE)))
        every = solve_triangular(root, features.T, lower=True)
        fits.append(_Fit(merit, left_out, (white @ pull) @ every, (every**2).sum(axis=0)))
        if merit < max(fit.merit for fit in fits) - _PAST_THE_PEAK:
            break
    return fits


def _without(means: Array, variances: Array, precisions: Array, pulls: Array) -> tuple[Array, Array]:
    wider = variances / np.maximum(1 - variances * precisions, 1e-9)
    return wider * (means / variances - pulls), wider


def _sites(means: Array, variances: Array, signs: Array) -> tuple[Array, Array]:
    """Find the normal site that moves these moments as one trial does."""
    slopes = (variances[..., None] + _SLOPES**-2) ** -0.5
    z = ((signs * means)[..., None] * slopes).clip(-30, 30)
    densities = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / (ndtr(z) @ _SHARES)[..., None]
    slope = (densities * slopes) @ _SHARES
    bend = np.clip((densities * z * slopes**2) @ _SHARES + slope**2, 0, (1 - 1e-6) / variances)
    return bend / (1 - bend * variances), (signs * slope + bend * means) / (1 - bend * variances)
