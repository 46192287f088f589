"""The region that the training rows cover.

A row is inside when each input is within its limits, and it is near some training row in every view:

    floor ≤ z ≤ ceiling,  and for each view  min ‖((z − centre) / spread)·axes − anchor‖ ≤ radius

Each limit and radius is set from rows that were left out, so that few ordinary new rows fall outside.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from fewfit.network import Array, Indices
from fewfit.trust.geometry import Flags, nearest, spread_out, spreads, switches

# The shares of ordinary rows that the limits, and the views together, may each turn away.
_MISSED_BY_LIMITS = 0.015
_MISSED_BY_VIEWS = 0.02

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
        below, above = np.split(_room_above(np.hstack([-distinct, distinct])), 2)
        floor, ceiling = low - below - rounding, high + above + rounding
        views = _views(distinct[:_MAX_ROWS], centre, spread)
        return cls(low, high, floor, ceiling, centre, spread, views)

    def contains(self, Z: Array, reach: float = 1.0) -> Flags:
        """A `reach` under 1 asks for rows that are inside with room to spare."""
        return np.asarray(np.c_[self.floor <= Z, self.ceiling >= Z, self.reach(Z) <= reach].all(axis=1))

    def reach(self, Z: Array) -> Array:
        """Rows × views: the distance to the nearest training row, as a share of the view's radius."""
        u = (np.clip(Z, self.floor, self.ceiling) - self.centre) / self.spread
        return np.column_stack([nearest(u @ view.axes, view.anchors) / view.radius for view in self.views])


def _limit(scores: Array, miss: float) -> float:
    """The score that a new row exceeds with chance `miss`.

    It exceeds the largest with chance 1 / (n + 1). Past that, the tail is taken to be exponential. Its
    length is known only from k scores, so t lengths are passed with chance (1 + t / k)^−k.
    """
    scores = np.sort(scores[np.isfinite(scores)])
    if len(scores) < 2:
        return 0.0
    # One mistyped row must not stretch the region over everything.
    scores[-1] = min(scores[-1], 3 * scores[-2])
    top = scores[-6:]
    rarity = max(1.0, 1 / (miss * (len(scores) + 1)))
    tail = (top[1:] - top[0]).sum() * (rarity ** (1 / (len(top) - 1)) - 1)
    return float(np.quantile(scores, 1 - miss, method="weibull") + tail)


