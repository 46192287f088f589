"""The tables and folds that the accuracy benchmarks share."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

FOLDS = 5
LARGE = 2000  # a table with more rows than this is cut to its first 1,000


def load(folder: Path, rows: int | None = None) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each numeric CSV in the folder, target last. With `rows`, a seeded subsample of each longer table."""
    for path in sorted(folder.glob("*.csv")):
        values = pd.read_csv(path).to_numpy(dtype=float)
        if len(values) > LARGE:
            values = values[:1000]
        if rows and rows < len(values):
            values = values[np.random.default_rng(1).permutation(len(values))[:rows]]
        yield path.stem, values[:, :-1], values[:, -1]


def fold_of_each_row(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count) % FOLDS


def geometric_mean(values) -> float:
    return float(np.exp(np.mean(np.log(values))))
