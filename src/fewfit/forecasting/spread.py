"""Fits how the size of a step's errors follows the hour of the cycle and the level."""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from fewfit._utils.arrays import Array
from fewfit.models.steps.cycle import Precedents
from fewfit.models.steps.spread import Spread

# The shares of the constant, the scatter and the level, before any error is seen.
_PRIOR_SHARES = np.array([0.5, 0.5, 0.0])
_PRIOR_ERRORS = 10.0  # that they count as. Tuned: benchmarks/logs.py --constants varies it.
# Choices, in mean errors. No row outweighs a usual one a hundredfold, and no interval shrinks to nothing.
_LEAST_WEIGHTED, _LEAST_CONSTANT = 0.1, 0.01
_REWEIGHTINGS = 4


def fit_spread(errors: Array, forecasts: Array, precedents: Precedents | None) -> Spread:
    """Fit it to the backtest's errors, in the order of time. Its mean over those rows is near 1.

    The errors' sizes are regressed on the three terms. The weights 1 / spread² make that a gamma regression.
    """
    sizes = np.abs(errors)
    if not sizes.any():
        return Spread()
    scatter = precedents.scatter(forecasts) if precedents else np.empty(0)
    usual = float(np.nanmean(scatter)) if np.isfinite(scatter).any() else 0.0
    unfitted = Spread(usual=usual, low=float(forecasts.min()), high=float(forecasts.max()))
    terms = np.column_stack([np.ones(len(sizes)), *unfitted.terms(forecasts, precedents)])
    units = np.where(terms.any(axis=0), terms.mean(axis=0), np.inf)
    terms, sizes = terms / units, sizes / sizes.mean()
    shares = prior = _PRIOR_SHARES if usual else np.array([1.0, 0.0, 0.0])
    strength = np.sqrt(_PRIOR_ERRORS / _independent_count(sizes))
    for _ in range(_REWEIGHTINGS):
        weights = 1 / np.maximum(terms @ shares, _LEAST_WEIGHTED) / np.sqrt(len(sizes))
        system = np.vstack([terms * weights[:, None], strength * np.eye(len(prior))])
        shares = nnls(system, np.r_[sizes * weights, strength * prior])[0]
    constant, per_scatter, per_level = (shares / units).tolist()
    return replace(
        unfitted, constant=max(constant, _LEAST_CONSTANT), per_scatter=per_scatter, per_level=per_level
    )


def _independent_count(values: Array) -> float:
    """Estimate how many independent values these are worth, from their autocorrelation while positive."""
    power = np.abs(np.fft.rfft(values - values.mean(), 2 * len(values))) ** 2
    products = np.fft.irfft(power)[: len(values)]
    positive = products[: np.argmax(np.r_[products, 0] <= 0)]
    return float(len(values) / (2 * positive.sum() / products[0] - 1)) if len(positive) else len(values)
