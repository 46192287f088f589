"""The linear forecaster: ridge regressions on different lags, blended by their errors on forward splits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data import Splitter
from fewfit.data.patterns import correlations
from fewfit.estimators.description import Description, Names
from fewfit.estimators.members.blending import blend_weights
from fewfit.estimators.references import STACKING
from fewfit.estimators.ridge import Validated, choose_penalty, fit_ridge, linear_part
from fewfit.estimators.scaling import Scaler, fit_scaling
from fewfit.forecasting.lags import LagSet
from fewfit.messages import Message
from fewfit.models.network import Network, Scaling
from fewfit.study.checks import PERSISTENCE

_FOLDS = 4
_PENALTIES = np.logspace(-11, 1.5, 26)  # for each row. A system with hardly any noise needs the smallest.
_ROOM = 1.0  # in spans of the training rows
_DRIFTING = 0.7  # an input's correlation with time
_CYCLE_HANDICAP = 0.9  # a cycle's course improves as the history grows, which the forward splits understate


def forward_ridge(F: Array, y: Array, ahead: int = 0) -> Validated:
    """On features of about unit size. With too few rows to test, the penalty is the strongest."""
    return choose_penalty(F, y, Splitter.forward(len(y), _FOLDS, ahead), len(y) * _PENALTIES[::-1])


class ValidatedLagSet(NamedTuple):
    """A member's features, as weights on the encoded inputs, and how it did with them."""

    features: Array
    baseline: Array
    validated: Validated

    @property
    def rmse(self) -> float:
        return (self.validated.squares / max(1, np.isfinite(self.validated.errors).sum())) ** 0.5


def validate(member: LagSet, source: Indices, Z: Array, y: Array, ahead: int) -> ValidatedLagSet:
    """`source` is the gather's input that each column of Z comes from."""
    is_taken, sums = np.isin(source, member.taken), member.sums[source]
    features, baseline = np.c_[np.eye(len(source))[:, is_taken], sums], member.baseline[source]
    F = np.r_[Z.T[is_taken], sums.T @ Z.T].T  # Z·features, column by column in memory
    low, high = F.min(axis=0), F.max(axis=0)
    sizes = np.where(high - low > 1e-12 * np.maximum(high, -low), F.std(axis=0), np.inf)
    return ValidatedLagSet(features / sizes, baseline, forward_ridge(F / sizes, y - Z @ baseline, ahead))


class LinearBlend:
    """It predicts the target's change. No change at all is one of its members."""

    def __init__(
        self, members: Mapping[str, LagSet], source: Indices, is_input: Flags, ahead: int, **unused: Any
    ) -> None:
        self._members, self._source, self._is_input, self._ahead = members, source, is_input, ahead

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        trials = [validate(member, self._source, Z, y, self._ahead) for member in self._members.values()]
        handicaps = [_CYCLE_HANDICAP if trial.baseline.any() else 1 for trial in trials]
        errors = np.column_stack([*(trial.validated.errors for trial in trials), -y])
        errors = errors[np.isfinite(errors).all(axis=1)] * [*handicaps, 1]
        weights = blend_weights(errors) if len(errors) else np.eye(len(trials) + 1)[-1]
        slopes, bias = np.zeros(Z.shape[1]), 0.0
        for weight, (features, baseline, validated) in zip(weights, trials, strict=False):
            if weight:
                own, level = fit_ridge(Z @ features, y - Z @ baseline, validated.penalty)
                slopes, bias = slopes + weight * (features @ own + baseline), bias + weight * level
        inputs, target = fit_scaling(Z), Scaling(*np.array([[-np.inf], [np.inf], [0], [1], [0]]))
        self.importances_ = np.abs(slopes) * Z.std(axis=0)
        network = Scaler(inputs, target).network(
            linear_part(slopes * inputs.spread, bias + float(slopes @ inputs.centre))
        )
        self.network_ = clipped(network, Z, self._is_input)
        names = [*self._members, PERSISTENCE]
        self.history_ = {
            "members": [
                {"name": name, "weight": w} for name, w in zip(names, weights.tolist(), strict=True) if w
            ]
        }
        return self

    def predict(self, Z: Array) -> Array:
        return self.network_.predict(Z)

    def describe(self, names: Names) -> Description:
        method = Message(
            "{name} was a blend {ref} of persistence and of ridge regressions on different lags and on any "
            "earlier cycles.",
            name=names.model,
            ref=STACKING,
        )
        return Description(method)


def clipped(network: Network, Z: Array, columns: Flags | bool = True) -> Network:
    """These columns are held near their training range, unless they trend.

    A sensor that sat still in training can get a steep slope by chance, with wild results once it moves.
    """
    is_held = columns & (np.abs(correlations(Z, np.arange(len(Z), dtype=float))) <= _DRIFTING)
    room = np.where(is_held, _ROOM * np.ptp(Z, axis=0), np.inf)

    def held(scaling: Scaling) -> Scaling:
        return replace(
            scaling,
            low=np.maximum(scaling.low, Z.min(axis=0) - room),
            high=np.minimum(scaling.high, Z.max(axis=0) + room),
        )

    return Network(tuple(replace(branch, inputs=held(branch.inputs)) for branch in network.branches))