def _room_above(Z: Array) -> Array:
    """How far past each column's largest value a new row may lie: a common multiple of its tail's length."""
    rows, columns = Z.shape
    count = min(max(rows // 5, 4), 20)
    ordered = np.sort(Z, axis=0)
    top = ordered[-count - 2 :]
    if rows < count + 2:
        room = np.ptp(Z, axis=0) / 4
    else:
        # Measured without the largest value, which can then stand in for a new row.
        tails = _taper(ordered[:-1]) * (top[1:-1] - top[0]).mean(axis=0)
        steps = np.divide(top[-1] - top[-2], tails, out=np.zeros(columns), where=tails > 0)
        scores = np.zeros(rows)
        np.maximum.at(scores, Z.argmax(axis=0), steps)
        # Exponential tails need this multiple. It keeps one wild column from widening all the others.
        expected = max(0.0, np.log(columns / (_MISSED_BY_LIMITS * (rows + 1))))
        multiple = np.clip(_limit(scores, _MISSED_BY_LIMITS), 0.2 * expected, 2.5 * expected)
        room = multiple * _taper(ordered) * (top[2:] - top[1]).mean(axis=0)
    # Levels that were each tried about as often were chosen, and have no tail.
    for column in np.flatnonzero(_has_levels(Z)):
        counts = np.unique(Z[:, column], return_counts=True)[1]
        room[column] *= len(counts) > 2 and counts.min() < 0.6 * counts.mean()
    return room


def _taper(Z: Array) -> Array:
    """From 0.3 for a column that is spread evenly and ends sharply (kurtosis 1.8), to 1 for a bell."""
    squares = (Z - Z.mean(axis=0)) ** 2
    variances = squares.mean(axis=0)
    kurtosis = ((squares / np.where(variances > 0, variances, 1)) ** 2).mean(axis=0)
    return np.interp(kurtosis, [1.8, 2.6], [0.3, 1])


def _has_levels(Z: Array) -> Flags:
    """Which inputs take only a few values, as in a designed experiment."""
    counts = 1 + (np.diff(np.sort(Z, axis=0), axis=0) > 0).sum(axis=0)
    return counts <= min(_MAX_LEVELS, max(2, len(Z) // 3))


def _views(Z: Array, centre: Array, spread: Array) -> tuple[View, ...]:
    """The whole table as it is and whitened, then close-ups of the inputs that have a shape of their own."""
    u, inputs = (Z - centre) / spread, Z.shape[1]
    kept = spread_out(u, _MAX_ANCHORS)
    # A random projection keeps distances roughly, and keeps the anchors small.
    sketch = np.eye(inputs)
    if inputs > _MAX_AXES:
        sketch = np.random.default_rng(0).standard_normal((inputs, _MAX_AXES)) / np.sqrt(_MAX_AXES)
    levels = _has_levels(Z)
    # Settings between two tried levels count as covered, though no row can ever show it.
    slack = np.zeros(inputs)
    for column in np.flatnonzero(levels & ~switches(Z) & (np.ptp(Z, axis=0) > 0)):
        slack[column] = np.median(np.diff(np.unique(u[:, column]))) / 2
    close_ups = _close_ups(u[:_MAX_ANCHORS], levels)
    miss = _MISSED_BY_VIEWS / (2 + bool(close_ups))

    def view(axes: Array, gaps: Array, slack: Array, miss: float) -> View:
        radius = 1.02 * np.hypot(_limit(gaps, miss), np.linalg.norm(slack))
        return View(axes, np.unique(u[kept] @ axes, axis=0), max(float(radius), 1e-6))

    # Scaling and whitening make their own rows look close, so each fold is measured with the others'.
    plain, whitened = np.empty((2, len(Z)))
    for fold in range(min(_FOLDS, len(Z))):
        test = np.arange(fold, len(Z), _FOLDS)
        train = np.setdiff1d(np.arange(len(Z)), test) if len(Z) > 1 else test
        v = (Z - centre) / np.where(np.ptp(Z[train], axis=0) > 0, spreads(Z[train]), spread)
        plain[test] = _gaps(v @ sketch, test, kept)
        whitened[test] = _gaps(v @ (_whitening(v[train]) @ sketch), test, kept)
    views = [view(sketch, plain, slack, miss), view(_whitening(u) @ sketch, whitened, slack, miss)]
    # The more close-ups there are, the more of them were picked for being tight by chance.
    for columns in close_ups:
        gaps = _gaps(u[:, columns], np.arange(len(Z)), kept)
        views.append(view(np.eye(inputs)[:, columns], gaps, slack[columns], miss / len(close_ups) ** 2))
    return tuple(views)


def _gaps(points: Array, rows: Indices, anchors: Indices) -> Array:
    """Each of these rows' distance to the nearest anchor other than itself."""
    return np.where(rows[:, None] == anchors, np.inf, cdist(points[rows], points[anchors])).min(axis=1)


def _whitening(u: Array) -> Array:
    """Stretches the directions in which the rows hardly vary, so that a broken correlation shows."""
    rows, inputs = u.shape
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(u.T, bias=True)))
    # With few rows for each input, a small variance may be chance.
    least = 0.02**2 + 0.1 * min(1, inputs / rows) ** 2
    return directions / np.sqrt(variances + least) @ directions.T


def _close_ups(u: Array, levels: Flags) -> list[list[int]]:
    """Inputs with a hole in their range, and pairs that follow a curve. Other inputs would hide these."""
    rows = len(u)
    if rows < 20:
        return []
    # Evenly spread rows leave no gap wider than about log(n) / n of their range.
    middle = np.sort(u, axis=0)[rows // 10 : rows - rows // 10]
    gaps = np.diff(middle, axis=0).max(axis=0) / np.maximum(np.ptp(middle, axis=0), 1e-12) * ~levels
    holed = [[int(j)] for j in np.argsort(-gaps)[:3] if gaps[j] > max(0.2, 14 / rows)]

    # Ranks show a curve despite skew, and absolute values show a ring.
    ranks = np.column_stack([np.searchsorted(np.sort(x), x) for x in u.T])
    scatter = np.min([_scatter(u, values) for values in (u, ranks, np.abs(u))], axis=0)
    np.fill_diagonal(scatter, np.inf)
    tightest = [j for j in np.argsort(scatter.min(axis=0), kind="stable") if scatter[:, j].min() < 0.2]
    pairs = dict.fromkeys(tuple(sorted([int(scatter[:, j].argmin()), int(j)])) for j in tightest)
    return [*holed, *map(list, pairs)][:_MAX_CLOSE_UPS]


def _scatter(u: Array, values: Array) -> Array:
    """Inputs × inputs: the share of input j's variance that is left between neighbours in input i's order."""
    variances = values.var(axis=0)
    left = np.array(
        [(np.diff(values[np.argsort(x, kind="stable")], axis=0) ** 2).mean(axis=0) / 2 for x in u.T]
    )
    return np.divide(left, variances, out=np.ones_like(left), where=variances > 1e-12)
