"""Finding the table in a grid of cells: its header, its columns and its rows of data."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import takewhile
from statistics import mode

import numpy as np

from fewfit._utils.arrays import Flags, Indices
from fewfit._utils.formatting import some
from fewfit.messages import InputError
from fewfit.reading.cells import clean_text, is_missing, to_number
from fewfit.reading.dates import TIME_NAME, is_clock, is_date
from fewfit.reading.footers import without_summaries
from fewfit.reading.headings import are_units, names_and_units, numbered_names, unit_in
from fewfit.reading.limits import check_shape
from fewfit.reading.names import unique_names
from fewfit.reading.raw import RawTable
from fewfit.runtime import note

_MOST_TITLES = 20  # rows over a header of two rows
_FEWEST_OLDER = 5  # rows, over any that were pasted
_HEAD_ROWS, _HEAD_CELLS = 300, 100_000  # the layout is judged from this much of the top
_DISTINCT = 0.75  # the share of different words that makes a row good enough as names
_SETTING = re.compile(
    r".*[:：=]|(operator|author|user|tester|device|instrument|project|title|file|customer)( ?name)?"
    r"|bediener|prüfer|gerät|projekt|(操作|试验|实验|测试|记录)(员|人员?|者)|(仪器|设备|项目)(名称|型号)?",
    re.IGNORECASE,
)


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


class Holds(IntEnum):
    NOTHING = 0
    TEXT = 1
    NUMBER = 2
    DATE = 3
    CLOCK = 4


def holds(cell: object) -> Holds:
    if is_missing(cell):
        return Holds.NOTHING
    if to_number(cell) is not None:
        return Holds.NUMBER
    return Holds.DATE if is_date(cell) else Holds.CLOCK if is_clock(cell) else Holds.TEXT


def is_value(cell: object) -> bool:
    return holds(cell) > Holds.TEXT


class _Head:
    """The top of a grid. Columns of values (numbers and times) tell data from the words above it."""

    def __init__(self, grid: CellGrid, start: int) -> None:
        self.grid = grid
        stop = start + min(_HEAD_ROWS, max(20, _HEAD_CELLS // grid.cells.shape[1]))
        self.held = np.array([[holds(cell) for cell in row] for row in grid.cells[:stop].tolist()])
        counts = (self.held[start:] > Holds.TEXT).sum(axis=1)
        typical = self.held[start:][2 * counts > counts.max(initial=0)][::-1]
        # Each column holds what most of its cells do. Later rows break a tie, as the first may be a header.
        self.usual = np.array([mode(column[column > 0].tolist() or [Holds.NOTHING]) for column in typical.T])
        self.valued = self.usual > Holds.TEXT
        self.fits = ((self.held == self.usual) & self.valued).sum(axis=1)
        self.misfits = ((self.held != self.usual) & (self.held > 0) & self.valued).sum(axis=1)

    def header(self) -> tuple[list[int], int]:
        """The rows that name the columns, the best first, and the row where the data starts."""
        if not self.valued.any():
            filled = (self.held > 0).sum(axis=1)
            first = int((2 * filled > filled.max()).argmax())
            return [first], first + 1
        data = 2 * self.fits > self.valued.sum()
        clean = data & (self.misfits == 0)
        start = int(clean.argmax() if clean.any() else self.fits.argmax())
        wordy = [row for row in range(start) if self._names_columns(row) or self._is_axis(row)]
        if not wordy and self._is_axis(start):
            return [start], start + 1
        # Over a narrow table, a setting such as "Rate, 100" looks like data. A blank row gives it away.
        wordy = wordy or [
            row
            for row in range(1, len(self.held) // 2)
            if self._names_columns(row) and not self.fits[row] and not self._adjoins_previous(row)
        ]
        if not wordy:
            return [], self._start_without_header(start)
        wordy = [row for row in wordy if not self._is_setting(row)] or wordy
        best = max(self._last_block(wordy), key=self._merit)
        beside = [row for row in (best + 1, best - 1) if 0 <= row < start and not self.fits[row]]
        return [best, *beside], best + 1

    def _is_setting(self, row: int) -> bool:
        """“Operator, Li” over a header has the very shape of a header over units. Only its words differ."""
        label, *others = (str(cell) for cell in self.grid.cells[row].tolist() if cell != "")
        names_follow = (self.held[row + 1 : row + 2, self.valued] == Holds.TEXT).all()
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
        """Words over the values, in at least half of the columns. A title fills only one."""
        columns = self.usual > Holds.NOTHING
        filled = (self.grid.cells[row, columns] != "").sum()
        wide = filled >= max(columns.sum() / 2, min(2, columns.sum()))
        slip = self.fits[row] and not self._has_letters(row) and (self.held[row] <= Holds.NUMBER).all()
        return bool(wide and self.misfits[row] >= max(1, self.fits[row]) and not slip)

    def _has_letters(self, row: int) -> bool:
        return any(map(str.isalpha, "".join(map(str, self.grid.cells[row, self.held[row] == Holds.TEXT]))))

    def _merit(self, row: int) -> tuple[float, bool, int]:
        """Names differ, where units repeat and group titles leave gaps. Of two good rows, the upper wins."""
        names = {clean_text(cell) for cell in self.grid.cells[row, self.valued] if not is_missing(cell)}
        share = len(names) / self.valued.sum()
        return min(share, _DISTINCT), not self.fits[row], row if share < _DISTINCT else -row

    def _is_axis(self, row: int) -> bool:
        """Numbers as names: wavelengths, or the 0, 1, 2… of a table saved without names."""
        if row + 1 >= len(self.held):
            return False
        axis, below = (
            np.array([to_number(cell) for cell in self.grid.cells[at, self.held[at] == Holds.NUMBER]], float)
            for at in (row, row + 1)
        )
        steps, steps_below = np.diff(axis), np.diff(below)
        if len(axis) < 3 or not ((steps > 0).all() or (steps < 0).all()):
            return False
        if self.misfits[row]:  # 900, 902, 904, octane
            return self._has_letters(row)
        unlike_data = (steps_below * steps[0] < 0).any() or len(set(steps)) == 1 < len(set(steps_below))
        counts = np.array_equal(axis, np.arange(len(axis))) and len(self.held) > row + 3
        return bool(unlike_data and (counts or len(axis) >= 10))

    def _start_without_header(self, start: int) -> int:
        """Rows just above the first clean one are data too, with gaps or slips."""
        while start and self.fits[start - 1] >= max(1, self.misfits[start - 1]):
            start -= 1
        return start


def find_table(grid: CellGrid, header_row: int | None = None, every_row: bool = False) -> RawTable:
    """`header_row` is the header's number in the file, or 0 if there is none.

    With `every_row`, nothing under the header is taken for a total or a remark, and no blank is filled.
    """
    grid = _without_pasted_figures(grid)
    if not grid.cells.size:
        raise InputError("The file is empty.")
    if header_row != 0:
        grid, header_row = _with_numbered_header(grid, header_row)
    start = int(np.searchsorted(grid.rows, header_row, side="right")) if header_row else 0
    if header_row and header_row not in grid.rows:
        raise InputError("Row {row} is empty, so it cannot be the header.", row=header_row)
    head = _Head(grid, start)
    if header_row is None:
        header, start = head.header()
    else:
        header = [start - 1] if header_row else []
    body = _data_rows(grid, head, header, start, every_row)
    if not len(body):
        raise InputError("The table has a header, but no rows of data.")
    header = [row for row in header if row not in body]
    _align_short_header(grid, head.usual, header, body)
    filled = (grid.cells != "")[body]
    if grid.fields is not None:
        _check_fields(grid, grid.fields, filled, header, body)
    if header:
        headings, units = names_and_units(grid.cells, header)
        kept = _table_columns(grid.cells[header[0]] != "", filled, every_row)
        _refuse_twin_tables(headings, kept)
    else:
        headings, used = [""] * filled.shape[1], np.flatnonzero(filled.any(axis=0))
        kept, units = np.arange(0 if grid.delimiter else used[0], used[-1] + 1), headings
        note("No header was found, so the first row is data. {setting.header_row} names a header.")
    body = body[filled[:, kept].any(axis=1)]
    check_shape(len(body), len(kept))
    if len(skipped := np.delete(np.arange(len(grid.rows)), np.r_[header[:1], body].astype(int))):
        note(
            "Rows skipped as titles, units, remarks or totals: {rows}. {setting.header_row} names the "
            "header.",
            rows=some(grid.rows[skipped], 12),
        )
    places = dict(zip(unique_names(headings[column] for column in kept), kept, strict=True))
    rows = slice(body[0], body[-1] + 1) if len(body) and np.ptp(body) < len(body) else body  # far quicker
    columns = {name: grid.cells[rows, column].copy() for name, column in places.items()}
    for name in takewhile(lambda name: not every_row and _fill_down(columns[name]), list(columns)[:-1]):
        note("In “{name}”, a blank cell repeats the one above it.", name=name)
    hidden, formulas = (
        [name for name in places if places[name] in each] for each in (grid.hidden, grid.uncalculated)
    )
    if len(unseen := np.intersect1d(grid.rows[body], list(grid.hidden_rows))):
        note("Hidden rows are read like the others: {rows}.", rows=some(unseen.astype(int), 12))
    if hidden:
        note("Hidden columns are used only if you name them: {names}.", names=some(hidden))
    if formulas:
        note("Formulas that were never calculated count as blank, in: {names}.", names=some(formulas))
    return RawTable(
        columns,
        grid.rows[body],
        grid.delimiter,
        units={name: units[column] for name, column in places.items() if units[column]},
        hidden=hidden,
        uncalculated=[name for name in formulas if (columns[name] == "").all()],
    )


def _with_numbered_header(grid: CellGrid, header_row: int | None) -> tuple[CellGrid, int | None]:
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


def _align_short_header(grid: CellGrid, usual: np.ndarray, header: list[int], body: Indices) -> None:
    """Loggers give a date and its time one name, and R gives its row labels none."""
    last = int(np.flatnonzero(usual).max(initial=0))
    if not header or not last or (grid.cells[header, last] != "").any():
        return
    clocks = np.flatnonzero((usual[:-1] == Holds.DATE) & (usual[1:] == Holds.CLOCK)) + 1
    labels = grid.cells[body, 0].tolist()
    if len(clocks) and not TIME_NAME.search(str(grid.cells[header[0], clocks[0]])):
        at = clocks[0]
    elif grid.fields is not None and grid.fields[header[0]] == last and len(set(labels)) == len(labels) > 1:
        if usual[0] != Holds.TEXT and labels != [str(row + 1) for row in range(len(labels))]:
            return
        at = 0
    else:
        return
    for row in header:
        grid.cells[row, at : last + 1] = ["", *grid.cells[row, at:last].tolist()]
    if grid.fields is not None:
        grid.fields[header] = np.maximum(grid.fields[header], last + 1)


def _fill_down(column: np.ndarray) -> bool:
    """Fill a column of labels that names each block of rows once, as merged cells do when saved as text."""
    starts = np.flatnonzero(column != "")
    lengths = np.diff(starts, append=len(column))
    if (
        len(starts) < 2
        or starts[0]
        or lengths.min() < 2
        or Holds.NUMBER in map(holds, column[starts].tolist())
    ):
        return False
    column[:] = np.repeat(column[starts], lengths)
    return True


def _data_rows(grid: CellGrid, head: _Head, header: list[int], start: int, every_row: bool) -> Indices:
    """The rows from `start` on, without units, remarks, repeats of the header and totals."""
    valued = np.flatnonzero(head.valued)
    names = grid.cells[header[0]].tolist() if header else None
    kept: list[int] = []
    other_header = None
    # Most rows open with a plain number, which settles them at a glance.
    is_plain = [False] * len(grid.rows)
    if len(valued) and grid.delimiter:
        first = np.strings.lstrip(grid.cells[:, valued[0]], "-")
        is_plain = np.strings.isdecimal(np.strings.replace(first, ".", "", 1)).tolist()
    for row in range(start, len(grid.rows)):
        if is_plain[row] and kept and not other_header:
            kept.append(row)
            continue
        cells = grid.cells[row]
        if not kept and cells.tolist() == [f"({number + 1})" for number in range(len(cells))]:
            continue  # the columns' numbers, as in a printed table
        if any(is_value(cells[column]) for column in valued):
            if other_header:
                raise InputError(
                    "Row {row} looks like the header of another table. Keep one table in the file or sheet, "
                    "or name the header with {setting.header_row}.",
                    row=int(grid.rows[other_header]),
                )
        elif cells.tolist() == names:
            continue
        elif every_row and (kept or not _is_units(cells, valued)):
            pass
        elif len(valued) and _is_remark(cells, valued, first=not kept):
            if kept and len(set(cells[valued].tolist()) - {""}) > max(1, len(valued) / 2):
                other_header = row
            continue
        kept.append(row)
    body = np.array(kept, np.intp)
    return body if every_row else without_summaries(grid.cells, body, grid.rows, head.usual == Holds.NUMBER)


def _is_units(cells: np.ndarray, valued: Indices) -> bool:
    words = [str(cell) for cell in cells[valued].tolist() if not is_missing(cell)]
    return (
        len(words) > max(1, len(valued) / 2)
        or any(map(unit_in, words))
        or set("".join(map(str, cells))) == {"-"}
    )


def _is_remark(cells: np.ndarray, valued: Indices, first: bool) -> bool:
    """Whether a row without a single value is units or a remark, and not a record with gaps."""
    filled = [cell for cell in cells.tolist() if cell != ""]
    if all(map(is_missing, filled)):
        return first and len(filled) > 1 and set("".join(map(str, filled))) <= set("-–—/")
    words = sum(not is_missing(cell) for cell in cells[valued])
    if len(filled) == 1 < len(cells):
        return words > 0 or len(cells) > 2
    return words > (0 if first else 1)  # one word among other cells may be 316L under 304


def _without_pasted_figures(grid: CellGrid) -> CellGrid:
    """Next runs that were pasted under a table bring fewfit's figures and flags, beside no heading."""
    if not grid.cells.size or str(grid.cells[-1, -1]).lower() not in ("true", "false"):
        return grid
    above = grid.cells[: int((grid.cells[:, -1] != "").argmax())]
    if len(above) <= _FEWEST_OLDER:
        return grid
    width = int(np.flatnonzero((above != "").any(axis=0))[-1]) + 1
    note(
        "Columns of scattered cells beside the table were left out: {count}.",
        count=grid.cells.shape[1] - width,
    )
    fields = None if grid.fields is None else np.minimum(grid.fields, width)
    return replace(grid, cells=grid.cells[:, :width], fields=fields)


