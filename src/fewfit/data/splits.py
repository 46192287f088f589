"""Splits that keep scoring rows from influencing a model. Outer folds and inner searches share them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.patterns import labels

Split = tuple[Indices, Indices]  # training rows, test rows
FEWEST_TRAINING_ROWS = 3  # a line through fewer has no residual


@dataclass(frozen=True)
class Splitter:
    """Splits rows so that no block of related rows is on both sides, and ordered rows test the future."""

    blocks: Indices  # a label for each row, from 0 up
    ordered: bool = False

    @classmethod
    def of(cls, X: Array, groups: ArrayLike | None = None, ordered: bool = False) -> "Splitter":
        """Groups are the blocks. Without any, rows with identical inputs are, unless time sets them apart.

        Units may share their settings, as specimens do that are all measured on the same days.
        """
        if groups is not None:
            codes = np.unique(np.asarray(groups, str), axis=0, return_inverse=True)[1]
            return cls(labels(codes.ravel()), ordered)
        return cls(np.arange(len(X)) if ordered else labels(X), ordered)

    @property
    def n_blocks(self) -> int:
        return int(self.blocks.max()) + 1

    def take(self, rows: Indices) -> "Splitter":
        return Splitter(labels(self.blocks[rows]), self.ordered)

    def folds(self, count: int, rng: np.random.Generator, rare: Flags | None = None) -> list[Split]:
        """Make up to `count` splits: fewer when blocks are few, and none when there is only one.

        Ordered rows keep their first third for training only, and the rest is tested period by period.
        Otherwise the blocks that have `rare` rows are dealt out first, so that every fold gets its share.
        """
        if self.ordered:
            return self._forward(np.linspace(1 / 3, 1, count + 1))
        count = min(count, self.n_blocks)
        sizes = np.bincount(self.blocks)
        shuffled = rng.permutation(self.n_blocks)
        filled = np.zeros(count)
        fold_of = np.empty(self.n_blocks, dtype=np.intp)
        is_usual = np.bincount(self.blocks, rare) == 0
        for block in shuffled[np.lexsort((-sizes[shuffled], is_usual[shuffled]))]:
            fold_of[block] = filled.argmin()
            filled[fold_of[block]] += sizes[block]
        tested = [fold_of[self.blocks] == fold for fold in range(count)]
        return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested if not test.all()]

    @classmethod
    def forward(cls, rows: int, count: int, ahead: int = 0) -> list[Split]:
        """Split a series. A row's target lies `ahead` of it, so the last rows before a test do not train."""
        folds = cls(np.arange(rows), ordered=True)._forward(np.linspace(1 / 3, 1, count + 1))
        purged = ((train[: max(0, len(train) + 1 - max(ahead, 1))], test) for train, test in folds)
        return [(train, test) for train, test in purged if len(train) >= FEWEST_TRAINING_ROWS]

    def holdout(self, share: float, rng: np.random.Generator) -> Split | None:
        """Set aside about this share of the rows, the last ones if ordered. None if they cannot be split."""
        if self.ordered:
            return next(iter(self._forward(np.array([1 - share, 1]))), None)
        if self.n_blocks < 2:
            return None
        shuffled = rng.permutation(self.n_blocks)
        taken = np.cumsum(np.bincount(self.blocks)[shuffled])[:-1]
        test = np.isin(self.blocks, shuffled[: np.abs(taken - share * len(self.blocks)).argmin() + 1])
        return np.flatnonzero(~test), np.flatnonzero(test)

    def _forward(self, shares: Array) -> list[Split]:
        """Test each period between two shares, and train on the earlier rows of other blocks."""
        rows = np.arange(len(self.blocks))
        _, starts, places = np.unique(self.blocks, return_index=True, return_inverse=True)
        first_rows, starts = starts[places], np.sort(starts[starts > 0])
        if not len(starts):
            return []
        cuts = {starts[np.abs(starts - share * len(rows)).argmin()] for share in shares[:-1]}
        splits = []
        for start, stop in pairwise([*sorted(cuts), len(rows)]):
            # A block that began earlier is already known to the model, so its later rows are not tested.
            test = rows[start:stop][first_rows[start:stop] >= start]
            splits.append((rows[:start], test))
        return splits
