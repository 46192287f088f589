"""A table in the order of time, as a clock reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Flags
from fewfit._utils.formatting import some
from fewfit.data.schema import Column, Schema
from fewfit.data.tables.table import Table
from fewfit.data.time.clock import Clock
from fewfit.data.time.samples import Filling, real_samples
from fewfit.data.time.shifts import DAY, seconds_of
from fewfit.data.time.spelling import TimeSpelling
from fewfit.data.time.timeline import find_timeline
from fewfit.messages import InputError
from fewfit.reading import find_column, name_key
from fewfit.reading.dates import utc_offset
from fewfit.runtime import note

# A period is finished if it would end before the next reading. These two allow for a logger's jitter.
_NEXT_READING = 1.5  # usual spacings after the last
_MISSING_END = 0.1  # the share of the period that may still be missing


@dataclass(frozen=True, eq=False)
class Log:
    """A table with its oldest row first."""

    table: Table
    time: str | None
    times: np.ndarray | None  # in universal time, if they have `offsets`
    spelling: TimeSpelling | None = None
    offsets: np.ndarray | None = None  # of each row's local time from that

    @classmethod
    def of(cls, table: Table, time: str | None, ignore: list[str]) -> "Log":
        # In universal time, the night when clocks change is as evenly spaced as any other.
        zoned = table.frame.select_dtypes("datetimetz")
        frame = table.frame.assign(**{name: cells.dt.tz_convert("UTC") for name, cells in zoned.items()})
        timeline = find_timeline(replace(table, frame=frame), time, ignore)
        if timeline is None:
            return cls(table, None, None)
        ordered, name = table.take(timeline.order), timeline.column
        if name not in zoned:
            return cls(ordered, name, timeline.times, timeline.spelling)
        spelling = TimeSpelling.of(table.raw.cells(name), zoned[name].ffill().bfill())
        offsets = pd.Series(list(map(utc_offset, ordered.raw.cells(name))), dtype="m8[us]").ffill().bfill()
        return cls(ordered, name, timeline.times, spelling, offsets.fillna(pd.Timedelta(0)).to_numpy())

    def in_unit_of(self, clock: Clock) -> "Log":
        """Keep day numbers as plain numbers, if the training table's were not seen to be times."""
        cells = self.table.frame[self.time]
        if (
            clock.unit != "number"
            or cells.dtype.kind not in "fiu"
            or np.asarray(self.times).dtype.kind != "M"
        ):
            return self
        return replace(self, times=cells.ffill().bfill().to_numpy(float), spelling=None)

    @property
    def wall_times(self) -> np.ndarray:
        assert self.times is not None
        return self.times if self.offsets is None else self.times + self.offsets

    def clock(self, rows: int, every: float | None) -> Clock:
        """Find the first rows' clock. Days and shifts follow the wall clock, and shorter steps real time."""
        assert self.time and self.times is not None
        log = self._floored(every) if every else self
        local = Clock.of(self.time, log.wall_times[:rows])
        is_local = bool(local.shifts) or local.unit != "second" or local.step >= DAY
        found = replace(local, local=True) if is_local else Clock.of(self.time, np.asarray(log.times)[:rows])
        if not every:
            return found
        return replace(found, uneven=False, step=every if found.unit == "second" else found.step, every=every)

    def as_read_by(self, clock: Clock | None, target: Column | None) -> "Log":
        """Keep the times that the clock counts. An unfinished last period has no mean of the `target`."""
        if not clock or self.times is None:
            return self
        log = self
        if clock.every:
            log = (self._without_unfinished(target, clock.every) if target else self)._floored(clock.every)
        if clock.local:
            log = replace(log, times=log.wall_times, offsets=None)
        return log._on_duty(clock)

    def _without_unfinished(self, target: Column, period: float) -> "Log":
        seconds = seconds_of(self.wall_times[: self.past(target)])
        spacing = np.median(np.diff(seconds)) if len(seconds) > 1 else 0
        periods = seconds // period
        if seconds[-1] + _NEXT_READING * spacing >= (periods[-1] + 1) * period - _MISSING_END * period:
            return self
        note("The last step is not finished yet. Its readings are not used, and it is forecast instead.")
        unfinished = np.arange(len(self.wall_times)) >= periods.searchsorted(periods[-1])
        return self._blanked(target.name, unfinished)

    def _floored(self, seconds: float) -> "Log":
        """Each time becomes the start of its period."""
        assert self.times is not None
        into_period = ((seconds_of(self.wall_times) % seconds) * 1e6).round().astype("m8[us]")
        return replace(self, times=self.times - into_period)

    def _blanked(self, name: str, rows: Flags) -> "Log":
        table, heading = self.table, find_column(self.table.raw.columns, name)
        frame = table.frame.assign(**{heading: table.frame[heading].mask(rows)})
        return replace(self, table=replace(table, raw=table.raw.blanked(heading, rows), frame=frame))

    def with_real_samples(self, schema: Schema, fillings: Mapping[str, Filling]) -> "Log":
        """Blank the values that a historian filled in."""
        log, present = self, set(map(name_key, self.table.names))
        for column in schema.columns:
            if column.name in fillings and name_key(column.name) in present:
                is_real = real_samples(column.values(self.table.raw), fillings[column.name])
                log = log._blanked(column.name, ~is_real)
        return log

    def _on_duty(self, clock: Clock) -> "Log":
        """Drop the rows of overtime, which have no slots of their own."""
        if not clock.shifts or self.times is None:
            return self
        kept = clock.shifts.covers(self.times)
        if kept.all():
            return self
        note(
            "Rows outside the usual hours or days are not used: {rows}.", rows=some(self.table.rows[~kept], 8)
        )
        offsets = None if self.offsets is None else self.offsets[kept]
        return replace(
            self, table=self.table.take(np.flatnonzero(kept)), times=self.times[kept], offsets=offsets
        )

    def past(self, target: Column) -> int:
        """The number of rows up to the last value of the target, which is the forecast's origin."""
        measured = np.flatnonzero(~np.isnan(target.values(self.table.raw)))
        if not len(measured):
            raise InputError("No row has a value of “{name}”, so there is no history.", name=target.name)
        return int(measured[-1]) + 1
