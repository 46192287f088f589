"""Dates and times in their usual spellings. Where day and month could be swapped, both readings are given."""

import datetime as dt
import re
import unicodedata

import numpy as np
import pandas as pd

from fewfit.messages import InputError
from fewfit.reading.cells import is_missing

ORDERS = ("dmy", "mdy", "ymd")

_SEARCHED, _SAMPLE = 200, 20  # the first cells, and the filled ones among them, that show a column's type
_READABLE = 0.8  # a choice: the share of cells that must be dates. A note names the others.
_HALF_YEAR = 183  # days. A longer step back, without years, is a step forward over New Year.
_DAY_NUMBERS = (20_000, 80_000)  # a spreadsheet's, from 1954 to 2119
_TICK = 5  # seconds. A choice: a logger's times are multiples of it, and other numbers are so only by chance.
_UNIX_SECONDS = (1e8, 5e9)  # from 1973 to 2128

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH_NUMBERS = {name: number for number, name in enumerate(_MONTHS, 1)}
_MONTH_NUMBERS |= {"mär": 3, "mrz": 3, "mai": 5, "okt": 10, "dez": 12}
_MONTH = rf"(?:{'|'.join(_MONTH_NUMBERS)})[a-z]{{0,6}}"
_TIME = (
    r"(?P<half>[上下]午)? ?(?P<hour>\d\d?)[:时点](?:(?P<minute>\d\d?)[:分]?)?"
    r"(?:(?P<second>\d\d?(?:[.,]\d+|:\d{3})?)秒?)? ?(?P<m>[ap]m)? ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?)?"
)
CLOCK = re.compile(rf"(?=.*\d:\d\d|.*[时点]){_TIME}", re.IGNORECASE)
DATE = re.compile(
    rf"""(?: (?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (?: (?P<a>\d{{4}}|\d\d?|{_MONTH}) (?:[-/.年]\ ?|\ ) (?P<b>\d\d?|{_MONTH}) (?:st|nd|rd|th)?
        (?:[-/.月,]\ ?|\ ) (?P<c>\d{{4}}|\d\d?) [日号]?
    |   (?P<year>(?:19|20)\d\d) [-/年] (?P<month>\d\d?) 月?
    |   (?P<name>{_MONTH}) [-\ ] (?P<of>\d{{4}})
    )
    (?: (?:[t_]|,?\ +|(?<=日)) {_TIME.replace(" ", "[ ]")} )?""",
    re.IGNORECASE | re.VERBOSE,
)
DAY_OF_YEAR = re.compile(  # as a spreadsheet shows a date that was typed without its year
    rf"(?:(?P<month>\d\d?)月(?P<day>\d\d?)[日号]|(?P<nth>\d\d?)(?:-|\. )(?P<name>{_MONTH}))(?: ?{_TIME})?",
    re.IGNORECASE,
)
_PERIOD = re.compile(r"(.*\S[ T](\d\d?):\d\d) ?[-–~] ?(\d\d?):\d\d")  # 2024-03-05 08:00-09:00
TIME_NAME = re.compile(r"(?<![a-z])(time|zeit)(?![a-z])|时间|时刻", re.IGNORECASE)
_DATE_NAME = re.compile(r"(?<![a-z])(date|datum|datetime|timestamp)(?![a-z])|日期|时间戳", re.IGNORECASE)


def _text(cell: object) -> str:
    return unicodedata.normalize("NFKC", str(cell)).strip()


def is_date(cell: object) -> bool:
    return isinstance(cell, dt.date) or bool(DATE.fullmatch(_text(cell)))


def is_clock(cell: object) -> bool:
    return bool(CLOCK.fullmatch(_text(cell)))


def period_starts(cells: list) -> list:
    """Cut 08:00-09:00 to its start. An end moves with its start, or passes 12, which no zone does."""
    if not any(_PERIOD.fullmatch(_text(cell)) for cell in cells[:_SAMPLE]):
        return cells
    matches = [_PERIOD.fullmatch(_text(cell)) for cell in cells]
    starts, ends = np.array([(int(match[2]), int(match[3])) for match in matches if match]).T
    if ends.max() <= 12 and not (np.ptp(ends) > 1 and np.ptp((ends - starts) % 24) <= 1):
        return cells
    return [match[1] if match else cell for cell, match in zip(cells, matches, strict=True)]


