"""Tables for a spreadsheet to open. Users' text stays text there, and numbers stay numbers."""

import datetime as dt
import io
import math
import os
import re
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from fewfit.data.spelling import Spelling
from fewfit.files import atomic_write
from fewfit.messages import InputError
from fewfit.reading import name_key
from fewfit.reading.files import list_contents, read_cells
from fewfit.reading.plan_sheet import PLAN_SHEET

Sheet = list[str | list[Any] | pd.DataFrame]  # lines of text, rows of cells and tables, from the top down

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-][\d.,]+([eE][+-]?\d+)?%?")
_OPTIONAL = {"imputed", "unseen", "at_limit", "remark"}
_FIXED_POINT = re.compile(r"-?\d+(\.\d+)?(%?)")


def _csv_cell(cell: object) -> object:
    """An apostrophe stops a spreadsheet from running text as a formula. `read` takes it off again."""
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) and cell == cell else cell


def to_csv(frame: pd.DataFrame) -> str:
    columns = (column for _, column in frame.reset_index(drop=True).items())
    cells = [each if each.dtype.kind in "Mm" else each.astype(object).map(_csv_cell) for each in columns]
    header = [_csv_cell(str(name)) for name in frame.columns]
    return pd.DataFrame(dict(enumerate(cells))).to_csv(index=False, header=header, lineterminator="\n")


def _number_format(cell: object) -> str:
    """The format under which a spreadsheet shows 1.10 and 12% as they were spelt."""
    match = (
        _FIXED_POINT.fullmatch(cell)
        if isinstance(cell, Spelling) and not isinstance(cell.value, dt.date)
        else None
    )
    return "0" + re.sub(r"\d", "0", match[1] or "") + match[2] if match else ""


def to_xlsx(sheets: Mapping[str, Sheet]) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with Workbook(content, options) as book:
        book.set_properties({"created": dt.datetime(1980, 1, 1)})  # so that equal tables give equal bytes
        style = cache(lambda pattern: book.add_format({"num_format": pattern}) if pattern else None)
        heading = book.add_format({"bold": True, "text_wrap": True, "valign": "bottom", "bottom": 1})
        for title, parts in sheets.items():
            sheet, row = book.add_worksheet(title), 0
            if all(isinstance(part, str) for part in parts):
                sheet.set_column(0, 0, 130, book.add_format({"text_wrap": True, "valign": "top"}))
            if isinstance(parts[0], pd.DataFrame):
                sheet.freeze_panes(1, 0)
            for part in parts:
                if isinstance(part, pd.DataFrame):
                    _write_frame(sheet, row, part, heading, style)
                    row += len(part) + 1
                else:
                    for at, cell in enumerate([part] if isinstance(part, str) else part):
                        (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, at, cell)
                row += 1
    return content.getvalue()


def _write_frame(
    sheet: Any, top: int, frame: pd.DataFrame, heading: Any, style: Callable[[str], Any]
) -> None:
    for position, (name, cells) in enumerate(frame.items()):
        longest = max((len(str(cell)) for cell in cells[:100]), default=0) if cells.dtype.kind in "MO" else 0
        sheet.set_column(position, position, min(max(14, longest + 3), 60))
        sheet.write_string(top, position, str(name), heading)
        for row, cell in enumerate(cells.tolist(), top + 1):
            if pd.isna(cell) is True:
                continue
            value = cell.value if isinstance(cell, Spelling) else cell
            if isinstance(value, dt.date) or (isinstance(value, int | float) and math.isfinite(value)):
                sheet.write(row, position, value, style(_number_format(cell)))
            else:
                sheet.write_string(row, position, str(cell))


def _is_earlier_output(path: Path, draft: Path, responses: Collection[str]) -> bool:
    """Whether a file has just the columns of the new one, and no row or measured result of the user's."""
    try:
        old, new = (read_cells(each, header_row=1, every_row=True) for each in (path, draft))
        sheets = list_contents(path).sheets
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
    measured = (name for name in old.columns if name_key(name) in map(name_key, responses))
    return all(set(old.cells(name)) <= {"", *new.cells(name)} for name in measured)


def table_bytes(frame: pd.DataFrame, suffix: str) -> bytes:
    """Excel needs the byte-order mark to read a CSV file as UTF-8."""
    if suffix != ".xlsx":
        return to_csv(frame).encode("utf-8-sig")
    plan = {PLAN_SHEET: frame.attrs[PLAN_SHEET]} if PLAN_SHEET in frame.attrs else {}
    return to_xlsx({"Sheet1": [frame], **plan})


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str], responses: Collection[str] = ()) -> None:
    """Write xlsx or CSV, by the extension.

    `responses` name the columns in which the user may since have entered results.
    """
    suffix = Path(path).suffix.lower()
    if suffix in {".xls", ".xlsm", ".xlsb", ".ods", ".mat", ".parquet", ".tsv", ".json", ".fewfit"}:
        raise InputError("Tables are written as .csv or .xlsx, not as {suffix}.", suffix=suffix)
    content = table_bytes(frame, suffix)
    with atomic_write(path, lambda old: _is_earlier_output(old, draft, responses)) as draft:
        draft.write_bytes(content)
