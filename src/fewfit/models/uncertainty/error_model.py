"""Conformal prediction intervals from out-of-fold errors.

    bounds = prediction ± multiplier(level) · difficulty(z, prediction) · exp(slopes · clip(u, ±TREND_REACH))

u is z, centred and scaled as for the difficulty. The last factor is the trend, for noise that grows along an
input. A tested row's score is its error divided by its difficulty and trend, both of which leave that row
out. The multiplier is a quantile of the scores.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array, Flags, Indices, evenly
from fewfit._utils.threads import in_batches
from fewfit.data import Splitter
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.geometry import periods, spreads
from fewfit.models.uncertainty.shape import MOST_SCORES, Shape

FARTHEST = 1e6  # in spreads; keeps squared distances finite

# Saved models and exports predict with these, so they must not change.
# Tuned: benchmarks/intervals.py --constants varies them.
PRIOR_ROWS = 3.0  # a local mean error is shrunk toward the overall mean, which counts as so many rows
LOCAL_POWER = 0.5
NOVELTY_POWER = 0.35
TREND_REACH = 2.0  # in spreads; beyond this the trend stops growing

# These act only while fitting. Tuned: benchmarks/intervals.py --constants varies them.
_INPUT_BANDWIDTH, _PREDICTION_BANDWIDTH = 0.5, 0.6  # in standard deviations, at `_BANDWIDTH_ROWS` rows
_BANDWIDTH_ROWS = 60
_STEEPEST_SLOPE = 1.0  # of the trend: the errors grow at most e-fold in one spread
_LEAST_INPUT_VARIANCE = 0.1  # in spreads², so that an input which hardly varies gets no steep trend
_STEEP_TREND = 0.3  # a slope from which a log's first period is not scored
_PERIODS = 5  # of ordered rows. A row's difficulty comes from the earlier periods only.

# These bound the size of a model file, and the time of a prediction.
_MAX_ANCHORS = 1000
_MAX_AXES = 16


@dataclass(frozen=True)
class Difficulty:
    """How large errors are at a row, relative to elsewhere.

    The anchors are tested rows, whose errors are known. With the row's distances to them

        d = ‖clip((z − centre) / spread, ±FARTHEST)·axes − anchor‖,  p = (prediction − its prediction) / width
        local(k) = (Σ k·error + PRIOR_ROWS) / (Σ k + PRIOR_ROWS)

    it is (local(exp(−d²/2)) · local(exp(−p²/2)))^LOCAL_POWER · (1 + min d / spacing)^NOVELTY_POWER.
    """

    centre: Array
    spread: Array
    axes: Array  # inputs × directions
    anchors: Array  # tested rows × directions
    predictions: Array  # one for each anchor
    errors: Array  # one for each anchor, divided by their mean
    width: float  # the kernel's bandwidth along the prediction
    spacing: float  # the usual distance between neighbouring anchors

    @classmethod
    def fit(cls, Z: Array, predictions: Array, errors: Array) -> "Difficulty":
        centre, spread = Z.mean(axis=0), spreads(Z)
        u = (Z - centre) / spread
        narrowing = (len(Z) / _BANDWIDTH_ROWS) ** -0.2  # n^(−1/5), the textbook rate for a bandwidth
        axes = _principal_axes(u) / (_INPUT_BANDWIDTH * narrowing)
        anchors = u @ axes
        distances = cdist(anchors, anchors)
        gaps = np.where(distances > 1e-6, distances, np.inf).min(axis=1)
        return cls(
            centre,
            spread,
            axes,
            anchors,
            predictions,
            errors / (errors.mean() or 1.0),
            width=_PREDICTION_BANDWIDTH * narrowing * float(predictions.std()) or 1.0,
            spacing=float(gaps.mean()) if np.isfinite(gaps).all() else 1.0,
        )

    def __call__(self, Z: Array, prediction: Array, seen: Array | None = None) -> Array:
        """`seen` is rows × anchors: the errors that each row is judged by, with NaN for a hidden anchor."""
        u = np.clip((Z - self.centre) / self.spread, -FARTHEST, FARTHEST)
        by_inputs = cdist(u @ self.axes, self.anchors, "sqeuclidean")
        by_prediction = ((prediction[:, None] - self.predictions) / self.width) ** 2
        errors = self.errors
        if seen is not None:
            hidden, errors = np.isnan(seen), np.nan_to_num(seen)
            by_inputs[hidden] = by_prediction[hidden] = np.inf
            errors *= ((~hidden).sum(axis=1) / np.maximum(errors.sum(axis=1), 1e-300))[:, None]

        def local(squared: Array) -> Array:
            weights = np.exp(-squared / 2)
            return (np.vecdot(weights, errors) + PRIOR_ROWS) / (weights.sum(axis=1) + PRIOR_ROWS)

        novelty = np.nan_to_num(np.sqrt(by_inputs.min(axis=1)) / self.spacing, posinf=1.0)
        return (local(by_inputs) * local(by_prediction)) ** LOCAL_POWER * (1 + novelty) ** NOVELTY_POWER


def _principal_axes(u: Array) -> Array:
    """Inputs × directions, scaled so that the rows have a total variance of 1."""
    variances, directions = np.linalg.eigh(u.T @ u / len(u))
    return directions[:, -_MAX_AXES:] / (np.sqrt(variances[-_MAX_AXES:].sum()) or 1.0)


def _trend_units(Z: Array, centre: Array, spread: Array) -> Array:
    return np.clip((Z - centre) / spread, -TREND_REACH, TREND_REACH)


def _slopes(u: Array, errors: Array, visible: Flags) -> Array:
    """Rows × inputs: the slope of the errors' logarithm, fitted to the anchors that each row may see.

    Only the input with the strongest trend has a slope. It is shrunk by the t² that the strongest of so many
    would have by chance. The errors' square roots are regressed, so that a few large ones do not decide it.
    """
    count, roots, tiny = visible.sum(axis=1, keepdims=True), np.sqrt(errors)[:, None], 1e-300
    weights = visible / np.maximum(count, 1)
    mean_root, mean_u = weights @ roots, weights @ u
    input_variance = np.maximum(weights @ u**2 - mean_u**2, _LEAST_INPUT_VARIANCE)
    # The floor keeps rounding errors from looking like a trend where all errors are equal.
    root_variance = np.maximum(weights @ roots**2 - mean_root**2, 1e-3 * mean_root**2 + tiny)
    covariance = weights @ (u * roots) - mean_u * mean_root
    t_squared = count * covariance**2 / input_variance / root_variance
    by_chance = 1 + np.log(u.shape[1])
    shrinkage = 1 - by_chance / np.maximum(t_squared, by_chance)
    is_strongest = np.arange(u.shape[1]) == t_squared.argmax(axis=1, keepdims=True)
    slopes = 2 * covariance / input_variance / (mean_root + tiny)  # since d log e = 2·d√e / √e
    return np.clip(slopes * shrinkage * is_strongest, -_STEEPEST_SLOPE, _STEEPEST_SLOPE)


def _calibration_rows(
    Z: Array, out_of_fold: Array, ordered: bool, groups: Indices | None
) -> tuple[Indices, Indices, Flags]:
    """The rows that are scored, those of them that are anchors, and which anchors each row may see."""
    tested = np.flatnonzero(np.isfinite(out_of_fold))
    tested = tested[evenly(len(tested), MOST_SCORES)]
    kept = evenly(len(tested), _MAX_ANCHORS)
    # A row's repeats, its group and its neighbours in time share its error, so they are left out too.
    blocks = Splitter.of(Z[tested], None if groups is None else groups[tested], ordered).blocks
    visible = blocks[:, None] != blocks[kept]
    if ordered:
        period = periods(len(tested), _PERIODS)
        visible &= period[:, None] > period[kept]
    return tested, kept, visible


def _for_a_new_group(scores: Array, groups: Indices) -> Array:
    """Errors within a group are correlated, so the rows count as fewer: Kish's effective sample size.

    Each score becomes the one that has its rank in a sample of that size, which raises the largest scores.
    """
    count, centred = len(scores), scores - scores.mean()
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], centred)
    effective = np.clip(count * (centred @ centred) / (sums @ sums or 1.0), len(sums), count)
    ranks = np.arange(1, count + 1) / (count + 1) * (effective + 1)
    return np.quantile(scores, np.clip((ranks - 0.5) / effective, 0, 1), method="hazen")


@dataclass(frozen=True)
class ErrorModel:
    shape: Shape
    difficulty: Difficulty | None = None  # None for a forecast, whose recent errors give its spread
    slopes: Array | None = None  # of the trend, if there is one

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
    ) -> tuple["ErrorModel", Array]:
        """The interval, and each row's half-width as if it were new. A row that was not scored has NaN."""
        tested, kept, visible = _calibration_rows(Z, out_of_fold, ordered, groups)
        Z, predictions, errors = Z[tested], out_of_fold[tested], np.abs(y - out_of_fold)[tested]
        u = _trend_units(Z, Z[kept].mean(axis=0), spreads(Z[kept]))
        own_slopes = _slopes(u[kept], errors[kept], visible)
        (slopes,) = _slopes(u[kept], errors[kept], np.ones((1, len(kept)), bool))
        # The difficulty follows only what the trend leaves, or a steep one would count twice.
        difficulty = Difficulty.fit(Z[kept], predictions[kept], (errors / np.exp(u @ slopes))[kept])
        seen = np.where(visible, errors[kept] / np.exp(own_slopes @ u[kept].T), np.nan)
        scale = np.exp(np.vecdot(u, own_slopes)) * in_batches(difficulty, Z, predictions, seen)
        scores = errors / scale
        if ordered:
            # No trend is known for a log's first period, so a steep one makes its scores too large.
            scores = scores[visible.any(axis=1) | (np.abs(slopes).max() < _STEEP_TREND)]
        elif groups is not None:
            scores = _for_a_new_group(scores, groups[tested])
        spread = np.full(len(y), np.nan)
        spread[tested] = scale
        return cls(Shape.of(scores), difficulty, slopes if slopes.any() else None), spread

    def around(self, Z: Array, prediction: Array) -> Distribution:
        return Distribution(prediction, self.spread(Z, prediction), self.shape)

    def spread(self, Z: Array, prediction: Array) -> Array:
        """What a score is multiplied by to give an error in these rows."""
        if not (known := self.difficulty):
            return np.ones(len(Z))
        difficulty = in_batches(known, Z, prediction)
        if self.slopes is None:
            return difficulty
        return difficulty * np.exp((_trend_units(Z, known.centre, known.spread) * self.slopes).sum(axis=1))
