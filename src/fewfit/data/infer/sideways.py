"""A table that was saved sideways, with one row for each quantity."""

import numpy as np
import pandas as pd

from fewfit._utils.formatting import some
from fewfit.data.infer.draft import MIN_ROWS
from fewfit.data.statements.stated import Stated
from fewfit.data.tables.table import Table
from fewfit.messages import InputError
from fewfit.reading import name_key, parse_numbers
from fewfit.reading.dates import is_date
from fewfit.reading.names import also_called, as_list

# These define a sideways table. They are choices, and naming the target overrules them.
_NUMERIC_SHARE = 0.8  # of its columns that hold numbers; the others hold names and units
_FEW_ROWS = 10  # fewer rows are more likely quantities than samples, under twice as many columns
_LABEL_COLUMNS = 3  # at the left, which may hold a quantity's number, its group and its name


def check_upright(table: Table, stated: Stated) -> None:
    """A target that names a column shows that the table is upright. One that names a row shows it is not."""
    targets = as_list(stated.target)
    keys, names = set(map(name_key, targets)), table.names
    if keys & set(map(name_key, names[1:])) or any(also_called(names, target) for target in targets):
        return
    if name_key(names[0]) in keys and table.frame[names[0]].dtype != "str":
        return
    for name in names[:_LABEL_COLUMNS] if keys else ():
        rows = [str(cell) for cell in table.raw.cells(name) if name_key(cell) in keys]
        if table.frame[name].dtype == "str" and 0 < len(rows) <= len(keys):
            raise InputError(
                "“{name}” is a row of this table, so the table seems to lie sideways. To read each "
                "column as a sample, use {setting.transpose}.",
                name=rows[0],
            )
    if _is_sideways(table):
        raise InputError(
            "The table seems to lie sideways, with one row for each quantity: {names}. To read each column "
            "as a sample, use {setting.transpose}. If the rows are samples after all, name the column to "
            "predict with {setting.target}.",
            names=some(table.frame.iloc[:, 0], 6),
        )


def _is_sideways(table: Table) -> bool:
    """Whether it has named rows of numbers, too few to be samples or more unlike than the columns."""
    labels, rows = table.frame.iloc[:, 0], len(table.rows)
    if labels.dtype != "str" or not labels.is_unique or not 1 < rows < len(table.names):
        return False
    parsed = (parse_numbers(table.frame[name]) for name in table.names[1:])
    numbers = pd.DataFrame([each.values for each in parsed if each.fill_column]).T
    if (columns := numbers.shape[1]) <= rows or columns < _NUMERIC_SHARE * len(table.names):
        return False
    if labels.str.replace(r"\d+", "", regex=True).nunique() == 1 and rows > 2:  # S1, S2… are samples
        return False
    is_few = rows < _FEW_ROWS and columns >= 2 * rows
    if is_few and (rows < MIN_ROWS or all(map(is_date, table.names[-columns:]))):
        return True
    magnitudes = numbers.abs().replace([0, np.inf], np.nan).apply(np.log10)
    by_row, by_column = magnitudes.mean(axis=1), magnitudes.mean(axis=0)
    return bool(by_row.std() > by_column.std() and (is_few or by_row.max() - by_row.min() >= 1))
