"""Whether rows follow one another in time, and in which order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewfit.messages import InputError, Message
from fewfit.tables.numbers import parse_numbers
from fewfit.tables.table import Indices, Table, find_column

_IN_ORDER = 0.95  # the share of steps that go one way; a clock that is put back does not spoil a log
_FEWEST_TIMES = 10  # a lab table filled in on a few days is no time series


@dataclass(frozen=True, eq=False)
class Timeline:
    column: str
    order: Indices  # the table's rows, oldest first
    times: np.ndarray  # in that order: datetime64, timedelta64 or floats
    notes: list[Message]


def _direction(times: pd.Series) -> int:
    """1 for oldest first, −1 for newest first and 0 for neither."""
    known = times.dropna().to_numpy()
    rises, falls = (known[1:] > known[:-1]).sum(), (known[1:] < known[:-1]).sum()
    return int(np.sign(rises - falls)) if max(rises, falls) >= _IN_ORDER * (rises + falls) else 0


def _times(table: Table, name: str) -> pd.Series:
    """A column as times. Dates are joined with the time of day when that has a column of its own."""
    cells = table.frame[name]
    if cells.dtype.kind in "Mm":
        return cells
    numbers = parse_numbers(cells)
    if (wrong := numbers.stray | np.isinf(numbers.values)).any():
        raise InputError(
            "Column “{name}” must hold dates, times or numbers, but row {row} has “{cell}”.",
            name=name,
            row=int(table.rows[wrong.argmax()]),
            cell=str(cells.iloc[wrong.argmax()]),
        )
    return pd.Series(numbers.values)


def _is_log(times: pd.Series) -> bool:
    return _direction(times) != 0 and times.nunique() >= min(_FEWEST_TIMES, max(3, len(times) / 2))


def find_timeline(table: Table, time: str | None = None, ignore: Sequence[str] = ()) -> Timeline | None:
    """Order the rows by the column asked for, or else by the first column of timestamps that is in order."""
    if time is not None:
        name = find_column(table.frame.columns, time)
    else:
        stamps = (
            name for name, cells in table.frame.items() if cells.dtype.kind == "M" and name not in ignore
        )
        if (name := next((name for name in stamps if _is_log(_times(table, name))), None)) is None:
            return None
    times = _times(table, name)
    direction = _direction(times)
    if direction:
        times = times.ffill().bfill()  # a date is often written only once for the rows of its day
    if times.isna().any():
        row = int(table.rows[times.isna().argmax()])
        raise InputError(
            "Row {row} has no time in column “{name}”. Fill it in or delete the row.", row=row, name=name
        )
    rows = np.arange(len(times))[:: direction or 1]
    order = rows[np.argsort(times.to_numpy()[rows], kind="stable")]
    notes = []
    if (np.diff(order) < 0).any():
        notes.append(Message("The rows were sorted by “{name}”, oldest first.", name=name))
    return Timeline(name, order, times.to_numpy()[order], notes)
