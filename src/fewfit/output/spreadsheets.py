"""Tables for a spreadsheet to open. Users' text stays text there, and numbers stay numbers."""

import csv
import datetime as dt
import filecmp
import io
import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from fewfit._utils.files import atomic_write
from fewfit._utils.formatting import Percentage
from fewfit.data.tables.spelling import Spelling
from fewfit.messages import InputError, Message
from fewfit.reading import name_key
from fewfit.reading.files import list_contents, read_cells
from fewfit.reading.plan_sheet import OWN_SHEETS
from fewfit.runtime import checkpoint, working

Sheet = list["str | list[Any] | pd.DataFrame | Blocks"]  # lines, rows of cells and tables, from the top down

_CSV_ENCODING = "utf-8-sig"  # Excel needs the byte-order mark to read a CSV file as UTF-8
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-][\d.,]+([eE][+-]?\d+)?%?")
_MOST_ROWS_IN_MEMORY = 10_000  # past these, a workbook goes through a temporary file
_OPTIONAL = {"imputed", "unseen", "at_limit", "remark"}
_FIXED_POINT = re.compile(r"-?\d+(\.\d+)?(%?)")


@dataclass(frozen=True)
class Blocks:
    """A long table that is made as it is written, some rows at a time. It can be gone through once."""

    frames: Iterable[pd.DataFrame]
    rows: int

    def __len__(self) -> int:
        return self.rows


def _frames(table: pd.DataFrame | Blocks) -> Iterator[pd.DataFrame]:
    with working(Message("Writing the table")) as activity:
        written = 0
        for frame in table.frames if isinstance(table, Blocks) else [table]:
            checkpoint()
            yield frame
            activity.done = (written := written + len(frame)) / max(len(table), 1)


def _csv_cell(cell: object) -> object:
    """An apostrophe stops a spreadsheet from running text as a formula. `read` takes it off again."""
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell
    if pd.isna(cell) is True:
        return None
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else cell


def _csv_column(column: pd.Series) -> list:
    if column.dtype.kind in "Mm":  # pandas leaves out a time of day that is always midnight
        return column.astype(str).where(column.notna(), "").tolist()
    kinds = set(map(type, cells := column.tolist()))
    if kinds == {float}:
        return [repr(cell).removesuffix(".0") if cell == cell else None for cell in cells]
    return cells if kinds <= {Spelling, bool, int, type(None)} else list(map(_csv_cell, cells))


def csv_parts(table: pd.DataFrame | Blocks) -> Iterator[str]:
    for position, frame in enumerate(_frames(table)):
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        if not position:
            writer.writerow(_csv_cell(str(name)) for name in frame.columns)
        writer.writerows(zip(*(_csv_column(column) for _, column in frame.items()), strict=True))
        yield text.getvalue()


def to_csv(frame: pd.DataFrame) -> str:
    return "".join(csv_parts(frame))


def _number_format(cell: object) -> str:
    """The format under which a spreadsheet shows 1.10 and 12% as they were spelt."""
    if isinstance(cell, Percentage):
        return "0.00%" if not 0 < abs(cell) < 0.001 else "0.0000%"
    match = _FIXED_POINT.fullmatch(cell) if type(cell) is Spelling else None
    return ("0" + "." * bool(match[1])).ljust(1 + len(match[1] or ""), "0") + match[2] if match else ""


def to_xlsx(sheets: Mapping[str, Sheet]) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    options = {"remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    is_long = any(
        len(part) > _MOST_ROWS_IN_MEMORY
        for parts in sheets.values()
        for part in parts
        if not isinstance(part, str)
    )
    options["constant_memory" if is_long else "in_memory"] = True
    with Workbook(content, options) as book:
        book.set_properties({"created": dt.datetime(1980, 1, 1)})  # so that equal tables give equal bytes
        style = cache(lambda pattern: book.add_format({"num_format": pattern}) if pattern else None)
        heading = book.add_format({"bold": True, "text_wrap": True, "valign": "bottom", "bottom": 1})
        for title, parts in sheets.items():
            sheet, row = book.add_worksheet(title), 0
            if all(isinstance(part, str) for part in parts):
                sheet.set_column(0, 0, 130, book.add_format({"text_wrap": True, "valign": "top"}))
            if isinstance(parts[0], pd.DataFrame | Blocks):
                sheet.freeze_panes(1, 0)
            for part in parts:
                if isinstance(part, pd.DataFrame | Blocks):
                    _write_table(sheet, row, part, heading, style)
                    row += len(part) + 1
                else:
                    for at, cell in enumerate([part] if isinstance(part, str) else part):
                        (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, at, cell)
                row += 1
    return content.getvalue()


