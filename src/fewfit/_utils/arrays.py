"""The kinds of array that every layer passes around."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


def evenly(count: int, most: int) -> Indices:
    """Pick up to `most` evenly spaced positions among `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def consecutive_runs(numbers: Indices) -> list[Indices]:
    """Split ascending whole numbers wherever one is skipped."""
    return np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)


def finite_rows(values: Array, most: int) -> Indices:
    """Pick up to so many positions, evenly from those whose value is finite."""
    rows = np.flatnonzero(np.isfinite(values))
    return rows[evenly(len(rows), most)]
