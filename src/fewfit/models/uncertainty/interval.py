"""Conformal prediction intervals from out-of-fold errors.

    bounds = prediction ± multiplier(level) · difficulty(z, prediction) · exp(slopes · clip(u, ±TREND_REACH))

u is z in the difficulty's own units. The last factor is the trend, for noise that grows along an input.
A tested row's score is its error over its difficulty and trend, both of which leave that row out. The
multiplier is a quantile of the scores.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array, Flags, Indices, evenly
from fewfit._utils.threads import in_batches
from fewfit.data import Splitter
from fewfit.messages import InputError, Message
from fewfit.models.uncertainty.geometry import spreads

LEVEL = 0.9  # of every interval, unless the user asks for another
PRIOR_ROWS = 3.0  # a local mean error starts from this many rows of the overall mean
LOCAL_POWER = 0.5
NOVELTY_POWER = 0.35
FARTHEST = 1e6  # in spreads; keeps squared distances finite

TREND_REACH = 2.0  # spreads, beyond which the trend stops growing
_STEEP_TREND = 0.3
_CHANCE_LEVELS = (0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)  # between these, a chance is interpolated
_TAIL_POWER = 5.0
_MAX_SCORES = 4000
_MAX_ANCHORS = 1000
_MAX_AXES = 16
_PERIODS = 5


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError("The level must lie between 0 and 1, such as 0.9, not {level}.", level=level)


@dataclass(frozen=True)
class Difficulty:
    """How large errors are at a row, relative to elsewhere. With the row's distances to the anchors

        d = ‖clip((z − centre) / spread, ±FARTHEST)·axes − anchor‖,  p = (prediction − its prediction) / width
        local(k) = (Σ k·error + PRIOR_ROWS) / (Σ k + PRIOR_ROWS)

    it is (local(exp(−d²/2)) · local(exp(−p²/2)))^LOCAL_POWER · (1 + min d / spacing)^NOVELTY_POWER.
    """

    centre: Array
    spread: Array
    axes: Array  # inputs × directions
    anchors: Array  # tested rows × directions
    predictions: Array  # one for each anchor
    errors: Array  # one for each anchor, over their mean
    width: float
    spacing: float  # the usual distance between neighbouring anchors

    @classmethod
    def fit(cls, Z: Array, predictions: Array, errors: Array) -> "Difficulty":
        centre, spread = Z.mean(axis=0), spreads(Z)
        u = (Z - centre) / spread
        narrowing = (len(Z) / 60) ** -0.2  # the usual rate for a kernel's width
        axes = _axes(u, predictions, _MAX_AXES) / (0.5 * narrowing)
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
            width=0.6 * narrowing * float(predictions.std()) or 1.0,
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


def _axes(u: Array, predictions: Array, count: int) -> Array:
    """The rows' main directions, with a total variance of 1. Inputs that move the prediction count more."""
    products = u.T @ u / len(u)
    slopes = np.abs(np.linalg.solve(products + 0.1 * np.eye(len(products)), u.T @ predictions))
    weights = np.sqrt(slopes / (slopes.max() or 1.0) + 0.1)
    variances, directions = np.linalg.eigh(products * np.outer(weights, weights))
    return weights[:, None] * directions[:, -count:] / (np.sqrt(variances[-count:].sum()) or 1.0)


def _trend_units(Z: Array, centre: Array, spread: Array) -> Array:
    return np.clip((Z - centre) / spread, -TREND_REACH, TREND_REACH)


def _slopes(u: Array, errors: Array, visible: Flags) -> Array:
    """Rows × inputs: how the errors' logarithm grows, judged from the anchors that each row may see.

    Only the input with the strongest trend has a slope, which is shrunk by what chance would give the
    strongest of so many. Roots of the errors are regressed, so that a few large ones do not decide it.
    """
    count, roots, tiny = visible.sum(axis=1, keepdims=True), np.sqrt(errors)[:, None], 1e-300
    shares = visible / np.maximum(count, 1)
    root, centre = shares @ roots, shares @ u
    variance, covariance = np.maximum(shares @ u**2 - centre**2, 0.1), shares @ (u * roots) - centre * root
    scatter = np.maximum(shares @ roots**2 - root**2, 1e-3 * root**2 + tiny)
    chance, t_squared = 1 + np.log(u.shape[1]), count * covariance**2 / variance / scatter
    kept = 1 - chance / np.maximum(t_squared, chance)
    strongest = np.arange(u.shape[1]) == t_squared.argmax(axis=1, keepdims=True)
    return np.clip(2 * covariance / variance / (root + tiny) * kept * strongest, -1, 1)


