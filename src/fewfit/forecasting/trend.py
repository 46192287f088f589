"""Tells which columns trend over time. Their later values will leave the range of the training rows."""

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit.data.patterns import correlations

_TREND_CORRELATION = 0.7  # with time. Tuned: benchmarks/logs.py --constants varies it.


def is_trending(X: Array) -> Flags:
    """Test each column. The rows are in the order of time."""
    return np.abs(correlations(X, np.arange(len(X), dtype=float))) > _TREND_CORRELATION
