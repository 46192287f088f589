"""Limits of a region that no distance to the runs would show.

Each gives a row's `excess`, which is 0 within the limit. z is the inputs, and u is z in the region's units.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.statements.constraints import Constraint

# A choice: an equality's slack, as a share of its left side's range. Thirds may be written as 33.
_ROUNDED_SUM = 0.01


@dataclass(frozen=True)
class CategoryLimits:
    """The narrower range of a numeric input within one category. Only files of 0.3.0 have these.

    One entry for each limit: where z[flag] equals `value`, z[column] lies between floor and ceiling.
    """

    flags: Indices
    values: Array
    columns: Indices
    floors: Array
    ceilings: Array

    def excess(self, Z: Array, U: Array) -> Array:
        numbers = Z[:, self.columns]
        passed = np.abs(numbers - numbers.clip(self.floors, self.ceilings)) / (self.ceilings - self.floors)
        return (passed * (Z[:, self.flags] == self.values)).sum(axis=1)


@dataclass(frozen=True)
class LinearLimits:
    """The constraints of the plan that the runs came from: z·weights ≤ ceilings."""

    weights: Array  # inputs × limits
    ceilings: Array

    @classmethod
    def of(cls, constraints: Sequence[Constraint], source: Indices, Z: Array) -> "LinearLimits":
        """`source` is the input that each column of Z comes from. A run that was done is never refused."""
        sides = [(each, sign) for each in constraints for sign in ((1, -1) if each.relation == "=" else (1,))]
        weights = np.column_stack([sign * each.weights[source] for each, sign in sides])
        limits = np.array([sign * each.limit for each, sign in sides])
        spans = np.maximum(np.ptp(Z, axis=0) @ np.abs(weights), 1e-300)  # how far each left side can move
        slack = np.array([_ROUNDED_SUM if each.relation == "=" else 1e-6 for each, _ in sides])
        return cls(weights / spans, np.maximum(limits, (Z @ weights).max(axis=0)) / spans + slack)

    def excess(self, Z: Array, U: Array) -> Array:
        return np.maximum(Z @ self.weights - self.ceilings, 0).sum(axis=1)


@dataclass(frozen=True)
class Diagonals:
    """A factorial with centre points shows curvature, but not which factor causes it.

    Each factor's arch, (u − low)·(high − u) / height, is 0 at its ends and 1 at its centre. The cause does
    not matter only where all arches are equal, which is on the diagonals from the centre to the corners.
    """

    columns: Indices
    lows: Array
    highs: Array
    heights: Array
    tolerance: float  # for the greatest arch less the least
    middles: Array  # the factors' centres, in their own units

    @classmethod
    def of(cls, Z: Array, U: Array, columns: Indices, tolerance: float) -> "Diagonals":
        lows, middles, highs = np.transpose([np.unique(U[:, at]) for at in columns])
        own = np.array([np.unique(Z[:, at])[1] for at in columns])
        return cls(columns, lows, highs, (middles - lows) * (highs - middles), tolerance, own)

    def excess(self, Z: Array, U: Array) -> Array:
        arches = (U[:, self.columns] - self.lows) * (self.highs - U[:, self.columns]) / self.heights
        return np.maximum(np.ptp(arches, axis=1) - self.tolerance, 0)


Limits = CategoryLimits | LinearLimits | Diagonals
