"""Each row of a log in its own numbered slot of time, so that no lag can jump a gap."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.patterns import fingerprints
from fewfit.data.time.spelling import TimeSpelling

# Choices that keep two logs from matching by chance.
_FINGERPRINTED = 8  # consecutive values in one hash
_LEAST_OVERLAP = 3 * _FINGERPRINTED  # distinct hashes in a row


@dataclass(frozen=True, eq=False)
class Series:
    """One row for each slot that has one. Rows past the origin hold only the inputs that are known ahead."""

    values: Array  # as `Schema.values` gives them, with the target last
    slots: Indices  # ascending; a gap is a skipped slot
    rows: Indices  # their numbers in the user's file
    times: pd.Series | None  # up to the origin
    origin: int  # the last row with a target or, for a soft sensor, the last of all
    spelling: TimeSpelling | None = None
    week_hours: Array | None = None  # since Monday's midnight, up to the origin, if the rows have dates
    # The slots from which the clock on the wall shows another offset, and that offset in steps.
    clock_changes: tuple[Indices, Indices] | None = None
    # Readings that were taken for missing-value codes: the slot, and the number if it was the target's.
    set_aside: Array = field(default_factory=lambda: np.empty((0, 2)))

    @property
    def y(self) -> Array:
        return self.values[:, -1]

    @property
    def wall_times(self) -> np.ndarray:
        """The times as a clock on the wall showed them."""
        assert self.times is not None
        return (self.times.dt.tz_localize(None) if self.times.dtype.kind == "M" else self.times).to_numpy()

    def find(self, rows: Indices, offsets: Indices | int) -> Indices:
        """The rows that lie so many steps after these, or −1 where that slot is empty."""
        if not self._has_gaps:  # then nothing need be searched
            found = np.array(rows + offsets, np.intp, copy=None)
            found[found.view(np.uintp) >= len(self.slots)] = -1  # as unsigned, a negative one is too large
            return found
        wanted = self.slots[rows] + offsets
        found = np.searchsorted(self.slots, wanted).clip(max=len(self.slots) - 1)
        return np.where(self.slots[found] == wanted, found, -1)

    def at(self, rows: Indices, offsets: Indices | int, columns: Indices | int) -> Array:
        width = self.values.shape[1]
        if self._has_gaps:
            rows, offsets = self.find(rows, offsets), 0
        # The rows and the offsets are each small, so only their sum is as large as the result.
        return self._cells.take(rows * width + (offsets * width + columns % width + 1), mode="clip")

    @cached_property
    def derived(self) -> dict[Any, Any]:
        """What others have computed from all its rows, and will need again."""
        return {}

    @property
    def _has_gaps(self) -> bool:
        return bool(self.slots[-1] - self.slots[0] != len(self.slots) - 1)

    @cached_property
    def _cells(self) -> Array:
        """The values in one line between two NaN, which a row before the first or after the last gives."""
        return np.r_[np.nan, self.values.ravel(), np.nan]

    def cycles_before(self, origins: Indices, starts: Indices, offsets: Indices, columns: Indices) -> Array:
        """Give the values of earlier cycles at the same time on the wall, as origins × starts × offsets."""
        rows, back = origins[:, None, None], starts[:, None] + offsets
        if self.clock_changes:
            edges, steps = self.clock_changes
            now, then = (
                steps[edges[1:].searchsorted(self.slots[rows] + each, "right")] for each in (offsets, back)
            )
            back = np.minimum(back + now - then, 0)
        return self.at(rows, back, columns)

    def fingerprints(self) -> Array:
        """A hash of each run of a few values of the target, by which a later log shows its overlap."""
        y = self.y[np.isfinite(self.y)]
        return fingerprints(np.lib.stride_tricks.sliding_window_view(y, min(len(y), _FINGERPRINTED)))

    def overlap(self, earlier: Array) -> Flags:
        """The rows that were also in the log with these fingerprints."""
        ours, measured = self.fingerprints(), np.flatnonzero(np.isfinite(self.y))
        edges = np.flatnonzero(np.diff(np.r_[False, np.isin(ours, earlier), False]))
        shared = np.zeros(len(self.y), bool)
        for start, stop in edges.reshape(-1, 2):
            # A night of zeros is in both logs by chance, so a stretch must vary, or open the log.
            if not start or len(np.unique(ours[start:stop])) > _LEAST_OVERLAP:
                shared[measured[start : stop + _FINGERPRINTED - 1]] = True
        return shared

    def history(self) -> "Series":
        return self.between(0, self.origin + 1)

    def between(self, start: int, stop: int) -> "Series":
        """These rows alone. They must not pass the origin."""
        rows = slice(start, stop)
        times = None if self.times is None else self.times.iloc[rows]
        hours = None if self.week_hours is None else self.week_hours[rows]
        by_row = {name: getattr(self, name)[rows] for name in ("values", "slots", "rows")}
        return replace(self, **by_row, times=times, origin=stop - start - 1, week_hours=hours)
