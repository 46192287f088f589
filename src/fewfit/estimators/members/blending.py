"""What `AutoRegressor` learns from its members' out-of-fold errors, which are always rows × members."""

import numpy as np
from scipy.optimize import nnls

from fewfit._utils.arrays import Array
from fewfit.estimators.rows import Rows

# Tuned: benchmarks/corpus.py --constants varies these.
_SHRINKAGE = 40.0  # rows at which the weights follow the data as much as the members' own errors
_DOWNWEIGHT_ABOVE = 1.5  # times the median row's error
_LEAST_WEIGHT = 0.02  # a member with less is dropped, which keeps the model small

# Tuned: benchmarks/few_rows.py --constants varies these.
_FEW_SETTINGS = 20
_LINE_CREDIT = 8.0  # settings, at which a line may have twice the blend's squared error
_UNEXPLAINED = 0.05  # at most, of the target's variance, by a line that fits


def blend_weights(errors: Array, alike: int = 1) -> Array:
    """Return non-negative weights that sum to 1 and keep the blend's error low.

    They minimise ‖errors·w‖² / best² + (shrinkage / rows)·Σ w²·(own / best)⁴, where `own` is a member's error
    alone. With few rows the second term rules, and spreads the weight over the members that did well. Rows
    that every member missed badly count for less, so that one outlier does not choose the blend. In a log,
    errors are `alike` over some rows, which then count as one.
    """
    row_error = np.abs(errors).mean(axis=1, keepdims=True)
    limit = _DOWNWEIGHT_ABOVE * np.median(row_error)
    if limit > 0:
        errors = errors * np.sqrt(limit / np.maximum(row_error, limit))
    own = np.linalg.norm(errors, axis=0)
    if not own.all():
        return np.eye(len(own))[np.flatnonzero(own == 0)[-1]]
    shrinkage = np.diag((own / own.min()) ** 2 * np.sqrt(_SHRINKAGE * alike / len(errors)))
    # Asking for a sum near 1 gives the constrained answer's proportions exactly.
    system = np.vstack([errors / own.min(), shrinkage, np.ones(len(own))])
    weights = nnls(system, np.append(np.zeros(len(system) - 1), 1))[0]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()


def line_suffices(line: Array, blend: Array, rows: Rows) -> bool:
    """Say whether the settings are few, the line fits, and the blend's errors are not clearly smaller.

    Members that agree on a few rows part ways beyond them. And the blend's error is too hopeful, since its
    weights and its members' widths were chosen on those same rows.
    """
    settings = rows.splitter.n_blocks
    limit = min(np.mean(blend**2) * (1 + _LINE_CREDIT / settings), _UNEXPLAINED * rows.y.var())
    return bool(settings <= _FEW_SETTINGS and np.mean(line**2) < limit)
