"""The region that the training rows cover.

A row outside it is an extrapolation. A row is inside when each input is within its limits, the row is near an
anchor in every view, and it is within any further `limits`:

    floor ≤ z ≤ ceiling,  and for each view  min ‖u·axes − anchor‖ ≤ radius
    u = (z − centre) / spread,  or on a log scale  log(1 + bend·(z − centre) / spread) / bend
"""

from dataclasses import dataclass, replace

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data import Splitter
from fewfit.data.patterns import logged
from fewfit.data.structure import Structure
from fewfit.models.uncertainty.geometry import nearest, spreads
from fewfit.models.uncertainty.limits import Diagonals, Limits
from fewfit.models.uncertainty.margins import margins
from fewfit.models.uncertainty.views import FOLDS, View, ball, near_rows


@dataclass(frozen=True)
class Region:
    low: Array  # each input's smallest and largest training values
    high: Array
    floor: Array  # the same, with room for ordinary new rows
    ceiling: Array
    centre: Array
    spread: Array
    views: tuple[View, ...]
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
        """A `lean` region has only the inputs' limits. It is for a forecaster with hundreds of steps."""
        structure = structure or Structure()
        given, Z = Z, logged(Z, structure.laid_out_logs)
        is_logged = (given != Z).any(axis=0)
        # A run's block says when it was done, and nothing of where its settings lie.
        is_seen = ~np.isin(np.arange(Z.shape[1]), structure.blocks)
        Z = Z * is_seen
        low, high = Z.min(axis=0), Z.max(axis=0)
        centre, spread = Z.mean(axis=0), spreads(Z)
        # If one of only a few groups were left out, the region would grow over everything between them.
        groups = groups if groups is not None and len(np.unique(groups)) >= FOLDS else None
        splitter = Splitter.of(Z, groups, structure.ordered)
        below, above = margins(Z, splitter) + 1e-9 * (high - low) + 1e-13 * np.abs(centre)
        views = [] if lean else [near_rows(Z, splitter, centre, spread)]
        if structure.design == "balanced" and not lean:
            views += ball(Z, centre, spread)

        def unlogged(values: Array) -> Array:
            return np.exp(values, where=is_logged, out=values.copy())

        return cls(
            low=given.min(axis=0),
            high=given.max(axis=0),
            floor=unlogged(low - below),
            ceiling=unlogged(np.where(is_seen, high + above, 1)),
            centre=unlogged(centre),
            spread=spread * unlogged(np.where(is_logged, centre, 1)),
            views=tuple(replace(view, axes=view.axes * is_seen[:, None]) for view in views),
            bend=spread * is_logged if is_logged.any() else None,
        )

    @property
    def diagonals(self) -> Diagonals | None:
        return next((each for each in self.limits if isinstance(each, Diagonals)), None)

    def scaled(self, Z: Array) -> Array:
        """Convert rows to the region's own units, u."""
        U = (Z - self.centre) / self.spread
        if self.bend is not None:
            bent = self.bend != 0
            U[:, bent] = np.log1p(np.maximum(self.bend[bent] * U[:, bent], 1e-15 - 1)) / self.bend[bent]
        return U

    def contains(self, Z: Array, share: float = 1.0) -> Flags:
        """A `share` of the radius under 1 asks for rows that are inside with room to spare."""
        return np.asarray(np.c_[self.floor <= Z, self.ceiling >= Z, self.distances(Z) <= share].all(axis=1))

    def distances(self, Z: Array) -> Array:
        """Rows × views: the distance to the nearest anchor, as a share of the view's radius.

        Each of the further limits adds a column, which is 0 within it and over 1 outside.
        """
        U = self.scaled(np.clip(Z, self.floor, self.ceiling))
        found = [nearest(U @ view.axes, view.anchors) / view.radius for view in self.views]
        found += [(excess > 0) * (2 + excess) for excess in (each.excess(Z, U) for each in self.limits)]
        return np.column_stack([U[:, :0], *found])
