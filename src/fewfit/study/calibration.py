"""A model's errors from cross-validation, and what it would have said of each tested row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Indices, finite_rows
from fewfit.data.dataset import Dataset
from fewfit.estimators.scaling import fit_log_scaling
from fewfit.models.formula import FormulaSpread
from fewfit.models.scaling import Scaling
from fewfit.models.uncertainty.difficulty import FARTHEST, Difficulty
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.error_model import ErrorModel, shape_of
from fewfit.models.uncertainty.scale import LOG_ODDS, Scale, likeliest_scale
from fewfit.models.uncertainty.shape import MOST_SCORES, Shape
from fewfit.study.pilot import Pilot
from fewfit.study.scores import rms

_MOST_ADDED, _MOST_ANCHORS = 100, 500  # these bound the time
# Choices: the pilot's deviations have no noise to be smoothed away, and already grow where rows are few.
_PRIOR_ROWS_OF_ODDS, _NOVELTY_OF_ODDS = 0.3, 0.15
_MOST_DEVIATION = 3.0  # of log odds. Around an even chance, it already spans 1% to 99%.
_MANY_ROWS, _FEWEST_ROWS = 100, 10  # choices; a 90% interval needs nine
_BY_CHANCE = 1.6  # a ratio of spreads. Tuned: benchmarks/checks.py --constants varies it.


class Tested(NamedTuple):
    """Some rows of a problem, with their distribution as if they were new."""

    rows: Indices
    distribution: Distribution


@dataclass(frozen=True, eq=False)
class Calibration:
    errors: ErrorModel
    tested: Sequence[Tested]  # a backtest has one for each period that follows others
    coverage: float = np.nan  # the share of a backtest's rows that their intervals held

    def intervals(self, data: Dataset) -> Array:
        """The lower and the upper end for each row. NaN for a row that has no distribution."""
        found = np.full((2, len(data.y)), np.nan)
        for rows, distribution in self.tested:
            found[:, rows] = distribution.interval()
        return found


def surprises(data: Dataset, tested: Sequence[Tested]) -> Array:
    """Each row's error in its own standard deviations. NaN for a row that has no distribution.

    Small differences between spreads are mostly chance, and would hide some outliers and make up others.
    """
    found = np.full(len(data.y), np.nan)
    typical = np.median(np.concatenate([each.distribution.spread for each in tested]))
    for rows, own in tested:
        evened = own.moved(own.prediction, np.clip(typical / own.spread, 1 / _BY_CHANCE, _BY_CHANCE))
        found[rows] = evened.surprise(data.y[rows], data.limit_sides[rows])
    return found


def calibrate(
    data: Dataset, Z: Array, out_of_fold: Array, pilot: Pilot, fitted: Array, law: FormulaSpread | None = None
) -> Calibration:
    """A limit counts as one value beyond it, which the pilot of the final fit draws."""
    if data.is_event:
        return _of_chance(data, Z, out_of_fold, pilot, fitted)
    y = np.where(pilot.sides, pilot.drawn.clip(*data.bounds), data.y)
    if law:
        return _of_law(data, Z, y, out_of_fold, pilot.scoring_scale, law)
    is_tested, learned_logs = np.isfinite(out_of_fold), not pilot.scale.is_plain
    if data.schema.targets[0].log or (learned_logs and pilot.sides.any()):
        scale = Scale.of(0.0, y)
    else:
        scale = likeliest_scale(Z[is_tested], y[is_tested], out_of_fold[is_tested], learned_logs)
    errors, spread = ErrorModel.calibrated(Z, y, out_of_fold, data.ordered, data.groups, scale, _units(Z))
    predicted = scale.restore(centres := scale.of_tested(out_of_fold))
    # Of a long table only a sample was scored. The worst of the other rows are added, as possible outliers.
    rows, others = np.flatnonzero(np.isfinite(spread)), np.flatnonzero(is_tested & np.isnan(spread))
    others = others[np.argsort(-np.abs(scale.apply(y) - centres)[others])[:_MOST_ADDED]]
    spread[others] = errors.spread(Z[others], predicted[others])
    own = Distribution(predicted, spread, errors.shape, scale, data.bounds)
    return Calibration(errors, [Tested(rows, own[rows]), Tested(others, own[others])])


def _of_chance(data: Dataset, Z: Array, out_of_fold: Array, pilot: Pilot, fitted: Array) -> Calibration:
    """No result shows the error of a chance. It is the pilot's, and the model's distance from the pilot."""
    kept = finite_rows(fitted, _MOST_ANCHORS)
    odds = LOG_ODDS.apply(fitted[kept])
    sizes = np.hypot(pilot.deviations[kept], odds - pilot.means[kept]).clip(max=_MOST_DEVIATION)
    shape = Shape(sizes.mean() * Shape.student(np.inf).scores)
    difficulty = replace(
        Difficulty.fit(Z[kept], odds, sizes), prior_rows=_PRIOR_ROWS_OF_ODDS, novelty_power=_NOVELTY_OF_ODDS
    )
    errors = ErrorModel(shape, difficulty, scale=LOG_ODDS, trial=bool(data.trial_counts.max() == 1))
    rows = finite_rows(out_of_fold, MOST_SCORES)
    return Calibration(errors, [Tested(rows, errors.around(Z[rows], out_of_fold[rows]))])


def _of_law(
    data: Dataset, Z: Array, y: Array, out_of_fold: Array, scale: Scale, law: FormulaSpread
) -> Calibration:
    """The shape is Student's t, unless the rows are many or dependent, and can show their own."""
    rows = finite_rows(out_of_fold, MOST_SCORES)
    centres, spread = scale.of_tested(out_of_fold[rows]), law(Z[rows])
    shape = Shape.student(max(int(np.sum(data.limit_sides == 0)) - len(law.steps), 1))
    is_independent = data.groups is None and not data.ordered
    # If the law has a parameter for each group, the errors on an unseen group are no guide to a known one.
    is_known = any(column.categories and (column.name,) == data.group for column in data.schema.inputs)
    if not is_known and len(rows) >= (_MANY_ROWS if is_independent else _FEWEST_ROWS):
        groups = None if data.groups is None else data.groups[rows]
        shape = shape_of((scale.apply(y[rows]) - centres) / spread, data.ordered, groups)
    own = Distribution(scale.restore(centres), spread, shape, scale, data.bounds)
    return Calibration(ErrorModel(shape, scale=scale, law=law), [Tested(rows, own)])


def _units(Z: Array) -> Scaling | None:
    """Take the logarithms of skewed inputs, and leave the others as they are."""
    found = fit_log_scaling(Z)
    if not (is_logged := found.bend != 0).any():
        return None
    far = FARTHEST * found.spread
    return Scaling(
        low=np.where(is_logged, found.low, found.centre - far),
        high=found.centre + far,
        centre=found.centre * is_logged,
        spread=np.where(is_logged, found.spread, 1),
        bend=found.bend,
    )


def block_mean_errors(errors: Array) -> Array:
    """The RMS mean of 1, 2, 4… consecutive errors, over that of one. Independent ones give 1/√n."""
    errors = errors[np.isfinite(errors)]
    sums = np.cumsum(np.r_[0, errors]) / (rms(errors) or 1.0)
    lengths = 2 ** np.arange(max(1, (len(errors) // 4).bit_length()))
    return np.array([rms(sums[length:] - sums[:-length]) / length for length in lengths])
