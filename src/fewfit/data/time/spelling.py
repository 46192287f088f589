"""Writing a time as the user's table writes its own."""

import calendar
import datetime as dt
import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewfit._utils.arrays import evenly
from fewfit.data.tables.spelling import SpeltTime
from fewfit.reading.cells import label
from fewfit.reading.dates import CLOCK, DATE, DAY_OF_YEAR, ORDERS, order_shown, period_starts

_DIGITS = ("{time:%Y%m%d}", "{time:%Y%m%d%H%M}", "{time:%Y%m%d%H%M%S}", "{unix:.0f}", "{unix:.0f}000")
_PARTS = {"y": "year", "m": "month", "d": "day"}
_GROUPS = {"of": "year", "name": "month", "nth": "day"}
_WORDS = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\})(st|nd|rd|th)\b", re.IGNORECASE)
_CELLS_TRIED = 100  # bounds the time
_STAND_IN_YEARS = (2001, 2004, 2003)  # a common year, a leap year, and the year before a leap year


@dataclass(frozen=True)
class TimeSpelling:
    template: str  # for str.format, with the fields of `_fields`
    year: int = 0  # that stands in for a log which names none

    @classmethod
    def of(cls, cells: pd.Series, times: pd.Series) -> "TimeSpelling | None":
        """The template that spells these times as their cells do. A workbook's dates have no spelling."""
        is_dated, rows = times.dtype.kind == "M", evenly(len(cells), _CELLS_TRIED)
        if times.dtype.kind not in "Mm" or (is_dated and isinstance(cells.iloc[-1], dt.date)):
            return None
        texts = [
            unicodedata.normalize("NFKC", label(cell)) for cell in period_starts(cells.iloc[rows].tolist())
        ]
        templates = list(_DIGITS) if is_dated else []
        for pattern in (DATE,) if is_dated else (DAY_OF_YEAR, CLOCK):
            if matches := list(filter(None, map(pattern.fullmatch, texts))):
                longest = max(reversed(matches), key=lambda match: len(list(filter(None, match.groups()))))
                templates = list(dict.fromkeys(_template(longest, matches, order) for order in ORDERS))
        found = [
            cls(template, year) for template in templates for year in ((0,) if is_dated else _STAND_IN_YEARS)
        ]
        pairs = list(zip(times.iloc[rows].tolist(), texts, strict=True))
        scores = [sum(each(time).casefold() == text.casefold() for time, text in pairs) for each in found]
        return found[int(np.argmax(scores))] if any(scores) else None

    def __call__(self, time: pd.Timestamp | pd.Timedelta) -> str:
        if isinstance(time, pd.Timedelta):  # since New Year or since midnight, so a workbook gets text too
            fields = _fields(pd.Timestamp(self.year, 1, 1) + time)
            return self.template.format(**fields, hours=time // pd.Timedelta(hours=1))
        return SpeltTime.of(self.template.format(**_fields(time)), time)


def _fields(time: pd.Timestamp) -> dict[str, object]:
    wall = time.tz_localize(None)
    return {
        **{part: getattr(time, part) for part in ("year", "month", "day", "hour", "minute")},
        "time": wall,
        "unix": wall.timestamp(),
        "second": time.second + time.microsecond / 1e6,
        "name": calendar.month_name[time.month],
        "weekday": calendar.day_name[time.weekday()],
        "twelve": (time.hour - 1) % 12 + 1,
        "m": "AM" if time.hour < 12 else "PM",
        "half": "上午" if time.hour < 12 else "下午",
    }


def _template(example: re.Match[str], matches: list[re.Match[str]], order: str) -> str:
    """The example, with a field in place of each of its parts."""
    groups = {group: text for group, text in example.groupdict().items() if text and group != "zone"}
    parts, template = dict(_GROUPS), example[0]
    if "a" in groups:
        order = order_shown(example, [example["a"], example["b"]]) or order
        parts |= {group: _PARTS[letter] for group, letter in zip("abc", order, strict=True)}
    if {"m", "half"} & set(groups):
        parts["hour"] = "twelve"
    elif example.re is CLOCK and int(groups["hour"]) > 24:
        parts["hour"] = "hours"
    for group in sorted(groups, key=example.start, reverse=True):
        part, text = parts.get(group, group), groups[group]
        if text.isalpha():
            field = part if part != "month" else "name" if len(text) > 3 else "name:.3"
        elif part == "year":
            field = "year" if len(text) == 4 else "time:%y"
        elif part == "second":
            field = f"second:0{len(text)}.{max(0, len(text) - 3)}f"
        else:
            field = part if any(len(match[group] or "") == 1 for match in matches) else f"{part}:02"
        template = f"{template[: example.start(group)]}{{{field}}}{template[example.end(group) :]}"
    return _WORDS.sub(
        lambda word: "" if word[2] else "{weekday}" if len(word[0]) > 3 else "{weekday:.3}", template
    )
