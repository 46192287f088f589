"""The real samples of a lab value that a historian has filled in between them."""

from typing import Literal

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.patterns import last_digit

Filling = Literal["held", "interpolated"]
FILLINGS = ("held", "interpolated", "none")

_FEWEST_SAMPLES = 8  # a choice: fewer show no pattern
# In rows: a held value shows once it repeats, and a line once it has two rows between its ends.
_LEAST_SPACING = {"held": 2, "interpolated": 3}
_FEWEST_ROWS = _FEWEST_SAMPLES * max(_LEAST_SPACING.values())
_ROUNDING_BEND = 2.01  # rounding alone gives a line second differences of up to two of its last digit
_MOST_DIGITS = 8  # after the decimal point; a value with more counts as unrounded

# Tuned: benchmarks/sensors.py --constants varies these.
_EXCEPTIONS = 0.1  # the share of spacings, or of rows, that may break the pattern
_MOST_SET_POINTS = 12  # distinct values
_LEAST_JUMP = 1.5  # the median change between samples, in units of the sensor's resolution
_SCHEDULE_TOLERANCE = 0.4  # the share by which a spacing of scheduled samples may differ from the median
_LINE_TOLERANCE = 0.02  # how far a row may lie from the line between two samples, as a share of that change


def real_samples(x: Array, filling: Filling) -> Flags:
    """A value beside a blank is real. One at an end of the table counts only if it is new."""
    before = np.r_[x[0], x[:-1]]
    if filling == "held":
        return np.isfinite(x) & (x != before)
    bends = np.abs(_bends(x))
    is_alone = np.isnan(bends) & np.isfinite(x)
    is_alone[-1] &= np.isnan(before[-1])
    bends = np.nan_to_num(bends * (np.arange(len(x)) > 0))
    # A sample that was taken between two rows bends the line at both, so the larger bend counts.
    is_largest = (bends >= np.r_[0, bends[:-1]]) & (bends > np.r_[bends[1:], 0])
    return is_alone | (is_largest & (bends > _ROUNDING_BEND * _last_digit(x)))


def find_filling(x: Array) -> Filling | None:
    x = x[np.isfinite(x)]
    if len(x) < _FEWEST_ROWS:
        return None
    if _are_samples(x, np.flatnonzero(real_samples(x, "held")), "held"):
        return "held"
    corners = np.flatnonzero(real_samples(x, "interpolated"))
    if _are_samples(x, corners, "interpolated") and _is_straight_between(x, corners):
        return "interpolated"
    return None


def _bends(x: Array) -> Array:
    """Each row's second difference."""
    return np.r_[x[1:], np.nan] - 2 * x + np.r_[x[0], x[:-1]]


def _bent_neighbours(x: Array, corners: Indices) -> Indices:
    """A sample that was taken between two rows bends the line at a corner and at one of its neighbours.

    This is allowed for only if the samples follow a schedule. A historian's compression also leaves such
    corners, at irregular times, but the values between those are close to real measurements.
    """
    spacings = np.diff(corners)
    if np.quantile(np.abs(spacings / np.median(spacings) - 1), 1 - _EXCEPTIONS) >= _SCHEDULE_TOLERANCE:
        return corners[:0]
    bends = np.nan_to_num(_bends(x))
    # The neighbour must bend the same way as the corner. At a jump, it bends the other way.
    before, after = (bends[corners + side] * np.sign(bends[corners]) for side in (-1, 1))
    neighbours = np.where(before > after, corners - 1, corners + 1)
    return neighbours[np.maximum(before, after) > _ROUNDING_BEND * _last_digit(x)]


def _is_straight_between(x: Array, corners: Indices) -> bool:
    neighbours = _bent_neighbours(x, corners)
    knots = np.union1d(corners, neighbours)
    # Rows that do not move, as in a night of zeros, prove nothing.
    moving = corners[0] + np.flatnonzero(np.diff(x[corners[0] : corners[-1]]))
    moving = np.setdiff1d(moving, neighbours)
    if not len(moving):  # it only jumps
        return False
    distances = np.abs(np.interp(moving, knots, x[knots]) - x[moving])
    tolerance = max(_last_digit(x), _LINE_TOLERANCE * np.median(np.abs(np.diff(x[corners]))))
    return bool(np.quantile(distances, 1 - _EXCEPTIONS) < tolerance)


def _are_samples(x: Array, rows: Indices, filling: Filling) -> bool:
    """A coarse sensor repeats too, but moves by its resolution. A set point returns to a few values."""
    if len(rows) < _FEWEST_SAMPLES or np.quantile(np.diff(rows), _EXCEPTIONS) < _LEAST_SPACING[filling]:
        return False
    jumps = np.abs(np.diff(x[rows]))
    resolution = max(_last_digit(x), jumps.min())
    is_set_point = len(np.unique(x[rows])) <= min(len(rows) / 2, _MOST_SET_POINTS)
    return bool(not is_set_point and np.median(jumps) > _LEAST_JUMP * resolution)


def _last_digit(x: Array) -> float:
    """The unit that the values were rounded to or, if there is none, the precision of a 32-bit float."""
    return last_digit(x, _MOST_DIGITS) or 1e-7 * float(np.abs(x[np.isfinite(x)]).max(initial=0))
