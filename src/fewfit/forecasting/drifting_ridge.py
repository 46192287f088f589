"""A soft sensor's linear model: ridge on the quasi-differences z[t] − ρ·z[t−1], blended over several ρ.

Plain least squares (ρ = 0) spends its weights on the drift, and a large ρ follows only quick changes. Many
process outputs curve away from a floor or a ceiling, so the target may first get a Box–Cox transformation.
"""

from typing import Any, Self

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.estimators.description import Description, Names
from fewfit.estimators.members.blending import blend_weights
from fewfit.estimators.ridge import LINEAR_MODEL, fit_ridge, linear_part
from fewfit.estimators.scaling import ScalingPair, bent_scaling, fit_scaling
from fewfit.forecasting.linear import clipped
from fewfit.forecasting.validation import forward_holdout, forward_ridge
from fewfit.models.scaling import Scaling

# Tuned: benchmarks/sensors.py --constants varies these.
_AUTOCORRELATIONS = (0, 0.6, 0.9)  # ρ of the members
_BLENDING_SHARE = 1 / 3  # the latest rows, whose errors set the members' weights
# Where the target's logarithm may start, in standard deviations beyond its range. Infinity is none.
_LOG_ORIGINS = (np.inf, -2, -6, 2, 6)

# For each row, in the fits that compare those. It is a choice, which leaves residuals if lags outnumber rows.
_MILD_PENALTY = 0.01


class DriftingRidge:
    def __init__(self, **unused: Any) -> None:
        pass

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        inputs = fit_scaling(Z)
        z = inputs.apply(Z)
        transforms = [bent_scaling(y, origin) for origin in _LOG_ORIGINS]
        target = min(transforms, key=lambda transform: _deviance(z, y, transform))
        t = target.apply(y[:, None])[:, 0]
        train, test = forward_holdout(len(y), _BLENDING_SHARE)
        slopes, errors = [], []
        for rho in _AUTOCORRELATIONS:
            F, changes, size = _quasi_differences(z, t, rho)
            penalty = forward_ridge(F, changes).penalty
            slopes.append(fit_ridge(F, changes, penalty)[0] / size)
            earlier = train[:-1]  # a quasi-difference also reads the row after it
            error = t - z @ fit_ridge(F[earlier], changes[earlier], penalty)[0] / size
            errors.append(error[test] - error[train].mean())
        weights = blend_weights(np.transpose(errors)) @ slopes
        self.importances_ = np.abs(weights)
        self.network_ = clipped(ScalingPair(inputs, target).network(linear_part(weights, 0.0)), Z)
        return self

    def predict(self, Z: Array) -> Array:
        return self.network_.predict(Z)

    def describe(self, names: Names) -> Description:
        return LINEAR_MODEL


def _quasi_differences(z: Array, t: Array, rho: float) -> tuple[Array, Array, float]:
    """Return the inputs' quasi-differences divided by their size, the target's, and that size."""
    F = z[1:] - rho * z[:-1]
    size = float(F.std()) or 1.0
    return F / size, t[1:] - rho * t[:-1], size


def _deviance(z: Array, y: Array, target: Scaling) -> float:
    """−2 × the log likelihood for each row. The Jacobian's term makes the transformations comparable."""
    t = target.apply(y[:, None])[:, 0]
    weights, bias = fit_ridge(z, t, _MILD_PENALTY * len(t))
    residuals = t - z @ weights - bias
    log_jacobian = np.mean(np.log(target.spread) + target.bend * t)
    return float(np.log(np.mean(residuals**2) + 1e-300) + 2 * log_jacobian)
