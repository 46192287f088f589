"""From events to the log odds that a regressor can learn: a blend of Bayesian logistic kernel regressions.

With f the blend's log odds, p its chance and y a row's share of events, the regressor is given

    f + 4·(y − p)·weight / greatest weight

This is a step of Böhning's (1992) algorithm, whose curvature is the same in every row. So least squares on it
leaves a logistic regression where it is, and moves any other model towards the likelier fit.
"""

import os
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.special import expit, logit, softmax, xlogy

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit.estimators.catalog import Form
from fewfit.runtime import checkpoint
from fewfit.study.bases import bases

E = lambda k, v: float(os.environ.get(k, v))
_MOST_ROWS = 3000  # bounds the time
_MOST_STEPS, _CONVERGED = 30, 1e-3  # of Newton's method
_INTERCEPT = 3.0  # a choice: its prior deviation, which allows a base rate of one in a thousand
_PAST_THE_PEAK = 4.0  # of the log evidence: once it has fallen so far, larger variances are not tried

# Tuned: benchmarks/events.py measures the chances and their intervals.
_VARIANCES = np.logspace(
    -1, 3.5, 10
)  # of the log odds, a priori. The last keeps a perfect separation finite.


class Odds(NamedTuple):
    working: Array
    means: Array
    deviations: Array


class _Fit(NamedTuple):
    evidence: float
    means: Array  # of each row's log odds
    variances: Array
    left_out: Array  # the chance of each fitted row, from the others


def likely_odds(Z: Array, y: Array, trials: Array, blocks: Indices, form: Form) -> Odds:
    rows = np.argsort(y, kind="stable")[evenly(len(y), _MOST_ROWS)]
    forms: list[Form] = ["flexible", "surface"] if form == "flexible" else [form]
    features = [each for own in forms for _, each in bases(Z[rows], Z, own)]
    weights = trials
    for _ in range(1 if trials.max() == 1 else 3):
        fits = [fit for each in features for fit in _fits(each, rows, y[rows], weights[rows])]
        loo = np.array(
            [weights[rows] @ (xlogy(y[rows], f.left_out) + xlogy(1 - y[rows], 1 - f.left_out)) for f in fits]
        )
        shares = softmax(E("EV", 1) * np.array([fit.evidence for fit in fits]) + E("LOO", 0) * loo)
        left_out = shares @ [fit.left_out for fit in fits]
        weights = trials / (1 + (trials - 1) * _overdispersion(y[rows], trials[rows], left_out))
    means, variances = np.array([fit.means for fit in fits]), np.array([fit.variances for fit in fits])
    chances = (shares @ expit(means / np.sqrt(1 + E("MOD", 1) * np.pi * variances / 8))).clip(1e-6, 1 - 1e-6)
    mean = logit(chances)
    deviations = np.sqrt(shares @ (variances + (means - shares @ means) ** 2))
    return Odds(mean + E("STEP", 4) * (y - chances) * weights / weights.max(), mean, deviations)


def _overdispersion(y: Array, trials: Array, chances: Array) -> float:
    """Estimate the correlation of the trials within a row, by Williams's (1982) moments."""
    variances = chances * (1 - chances)
    excess = np.sum((y - chances) ** 2 - variances / trials)
    return float(np.clip(excess / (variances @ (1 - 1 / trials) + 1e-300), 0, 1))


def _fits(features: Array, rows: Indices, y: Array, weights: Array) -> list[_Fit]:
    """Fit with each prior variance, in Laplace's approximation."""
    features = np.c_[features, np.ones(len(features))]
    own, fits, mode = features[rows], list[_Fit](), np.zeros(features.shape[1])
    for variance in _VARIANCES:
        checkpoint()
        penalties = np.append(np.full(len(mode) - 1, 1 / variance), _INTERCEPT**-2)

        def log_posterior(at: Array, penalties: Array = penalties) -> float:
            return float(weights @ (y * (f := own @ at) - np.logaddexp(0, f)) - penalties @ at**2 / 2)

        for _ in range(_MOST_STEPS):
            p = expit(own @ mode)
            gradient = own.T @ (weights * (y - p)) - penalties * mode
            factor = cho_factor((own.T * (weights * p * (1 - p))) @ own + np.diag(penalties), lower=True)
            step, now = cho_solve(factor, gradient), log_posterior(mode)
            if gradient @ step < _CONVERGED:
                break
            while log_posterior(mode + step) < now:
                step /= 2
            mode = mode + step
        evidence = now + np.log(penalties).sum() / 2 - np.log(factor[0].diagonal()).sum()
        variances = (solve_triangular(factor[0], features.T, lower=True) ** 2).sum(axis=0)
        cavity = variances[rows] / np.maximum(1 - variances[rows] * weights * p * (1 - p), 1e-6)
        left_out = expit((own @ mode - cavity * weights * (y - p)) / np.sqrt(1 + np.pi * cavity / 8)).clip(
            1e-9, 1 - 1e-9
        )
        fits.append(_Fit(evidence, features @ mode, variances, left_out))
        if evidence < max(fit.evidence for fit in fits) - _PAST_THE_PEAK:
            break
    return fits
