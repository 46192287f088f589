"""A whole column of cells as numbers."""

import re
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.reading.cells import is_missing, limit_side, to_number

_NOT_PLAIN = re.compile(r"[^0-9.eE+\-]")
# These define a column of numbers with typing errors. They are choices, and a note names each stray cell.
_NUMBERS_PER_STRAY, _NUMBERS_PER_RECURRING_STRAY = 5, 20  # text that recurs is more likely a label
_MOST_CODES = 10  # more different numbers than this are measurements, and not codes such as 304 and 316


class Numbers(NamedTuple):
    values: Array  # NaN where a cell holds no number
    stray: Flags  # cells that hold something else
    recurring: bool = False  # whether one of those is written more than once, as a typing error seldom is
    classes: bool = False  # whether they are classes such as <50 and >50, and not limits of a method

    @property
    def fill_column(self) -> bool:
        """Whether these are measurements with typing errors, and not codes such as 304, 316 and 316L."""
        numbers, strays = self.values[~np.isnan(self.values)], int(self.stray.sum())
        per_stray = _NUMBERS_PER_RECURRING_STRAY if self.recurring else _NUMBERS_PER_STRAY
        few = strays <= max(1, len(numbers) // per_stray)
        return len(numbers) > strays and not self.classes and (few or len(np.unique(numbers)) > _MOST_CODES)


def _plain_numbers(cells: list, decimal: str) -> Array:
    """Most columns hold only plain numbers and blanks, and are read at once. Others raise ValueError."""
    if set(map(type, cells)) != {str}:
        if any(type(cell) not in (float, int) and cell != "" for cell in cells):
            raise ValueError
    else:
        text, other_mark = "".join(cells), "," if decimal == "." else "."
        if other_mark in text or _NOT_PLAIN.search(text.replace(",", ".")):
            raise ValueError
        if decimal == ",":
            cells = [cell.replace(",", ".") for cell in cells]
    if "" in cells:
        cells = [np.nan if cell == "" else cell for cell in cells]
    return np.fromiter(map(float, cells), float, len(cells))


def parse_numbers(cells: pd.Series, decimal: str = ".") -> Numbers:
    """Read a column of any type as numbers."""
    if cells.dtype.kind in "fiu":
        return Numbers(cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), bool))
    listed = cells.tolist()
    try:
        return Numbers(_plain_numbers(listed, decimal), np.zeros(len(cells), bool))
    except (TypeError, ValueError):
        distinct = {cell for cell in listed if isinstance(cell, str)}
        texts = {cell: to_number(cell, decimal) for cell in distinct}
    numbers = [texts[cell] if isinstance(cell, str) else to_number(cell) for cell in listed]
    stray = [number is None and not is_missing(cell) for cell, number in zip(listed, numbers, strict=True)]
    recurring = len(set(map(str, compress(listed, stray)))) < sum(stray)
    below, above = ({texts[cell] for cell in distinct if limit_side(cell) == side} for side in (-1, 1))
    return Numbers(np.array(numbers, float), np.array(stray, bool), recurring, bool(below & above - {None}))


def limit_sides(cells: pd.Series | np.ndarray) -> Indices:
    """`limit_side` of each cell."""
    if cells.dtype.kind == "T":  # a text file's cells have no space before their sign
        signs = set(cells.astype("U1").tolist())
    else:
        signs = set() if cells.dtype.kind in "fiu" else {text.lstrip()[:1] for text in texts_among(cells)}
    if signs.isdisjoint("<＜≤≦>＞≥≧"):
        return np.zeros(len(cells), np.intp)
    return np.array(list(map(limit_side, cells)), np.intp)


def texts_among(cells: pd.Series | np.ndarray) -> list[str]:
    listed = cells.tolist()
    return listed if set(map(type, listed)) == {str} else [cell for cell in listed if isinstance(cell, str)]
