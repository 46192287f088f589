"""Views of the training rows, which show a new combination of inputs that are each within their range."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, evenly
from fewfit.data import Splitter
from fewfit.data.patterns import binary_columns, labels
from fewfit.models.uncertainty.geometry import nearest, spread_out, spreads
from fewfit.models.uncertainty.margins import REFUSED, has_levels

# These bound the time of a fit and of a prediction, and the size of a model file.
FOLDS, _MAX_ROWS, _MAX_ANCHORS, _MAX_AXES = 10, 3000, 600, 32

_COMPONENTS = 10  # a choice: at most so many make up a spectrum
_ROUNDING = 1.03  # a point at the very edge, such as the middle of a grid's cell, stays inside when rounded

# Tuned: benchmarks/regions.py --constants varies these.
_LEAST_DEVIATION = 0.02  # in spreads: whitening treats no direction as thinner than this
_GAP_MARGIN = 1.1  # times the distance from rows that were left out


@dataclass(frozen=True)
class View:
    """A few directions, along which a row must lie near one of the anchors."""

    axes: Array  # inputs × directions
    anchors: Array  # points × directions
    radius: float


def near_rows(Z: Array, splitter: Splitter, centre: Array, spread: Array) -> View:
    """The whitened rows are the anchors. The radius reaches nearly all rows when they are left out."""
    distinct = np.unique(labels(Z), return_index=True)[1]
    rows, inputs, rng = distinct[evenly(len(distinct), _MAX_ROWS)], Z.shape[1], np.random.default_rng(0)
    # A random projection keeps distances roughly, and keeps the anchors small.
    sketch = np.eye(inputs)
    if inputs > _MAX_AXES:
        sketch = rng.standard_normal((inputs, _MAX_AXES)) / np.sqrt(_MAX_AXES)
    u = (Z[rows] - centre) / spread
    axes = _whitening(u) @ sketch
    kept = spread_out(u @ axes, _MAX_ANCHORS)

    gaps = [np.zeros(1)]
    # In a log, the one fold tests the last two thirds, which show how far the inputs drift.
    for train, test in splitter.take(rows).folds(1 if splitter.ordered else FOLDS, rng):
        # Scaling and whitening make their own rows look close, so they are fitted without the fold.
        own = Z[rows[train]]
        v = u * spread / np.where(np.ptp(own, axis=0) > 0, spreads(own), spread)
        points = v @ (_whitening(v[train]) @ sketch)
        gaps.append(nearest(points[test], points[np.r_[train[0], np.intersect1d(train, kept)]]))
    gap = _GAP_MARGIN * np.quantile(np.concatenate(gaps), 1 - REFUSED, method="lower")
    # Settings between two levels count as covered, though no row lies there.
    factors = (Z / spread)[:, has_levels(Z) & ~binary_columns(Z)]
    steps = np.diff(np.sort(factors, axis=0), axis=0).max(axis=0, initial=0)
    radius = _ROUNDING * np.hypot(gap, np.linalg.norm(steps / 2))
    return View(axes, u[kept] @ axes, max(float(radius), 1e-6))


def ball(Z: Array, centre: Array, spread: Array) -> list[View]:
    """A composite or Box-Behnken design covers a ball, and not the corners of the box around it."""
    factors = ~binary_columns(Z) & (np.ptp(Z, axis=0) > 0)
    if factors.sum() < 2:
        return []
    axes = np.diag(spread / np.where(factors, np.ptp(Z, axis=0), 1))[:, factors]
    points = (Z - centre) / spread @ axes
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return [View(axes, middle[None], _ROUNDING * float(np.linalg.norm(points - middle, axis=1).max()))]


def _whitening(u: Array) -> Array:
    """Stretches the directions in which the rows hardly vary, so that a broken correlation shows."""
    (rows, inputs), u = u.shape, u - u.mean(axis=0)
    noise = _own_noise(u) if inputs > rows else np.ones(inputs)
    _, deviations, directions = np.linalg.svd(u / noise / np.sqrt(rows), full_matrices=False)
    # Directions that no row spans, as in a wide table, are stretched the most.
    stretch = 1 / np.hypot(deviations, _LEAST_DEVIATION) - 1 / _LEAST_DEVIATION
    return (directions.T * stretch @ directions + np.eye(inputs) / _LEAST_DEVIATION) / noise[:, None]


def _own_noise(u: Array) -> Array:
    """Give what the main components leave of each input. A spectrum's empty channels would drown the rest."""
    _, sizes, directions = np.linalg.svd(u / np.sqrt(len(u)), full_matrices=False)
    left = np.linalg.norm((sizes[:, None] * directions)[min(_COMPONENTS, len(u) // 4) :], axis=0)
    return np.where(np.ptp(u, axis=0) > 0, np.hypot(left, _LEAST_DEVIATION), 1)
