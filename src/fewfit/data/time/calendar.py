"""A time that is spread over columns of whole numbers: year, month and day, or an hour beside a date."""

import re
from collections.abc import Iterable

import pandas as pd

from fewfit.data.tables.table import Table
from fewfit.reading import name_key

# Each part's names, and its smallest and largest values.
_PARTS = {
    "year": (r"y(ea)?r|yyyy|jahr|年份?", 1900, 2100),
    "month": (r"mon(th)?|mo|mm|monat|月份?", 1, 12),
    "day": (r"day|dd|dy|tag|日", 1, 31),
    "hour": (r"hour|hr|hh|stunde|小?时", 0, 24),
    "minute": (r"minute|min|分钟?", 0, 59),
}


def part_named(name: str) -> str | None:
    return next((part for part, (words, *_) in _PARTS.items() if re.fullmatch(words, name_key(name))), None)


def calendar_times(table: Table, dates: Iterable[str] = ()) -> tuple[list[str], pd.Series] | None:
    """The columns that together tell the time, and that time. `dates` are columns of whole days."""
    columns: dict[str, str] = {}
    for name, cells in table.frame.select_dtypes("number").items():
        part = part_named(name)
        if part and cells.dropna().isin(range(_PARTS[part][1], _PARTS[part][2] + 1)).all():
            columns.setdefault(part, name)
    parts = {part: table.frame[name].ffill() for part, name in columns.items()}
    if {"year", "month"} <= set(parts):
        days = {part: parts.get(part, 1) for part in ("year", "month", "day")}
        names = [columns[part] for part in days if part in columns]
        times = pd.to_datetime(days, errors="coerce")
    elif "hour" in parts and (date := next(iter(dates), None)):
        names, times = [date], table.frame[date].ffill()
    else:
        return None
    for part in ("hour", "minute") if "hour" in parts else ():
        if part in parts:
            names, times = [*names, columns[part]], times + pd.to_timedelta(parts[part], unit=part)
    return names, times
