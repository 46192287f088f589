"""The user's table as a list of runs: how further rows are laid out, and which still await their results."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import cell_text
from fewfit.data.schema import Schema
from fewfit.data.tables.own_columns import own_outputs
from fewfit.data.tables.table import Table
from fewfit.messages import InputError
from fewfit.runtime import collecting_notes

_MOST_PENDING = 2000  # bounds the size of the model file
_COUNTER_SPAN = 2  # a choice: a counter's range over its rows, so that half of the runs may have been deleted


@dataclass(frozen=True)
class Heading:
    """A column of the table. Further rows hold its `constant`, or count on from `last`, or are blank."""

    name: str
    constant: str = ""
    last: int | None = None

    @classmethod
    def of(cls, name: str, cells: pd.Series, may_be_setting: bool) -> "Heading":
        if cells.nunique(dropna=False) == 1:
            return cls(name, constant=cell_text(cells.iloc[0]) if may_be_setting else "")
        is_counter = (
            cells.dtype.kind == "i" and cells.is_unique and np.ptp(cells) < _COUNTER_SPAN * len(cells)
        )
        return cls(name, last=int(cells.max()) if is_counter else None)


@dataclass(frozen=True, eq=False)
class RunSheet:
    headings: tuple[Heading, ...]  # in the table's order
    pending: Array  # as `Schema.values` gives them; a measured input is not known yet

    @classmethod
    def of(cls, table: Table, schema: Schema, measured: Indices) -> "RunSheet":
        used, ours = {column.name for column in schema.columns}, own_outputs(table.names)
        # A setting that never changed holds for further runs. A date does not, nor a remark on the results.
        results = {column.heading for column in schema.targets}
        last_result = max((at for at, name in enumerate(table.names) if name in results), default=0)
        settings = {name for name in table.names[:last_result] if table.frame[name].dtype.kind != "M"}
        headings = (
            Heading(name) if name in used else Heading.of(name, table.frame[name], name in settings)
            for name in table.names
            if name not in ours
        )
        blank, X = np.setdiff1d(np.arange(len(table.rows)), measured), np.empty((0, len(schema.inputs)))
        # A row with no result is often a remark or a total, and not a run.
        with collecting_notes(), suppress(InputError):
            X = schema.values(table.take(blank[-_MOST_PENDING:])) if len(blank) else X
        return cls(tuple(headings), X[np.isfinite(X).any(axis=1)])

    def laid_out(self, runs: pd.DataFrame) -> pd.DataFrame:
        """These inputs among the table's other columns, with the responses blank."""
        columns: dict[str, object] = {}
        for each in self.headings:
            filler = each.constant or np.nan if each.last is None else each.last + 1 + np.arange(len(runs))
            columns[each.name] = runs.get(each.name, filler)
        return pd.DataFrame(columns)