def _write_table(
    sheet: Any, row: int, table: pd.DataFrame | Blocks, heading: Any, style: Callable[[str], Any]
) -> None:
    for position, frame in enumerate(_frames(table)):
        for at, (name, cells) in enumerate(() if position else frame.items()):
            longest = (
                max((len(str(cell)) for cell in cells[:100]), default=0) if cells.dtype.kind in "MO" else 0
            )
            sheet.set_column(at, at, min(max(14, longest + 3), 60))
            sheet.write_string(row, at, str(name), heading)
        for cells in zip(*(column.tolist() for _, column in frame.items()), strict=True):
            checkpoint()
            row += 1
            for at, cell in enumerate(cells):
                value = cell.value if isinstance(cell, Spelling) else cell
                if isinstance(value, float) and math.isfinite(value):
                    sheet.write_number(row, at, value, style(_number_format(cell)))
                elif pd.isna(cell) is True:
                    continue
                elif isinstance(value, dt.date) or (isinstance(value, int | float) and math.isfinite(value)):
                    sheet.write(row, at, value)
                else:
                    sheet.write_string(row, at, str(cell))


def _is_earlier_output(path: Path, draft: Path, headings: list[str], responses: Collection[str]) -> bool:
    """Whether a file has just the columns of the new one, and no row or measured result of the user's."""
    if filecmp.cmp(path, draft, shallow=False):
        return True
    read = partial(read_cells, header_row=1, every_row=True)
    try:
        old, sheets = read(path), list_contents(path).sheets
        measured = [name for name in old.columns if name_key(name) in map(name_key, responses)]
        is_plain = not (old.notes or measured) and list(old.columns) == headings
        new = old if is_plain else read(draft)  # which takes as long again
    except InputError:
        return False
    if (
        len(sheets) > 1
        or old.notes != new.notes
        or set(old.columns) - _OPTIONAL != set(new.columns) - _OPTIONAL
    ):
        return False
    if "in_range" in old.columns and (old.cells("in_range") == "").any():
        return False
    return all(set(old.cells(name)) <= {"", *new.cells(name)} for name in measured)


def _workbook(table: pd.DataFrame | Blocks, attrs: Mapping[Any, Any]) -> bytes:
    return to_xlsx({"Sheet1": [table], **{name: attrs[name] for name in OWN_SHEETS if name in attrs}})


def table_bytes(frame: pd.DataFrame, suffix: str) -> bytes:
    return _workbook(frame, frame.attrs) if suffix == ".xlsx" else to_csv(frame).encode(_CSV_ENCODING)


def write_table(
    table: pd.DataFrame | Blocks, path: str | os.PathLike[str], responses: Collection[str] = ()
) -> None:
    """Write xlsx or CSV, by the extension.

    `responses` name the columns in which the user may since have entered results.
    """
    suffix = Path(path).suffix.lower()
    if suffix in {".xls", ".xlsm", ".xlsb", ".ods", ".mat", ".parquet", ".tsv", ".json", ".fewfit"}:
        raise InputError("Tables are written as .csv or .xlsx, not as {suffix}.", suffix=suffix)
    frames = iter(table.frames if isinstance(table, Blocks) else [table])
    headings = list(map(str, (first := next(frames)).columns))
    blocks = Blocks(chain([first], frames), len(table))
    with atomic_write(path, lambda old: _is_earlier_output(old, draft, headings, responses)) as draft:
        if suffix == ".xlsx":
            draft.write_bytes(_workbook(blocks, first.attrs))
        else:
            with draft.open("w", encoding=_CSV_ENCODING, newline="") as file:
                file.writelines(csv_parts(blocks))
