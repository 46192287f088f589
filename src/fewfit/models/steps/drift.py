"""The correction of a soft sensor by its error at the last lab value."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data.time.series import Series

_NEVER = 2**30  # the age of a lab value that does not exist


@dataclass(frozen=True, eq=False)
class Drift:
    """Both arrays are by the lab value's age, from one step. An older value, or none, changes nothing."""

    carry: Array  # the errors' autocorrelation: the share of that error which is still there
    spread: Array  # the factor on the interval

    def __call__(self, ages: Indices, errors: Array) -> tuple[Array, Array]:
        """The correction and the factor, from the last lab value's age and error, which may be NaN."""
        usable = np.isfinite(errors) & (ages <= len(self.carry))
        at = np.where(usable, ages - 1, 0)
        return np.where(usable, self.carry[at] * errors, 0), np.where(usable, self.spread[at], 1)


def last_measured(series: Series, rows: Indices) -> tuple[Indices, Indices]:
    """Find each row's last earlier one with a target, and its age, which is huge if there is none."""
    measured = np.r_[0, np.flatnonzero(np.isfinite(series.y))]
    before = measured[1:].searchsorted(rows)
    return measured[before], np.where(before, series.slots[rows] - series.slots[measured[before]], _NEVER)
