"""Named columns of cells, just as a file or a DataFrame holds them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Flags, Indices
from fewfit.messages import InputError, Message
from fewfit.reading.cells import shown_mark
from fewfit.reading.names import ColumnNames, column_headings, column_names, numbered_repeats
from fewfit.reading.plan_sheet import PLAN_SHEET, RunPlan

_SEARCHED_ROWS = 1000  # for a decimal mark, which bounds the time


@dataclass(frozen=True, eq=False)
class RawTable:
    columns: Mapping[str, np.ndarray | pd.Series]  # a file's cells, or a column that came with a type
    rows: Indices  # each row's number in the user's file, from 1
    delimiter: str = ""  # of a text file
    name: str = ""
    part: str = ""  # the sheet or the MATLAB variables that were read
    decimal: str | None = None  # as the user stated it, like the order of dates
    date_order: str | None = None
    notes: Sequence[Message] = ()  # on how the file was read
    units: Mapping[str, str] = field(default_factory=dict)  # from a row under the header
    other_names: Sequence[Mapping[str, str]] = ()  # of the columns, by row of the header
    repeats: Mapping[str, str] = field(default_factory=dict)  # such as “heat (2)”, with its heading
    hidden: Collection[str] = ()  # columns of a workbook
    uncalculated: Collection[str] = ()  # columns of formulas that have no values
    plan: RunPlan | None = None  # of a table that `design` laid out

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "RawTable":
        """A DataFrame's columns. An index of timestamps is a column too, and any other index is dropped."""
        plan = RunPlan.of(frame.attrs[PLAN_SHEET]) if PLAN_SHEET in frame.attrs else None
        if isinstance(frame.index, pd.DatetimeIndex):
            frame = frame.reset_index(names=frame.index.name or "time index", allow_duplicates=True)
        columns = dict(zip(column_names(frame), (cells for _, cells in frame.items()), strict=True))
        return cls(
            columns, np.arange(len(frame)) + 1, repeats=numbered_repeats(column_headings(frame)), plan=plan
        )

    @property
    def names(self) -> ColumnNames:
        return ColumnNames(self.columns, self.other_names)

    def cells(self, name: str) -> pd.Series:
        column = self.columns[name]
        if not isinstance(column, pd.Series):
            return pd.Series(column.astype(object), dtype=object, copy=False)
        is_arrow = isinstance(column.dtype, pd.ArrowDtype)
        return pd.Series(column.tolist()) if is_arrow else column.reset_index(drop=True)

    def with_plan(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame, made to remember this table's plan."""
        frame.attrs |= {PLAN_SHEET: self.plan.rows()} if self.plan else {}
        return frame

    def check_calculated(self, name: str) -> None:
        if name in self.uncalculated:
            raise InputError(
                "“{name}” holds formulas that were never calculated. Open the workbook in a spreadsheet "
                "program, and save it again.",
                name=name,
            )

    def blanked(self, name: str, rows: Flags) -> "RawTable":
        """Empty these cells of one column."""
        if not rows.any():
            return self
        return replace(self, columns={**self.columns, name: self.cells(name).astype(object).mask(rows, "")})

    def take(self, positions: Indices) -> "RawTable":
        columns = {name: cells.take(positions) for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[positions])

    @cached_property
    def decimal_shown(self) -> str | None:
        """The decimal mark, if all the columns that show one agree."""
        marks = {shown_mark(cells[:_SEARCHED_ROWS].tolist()) for cells in self.columns.values()} - {None}
        return marks.pop() if len(marks) == 1 else None
