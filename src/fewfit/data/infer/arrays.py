"""The part of a structure that the numbers alone show. Tables and estimators on bare arrays both use it."""

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.infer.bounds import natural_bounds
from fewfit.data.infer.design import design_kind, find_mixture, suggests_log_scale
from fewfit.data.patterns import binary_columns
from fewfit.data.structure import Structure

Categories = tuple[tuple[int, ...], ...]


def infer_structure(
    X: Array, Y: Array, ordered: bool, categories: Categories | None = None, blocks: tuple[int, ...] = ()
) -> Structure:
    """Infer it. The `categories`, which include the `blocks`, are by default the columns of 0 and 1."""
    categories = _flag_sets(X) if categories is None else categories
    is_number = ~np.isin(np.arange(X.shape[1]), [at for columns in categories for at in columns])
    numbers = np.where(is_number, X, np.nan)
    factors = (list(columns) for columns in categories if columns[0] not in blocks)
    codes = (X[:, columns] @ np.arange(1, len(columns) + 1) for columns in factors)
    mixture = find_mixture(numbers)
    return Structure(
        categories=categories,
        blocks=blocks,
        ordered=ordered,
        design="none" if ordered else design_kind(np.column_stack([X[:, is_number], *codes]), bool(mixture)),
        mixture=mixture,
        log_scales=tuple(at for at, x in enumerate(numbers.T) if suggests_log_scale(x)),
        bounds=tuple(natural_bounds(y[~np.isnan(y)]) for y in Y.T),
    )


def _flag_sets(X: Array) -> Categories:
    """The columns of 0 and 1, grouped where neighbours are never 1 together, as in one-hot encoding."""
    runs: list[list[int]] = []
    for at in np.flatnonzero(binary_columns(X)).tolist():
        if runs and runs[-1][-1] == at - 1 and (X[:, runs[-1][0] : at + 1].sum(axis=1) <= 1).all():
            runs[-1].append(at)
        else:
            runs.append([at])
    return tuple(map(tuple, runs))
