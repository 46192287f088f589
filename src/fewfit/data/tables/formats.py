"""Reads a column's cells as values. How the training table wrote them is kept, and applied to new rows."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Flags, Indices
from fewfit._utils.formatting import some
from fewfit.data.tables.mangled import check_unmangled
from fewfit.data.tables.missing_codes import Span, without_codes
from fewfit.data.tables.percentages import are_percentages, with_signs_restored
from fewfit.messages import InputError
from fewfit.reading import RawTable, clean_text, is_missing, parse_numbers
from fewfit.reading.cells import (
    familiar_mark,
    is_doubtful,
    is_same_unit,
    shown_mark,
    split_unit,
    to_number,
)
from fewfit.reading.dates import ambiguous_dates, time_readings
from fewfit.reading.headings import unit_in
from fewfit.reading.numbers import Numbers, limit_sides, texts_among
from fewfit.runtime import note, repeat

_ID_DIGITS = re.compile(r"\n(0\d+|\d{16,})\n")  # 007, or more digits than a float keeps
_HUNDREDS = re.compile(r"\n\d{3}\n")
_NONE_ADDED = ("nil", "none", "无", "未加", "未添加")
_LOST_PERCENT = 10  # a cell without its % sign is 100 times too large, and this is halfway on a log scale


@dataclass(frozen=True)
class Format:
    """How a column's cells were written. A field is empty if the cells did not show it."""

    unit: str = ""
    decimal: str = ""
    thousands: str = ""
    date_order: str = ""
    span: Span = ()  # which tells missing-value codes from values
    marks: tuple[float, ...] | None = None  # the missing-value codes, once they are stated or assumed
    blank: float | None = None  # what an empty cell stands for, if not a missing value
    blank_category: str = ""  # the same, in a column of categories
    percent: bool = False  # whether they were percentages, which are held as fractions


def convert(raw: RawTable, name: str, learned: Format) -> tuple[pd.Series, Format]:
    """A column as numbers, times or text, and its format. Numbers keep any stray text among them."""
    declared = raw.units.get(name) or unit_in(name, bare=False)
    if learned.unit and name in raw.units and not is_same_unit(declared, learned.unit):
        raise _other_unit(int(raw.rows[0]), name, declared, learned.unit)
    values, found = _read(raw, name, learned)
    if learned.percent and holds_numbers(values):
        values = with_signs_restored(name, values, raw.cells(name), learned.span)
    if learned.blank is not None:
        values = with_blank(values, raw.cells(name), learned.blank)
    if not holds_numbers(values):
        return values, found
    values, span = without_codes(raw.rows, name, values, learned.span, learned.marks)
    percent = not found.unit and are_percentages(raw.cells(name))
    unit = found.unit or ("" if percent and declared in ("%", "％") else declared)
    return values, replace(found, unit=unit, span=span, percent=percent)


def holds_numbers(values: pd.Series) -> bool:
    """Whether `convert` gave numbers, perhaps with stray text among them."""
    return values.dtype.kind in "fiu" or values.dtype == object


def empty_cells(cells: pd.Series) -> Flags:
    """NA and - count too, since a DataFrame and an export cannot tell them from an empty cell."""
    if cells.dtype.kind in "fiu":
        return cells.isna().to_numpy(bool)
    return np.array([is_missing(cell) or str(cell).strip().lower() in _NONE_ADDED for cell in cells], bool)


def with_blank(values: pd.Series, cells: pd.Series, blank: float) -> pd.Series:
    """Missing-value codes and cells that cannot be read stay missing."""
    if not (empty := empty_cells(cells)).any():
        return values
    return values.astype(float if values.dtype.kind in "fiu" else object).mask(empty, blank)


def _other_unit(row: int, name: str, found: str, unit: str) -> InputError:
    return InputError(
        "Row {row} has “{name}” in {found}, but the model was fitted in {unit}. Give it in {unit}.",
        row=row,
        name=name,
        found=found,
        unit=unit,
    )


def _read(raw: RawTable, name: str, learned: Format) -> tuple[pd.Series, Format]:
    cells = raw.cells(name)
    if cells.dtype.kind in "fiuMm" or isinstance(cells.dtype, pd.CategoricalDtype):
        return cells, Format()
    cells, unit = _without_unit(raw.rows, name, cells, learned.unit)
    texts = texts_among(cells)
    joined = "\n".join(["", *texts, ""])
    marks = {mark for mark in ".," if mark in joined}
    mark = raw.decimal if marks else "."
    # What this file shows comes first: it may have been saved on another computer than the training table.
    mark = mark or shown_mark(texts) or raw.decimal_shown
    mark = mark or familiar_mark(texts, learned.decimal, learned.thousands)
    numbers = parse_numbers(cells, mark or ".")
    if not numbers.fill_column:
        return _times_or_text(raw, name, cells, learned.date_order)
    if not marks and _ID_DIGITS.search(joined):
        return _as_text(cells), Format(unit)
    check_unmangled(raw.rows, name, cells, numbers.values)
    if mark is None and "," in marks:
        _check_decimal_mark(raw, name, cells, ",")
    elif mark is None and raw.delimiter == ";" and _HUNDREDS.search(joined):  # 950 beside 1.250
        _check_decimal_mark(raw, name, cells, ".")
    if (limited := (limit_sides(raw.columns[name]) != 0) & ~numbers.stray).any():
        note(
            "In column “{name}”, a cell such as “{cell}” is only a limit. A result is known to lie beyond "
            "it, and an input is read as the limit itself. Such cells: {count}.",
            name=name,
            cell=cells[limited].iloc[0],
            count=int(limited.sum()),
        )
    if "%" in joined:
        _check_percentages(raw.rows, name, cells, numbers)
    decimal, thousands = "".join(marks & {mark or "."}), "".join(marks - {mark or "."})
    return _as_numbers(raw.rows, name, cells, numbers), Format(unit, decimal, thousands)


