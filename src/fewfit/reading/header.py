"""Which rows of a grid are the header. headings.py makes names and units of them."""

import re
from dataclasses import replace
from statistics import mode

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.reading.cells import clean_text, is_missing, to_number
from fewfit.reading.dates import TIME_NAME, is_date
from fewfit.reading.grid import CellGrid, CellType, cell_type, is_value
from fewfit.reading.headings import are_codes_of, are_units, numbered_names

# These bound the time: the layout is judged from this much of the top.
_TOP_ROWS, _FEWEST_TOP_ROWS, _TOP_CELLS = 300, 20, 100_000
_MOST_TITLES = 20  # rows over a header of two rows
# These define a header. They are choices, and `header_row` overrules them.
_DISTINCT = 0.75  # the share of different words that makes a row good enough as names
_LONG_AXIS = 10  # numbers in order that are names by themselves, as wavelengths are; data is seldom so sorted
_SETTING = re.compile(
    r".*[:：=]|(operator|author|user|tester|device|instrument|project|title|file|customer)( ?name)?"
    r"|bediener|prüfer|gerät|projekt|(操作|试验|实验|测试|记录)(员|人员?|者)|(仪器|设备|项目)(名称|型号)?",
    re.IGNORECASE,
)


class GridTop:
    """The top of a grid. Columns of values (numbers and times) tell data from the words above it.

    `usual` is each column's type, and `valued` marks the columns of values. `fits` and `misfits` count, for
    each row, the cells in those columns that have the usual type and that have another.
    """

    def __init__(self, grid: CellGrid, start: int) -> None:
        self.grid = grid
        stop = start + min(_TOP_ROWS, max(_FEWEST_TOP_ROWS, _TOP_CELLS // grid.cells.shape[1]))
        self.types = np.array([[cell_type(cell) for cell in row] for row in grid.cells[:stop].tolist()])
        counts = (self.types[start:] > CellType.TEXT).sum(axis=1)
        typical = self.types[start:][2 * counts > counts.max(initial=0)][::-1]
        # Each column holds what most of its cells do. Later rows break a tie, as the first may be a header.
        self.usual = np.array(
            [mode(column[column > 0].tolist() or [CellType.NOTHING]) for column in typical.T]
        )
        self.valued = self.usual > CellType.TEXT
        self.fits = ((self.types == self.usual) & self.valued).sum(axis=1)
        self.misfits = ((self.types != self.usual) & (self.types > 0) & self.valued).sum(axis=1)

    def header(self) -> tuple[list[int], int]:
        """The rows that name the columns, the best first, and the row where the data starts."""
        if not self.valued.any():
            filled = (self.types > 0).sum(axis=1)
            first = int((2 * filled > filled.max()).argmax())
            return [first], first + 1
        data = 2 * self.fits > self.valued.sum()
        clean = data & (self.misfits == 0)
        start = int(clean.argmax() if clean.any() else self.fits.argmax())
        wordy = [row for row in range(start) if self._names_columns(row) or self._is_axis(row)]
        if not wordy and self._is_axis(start):
            return [start], start + 1
        # Over a narrow table, a setting such as "Rate, 100" looks like data. A blank row follows it.
        wordy = wordy or [
            row
            for row in range(1, len(self.types) // 2)
            if self._names_columns(row) and not self.fits[row] and not self._adjoins_previous(row)
        ]
        if not wordy:
            return [], self._start_without_header(start)
        wordy = [row for row in wordy if not self._is_setting(row)] or wordy
        best = max(self._last_block(wordy), key=self._merit)
        if best + 1 in wordy and not self.fits[best + 1]:
            upper, lower = (
                list(map(clean_text, row)) for row in self.grid.cells[best : best + 2, self.valued]
            )
            best += are_codes_of(upper, lower)
        beside = [row for row in (best + 1, best - 1) if 0 <= row < start and not self.fits[row]]
        return [best, *beside], best + 1

    def _is_setting(self, row: int) -> bool:
        """“Operator, Li” over a header has the same shape as a header over units. Only its words differ."""
        label, *others = (str(cell) for cell in self.grid.cells[row].tolist() if cell != "")
        names_follow = (self.types[row + 1 : row + 2, self.valued] == CellType.TEXT).all()
        if len(others) % 2 == 0 or not self.valued[self.grid.cells[row] != ""][0]:
            return False
        worded = names_follow and _SETTING.fullmatch(label) and not _SETTING.fullmatch(others[0])
        return bool(worded) or is_date(others[0])

    def _adjoins_previous(self, row: int) -> bool:
        return bool(self.grid.rows[row] == self.grid.rows[row - 1] + 1)

    def _holds_units(self, row: int) -> bool:
        return are_units([str(cell) for cell in self.grid.cells[row, self.valued] if not is_missing(cell)])

    def _last_block(self, wordy: list[int]) -> list[int]:
        """The last row of good names, with the rows of words that run up to it."""
        block = [max(wordy, key=lambda row: (self._merit(row)[0], row))]
        while block[0] - 1 in wordy and (self._adjoins_previous(block[0]) or self._holds_units(block[0])):
            block.insert(0, block[0] - 1)
            if self.fits[block[0]] and not self.fits[block[1]]:
                break  # a setting, with more of its kind above it
        return block

    def _names_columns(self, row: int) -> bool:
        """Whether the row has words over the values in half of the columns. A title fills one."""
        columns = self.usual > CellType.NOTHING
        filled = (self.grid.cells[row, columns] != "").sum()
        wide = filled >= max(columns.sum() / 2, min(2, columns.sum()))
        is_mistyped = (
            self.fits[row] and not self._has_letters(row) and (self.types[row] <= CellType.NUMBER).all()
        )
        return bool(wide and self.misfits[row] >= max(1, self.fits[row]) and not is_mistyped)

    def _has_letters(self, row: int) -> bool:
        words = self.grid.cells[row, self.types[row] == CellType.TEXT]
        return any(map(str.isalpha, "".join(map(str, words))))

    def _numbers(self, row: int) -> Array:
        return np.array(list(map(to_number, self.grid.cells[row, self.types[row] == CellType.NUMBER])), float)

    def _merit(self, row: int) -> tuple[float, bool, int]:
        """Names differ, where units repeat and group titles leave gaps. Of two good rows, the upper wins."""
        names = {clean_text(cell) for cell in self.grid.cells[row, self.valued] if not is_missing(cell)}
        share = len(names) / self.valued.sum()
        return min(share, _DISTINCT), not self.fits[row], row if share < _DISTINCT else -row

    def _is_axis(self, row: int) -> bool:
        """Whether its numbers are names: wavelengths, or the 0, 1, 2… of a table saved without names."""
        if row + 1 >= len(self.types):
            return False
        axis = self._numbers(row)
        steps, steps_below = np.diff(axis), np.diff(self._numbers(row + 1))
        if len(axis) < 3 or not ((steps > 0).all() or (steps < 0).all()):
            return False
        if self.misfits[row]:  # 900, 902, 904, octane
            return self._has_letters(row)
        unlike_data = (steps_below * steps[0] < 0).any() or len(set(steps)) == 1 < len(set(steps_below))
        counts = np.array_equal(axis, np.arange(len(axis))) and len(self.types) > row + 3
        return bool(unlike_data and (counts or len(axis) >= _LONG_AXIS))

    def _start_without_header(self, start: int) -> int:
        """Rows just above the first clean one are data too, with gaps or typing errors."""
        while start and self.fits[start - 1] >= max(1, self.misfits[start - 1]):
            start -= 1
        return start


def with_numbered_header(grid: CellGrid, header_row: int | None) -> tuple[CellGrid, int | None]:
    """Numbers under a title, such as 3, 7 and 28 days under Strength, join it as names."""
    for upper in range(min(_MOST_TITLES, len(grid.rows) - 2)):
        if joined := numbered_names(*(grid.cells[row].tolist() for row in range(upper, upper + 3))):
            cells = grid.cells.copy()
            cells[upper], cells[upper + 1] = joined
            kept = np.flatnonzero((np.arange(len(cells)) != upper + 1) | any(joined[1]))
            fields = None if grid.fields is None else grid.fields[kept]
            if fields is not None:
                fields[upper] = max(fields[upper], cells.shape[1])
            row = int(grid.rows[upper]) if header_row == grid.rows[upper + 1] else header_row
            return replace(grid, cells=cells[kept], rows=grid.rows[kept], fields=fields), row
        if sum(map(is_value, grid.cells[upper + 1].tolist())) > 1:  # the data has begun
            break
    return grid, header_row


def align_short_header(grid: CellGrid, usual: np.ndarray, header: list[int], body: Indices) -> None:
    """Loggers give a date and its time one name, and R gives its row labels none."""
    last = int(np.flatnonzero(usual).max(initial=0))
    if not header or not last or (grid.cells[header, last] != "").any():
        return
    clocks = np.flatnonzero((usual[:-1] == CellType.DATE) & (usual[1:] == CellType.CLOCK)) + 1
    labels = grid.cells[body, 0].tolist()
    if len(clocks) and not TIME_NAME.search(str(grid.cells[header[0], clocks[0]])):
        at = clocks[0]
    elif grid.fields is not None and grid.fields[header[0]] == last and len(set(labels)) == len(labels) > 1:
        if usual[0] != CellType.TEXT and labels != [str(row + 1) for row in range(len(labels))]:
            return
        at = 0
    else:
        return
    for row in header:
        grid.cells[row, at : last + 1] = ["", *grid.cells[row, at:last].tolist()]
    if grid.fields is not None:
        grid.fields[header] = np.maximum(grid.fields[header], last + 1)
