"""The region that the training rows cover.

A row is inside when each input is within its limits, and it is near some training row in every view, which is
a projection of the inputs, and within any further `limits`:

    floor ≤ z ≤ ceiling,  and for each view  min ‖u·axes − anchor‖ ≤ radius
    u = (z − centre) / spread,  or on a log scale  log(1 + bend·(z − centre) / spread) / bend

Each limit and radius is set from rows that were left out, so that few ordinary new rows fall outside.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.patterns import labels, logged, switches
from fewfit.data.structure import Structure
from fewfit.models.uncertainty.geometry import nearest, spread_out, spreads
from fewfit.models.uncertainty.limits import CategoryLimits, Diagonals, Limits
from fewfit.models.uncertainty.margins import has_levels, margins, tail_limit

_MISSED = 0.02  # the share of ordinary rows that the views together may turn away
_MAX_ROWS = 3000
_MAX_ANCHORS = 600
_MAX_AXES = 32
_MAX_CLOSE_UPS = 10
_FOLDS = 10


@dataclass(frozen=True)
class Projection:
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
    views: tuple[Projection, ...]
    limits: tuple[Limits, ...] = ()
    bend: Array | None = None  # 0 for an input that is not on a log scale

    @classmethod
    def fit(
        cls,
        Z: Array,
        structure: Structure | None = None,
        groups: Indices | None = None,
        lean: bool = False,
    ) -> "Region":
        """A `lean` region is only the inputs' limits, for a model that holds hundreds."""
        structure = structure or Structure()
        given, Z = Z, logged(Z, structure.laid_out_logs)
        is_logged = (given != Z).any(axis=0)
        # A run's block says when it was done, and nothing of where its settings lie.
        Z = Z * (is_seen := ~np.isin(np.arange(Z.shape[1]), structure.blocks))
        low, high = Z.min(axis=0), Z.max(axis=0)
        centre, spread = Z.mean(axis=0), spreads(Z)
        # Repeated rows would vouch for each other, and tell nothing of how far away a new setting lies.
        distinct = np.random.default_rng(0).permutation(np.unique(labels(Z), return_index=True)[1])
        # So would neighbours in time, and rows of one group. A few groups are too few to leave one out.
        blocks = np.arange(len(Z))
        if structure.ordered:
            blocks = blocks * _FOLDS // len(Z)
        elif groups is not None and len(np.unique(groups)) >= _FOLDS:
            blocks = groups
        below, above = margins(Z[distinct], blocks[distinct], spread)
        rounding = 1e-9 * (high - low) + 1e-13 * np.abs(centre)
        sample = distinct[:_MAX_ROWS]
        views = (
            ()
            if lean
            else _views(Z[sample], np.unique(blocks[sample], return_inverse=True)[1], centre, spread)
            + (_ball(Z, centre, spread) if structure.design == "balanced" else ())
        )
        views = tuple(replace(view, axes=view.axes * is_seen[:, None]) for view in views)
        factors = tuple(flags for flags in structure.categories if flags[0] not in structure.blocks)
        by_category = None if lean else CategoryLimits.fit(given * is_seen, factors, blocks, spreads(given))

        def unlogged(values: Array) -> Array:
            return np.exp(values, where=is_logged, out=values.copy())

        return cls(
            given.min(axis=0),
            given.max(axis=0),
            unlogged(low - below - rounding),
            unlogged(np.where(is_seen, high + above + rounding, 1)),
            unlogged(centre),
            spread * unlogged(np.where(is_logged, centre, 1)),
            views,
            (by_category,) if by_category else (),
            spread * is_logged if is_logged.any() else None,
        )

    @property
    def diagonals(self) -> Diagonals | None:
        return next((each for each in self.limits if isinstance(each, Diagonals)), None)

    def scaled(self, Z: Array) -> Array:
        """In the region's own units, u."""
        U = (Z - self.centre) / self.spread
        if self.bend is not None:
            bent = self.bend != 0
            U[:, bent] = np.log1p(np.maximum(self.bend[bent] * U[:, bent], 1e-15 - 1)) / self.bend[bent]
        return U

    def contains(self, Z: Array, share: float = 1.0) -> Flags:
        """A `share` of the radius under 1 asks for rows that are inside with room to spare."""
        return np.asarray(np.c_[self.floor <= Z, self.ceiling >= Z, self.distances(Z) <= share].all(axis=1))

    def distances(self, Z: Array) -> Array:
        """Rows × views: the distance to the nearest training row, as a share of the view's radius.

        Each of the further limits adds a column, which is 0 within it and over 1 outside.
        """
        U = self.scaled(np.clip(Z, self.floor, self.ceiling))
        found = [nearest(U @ view.axes, view.anchors) / view.radius for view in self.views]
        found += [(excess > 0) * (2 + excess) for excess in (each.excess(Z, U) for each in self.limits)]
        return np.column_stack([U[:, :0], *found])


