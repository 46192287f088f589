"""The real samples of a lab value that a historian has filled in between them."""

from typing import Literal

import numpy as np

from fewfit._utils.arrays import Array, Flags

Filling = Literal["held", "interpolated"]
FILLINGS = ("held", "interpolated", "none")

_FEWEST_SAMPLES = 8
_LEAST_SPACING = 3  # rows


def real_samples(x: Array, filling: Filling) -> Flags:
    """A value beside a blank is real. One at an end of the table counts only if it is new."""
    before, after = np.r_[x[0], x[:-1]], np.r_[x[1:], np.nan]
    if filling == "held":
        return np.isfinite(x) & (x != before)
    bends = np.abs(after - 2 * x + before)
    is_alone = np.isnan(bends) & np.isfinite(x)
    is_alone[-1] &= np.isnan(before[-1])
    bends = np.nan_to_num(bends * (np.arange(len(x)) > 0))
    # Rounding alone bends a line by up to two of its last digit. A sample between two rows bends both.
    is_corner = (
        (bends > 2.01 * _last_digit(x)) & (bends >= np.r_[0, bends[:-1]]) & (bends > np.r_[bends[1:], 0])
    )
    return is_corner | is_alone


def find_filling(x: Array) -> Filling | None:
    """A coarse sensor repeats too, but moves by its resolution. A set point returns to a few values."""
    if len(x := x[np.isfinite(x)]) < _LEAST_SPACING * _FEWEST_SAMPLES:
        return None
    fillings: tuple[Filling, ...] = ("held", "interpolated")
    for filling in fillings:
        rows = np.flatnonzero(real_samples(x, filling))
        if len(rows) < _FEWEST_SAMPLES or np.quantile(np.diff(rows), 0.1) < _LEAST_SPACING - (
            filling == "held"
        ):
            continue
        spacings, jumps = np.diff(rows), np.abs(np.diff(x[rows]))
        is_regular = np.mean(np.abs(spacings / np.median(spacings) - 1) < 0.2) > 0.7
        resolution = max(_last_digit(x), jumps.min())
        is_varied = len(np.unique(x[rows])) > min(len(rows) / 2, 12) and np.median(jumps) > 1.5 * resolution
        if filling == "held" and is_varied and (is_regular or np.median(spacings) >= _LEAST_SPACING):
            return filling
        moving = rows[0] + np.flatnonzero(np.diff(x[rows[0] : rows[-1]]))  # a night of zeros proves nothing
        misses = np.abs(np.interp(moving, rows, x[rows]) - x[moving])
        tolerance = max(_last_digit(x), 0.02 * np.median(jumps))
        if filling == "interpolated" and is_varied and np.quantile(misses, 0.9) < tolerance:
            return filling
    return None


def _last_digit(x: Array) -> float:
    """The unit that the values were rounded to, or a negligible one."""
    x = x[np.isfinite(x)]
    size = float(np.abs(x).max(initial=0))
    rounded = (10.0**-digits for digits in range(9) if np.allclose(x, x.round(digits), rtol=1e-12, atol=0))
    return next(rounded, 1e-7 * size)
