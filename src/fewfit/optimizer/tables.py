"""Settings as tables that people read, and a table of candidates as settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import some
from fewfit.data import Source
from fewfit.data.schema import Column, categories_of
from fewfit.data.tables.table import as_raw
from fewfit.messages import InputError
from fewfit.models.model import Model
from fewfit.optimizer.goal import sum_columns
from fewfit.optimizer.question import Question
from fewfit.reading.cells import name_key
from fewfit.reading.names import find_column
from fewfit.runtime import note

MOST_CANDIDATES = 50_000  # a stated limit, which bounds the time and the memory


def settings_frame(inputs: Sequence[Column], X: Array) -> pd.DataFrame:
    """Write rows as the user would write them."""
    cells: dict[str, object] = {}
    for column, values in zip(inputs, X.T, strict=True):
        if column.categories:
            cells[column.name] = [None if np.isnan(code) else column.categories[int(code)] for code in values]
        elif column.whole and (values == values.round()).all() and np.abs(values).max() < 2**53:
            cells[column.name] = values.astype(np.int64)
        else:
            cells[column.name] = values
    return pd.DataFrame(cells)


def figures_of(question: Question, X: Array, level: float, searched: bool) -> dict[str, Any]:
    """The columns that follow the inputs. A `searched` setting's interval allows for its optimism."""
    model, is_label = question.model, question.space.categorical
    is_new = is_label & (model.responses[0].predictor.encoder.category_counts <= X)
    # As in `predict`, a run that belongs to none of the blocks is still in range.
    is_blockless = np.isin(np.arange(X.shape[1]), model.structure.blocks) & (X < 0)
    columns = model.predict_columns(np.select([is_blockless, is_new], [np.nan, -1], X), level)
    Y = question.predict(X)
    for at, name in enumerate(model.schema.responses if searched else ()):
        prefix = model.prefix(name)
        columns[f"{prefix}lower"], columns[f"{prefix}upper"] = question.confirmation.interval(at, X, level)
    columns |= model.scatter_columns(X, question.tolerances) if searched else {}
    columns |= sum_columns(question.goals, X, Y)
    return columns | ({"chance_in_spec": question.confirmation.chance(X)} if question.specs else {})


def read_candidates(
    source: Source, model: Model, fix: Mapping[str, object]
) -> tuple[tuple[Column, ...], Array]:
    """The inputs, with untried categories added after their own, and each complete row once."""
    raw, schema = as_raw(source, every_row=True), model.schema
    if len(raw.rows) > MOST_CANDIDATES:
        raise InputError(
            "The table has more than {most:,} candidates. Give a shorter one.", most=MOST_CANDIDATES
        )
    # A fixed input need not be listed. One that cannot be set is held, whatever the table lists.
    fixed = {find_column(schema.names, name): value for name, value in fix.items()}
    listed = set(map(name_key, raw.columns)) - set(map(name_key, model.unsettable))
    inputs, columns = [], []
    for column in schema.inputs:
        if column.name in fixed and name_key(column.name) not in listed:
            values = np.full(len(raw.rows), column.value(fixed[column.name]))
        else:
            (heading,) = schema.headings(raw, [column])
            if column.categories:
                new = categories_of(raw.cells(heading)[column.values(raw, heading) < 0])
                column = replace(column, categories=column.categories + new)
            values = column.values(raw, heading)
        inputs.append(column)
        columns.append(values)
    X = np.column_stack(columns)
    if (gaps := np.isnan(X).any(axis=1)).any():
        note("Candidates with a missing input are left out: rows {rows}.", rows=some(raw.rows[gaps], 8))
    return tuple(inputs), np.unique(X[~gaps], axis=0)