def _seconds(match: re.Match[str]) -> float:
    hour = int(match["hour"] or 0)
    if half := (match["half"] or match["m"] or "").lower():
        hour = hour % 12 + 12 * (half in ("pm", "下午"))
    second = float(re.sub("[,:]", ".", match["second"] or "0"))
    return 3600 * hour + 60 * int(match["minute"] or 0) + second


def utc_offset(cell: object) -> dt.timedelta | None:
    """The offset that this one cell states. A column's times are all read in the zone of its last."""
    if isinstance(cell, str):
        zone = (match := DATE.fullmatch(cell.strip())) and _zone(match)
        return zone.utcoffset(None) if zone else None
    return cell.utcoffset() if isinstance(cell, dt.datetime) and cell is not pd.NaT else None


def _zone(match: re.Match[str]) -> dt.timezone | None:
    if offset := re.fullmatch(r"([+-])([01]\d):?(\d\d)?", match["zone"] or ""):
        size = dt.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return dt.timezone(size if offset[1] == "+" else -size)
    return dt.UTC if match["zone"] else None


def _month(text: str) -> int:
    return _MONTH_NUMBERS.get(text[:3].lower()) or int(text)


def order_shown(match: re.Match[str], parts: list[str]) -> str:
    """A long year or a month's name fixes the order of a date's parts."""
    if parts[0].isalpha():
        return "mdy"
    return "ymd" if len(parts[0]) == 4 or "年" in match[0] else "dmy" if parts[1].isalpha() else ""


def _moment(match: re.Match[str] | None, order: str) -> dt.datetime | None:
    """A matched date in one order of its parts, unless it shows its own."""
    if match is None:
        return None
    parts = [match["year"] or match["of"], match["month"] or match["name"], "1"]
    if match["a"]:
        parts = [match["a"], match["b"], match["c"]]
    order = order_shown(match, parts) or order
    year, month, day = (parts[order.index(part)] for part in "ymd")
    century = 0 if len(year) == 4 else 2000 if year < "70" else 1900  # 1970 to 2069
    try:
        date = dt.datetime(century + int(year), _month(month), int(day), tzinfo=_zone(match))
        return date + dt.timedelta(seconds=_seconds(match)) if len(year) > 1 else None
    except (ValueError, OverflowError):
        return None


