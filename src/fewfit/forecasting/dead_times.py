"""Estimates how late each input acts on the target.

Each input is modelled as a first-order lag after a dead time. A grid search finds both for one input after
another (backfitting). The residuals' autocorrelation is removed first, so that a slow drift does not decide.
"""

from typing import NamedTuple

import numpy as np
import scipy  # which loads scipy.signal on first use: a fit never needs it

from fewfit._utils.arrays import Array, Indices
from fewfit.data.patterns import filled, residuals, standardised
from fewfit.data.schema import Schema
from fewfit.data.time.series import Series
from fewfit.runtime import checkpoint

FEWEST_LAB_VALUES = 10  # with fewer, no search over lags can be told from chance

# Tuned: benchmarks/sensors.py --constants varies these.
_TIME_CONSTANTS = (0, 1, 2, 4, 8, 16, 32)  # in steps
_SWEEPS = 3
_LEAST_CHI_SQUARED = 8.0  # that an effect needs, beyond what the best of so many dead times gives by chance
# A slow input correlates a little at any lag, so a long dead time must explain this share of the variance.
_LONG_DEAD_TIME = 30
_LONG_DEAD_TIME_SHARE = 0.15


class Delay(NamedTuple):
    dead_time: int
    time_constant: int


class _Effect(NamedTuple):
    """An input's best delay, its delayed values at the lab rows, and the likelihood-ratio statistic."""

    delay: Delay
    values: Array
    chi_squared: float


def find_delays(series: Series, schema: Schema, rows: Indices, longest: int) -> list[Delay | None]:
    """Find each input's delay, or None if it shows no effect. `rows` are those with a lab value."""
    if len(rows) < FEWEST_LAB_VALUES:
        return [None] * len(schema.inputs)
    dead_times = np.arange(longest + 1)
    earlier = series.find(rows[:, None], -dead_times)
    # Across a gap, the last row before it stands in, so that short stretches count too.
    earlier = np.where(earlier < 0, np.maximum(rows[:, None] - dead_times, 0), earlier)
    y, X = series.y[rows], standardised(filled(series.values[:, :-1]))
    numeric = [at for at, column in enumerate(schema.inputs) if not column.categories]
    smoothed = {at: np.array([_first_order_lag(X[:, at], tau) for tau in _TIME_CONSTANTS]) for at in numeric}

    def best_effect(at: int, others: list[Array], autocorrelation: float) -> _Effect:
        return _best_effect(smoothed[at][:, earlier], y, others, autocorrelation)

    # The largest of n χ² statistics with one degree of freedom is about 2·log n by chance.
    threshold = _LEAST_CHI_SQUARED + 2 * np.log(len(dead_times))
    # The first sweep takes the strongest first, so that a weak input does not take its place.
    strongest_first = sorted(numeric, key=lambda at: -best_effect(at, [], 0.0).chi_squared)
    chosen: dict[int, _Effect] = {}
    autocorrelation = 0.0
    for sweep in range(_SWEEPS):
        for at in numeric if sweep else strongest_first:
            chosen.pop(at, None)
            effect = best_effect(at, [other.values for other in chosen.values()], autocorrelation)
            if effect.chi_squared > threshold:
                chosen[at] = effect
        left = residuals(y, np.column_stack([np.ones(len(y)), *(each.values for each in chosen.values())]))
        autocorrelation = max(0.0, float(left[1:] @ left[:-1] / (left @ left + 1e-300)))
    return [chosen[at].delay if at in chosen else None for at in range(len(schema.inputs))]


def _first_order_lag(x: Array, time_constant: int) -> Array:
    kept = np.exp(-1 / time_constant) if time_constant else 0.0
    return scipy.signal.lfilter([1 - kept], [1, -kept], x, zi=[kept * x[0]])[0]


def _best_effect(candidates: Array, y: Array, others: list[Array], autocorrelation: float) -> _Effect:
    """Search time constants × rows × dead times, after the Cochrane–Orcutt transformation.

    It needs no weights, only each candidate's partial R² given the others. One QR decomposition gives that
    for hundreds of candidates at once, where estimators/ridge.py would solve once for each.
    """
    checkpoint()
    known = np.column_stack([np.ones(len(y)), *others])
    basis = np.linalg.qr(known[1:] - autocorrelation * known[:-1])[0]
    y = y[1:] - autocorrelation * y[:-1]
    y = y - basis @ (basis.T @ y)
    tried = candidates[:, 1:] - autocorrelation * candidates[:, :-1]
    explained = basis.T @ tried
    squares = np.einsum("ijk,ijk->ik", tried, tried)
    # The small numbers keep a constant candidate, or one that the others explain, from dividing by zero.
    unexplained = np.maximum(squares - np.einsum("ijk,ijk->ik", explained, explained), 1e-12 * squares)
    partial_r2 = (y @ tried) ** 2 / (unexplained + 1e-9) / (y @ y + 1e-300)
    partial_r2[:, _LONG_DEAD_TIME:] *= partial_r2[:, _LONG_DEAD_TIME:] > _LONG_DEAD_TIME_SHARE
    constant, dead_time = np.unravel_index(partial_r2.argmax(), partial_r2.shape)
    chi_squared = -len(y) * float(np.log1p(-min(partial_r2.max(), 1 - 1e-12)))
    delay = Delay(int(dead_time), _TIME_CONSTANTS[constant])
    return _Effect(delay, candidates[constant, :, dead_time].copy(), chi_squared)
