"""The runs that a model remembers, with all its responses side by side."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.models.model import Model


@dataclass(frozen=True, eq=False)
class Runs:
    given: Array  # as `Schema.values` gives them
    X: Array  # the same as settings: a missing input takes its typical value
    Y: Array  # rows × responses; NaN where one was not measured
    errors: Array  # out of fold
    rows: Indices
    sides: Indices  # like Y: 1 or −1 where a result is only a limit

    @classmethod
    def of(cls, model: Model) -> "Runs":
        seen = [response.observed for response in model.responses]
        rows, first = np.unique(np.concatenate([each.rows for each in seen]), return_index=True)
        Y, errors = np.full((2, len(rows), len(seen)), np.nan)
        sides = np.zeros(Y.shape, np.intp)
        for at, each in enumerate(seen):
            sides[rows.searchsorted(each.rows), at] = 0 if each.sides is None else each.sides
            Y[rows.searchsorted(each.rows), at] = each.y
            errors[rows.searchsorted(each.rows), at] = np.nan if each.errors is None else each.errors
        given = np.vstack([each.X for each in seen])[first]
        is_label = model.responses[0].predictor.encoder.category_counts > 0
        given = np.where(is_label & (given < 0), np.nan, given)
        X = np.where(np.isnan(given), model.responses[0].predictor.ranges.typical, given)
        return cls(given, X, Y, errors, rows, sides)
