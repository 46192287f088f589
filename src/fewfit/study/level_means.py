"""The range analysis of an orthogonal array: each factor's means by level, and its share of the variation."""

from dataclasses import dataclass

import numpy as np

from fewfit.data import Dataset
from fewfit.data.infer.design import completed_array
from fewfit.data.patterns import within


@dataclass(frozen=True)
class LevelMeans:
    name: str
    levels: list[float | str]
    means: list[float]
    range: float
    share: float  # of the total sum of squares
    has_lost_run: bool


def level_means(data: Dataset) -> tuple[LevelMeans, ...]:
    """Analyse an orthogonal array, and no other table. A lost run gets what the main effects predict."""
    X = completed_array(data.X) if data.is_designed and not data.limit_sides.any() else None
    if X is None:
        return ()
    levels, codes = zip(*(np.unique(x, return_inverse=True) for x in X.T), strict=True)
    y = data.y
    if len(X) > len(y):
        flags = np.hstack([np.eye(len(own))[each] for own, each in zip(levels, codes, strict=True)])
        weights, _, rank, _ = np.linalg.lstsq(flags[:-1], y)
        if rank < np.linalg.matrix_rank(flags):
            return ()
        y = np.append(y, flags[-1] @ weights)
    found = []
    for column, own, each in zip(data.schema.inputs, levels, codes, strict=True):
        names = [column.categories[int(code)] for code in own] if column.categories else own.tolist()
        means, share = np.bincount(each, y) / np.bincount(each), 1 - within(y, each).var() / y.var()
        found.append(
            LevelMeans(
                column.name,
                list(names),
                means.tolist(),
                float(np.ptp(means)),
                float(share),
                len(y) > len(data.y),
            )
        )
    return tuple(found)
