"""The linear forecaster: ridge regressions on different lags, blended by their errors on forward splits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.estimators.catalog import PERSISTENCE
from fewfit.estimators.description import Description, Names
from fewfit.estimators.members.blending import blend_weights
from fewfit.estimators.references import STACKING
from fewfit.estimators.ridge import Validated, fit_ridge, linear_part
from fewfit.estimators.scaling import ScalingPair, fit_scaling
from fewfit.forecasting.lags import LagSet
from fewfit.forecasting.trend import is_trending
from fewfit.forecasting.validation import forward_ridge
from fewfit.messages import Message
from fewfit.models.network import Network
from fewfit.models.scaling import Scaling

# How far an input may leave its training range, in widths of that range.
_CLIP_MARGIN = 1.0  # Tuned: benchmarks/logs.py --constants varies it.


class ValidatedLagSet(NamedTuple):
    """A member's features, as weights on the encoded inputs, and its errors with them."""

    features: Array
    prior: Array
    validated: Validated

    @property
    def rmse(self) -> float:
        return (self.validated.squares / max(1, np.isfinite(self.validated.errors).sum())) ** 0.5


def validate(member: LagSet, source: Indices, Z: Array, y: Array, ahead: int) -> ValidatedLagSet:
    """`source` is the gather's input that each column of Z comes from."""
    is_taken = np.isin(source, member.taken)
    sums, prior = member.sums[source], member.prior[source]
    features = np.c_[np.eye(len(source))[:, is_taken], sums]
    F = np.r_[Z.T[is_taken], sums.T @ Z.T].T  # Z·features, column by column in memory
    low, high = F.min(axis=0), F.max(axis=0)
    varies = high - low > 1e-12 * np.maximum(high, -low)  # by more than rounding
    sizes = np.where(varies, F.std(axis=0), np.inf)
    return ValidatedLagSet(features / sizes, prior, forward_ridge(F / sizes, y - Z @ prior, ahead))


class LinearBlend:
    """It predicts the target's change. Persistence, which predicts no change, is its last member."""

    def __init__(
        self, members: Mapping[str, LagSet], source: Indices, is_input: Flags, ahead: int, **unused: Any
    ) -> None:
        self._members, self._source, self._is_input, self._ahead = members, source, is_input, ahead

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        trials = [validate(member, self._source, Z, y, self._ahead) for member in self._members.values()]
        weights = _member_weights(trials, y)
        slopes, bias = np.zeros(Z.shape[1]), 0.0
        for weight, (features, prior, validated) in zip(weights[:-1], trials, strict=True):
            if weight:
                own_slopes, own_bias = fit_ridge(Z @ features, y - Z @ prior, validated.penalty)
                slopes += weight * (features @ own_slopes + prior)
                bias += weight * own_bias
        self.importances_ = np.abs(slopes) * Z.std(axis=0)
        self.network_ = clipped(_linear_network(Z, slopes, bias), Z, self._is_input)
        named = zip([*self._members, PERSISTENCE], weights.tolist(), strict=True)
        self.history_ = {"members": [{"name": name, "weight": weight} for name, weight in named if weight]}
        return self

    def predict(self, Z: Array) -> Array:
        return self.network_.predict(Z)

    def describe(self, names: Names) -> Description:
        method = Message(
            "{name} was a weighted blend {ref} of persistence and several ridge regressions. They used "
            "different lags and, if the series had a cycle, its earlier cycles.",
            name=names.model,
            ref=STACKING,
        )
        return Description(method)


def _member_weights(trials: list[ValidatedLagSet], y: Array) -> Array:
    """Persistence comes last. It has all the weight if no row could be tested.

    A blend leans to equal weights, so the many autoregressions would outvote the seasonal members by their
    number. Each family is therefore blended first, and then the two blends.
    """
    errors = np.column_stack([*(trial.validated.errors for trial in trials), -y])
    errors = errors[np.isfinite(errors).all(axis=1)]
    if not len(errors):
        return np.eye(len(trials) + 1)[-1]
    is_seasonal = np.array([*(trial.prior.any() for trial in trials), False])
    families = np.unique(is_seasonal)[:, None] == is_seasonal
    weights = np.zeros(families.shape)
    for own, family in zip(weights, families, strict=True):
        own[family] = blend_weights(errors[:, family])
    return blend_weights(errors @ weights.T) @ weights


def _linear_network(Z: Array, slopes: Array, bias: float) -> Network:
    """Z·slopes + bias, written on standardised inputs as every network is."""
    inputs = fit_scaling(Z)
    unscaled = Scaling(*np.array([[-np.inf], [np.inf], [0], [1], [0]]))
    part = linear_part(slopes * inputs.spread, bias + float(slopes @ inputs.centre))
    return ScalingPair(inputs, unscaled).network(part)


def clipped(network: Network, Z: Array, columns: Flags | bool = True) -> Network:
    """These columns are clipped to near their training range, unless they trend.

    A sensor that hardly moved in training can get a steep slope by chance, with wild results once it moves.
    """
    margin = np.where(columns & ~is_trending(Z), _CLIP_MARGIN * np.ptp(Z, axis=0), np.inf)

    def clip(scaling: Scaling) -> Scaling:
        return replace(
            scaling,
            low=np.maximum(scaling.low, Z.min(axis=0) - margin),
            high=np.minimum(scaling.high, Z.max(axis=0) + margin),
        )

    return Network(tuple(replace(branch, inputs=clip(branch.inputs)) for branch in network.branches))
