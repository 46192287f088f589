"""What a model holds for each quantity that it predicts."""

from dataclasses import dataclass, replace

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.patterns import fingerprints
from fewfit.models.predictor import Predictor
from fewfit.models.shapley import shapley
from fewfit.models.uncertainty import noise
from fewfit.models.verdict import Verdict

# These bound the size of a model file. A wide table still keeps the fewest rows.
_MAX_OBSERVED_ROWS, _MIN_OBSERVED_ROWS = 2000, 100
_MAX_OBSERVED_CELLS = 200_000
_EXTREME_SHARE = 0.05  # a choice: of the sample, at each end, so that the best observed row is in it

# Tuned: benchmarks/calibration.py --constants varies these two.
# Leaving a standard out doubles a gap, and an interpolation's error grows with the gap's square.
_GAP_FACTOR = 4.0
_MOST_PARAMETERS = 0.6  # for each row, so that some degrees of freedom are left for the noise


@dataclass(frozen=True, eq=False)
class Observed:
    """The training rows, less any mistyped. Of a long table: the highest, the lowest and an even sample."""

    X: Array
    y: Array
    rows: Indices  # their numbers in the user's file; negative for those of a test table
    errors: Array | None = None  # actual less predicted, out of fold; NaN for a row that was not tested
    learned: Array | None = None  # the fingerprints of all rows, if some were dropped
    sides: Indices | None = None  # 1 or −1 where y is only a limit, if any is

    @property
    def fingerprints(self) -> Array:
        """The fingerprints of all training rows."""
        return fingerprints(np.c_[self.X, self.y]) if self.learned is None else self.learned

    def includes(self, X: Array, y: Array) -> Flags:
        """Tell which of these rows were in the training table."""
        return np.isin(fingerprints(np.c_[X, y]), self.fingerprints)

    def without(self, left_out: Indices) -> "Observed":
        """These rows are dropped, but `includes` still knows them."""
        if not len(left_out):
            return self
        kept = np.delete(np.arange(len(self.y)), left_out)
        errors = None if self.errors is None else self.errors[kept]
        sides = None if self.sides is None else self.sides[kept]
        return Observed(self.X[kept], self.y[kept], self.rows[kept], errors, self.fingerprints, sides)

    def knowing(self, X: Array, y: Array) -> "Observed":
        """These rows of the training table were never used, but `includes` knows them."""
        return replace(self, learned=np.r_[self.fingerprints, fingerprints(np.c_[X, y])]) if len(y) else self

    def sampled(self) -> "Observed":
        most = min(_MAX_OBSERVED_ROWS, max(_MIN_OBSERVED_ROWS, _MAX_OBSERVED_CELLS // self.X.shape[1]))
        if len(self.y) <= most:
            return self
        order, ends = np.argsort(self.y, kind="stable"), int(_EXTREME_SHARE * most)
        middle = np.linspace(ends, len(order) - ends - 1, most - 2 * ends).astype(int)
        return self.without(np.delete(order[ends:-ends], middle - ends))


@dataclass(frozen=True)
class BandTuning:
    """The constants of a `CalibrationBand`. The defaults are those of a file of 0.3.0."""

    proportional: tuple[float, ...] = (0, 0.3, 0.6, 0.8, 0.9, 0.97, 0.99, 0.997)
    gap_factor: float = 4.0
    most_parameters: float = 0.6

    @classmethod
    def current(cls) -> "BandTuning":
        return cls(noise.PROPORTIONAL, _GAP_FACTOR, _MOST_PARAMETERS)


@dataclass(frozen=True, eq=False)
class Response:
    predictor: Predictor
    observed: Observed
    verdict: Verdict
    band: BandTuning = BandTuning()

    def contributions(self, X: Array) -> tuple[Array, float]:
        """Give rows × inputs, and the baseline. A row that has no prediction has no contributions."""
        found, baseline = shapley(self.predictor.point, X, self.observed.X)
        return np.where(self.predictor.is_defined(X)[:, None], found, np.nan), baseline
