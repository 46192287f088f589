"""How the prediction responds to each input. The number of predictions made is bounded."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data import Dataset
from fewfit.data.encoder import Encoder
from fewfit.models.network import Network
from fewfit.models.predictor import Predictor
from fewfit.models.uncertainty.scale import PLAIN, Scale
from fewfit.runtime import checkpoint
from fewfit.study.plan import Problem
from fewfit.study.scores import rms

Predict = Callable[[Array], Array]

_STEP = 0.05  # of an input, as in the published method

# These bound the time.
_CELLS = 4000  # rows × inputs that are probed
_CURVES = 8
_CURVE_POINTS = 25
_CURVE_ROWS = 40


@dataclass(frozen=True)
class Influence:
    """One input's effect on the prediction. The last two are None where they have no meaning."""

    name: str
    importance: float  # RMS change when the input is shuffled, over √2 of the target's deviation
    relative_change: float | None  # mean change for ±5% of its value, over the mean absolute prediction
    steepness: float | None  # mean change for ±5% of its usual (or log) range, over the target's deviation


@dataclass(frozen=True)
class Curve:
    """The prediction as one input moves, and the others keep the values that they have in real rows."""

    name: str
    values: tuple[float, ...] | tuple[str, ...]  # in the input's units, or the names of its categories
    mean: tuple[float, ...]
    low: tuple[float, ...]  # the 10th and 90th percentiles over those rows
    high: tuple[float, ...]


def _sample(X: Array, count: int) -> Array:
    return np.random.default_rng(0).choice(X, min(count, len(X)), replace=False)


def _predict_each(predict: Predict, versions: list[Array]) -> Array:
    """Predict them all at once, as versions × rows."""
    checkpoint()
    return predict(np.vstack(versions)).reshape(len(versions), -1)


def influences(problem: Problem, predict: Predict, scale: Scale = PLAIN) -> tuple[Influence, ...]:
    """Rank the inputs by importance. All the lags of a column move together, since one alone never does."""
    data, _base, sources, levels = problem.features()
    columns, values = problem.dataset.schema.inputs, problem.dataset.X
    X = _sample(data.X, min(max(_CELLS // len(columns), 16), 500))
    base = predict(X)
    # Means of the change and of the prediction are taken apart, so no prediction near zero is a divisor.
    size, deviation = float(np.abs(base).mean()) or 1.0, float(scale.apply(problem.dataset.y).std()) or 1.0
    found = []
    for index, column in enumerate(columns):
        own, donors = sources == index, np.random.default_rng(index).choice(len(data.X), len(X))
        versions = [np.where(own, data.X[donors], X)]
        if numeric := not column.categories and np.isfinite(values[:, index]).any():
            low, high = np.nanpercentile(values[:, index], [5, 95])
            if index in problem.dataset.structure.laid_out_logs and low > 0:
                factor = (high / low) ** (_STEP * (own & levels))
                versions += [X / factor, X * factor]
            else:
                step = _STEP * (high - low) * (own & levels)
                versions += [X - step, X + step]
            versions += [X * (1 - _STEP * own), X * (1 + _STEP * own)]
        moved = _predict_each(predict, versions)
        changes = np.abs(scale.of_tested(moved[:3]) - scale.of_tested(base))
        found.append(
            Influence(
                column.name,
                importance=rms(changes[0]) / 2**0.5 / (float(scale.apply(data.y).std()) or 1.0),
                relative_change=float(np.abs(moved[3:] - base).mean()) / size
                if numeric and problem.has_plain_inputs
                else None,
                steepness=float(changes[1:].mean()) / deviation if numeric else None,
            )
        )
    return tuple(sorted(found, key=lambda influence: -influence.importance))


def response_curves(dataset: Dataset, predict: Predict, found: tuple[Influence, ...]) -> tuple[Curve, ...]:
    X = _sample(dataset.X, _CURVE_ROWS)
    names = [column.name for column in dataset.schema.inputs]
    curves = []
    for influence in found[:_CURVES]:
        if influence.importance <= 0.05 * found[0].importance:
            break
        index = names.index(influence.name)
        categories = dataset.schema.inputs[index].categories
        seen = dataset.X[np.isfinite(dataset.X[:, index]), index]
        grid, counts = np.unique(seen, return_counts=True)
        if categories:
            grid = np.sort(grid[np.argsort(-counts, kind="stable")[:_CURVE_POINTS]])
        elif len(grid) > 2 or not dataset.schema.inputs[index].whole:
            grid = np.linspace(grid[0], grid[-1], _CURVE_POINTS)
        predictions = _predict_each(predict, [np.where(np.arange(X.shape[1]) == index, x, X) for x in grid])
        low, high = np.percentile(predictions, [10, 90], axis=1).tolist()
        values = tuple(categories[int(code)] for code in grid) if categories else tuple(grid.tolist())
        mean = tuple(predictions.mean(axis=1).tolist())
        curves.append(Curve(influence.name, values, mean, tuple(low), tuple(high)))
    return tuple(curves)


def swings(dataset: Dataset, predictor: Predictor) -> Array:
    """Measure how far each input moves the prediction from that without the input, in nearly any row.

    This is on the response's scale.
    """
    columns = np.arange(dataset.X.shape[1])
    X, found = _sample(dataset.X, int(np.clip(_CELLS // 4 // len(columns), 3, _CURVE_ROWS))), []
    for index, column in enumerate(dataset.schema.inputs):
        seen = dataset.X[np.isfinite(dataset.X[:, index]), index]
        values = (
            np.unique(seen)
            if column.categories or not len(seen)
            else np.quantile(seen, [0.02, 0.25, 0.75, 0.98])
        )
        versions = [np.where(columns == index, x, X) for x in (np.nan, *values)]
        predicted = predictor.errors.scale.apply(_predict_each(predictor.point, versions))
        found.append(np.quantile(np.abs(predicted - predicted[0]).max(axis=0), 0.9))
    return np.array(found)


def reversals(dataset: Dataset, encoder: Encoder, network: Network) -> dict[str, float]:
    """Measure the furthest that the mean response curve moves against each stated direction."""
    X, found = _sample(dataset.X, _CURVE_ROWS), {}
    for index, name in enumerate(dataset.schema.names):
        if sign := dataset.schema.targets[0].direction(name):
            grid = np.nanquantile(dataset.X[:, index], np.linspace(0.05, 0.95, 10))
            versions = [encoder.transform(np.where(np.arange(X.shape[1]) == index, x, X)) for x in grid]
            curve = sign * _predict_each(network.predict, versions).mean(axis=1)
            found[name] = float((np.maximum.accumulate(curve) - curve).max())
    return found