def _check_fields(grid: CellGrid, fields: Indices, filled: Flags, header: list[int], body: Indices) -> None:
    """A line with a field too many, or one too few between spaces, would put values in the wrong columns."""
    expected = int(fields[header[0]] if header else np.bincount(fields[body]).argmax())
    wrong = fields[body] != expected if grid.delimiter == " " else filled[:, expected:].any(axis=1)
    if wrong.any():
        row = body[wrong.argmax()]
        raise InputError(
            "Row {row} has {count} fields, but the table has {expected} columns. Quote cells that hold "
            "the separator, write NA for a missing value, and give every column a name.",
            row=int(grid.rows[row]),
            count=int(fields[row]),
            expected=expected,
        )


def _refuse_twin_tables(headings: list[str], kept: Indices) -> None:
    """The same names again, past an empty column, are more rows. As columns, they would pair strangers."""
    first, *others = np.split(np.array(headings)[kept], np.flatnonzero(np.diff(kept) > 1) + 1)
    if len(first) > 1 and all(first.tolist()) and any(np.array_equal(first, other) for other in others):
        raise InputError(
            "Tables with the same columns ({names}) stand side by side. Put their rows under one header.",
            names=some(first.tolist()),
        )


def _table_columns(named: Flags, filled: Flags, all_named: bool) -> Indices:
    """Leave out jottings beside the table: sparse columns without a name, or beyond an empty column."""
    used, dense = named | filled.any(axis=0), filled.mean(axis=0) >= 0.5
    block = np.cumsum(~used)
    kept = dense | (named & (np.isin(block, block[dense]) | (all_named or not dense.any())))
    if count := int((filled.any(axis=0) & ~kept).sum()):
        note("Columns of scattered cells beside the table were left out: {count}.", count=count)
    return np.flatnonzero(kept)
