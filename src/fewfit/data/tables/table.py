"""A table whose cells have been given their types."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Indices
from fewfit._utils.formatting import Percentage, cell_text
from fewfit.data.tables.formats import Format, convert, holds_numbers, with_blank
from fewfit.data.tables.missing_codes import without_codes
from fewfit.messages import InputError, Message
from fewfit.reading import RawTable, is_missing, parse_numbers, read_cells, to_number
from fewfit.reading.cells import label
from fewfit.reading.layout import turned
from fewfit.runtime import checkpoint, collecting_notes, note, repeat, working

# A column's missing-value codes. An empty list, or "none", says that it has none.
MissingCodes: TypeAlias = float | str | Sequence[float | str]
# What a column's empty cells stand for: a number or a category. UNKNOWN or None if they are missing values.
Blank: TypeAlias = float | str | None
UNKNOWN = "unknown"


@dataclass(frozen=True, eq=False)
class Table:
    raw: RawTable
    frame: pd.DataFrame  # numbers, times or text
    formats: Mapping[str, Format]
    notes: Sequence[Message]
    runs: Mapping[int, int] = field(default_factory=dict)  # by row, the numbers that a run sheet shows

    @classmethod
    def of(
        cls, raw: RawTable, *, lenient: bool = False, date_order: str = "", names: Sequence[str] | None = None
    ) -> "Table":
        """Learn each column's format. If `lenient`, an ambiguous column is left as it is.

        With `names`, the frame has only those columns.
        """
        columns, formats = {}, {}
        with collecting_notes() as notes, working(Message("Reading the table")):
            for name in raw.columns if names is None else names:
                checkpoint()
                try:
                    columns[name], formats[name] = convert(raw, name, Format(date_order=date_order))
                except InputError:
                    if not lenient:
                        raise
                    columns[name], formats[name] = raw.cells(name), Format()
        return cls(raw, pd.DataFrame(columns, index=range(len(raw.rows))), formats, [*raw.notes, *notes])

    @property
    def rows(self) -> Indices:
        return self.raw.rows

    @property
    def names(self) -> list[str]:
        return self.raw.names

    @property
    def numeric_names(self) -> set[str]:
        return {name for name in self.frame if self.frame[name].dtype.kind in "fi"}

    def shown(self, name: str) -> pd.Series:
        """Give a column's cells for people to read, with its percentages marked."""
        cells = self.frame[name]
        if not self.formats[name].percent:
            return cells
        marked = [Percentage(cell) if isinstance(cell, int | float) else cell for cell in cells.tolist()]
        return pd.Series(marked, cells.index, object)

    def take(self, positions: Indices) -> "Table":
        if np.array_equal(positions, np.arange(len(self.frame))):
            return self
        frame = self.frame.iloc[positions].reset_index(drop=True)
        return replace(self, raw=self.raw.take(positions), frame=frame)

    def with_missing_codes(self, missing: Mapping[str, MissingCodes]) -> "Table":
        """Take the numbers given for missing-value codes, and those columns' other doubtful ones as real."""
        columns, formats = {}, dict(self.formats)
        for name, given in missing.items():
            if (marks := listed_numbers(name, given)) == formats[name].marks:
                continue
            if not holds_numbers(self.frame[name]):
                raise InputError("{setting.missing} takes a column of numbers, not “{name}”.", name=name)
            columns[name], span = without_codes(self.rows, name, self.frame[name], (), marks)
            formats[name] = replace(formats[name], span=span, marks=marks)
        return replace(self, frame=self.frame.assign(**columns), formats=formats) if columns else self

    def with_blanks(self, blanks: Mapping[str, Blank]) -> "Table":
        """Read each empty cell of these columns as the number or the category given."""
        columns, formats = {}, dict(self.formats)
        for name, given in blanks.items():
            if given is None or str(given).strip().lower() == UNKNOWN:
                continue
            cells, blank, word = self.frame[name], to_number(given), label(given)
            if blank is None and _holds_words(cells) and not is_missing(word):
                is_empty = self.raw.cells(name).map(is_missing).to_numpy(bool)
                columns[name] = cells.astype(object).mask(is_empty, word)
                formats[name] = replace(formats[name], blank_category=word)
                note("In “{name}”, an empty cell is read as {value}.", name=name, value=word)
                continue
            if blank is None or not np.isfinite(blank):
                raise InputError(
                    "An empty cell of “{name}” can stand for a number, such as 0, or be “unknown”. "
                    "It cannot be “{value}”.",
                    name=name,
                    value=str(given),
                )
            if blank == formats[name].blank:
                continue
            if not holds_numbers(cells):
                raise InputError("{setting.blank} takes a column of numbers, not “{name}”.", name=name)
            filled = with_blank(cells, self.raw.cells(name), blank)
            columns[name], span = without_codes(self.rows, name, filled, (), formats[name].marks)
            formats[name] = replace(formats[name], span=span, blank=blank)
            note("In “{name}”, an empty cell is read as {value}.", name=name, value=cell_text(blank))
        return replace(self, frame=self.frame.assign(**columns), formats=formats) if columns else self

    def with_decimal(self, decimal: str) -> "Table":
        return Table.of(replace(self.raw, decimal=decimal))

    def with_labels(self, names: Sequence[str]) -> "Table":
        """These columns hold categories, even if they are written as numbers."""
        labels = {name: self.raw.cells(name).astype("category") for name in names}
        return replace(self, frame=self.frame.assign(**labels))