def _without_unit(rows: Indices, name: str, cells: pd.Series, learned: str) -> tuple[pd.Series, str]:
    """25 °C, 30 °C… are numbers, if no cell has another unit than the first, or the training table's."""
    filled = (cell for cell in cells if not is_missing(cell))
    unit = learned or split_unit(next(filled, ""))[1]
    alike = (split_unit(cell)[1] == unit or to_number(cell) is not None for cell in filled)
    if not unit or not (learned or all(alike)):
        return cells, ""
    split = [split_unit(cell, unit) for cell in cells.tolist()]
    for row, (_digits, found) in zip(rows, split, strict=True):
        if found not in ("", unit):
            raise _other_unit(int(row), name, found, unit)
    if not learned:
        note("“{name}” is read as numbers in {unit}.", name=name, unit=unit)
    return pd.Series([digits for digits, _unit in split], dtype=object), unit


def _check_decimal_mark(raw: RawTable, name: str, cells: pd.Series, mark: str) -> None:
    """Nothing shows whether 1,234 is about one or about a thousand."""
    for row, cell in zip(raw.rows, cells, strict=True):
        if is_doubtful(cell) and mark in cell:
            if raw.delimiter != ",":  # comma-separated files seldom have decimal commas
                raise InputError(
                    "Row {row} of column “{name}” has “{cell}”, where “{mark}” could mark decimals or "
                    "thousands. Say which with {setting.decimal:,} or {setting.decimal:.}",
                    row=int(row),
                    name=name,
                    cell=cell,
                    mark=mark,
                )
            note(
                "Commas in “{name}” are read as thousands separators. If they mark decimals, give "
                "{setting.decimal:,}",
                name=name,
            )
            return


def _check_percentages(rows: Indices, name: str, cells: pd.Series, numbers: Numbers) -> None:
    """A sign left off, as in 45 under 44% and 46%, would make one value a hundred times the others."""
    sizes = np.nan_to_num(np.abs(numbers.values))
    signed = np.array(["%" in str(cell) for cell in cells]) & (sizes > 0)
    if signed.any() and sizes.max() > max(1, _LOST_PERCENT * sizes[signed].max()):
        raise InputError(
            "Column “{name}” has “{percentage}” in row {row} but “{plain}” in row {other}. "
            "Write % in all of its cells, or in none.",
            name=name,
            percentage=cells.iloc[signed.argmax()],
            row=int(rows[signed.argmax()]),
            plain=clean_text(cells.iloc[sizes.argmax()]),
            other=int(rows[sizes.argmax()]),
        )
    note("“{name}” holds percentages. CSV files, Python and equations give 12% as 0.12.", name=name)


def _as_numbers(rows: Indices, name: str, cells: pd.Series, numbers: Numbers) -> pd.Series:
    values = pd.Series(numbers.values)
    if numbers.stray.any():
        _note_strays(rows, name, cells, numbers.stray)
        return values.astype(object).mask(numbers.stray, cells.astype(object))
    whole = (np.abs(numbers.values) < 2**53).all() and not (numbers.values % 1).any()
    return values.astype(np.int64) if whole else values


def _times_or_text(raw: RawTable, name: str, cells: pd.Series, learned: str) -> tuple[pd.Series, Format]:
    readings = time_readings(name, cells, raw.date_order)
    if learned in readings:
        readings = {learned: readings[learned]}
    if len(readings) > 1:  # left as text, and refused only where the dates matter
        repeat(ambiguous_dates(name, cells, list(readings.values())).message)
    order, times = next(iter(readings.items()), ("", cells))
    if len(readings) != 1 or times.dtype.kind == "m":
        return _as_text(cells), Format()
    stray = times.isna().to_numpy() & ~cells.map(is_missing).to_numpy(bool)
    if stray.any():
        _note_strays(raw.rows, name, cells, stray)
    return times, Format(date_order=order)


def _note_strays(rows: Indices, name: str, cells: pd.Series, stray: Flags) -> None:
    note(
        "In column “{name}”, cells that cannot be read count as missing: {cells} (row {rows}).",
        name=name,
        cells=some((f"“{cell}”" for cell in cells[stray]), 5),
        rows=some(rows[stray], 5),
    )


def _as_text(cells: pd.Series) -> pd.Series:
    texts = [clean_text(cell) or None for cell in cells.tolist()]
    return pd.Series(texts, dtype="str" if any(texts) else float)
