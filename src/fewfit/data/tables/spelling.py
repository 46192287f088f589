"""The user's own cells, to be returned beside the predictions."""

import datetime as dt
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from fewfit.data.tables.table import Table
from fewfit.reading import RawTable, clean_text, is_missing, to_number

# Not 007, and not the lot code 1E5.
_QUANTITY = re.compile(r"[+-]?(0|[1-9][\d,. '’\xa0]*|0[.,]\d+)((?<=\d)%|[eE][+-]\d+)?|-?\d\.\d+[eE]\d+")
_PLAIN_LINES = re.compile(r"(?:(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:e[+-][0-9]{1,2})?)?\n)*+")


class Spelling(str):
    """A number as a text file spelt it. A CSV gets the spelling, and a workbook the value."""

    __slots__ = ()

    @property
    def value(self) -> float | dt.datetime | None:
        return to_number(self)


class SpeltTime(Spelling):
    """A time cannot be read from its text alone."""

    value: dt.datetime | None = None

    @classmethod
    def of(cls, text: str, value: dt.datetime) -> "SpeltTime":
        spelling = cls(text)
        spelling.value = value
        return spelling


def as_written(source: RawTable, numeric: Collection[str]) -> pd.DataFrame:
    """Only the `numeric` columns surely hold quantities: elsewhere, 1.10 may be a label, and not 1.1."""
    return next(written_blocks(source, numeric, len(source.rows)))


def as_values(source: RawTable, numeric: Collection[str]) -> pd.DataFrame:
    """Give the same cells for computing with. A label such as 007, or a limit such as <0.01, stays text."""
    frame = as_written(source, numeric)
    return pd.DataFrame({name: _values(cells.tolist(), name in numeric) for name, cells in frame.items()})


def _values(cells: list[Any], is_numeric: bool) -> pd.Series:
    if set(map(type, cells)) <= {Spelling, NoneType}:
        for kind in (int, float):
            with suppress(OverflowError, TypeError, ValueError):
                return pd.Series(np.array(cells, object).astype(kind))
    values = (cell.value if isinstance(cell, Spelling) else cell for cell in cells)
    return pd.Series([np.nan if is_numeric and is_missing(value) else value for value in values])


def written_blocks(source: RawTable, numeric: Collection[str], rows: int) -> Iterator[pd.DataFrame]:
    """Give `as_written` so many rows at a time. As Python's objects, cells take ten times the memory."""
    plain = {name for name in numeric if _is_plain(source, name)}
    others = _interpreted(source, [name for name in source.columns if name not in plain], numeric)
    for start in range(0, len(source.rows) or 1, rows or 1):
        block = others.iloc[start : start + rows]
        columns = dict(block.items())
        for name in plain:
            texts = source.columns[name][start : start + rows]
            spelt = np.fromiter(map(Spelling, texts.tolist()), object, len(texts))
            spelt[texts == ""] = None
            columns[name] = pd.Series(spelt, block.index, object, copy=False)
        yield pd.DataFrame({name: columns[name] for name in source.columns}, block.index)


def _is_plain(source: RawTable, name: str) -> bool:
    """Whether it holds nothing but numbers as Python writes them, which need no interpreting."""
    cells = source.columns[name]
    if cells.dtype.kind != "T" or "," in (source.decimal, source.decimal_shown):
        return False
    return bool(_PLAIN_LINES.fullmatch("\n".join(cells.tolist()) + "\n"))


def _interpreted(source: RawTable, names: list[str], numeric: Collection[str]) -> pd.DataFrame:
    frame = Table.of(source, lenient=True, names=names).frame
    for name in names:
        if isinstance(raw := source.columns[name], pd.Series):
            frame[name] = source.cells(name)
            continue
        if raw.dtype == object:  # a workbook tells text from numbers itself
            cells = [None if cell == "" else cell for cell in raw.tolist()]
        else:
            texts = raw.tolist()
            values = dict(zip(texts, frame[name].tolist(), strict=True))
            spelt = {text: _spelt(text, value) for text, value in values.items()}
            spellings = {cell for cell in spelt.values() if isinstance(cell, Spelling)}
            are_labels = len({cell.value for cell in spellings}) < len(spellings)  # 1.1 and 1.10
            if are_labels and name not in numeric:
                spelt = {
                    text: str(cell) if isinstance(cell, Spelling) else cell for text, cell in spelt.items()
                }
            cells = list(map(spelt.__getitem__, texts))
        frame[name] = pd.Series(cells, dtype=object)
    return frame


def _spelt(text: str, value: object) -> object:
    if isinstance(value, pd.Timestamp) and not value.tz:
        return SpeltTime.of(text, value)
    if not isinstance(value, int | float) or not _QUANTITY.fullmatch(text):
        return clean_text(text) or None
    number = to_number(text) if pd.isna(value) else value  # a missing-value code comes back too
    if number is None:
        return text
    text = text.replace(",", ".")  # as in the columns beside it
    return Spelling(text) if to_number(text) == number else number  # without thousands separators
