"""Cells with two meanings: 999 may be a missing-value code, and 3,678 may have a decimal comma."""

from collections.abc import Sequence

import numpy as np

from fewfit._utils.formatting import cell_text, some
from fewfit.data.infer.design import MOST_LEVELS
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.tables.missing_codes import possible_codes
from fewfit.data.tables.table import Table
from fewfit.messages import Message
from fewfit.reading import parse_numbers
from fewfit.reading.cells import is_doubtful, shown_mark, to_number

# Tuned: benchmarks/questions.py --constants varies this.
_ROWS_PER_LEVEL = 4  # at least, on average, in a column that was set


def doubt_missing_codes(table: Table, names: Sequence[str]) -> list[Doubt]:
    """Possible missing-value codes: one doubt for those that are probably real, and one for the rest."""
    found: dict[bool, dict[str, list[float]]] = {False: {}, True: {}}
    for name in names:
        cells, learned = table.frame[name], table.formats[name]
        if not learned.span or learned.marks is not None or cells.dtype == "category":
            continue
        if marks := possible_codes(values := parse_numbers(cells).values):
            counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
            # A column of a few levels that all recur was set, and not logged.
            is_level = counts.min() > 1 and len(counts) <= min(MOST_LEVELS, counts.sum() / _ROWS_PER_LEVEL)
            found[bool(is_level)][name] = marks
    return [_doubt(table, marks, is_level) for is_level, marks in found.items() if marks]


def _doubt(table: Table, marks: dict[str, list[float]], likely_real: bool) -> Doubt:
    cells = np.any([np.isin(parse_numbers(table.frame[name]).values, marks[name]) for name in marks], axis=0)
    shown = [cell_text(mark) for mark in sorted({mark for each in marks.values() for mark in each})]
    question = Message(
        "In {names}, is {marks} a real value, or a missing-value code?", names=some(marks), marks=shown
    )
    evidence = Message("It lies far from the other values, in row {rows}.", rows=some(table.rows[cells], 5))
    real = Choice(Message("If real"), Message("A real value"), {"missing": {name: [] for name in marks}})
    missing = Choice(Message("If missing"), Message("A missing-value code"), {"missing": marks})
    likelier = real if likely_real else missing
    return Doubt("values", list(marks), question, evidence, (real, missing), likelier, not likely_real)


def doubt_commas(table: Table, names: Sequence[str]) -> list[Doubt]:
    """Commas that were read as thousands separators, though no cell of the table shows that they are."""
    raw = table.raw
    separated = [name for name in names if table.formats[name].thousands == ","]
    if not separated or raw.decimal or raw.decimal_shown:
        return []
    doubtful = {name: next(filter(is_doubtful, raw.cells(name)), None) for name in separated}
    if not (columns := [name for name in separated if doubtful[name] and not shown_mark(raw.cells(name))]):
        return []
    cell = doubtful[columns[-1]]

    def choice(mark: str) -> Choice:
        number = cell_text(to_number(cell, mark))
        case, text = Message("If {number}", number=number), Message("It is {number}", number=number)
        return Choice(case, text, {"reading": {"decimal": mark}})

    thousands, decimals = choice("."), choice(",")
    question = Message("In “{name}”, which number is “{cell}”?", name=columns[-1], cell=cell)
    evidence = Message("The commas in {names} could mark thousands or decimals.", names=some(columns))
    return [Doubt("values", columns, question, evidence, (thousands, decimals), thousands, True)]
