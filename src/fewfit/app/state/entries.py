"""What is typed into the run sheet, read as the rest of its column is written."""

import datetime as dt
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import cell_text, some
from fewfit.app.state import typed
from fewfit.data import Table
from fewfit.data.events import FAILED_RUN, NO, PASS, YES, distinct, value_key
from fewfit.data.infer.design import is_count
from fewfit.data.infer.kinds import Kind, column_kind
from fewfit.data.schema import Column, categories_of
from fewfit.data.statements.planned import planned_inputs
from fewfit.data.tables.percentages import counts_in_percent, hundredth
from fewfit.data.tables.spelling import Spelling
from fewfit.messages import InputError, Message
from fewfit.reading import parse_numbers
from fewfit.reading.cells import (
    category_codes,
    is_doubtful,
    is_missing,
    label,
    limit_side,
    name_key,
    to_number,
)
from fewfit.reading.dates import time_readings

_FEWEST_TO_JUDGE = 5  # values: with fewer, the quartiles depend on the most extreme one
_FAR_OUT = 3  # interquartile ranges beyond a quartile (Tukey, Exploratory Data Analysis, 1977)


@dataclass(frozen=True)
class TypedCell:
    cell: object  # as a workbook would hold it. None is blank.
    problem: Message | None = None  # why it cannot be read, in which case the cell is the text as typed

    @property
    def number(self) -> float:
        found = None if self.problem else to_number(self.cell)
        return np.nan if found is None else found


def read_entries(
    table: Table, name: str, given: Mapping[int, float | str], is_response: bool
) -> dict[int, TypedCell]:
    reader, entries = _ColumnReader(table, name, is_response), {}
    for run, cell in given.items():
        try:
            entries[run] = TypedCell(
                reader.read(cell.strip()) if isinstance(cell, str) else reader.spell(cell)
            )
        except InputError as error:
            entries[run] = TypedCell(cell, error.message)
    return entries


def far_out(values: Array) -> Flags:
    """Flag values beyond Tukey's outer fences. On a log scale these catch a lost digit, as in 8.5 for 85."""
    if len(known := values[np.isfinite(values)]) < _FEWEST_TO_JUDGE:
        return np.zeros(len(values), bool)
    first, third = np.quantile(known, [0.25, 0.75])
    low, high = first - _FAR_OUT * (third - first), third + _FAR_OUT * (third - first)
    if first > 0:
        low = max(low, first * (first / third) ** _FAR_OUT)
    return (values < low) | (values > high)


def new_values(
    table: Table, name: str, entries: Mapping[int, TypedCell], confirmed: Collection[int], is_category: bool
) -> dict[int, tuple[Message, str]]:
    """Find the new categories, and the fractions among counts. Each has the category that it nearly spells.

    To confirm one entry settles all that are like it.
    """
    cells = {run: each.cell for run, each in entries.items() if not each.problem and each.cell is not None}
    if known := categories_of(table.frame[name]) if is_category else _categories(table, name):
        known += tuple(label(cells[run]) for run in cells if run in confirmed)
        codes = zip(cells, category_codes(cells.values(), known), strict=True)
        return {run: _new_category(name, label(cells[run]), known) for run, code in codes if code < 0}
    fractions = [run for run in cells if entries[run].number % 1 > 0]
    if not fractions or any(run in confirmed for run in fractions) or not _holds_counts(table, name):
        return {}
    return {run: (_fraction(name, cells[run]), "") for run in fractions}


def _fraction(name: str, cell: object) -> Message:
    return Message(
        "“{name}” is {value}, but its other values are whole numbers.", name=name, value=cell_text(cell)
    )


def _new_category(name: str, text: str, known: tuple[str, ...]) -> tuple[Message, str]:
    words = {name_key(each): each for each in known if to_number(each) is None}
    meant = next((words[key] for key in get_close_matches(name_key(text), words, 1)), "")
    return _no_category(name, text, known).message, meant


def _no_category(name: str, text: str, known: Iterable[str]) -> InputError:
    return InputError(
        "“{name}” has no category “{value}”. It has: {categories}.",
        name=name,
        value=text,
        categories=some(known, 8),
    )


def _categories(table: Table, name: str) -> tuple[str, ...]:
    """List those of the file and of its plan. Numbers, dates and free text have none."""
    cells, planned = table.frame[name], planned_inputs(table).get(name)
    if planned:
        listed = pd.Series([*planned.values, *cells], dtype=object)
        return categories_of(listed) if planned.kind == "categories" else ()
    kind = column_kind(name, cells)
    is_one_word = kind == Kind.CONSTANT and cells.count() == len(cells) and to_number(cells.iloc[0]) is None
    return categories_of(cells) if kind == Kind.CATEGORY or is_one_word else ()


