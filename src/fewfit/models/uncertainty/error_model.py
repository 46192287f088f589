"""Turns a model's out-of-fold errors into the distribution of a new row's result.

    spread = difficulty(z, prediction) · exp(slopes · clip(u, ±trend_reach))

All is on the response's scale, and u is z, centred and scaled as for the difficulty. A tested row's score is
its error divided by a spread that leaves that row out, as in conformal prediction. The scores give the shape.
"""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices, evenly, finite_rows
from fewfit._utils.threads import in_batches
from fewfit.data import Splitter
from fewfit.models.formula import FormulaSpread
from fewfit.models.scaling import Scaling
from fewfit.models.uncertainty.difficulty import Difficulty
from fewfit.models.uncertainty.distribution import Distribution, Trial
from fewfit.models.uncertainty.geometry import periods, spreads
from fewfit.models.uncertainty.scale import PLAIN, Scale
from fewfit.models.uncertainty.shape import MOST_SCORES, Shape, skew_of, smoothed
from fewfit.models.uncertainty.trend import fit_slopes

_MAX_ANCHORS = 1000  # bounds the size of a model file, and the time of a prediction
_TREND_PARTS = 10  # bounds the time: the trend is fitted again without each part of the rows

# Tuned: benchmarks/intervals.py --constants varies these.
_TREND_REACH = 2.0  # in spreads; beyond this the trend stops growing
_STEEP_TREND = 0.3  # a slope from which a log's first period is not scored
_PERIODS = 5  # of ordered rows. A row's spread comes from the earlier periods only.


def _parts(Z: Array, ordered: bool, groups: Indices | None, kept: Indices) -> tuple[Indices, Flags]:
    """Each row's part, and which anchors each row may see."""
    # A row's repeats, its group and its neighbours in time share its error, so they are left out too.
    blocks = Splitter.of(Z, groups, ordered).blocks
    visible = blocks[:, None] != blocks[kept]
    if not ordered:
        return blocks % _TREND_PARTS, visible
    period = periods(len(Z), _PERIODS)
    return period, visible & (period[:, None] > period[kept])


def _for_a_new_group(scores: Array, groups: Indices) -> Array:
    """Errors within a group are correlated, so the rows count as fewer: Kish's effective sample size.

    Each score becomes the one that has its rank in a sample of that size, which raises the largest scores.
    """
    count, centred = len(scores), scores - scores.mean()
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], centred)
    effective = np.clip(count * (centred @ centred) / (sums @ sums or 1.0), len(sums), count)
    ranks = np.arange(1, count + 1) / (count + 1) * (effective + 1)
    return np.quantile(scores, np.clip((ranks - 0.5) / effective, 0, 1), method="hazen")


def shape_of(scores: Array, ordered: bool, groups: Indices | None) -> Shape:
    # In a log, errors that lean one way tell of a drift, which need not go on.
    skew, sizes = 0.0 if ordered else skew_of(scores), np.abs(scores)
    if groups is not None and not ordered:
        sizes = _for_a_new_group(sizes, groups)
    return Shape(smoothed(sizes), skew=skew, rms=float(np.sqrt(np.mean(sizes**2))))


@dataclass(frozen=True)
class ErrorModel:
    shape: Shape
    difficulty: Difficulty | None = None  # None for a forecast, whose recent errors give its spread
    slopes: Array | None = None  # of the trend, if there is one
    # The defaults are those of a file of 0.3.0.
    trend_reach: float = 2.0
    scale: Scale = PLAIN
    units: Scaling | None = None  # takes the logarithms of skewed inputs, before all else
    law: FormulaSpread | None = None  # of the user's formula, in place of the difficulty
    trial: bool = False  # whether a result is a single pass or fail

    @classmethod
    def fit(
        cls, Z: Array, y: Array, out_of_fold: Array, ordered: bool = False, groups: Indices | None = None
    ) -> "ErrorModel":
        """Calibrate on the rows that have an out-of-fold prediction. For the others, it is NaN."""
        return cls.calibrated(Z, y, out_of_fold, ordered, groups)[0]

    @classmethod
    def calibrated(
        cls,
        Z: Array,
        y: Array,
        out_of_fold: Array,
        ordered: bool,
        groups: Indices | None,
        scale: Scale = PLAIN,
        units: Scaling | None = None,
    ) -> tuple["ErrorModel", Array]:
        """The model, and each row's spread as if it were new. A row that was not scored has NaN."""
        tested = finite_rows(out_of_fold, MOST_SCORES)
        kept, groups = evenly(len(tested), _MAX_ANCHORS), None if groups is None else groups[tested]
        Z = units.apply(Z[tested]) if units else Z[tested]
        centres = scale.of_tested(out_of_fold[tested])
        errors = scale.apply(y[tested]) - centres
        sizes, (parts, visible) = np.abs(errors), _parts(Z, ordered, groups, kept)

        u = np.clip((Z - Z[kept].mean(axis=0)) / spreads(Z[kept]), -_TREND_REACH, _TREND_REACH)
        slopes, own_slopes = fit_slopes(u, sizes), np.zeros(u.shape)
        for part in np.unique(parts):
            others = parts < part if ordered else parts != part
            own_slopes[parts == part] = fit_slopes(u[others], sizes[others])
        # The difficulty follows only what the trend leaves, or a steep one would count twice.
        difficulty = Difficulty.fit(Z[kept], centres[kept], (sizes / np.exp(u @ slopes))[kept])
        seen = np.where(visible, sizes[kept] / np.exp(own_slopes @ u[kept].T), np.nan)
        spread = np.full(len(y), np.nan)
        spread[tested] = np.exp(np.vecdot(u, own_slopes)) * in_batches(difficulty, Z, centres, seen)

        # No trend is known for a log's first period, so a steep one makes its scores too large.
        counted = visible.any(axis=1) | (not ordered or np.abs(slopes).max() < _STEEP_TREND)
        shape = shape_of((errors / spread[tested])[counted], ordered, groups)
        return cls(shape, difficulty, slopes if slopes.any() else None, _TREND_REACH, scale, units), spread

    def around(self, Z: Array, prediction: Array) -> Distribution:
        kind = Trial if self.trial else Distribution
        return kind(prediction, self.spread(Z, prediction), self.shape, self.scale)

    def spread(self, Z: Array, prediction: Array) -> Array:
        """Give the factor that turns a score into an error in these rows."""
        if self.law:
            return self.law(Z)
        if not (known := self.difficulty):
            return np.ones(len(Z))
        Z = self.units.apply(Z) if self.units else Z
        difficulty = in_batches(known, Z, self.scale.apply(prediction))
        if self.slopes is None:
            return difficulty
        u = np.clip((Z - known.centre) / known.spread, -self.trend_reach, self.trend_reach)
        return difficulty * np.exp((u * self.slopes).sum(axis=1))
