"""Totals, means and sign-offs under a table, which must not pass for data."""

import re

import numpy as np
import pandas as pd

from fewfit.tables.numbers import is_missing, parse_numbers, shown_mark, to_number
from fewfit.tables.table import Floats, Indices, Mask

_LONGEST = 10  # rows in a footer
_FEWEST_ABOVE = 4

_TOTAL = re.compile(r"((sub|grand)[ -]?)?totals?:?|summe:?|gesamt:?|[合总小共]\s*计[:：]?", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(sum|mean|average|avg|median|min(imum)?|max(imum)?|count|variance|s\.?d|st(an)?d(ard)?[. ]*(dev(iation)?)?"
    r"|mittelwert|平均[值数]?|均值|中位数|最[大小]值|标准偏?差|方差|总和|求和|汇总)\.?\s*[:：]?",
    re.IGNORECASE,
)


def is_total(row: np.ndarray) -> bool:
    """A row that calls itself a total, wherever it stands."""
    return bool(_TOTAL.fullmatch(str(next(cell for cell in row if cell != "")).strip()))


def count_footer(cells: np.ndarray, body: Indices, numbers: Indices, numeric: Mask) -> int:
    """How many of the body's last rows are a footer. `numbers` are those rows' numbers in the file."""
    first = max(_FEWEST_ABOVE, len(body) - _LONGEST)
    for at in range(first, len(body)):
        set_apart = numbers[at] > numbers[at - 1] + 1
        tail = cells[body[at:]]
        if (
            all(_is_labelled(row, cells, body[:at]) for row in tail)
            or (set_apart and not any(_is_record(row, cells[body[at - 1]], numeric) for row in tail))
            or _sums_up(cells, body[:at], tail, numeric, set_apart)
        ):
            return len(body) - at
    return 0


def _is_labelled(row: np.ndarray, cells: np.ndarray, above: Indices) -> bool:
    """“Max” names a statistic, unless it is one of the column's categories."""
    labels = [
        (at, cell)
        for at, cell in enumerate(row.tolist())
        if _STATISTIC.fullmatch(str(cell)) or _TOTAL.fullmatch(str(cell))
    ]
    return any(cell not in cells[above, at] for at, cell in labels)


def _is_record(row: np.ndarray, previous: np.ndarray, numeric: Mask) -> bool:
    """Filled much like the row before it, or holding no number, as the coming dates of a forecast do."""
    present = [cell for cell in row[numeric].tolist() if not is_missing(cell)]
    if any(to_number(cell) is None for cell in present):
        return False
    return not present or 2 * (row != "").sum() >= (previous != "").sum()


def _sums_up(cells: np.ndarray, above: Indices, tail: np.ndarray, numeric: Mask, set_apart: bool) -> bool:
    """Whether every number in the tail's first row is the sum, or every one the mean, of its column."""
    sums, means, count = True, True, 0
    for column in np.flatnonzero(numeric):
        if (value := to_number(tail[0, column])) is None:
            continue
        values = _numbers(cells[above, column])
        if len(values) < _FEWEST_ABOVE or values.min() == values.max():
            continue
        close = 0.005 * values.std()
        sums &= abs(value - values.sum()) <= close and abs(values.sum()) > close
        # The centre point of a designed experiment is a mean too, but of factors with few levels.
        means &= abs(value - values.mean()) <= close and (
            set_apart or len(np.unique(values)) > 0.3 * len(values) > 3
        )
        count += 1
        if not (sums or means):
            return False
    alone = (tail[0] != "").sum() == 1 and cells.shape[1] > 2
    return count >= (1 if set_apart or alone else 2 if sums else 3)


def _numbers(cells: np.ndarray) -> Floats:
    listed = pd.Series(cells.tolist(), dtype=object)
    values = parse_numbers(listed, shown_mark(listed) or ".").values
    return values[np.isfinite(values)]
