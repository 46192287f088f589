"""What is fitted for each step. They predict the target's change or, in a soft sensor, the target."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from fewfit.arrays import Array, Indices, evenly
from fewfit.data.patterns import standardised
from fewfit.data.structure import Structure
from fewfit.estimators.catalog import LINEAR, Maker, make_estimator
from fewfit.estimators.description import Description, Names
from fewfit.estimators.ridge import LINEAR_MODEL
from fewfit.forecasting.drifting_ridge import DriftingRidge
from fewfit.forecasting.forward import evidence, forward_errors
from fewfit.forecasting.restraint import restrained
from fewfit.messages import Message
from fewfit.models import Network
from fewfit.study.checks import PERSISTENCE
from fewfit.study.settings import Settings

_NETWORK_ROWS = 1200  # for all steps together; neighbours in time repeat each other, so thinning loses little
_FEWEST_NETWORK_ROWS, _MOST_NETWORK_ROWS = 150, 1200
_LINEAR_EVIDENCE = (1.0, 6.0)  # the evidence that takes a model from no trust to full trust
_NETWORK_EVIDENCE = (0.5, 3.0)  # less, since only one share was fitted to those rows
_LEAST_SHARE = 0.1
_MOST_SENSED = 28  # lags that a soft sensor's network sees
_LASTING = 4  # rows over which a soft sensor's errors are taken to be alike
_SHORT_HORIZON, _NEAR_STEPS = 12, 4
_VALIDATED_SHARE = 0.25
_LAGS = Structure(ordered=True)  # past values form no design, and a change or a miss has no bounds


class Persistence:
    """No change."""

    def __init__(self, **unused: Any) -> None:
        pass

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        return self

    def predict(self, Z: Array) -> Array:
        return np.zeros(len(Z))

    def describe(self, names: Names) -> Description:
        return Description(Message("{name} served as a yardstick.", name=names.model))


class Autoregression:
    """Ridge, held back toward no change unless it clearly beat that on forward splits.

    A series that only wanders shows chance trends and patterns, and following them loses to persistence.
    """

    def __init__(self, make: Maker, ahead: int, **shared: Any) -> None:
        self._ridge, self._ahead = make(**shared), ahead

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        proof = evidence(forward_errors(standardised(Z), y, self._ahead), y**2, self._ahead)
        share = float(np.interp(proof, _LINEAR_EVIDENCE, [_LEAST_SHARE, 1]))
        self.network_ = Network.blend(
            [restrained(self._ridge.fit(Z, y, structure=_LAGS).network_, Z)], np.array([share])
        )
        return self

    def predict(self, Z: Array) -> Array:
        return self.network_.predict(Z)

    def describe(self, names: Names) -> Description:
        return LINEAR_MODEL


class LinearFirst:
    """A linear autoregression, plus a network that learns what it misses.

    The network trains on the earlier rows, and gets the share that helped on the latest. If it helped, and
    the rows are few, it is then fitted on them all.
    """

    def __init__(self, linear: Maker, network: Maker, ahead: int, rows: int, **shared: Any) -> None:
        self._linear, self._network = partial(linear, **shared), partial(network, **shared)
        self._ahead, self._rows, self._seed = ahead, rows, shared["random_state"]

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        linear = self._linear().fit(Z, y)
        missed, cut = y - linear.predict(Z), round((1 - _VALIDATED_SHARE) * len(y))
        network, history = self._fit_network(Z[:cut], missed[:cut])
        share = self._share(missed[cut:], network.predict(Z[cut:]))
        if share and len(y) <= self._rows:
            network, history = self._fit_network(Z, missed)
        self.network_ = Network.blend([linear.network_, network], np.array([1.0, share]))
        self.history_ = {**history, "network_share": share}
        return self

    def predict(self, Z: Array) -> Array:
        return self.network_.predict(Z)

    def describe(self, names: Names) -> Description:
        return Description(Message("{name} was fitted for each step.", name=names.model))

    def _fit_network(self, Z: Array, y: Array) -> tuple[Network, dict[str, Any]]:
        # At random, because an even stride could fall on the same hour of every day.
        kept = np.sort(np.random.default_rng(self._seed).permutation(len(y))[: self._rows])
        columns = evenly(Z.shape[1], Z.shape[1] if self._ahead else _MOST_SENSED)
        fitted = self._network().fit(Z[kept][:, columns], y[kept], structure=_LAGS)
        network = restrained(fitted.network_, Z[:, columns])
        if len(columns) < Z.shape[1]:
            network = Network(tuple(replace(branch, columns=columns) for branch in network.branches))
        # Positions among these rows would name the wrong ones as mistyped.
        return network, fitted.history_ | {"left_out": []}

    def _share(self, missed: Array, found: Array) -> float:
        share = float(np.clip(missed @ found / (found @ found or 1.0), 0, 1))
        proof = evidence((missed - share * found) ** 2, missed**2, self._ahead or _LASTING)
        return share * float(np.interp(proof, _NETWORK_EVIDENCE, [0, 1]))


def makers(settings: Settings, horizon: int, ahead: int) -> Mapping[str, Maker]:
    """The run's models, then its two yardsticks. The longer the horizon, the less each step may spend."""
    networks = settings.makers()
    rows = int(np.clip(_NETWORK_ROWS // max(horizon, 2), _FEWEST_NETWORK_ROWS, _MOST_NETWORK_ROWS))
    if settings.effort == "thorough":
        rows *= 5
    elif "auto" in networks and "n_folds" not in settings.params.get("auto", {}):
        networks["auto"] = partial(networks["auto"], n_folds=2)
    if "auto" in networks and is_lean(horizon, ahead):
        networks["auto"] = partial(make_estimator, "bp", trainer="bayes", hidden=4, max_epochs=30)
    linear: Maker = (
        partial(Autoregression, partial(make_estimator, LINEAR), ahead) if ahead else DriftingRidge
    )
    found = {name: partial(LinearFirst, linear, make, ahead, rows) for name, make in networks.items()}
    yardsticks: dict[str, Maker] = {LINEAR: linear, PERSISTENCE: Persistence} if ahead else {LINEAR: linear}
    return {**found, **yardsticks}


def is_lean(horizon: int, ahead: int) -> bool:
    """Whether this step's model must be small, for the whole to stay within a few megabytes."""
    return horizon > _SHORT_HORIZON and ahead > _NEAR_STEPS
