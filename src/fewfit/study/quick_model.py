"""A score in a fraction of a second, to tell whether an answer matters: the best of three plain models."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit.data import Dataset, Encoder
from fewfit.data.patterns import level_counts, standardised
from fewfit.data.splits import FEWEST_TRAINING_ROWS
from fewfit.estimators.extra_trees import ExtraTrees
from fewfit.estimators.ridge import RidgePath
from fewfit.runtime import checkpoint
from fewfit.study.scores import LEAST_GAIN_OVER_MEAN, rms
from fewfit.study.settings import USUAL_FOLDS

# These bound its time.
_MOST_ROWS, _MOST_CELLS, _STRETCHES = 2000, 200_000, 10
_MOST_TREES, _FEWEST_TREES, _TREE_CELLS = 24, 4, 40_000
_MOST_SQUARED = 10  # inputs

_PENALTIES = np.logspace(-4, 3, 15)  # among which leave-one-out errors choose
_NEGLIGIBLE = 0.01  # of the response's deviation


@dataclass(frozen=True)
class QuickScore:
    rmse: float
    deviation: float  # of the tested rows

    @property
    def practical_error(self) -> float:
        """Two errors that are both negligible do not differ to the user."""
        return max(self.rmse, _NEGLIGIBLE * self.deviation, 1e-300)

    @property
    def is_useless(self) -> bool:
        return self.rmse >= (1 - LEAST_GAIN_OVER_MEAN) * self.deviation


def quick_scores(dataset: Dataset) -> list[QuickScore] | None:
    """Score each result on folds of the dataset's own kind. Return None if its rows cannot be split."""
    results = (at for at, each in enumerate(dataset.schema.targets) if not each.is_failure)
    scores = [_score(_sample(dataset.response(at))) for at in results]
    return list(filter(None, scores)) if all(scores) else None


def _sample(data: Dataset) -> Dataset:
    """A few long stretches, in which a row still has its neighbours and its batch."""
    most = int(np.clip(_MOST_CELLS // data.X.shape[1], _MOST_ROWS // 10, _MOST_ROWS))
    if len(data.y) <= most:
        return data
    length = most // _STRETCHES
    return data.take(np.add.outer(evenly(len(data.y) - length + 1, _STRETCHES), np.arange(length)).ravel())


def _score(data: Dataset) -> QuickScore | None:
    folds = data.splitter.folds(USUAL_FOLDS, np.random.default_rng(0))
    if not (
        folds := [(train, test) for train, test in folds if len(train) >= FEWEST_TRAINING_ROWS and len(test)]
    ):
        return None
    Z = standardised(Encoder.fit(data.schema.inputs, data.X).transform(data.X))
    Z = Z[:, np.lexsort(Z[::-1].round(9))]  # so that the trees do not depend on the order of the columns
    # A category only shifts the quadratic, unless there is room for all products.
    factors = np.flatnonzero((level_counts(Z) > 2) | (Z.shape[1] <= _MOST_SQUARED))
    tested = np.concatenate([test for _, test in folds])
    with config_context(skip_parameter_validation=True, assume_finite=True):
        predicted = np.hstack([_predictions(Z, factors, data.y, train, test) for train, test in folds])
    errors = predicted - data.y[tested]
    if data.sides is not None:  # a prediction on the stated side of a limit is right
        errors[errors * data.sides[tested, 0] > 0] = 0
    return QuickScore(min(map(rms, errors)), float(data.y[tested].std()))


def _predictions(Z: Array, factors: Indices, y: Array, train: Indices, test: Indices) -> Array:
    """Models × tested rows: extra trees, a ridge line and, with few factors, a ridge quadratic."""
    checkpoint()
    trees = ExtraTrees(random_state=0, trees=int(np.clip(_TREE_CELLS // Z.size, _FEWEST_TREES, _MOST_TREES)))
    predicted = [trees.fit(Z[train], y[train]).predict(Z[test]), _ridge(Z, y, train, test)]
    if len(factors) <= _MOST_SQUARED:
        first, second = (factors[each] for each in np.triu_indices(len(factors)))
        predicted.append(_ridge(np.c_[Z, Z[:, first] * Z[:, second] / 2], y, train, test))
    return np.array(predicted)


def _ridge(terms: Array, y: Array, train: Indices, test: Indices) -> Array:
    path = RidgePath(terms[train], y[train])
    errors = path.leave_one_out_errors(terms[train], y[train], _PENALTIES)
    weights, biases = path.solve(_PENALTIES)
    best = (errors**2).sum(axis=0).argmin()
    return terms[test] @ weights[:, best] + biases[best]
