"""Why the saved model predicts what it does: contributions over many rows, and inputs that act together."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fewfit._utils.arrays import Array, Flags, evenly
from fewfit.data.dataset import Dataset
from fewfit.models.predictor import Predictor
from fewfit.models.shapley import shapley
from fewfit.study.scores import rms
from fewfit.study.sensitivity import Influence

# These only size the report's figures, and bound the time that they take.
_MOST_PLAYERS = 10  # inputs with Shapley values of their own; the others move as one
_ROWS = 60
_BUDGET = 90  # predictions for each row
_MOST_PAIRED = 6  # inputs whose pairs are tried for an interaction
_MOST_CONTOURS = 4
_LEAST_INTERACTION = 0.04  # of the target's deviation, for a pair to be drawn
_GRID = 61
_STRIDE = 3  # predictions are smooth, and need a coarser grid than the edge of the range


@dataclass(frozen=True, eq=False)
class Contributions:
    """Shapley values of a sample of rows, against that sample's own mean prediction."""

    names: list[str]  # the most important first; an empty one stands for all other inputs
    values: Array  # rows × names, in the target's units
    ranks: Array  # the same shape: from 0 for an input's lowest value to 1; NaN if it has no order


@dataclass(frozen=True, eq=False)
class Contour:
    """The prediction over two inputs, with the others held at one setting."""

    names: tuple[str, str]
    x: Array
    y: Array
    predictions: Array  # y × x
    in_range: Flags  # on a finer grid between the same ends
    held: dict[str, float | str]
    is_logged: tuple[bool, ...] = (False, False)  # each input's axis


def contributions(data: Dataset, predictor: Predictor, found: tuple[Influence, ...]) -> Contributions:
    names = [each.name for each in found[: _MOST_PLAYERS - (len(found) > _MOST_PLAYERS)]]
    players = np.array([names.index(name) if name in names else len(names) for name in data.schema.names])
    X = data.X[np.argsort(data.y, kind="stable")[evenly(len(data.y), _ROWS)]]
    values, _ = shapley(predictor.point, X, X, _BUDGET, players)
    ranks = np.full(values.shape, np.nan)
    for at, column in enumerate(map(data.schema.names.index, names)):
        if not data.schema.inputs[column].categories:
            x = X[:, column, None]
            ranks[:, at] = np.where(np.isnan(x[:, 0]), np.nan, ((x > x.T).mean(1) + (x >= x.T).mean(1)) / 2)
    # Only a few of the rows served as background. Against them all, each mean would be zero.
    return Contributions([*names, ""][: values.shape[1]], values - values.mean(axis=0), ranks)


def contours(data: Dataset, predictor: Predictor, found: tuple[Influence, ...]) -> tuple[Contour, ...]:
    """Map the pairs that interact most, the strongest first, or else the two that matter most."""
    ranges, inputs = predictor.ranges, data.schema.inputs
    ranked = (data.schema.names.index(each.name) for each in found)
    numeric = [at for at in ranked if not inputs[at].categories and ranges.low[at] < ranges.high[at]]
    strengths = _interactions(data.X, predictor, numeric[:_MOST_PAIRED])
    strong = [pair for pair, size in strengths.items() if size > _LEAST_INTERACTION * data.y.std()]
    pairs = sorted(strong, key=lambda pair: -strengths[pair])[:_MOST_CONTOURS] or list(strengths)[:1]
    centre = _central_setting(data, predictor)
    return tuple(_contour(data, predictor, centre, sorted(pair)) for pair in pairs)


def _interactions(X: Array, predictor: Predictor, columns: list[int]) -> dict[tuple[int, int], float]:
    """Measure how the change from moving two inputs together differs from the sum of their own changes."""
    drawn = np.random.default_rng(0).choice(X, _ROWS)
    rows, donors = drawn[::2], drawn[1::2]

    def moved(*chosen: int) -> Array:
        return predictor.point(np.where(np.isin(np.arange(X.shape[1]), chosen), donors, rows))

    base, alone = moved(), {at: moved(at) for at in columns}
    return {(a, b): rms(moved(a, b) - alone[a] - alone[b] + base) / 2 for a, b in combinations(columns, 2)}


def _central_setting(data: Dataset, predictor: Predictor) -> Array:
    """Each input's typical value or, if these never occur together, the row that is nearest to them."""
    ranges = predictor.ranges
    if predictor.predict(ranges.typical[None]).in_range[0]:
        return ranges.typical
    X = np.where(np.isnan(data.X), ranges.typical, data.X)
    return X[(np.abs(X - ranges.typical) / np.maximum(ranges.high - ranges.low, 1e-300)).sum(axis=1).argmin()]


def _contour(data: Dataset, predictor: Predictor, centre: Array, pair: list[int]) -> Contour:
    low, high = predictor.ranges.low, predictor.ranges.high
    is_logged = tuple(bool(at in data.structure.laid_out_logs and low[at] > 0) for at in pair)
    x, y = (
        (np.geomspace if logged else np.linspace)(low[at], high[at], _GRID)
        for at, logged in zip(pair, is_logged, strict=True)
    )
    X = np.tile(centre, (_GRID**2, 1))
    X[:, pair] = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    mixture = data.structure.mixture_parts
    rest = [at for at in mixture if at not in pair]
    if rest and rest != mixture:  # the other parts make up the total
        shares = (centre[rest] + 1e-12) / (centre[rest] + 1e-12).sum()
        X[:, rest] += np.outer(centre[mixture].sum() - X[:, mixture].sum(axis=1), shares)
    held = {
        column.name: column.categories[int(value)] if column.categories else float(value)
        for at, (column, value) in enumerate(zip(data.schema.inputs, centre, strict=True))
        if at not in pair and np.ptp(X[:, at]) == 0
    }
    first, second = (data.schema.names[at] for at in pair)
    inside = predictor.region.contains(predictor.encoder.transform(X))
    stride = 1 if data.is_event else _STRIDE  # a chance may have a steep edge
    coarse = X.reshape(_GRID, _GRID, -1)[::stride, ::stride]
    predictions = predictor.point(coarse.reshape(-1, X.shape[1])).reshape(len(coarse), -1)
    return Contour(
        (first, second), x[::stride], y[::stride], predictions, inside.reshape(_GRID, -1), held, is_logged
    )
