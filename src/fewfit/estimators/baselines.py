"""scikit-learn's usual tools, tuned inside each fold on inner splits that respect groups and order."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVR

from fewfit._utils.arrays import Array, Indices
from fewfit.data.splits import Splitter
from fewfit.estimators.catalog import BASELINES
from fewfit.estimators.column_order import order_by_values
from fewfit.estimators.description import Description, Names
from fewfit.estimators.rows import Rows
from fewfit.estimators.scaling import ScalingPair
from fewfit.messages import InputError, Message
from fewfit.runtime import checkpoint

# These bound the time.
_TUNING_ROWS = 1000
_MOST_ROWS = 20_000
_MOST_KERNEL_ROWS = 3000
_MOST_OWN_WIDTHS = 30  # inputs; a wider table's process has one length scale
_STAGES = 300  # of boosting
_MOST_COMPONENTS = 20  # of partial least squares


class Baseline:
    """One of the catalog's `BASELINES`, on a standardised table. `history_` holds what tuning chose."""

    def __init__(self, name: str, *, ordered: bool, random_state: int, n_jobs: int) -> None:
        self._name, self._ordered, self._seed = name, ordered, random_state

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        self._order, rng = order_by_values(Z), np.random.default_rng(self._seed)
        rows = Rows(Z[:, self._order], y, Splitter.of(Z, groups, self._ordered))
        self._scaler = ScalingPair.of(rows)
        rows = Rows(*self._scaler.scale(rows), rows.splitter)
        self._model, chosen = _TUNERS[self._name](rows.sample(_TUNING_ROWS, rng), rng)
        rows = rows.sample(_MOST_KERNEL_ROWS if self._name in ("svr", "gp") else _MOST_ROWS, rng)
        self._model.fit(rows.X, rows.y)
        self.history_ = {"chosen": chosen}
        return self

    def predict(self, Z: Array) -> Array:
        predicted = self._model.predict(self._scaler.inputs.apply(Z[:, self._order]))
        return self._scaler.target.restore(predicted[:, None])[:, 0]

    def describe(self, names: Names) -> Description:
        values = {"title": BASELINES[self._name], "name": names.model}
        return Description(
            Message("{title} ({name}) from scikit-learn was tuned within each fold.", **values)
        )


class UserRegressor:
    """The user's own regressor, as it is. Each fit takes a fresh copy, seeded unless it has a seed."""

    def __init__(self, regressor: Any, *, ordered: bool, random_state: int, n_jobs: int) -> None:
        self._model = clone(regressor)
        parameters = self._model.get_params().items()
        unseeded = [name for name, value in parameters if name.endswith("random_state") and value is None]
        self._model.set_params(**dict.fromkeys(unseeded, random_state))

    def fit(self, Z: Array, y: Array, groups: Indices | None = None) -> Self:
        with _explained():
            self._model.fit(Z, y)
        return self

    def predict(self, Z: Array) -> Array:
        with _explained():
            return np.ravel(self._model.predict(Z)).astype(float)

    def describe(self, names: Names) -> Description:
        return Description(Message("{name} served as a baseline.", name=names.model))


@contextmanager
def _explained() -> Iterator[None]:
    """A regressor that refuses these rows is left out, and the run goes on."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise InputError("The regressor gave this error: {reason}", reason=str(error)) from error


Tuned = tuple[Any, dict[str, Any]]


def _grid_search(model: Any, grid: dict[str, list], rows: Rows, rng: np.random.Generator) -> Tuned:
    """A boosted model's stages are all scored from one fit, and their best number is chosen too."""
    every = np.arange(len(rows))
    folds = rows.splitter.folds(3, rng) or [(every, every)]
    is_staged, scored = hasattr(model, "staged_predict"), []
    for settings in ParameterGrid(grid):
        errors = np.zeros(1)
        for train, test in folds:
            checkpoint()
            fit = clone(model).set_params(**settings).fit(rows.X[train], rows.y[train])
            predicted = list(fit.staged_predict(rows.X[test])) if is_staged else [fit.predict(rows.X[test])]
            errors = errors + ((np.array(predicted) - rows.y[test]) ** 2).sum(axis=1)
        scored.append(
            (errors.min(), settings | ({"n_estimators": int(errors.argmin()) + 1} if is_staged else {}))
        )
    best = min(scored, key=lambda each: each[0])[1]
    return model.set_params(**best), best


def _svr(rows: Rows, rng: np.random.Generator) -> Tuned:
    gammas = [each / rows.X.shape[1] for each in (0.03, 0.1, 0.3, 1, 3)]
    grid: dict[str, list] = {"C": [0.3, 1, 3, 10, 30, 100, 300], "gamma": gammas, "epsilon": [0.02, 0.15]}
    return _grid_search(SVR(max_iter=200_000), grid, rows, rng)


def _process(rows: Rows, rng: np.random.Generator) -> Tuned:
    rows, inputs = rows.sample(_TUNING_ROWS // 2, rng), rows.X.shape[1]
    widths = np.full(inputs if inputs <= _MOST_OWN_WIDTHS else 1, np.sqrt(inputs))
    kernel = ConstantKernel(1, (1e-2, 1e3)) * Matern(widths, (0.05, 1e3), 2.5) + WhiteKernel(0.1, (1e-6, 2))
    process = GaussianProcessRegressor(kernel, n_restarts_optimizer=1, random_state=int(rng.integers(2**31)))
    tuned = process.fit(rows.X, rows.y).kernel_
    return GaussianProcessRegressor(tuned, optimizer=None), {"kernel": str(tuned)}


def _forest(rows: Rows, rng: np.random.Generator) -> Tuned:
    grid: dict[str, list] = {"max_features": [0.33, 0.66, 1.0], "min_samples_leaf": [1, 4]}
    forest, chosen = _grid_search(
        RandomForestRegressor(25, random_state=int(rng.integers(2**31))), grid, rows, rng
    )
    return forest.set_params(n_estimators=300), chosen | {"n_estimators": 300}


def _boosting(rows: Rows, rng: np.random.Generator) -> Tuned:
    fixed = {"learning_rate": 0.08, "subsample": 0.7, "max_features": 0.7, "min_samples_leaf": 2}
    model = GradientBoostingRegressor(n_estimators=_STAGES, random_state=int(rng.integers(2**31)), **fixed)
    model, chosen = _grid_search(model, {"max_depth": [2, 4]}, rows, rng)
    return model, chosen | fixed


def _partial_least_squares(rows: Rows, rng: np.random.Generator) -> Tuned:
    """Components are nested, so one fit to each inner fold scores every number of them."""
    errors = np.zeros(_MOST_COMPONENTS)
    for train, test in rows.splitter.folds(10, rng):
        checkpoint()
        X, y = rows.X[train] - rows.X[train].mean(axis=0), rows.y[train]
        if rank := min(np.linalg.matrix_rank(X), _MOST_COMPONENTS) * bool(np.ptp(y)):
            fit = PLSRegression(rank, scale=False).fit(rows.X[train], y)
            staged = y.mean() + np.cumsum(fit.transform(rows.X[test]) * fit.y_loadings_, axis=1)
            errors[:rank] += ((staged - rows.y[test, None]) ** 2).sum(axis=0)
            errors[rank:] = np.inf
    chosen = {"n_components": int(errors.argmin()) + 1}
    return PLSRegression(**chosen, scale=False), chosen


_TUNERS: dict[str, Callable[[Rows, np.random.Generator], Tuned]] = {
    "svr": _svr,
    "gp": _process,
    "random-forest": _forest,
    "boosting": _boosting,
    "pls": _partial_least_squares,
}
