"""Ridge regression: the linear baseline, and the solvers for a radial network's output weights."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Split, Splitter
from fewfit.estimators.base import History, NetworkRegressor, Seed
from fewfit.estimators.description import Description
from fewfit.estimators.parameters import FLAG
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair
from fewfit.messages import Message
from fewfit.models import Network
from fewfit.models.network import Layered
from fewfit.runtime import checkpoint

# Cross-validation chooses among these, which are relative to the largest eigenvalue of the centred FᵀF.
PENALTIES = np.logspace(-9, 1, 31)
RIDGE_FLOOR = 1e-10  # for each row: keeps the equations solvable and the weights moderate
_ROWS_AT_ONCE = 512

LINEAR_MODEL = Description(Message("Ridge regression served as the linear model."), Message("linear"))


class RidgePath:
    """Solutions of min ‖F·w + b − y‖² + λ‖w‖² for any λ, from one singular value decomposition."""

    def __init__(
        self, features: Array, y: Array, earlier: "RidgePath | None" = None, *, squared: bool = False
    ) -> None:
        """The rows of an `earlier` path count too.

        `squared` decomposes FᵀF in place of F. That takes half the time, and leaves seven digits at the
        weakest of `PENALTIES`.
        """
        # The triangle of a QR decomposition has the same solutions as the rows, and is far smaller.
        # With a first column of ones, the rest of it is that of the centred rows.
        self._origin: Array = earlier._origin if earlier else np.append(features.mean(axis=0), y.mean())
        rows = np.c_[np.ones(len(y)), features - self._origin[:-1], y - self._origin[-1]]
        self._triangle: Array = _triangle(np.r_[earlier._triangle, rows] if earlier else rows)
        means = self._origin + self._triangle[0, 1:] / self._triangle[0, 0]
        self._means, self._level, centred = means[:-1], means[-1], self._triangle[1:, 1:]
        F, t = centred[:, :-1], centred[:, -1]
        if squared and len(F) >= F.shape[1]:
            values, vectors = np.linalg.eigh(F.T @ F)
            self.singular, self._right = np.sqrt(values[::-1].clip(0)), vectors.T[::-1]
            self._moments = self._right @ (F.T @ t)
        else:
            left, self.singular, self._right = np.linalg.svd(F, full_matrices=False)
            self._moments = self.singular * (left.T @ t)

    def solve(self, penalties: Array) -> tuple[Array, Array]:
        """Return weights (features × penalties) and a bias for each. Zero gives the pseudo-inverse."""
        kept = self.singular > 1e-12 * self.singular[0]
        weights = self._right[kept].T @ (
            self._moments[kept, None] / (self.singular[kept, None] ** 2 + penalties)
        )
        return weights, self._level - self._means @ weights

    def leave_one_out_errors(
        self, features: Array, y: Array, penalties: Array, settings: Indices | None = None
    ) -> Array:
        """Return the path's own rows × penalties. Rows of one setting are left out together.

        With m rows of leverage h and a mean residual r̄, leaving them out adds r̄·mh / (1 − mh) to each.
        """
        weights, biases = self.solve(penalties)
        coordinates = (features - self._means) @ self._right.T
        leverages = 1 / len(y) + coordinates**2 @ (1 / (self.singular[:, None] ** 2 + penalties))
        settings = np.arange(len(y)) if settings is None else settings
        repeats, predicted = np.bincount(settings)[settings], features @ weights + biases
        means = np.bincount(settings, y)[settings] / repeats
        return (predicted - means[:, None]) / (1 - repeats[:, None] * leverages) + (means - y)[:, None]


def _triangle(rows: Array) -> Array:
    """Return R of QR, with at least two rows. LAPACK's recursive form suits tall matrices."""
    rows = rows if len(rows) > 1 else np.r_[rows, 0 * rows]
    return np.triu(lapack.dgeqrt(min(32, *rows.shape), rows)[0][: rows.shape[1]])


class Validated(NamedTuple):
    penalty: float
    errors: Array  # predicted less actual; NaN for a row that no fold tested

    @property
    def squares(self) -> float:
        return float(np.nansum(self.errors**2))


def choose_penalty(
    features: Array, y: Array, folds: list[Split], penalties: Array | None = None
) -> Validated:
    """Return the penalty with the least squared error on these folds."""
    squared = penalties is None
    if penalties is None:
        penalties = PENALTIES * RidgePath(features, y, squared=True).singular[0] ** 2
    errors = np.full((len(y), len(penalties)), np.nan)
    path, taken = None, np.empty(0, np.intp)
    for train, test in folds:
        checkpoint()
        if not np.array_equal(train[: len(taken)], taken):  # a forward split only adds rows to the last
            path, taken = None, taken[:0]
        added, taken = train[len(taken) :], train
        path = RidgePath(features[added], y[added], path, squared=squared)
        weights, biases = path.solve(penalties)
        errors[test] = features[test] @ weights + biases - y[test, None]
    best = np.nansum(errors**2, axis=0).argmin()
    return Validated(float(penalties[best]), errors[:, best])


def choose_penalty_without_folds(
    features: Array, y: Array, settings: Indices, penalties: Array | None = None
) -> Validated:
    """Return the penalty with the least squared error when one setting is left out at a time."""
    path = RidgePath(features, y)
    penalties = PENALTIES * path.singular[0] ** 2 if penalties is None else penalties
    errors = path.leave_one_out_errors(features, y, penalties, settings)
    best = (errors**2).sum(axis=0).argmin()
    return Validated(float(penalties[best]), errors[:, best])


def inner_folds(splitter: Splitter, rng: np.random.Generator) -> list[Split]:
    return splitter.folds(10 if len(splitter.blocks) < 1000 else 3, rng)


def fit_ridge(features: Array, y: Array, penalty: float) -> tuple[Array, float]:
    """Return the weights and the bias."""
    weights, biases = RidgePath(features, y).solve(np.array([penalty]))
    return weights[:, 0], float(biases[0])


def solve_weights(units: Callable[[Array], Array], centres: Array, Z: Array, t: Array, ridge: float) -> Array:
    """Minimise ‖t − Φw‖² + ridge·wᵀOw, where Φ is the units at the rows, and O the units at the centres.

    The penalty is known here and the units may be 1,500, so one Cholesky factor replaces a `RidgePath`.
    """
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
        scaler = ScalingPair.of(rows)
        Z, t = scaler.scale(rows)
        penalty = choose_penalty(Z, t, inner_folds(rows.splitter, rng)).penalty
        return scaler.network(linear_part(*fit_ridge(Z, t, penalty))), {}

    def _describe(self, name: str) -> Description:
        return LINEAR_MODEL
