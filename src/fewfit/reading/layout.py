"""Finds the table in a grid of cells: the header, the rows of data and the columns, in turn."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Flags, Indices, consecutive_runs
from fewfit._utils.formatting import some
from fewfit.messages import InputError
from fewfit.reading.body import check_fields, data_rows, fill_down
from fewfit.reading.grid import CellGrid, transposed
from fewfit.reading.header import GridTop, align_short_header, with_numbered_header
from fewfit.reading.headings import header_texts, names_and_units, other_names
from fewfit.reading.limits import check_shape
from fewfit.reading.names import numbered_repeats, unique_names
from fewfit.reading.raw import RawTable
from fewfit.runtime import note

_FEWEST_OLDER = 5  # rows above any pasted ones; fewer could not have been fitted


def find_table(
    grid: CellGrid, header_row: int | None = None, every_row: bool = False, transpose: bool = False
) -> RawTable:
    """`header_row` is the header's number in the file, or 0 if there is none.

    With `every_row`, nothing under the header is taken for a total or a remark, and no blank is filled.
    """
    grid = _without_pasted_outputs(transposed(grid) if transpose else grid)
    if not grid.cells.size:
        raise InputError("The file is empty.")
    if header_row != 0:
        grid, header_row = with_numbered_header(grid, header_row)
    start = int(np.searchsorted(grid.rows, header_row, side="right")) if header_row else 0
    if header_row and header_row not in grid.rows:
        raise InputError("Row {row} is empty, so it cannot be the header.", row=header_row)
    top = GridTop(grid, start)
    if header_row is None:
        header, start = top.header()
    else:
        header = [start - 1] if header_row else []
    body = data_rows(grid, top, header, start, every_row)
    if not len(body):
        raise InputError("The table has a header, but no rows of data.")
    header = [row for row in header if row not in body]
    align_short_header(grid, top.usual, header, body)
    filled = (grid.cells != "")[body]
    if grid.fields is not None:
        check_fields(grid, grid.fields, filled, header, body)
    if header:
        headings, units = names_and_units(texts := header_texts(grid.cells, header))
        kept = _table_columns(grid.cells[header[0]] != "", filled, every_row)
        _refuse_twin_tables(headings, kept)
    else:
        headings, used = [""] * filled.shape[1], np.flatnonzero(filled.any(axis=0))
        kept, units = np.arange(0 if grid.delimiter else used[0], used[-1] + 1), headings
        note(
            "No header was found, so the first row is data. If there is a header, give its row with "
            "{setting.header_row}."
        )
    body = body[filled[:, kept].any(axis=1)]
    check_shape(len(body), len(kept))
    _note_skipped_rows(grid, header, body)
    table = _cut_out(grid, body, kept, headings, units, every_row)
    rows = ([row[column] for column in kept] for row in (other_names(texts) if header else ()))
    names = list(table.columns)
    return replace(table, other_names=[dict(zip(names, row, strict=True)) for row in rows if row != names])


def turned(raw: RawTable, every_row: bool = False) -> RawTable:
    """The table that lies sideways in these columns."""
    cells = np.array([[name, *raw.cells(name).tolist()] for name in raw.columns], object)
    cells[pd.isna(cells)] = ""
    table = find_table(CellGrid(cells, np.arange(len(cells)) + 1), every_row=every_row)
    return replace(table, name=raw.name, part=raw.part)


def _cut_out(
    grid: CellGrid, body: Indices, kept: Indices, headings: list[str], units: list[str], every_row: bool
) -> RawTable:
    """The table of the rows `body` and the columns `kept`."""
    places = dict(zip(unique_names(headings[column] for column in kept), kept, strict=True))
    is_unbroken = len(body) and np.ptp(body) < len(body)
    rows = slice(body[0], body[-1] + 1) if is_unbroken else body  # a slice is faster
    columns = {name: grid.cells[rows, column].copy() for name, column in places.items()}
    for name in () if every_row else fill_down(columns):
        note("In “{name}”, each blank cell was filled with the value above it.", name=name)
    hidden, formulas = (
        [name for name in places if places[name] in each] for each in (grid.hidden, grid.uncalculated)
    )
    if len(unseen := np.intersect1d(grid.rows[body], list(grid.hidden_rows))):
        note("Hidden rows are read like the others: {rows}.", rows=some(unseen.astype(int), 12))
    if hidden:
        note("Hidden columns are used only if you name them: {names}.", names=some(hidden))
    if formulas:
        note(
            "Formulas that were never calculated are read as blank cells. They are in: {names}.",
            names=some(formulas),
        )
    return RawTable(
        columns,
        grid.rows[body],
        grid.delimiter,
        units={name: units[column] for name, column in places.items() if units[column]},
        repeats=numbered_repeats([headings[column] for column in kept]),
        hidden=hidden,
        uncalculated=[name for name in formulas if (columns[name] == "").all()],
    )


def _note_skipped_rows(grid: CellGrid, header: list[int], body: Indices) -> None:
    if len(skipped := np.delete(np.arange(len(grid.rows)), np.r_[header[:1], body].astype(int))):
        note(
            "Rows skipped as titles, units, remarks or totals: {rows}. If the header is among them, give "
            "its row with {setting.header_row}.",
            rows=some(grid.rows[skipped], 12),
        )


def _without_pasted_outputs(grid: CellGrid) -> CellGrid:
    """Proposed runs that were pasted under a table bring fewfit's own columns, which have no heading."""
    if not grid.cells.size or str(grid.cells[-1, -1]).lower() not in ("true", "false"):
        return grid
    above = grid.cells[: int((grid.cells[:, -1] != "").argmax())]
    if len(above) <= _FEWEST_OLDER:
        return grid
    width = int(np.flatnonzero((above != "").any(axis=0))[-1]) + 1
    _note_scattered(grid.cells.shape[1] - width)
    fields = None if grid.fields is None else np.minimum(grid.fields, width)
    return replace(grid, cells=grid.cells[:, :width], fields=fields)


def _refuse_twin_tables(headings: list[str], kept: Indices) -> None:
    """The same names after an empty column are more rows. Read as columns, they would join unrelated rows."""
    first, *others = ([headings[at] for at in run] for run in consecutive_runs(kept))
    if len(first) > 1 and all(first) and first in others:
        raise InputError(
            "Tables with the same columns ({names}) stand side by side. Put their rows under one header.",
            names=some(first),
        )


def _table_columns(named: Flags, filled: Flags, all_named: bool) -> Indices:
    """Leave out notes beside the table: sparse columns without a name, or beyond an empty column."""
    used, dense = named | filled.any(axis=0), filled.mean(axis=0) >= 0.5
    block = np.cumsum(~used)
    kept = dense | (named & (np.isin(block, block[dense]) | (all_named or not dense.any())))
    _note_scattered(int((filled.any(axis=0) & ~kept).sum()))
    return np.flatnonzero(kept)


def _note_scattered(count: int) -> None:
    if count:
        note("Columns of scattered cells beside the table were left out: {count}.", count=count)