def _without_years(matches: list[re.Match[str] | None]) -> pd.Series:
    """The time since New Year, since no year may be made up. A log runs on from December into January."""
    parts = [(_month(m["month"] or m["name"]), int(m["day"] or m["nth"])) if m else None for m in matches]
    lengths = [0, 31, 29 if (2, 29) in parts else 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    days = pd.Series(
        sum(lengths[: part[0]]) + part[1] - 1 + _seconds(match) / 86400 if part and match else np.nan
        for part, match in zip(parts, matches, strict=True)
    )
    steps = days.ffill().diff()
    days += sum(lengths) * ((steps < -_HALF_YEAR).cumsum() - (steps > _HALF_YEAR).cumsum())
    return pd.to_timedelta(days, unit="D").dt.round("s")


def _show_time_of_day(days: pd.Series) -> bool:
    """Tell 45364.85417, which is 20:30, from a duration of that size, such as 45364.85 seconds."""
    seconds = (days * 86400).round()
    return bool((seconds % _TICK == 0).all() and (days != days.round(3)).any())


def _from_numbers(name: str, numbers: pd.Series) -> pd.Series | None:
    """Spreadsheet day numbers, 20240131, 20240131083000, and Unix seconds or milliseconds."""
    dated = _DATE_NAME.search(name)
    if not dated and not TIME_NAME.search(name):
        return None
    numbers = numbers.astype(float)
    low, high = numbers.min(), numbers.max()

    def lie_within(ends: tuple[float, float], scale: float = 1) -> bool:
        return low > ends[0] * scale and high < ends[1] * scale

    if lie_within(_DAY_NUMBERS) and (dated or _show_time_of_day(numbers.dropna())):
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")
    for form, scale in (("%Y%m%d", 1), ("%Y%m%d%H%M", 1e4), ("%Y%m%d%H%M%S", 1e6)):
        if lie_within((1900_00_00, 2100_00_00), scale):
            times = pd.to_datetime(numbers.map("{:.0f}".format), format=form, errors="coerce")
            return times if times.count() >= _READABLE * numbers.count() else None
    units = [unit for unit, scale in (("s", 1), ("ms", 1e3)) if lie_within(_UNIX_SECONDS, scale)]
    return pd.to_datetime(numbers, unit=units[0]) if units else None


def time_readings(name: str, cells: pd.Series, order: str | None = None) -> dict[str, pd.Series]:
    """The ways to read a column as dates or as times of day: none, one, or more if it is ambiguous.

    Each stands under its order of day, month and year, or under "" if the cells leave no choice.
    """
    if cells.dtype.kind in "Mm":
        return {"": cells}
    if cells.dtype.kind in "fiub":
        return {} if (times := _from_numbers(name, cells)) is None else {"": times}
    listed = period_starts(cells.tolist())
    first = [cell for cell in listed[:_SEARCHED] if not is_missing(cell)][:_SAMPLE]
    if first and all(map(is_clock, first)):
        clocks = (CLOCK.fullmatch(_text(cell)) for cell in listed)
        return {"": pd.Series(pd.to_timedelta([_seconds(c) if c else np.nan for c in clocks], unit="s"))}
    if first and all(DAY_OF_YEAR.fullmatch(_text(cell)) for cell in first):
        return {"": _without_years([DAY_OF_YEAR.fullmatch(_text(cell)) for cell in listed])}
    if 2 * sum(map(is_date, first)) <= len(first):
        return {}

    matches = [DATE.fullmatch(_text(cell)) for cell in listed]
    open_order = any(m and m["a"] and len(m["a"]) < 3 and m["b"].isdigit() for m in matches)
    readings = {
        way: pd.Series(pd.to_datetime([_moment(match, way or "ymd") for match in matches], utc=True))
        for way in ([""] if not open_order else [order] if order else ORDERS)
    }
    dotted = all(match[0].startswith(f"{match['a']}.") for match in matches if match)
    if dotted and len(readings) > 1 and readings["dmy"].count() >= readings["mdy"].count():
        del readings["mdy"]  # no locale writes the month first with dots
    # Where the offset changes, as in summer, the last one is the user's clock.
    zone = next((_zone(match) for match in reversed(matches) if match and match["zone"]), None)
    readings = {way: times.dt.tz_convert(zone) for way, times in readings.items()}
    most = max(times.count() for times in readings.values())
    if most < _READABLE * sum(not is_missing(cell) for cell in listed):
        return {}
    readings = {way: times for way, times in readings.items() if times.count() == most}
    spans = {way: times.max() - times.min() for way, times in readings.items()}
    if spans.get("ymd", min(spans.values())) > min(spans.values()):
        del readings["ymd"]  # 31/01/24 among other days of that year is not in 2031
    first_reading = next(iter(readings.values()))
    distinct = {way: times for way, times in readings.items() if not times.equals(first_reading)}
    if len(readings) > 1 and not distinct:  # as with 01/01/2024, which shows no order
        return {"": first_reading}
    return {next(iter(readings)): first_reading, **distinct}


def ambiguous_dates(name: str, cells: pd.Series, readings: list[pd.Series]) -> InputError:
    at = ((readings[0] != readings[1]) & readings[0].notna()).argmax()
    return InputError(
        "In column “{name}”, “{cell}” could be {one} or {other}. Give {setting.date_order:dmy}, mdy or ymd.",
        name=name,
        cell=str(cells.iloc[at]),
        one=str(readings[0].iloc[at])[:10],
        other=str(readings[1].iloc[at])[:10],
    )
