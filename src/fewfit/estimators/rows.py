"""What an estimator's `_fit` is given."""

from dataclasses import dataclass, field, replace

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Splitter, Structure


@dataclass(frozen=True)
class Rows:
    """The rows that a fit may learn from, and the way to split them."""

    X: Array
    y: Array
    splitter: Splitter
    structure: Structure = field(default_factory=Structure)  # of the whole table, in the columns of X
    is_checked: bool = False  # whether the user's table was searched for typos, so these rows are all real
    is_grouped: bool = False  # whether the splitter's blocks are groups that were given

    @property
    def groups(self) -> Indices | None:
        return self.splitter.blocks if self.is_grouped else None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices) -> "Rows":
        return replace(self, X=self.X[rows], y=self.y[rows], splitter=self.splitter.take(rows))

    def sampled(self, most: int, rng: np.random.Generator) -> Indices:
        """Draw at most this many rows, in their order. That bounds a search's cost on long tables."""
        return (
            np.arange(len(self)) if len(self) <= most else np.sort(rng.choice(len(self), most, replace=False))
        )

    def sample(self, most: int, rng: np.random.Generator) -> "Rows":
        return self if len(self) <= most else self.take(self.sampled(most, rng))
