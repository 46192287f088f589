"""Fits the autocorrelation of a soft sensor's errors, which says how far the last lab value corrects it."""

from itertools import product

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.models.steps.drift import Drift
from fewfit.models.uncertainty.shape import LEVEL

# How old a lab value may be and still be used. These are choices, which bound the history that a model reads.
_LAB_SPACINGS = 4  # usual spacings of the lab values
_FEWEST_AGES, _MOST_AGES = 48, 400  # steps

_FEWEST_PAIRS = 8  # a choice: fewer pairs of errors give no usable correlation
_LEAST_SPREAD = 0.02  # a choice: the interval never shrinks to nothing

# The grid of curves a·exp(−age / τ). It spans from no drift to one that outlasts every age.
_AMPLITUDES = np.linspace(0, 1, 11)
_DECAY_TIMES = np.geomspace(1, 3000, 25)

# Tuned: benchmarks/sensors.py --constants varies these.
_AGE_EXPONENT = 2.0  # a pair's weight is 1 / age to this power, since recent lab values are used the most
_TIE_TOLERANCE = 0.002  # curves fit alike if they differ by this share of the squared error


def fit_drift(slots: Indices, errors: Array, half_widths: Array) -> Drift:
    """Fit it to out-of-fold errors and intervals at these slots.

    Where lab values are rare, small ages never occur. The interval then narrows no further for them.
    """
    known = np.isfinite(errors)
    slots, errors, half_widths = slots[known], errors[known], half_widths[known]
    no_correction = Drift(np.zeros(2), np.ones(2))
    if not len(slots):
        return no_correction
    spacing = int(np.median(np.diff(slots))) if len(slots) > _FEWEST_PAIRS else _MOST_AGES
    ages = np.arange(1, int(np.clip(_LAB_SPACINGS * spacing, _FEWEST_AGES, _MOST_AGES)) + 1)
    # These are all rows × ages.
    earlier = slots.searchsorted(slots[:, None] - ages).clip(max=len(slots) - 1)
    is_paired = slots[earlier] == slots[:, None] - ages
    earlier_errors = errors[earlier] * is_paired
    if is_paired.sum() < _FEWEST_PAIRS:
        return no_correction
    carry = _autocorrelation(ages, errors, earlier_errors, is_paired)

    pairs = is_paired.sum(axis=0)
    seen = np.flatnonzero(pairs >= min(_FEWEST_PAIRS, pairs.max()))
    scores = np.abs(errors[:, None] - carry * earlier_errors) / (half_widths[:, None] + 1e-300)
    quantiles = [np.quantile(scores[is_paired[:, at], at], LEVEL, method="weibull") for at in seen]
    spread = np.maximum.accumulate(np.interp(ages, ages[seen], quantiles))
    return Drift(carry, spread.clip(_LEAST_SPREAD, 1))


def _autocorrelation(ages: Indices, errors: Array, earlier_errors: Array, is_paired: Flags) -> Array:
    """Choose the curve of the grid that best predicts an error from an earlier one."""
    curves = np.array([a * np.exp(-ages / tau) for a, tau in product(_AMPLITUDES, _DECAY_TIMES)])
    weights = 1 / ages**_AGE_EXPONENT
    # Σ (error − curve·earlier error)², less Σ error², which is the same for every curve.
    costs = (curves**2 * (earlier_errors**2).sum(axis=0) - 2 * curves * (errors @ earlier_errors)) @ weights
    uncorrected = (errors**2 @ is_paired) @ weights
    # Of curves that fit alike, as when every lab value has the same age, the mean is the safest.
    return curves[costs <= costs.min() + _TIE_TOLERANCE * uncorrected].mean(axis=0)
