"""How long a soft sensor's error lasts, and so how far the last lab value should correct it."""

from itertools import product

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.models.steps.drift import Drift
from fewfit.models.uncertainty.interval import LEVEL

_FEWEST_PAIRS = 8
_SAMPLES = 4  # lab values back, within which one is still used
_FEWEST_AGES, _MOST_AGES = 48, 400


def fit_drift(slots: Indices, errors: Array, half_widths: Array) -> Drift:
    """From out-of-fold errors and intervals at these slots. Errors correlate as a·exp(−(age / τ)^p).

    Where lab values are rare, younger ages are never seen. The interval then narrows no further for them.
    """
    known = np.isfinite(errors)
    slots, errors, half_widths = slots[known], errors[known], half_widths[known]
    spacing = int(np.median(np.diff(slots))) if len(slots) > _FEWEST_PAIRS else _MOST_AGES
    ages = np.arange(1, int(np.clip(_SAMPLES * spacing, _FEWEST_AGES, _MOST_AGES)) + 1)
    earlier = (
        slots.searchsorted(slots[:, None] - ages).clip(max=len(slots) - 1) if len(slots) else ages[:0, None]
    )
    paired = slots[earlier] == slots[:, None] - ages
    if paired.sum() < _FEWEST_PAIRS:
        return Drift(np.zeros(2), np.ones(2))
    then, weights = errors[earlier] * paired, 1 / ages**2.0  # young values are used the most
    curves = np.array(
        [
            a * np.exp(-((ages / t) ** p))
            for a, t, p in product(np.linspace(0, 1, 11), np.geomspace(1, 3000, 25), (1, 1.5))
        ]
    )
    costs = (curves**2 * (then**2).sum(axis=0) - 2 * curves * (errors @ then)) @ weights
    # Of curves that fit alike, as when every lab value has the same age, the mean is the safest.
    carry = curves[costs <= costs.min() + 0.002 * (errors**2 @ paired) @ weights].mean(axis=0)
    seen = np.flatnonzero(paired.sum(axis=0) >= min(_FEWEST_PAIRS, paired.sum(axis=0).max()))
    scores = np.abs(errors[:, None] - carry[seen] * then[:, seen]) / (half_widths[:, None] + 1e-300)
    left = [
        np.quantile(each[kept], LEVEL, method="weibull")
        for each, kept in zip(scores.T, paired[:, seen].T, strict=True)
    ]
    spread = np.maximum.accumulate(np.interp(ages, ages[seen], left))
    return Drift(carry, spread.clip(0.02, 1))
