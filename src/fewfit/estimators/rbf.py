"""The radial basis function network: k-means centres, one width, solved output weights."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist

from fewfit._utils.arrays import Array
from fewfit.data import Splitter
from fewfit.data.patterns import labels
from fewfit.estimators.base import History, NetworkRegressor, Seed
from fewfit.estimators.description import Description
from fewfit.estimators.parameters import FLAG, POSITIVE, between, either, one_of, optional, whole
from fewfit.estimators.references import RADIAL_NETWORKS
from fewfit.estimators.ridge import (
    Validated,
    choose_penalty,
    choose_penalty_without_folds,
    fit_ridge,
    inner_folds,
    linear_part,
)
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import SCALINGS, ScalingPair
from fewfit.messages import Message
from fewfit.models import Network
from fewfit.models.network import Radial

MAX_CONDITION = 1e10  # past which fewer than six of a double's sixteen digits are left
_SETTINGS_PER_CENTRE = 2  # a choice: with fewer, leaving one out chooses too weak a penalty
_NARROWEST = 0.01  # keeps a width above zero
_WIDTHS = (0.25, 0.5, 1, 2, 4)  # times the median distance between centres; cross-validation chooses

# These bound the time.
_CLUSTERED_ROWS = 5000
_TUNING_ROWS = 2000
_MOST_CENTRES = 100


def kmeans_centres(Z: Array, count: int, rng: np.random.Generator) -> Array:
    """Place up to `count` centres by k-means++. There are never more centres than distinct rows."""
    Z = Z[rng.permutation(len(Z))[:_CLUSTERED_ROWS]]
    distinct = np.unique(Z.round(6), axis=0)
    if len(distinct) <= count:
        return distinct
    from sklearn.cluster import KMeans  # slow to load, and small tables never need it

    return KMeans(count, n_init=1, random_state=rng.integers(2**31)).fit(Z).cluster_centers_


def median_width(centres: Array) -> float:
    return max(float(np.median(pdist(centres))), _NARROWEST) if len(centres) > 1 else 1.0


def _condition(units: Array) -> float:
    return min(float(np.linalg.cond(units)), 1e300)


@dataclass(eq=False, repr=False)
class RBFRegressor(NetworkRegressor):
    """Predict with a radial basis function (RBF) network on k-means centres.

    Gaussian units exp(−‖x − c‖² / 2σ²) share one width σ. The output weights come from ridge regression.

    Parameters
    ----------
    n_centres : int or None, default=None
        The number of units. None takes one for each distinct row, at most 100.
    width : float, "median" or None, default=None
        σ, in scaled units, or the median distance between centres. None chooses it by cross-validation, from
        a quarter of that distance to four times it.
    ridge : float or None, default=None
        The strength of the penalty. None chooses it by cross-validation. 0 is the pseudo-inverse,
        which gives way to a chosen penalty when the condition number is over 1e10.
    penalty : {"roughness", "weights"}, default="roughness"
        What is penalised: wᵀOw, where O holds the units' values at the centres, or the plain wᵀw.
    scaling : {"log", "standard", "symmetric", "minmax"}, default="log"
        Scale the inputs and target to mean 0 and standard deviation 1, to [−1, 1], or to [0.1, 0.9].
        "log" is "standard", after a logarithm of each input that is skewed to the right.
    ordered : bool, default=False
        Whether the rows are in time order, so that inner folds test only on later rows.
    random_state : int, RandomState or None, default=None
        An int makes the fit repeatable.

    Attributes
    ----------
    network_ : Network
        The fitted network, as plain arrays.
    history_ : dict
        The number of `centres`, the `width` and `ridge` used, and the units' `condition` number.
    n_features_in_ : int
        The number of inputs seen in `fit`.

    References
    ----------
    Moody and Darken (1989). Fast learning in networks of locally-tuned processing units.
    doi:10.1162/neco.1989.1.2.281
    Poggio and Girosi (1990). Networks for approximation and learning. doi:10.1109/5.58326

    Examples
    --------
    >>> X, y = [[x] for x in range(30)], [x**2 for x in range(30)]
    >>> RBFRegressor(random_state=0).fit(X, y).score(X, y) > 0.99
    True
    """

    n_centres: int | None = field(default=None, metadata=optional(whole(1)))
    _: KW_ONLY
    width: float | str | None = field(default=None, metadata=optional(either(POSITIVE, one_of("median"))))
    ridge: float | None = field(default=None, metadata=optional(between(0, 1e12)))
    penalty: str = field(default="roughness", metadata=one_of("roughness", "weights"))
    scaling: str = field(default="log", metadata=SCALINGS)
    ordered: bool = field(default=False, metadata=FLAG)
    random_state: Seed = None

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        scaler = ScalingPair.of(rows, self.scaling)
        Z, t = scaler.scale(rows)
        centres = kmeans_centres(Z, self.n_centres or _MOST_CENTRES, rng)
        sample = rows.sampled(_TUNING_ROWS, rng)
        choose, tried = self._chooser(Z[sample], rows.splitter.take(sample), len(centres), rng), []
        for width in self._widths(centres):
            layer = Radial("gaussian", centres, np.full(Z.shape[1], width), np.zeros(len(centres)))
            units, basis = layer.units(Z[sample]), self._basis(layer)
            is_chosen = self.ridge is None or (self.ridge == 0 and _condition(units) > MAX_CONDITION)
            penalties = None if is_chosen else np.array([self.ridge])
            tried.append((choose(units @ basis, t[sample], penalties=penalties), layer, basis, units))
        found, layer, basis, units = min(tried, key=lambda each: each[0].squares)
        chosen = {"width": float(layer.widths[0]), "condition": _condition(units), "ridge": found.penalty}
        weights, bias = fit_ridge(layer.units(Z) @ basis, t, chosen["ridge"])
        network = scaler.network(
            replace(layer, weights=basis @ weights), linear_part(np.zeros(Z.shape[1]), bias)
        )
        return network, {"centres": len(centres), **chosen}

    def _describe(self, name: str) -> Description:
        history = self.history_
        structure = Message("{count} radial units", count=history["centres"])
        method = Message(
            "{name} ({structure}) had k-means centres and solved output weights {ref}.",
            name=name,
            structure=structure,
            ref=RADIAL_NETWORKS,
        )
        return Description(method, structure, chosen=history | {"n_centres": history["centres"]})

    def _chooser(
        self, Z: Array, splitter: Splitter, centres: int, rng: np.random.Generator
    ) -> Callable[..., Validated]:
        """Return how a penalty is validated. Where only repeats belong together, that needs no folds."""
        is_plain = not splitter.ordered and (splitter.blocks == labels(Z)).all()
        if is_plain and self.ridge != 0 and splitter.n_blocks >= _SETTINGS_PER_CENTRE * centres:
            return partial(choose_penalty_without_folds, settings=splitter.blocks)
        return partial(choose_penalty, folds=inner_folds(splitter, rng))

    def _widths(self, centres: Array) -> list[float]:
        if self.width is None:
            return [median_width(centres) * multiple for multiple in _WIDTHS]
        return [median_width(centres) if self.width == "median" else float(self.width)]

    def _basis(self, layer: Radial) -> Array:
        """Return B, so that weights B·a have the penalty aᵀa. For roughness, it is O^(−1/2)."""
        if self.penalty == "weights" or self.ridge == 0:
            return np.eye(len(layer.centres))
        values, vectors = np.linalg.eigh(layer.units(layer.centres))
        kept = values > values[-1] / MAX_CONDITION
        return vectors[:, kept] / np.sqrt(values[kept])
