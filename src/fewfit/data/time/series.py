"""A table as a series: each row in its own numbered slot of time, so that no lag can jump a gap."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fewfit.arrays import Array, Flags, Indices
from fewfit.data.schema import Column, Schema
from fewfit.data.table import Table
from fewfit.data.time.clock import Clock
from fewfit.data.time.spelling import TimeSpelling
from fewfit.data.time.timeline import find_timeline
from fewfit.formatting import some
from fewfit.messages import InputError
from fewfit.reading import find_column
from fewfit.reading.cells import label, name_key
from fewfit.runtime import note

_BETWEEN_GROUPS = 10**6  # slots; further than any lag or horizon reaches
_UNEVEN = 0.1  # of a step
_PAUSE = 3  # steps
SPARSE = 0.6  # with a target in fewer of the rows, it is sampled, and is not just missing


@dataclass(frozen=True, eq=False)
class Log:
    """A table with its oldest row first."""

    table: Table
    time: str | None
    times: np.ndarray | None
    spelling: TimeSpelling | None = None

    @classmethod
    def of(cls, table: Table, time: str | None, ignore: list[str]) -> "Log":
        # In universal time, the night when clocks change is as evenly spaced as any other.
        zoned = table.frame.select_dtypes("datetimetz")
        frame = table.frame.assign(**{name: cells.dt.tz_convert("UTC") for name, cells in zoned.items()})
        timeline = find_timeline(replace(table, frame=frame), time, ignore)
        if timeline is None:
            return cls(table, None, None)
        spelling = timeline.spelling
        if timeline.column in zoned:
            spelling = TimeSpelling.of(
                table.raw.cells(timeline.column), zoned[timeline.column].ffill().bfill()
            )
        return cls(table.take(timeline.order), timeline.column, timeline.times, spelling)

    def on_duty(self, clock: Clock | None) -> "Log":
        """Without the odd row of overtime, which has no slot of its own."""
        if (
            not (clock and clock.shifts)
            or self.times is None
            or (kept := clock.shifts.covers(self.times)).all()
        ):
            return self
        note(
            "Rows outside the usual hours or days are not read: {rows}.", rows=some(self.table.rows[~kept], 8)
        )
        return replace(self, table=self.table.take(np.flatnonzero(kept)), times=self.times[kept])

    def past(self, target: Column) -> int:
        """The number of rows up to the last value of the target, which is the forecast's origin."""
        measured = np.flatnonzero(~np.isnan(target.values(self.table.raw)))
        if not len(measured):
            raise InputError("No row has a value of “{name}”, so there is no history.", name=target.name)
        return int(measured[-1]) + 1


@dataclass(frozen=True, eq=False)
class Series:
    """One row for each slot that has one. Rows past the origin hold only the inputs that are known ahead."""

    values: Array  # as `Schema.values` gives them, with the target last
    slots: Indices  # ascending; a gap is a skipped slot
    rows: Indices  # their numbers in the user's file
    times: pd.Series | None  # up to the origin
    origin: int  # the last row with a target or, for a soft sensor, the last of all
    spelling: TimeSpelling | None = None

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
        wanted = self.slots[rows] + offsets
        found = np.searchsorted(self.slots, wanted).clip(max=len(self.slots) - 1)
        return np.where(self.slots[found] == wanted, found, -1)

    def at(self, rows: Indices, offsets: Indices | int, columns: Indices | int) -> Array:
        found = self.find(rows, offsets)
        return np.where(found < 0, np.nan, self.values[found, columns])

    def history(self) -> "Series":
        return self.between(0, self.origin + 1)

    def between(self, start: int, stop: int) -> "Series":
        """These rows alone. They must not pass the origin."""
        rows = slice(start, stop)
        times = None if self.times is None else self.times.iloc[rows]
        return Series(
            self.values[rows], self.slots[rows], self.rows[rows], times, stop - start - 1, self.spelling
        )


def make_series(
    log: Log,
    schema: Schema,
    known: tuple[str, ...],
    clock: Clock | None,
    group: str | None,
    sensing: bool = False,
) -> Series:
    """Without a clock, rows are one step apart. `sensing` reads every row, and needs no target."""
    log = log.on_duty(clock)
    count = len(log.table.rows) if sensing else log.past(schema.targets[0])
    past = log.table.take(np.arange(count))
    times = None
    if clock and log.times is not None:
        slots = _slots(clock.readings(log.times[:count]) / clock.step, clock.uneven)
        _note_irregularities(clock, log.times[:count], slots, past.rows)
        times = pd.Series(log.times[:count])
        if zone := getattr(past.frame[log.time].dtype, "tz", None):
            times = times.dt.tz_localize("UTC").dt.tz_convert(zone)
    else:
        slots = _slots(past.rows / np.quantile(np.diff(past.rows, prepend=0), 0.5, method="lower"))
        if (skipped := np.diff(slots) > 1).any():
            note("Empty lines count as gaps (before rows {rows}).", rows=some(past.rows[1:][skipped], 8))
    if group is not None:
        slots = slots + _BETWEEN_GROUPS * _runs(past, group)
    first = np.flatnonzero(np.diff(slots, prepend=-1))
    is_measured = not sensing or name_key(schema.target) in map(name_key, past.names)
    y = schema.values(past, schema.targets) if is_measured else np.full(count, np.nan)
    values = _merged(np.c_[schema.values(past), y], slots, schema)
    slots, rows = slots[first], past.rows[first]
    _carry_forward(values, slots, rows, schema)

    ahead, steps, later_rows = _future(log, count, schema, known, clock)
    values, slots = np.vstack([values, ahead]), np.append(slots, slots[-1] + steps)
    times = None if times is None else times.iloc[first]
    return Series(values, slots, np.append(rows, later_rows), times, len(first) - 1, log.spelling)


