"""The normal copula that joins errors: of several responses, or of a forecast's steps."""

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array

FEWEST_ROWS = 10  # from which a correlation is measured


def copula_correlation(errors: Array) -> Array:
    """Of rows × columns, from Spearman's ρ as 2·sin(πρ / 6). Where too few rows show it, it is 0."""
    ranks = pd.DataFrame(errors).corr("spearman", min_periods=FEWEST_ROWS).fillna(0).to_numpy()
    return np.where(np.eye(len(ranks)), 1, 2 * np.sin(np.pi * ranks / 6))
