"""Scores out-of-fold predictions: which rows count, on what scale, and against what variation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit.data import Dataset, Split
from fewfit.models.uncertainty.scale import Scale
from fewfit.runtime import Stage
from fewfit.study.chance_scores import ChanceScores, residuals
from fewfit.study.plan import Features
from fewfit.study.scores import Scores, as_scored, variation

AnyScores = Scores | ChanceScores


class Scored(NamedTuple):
    scores: AnyScores
    log_scores: Scores | None  # of the logarithms, if that is the scale
    errors: Array  # actual less predicted, on the scale; NaN for rows that are not scored
    outputs: Array  # the predictions as they were scored: see `as_scored`


class ProblemScorer:
    """Scores every model of one problem alike."""

    def __init__(self, dataset: Dataset, features: Features, kept: Flags, scale: Scale) -> None:
        self._actual, self._features, self._kept, self._scale = dataset.y, features, kept, scale
        data = features.data
        self.variation = variation(dataset, scale)
        # A run that its design cannot do without is not tested, but is part of the variation to be explained.
        self._whole = self.variation[kept if data.ordered else data.scored]
        self._in_units = self._whole if scale.is_plain else scale.restore(self._whole)
        if not scale.is_plain and data.limit_sides.any():
            self._in_units = np.zeros(1)  # the true results' variance is then unknown, and so is R²

    def __call__(self, predicted: Array) -> Scored:
        (data, base, *_), kept, scale = self._features, self._kept, self._scale
        outputs = np.where(kept, as_scored(data, predicted, scale), np.nan)
        if data.is_event:
            return Scored(
                ChanceScores.of(data.take(kept), outputs[kept]), None, residuals(data, outputs), outputs
            )
        actual, on_scale = scale.apply(self._actual), scale.of_tested(base + outputs)
        return Scored(
            Scores.of(self._actual[kept], (base + outputs)[kept], self._in_units),
            None if scale.is_plain else Scores.of(actual[kept], on_scale[kept], self._whole),
            actual - on_scale,
            outputs,
        )


def out_of_fold(splits: Sequence[Split], by_fold: Mapping[Stage, Array], rows: int) -> Array:
    """Give each row its own fold's value, or NaN if no fold tests it."""
    values = np.full(rows, np.nan)
    for fold, (_train, test) in enumerate(splits, 1):
        values[test] = by_fold[fold]
    return values


def score_holdout(unseen: Dataset, predicted: Array, scale: Scale) -> AnyScores:
    if unseen.is_event:
        return ChanceScores.of(unseen, predicted)
    whole = variation(unseen, scale) if scale.is_plain else None
    return Scores.of(unseen.y, as_scored(unseen, predicted, scale), whole)


def score_logarithms(data: Dataset, predicted: Array, scale: Scale) -> Scores | None:
    """Score the rows that have a prediction and a logarithm, if there are any."""
    if not (usable := np.isfinite(predicted) & (data.y > 0)).any():
        return None
    data = data.take(usable)
    scored = scale.of_tested(as_scored(data, predicted[usable], scale))
    return Scores.of(scale.apply(data.y), scored, variation(data, scale))
