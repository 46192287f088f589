"""Reads one sheet of a workbook as a grid."""

import zipfile
from itertools import starmap
from pathlib import Path

import numpy as np
import python_calamine as calamine

from fewfit._utils.formatting import Percentage, some
from fewfit.messages import InputError
from fewfit.reading.cells import name_key, to_number
from fewfit.reading.grid import CellGrid
from fewfit.reading.limits import check_bytes, check_extent
from fewfit.reading.plan_sheet import OWN_SHEETS, PLAN_SHEET, RunPlan
from fewfit.reading.survey import survey
from fewfit.runtime import note

_TABLE_ROWS = 5  # rows of numbers that make a sheet a table, and not notes: the fewest that can be fitted
_SEARCHED_ROWS = 300  # of each sheet, which bounds the time


def _open(path: Path) -> calamine.CalamineWorkbook:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_bytes(sum(part.file_size for part in archive.infolist() if "/media/" not in part.filename))
        survey(path, "")  # opening an ods file loads every sheet
    try:
        with path.open("rb") as file:  # an open file is judged by its content, and a path by its extension
            return calamine.CalamineWorkbook.from_filelike(file)
    except calamine.PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without one.") from error


def sheet_names(path: Path) -> list[str]:
    return [entry.name for entry in _worksheets(_open(path))]


def _worksheets(book: calamine.CalamineWorkbook) -> list[calamine.SheetMetadata]:
    sheets = (entry for entry in book.sheets_metadata if entry.typ == calamine.SheetTypeEnum.WorkSheet)
    return [entry for entry in sheets if entry.name not in OWN_SHEETS]


def read_workbook(path: Path, sheet: str | int | None) -> tuple[str, CellGrid, RunPlan | None]:
    """The sheet's name, its cells, and the workbook's plan."""
    book = _open(path)
    plan = (
        RunPlan.of(_load(path, book, PLAN_SHEET).cells.tolist()) if PLAN_SHEET in book.sheet_names else None
    )
    return *_table_sheet(path, book, sheet), plan


def _table_sheet(
    path: Path, book: calamine.CalamineWorkbook, sheet: str | int | None
) -> tuple[str, CellGrid]:
    sheets = _worksheets(book)
    if sheet is not None:
        name = _find_sheet([entry.name for entry in sheets], sheet)
        return name, _load(path, book, name)

    sheets.sort(key=lambda entry: entry.visible != calamine.SheetVisibleEnum.Visible)
    best, taken, most, others = CellGrid(np.empty((0, 0), object), np.empty(0, np.intp)), "", -1, []
    for name in (entry.name for entry in sheets):
        try:
            grid = _load(path, book, name)
        except InputError:
            if most < _TABLE_ROWS:
                raise
            others.append(name)  # too large, but not needed
            continue
        numeric = (any(to_number(cell) is not None for cell in row) for row in grid.cells[:_SEARCHED_ROWS])
        count = min(_TABLE_ROWS, sum(numeric))
        if count:
            others.append(name)
        if count > most and grid.cells.size:
            best, taken, most = grid, name, count
    if others := [name for name in others if name != taken]:
        note(
            "Sheet “{name}” was read. To read another, use {setting.sheet}. The others are: {others}.",
            name=taken,
            others=some(others),
        )
    return taken, best


def _find_sheet(names: list[str], wanted: str | int) -> str:
    """Find a sheet by its name, or else by its position from 1."""
    by_key = {str(position): name for position, name in enumerate(names, 1)}
    by_key |= {name_key(name): name for name in names}
    if name_key(wanted) not in by_key:
        raise InputError(
            "There is no sheet “{name}”. The sheets are: {names}.", name=str(wanted), names=some(names)
        )
    return str(wanted) if wanted in names else by_key[name_key(wanted)]


def _load(path: Path, book: calamine.CalamineWorkbook, name: str) -> CellGrid:
    found = survey(path, name)
    if found.compacted:
        book = calamine.CalamineWorkbook.from_filelike(found.compacted)
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    check_extent(sheet.height, sheet.width)
    top, left = sheet.start or (0, 0)
    cells = np.array(sheet.to_python(), object).reshape(sheet.height, sheet.width)

    def place(row: int, column: int) -> tuple[int, int] | None:
        is_inside = 0 <= row - top < sheet.height and 0 <= column - left < sheet.width
        return (row - top, column - left) if is_inside else None

    for at in filter(None, starmap(place, found.percentages)):
        if type(cells[at]) in (float, int):
            cells[at] = Percentage(cells[at])
    for (first, column), (last, _) in merged:  # a cell merged down several rows holds for each of them
        if start := place(first, column):
            cells[start[0] : last - top + 1, start[1]] = cells[start]
    for at in filter(None, starmap(place, found.uncalculated)):
        cells[at] = ""
    used = np.flatnonzero([any(cell != "" and not str(cell).isspace() for cell in row) for row in cells])
    rows = np.array([found.rows.get(row, row) for row in (used + top + 1).tolist()], np.intp)
    hidden, formulas = {at - left for at in found.hidden_columns}, {at - left for _, at in found.uncalculated}
    return CellGrid(cells[used], rows, hidden=hidden, uncalculated=formulas, hidden_rows=found.hidden_rows)
