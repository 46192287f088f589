"""A soft sensor's linear model: ridge on z[t] − memory·z[t−1], blended over several memories.

Plain least squares would spend its weights on the drift, and a long memory follows only quick changes. Many
process outputs curve away from a floor or a ceiling, so the target may be bent first, as Box and Cox do.
"""

from typing import Any, Self

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.estimators.description import Description, Names
from fewfit.estimators.members.blending import blend_weights
from fewfit.estimators.ridge import LINEAR_MODEL, fit_ridge, linear_part
from fewfit.estimators.scaling import Scaler, bent_scaling, fit_scaling
from fewfit.forecasting.linear import clipped, forward_ridge
from fewfit.models.network import Scaling

_MEMORIES = (0, 0.6, 0.9)
_ORIGINS = (np.inf, -2, -6, 2, 6)  # of the target's logarithm, in deviations beyond its range
_MILD_PENALTY = 0.01  # for each row
_LASTING = 20  # rows over which a drift makes errors alike


class DriftingRidge:
    def __init__(self, **unused: Any) -> None:
        pass

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        inputs = fit_scaling(Z)
        z, warps = inputs.apply(Z), [bent_scaling(y, origin) for origin in _ORIGINS]
        target = min(warps, key=lambda each: _deviance(z, y, each))
        t, slopes, errors, cut = target.apply(y[:, None])[:, 0], [], [], 2 * len(y) // 3
        for memory in _MEMORIES:
            F, changes, size = _quasi_differences(z, t, memory)
            penalty = forward_ridge(F, changes).penalty
            slopes.append(fit_ridge(F, changes, penalty)[0] / size)
            missed = t - z @ fit_ridge(F[:cut], changes[:cut], penalty)[0] / size
            errors.append(missed[cut:] - missed[:cut].mean())
        weights = blend_weights(np.transpose(errors), _LASTING) @ slopes
        self.importances_ = np.abs(weights)
        self.network_ = clipped(Scaler(inputs, target).network(linear_part(weights, 0.0)), Z)
        return self

    def predict(self, Z: Array) -> Array:
        return self.network_.predict(Z)

    def describe(self, names: Names) -> Description:
        return LINEAR_MODEL


def _quasi_differences(z: Array, t: Array, memory: float) -> tuple[Array, Array, float]:
    """The inputs' are divided by their size, which comes last."""
    F = z[1:] - memory * z[:-1]
    size = float(F.std()) or 1.0
    return F / size, t[1:] - memory * t[:-1], size


def _deviance(z: Array, y: Array, target: Scaling) -> float:
    """−2 × the log likelihood for each row, in the target's own units, so that warps can be compared."""
    t = target.apply(y[:, None])[:, 0]
    F, changes, _ = _quasi_differences(z, t, 0.5)
    weights, bias = fit_ridge(F, changes, _MILD_PENALTY * len(F))
    left = changes - F @ weights - bias
    return float(np.log(np.mean(left**2) + 1e-300) + 2 * np.mean(np.log(target.spread) + target.bend * t))
