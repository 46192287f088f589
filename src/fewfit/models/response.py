"""What a model holds for each quantity that it predicts."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.patterns import fingerprints
from fewfit.models.predictor import Predictor
from fewfit.models.verdict import Verdict

_MAX_OBSERVED_ROWS = 2000
_MAX_OBSERVED_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Observed:
    """The user's rows that were trusted. Of a long table: the highest, the lowest and an even sample."""

    X: Array
    y: Array
    rows: Indices  # their numbers in the user's file; negative for those of a test table
    errors: Array | None = None  # actual less predicted, by a fit that did not see the row; else NaN
    learned: Array | None = None  # the fingerprints of all rows, if these are only a sample

    def sampled(self) -> "Observed":
        most = min(_MAX_OBSERVED_ROWS, max(100, _MAX_OBSERVED_CELLS // self.X.shape[1]))
        kept, learned = np.argsort(self.y, kind="stable"), None
        if len(kept) > most:
            learned = fingerprints(np.c_[self.X, self.y])
            ends = most // 20
            middle = np.linspace(ends, len(kept) - ends - 1, most - 2 * ends).astype(int)
            kept = np.concatenate([kept[:ends], kept[middle], kept[-ends:]])
        kept = np.sort(kept)
        errors = None if self.errors is None else self.errors[kept]
        return Observed(self.X[kept], self.y[kept], self.rows[kept], errors, learned)


@dataclass(frozen=True, eq=False)
class Response:
    predictor: Predictor
    observed: Observed
    verdict: Verdict
