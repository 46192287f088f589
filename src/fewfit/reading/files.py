"""Reads a file's cells. The format is recognised by content, since extensions are often wrong."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fewfit._utils.arguments import checked
from fewfit.messages import InputError, Message, Setting
from fewfit.reading.dates import ORDERS
from fewfit.reading.layout import find_table, turned
from fewfit.reading.limits import MAX_BYTES, check_bytes, check_shape
from fewfit.reading.raw import RawTable
from fewfit.reading.sheets import read_workbook, sheet_names
from fewfit.reading.text import read_text
from fewfit.runtime import collecting_notes, working


@checked
def read_cells(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    variable: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    transpose: bool = False,
    every_row: bool = False,
) -> RawTable:
    """Read text, a workbook, a MATLAB file or Parquet. `read_table` explains the options."""
    for option, value, allowed in (("decimal", decimal, (".", ",")), ("date_order", date_order, ORDERS)):
        if value is not None and value not in allowed:
            raise InputError(
                "{option} must be one of: {allowed}", option=Setting(option), allowed=" ".join(allowed)
            )
    file = Path(path).expanduser()
    try:
        check_bytes(file.stat().st_size)
        with collecting_notes() as notes, working(Message("Reading the table")):
            raw = _read_columns(file, sheet, variable, header_row, encoding, every_row, transpose)
    except OSError as error:
        reason = error.strerror or str(error)
        raise InputError("Cannot read {path}: {reason}.", path=str(path), reason=reason) from error
    return replace(raw, name=file.name, decimal=decimal, date_order=date_order, notes=notes)


class Contents(NamedTuple):
    sheets: list[str]
    variables: dict[str, str]  # the size of each


def list_contents(path: Path) -> Contents:
    """What `sheet` and `variable` can choose from."""
    start = _start(path)
    with _refusing_damage(path):
        if _is_matlab(start):
            from fewfit.reading.matlab import variable_sizes

            return Contents([], variable_sizes(path))
        return Contents(sheet_names(path) if _is_workbook(start) else [], {})


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(128)


def _is_workbook(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def _is_matlab(start: bytes) -> bool:
    return start.startswith(b"MATLAB") and start[126:] in (b"IM", b"MI")


def _read_columns(
    path: Path,
    sheet: str | int | None,
    variable: str | None,
    header_row: int | None,
    encoding: str | None,
    every_row: bool,
    transpose: bool,
) -> RawTable:
    start = _start(path)
    if _is_workbook(start):
        with _refusing_damage(path):
            name, grid, plan = read_workbook(path, sheet)
        return replace(find_table(grid, header_row, every_row, transpose), part=name, plan=plan)
    if _is_matlab(start):
        from fewfit.reading.matlab import read_matlab

        with _refusing_damage(path):
            raw = replace(read_matlab(path, variable), part=variable or "")
    elif start.startswith(b"PAR1\x15"):
        with _refusing_damage(path):
            raw = _read_parquet(path)
    else:
        return find_table(read_text(path, encoding, every_row), header_row, every_row, transpose)
    return turned(raw, every_row) if transpose else raw


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    """The libraries that read binary formats raise errors of every type on a broken file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            "{name} is damaged, or holds no table ({reason}). Save it again from the program that made it.",
            name=path.name,
            reason=str(error),
        ) from error


def _read_parquet(path: Path) -> RawTable:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise InputError('Reading Parquet needs an extra: pip install "fewfit[parquet]"') from error
    about = parquet.read_metadata(path)
    check_shape(about.num_rows, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
    check_bytes(sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks))
    # A text that repeats is stored once, so texts are measured by unpacking a few at a time.
    if texts := [chunk for chunk in chunks if "BYTE_ARRAY" in chunk.physical_type]:
        names, size = list({chunk.path_in_schema for chunk in texts}), 0
        longest = len(names) * max(chunk.total_uncompressed_size for chunk in texts)
        for batch in parquet.ParquetFile(path).iter_batches(max(4, MAX_BYTES // 8 // longest), columns=names):
            check_bytes(size := size + batch.nbytes)
    frame = pd.read_parquet(path)
    return RawTable.of(frame.reset_index() if any(frame.index.names) else frame)
