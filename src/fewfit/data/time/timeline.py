"""Whether rows follow one another in time, and in which order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Indices
from fewfit.data.schema import finite_numbers
from fewfit.data.tables.table import Table
from fewfit.data.time.calendar import calendar_times, part_named
from fewfit.data.time.spelling import TimeSpelling
from fewfit.messages import InputError
from fewfit.reading import find_column
from fewfit.reading.dates import ambiguous_dates, is_clock, time_readings
from fewfit.runtime import note

# These define a log. They are choices.
_IN_ORDER = 0.95  # the share of steps that go one way; a clock that is put back does not spoil a log
_FEWEST_TIMES = 10  # a lab table filled in on a few days is no time series
_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True, eq=False)
class Timeline:
    column: str
    order: Indices  # the table's rows, oldest first
    times: np.ndarray | None  # in that order: dates, durations or numbers. None if only the order is sure
    spelling: TimeSpelling | None = None


def _direction(times: pd.Series) -> int:
    """Give 1 for oldest first, −1 for newest first and 0 for neither."""
    known = times.dropna().to_numpy()
    rises, falls = (known[1:] > known[:-1]).sum(), (known[1:] < known[:-1]).sum()
    return int(np.sign(rises - falls)) if max(rises, falls) >= _IN_ORDER * (rises + falls) else 0


def _is_log(times: pd.Series) -> bool:
    """A short table needs fewer distinct times: one for every two rows, and three to show an order."""
    return _direction(times) != 0 and times.nunique() >= min(_FEWEST_TIMES, max(3, len(times) / 2))


def _past_midnight(clock: pd.Series) -> pd.Series:
    """Times of day that run in order, with a day added each time they start again."""
    steps = clock.ffill().diff()
    unwound = clock + ((steps < -_DAY / 2).cumsum() - (steps > _DAY / 2).cumsum()) * _DAY
    return unwound if clock.max() < _DAY and _direction(unwound) else clock


def _is_whole_days(date: pd.Series) -> bool:
    return date.dt.floor("D").equals(date)


def _is_time_of(clock: pd.Series, date: pd.Series) -> bool:
    return clock.dtype.kind == "m" and clock.max() <= _DAY and _is_whole_days(date)


def _time_columns(table: Table) -> dict[str, list[pd.Series]]:
    """The readings of each column of times. Columns that tell one time together share its readings."""
    found: dict[str, list[pd.Series]] = defaultdict(list)
    for name, cells in table.frame.items():
        for times in time_readings(name, cells).values():
            found[name].append(times.dt.tz_localize(None) if times.dtype.kind == "M" else times)
    for first, second in pairwise(found):
        for date, clock in ((first, second), (second, first)):
            if _is_time_of(found[clock][0], found[date][0]):
                days = [times.ffill() for times in found[date]]
                found[date] = found[clock] = [day + found[clock][0] for day in days]
    for readings in found.values():
        readings[:] = [_past_midnight(times) if times.dtype.kind == "m" else times for times in readings]
    dates = [name for name in found if table.frame[name].dtype.kind == "M" and _is_whole_days(found[name][0])]
    # Hours that do not run in order under their dates are a duration, such as a curing time.
    if (spread := calendar_times(table, dates)) and (spread[0][0] not in dates or _is_log(spread[1])):
        found |= {name: [spread[1]] for name in spread[0]}
    return dict(found)


def time_parts(table: Table) -> list[str]:
    """Columns of numbers that are only parts of a date."""
    found = _time_columns(table)
    return [name for name in found if part_named(name) and table.frame[name].dtype.kind in "fiu"]


def find_timeline(
    table: Table, time: str | None = None, ignore: Sequence[str] = (), order_suffices: bool = False
) -> Timeline | None:
    """Order the rows by the column asked for, or else by the first column of timestamps that is in order.

    If the order suffices, day and month may stay in doubt as long as both readings sort the rows alike.
    """
    found = _time_columns(table)
    if time is not None:
        name = find_column(table.names, time)
    elif logs := [name for name in found if name not in ignore and any(map(_is_log, found[name]))]:
        name = logs[0]
    else:
        return None
    cells = table.frame[name]
    readings = found.get(name) or [pd.Series(finite_numbers(name, cells, table.rows))]
    ranks = [times.rank() for times in readings]
    if len(readings) > 1 and not (order_suffices and all(map(ranks[0].equals, ranks))):
        raise ambiguous_dates(name, cells, readings)

    times, direction = readings[0], _direction(readings[0])
    if direction:
        times = times.ffill().bfill()  # a date is often written only once for the rows of its day
    if times.isna().any():
        row = int(table.rows[times.isna().argmax()])
        raise InputError(
            "Row {row} has no time in column “{name}”. Fill it in or delete the row.", row=row, name=name
        )
    rows = np.arange(len(times))[:: direction or 1]
    order = rows[np.argsort(times.to_numpy()[rows], kind="stable")]
    if (np.diff(order) < 0).any():
        note("The rows were sorted by “{name}”, oldest first.", name=name)
    if len(readings) > 1:
        return Timeline(name, order, None)
    parts = [other for other in found if found[other][0].equals(readings[0])]
    return Timeline(name, order, times.to_numpy()[order], _spelling(table, parts or [name], times))


def _spelling(table: Table, names: list[str], times: pd.Series) -> TimeSpelling | None:
    """`names` are the columns that tell these times: one, or a date and a time of day."""
    cells = [table.raw.cells(name) for name in names]
    if len(cells) > 1:
        date, clock = sorted(cells, key=lambda each: is_clock(each.iloc[-1]))[:2]
        cells = [date.astype(str) + " " + clock.astype(str)]
    return TimeSpelling.of(cells[0], times)
