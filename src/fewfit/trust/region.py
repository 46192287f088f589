"""The region that the training rows cover.

A row is inside when each input is within its limits, and it is near some training row in every view:

    floor ≤ z ≤ ceiling,  and for each view  min ‖((z − centre) / spread)·axes − anchor‖ ≤ radius

Each limit and radius is set from rows that were left out, so that few ordinary new rows fall outside.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from fewfit.network import Array, Indices
from fewfit.trust.geometry import Flags, nearest, spread_out, spreads

# The shares of ordinary rows that the limits, and the views together, may each turn away.
_MISSED_BY_LIMITS = 0.015
_MISSED_BY_VIEWS = 0.025

_MAX_ROWS = 3000
_MAX_ANCHORS = 600
_MAX_AXES = 32
_MAX_CLOSE_UPS = 10
_MAX_LEVELS = 12
_FOLDS = 10


@dataclass(frozen=True)
class View:
    """The training rows as seen along a few directions."""

    axes: Array  # inputs × directions
    anchors: Array  # rows × directions
    radius: float


@dataclass(frozen=True)
class Region:
    low: Array  # each input's smallest and largest training values
    high: Array
    floor: Array  # the same, with room for ordinary new rows
    ceiling: Array
    centre: Array
    spread: Array
    views: tuple[View, ...]

    @classmethod
    def fit(cls, Z: Array) -> "Region":
        low, high = Z.min(axis=0), Z.max(axis=0)
        centre, spread = Z.mean(axis=0), spreads(Z)
        # Repeated rows would vouch for each other, and tell nothing of how far away a new setting lies.
        distinct = np.random.default_rng(0).permutation(np.unique(Z, axis=0))
        rounding = 1e-9 * (high - low) + 1e-13 * np.abs(centre)
        floor = low - _room_above(-distinct) - rounding
        ceiling = high + _room_above(distinct) + rounding
        views = _views((distinct[:_MAX_ROWS] - centre) / spread, switches=((Z == 0) | (Z == 1)).all(axis=0))
        return cls(low, high, floor, ceiling, centre, spread, views)

    def contains(self, Z: Array) -> Flags:
        return ((self.floor <= Z) & (self.ceiling >= Z)).all(axis=1) & (self.reach(Z) <= 1).all(axis=1)

    def reach(self, Z: Array) -> Array:
        """Rows × views: the distance to the nearest training row, as a share of the view's radius."""
        u = (np.clip(Z, self.floor, self.ceiling) - self.centre) / self.spread
        return np.column_stack([nearest(u @ view.axes, view.anchors) / view.radius for view in self.views])


