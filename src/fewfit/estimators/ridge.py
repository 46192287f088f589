"""Ridge regression: the linear baseline, and the solvers for a radial network's output weights."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from fewfit.arrays import Array
from fewfit.data import Split, Splitter
from fewfit.estimators.base import History, NetworkRegressor, Seed
from fewfit.estimators.description import Description
from fewfit.estimators.parameters import FLAG
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import Scaler
from fewfit.messages import Message
from fewfit.models import Network
from fewfit.models.network import Layered
from fewfit.runtime import checkpoint

PENALTIES = np.logspace(-9, 1, 31)  # relative to the largest eigenvalue of the centred FᵀF
RIDGE_FLOOR = 1e-10  # for each row: keeps the equations solvable and the weights moderate
_ROWS_AT_ONCE = 512

LINEAR_MODEL = Description(Message("Ridge regression served as the linear model."), Message("linear"))


class RidgePath:
    """Solutions of min ‖F·w + b − y‖² + λ‖w‖² for any λ, from one singular value decomposition."""

    def __init__(self, features: Array, y: Array) -> None:
        self._means, self._level = features.mean(axis=0), y.mean()
        left, self.singular, self._right = np.linalg.svd(features - self._means, full_matrices=False)
        self._projection = left.T @ (y - self._level)

    def solve(self, penalties: Array) -> tuple[Array, Array]:
        """Weights (features × penalties) and a bias for each penalty. Zero gives the pseudo-inverse."""
        kept = self.singular > 1e-12 * self.singular[0]
        singular = self.singular[kept, None]
        weights = self._right[kept].T @ (singular / (singular**2 + penalties) * self._projection[kept, None])
        return weights, self._level - self._means @ weights


def choose_penalty(
    features: Array, y: Array, folds: list[Split], fixed: float | None = None
) -> tuple[float, float]:
    """The least sum of squared errors on these folds, and the penalty that gives it."""
    penalties = PENALTIES * RidgePath(features, y).singular[0] ** 2 if fixed is None else np.array([fixed])
    errors = np.zeros(len(penalties))
    for train, test in folds:
        checkpoint()
        weights, biases = RidgePath(features[train], y[train]).solve(penalties)
        errors += ((features[test] @ weights + biases - y[test, None]) ** 2).sum(axis=0)
    return float(errors.min()), float(penalties[errors.argmin()])


def inner_folds(splitter: Splitter, rng: np.random.Generator) -> list[Split]:
    return splitter.folds(10 if len(splitter.blocks) < 1000 else 3, rng)


def fit_ridge(features: Array, y: Array, penalty: float) -> tuple[Array, float]:
    """The weights and the bias."""
    weights, biases = RidgePath(features, y).solve(np.array([penalty]))
    return weights[:, 0], float(biases[0])


def solve_weights(units: Callable[[Array], Array], centres: Array, Z: Array, t: Array, ridge: float) -> Array:
    """Minimise ‖t − Φw‖² + ridge·wᵀOw, where Φ is the units at the rows, and O the units at the centres."""
    overlap = units(centres)
    normal, right = ridge * overlap, np.zeros(len(centres))
    normal[np.diag_indices(len(centres))] += RIDGE_FLOOR * len(t) * overlap.diagonal().mean() ** 2
    for start in range(0, len(t), _ROWS_AT_ONCE):
        checkpoint()
        block = units(Z[start : start + _ROWS_AT_ONCE])
        normal += block.T @ block
        right += block.T @ t[start : start + _ROWS_AT_ONCE]
    return cho_solve(cho_factor(normal), right)


def linear_part(weights: Array, bias: float) -> Layered:
    return Layered((weights[:, None],), (np.array([bias]),))


@dataclass(eq=False, repr=False, kw_only=True)
class RidgeRegressor(NetworkRegressor):
    """A straight line in every input, with its penalty chosen on splits that respect groups and order."""

    ordered: bool = field(default=False, metadata=FLAG)
    random_state: Seed = None

    def _fit(self, rows: Rows, rng: np.random.Generator) -> tuple[Network, History]:
        scaler = Scaler.of(rows)
        Z, t = scaler.scale(rows)
        _, penalty = choose_penalty(Z, t, inner_folds(rows.splitter, rng))
        return scaler.network(linear_part(*fit_ridge(Z, t, penalty))), {}

    def _describe(self, name: str) -> Description:
        return LINEAR_MODEL