def _slots(readings: Array, uneven: bool = False) -> Indices:
    """Each time is counted from the slot before it, so a logger that drifts or restarts stays in step."""
    if uneven:  # only a long pause is a gap
        spacings = np.diff(readings, prepend=readings[0]).clip(max=_BETWEEN_GROUPS)
        return np.cumsum(np.where(spacings < _PAUSE, spacings > 0, spacings.round())).astype(np.intp)
    slots, slot, start = [], 0, readings[0]
    for reading in readings.tolist():
        if steps := int(min(reading - start + 0.5, _BETWEEN_GROUPS)):
            slot, start = slot + steps, reading
        slots.append(slot)
    return np.array(slots, np.intp)


def _note_irregularities(clock: Clock, times: np.ndarray, slots: Indices, rows: Indices) -> None:
    steps, spacings = np.diff(slots), np.diff(clock.readings(times)) / clock.step
    repeated, gaps = spacings == 0, steps > 1
    uneven = ~gaps & (spacings > 0) & (np.abs(spacings - 1) > _UNEVEN)
    if repeated.sum() >= 0.4 * len(rows):
        raise InputError(
            "In “{name}”, {count} of {total} rows repeat the time of the row before, so they are not one "
            "series. Keep the rows of one machine or run. "
            "If the times are only too coarse, leave their column out.",
            name=clock.column,
            count=int(repeated.sum()),
            total=len(rows),
        )

    def where(flagged: Flags) -> dict[str, Any]:
        return {"count": int(flagged.sum()), "rows": some(rows[1:][flagged], 8)}

    if gaps.any():
        note(
            "Gaps in time, as when logging stops or clocks go forward: {count} (before rows {rows}). "
            "No lag reaches across a gap as if it were one step.",
            **where(gaps),
        )
    if repeated.any():
        note(
            "Rows with a repeated time, as when clocks go back, are averaged: {count} (rows {rows}).",
            **where(repeated),
        )
    if clock.uneven:
        note("The rows are unevenly spaced, so each is taken as one step, of about {step}.", step=clock.label)
    elif uneven.any():
        note(
            "Unevenly spaced rows are taken to the nearest step of {step}, and averaged if they share it: "
            "{count} (rows {rows}).",
            step=clock.label,
            **where(uneven),
        )


def _runs(table: Table, group: str) -> Indices:
    codes = pd.factorize(table.frame[find_column(table.names, group)].ffill().map(label))[0]
    if (back := np.diff(codes) < 0).any():
        raise InputError(
            "Groups of “{name}” must follow one another in time, but row {row} returns to an earlier one. "
            "Forecast each group from a table of its own.",
            name=group,
            row=int(table.rows[back.argmax() + 1]),
        )
    return codes


def _merged(values: Array, slots: Indices, schema: Schema) -> Array:
    """One row for each slot: the mean of its numbers, and the last of its categories."""
    shared = pd.DataFrame(values).groupby(slots)
    return np.where([bool(column.categories) for column in schema.columns], shared.last(), shared.mean())


def _carry_forward(values: Array, slots: Indices, rows: Indices, schema: Schema) -> None:
    """Give each blank input its last reading, unless a gap lies between. The target is never made up."""
    blank = np.isnan(values)
    stretches = np.cumsum(np.diff(slots, prepend=0) > 1)
    if blank[:, :-1].any():
        values[:, :-1] = pd.DataFrame(values[:, :-1]).groupby(stretches).ffill()
        counts = zip(schema.names, blank[:, :-1].sum(axis=0), strict=True)
        names = some(f"{name} ({count})" for name, count in counts if count)
        note("Blank inputs keep their last reading: {names}.", names=names)
    if 0 < blank[:, -1].mean() <= 1 - SPARSE:
        note(
            "Rows without a target count as gaps in it: {count} (rows {rows}).",
            count=int(blank[:, -1].sum()),
            rows=some(rows[blank[:, -1]], 8),
        )


def _future(
    log: Log, count: int, schema: Schema, known: tuple[str, ...], clock: Clock | None
) -> tuple[Array, Indices, Indices]:
    """The trailing rows' known inputs, steps after the origin and row numbers. No other cell is read."""
    later = log.table.take(np.arange(count, len(log.table.rows) if known else count))
    steps = np.arange(1, len(later.rows) + 1)
    values = np.full((len(steps), len(schema.columns)), np.nan)
    if not len(steps):
        return values, steps, later.rows
    positions = [schema.names.index(name) for name in known]
    values[:, positions] = schema.values(later, [schema.inputs[position] for position in positions])
    if clock and log.times is not None and later.frame[log.time].notna().all():
        steps = _slots(clock.readings(log.times[count - 1 :]) / clock.step, clock.uneven)[1:]
    first = np.flatnonzero(np.diff(steps, prepend=0))
    return values[first], steps[first], later.rows[first]
