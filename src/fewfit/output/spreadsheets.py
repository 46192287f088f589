"""Tables for a spreadsheet to open. Users' text stays text there, and numbers stay numbers."""

import csv
import filecmp
import io
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from fewfit._utils.files import atomic_write
from fewfit.data.tables.spelling import Spelling
from fewfit.messages import InputError, Message
from fewfit.output.xlsx import HEADING, PLAIN, PROSE, Workbook, Worksheet
from fewfit.reading import name_key
from fewfit.reading.files import list_contents, read_cells
from fewfit.reading.plan_sheet import OWN_SHEETS
from fewfit.runtime import checkpoint, working

Sheet = list["str | list[Any] | pd.DataFrame | Blocks"]  # lines, rows of cells and tables, from the top down

_CSV_ENCODING = "utf-8-sig"  # Excel needs the byte-order mark to read a CSV file as UTF-8
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-][\d.,]+([eE][+-]?\d+)?%?")
_ROWS_AT_ONCE = 2000
_OPTIONAL = {"imputed", "unseen", "at_limit", "remark"}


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


def to_xlsx(sheets: Mapping[str, Sheet]) -> bytes:
    with Workbook(content := io.BytesIO()) as book:
        for title, parts in sheets.items():
            with book.sheet(title) as sheet:
                sheet.is_frozen = isinstance(parts[0], pd.DataFrame | Blocks)
                if is_prose := all(isinstance(part, str) for part in parts):
                    sheet.widths[0] = 130
                for part in parts:
                    if isinstance(part, pd.DataFrame | Blocks):
                        _append_table(sheet, part)
                    else:
                        cells = [part] if isinstance(part, str) else part
                        sheet.append([[cell] for cell in cells], PROSE if is_prose else PLAIN)
    return content.getvalue()


def _append_table(sheet: Worksheet, table: pd.DataFrame | Blocks) -> None:
    for position, frame in enumerate(_frames(table)):
        if not position:
            for at, (_, cells) in enumerate(frame.items()):
                lengths = [len(str(cell)) for cell in cells[:100]] if cells.dtype.kind in "MO" else []
                sheet.widths[at] = min(max(14, max(lengths, default=0) + 3), 60)
            sheet.append([[str(name)] for name in frame.columns], HEADING)
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            checkpoint()
            sheet.append([cells.tolist() for _, cells in frame.iloc[start : start + _ROWS_AT_ONCE].items()])
    sheet.rows += 1  # an empty one


def _is_earlier_output(path: Path, draft: Path, headings: list[str], responses: Collection[str]) -> bool:
    """Say whether a file has just the new one's columns, and no row or measured result of the user's."""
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
