"""Totals, means, extremes and signatures above, among and under a table's rows, which are no data."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.reading.cells import is_missing, shown_mark, to_number
from fewfit.reading.dates import is_date
from fewfit.reading.numbers import parse_numbers

# These define a footer. They are choices, and every row that is skipped is named in a note.
_LONGEST = 12  # rows in a footer
_FEWEST_ABOVE = 4  # rows of data; with fewer, a row is too often their sum by chance
_CLEAR_SUM = 2  # a total over the largest of its terms, from which it is no ordinary value
_HALF_DIGIT = 0.51  # the rounding of a statistic, in units of its last digit, with a numerical tolerance
_MOST_ROUNDING = 0.1  # the same in standard deviations, since half a unit of a whole number may be large
_FEWEST_ENCLOSED = 3  # columns within two unlabelled rows; the ends of a calibration line enclose two

_END_LABEL = re.compile(
    r"(?<![a-z\d])(?<!\d )"  # 30 min is a time
    r"((min|max)(imum|imal|ima)?|lowe(r|st)|highest|upper)(?![a-z])|最[大小高低]|[上下]限",
    re.IGNORECASE,
)
# The row that starts an orthogonal array's range analysis.
_LEVEL_SUM = re.compile(r"(k|均值|平均值)[\s_]*[1１₁]j?", re.IGNORECASE)
_EXTREME = re.compile("min|max|最", re.IGNORECASE)
_STATISTIC = re.compile(
    r"""( ((sub|grand)[ -]?)?totals? | sum | mean | average | avg | median | min(imum)? | max(imum)? | count
    | range | variance | s\.?d | st(an)?d(ard)?[. ]*(dev(iation)?)? | rsd | cv | summe | gesamt
    | mittelwert | 极差 | 变异系数
    | [合总小共]\s*计 | 平均[值数]? | 均值 | 中位数 | 最[大小]值 | 标准偏?差 | 方差 | 总和 | 求和 | 汇总
    ) \.? \s* [:：]?""",
    re.IGNORECASE | re.VERBOSE,
)


def without_summaries(cells: np.ndarray, body: Indices, rows: Indices, numeric: Flags) -> Indices:
    """The rows of `body` that are records. `rows` are the numbers in the file of all rows of `cells`."""
    body = _without_subtotals(cells, body, numeric)
    for step in (1, -1):
        body = _without_extremes(cells, body[::step], rows, numeric)[::step]
    for at in range(max(_FEWEST_ABOVE, len(body) - _LONGEST), len(body)):
        above, tail = body[:at], cells[body[at:]]
        if _LEVEL_SUM.fullmatch(str(tail[0, 0])) and len(_numbers(cells[above, 0])) == at:
            return above
        set_apart = rows[body[at]] > rows[above[-1]] + 1
        labelled = [any(label not in cells[above, column] for column, label in _labels(row)) for row in tail]
        if labelled[0] and _is_case(tail[0], cells, above, numeric):
            break
        records = [_is_record(row, cells[above[-1]], numeric) for row in tail[np.logical_not(labelled)]]
        # No real run is the sum of all others in every column, though a centre point is their mean.
        is_total = len(tail) == 1 and _matches(tail[0], cells, above, numeric, [_clear_sum]) > 1
        if is_total or ((labelled[0] or set_apart) and not any(records)):
            return above
    return body


def _without_extremes(cells: np.ndarray, body: Indices, rows: Indices, numeric: Flags) -> Indices:
    """Drop first rows of least and greatest values, which a label or an empty line must set apart."""
    for size in range(min(_LONGEST, len(body) - _FEWEST_ABOVE), 0, -1):
        block, rest = cells[body[:size]], body[size:]
        set_apart = abs(rows[rest[0]] - rows[body[size - 1]]) > 1
        is_named = all(_labels(row) or _end_labels(row) for row in block)
        if (set_apart or is_named) and _are_extremes(block, cells, rest, numeric, set_apart):
            return rest
    return body


def _end_labels(row: np.ndarray) -> list[tuple[int, str]]:
    return [(at, cell) for at, cell in enumerate(row.tolist()) if _END_LABEL.search(str(cell))]


def _are_extremes(block: np.ndarray, cells: np.ndarray, rest: Indices, numeric: Flags, apart: bool) -> bool:
    """Whether these rows are the extremes of the rest, or limits around it, with any other statistics."""
    sides = []
    statistics: list[Callable] = [np.mean, np.median, np.sum, np.ptp, np.std, partial(np.std, ddof=1)]
    for row in block:
        labels = [at for at, label in _end_labels(row) if label not in cells[rest, at]]
        # A run may be called “max”, but then its name stands among those of the others.
        is_beside = any(not (cells[rest, at] != "").mean() > 0.5 for at in labels)
        side, is_exact, count = _side(row, cells, rest, numeric)
        may_enclose = is_beside or (apart and not labels and count >= _FEWEST_ENCLOSED)
        if side and (is_exact or may_enclose):
            sides.append((side, bool(labels)))
        elif not _matches(row, cells, rest, numeric, statistics):
            return False
    if sides and all(is_labelled for _, is_labelled in sides):
        return True
    return apart and sorted(side for side, _ in sides) == [-1, 1]


def _side(row: np.ndarray, cells: np.ndarray, rest: Indices, numeric: Flags) -> tuple[int, bool, int]:
    """Give −1 if no row is lower or 1 if none is higher, whether it equals them, and in how many columns."""
    beyond = []
    for column in np.flatnonzero(numeric):
        given = _numbers(row[[column]])
        if len(given) and len(np.unique(values := _numbers(cells[rest, column]))) > 1:
            gaps = np.array([values.min() - given[0], given[0] - values.max()])
            beyond.append(np.where(np.abs(gaps) <= _slack(given[0], values), 0, gaps))
    if len(beyond) >= max(2, numeric.sum() / 2):
        for side, gaps in zip((-1, 1), np.transpose(beyond), strict=True):
            if (gaps >= 0).all():
                return side, not gaps.any(), len(gaps)
    return 0, False, 0


def _slack(value: float, values: Array) -> float:
    """How far a statistic of these values may have been rounded."""
    decimals = len(f"{value:.10g}".partition(".")[2])
    return min(_HALF_DIGIT * 10.0**-decimals, _MOST_ROUNDING * values.std()) + 1e-8 * abs(value)


def _is_case(row: np.ndarray, cells: np.ndarray, above: Indices, numeric: Flags) -> bool:
    """A run may be called “min” or “max”. Then it is not the extreme of all the rows above it."""
    named = all(not numeric[column] and _EXTREME.match(label) for column, label in _labels(row))
    return named and not _matches(row, cells, above, numeric, [np.min, np.max])


def _clear_sum(values: Array) -> float:
    return values.sum() if abs(values.sum()) > _CLEAR_SUM * np.abs(values).max() else np.nan


def _labels(row: np.ndarray) -> list[tuple[int, str]]:
    return [(column, cell) for column, cell in enumerate(row.tolist()) if _STATISTIC.fullmatch(str(cell))]


def _without_subtotals(cells: np.ndarray, body: Indices, numeric: Flags) -> Indices:
    """“Max” or “average” may be a category, so the row must also sum up the rows since the last summary."""
    if not any(map(_STATISTIC.fullmatch, map(str, cells[body, :2].ravel().tolist()))):
        return body
    kept: list[int] = []
    section, categories = 0, set[str]()
    for row in body:
        labels = {label for _, label in _labels(cells[row, :2])} - categories
        follows_summary = 0 < section == len(kept)
        heads_numbers = not kept and numeric[0] and bool(_labels(cells[row, :1]))
        if labels and (
            heads_numbers
            or follows_summary
            or _matches(cells[row], cells, kept[section:], numeric, [np.sum, np.mean])
        ):
            section = len(kept)
        else:
            categories |= labels
            kept.append(row)
    return np.array(kept, np.intp)


def _is_record(row: np.ndarray, previous: np.ndarray, numeric: Flags) -> bool:
    """Whether it is filled much like the row before, or holds only a date, as a row to forecast does."""
    present = [cell for cell in row[numeric].tolist() if not is_missing(cell)]
    if not present:
        return any(map(is_date, row))
    return None not in map(to_number, present) and 2 * (row != "").sum() >= (previous != "").sum()


def _matches(
    row: np.ndarray, cells: np.ndarray, above: Indices | list[int], numeric: Flags, statistics: list[Callable]
) -> int:
    """Count the columns where the row is such a statistic of those above: 0 unless all its numbers are."""
    count = 0
    for column in np.flatnonzero(numeric):
        if (value := to_number(row[column])) is None:
            continue
        if len(np.unique(values := _numbers(cells[above, column]))) < 2:
            continue
        if not any(abs(value - statistic(values)) <= _slack(value, values) for statistic in statistics):
            return 0
        count += 1
    return count


def _numbers(cells: np.ndarray) -> Array:
    listed = pd.Series(cells.tolist(), dtype=object)
    values = parse_numbers(listed, shown_mark(listed) or ".").values
    return values[np.isfinite(values)]
