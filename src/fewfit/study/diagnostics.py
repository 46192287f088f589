"""The statistics behind the checks."""

from typing import Any

import numpy as np
from scipy import stats

from fewfit._utils.arrays import Array, Indices

# Errors under this share of the target's deviation are of no practical weight, whatever their pattern.
NEGLIGIBLE = 1e-3

_LEAST_UNIT = 1e-3  # of the surprises, where most rows have no error at all

# A choice: folds whose RMSEs differ by less are not worth acting on, however many rows show it.
_WORST_OVER_TYPICAL, _WORST_OVER_BEST = 2.0, 5.0

# Tuned: benchmarks/checks.py --constants varies these.
_ROWS_PER_DEGREE = 2  # of freedom: real errors have heavy tails, so two rows tell about as much as one
_OUTLIER_DEGREES = 10  # of Student's t. The normal curve would accuse a row in most real tables.


def autocorrelation(errors: Array) -> Array:
    """Correlate the errors from lag 1 to 20, or to a fifth of the rows."""
    if not np.ptp(errors):
        return np.empty(0)
    centred = errors - errors.mean()
    lags = range(1, min(20, len(errors) // 5) + 1)
    return np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred)


def ljung_box(errors: Array) -> dict[str, Any]:
    """Q = n(n + 2)·Σ r² / (n − lag), over up to 10 lags, is χ² if the errors are independent."""
    n, correlations = len(errors), autocorrelation(errors)
    lags = min(10, len(correlations))
    statistic = float(n * (n + 2) * np.sum(correlations[:lags] ** 2 / (n - np.arange(1, lags + 1))))
    return {
        "lags": lags,
        "statistic": statistic,
        "p_value": float(stats.chi2.sf(statistic, lags)) if lags else 1.0,
        "rows": n,
        "noise_band": 1.96 / n**0.5,  # 95% of chance autocorrelations are smaller
        "autocorrelation": correlations.tolist(),
    }


def fold_spread(fold_rmse: Array, y: Array) -> tuple[bool, dict[str, Any]]:
    """Whether the worst fold has twice a typical other's error or five times the best's, beyond chance."""
    *others, worst = sorted(map(float, fold_rmse))
    ratio, spread = worst / np.maximum([np.median(others), others[0]], NEGLIGIBLE * y.std() or 1e-300)
    # F tests at 1%, with Bonferroni's correction for picking the worst fold, and then the best too.
    degrees, level = len(y) / len(fold_rmse) / _ROWS_PER_DEGREE, 0.01 / len(fold_rmse)
    limit = max(_WORST_OVER_TYPICAL, float(np.sqrt(stats.f.isf(level, degrees, degrees * len(others)))))
    spread_limit = max(_WORST_OVER_BEST, float(np.sqrt(stats.f.isf(level / len(others), degrees, degrees))))
    figures = {"best": others[0], "worst": worst, "ratio": float(ratio), "limit": limit}
    return bool(ratio > limit or spread > spread_limit), figures


def outlying_rows(surprises: Array, errors: Array, actual: Array) -> tuple[Indices, float]:
    """Rows that lie far outside their own distribution, the worst first, and the deviations that they exceed.

    A row that has none has a surprise of NaN.
    """
    sizes = np.abs(surprises - np.nanmedian(surprises))
    # Outliers raise the RMS, so the unit is taken again. 75% of normal errors are under 1.15 deviations.
    deviations = np.nan_to_num(sizes * 1.15 / max(float(np.nanpercentile(sizes, 75)), _LEAST_UNIT))
    deviations[np.abs(errors) < 4 * NEGLIGIBLE * actual.std()] = 0
    rows = int(np.isfinite(errors).sum())
    limit = float(stats.t.isf(0.05 / (2 * rows), _OUTLIER_DEGREES))  # Bonferroni's, at 5% for the table
    return np.argsort(-deviations)[: np.sum(deviations > limit)], limit
