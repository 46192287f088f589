"""Loggers' marks for no reading, such as −9999, which an export must take as missing wherever fewfit does."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from fewfit.data import Column
from fewfit.exporting.program import Function, Program, apply
from fewfit.reading.cells import OTHER_MARKS, could_be_mark, is_logger_mark

_HUGE = 1e30  # from which every number could be a mark
_NINES = [
    float(f"{'9' * whole}.{rest}")
    for whole in range(2, 8)
    for rest in [*("9" * count for count in range(8 - whole)), *["25"] * (whole < 6)]
]
_MARKS = sorted(filter(could_be_mark, (sign * size for size in (*_NINES, *OTHER_MARKS) for sign in (1, -1))))


def without_marks(program: Program, columns: Sequence[Column]) -> Function:
    """Of the numbers that could be marks, an input takes those beyond two limits, and any named ones."""
    f = program.function("readings", "A logger's mark for no reading counts as missing.")
    x = f.parameter("x", len(columns))
    size = f.let("size", apply("abs", x))
    tests = [size.equals(mark) for mark in _MARKS if mark > 0] + [size >= _HUGE]
    tests += [x.equals(mark) for mark in _MARKS if -mark not in _MARKS]
    suspect = f.let("suspect", reduce(add, [apply("where", test, 1, 0) for test in tests]))
    below, above = np.array([_limits(column) for column in columns]).T
    is_mark = (suspect >= 1) & ((x <= f.constant("below", below)) | (x >= f.constant("above", above)))
    named = [() if column.categories else column.format.marks or () for column in columns]
    for at in range(max(map(len, named))):
        marks = np.array([each[at] if at < len(each) else np.inf for each in named])
        is_mark |= x.equals(f.constant(f"named{at + 1}", marks))
    return f.returns(f.let("read", apply("where", is_mark, np.nan, x)))


def _limits(column: Column) -> tuple[float, float]:
    span, is_settled = column.format.span, column.format.marks is not None
    candidates = () if column.categories else (-_HUGE, *_MARKS, _HUGE)
    marks = [mark for mark in candidates if is_logger_mark(mark, span, () if is_settled else None)]
    below, above = ([mark for mark in marks if sign * mark > 0] for sign in (-1, 1))
    return max(below, default=-np.inf), min(above, default=np.inf)