def _holds_counts(table: Table, name: str) -> bool:
    if planned := planned_inputs(table).get(name):
        return planned.kind == "int"
    values = parse_numbers(table.frame[name]).values
    return len(np.unique(known := values[np.isfinite(values)])) > 1 and is_count(known)


class _ColumnReader:
    def __init__(self, table: Table, name: str, is_response: bool) -> None:
        self._cells, self._format = table.frame[name], table.formats[name]
        self._column = Column(name, format=replace(self._format, percent=False, span=()))
        self._date_order = self._column.format.date_order or table.raw.date_order
        self._decimal = table.raw.decimal or table.raw.decimal_shown
        self._is_blank = not self._cells.count()
        self._is_response = is_response
        self._takes_numbers = is_response or (self._cells.dtype.kind in "fiu" and not self._is_blank)
        self._takes_numbers |= self._cells.dtype == object and parse_numbers(self._cells).fill_column
        self._categories = () if self._takes_numbers else _categories(table, name)
        texts = (cell for cell in table.raw.cells(name).head(1000) if isinstance(cell, str))
        self._has_percent_signs = self._takes_numbers and any("%" in text for text in texts)

    def read(self, text: str) -> object:
        if not text:
            return None
        if self._cells.dtype.kind == "M":
            return self._date(text)
        if self._takes_numbers and not is_missing(text):
            return (self._is_response and self._word(text)) or self._number(text)
        if (code := category_codes([text], self._categories)[0]) >= 0:
            return self._categories[int(code)]
        is_number = self._is_blank and not is_doubtful(text) and typed.as_text(to_number(text) or 0) == text
        return to_number(text) if is_number else text

    def spell(self, value: float) -> float | str:
        return Spelling(f"{typed.as_text(100 * value)}%") if self._format.percent else value

    @cached_property
    def _values(self) -> list[str]:
        return distinct(self._cells)

    @cached_property
    def _holds_words(self) -> bool:
        """Whether its results are words. Those for a failed run may stand among numbers too."""
        rest = [each for each in self._values if not FAILED_RUN.fullmatch(each)]
        return bool(rest) and not any(re.search(r"\d", each) for each in rest)

    def _word(self, text: str) -> str | None:
        """A result that is no number: a pass or fail, or a run that failed. None if it must be a number."""
        if not self._holds_words and re.search(r"\d", text):
            return None
        kind = next((each for each in (PASS, FAILED_RUN, YES, NO) if each.fullmatch(text)), None)
        if same := [each for each in self._values if value_key(each) == value_key(text)]:
            return same[0]
        if not self._holds_words:
            if all(map(FAILED_RUN.fullmatch, self._values)):  # nothing shows yet what the column holds
                return text if kind else None
            return text if kind is FAILED_RUN and set(self._values) != {"0", "1"} else None
        # NG beside pass and fail would be a third class.
        if alike := [each for each in self._values if kind and kind.fullmatch(each)]:
            return alike[0]
        if len(self._values) == 1 and to_number(text) is None:
            return text
        raise _no_category(self._column.name, text, self._values)

    def _number(self, text: str) -> object:
        """Among percentages, 55 is 55%. Among plain numbers 55% is 55, unless they are all fractions."""
        digits = text.rstrip("%％ ")
        if self._decimal and is_doubtful(digits):
            digits = digits.replace("," if self._decimal == "." else ".", "").replace(",", ".")
        value = typed.number(digits, self._column)
        if self._is_in_percent(value, has_sign=text[-1] in "%％"):
            value = hundredth(value)
        if side := limit_side(text):
            return ("<" if side < 0 else ">") + typed.as_text(self.spell(value))
        return self.spell(value)

    def _is_in_percent(self, number: float, has_sign: bool) -> bool:
        if self._format.percent and not (has_sign or self._has_percent_signs):
            # A workbook shows 55% and holds 0.55, so people type either.
            return counts_in_percent(self._column.name, number, self._format.span, strict=True)
        return self._format.percent or (has_sign and self._holds_fractions())

    def _holds_fractions(self) -> bool:
        return not self._is_blank and np.nanmax(np.abs(parse_numbers(self._cells).values), initial=0) <= 1

    def _date(self, text: str) -> dt.datetime | str:
        readings = time_readings("", pd.Series([text], dtype=object), self._date_order)
        times = [each.iloc[0] for each in readings.values() if each.dtype.kind == "M"]
        if len(times) != 1 or pd.isna(times[0]):
            raise InputError(
                "“{name}” needs a date with the year first, such as 2025-01-31, not “{value}”.",
                name=self._column.name,
                value=text,
            )
        if zone := self._cells.dt.tz:  # a workbook has no time zones, so such times stay text
            return str(times[0] if times[0].tz else times[0].tz_localize(zone))
        return times[0].tz_localize(None)
