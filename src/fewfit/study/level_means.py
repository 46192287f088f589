"""The range analysis of an orthogonal array: each factor's means by level, its share and its test."""

from dataclasses import dataclass

import numpy as np

from fewfit.data import Dataset, Structure
from fewfit.data.infer.design import completed_array
from fewfit.data.patterns import labels, within
from fewfit.estimators.surface.design import Design
from fewfit.estimators.surface.least_squares import LeastSquares
from fewfit.estimators.surface.significance import Significance


@dataclass(frozen=True)
class LevelMeans:
    name: str
    levels: list[float | str]
    means: list[float]
    range: float
    share: float  # of the total sum of squares
    f: float  # of all its levels together
    p_value: float
    added_runs: int  # in the table, beyond the array's; −1 if one was lost


def level_means(data: Dataset) -> tuple[LevelMeans, ...]:
    """Analyse an orthogonal array, and no other table. A lost run gets what the main effects predict."""
    X = None if data.ordered or data.is_event or data.limit_sides.any() else completed_array(data.X)
    if X is None:
        return ()
    added, data = len(data.y) - len(X), data.take(np.arange(min(len(X), len(data.y))))
    levels, codes = zip(*(np.unique(x, return_inverse=True) for x in X.T), strict=True)
    flags = np.hstack([np.eye(len(own))[each] for own, each in zip(levels, codes, strict=True)])
    columns = np.split(np.arange(flags.shape[1]), np.cumsum(list(map(len, levels)))[:-1])
    structure = Structure(categories=tuple(tuple(each.tolist()) for each in columns))
    groups = None if data.groups is None else labels(data.groups)
    design = Design.of(flags[: len(data.y)], data.y, structure, (), groups)
    tests = Significance(fit := LeastSquares.of(design, design.main_effects))
    if [each.dof for each in fit.effects[1:]] != [len(own) - 1 for own in levels]:
        return ()
    y = np.append(data.y, flags[len(data.y) :] @ np.linalg.lstsq(flags[: len(data.y)], data.y)[0])
    found = []
    for column, own, each, source in zip(data.schema.inputs, levels, codes, tests.sources, strict=True):
        names = [column.categories[int(code)] for code in own] if column.categories else own.tolist()
        means, share = np.bincount(each, y) / np.bincount(each), 1 - within(y, each).var() / y.var()
        test = tests.test(source.contrasts)
        found.append(
            LevelMeans(
                column.name,
                list(names),
                means.tolist(),
                float(np.ptp(means)),
                float(share),
                test.f,
                float(test.p_value),
                added,
            )
        )
    return tuple(found)
