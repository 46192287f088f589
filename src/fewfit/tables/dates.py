"""Dates and times in their usual spellings. Where day and month could be swapped, both readings are given."""

import datetime as dt
import re
import unicodedata

import numpy as np
import pandas as pd

from fewfit.messages import InputError
from fewfit.tables.numbers import is_missing

ORDERS = ("dmy", "mdy", "ymd")

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_TIME = (
    r"(?P<half>[上下]午)? ?(?P<hour>\d\d?)[:时点](?:(?P<minute>\d\d?)[:分]?)?"
    r"(?:(?P<second>\d\d?(?:[.,]\d+)?)秒?)? ?(?P<m>[ap]m)? ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?)?"
)
_CLOCK = re.compile(rf"(?=.*\d:\d\d|.*[时点]){_TIME}", re.IGNORECASE)
_DATE = re.compile(
    rf"""(?: (?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (?: (?P<a>\d{{4}}|\d\d?|{_MONTH}) (?:[-/.年]\ ?|\ ) (?P<b>\d\d?|{_MONTH}) (?:st|nd|rd|th)?
        (?:[-/.月,]\ ?|\ ) (?P<c>\d{{4}}|\d\d?) [日号]?
    |   (?P<year>(?:19|20)\d\d) [-/年] (?P<month>\d\d?) 月?
    |   (?P<name>{_MONTH}) [-\ ] (?P<of>\d{{4}})
    )
    (?: (?:[t_]|,?\ +|(?<=日)) {_TIME.replace(" ", "[ ]")} )?""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE_NAME = re.compile(r"(?<![a-z])(date|datum|datetime|timestamp)(?![a-z])|日期|时间戳", re.IGNORECASE)


def _text(cell: object) -> str:
    return unicodedata.normalize("NFKC", str(cell)).strip()


def is_date(cell: object) -> bool:
    return isinstance(cell, dt.date) or bool(_DATE.fullmatch(_text(cell)))


def is_clock(cell: object) -> bool:
    return bool(_CLOCK.fullmatch(_text(cell)))


def _seconds(match: re.Match[str]) -> float:
    hour = int(match["hour"] or 0)
    if half := (match["half"] or match["m"] or "").lower():
        hour = hour % 12 + 12 * (half in ("pm", "下午"))
    seconds = 3600 * hour + 60 * int(match["minute"] or 0) + float((match["second"] or "0").replace(",", "."))
    if offset := re.fullmatch(r"([+-])(\d\d):?(\d\d)?", match["zone"] or ""):
        seconds -= int(offset[1] + "1") * (3600 * int(offset[2]) + 60 * int(offset[3] or 0))
    return seconds


def _moment(match: re.Match[str] | None, order: str) -> dt.datetime | None:
    """A matched date in one order of its parts. A long year or a month's name fixes the order itself."""
    if match is None:
        return None
    parts = [match["year"] or match["of"], match["month"] or match["name"], "1"]
    if match["a"]:
        parts = [match["a"], match["b"], match["c"]]
    if parts[0].isalpha():
        order = "mdy"
    elif len(parts[0]) == 4 or "年" in match[0]:
        order = "ymd"
    elif parts[1].isalpha():
        order = "dmy"
    year, month, day = (parts[order.index(part)] for part in "ymd")
    century = 0 if len(year) == 4 else 2000 if year < "70" else 1900
    try:
        number = _MONTHS.index(month[:3].lower()) + 1 if month.isalpha() else int(month)
        date = dt.datetime(century + int(year), number, int(day), tzinfo=dt.UTC if match["zone"] else None)
        return date + dt.timedelta(seconds=_seconds(match)) if len(year) > 1 else None
    except (ValueError, OverflowError):
        return None


def _from_numbers(numbers: pd.Series) -> list[pd.Series]:
    """Spreadsheet day numbers, 20240131, and Unix seconds or milliseconds."""
    numbers = numbers.astype(float)
    low, high = numbers.min(), numbers.max()
    if low > 20_000 and high < 80_000:
        return [pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")]
    if low > 1900_00_00 and high < 2100_00_00:
        return [pd.to_datetime(numbers.map("{:.0f}".format), format="%Y%m%d", errors="coerce")]
    units = [unit for unit, scale in (("s", 1), ("ms", 1e3)) if low > 1e8 * scale and high < 5e9 * scale]
    return [pd.to_datetime(numbers, unit=unit) for unit in units]


def time_readings(name: str, cells: pd.Series, order: str | None = None) -> list[pd.Series]:
    """The ways to read a column as dates or as times of day: none, one, or more if it is ambiguous."""
    if cells.dtype.kind in "Mm":
        return [cells]
    if cells.dtype.kind in "fiub":
        return _from_numbers(cells) if _DATE_NAME.search(name) else []
    listed = cells.tolist()
    first = [cell for cell in listed[:200] if not is_missing(cell)][:20]
    if first and all(map(is_clock, first)):
        clocks = (_CLOCK.fullmatch(_text(cell)) for cell in listed)
        return [
            pd.Series(pd.to_timedelta([_seconds(clock) if clock else np.nan for clock in clocks], unit="s"))
        ]
    if 2 * sum(map(is_date, first)) <= len(first):
        return []

    matches = [_DATE.fullmatch(_text(cell)) for cell in listed]
    open_order = any(match and match["a"] and len(match["a"]) < 3 for match in matches)
    readings = {
        way: pd.Series(pd.to_datetime([_moment(match, way) for match in matches], utc=True))
        for way in ([order] if order else ORDERS if open_order else ["ymd"])
    }
    if not any(match and match["zone"] for match in matches):
        readings = {way: times.dt.tz_localize(None) for way, times in readings.items()}
    most = max(times.count() for times in readings.values())
    if most < 0.8 * sum(not is_missing(cell) for cell in listed):
        return []
    readings = {way: times for way, times in readings.items() if times.count() == most}
    spans = {way: times.max() - times.min() for way, times in readings.items()}
    if spans.get("ymd", min(spans.values())) > min(spans.values()):
        del readings["ymd"]  # 31/01/24 among other days of that year is not in 2031
    best, *others = readings.values()
    return [best, *(times for times in others if not times.equals(best))]


def ambiguous_dates(name: str, cells: pd.Series, readings: list[pd.Series]) -> InputError:
    at = ((readings[0] != readings[1]) & readings[0].notna()).argmax()
    return InputError(
        "In column “{name}”, “{cell}” could be {one} or {other}. Give --date-order dmy, mdy or ymd.",
        name=name,
        cell=str(cells.iloc[at]),
        one=str(readings[0].iloc[at])[:10],
        other=str(readings[1].iloc[at])[:10],
    )
