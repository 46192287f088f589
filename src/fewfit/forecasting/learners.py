"""The estimators of one step. They predict the target's change or, in a soft sensor, the target."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Splitter, Structure
from fewfit.estimators.catalog import LINEAR, Maker
from fewfit.estimators.description import Description, Names
from fewfit.estimators.members.blending import blend_weights
from fewfit.estimators.members.process import KernelModel
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair
from fewfit.forecasting.linear import clipped
from fewfit.forecasting.validation import forward_holdout
from fewfit.messages import Message
from fewfit.models import Network
from fewfit.study.settings import Settings

# Limits chosen to bound the time. Neighbouring rows are much alike, so a sample of them loses little.
_NETWORK_ROWS = 1200  # for all steps together
_FEWEST_NETWORK_ROWS, _MOST_NETWORK_ROWS = 150, 400  # for one step
_THOROUGH_FACTOR = 3  # on those rows

# Tuned: benchmarks/logs.py --constants varies these.
_MOST_NETWORK_INPUTS = 20
_VALIDATED_SHARE = 0.3
_LEAST_NETWORK_GAIN = 0.02  # the share of the squared error that the network must save to get any weight
_WIDTH_STD = 2.0  # of the prior on the logarithms of the Gaussian process's length scales
_EVALUATIONS = 20  # of its marginal likelihood

# Lags form no designed experiment, and a residual has no bounds.
_RESIDUAL_STRUCTURE = Structure(ordered=True)


class Naive:
    """A baseline that predicts no change. For the seasonal one, `StepProblem` puts in the last cycle's."""

    def __init__(self, **unused: Any) -> None:
        pass

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        return self

    def predict(self, Z: Array) -> Array:
        return np.zeros(len(Z))

    def describe(self, names: Names) -> Description:
        return Description(Message("{name} served as a baseline.", name=names.model))


class GaussianProcess:
    """The part of `auto` that is not linear. It is one of the members that `auto` has for a table."""

    def __init__(self, *, random_state: int, **unused: Any) -> None:
        self._seed, self.history_ = random_state, dict[str, Any]()

    def fit(self, Z: Array, y: Array, structure: Structure) -> Self:
        rows = Rows(Z, y, Splitter(np.arange(len(y))), structure)
        process = KernelModel("matern", width_std=_WIDTH_STD, evaluations=_EVALUATIONS)
        self.network_ = process(rows, ScalingPair.of(rows), np.random.default_rng(self._seed))
        return self


class SharedLinear:
    """The linear model of one stage. Every other model builds on it, so it is fitted once and shared."""

    def __init__(self, make: Maker) -> None:
        self._make = make
        self._fitted: Any = None

    def __call__(self, **shared: Any) -> Self:
        return self

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        fitted = self._fitted = self._fitted or self._make().fit(Z, y)
        self.network_, self.importances_ = fitted.network_, fitted.importances_
        self.history_ = getattr(fitted, "history_", {})
        return self

    def predict(self, Z: Array) -> Array:
        return self.network_.predict(Z)

    def describe(self, names: Names) -> Description:
        return self._fitted.describe(names)


class LinearFirst:
    """The linear forecaster, blended with itself plus a network that learns its residuals.

    The network is first fitted on the earlier rows, and its errors on the latest set its weight.
    """

    def __init__(
        self, linear: Maker, network: Maker, title: Message, ahead: int, rows: int, **shared: Any
    ) -> None:
        self._linear = partial(linear, **shared)
        self._network = partial(network, **shared)
        self._title = title
        self._ahead, self._rows, self._seed = ahead, rows, shared["random_state"]

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        linear = self._linear().fit(Z, y)
        residuals = y - linear.predict(Z)
        columns = np.sort(np.argsort(-linear.importances_, kind="stable")[:_MOST_NETWORK_INPUTS])
        train, test = forward_holdout(len(y), _VALIDATED_SHARE, self._ahead)
        network, history = self._fit_network(Z[train], residuals[train], columns)
        errors = np.c_[-residuals[test], network.predict(Z[test]) - residuals[test]]
        # A network that gains nothing would still get half the weight, and cost a second fit.
        without, with_network = np.sum(errors**2, axis=0)
        is_better = with_network < (1 - _LEAST_NETWORK_GAIN) * without
        share = float(blend_weights(errors, max(1, self._ahead))[1]) if is_better else 0.0
        if share:
            network, history = self._fit_network(Z, residuals, columns)
        self.network_ = Network.blend([linear.network_, network], np.array([1.0, share]))
        self.history_ = {**history, **linear.history_, "network_share": share}
        return self

    def predict(self, Z: Array) -> Array:
        return self.network_.predict(Z)

    def describe(self, names: Names) -> Description:
        method = Message(
            "{name} was the linear model plus {network}, which was fitted to the linear model's residuals. "
            "Its weight was chosen on the latest training rows.",
            name=names.model,
            network=self._title,
        )
        return Description(method)

    def _fit_network(self, Z: Array, y: Array, columns: Indices) -> tuple[Network, dict[str, Any]]:
        # At random, because an even stride could fall on the same hour of every day.
        kept = np.sort(np.random.default_rng(self._seed).permutation(len(y))[: self._rows])
        fitted = self._network().fit(Z[kept][:, columns], y[kept], structure=_RESIDUAL_STRUCTURE)
        branches = clipped(fitted.network_, Z[:, columns]).branches
        return Network(tuple(replace(branch, columns=columns) for branch in branches)), fitted.history_


def makers(settings: Settings, linear: Maker, horizon: int, ahead: int) -> dict[str, Maker]:
    """The run's models, and the linear one. The longer the horizon, the fewer rows a network sees."""
    rows = int(np.clip(_NETWORK_ROWS // max(horizon, 1), _FEWEST_NETWORK_ROWS, _MOST_NETWORK_ROWS))
    if settings.effort == "thorough":
        rows *= _THOROUGH_FACTOR
    found: dict[str, Maker] = {}
    linear = SharedLinear(linear)
    for name, make in settings.makers().items():
        network, title = make, Message("the network of that name")
        if settings.entries[name].blends:
            network, title = GaussianProcess, Message("a Gaussian process")
        found[name] = partial(LinearFirst, linear, network, title, ahead, rows)
    return found | {LINEAR: linear}