def _holds_words(cells: pd.Series) -> bool:
    return cells.dtype.kind in "OUTb" and not parse_numbers(cells).fill_column


def listed_numbers(name: str, given: MissingCodes) -> tuple[float, ...]:
    cells = given.split(",") if isinstance(given, str) else np.atleast_1d(np.array(given, object)).tolist()
    marks = {cell: to_number(cell) for cell in cells if str(cell).strip().lower() not in ("", "none")}
    for cell in (cell for cell, mark in marks.items() if mark is None):
        raise InputError("“{name}” needs a number, not “{value}”.", name=name, value=str(cell))
    return tuple(sorted(mark for mark in marks.values() if mark is not None))


Source: TypeAlias = (
    pd.DataFrame | RawTable | Table | str | os.PathLike[str] | Mapping[Any, Any] | list[Any] | np.ndarray
)


def as_raw(source: Source, **reading: Any) -> RawTable:
    """The cells of a file or a DataFrame, whose rows are numbered from 1."""
    if isinstance(source, str | os.PathLike):
        return read_cells(source, **reading)
    if isinstance(source, Table):
        return source.raw
    if isinstance(source, RawTable):
        return source
    frame = as_frame(source)
    if not reading.get("transpose"):
        return RawTable.of(frame)
    return turned(RawTable.of(frame if frame.index.dtype.kind in "iu" else frame.reset_index()))


def as_frame(source: Any) -> pd.DataFrame:
    """Make a DataFrame of whatever pandas can. A dict of single values is one row."""
    if isinstance(source, pd.DataFrame):
        return source
    is_row = isinstance(source, Mapping) and not any(map(pd.api.types.is_list_like, source.values()))
    try:
        return pd.DataFrame([source] if is_row else 0 if source is None else source)
    except (TypeError, ValueError) as error:
        raise InputError(
            "This {kind} is no table. Give a DataFrame, a file's path, or a dict of columns of one length.",
            kind=type(source).__name__,
        ) from error


def as_table(source: Source, **reading: Any) -> Table:
    return source if isinstance(source, Table) else Table.of(as_raw(source, **reading))


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a table from text, a workbook, a MATLAB file or Parquet, as `fewfit fit` does.

    Notes on the reading become warnings, and stray text among numbers becomes NaN.

    Parameters
    ----------
    path : str or path
        The file. Its format is recognised from its content.
    **options
        These resolve what is ambiguous. `sheet` is a name, or a position from 1. `variable` holds MATLAB
        names, as in "X,y". `header_row` counts from 1, and 0 means that there is no header. `encoding` is a
        codec's name, `decimal` is "." or ",", and `date_order` is "dmy", "mdy" or "ymd".
        `transpose=True` reads a table that has a row for each quantity. With
        `every_row=True`, as for rows to predict, none is skipped as a total and no blank is filled down.
    """
    table = as_table(path, **options)
    repeat(*table.notes)
    for name in table.frame.columns[table.frame.dtypes == "object"]:
        table.frame[name] = parse_numbers(table.frame[name]).values
    return table.raw.with_plan(table.frame)
