"""Missing-value codes such as −9999. An export reads them as missing wherever reading/cells.py does."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from fewfit.data import Column
from fewfit.exporting.program import Function, Program, apply, isnan, where
from fewfit.reading.cells import CODE_TOLERANCE, HUGE_CODE, MISSING_CODES, is_missing_code


def blank_missing_codes(program: Program, columns: Sequence[Column]) -> Function:
    """A code is missing if it lies beyond one of the input's two limits, or if the user named it.

    An empty cell becomes the number that it stands for, if there is one.
    """
    f = program.function("readings", "A missing-value code, such as -9999, becomes a missing value.")
    x = f.parameter("x", len(columns))
    size = f.let("size", apply("abs", x))
    sizes = sorted(set(map(abs, MISSING_CODES)))
    tests = [apply("abs", size - code) <= CODE_TOLERANCE * code for code in sizes] + [size >= HUGE_CODE]
    suspect = f.let("suspect", reduce(add, [where(test, 1, 0) for test in tests]))
    distinct = {column.name: column for column in columns}  # a forecast reads each at many lags
    limits = {name: _limits(column) for name, column in distinct.items()}
    below, above = np.array([limits[column.name] for column in columns]).T * (1 - CODE_TOLERANCE)
    is_code = (suspect >= 1) & ((x <= f.constant("below", below)) | (x >= f.constant("above", above)))
    named = [() if column.categories else column.format.marks or () for column in columns]
    for at in range(max(map(len, named))):
        codes = np.array([each[at] if at < len(each) else np.inf for each in named])
        is_code |= x.equals(f.constant(f"named{at + 1}", codes))
    read = where(is_code, np.nan, x)
    blanks = [column.blank for column in columns]
    if any(is_stated := [blank is not None for blank in blanks]):
        is_empty = f.let("is_empty", isnan(x) & f.constant("has_blank", np.array(is_stated, float)).equals(1))
        read = where(is_empty, f.constant("blank", np.array([blank or 0.0 for blank in blanks])), read)
    return f.returns(f.let("read", read))


def _limits(column: Column) -> tuple[float, float]:
    """The negative code and the positive code nearest to zero that count as missing in this column."""
    span, named = column.format.span, None if column.format.marks is None else ()
    candidates = () if column.categories else (-HUGE_CODE, *MISSING_CODES, HUGE_CODE)
    codes = [code for code in candidates if is_missing_code(code, span, named)]
    below, above = ([code for code in codes if sign * code > 0] for sign in (-1, 1))
    return max(below, default=-np.inf), min(above, default=np.inf)