def _calibration_rows(
    Z: Array, out_of_fold: Array, ordered: bool, groups: Indices | None
) -> tuple[Indices, Indices, Flags]:
    """The rows that are scored, those of them that are anchors, and which anchors each row may see."""
    tested = np.flatnonzero(np.isfinite(out_of_fold))
    tested = tested[evenly(len(tested), _MAX_SCORES)]
    kept = evenly(len(tested), _MAX_ANCHORS)
    # A row's repeats, its group and its neighbours in time share its error, so they are left out too.
    blocks = Splitter.of(Z[tested], None if groups is None else groups[tested], ordered).blocks
    visible = blocks[:, None] != blocks[kept]
    if ordered:
        periods = np.arange(len(tested)) * _PERIODS // len(tested)
        visible &= periods[:, None] > periods[kept]
    return tested, kept, visible


def _for_a_new_group(scores: Array, groups: Indices) -> Array:
    """Rows of a group err together, so they vouch for as much as fewer independent ones: Kish's number.

    Each score becomes the one that has its rank among that many, which moves the largest outward.
    """
    count, centred = len(scores), scores - scores.mean()
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], centred)
    worth = np.clip(count * (centred @ centred) / (sums @ sums or 1.0), len(sums), count)
    ranks = np.arange(1, count + 1) / (count + 1) * (worth + 1)
    return np.quantile(scores, np.clip((ranks - 0.5) / worth, 0, 1), method="hazen")


@dataclass(frozen=True)
class Interval:
    difficulty: Difficulty | None  # None for a forecast, whose recent errors give its scale
    scores: Array  # ascending
    slopes: Array | None = None  # of the trend, if there is one

    @classmethod
    def fit(
        cls, Z: Array, y: Array, out_of_fold: Array, ordered: bool = False, groups: Indices | None = None
    ) -> "Interval":
        """Calibrate on the rows that have an out-of-fold prediction; the others hold NaN."""
        return cls.calibrated(Z, y, out_of_fold, ordered, groups)[0]

    @classmethod
    def of_errors(cls, errors: Array) -> "Interval":
        """Equally wide for every row. Those that were not tested hold NaN."""
        scores = np.sort(np.abs(errors[np.isfinite(errors)]))
        return cls(None, scores[evenly(len(scores), _MAX_SCORES)])

    @classmethod
    def calibrated(
        cls,
        Z: Array,
        y: Array,
        out_of_fold: Array,
        ordered: bool,
        groups: Indices | None,
    ) -> tuple["Interval", Array]:
        """Also each row's half-width as if it were a new row, or NaN if it was not calibrated on."""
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
            # A log's first rows had no trend to go by, so their scores would overstate those of new rows.
            scores = scores[visible.any(axis=1) | (np.abs(slopes).max() < _STEEP_TREND)]
        elif groups is not None:
            scores = _for_a_new_group(scores, groups[tested])
        scores = np.sort(scores)[evenly(len(scores), _MAX_SCORES)]
        interval = cls(difficulty, scores, slopes if slopes.any() else None)
        half_widths = np.full(len(y), np.nan)
        half_widths[tested] = interval.multiplier(LEVEL) * scale
        return interval, half_widths

    @property
    def max_level(self) -> float:
        """The highest level that the tested rows can vouch for."""
        return len(self.scores) / (len(self.scores) + 1)

    def shortfall(self, level: float) -> Message | None:
        """What to tell the user when there are too few rows for this level."""
        if level <= self.max_level:
            return None
        return Message(
            "Too few rows for a {level:g}% interval: it needs {needed} tested rows and this model has "
            "{rows}. The interval shown is the widest they support, and covers about {reached:g}%.",
            level=100 * level,
            needed=int(np.ceil(level / (1 - level) - 1e-9)),
            rows=len(self.scores),
            reached=np.floor(1000 * self.max_level) / 10,
        )

    def multiplier(self, level: float) -> float:
        """The score of rank level·(n + 1), interpolated. A new row's score is smaller with that chance."""
        check_level(level)
        return float(np.quantile(self.scores, level, method="weibull"))

    def chance_under(self, score: Array) -> Array:
        """That an error, with its sign and over its `scale`, is under this. It agrees with `multiplier`."""
        levels = np.unique(np.minimum(_CHANCE_LEVELS, self.max_level))
        sizes = np.quantile(self.scores, levels, method="weibull") + 1e-300
        beyond = (1 - levels[-1]) * (sizes[-1] / np.maximum(np.abs(score), sizes[-1])) ** _TAIL_POWER
        outside = np.where(
            np.abs(score) > sizes[-1], beyond, 1 - np.interp(np.abs(score), [0, *sizes], [0, *levels])
        )
        return np.where(score < 0, outside / 2, 1 - outside / 2)

    def bounds(self, Z: Array, prediction: Array, level: float) -> tuple[Array, Array]:
        """Lower and upper bounds. Past `max_level` they widen no further: show `shortfall` with them."""
        half = self.multiplier(level) * self.scale(Z, prediction)
        return prediction - half, prediction + half

    def scale(self, Z: Array, prediction: Array) -> Array:
        """What a score is multiplied by to give an error in these rows."""
        if not (known := self.difficulty):
            return np.ones(len(Z))
        trend = (
            0
            if self.slopes is None
            else (_trend_units(Z, known.centre, known.spread) * self.slopes).sum(axis=1)
        )
        return in_batches(known, Z, prediction) * np.exp(trend)
