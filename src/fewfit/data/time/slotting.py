"""Makes a series of a log. Each row gets its slot, repeated times are averaged, and gaps are reported."""

from dataclasses import replace
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit._utils.formatting import some
from fewfit.data.schema import Schema
from fewfit.data.tables.table import Table
from fewfit.data.time.clock import MAX_HORIZON, Clock
from fewfit.data.time.log import Log
from fewfit.data.time.series import Series
from fewfit.data.time.shifts import WEEK, seconds_of
from fewfit.messages import InputError
from fewfit.reading import find_column, to_number
from fewfit.reading.cells import label, name_key
from fewfit.runtime import note

_BETWEEN_GROUPS = 10**6  # slots; further than any lag or horizon reaches
_REPORTED_JITTER = 0.1  # of a step; a spacing that is further off is reported

# These are definitions.
_PAUSE = 3  # usual spacings; among uneven rows, a wait of this length is a gap
_MOST_REPEATED = 0.4  # with this share of repeated times, a table has several series: two would give a half
SPARSE = 0.6  # a target in a smaller share of the rows is sampled: every second row would give a half


def make_series(
    log: Log,
    schema: Schema,
    known: tuple[str, ...],
    clock: Clock | None,
    group: str | None,
    sensing: bool = False,
) -> Series:
    """Slot the rows, one step apart if there is no clock. `sensing` reads every row, and needs no target."""
    log = log.as_read_by(clock, None if sensing else schema.targets[0])
    count = len(log.table.rows) if sensing else log.past(schema.targets[0])
    past = log.table.take(np.arange(count))
    times = None
    if clock and log.times is not None:
        slots = _slots(clock.readings(log.times[:count]) / clock.step, clock.uneven)
        _note_irregularities(clock, log.times[:count], slots, past.rows)
        times = _in_zone(log.times[:count], getattr(past.frame[log.time].dtype, "tz", None), clock.local)
    else:
        slots = _slots_of_lines(past.rows)
    if group is not None:
        slots = slots + _BETWEEN_GROUPS * _runs(past, group)
    first = np.flatnonzero(np.diff(slots, prepend=-1))
    is_measured = not sensing or name_key(schema.target) in map(name_key, past.names)
    y = schema.values(past, schema.targets) if is_measured else np.full(count, np.nan)
    values = np.c_[schema.values(past), y]
    set_aside = _set_aside(log.table, schema, values, slots, is_measured)
    values = _merged(values, slots, schema)
    slots, rows = slots[first], past.rows[first]
    _carry_forward(values, slots, rows, schema)

    ahead, steps, later_rows = _future(log, count, schema, known, clock)
    values, slots = np.vstack([values, ahead]), np.append(slots, slots[-1] + steps)
    series = Series(
        values, slots, np.append(rows, later_rows), None, len(first) - 1, log.spelling, set_aside=set_aside
    )
    if times is None or not clock:
        return series
    if not clock.day or times.dtype.kind != "M":
        return replace(series, times=times.iloc[first])
    hours = seconds_of(log.wall_times[first]) % WEEK / 3600
    changes = None
    if log.offsets is not None:
        changes = _clock_changes(log.offsets[first], slots[: len(first)], times.iloc[-1], clock)
    return replace(series, times=times.iloc[first], week_hours=hours, clock_changes=changes)


def _in_zone(times: np.ndarray, zone: tzinfo | None, is_local: bool) -> pd.Series:
    """Put local times, or universal ones, in this zone."""
    found = pd.Series(times)
    if not zone:
        return found
    if is_local:
        return found.dt.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
    return found.dt.tz_localize("UTC").dt.tz_convert(zone)


def _slots_of_lines(rows: Indices) -> Indices:
    """Count the steps by the line numbers in the file, for a table without times."""
    slots = _slots(rows / np.quantile(np.diff(rows, prepend=0), 0.5, method="lower"))
    if (skipped := np.diff(slots) > 1).any():
        note("Empty lines count as gaps (before rows {rows}).", rows=some(rows[1:][skipped], 8))
    return slots


def _clock_changes(
    offsets: np.ndarray, slots: Indices, last: pd.Timestamp, clock: Clock
) -> tuple[Indices, Indices] | None:
    """The slots at which the offset from UTC changes. A named zone also gives the future ones."""
    coming = pd.date_range(last, periods=MAX_HORIZON + 2, freq=pd.Timedelta(seconds=clock.step))[1:]
    offsets = np.r_[offsets, coming.tz_localize(None) - coming.tz_convert(None)]
    steps = np.round(offsets / np.timedelta64(1, "s") / clock.step).astype(np.intp)
    changes = np.flatnonzero(np.diff(steps, prepend=steps[0] + 1))
    if len(changes) < 2:
        return None
    return np.r_[slots, slots[-1] + 1 + np.arange(len(coming))][changes], steps[changes]


def _set_aside(table: Table, schema: Schema, values: Array, slots: Indices, is_measured: bool) -> Array:
    """Numbers that were read as missing-value codes. Rows after the last target count as one later slot."""
    found, later = [np.empty((0, 2))], np.arange(len(values), len(table.rows))
    for at, column in enumerate(schema.columns if is_measured else schema.inputs):
        is_target = at == len(schema.inputs)
        rows = np.r_[np.flatnonzero(np.isnan(values[:, at])), later if is_target else later[:0]]
        if column.categories or not len(rows):
            continue
        cells = table.raw.cells(find_column(table.names, column.name)).iloc[rows]
        numbers = np.array([to_number(cell) if cell is not pd.NA else None for cell in cells], float)
        if (marked := np.isfinite(numbers)).any():
            places = np.r_[slots, np.full(len(later), slots[-1] + 1)][rows[marked]]
            found.append(np.c_[places, np.where(is_target, numbers[marked], np.nan)])
    return np.vstack(found)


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
    repeated, gaps = (spacings == 0) & (not clock.every), steps > 1
    uneven = ~gaps & (spacings > 0) & (np.abs(spacings - 1) > _REPORTED_JITTER)
    if repeated.sum() >= _MOST_REPEATED * len(rows):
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
            "Gaps in time: {count} (before rows {rows}). Logging may have stopped, or the clocks may go "
            "forward there. Rows whose lags would fall in a gap are left out.",
            **where(gaps),
        )
    if repeated.any():
        note(
            "Rows that repeat a time are averaged: {count} (rows {rows}). This happens when clocks go back.",
            **where(repeated),
        )
    if clock.uneven:
        note("The rows are unevenly spaced. Each row counts as one step, of about {step}.", step=clock.label)
    elif uneven.any():
        note(
            "Unevenly spaced rows are moved to the nearest step of {step}: {count} (rows {rows}). Rows on "
            "the same step are averaged.",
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
        note("Blank cells of these inputs are filled with the previous reading: {names}.", names=names)
    if 0 < blank[:, -1].mean() <= 1 - SPARSE:
        note(
            "Rows without a value of the target count as gaps: {count} (rows {rows}).",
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
    return _merged(values[steps > 0], steps[steps > 0], schema), steps[first], later.rows[first]