def _views(Z: Array, blocks: Indices, centre: Array, spread: Array) -> tuple[Projection, ...]:
    """The whole table as it is and whitened, then close-ups of the inputs that have a shape of their own."""
    u, inputs = (Z - centre) / spread, Z.shape[1]
    kept = spread_out(u, _MAX_ANCHORS)
    # A random projection keeps distances roughly, and keeps the anchors small.
    sketch = np.eye(inputs)
    if inputs > _MAX_AXES:
        sketch = np.random.default_rng(0).standard_normal((inputs, _MAX_AXES)) / np.sqrt(_MAX_AXES)
    slack = np.zeros(inputs)
    for column in np.flatnonzero(has_levels(Z) & ~switches(Z) & (np.ptp(Z, axis=0) > 0)):
        slack[column] = _widest_step(u[:, column]) / 2
    close_ups = _close_ups(u[:_MAX_ANCHORS], covered=2.01 * slack + 2 * switches(Z))
    miss = _MISSED / (2 + bool(close_ups))

    def gaps(points: Array, rows: Flags | slice) -> Array:
        """Each of these rows' distance to the nearest anchor of another block."""
        distances = cdist(points[rows], points[kept])
        return np.where(blocks[rows, None] == blocks[kept], np.inf, distances).min(axis=1)

    def view(axes: Array, distances: Array, slack: Array, miss: float) -> Projection:
        radius = 1.02 * np.hypot(tail_limit(distances, miss), np.linalg.norm(slack))
        return Projection(axes, np.unique(u[kept] @ axes, axis=0), max(float(radius), 1e-6))

    # Scaling and whitening make their own rows look close, so each fold is measured with the others'.
    plain, whitened = np.empty((2, len(Z)))
    for fold in np.unique(blocks % _FOLDS):
        test = blocks % _FOLDS == fold
        train = test if test.all() else ~test
        v = (Z - centre) / np.where(np.ptp(Z[train], axis=0) > 0, spreads(Z[train]), spread)
        plain[test] = gaps(v @ sketch, test)
        whitened[test] = gaps(v @ (_whitening(v[train]) @ sketch), test)
    views = [view(sketch, plain, slack, miss), view(_whitening(u) @ sketch, whitened, slack, miss)]
    # The more close-ups there are, the more of them were picked for being tight by chance.
    for columns in close_ups:
        distances = gaps(u[:, columns], slice(None))
        views.append(view(np.eye(inputs)[:, columns], distances, slack[columns], miss / len(close_ups) ** 2))
    return tuple(views)


def _ball(Z: Array, centre: Array, spread: Array) -> tuple[Projection, ...]:
    """A composite or Box-Behnken design covers a ball, and not the corners of the box around it."""
    factors = ~switches(Z) & (np.ptp(Z, axis=0) > 0)
    if factors.sum() < 2:
        return ()
    axes = np.diag(spread / np.where(factors, np.ptp(Z, axis=0), 1))[:, factors]
    points = (Z - centre) / spread @ axes
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return (Projection(axes, middle[None], 1.03 * float(np.linalg.norm(points - middle, axis=1).max())),)


def _widest_step(x: Array) -> float:
    """Settings between two tried levels count as covered, though no row can ever show it.

    Among many levels, a step far wider than those beside it is a hole, and one to a rare level is a tail.
    """
    levels, counts = np.unique(x, return_counts=True)
    steps = np.diff(levels)
    beside = np.maximum(np.r_[0, steps[:-1]], np.r_[steps[1:], 0])
    common = np.minimum(counts[:-1], counts[1:]) >= max(2, 0.5 * counts.mean())
    covered = common & ((steps <= 4 * beside) | (len(steps) < 5))
    return float(steps[covered].max(initial=np.median(steps)))


def _whitening(u: Array) -> Array:
    """Stretches the directions in which the rows hardly vary, so that a broken correlation shows."""
    rows, inputs = u.shape
    _, deviations, directions = np.linalg.svd((u - u.mean(axis=0)) / np.sqrt(rows), full_matrices=False)
    # With few rows for each input, a small variance may be chance.
    least = 0.02**2 + 0.1 * min(1, inputs / rows) ** 2
    # Directions that no row spans, as in a wide table, are stretched the most.
    stretch = (deviations**2 + least) ** -0.5 - least**-0.5
    return directions.T * stretch @ directions + least**-0.5 * np.eye(inputs)


def _close_ups(u: Array, covered: Array) -> list[list[int]]:
    """Inputs with a hole in their range, and pairs that follow a curve. Other inputs would hide these."""
    rows = len(u)
    if rows < 20:
        return []
    # Inputs that move in only a few rows seem to move together by chance.
    sparse = (u != np.sort(u, axis=0)[rows // 2]).sum(axis=0) < 8
    # Evenly spread rows leave no gap wider than about log(n) / n of their range.
    middle = np.sort(u, axis=0)[rows // 10 : rows - rows // 10]
    widest = np.diff(middle, axis=0).max(axis=0)
    gaps = ((widest > covered) & ~sparse) * widest / np.maximum(np.ptp(middle, axis=0), 1e-12)
    holed = [[int(j)] for j in np.argsort(-gaps)[:3] if gaps[j] > max(0.2, 14 / rows)]
    if u.shape[1] > rows:  # among so many inputs, a skewed one has a hole by chance
        holed = []

    # Ranks show a curve despite skew, and absolute values show a ring.
    ranks = np.column_stack([np.searchsorted(np.sort(x), x) for x in u.T])
    scatter = np.min([_scatter(u, values) for values in (u, ranks, np.abs(u))], axis=0)
    np.fill_diagonal(scatter, np.inf)
    scatter[sparse] = scatter[:, sparse] = np.inf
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
