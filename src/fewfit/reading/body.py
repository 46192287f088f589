"""Which rows under the header are data, and whether their cells are where they belong."""

from collections.abc import Mapping

import numpy as np

from fewfit._utils.arrays import Flags, Indices
from fewfit.messages import InputError
from fewfit.reading.cells import is_missing
from fewfit.reading.footers import without_summaries
from fewfit.reading.grid import CellGrid, CellType, cell_type, is_value
from fewfit.reading.header import GridTop
from fewfit.reading.headings import unit_in


def data_rows(grid: CellGrid, top: GridTop, header: list[int], start: int, every_row: bool) -> Indices:
    """The rows from `start` on, without units, remarks, repeats of the header and totals."""
    valued = np.flatnonzero(top.valued)
    names = grid.cells[header[0]].tolist() if header else None
    kept: list[int] = []
    other_header = None
    # For speed: most rows begin with a plain number, and so are data.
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
    return body if every_row else without_summaries(grid.cells, body, grid.rows, top.usual == CellType.NUMBER)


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


def check_fields(grid: CellGrid, fields: Indices, filled: Flags, header: list[int], body: Indices) -> None:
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


def fill_down(columns: Mapping[str, np.ndarray]) -> list[str]:
    """Fill the first columns, if they name each block of rows once, as merged cells do when saved as text.

    Numbers are filled only if they stand in the very rows of a label before them.
    """
    filled, blocks = [], set[bytes]()
    for name, column in list(columns.items())[:-1]:
        starts = np.flatnonzero(column != "")
        lengths, cells = np.diff(starts, append=len(column)), column[starts].tolist()
        # One text here and there is a flag, such as <.
        if len(set(cells)) < 2 or starts[0] or lengths.min() < 2:
            break
        if CellType.NUMBER in map(cell_type, cells) and starts.tobytes() not in blocks:
            break
        column[:] = np.repeat(column[starts], lengths)
        filled.append(name)
        blocks.add(starts.tobytes())
    return filled