def _beyond(values: Array, miss: float) -> Array:
    """For each column, how far past its largest value a new one falls with chance `miss`.

    A new value is the largest with chance 1 / (n + 1). Past that, the tail is taken to be exponential.
    """
    count = min(max(4, len(values) // 10), 10, len(values) - 1)
    if count < 1:
        return np.zeros(values.shape[1:])
    top = np.sort(values, axis=0)[-count - 1 :]
    return (top[1:] - top[0]).mean(axis=0) * max(0.0, -np.log(miss * (len(values) + 1)))


def _room_above(Z: Array) -> Array:
    return _beyond(Z, _MISSED_BY_LIMITS / (2 * Z.shape[1])) * ~_has_levels(Z)


def _has_levels(Z: Array) -> Flags:
    """Which inputs were set to a few chosen values, as in a designed experiment."""
    counts = 1 + (np.diff(np.sort(Z, axis=0), axis=0) > 0).sum(axis=0)
    return counts <= min(_MAX_LEVELS, max(2, len(Z) // 3))


def _views(u: Array, switches: Flags) -> tuple[View, ...]:
    """The whole table as it is and whitened, then close-ups of the inputs that have a shape of their own."""
    rows, inputs = u.shape
    kept = spread_out(u, _MAX_ANCHORS)
    # A random projection keeps distances roughly, and keeps the anchors small.
    sketch = np.eye(inputs)
    if inputs > _MAX_AXES:
        sketch = np.random.default_rng(0).standard_normal((inputs, _MAX_AXES)) / np.sqrt(_MAX_AXES)
    levels = _has_levels(u)
    # Settings between two tried levels count as covered, though no row can ever show it.
    slack = np.array([np.median(np.diff(np.unique(x))) / 2 if np.ptp(x) else 0 for x in u.T])
    slack *= levels & ~switches
    close_ups = _close_ups(u, levels)
    miss = _MISSED_BY_VIEWS / (2 + bool(close_ups))

    def view(axes: Array, columns: list[int] | slice, gaps: Array, miss: float) -> View:
        radius = np.hypot(_radius(gaps, miss), 1.01 * np.linalg.norm(slack[columns]))
        return View(axes, np.unique(u[kept] @ axes, axis=0), max(float(radius), 1e-6))

    views = [
        view(sketch, slice(None), _gaps(u @ sketch, kept), miss),
        view(_whitening(u) @ sketch, slice(None), _whitened_gaps(u, kept, sketch), miss),
    ]
    for columns in close_ups:
        axes = np.eye(inputs)[:, columns]
        views.append(view(axes, columns, _gaps(u[:, columns], kept), miss / len(close_ups)))
    return tuple(views)


def _radius(gaps: Array, miss: float) -> float:
    gaps = gaps[np.isfinite(gaps)]
    if not len(gaps):
        return 0.0
    return 1.001 * float(np.quantile(gaps, 1 - miss, method="weibull") + _beyond(gaps, miss))


def _gaps(points: Array, kept: Indices) -> Array:
    """Each row's distance to the nearest anchor other than itself."""
    distances = cdist(points, points[kept])
    distances[kept, np.arange(len(kept))] = np.inf
    return distances.min(axis=1)


def _whitening(u: Array) -> Array:
    """Stretches the directions in which the rows hardly vary, so that a broken correlation shows."""
    rows, inputs = u.shape
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(u.T, bias=True)))
    # With few rows for each input, a small variance may be chance.
    least = 0.02**2 + 0.1 * min(1, inputs / rows) ** 2
    return directions / np.sqrt(variances + least)


def _whitened_gaps(u: Array, kept: Indices, sketch: Array) -> Array:
    """As `_gaps`, with the whitening learned from other rows: it makes its own rows look close."""
    gaps = np.empty(len(u))
    folds = np.arange(len(u)) % _FOLDS
    for fold in np.unique(folds):
        axes = _whitening(u[folds != fold] if len(u) > 1 else u) @ sketch
        distances = cdist(u[folds == fold] @ axes, u[kept] @ axes)
        distances[np.flatnonzero(folds == fold)[:, None] == kept] = np.inf
        gaps[folds == fold] = distances.min(axis=1)
    return gaps


def _close_ups(u: Array, levels: Flags) -> list[list[int]]:
    """Inputs with a hole in their range, and pairs that follow a curve. Many other inputs would hide these."""
    u = u[:_MAX_ANCHORS]
    rows, inputs = u.shape
    if rows < 20:
        return []
    # Evenly spread rows leave no gap wider than about log(n) / n of their range.
    middle = np.sort(u, axis=0)[rows // 10 : rows - rows // 10]
    gaps = np.diff(middle, axis=0).max(axis=0) / np.maximum(np.ptp(middle, axis=0), 1e-12) * ~levels
    holed = [[int(j)] for j in np.argsort(-gaps)[:3] if gaps[j] > max(0.2, 14 / rows)]

    scatter = np.minimum(_scatter(u), _scatter(rankdata(u, axis=0)))
    np.fill_diagonal(scatter, np.inf)
    tightest = [j for j in np.argsort(scatter.min(axis=0), kind="stable") if scatter[:, j].min() < 0.2]
    pairs = dict.fromkeys(tuple(sorted([int(scatter[:, j].argmin()), int(j)])) for j in tightest)
    return [*holed, *map(list, pairs)][:_MAX_CLOSE_UPS]


def _scatter(u: Array) -> Array:
    """Inputs × inputs: the share of input j's variance that is left between neighbours in input i's order."""
    variances = u.var(axis=0)
    left = np.array([(np.diff(u[np.argsort(x, kind="stable")], axis=0) ** 2).mean(axis=0) / 2 for x in u.T])
    return np.divide(left, variances, out=np.ones_like(left), where=np.ptp(u, axis=0) > 0)
