"""The cells of a sheet or a text file before the table is found in them, and the type of each."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from fewfit._utils.arrays import Indices
from fewfit.reading.cells import is_missing, to_number
from fewfit.reading.dates import is_clock, is_date


@dataclass(frozen=True, eq=False)
class CellGrid:
    """The rows of a sheet or a text file that are not empty. A blank cell is an empty string."""

    cells: np.ndarray
    rows: Indices  # their numbers in the file
    delimiter: str = ""  # of a text file
    fields: Indices | None = None  # how many fields each line of a text file has, blank ones included
    hidden: Collection[int] = ()  # columns
    hidden_rows: Collection[int] = ()  # by their numbers in the file
    uncalculated: Collection[int] = ()  # columns with formulas that have no values


class CellType(IntEnum):
    NOTHING = 0
    TEXT = 1
    NUMBER = 2
    DATE = 3
    CLOCK = 4


def cell_type(cell: object) -> CellType:
    if is_missing(cell):
        return CellType.NOTHING
    if to_number(cell) is not None:
        return CellType.NUMBER
    return CellType.DATE if is_date(cell) else CellType.CLOCK if is_clock(cell) else CellType.TEXT


def is_value(cell: object) -> bool:
    return cell_type(cell) > CellType.TEXT


def transposed(grid: CellGrid) -> CellGrid:
    """Each column as a row, numbered from 1."""
    used = np.flatnonzero((grid.cells != "").any(axis=0))
    hidden = np.flatnonzero(np.isin(grid.rows, list(grid.hidden_rows))).tolist()
    hidden_rows = [column + 1 for column in grid.hidden]
    return CellGrid(grid.cells.T[used], used + 1, grid.delimiter, hidden=hidden, hidden_rows=hidden_rows)
