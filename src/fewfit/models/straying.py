"""Points within the tolerances: a few that the model predicts, and many whose predictions follow from those.

Where the tolerances outweigh the noise, a chance is nearly a count of points, and 64 would miss it by up to
0.1. So a polynomial carries their predictions to many more. That fails across a cliff, as its residuals show.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.models.uncertainty.distribution import Distribution

# These trade time for precision.
_FEW, _MANY = 64, 1024
_UNEXPLAINED = 0.02  # a choice: the share of the variance at which the polynomial is half trusted


@dataclass(frozen=True, eq=False)
class Straying:
    """Points are rows of offsets from −1 to 1, with one for each input that strays."""

    few: Array
    many: Array
    residuals: Array  # few × few: from values at the few to what the polynomial leaves of them
    carried: Array  # many × few: from those values to the polynomial, plus one of the residuals in turn

    @classmethod
    def of(cls, inputs: int) -> "Straying":
        few, many = _sobol_points(inputs, _FEW), _sobol_points(inputs, _MANY)
        terms = _terms(few)
        fit = np.linalg.pinv(terms)
        residuals = np.eye(_FEW) - terms @ fit
        return cls(few, many, residuals, _terms(many) @ fit + np.tile(residuals, (_MANY // _FEW, 1)))

    def carry(self, found: Distribution) -> tuple[Distribution, Array]:
        """Take few × rows of predictions, flattened, to many × rows. Give each row's trust in those, too."""
        values = found.scale.apply(found.prediction).reshape(_FEW, -1)
        is_defined = np.isfinite(values).all(axis=0)
        values = np.where(is_defined, values, 0)
        moves = values - (level := values.mean(axis=0))
        unexplained = (self.residuals @ moves).var(axis=0) / (moves.var(axis=0) + 1e-300)
        repeated = found[np.tile(np.arange(values.size), _MANY // _FEW)]
        prediction = found.scale.restore(level + self.carried @ moves).ravel().clip(*found.bounds)
        can_fit = len(self.few.T) < _FEW // 2  # with more inputs, the residuals would show too little
        trust = can_fit * is_defined / (1 + (unexplained / _UNEXPLAINED) ** 2)
        return replace(repeated, prediction=prediction), trust


def _sobol_points(inputs: int, count: int) -> Array:
    """Each point is moved to the middle of its own slice."""
    from scipy.stats import qmc  # slow to import, and a plain prediction does not need it

    return (2 * np.floor(count * qmc.Sobol(inputs, rng=0).random(count)) + 1) / count - 1


def _terms(points: Array) -> Array:
    """Give a line's terms, then the squares and the products, as far as there are two points for each."""
    terms = [np.ones(len(points)), *points.T]
    for more in (list(points.T**2), [a * b for a, b in combinations(points.T[: _FEW // 4], 2)]):
        if len(terms) + len(more) > _FEW // 2:
            break
        terms += more
    return np.column_stack(terms)
