"""Turns a schema's values into the finite matrix that estimators take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.schema import Column


@dataclass(frozen=True, eq=False)
class Encoder:
    """One entry for each output column: a number passed through, or the 0/1 flag of one category."""

    source: Indices  # the input that it comes from
    category: Indices  # the category that it flags, or −1 for a number
    fill: Array  # its value when the input is missing or an unseen category

    @classmethod
    def fit(cls, inputs: Sequence[Column], X: Array) -> "Encoder":
        """A missing number becomes the median of these rows, and a missing category the mix among them."""
        outputs, ascending = [], np.sort(np.ascontiguousarray(X.T))  # with NaN at the end
        counts = (~np.isnan(X)).sum(axis=0).tolist()
        for source, (column, count) in enumerate(zip(inputs, counts, strict=True)):
            known = ascending[source, :count]
            if not column.categories:
                median = float(known[(count - 1) // 2] + known[count // 2]) / 2 if count else 0.0
                outputs.append((source, -1, median))
                continue
            first = 1 if len(column.categories) == 2 else 0  # one flag tells two categories apart
            for category in range(first, len(column.categories)):
                outputs.append((source, category, float(np.mean(known == category)) if len(known) else 0.0))
        sources, categories, fills = zip(*outputs, strict=True)
        return cls(np.array(sources, np.intp), np.array(categories, np.intp), np.array(fills))

    @property
    def category_counts(self) -> Indices:
        """The number of each input's categories, which is 0 for a number."""
        counts = np.zeros(self.source.max() + 1, np.intp)
        np.maximum.at(counts, self.source, self.category + 1)
        return counts

    def names(self, inputs: Sequence[Column]) -> list[str]:
        """The names of its outputs. A category's flag is named as solvent[water]."""
        pairs = zip((inputs[source] for source in self.source), self.category, strict=True)
        return [each.name if code < 0 else f"{each.name}[{each.categories[code]}]" for each, code in pairs]

    def transform(self, X: Array) -> Array:
        values, flag = np.asarray(X, float).take(self.source, axis=1), self.category >= 0
        if not flag.any() and not np.isnan(values).any():
            return values
        unknown = np.isnan(values) | (flag & (values < 0))
        encoded = np.where(flag, values == self.category, values)
        return np.ascontiguousarray(np.where(unknown, self.fill, encoded))
