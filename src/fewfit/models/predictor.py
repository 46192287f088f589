"""One fitted network, with the interval and the range flag that come with each of its predictions."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags
from fewfit.data import Dataset, Encoder
from fewfit.data.structure import UNBOUNDED, Bounds
from fewfit.messages import Message
from fewfit.models.network import Network
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.models.uncertainty.region import Region
from fewfit.models.uncertainty.shape import LEVEL


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each input in the training rows, as `Schema.values` gives it: a category is its index."""

    low: Array
    high: Array
    typical: Array  # a median that really occurred, or the commonest category
    complete: Flags  # seldom or never missing

    @classmethod
    def of(cls, dataset: Dataset) -> "Ranges":
        figures = []
        for column, values in zip(dataset.schema.inputs, dataset.X.T, strict=True):
            known = np.sort(values[~np.isnan(values)])
            known = known if len(known) else np.zeros(1)
            typical = np.bincount(known.astype(int)).argmax() if column.categories else known[len(known) // 2]
            figures.append((known[0], known[-1], typical))
        low, high, middle = np.array(figures).T.copy()
        return cls(low, high, middle, dataset.seldom_missing)


class Prediction(NamedTuple):
    prediction: Array
    lower: Array
    upper: Array
    in_range: Flags

    @classmethod
    def of(cls, distribution: Distribution, in_range: Flags, level: float = LEVEL) -> "Prediction":
        lower, upper = distribution.interval(level)
        return cls(distribution.prediction, lower, upper, in_range)


@dataclass(frozen=True, eq=False)
class Predictor:
    encoder: Encoder
    network: Network
    errors: ErrorModel
    region: Region
    ranges: Ranges
    rmse: float  # cross-validated, in the target's units
    swings: Array | None = None  # for each input: how far its true value could move an imputed prediction
    bounds: Bounds = UNBOUNDED
    # The errors' autocorrelation: the RMS of the mean of 1, 2, 4… consecutive errors, divided by the RMSE.
    block_mean_errors: Array | None = None

    def __post_init__(self) -> None:
        # Parts that do not fit together, as in a damaged file, fail here and not on the user's rows.
        if not np.isfinite(self.point(typical := self.ranges.typical[None])).all():
            raise ValueError("the model predicts no finite number")
        self.predict(typical)

    def point(self, X: Array) -> Array:
        """The prediction alone, from rows as `Schema.values` gives them."""
        return self.errors.scale.admitted(self.network.predict(self.encoder.transform(X))).clip(*self.bounds)

    def predict(self, X: Array, level: float = LEVEL) -> Prediction:
        return Prediction.of(self.distribution(X), self.in_range(X), level)

    def distribution(self, X: Array) -> Distribution:
        """Each input that is missing or unseen widens it by its swing. An undefined formula predicts NaN."""
        Z = self.encoder.transform(X)
        found = self.errors.around(Z, self.point(X)).within(self.bounds)
        found = found.moved(np.where(self.network.is_defined(Z), found.prediction, np.nan))
        return replace(found, swing=self.swing(X))

    def is_defined(self, X: Array) -> Flags:
        """Flag the rows that have a prediction. For the others, `point` gives only a stand-in."""
        if not self.network.formula:
            return np.ones(len(X), bool)
        return self.network.is_defined(self.encoder.transform(X))

    def swing(self, X: Array) -> Array | float:
        if self.swings is None:
            return 0.0
        return np.sqrt(((self.unseen(X) | np.isnan(X)) * self.swings**2).sum(axis=1))

    def in_range(self, X: Array) -> Flags:
        """Flag the rows in the region that have no unseen category, and lack no usual input."""
        guessed = (self.unseen(X) | (np.isnan(X) & self.ranges.complete)).any(axis=1)
        Z = self.encoder.transform(X)
        return self.region.contains(Z) & self.network.is_defined(Z) & ~guessed

    def axial_runs(self) -> Array:
        """Runs that tell which factor causes a curvature: each at either end, with the rest centred."""
        if not (diagonals := self.region.diagonals):
            return np.empty((0, len(self.ranges.typical)))
        factors, centre = self.encoder.source[diagonals.columns], self.ranges.typical.copy()
        centre[factors] = diagonals.middles
        is_moved = factors[:, None] == np.arange(len(centre))
        return np.vstack([np.where(is_moved, ends, centre) for ends in (self.ranges.high, self.ranges.low)])

    def unseen(self, X: Array) -> Flags:
        return (X < 0) & (self.encoder.category_counts > 0)


def out_of_range(predicted: pd.DataFrame) -> Message | None:
    if not (count := int((~predicted["in_range"]).sum())):
        return None
    return Message(
        "Rows out of the training data's range: {count} of {total}. Their predictions are guesses.",
        count=count,
        total=len(predicted),
    )
