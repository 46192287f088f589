"""The table as a list of runs: adding planned ones, and entering results. Earlier files stay as they were."""

from pathlib import Path

import pandas as pd

from fewfit.app import typed
from fewfit.app.source import Source
from fewfit.app.work import Work
from fewfit.data.own_columns import own_outputs
from fewfit.data.spelling import as_written
from fewfit.output.spreadsheets import table_bytes
from fewfit.reading.cells import is_missing, limit_side

MOST_AWAITED = 200


def cells_of(source: Source) -> pd.DataFrame:
    """As they were written."""
    frame = source.table.frame
    numbers = {name for name in frame if frame[name].dtype.kind in "fi"}
    return as_written(source.table.raw, numbers).drop(columns=own_outputs(source.table.names)).astype(object)


def awaited(source: Source) -> pd.DataFrame:
    """The last rows that lack a result. In a log, such rows are only readings between lab samples."""
    cells = cells_of(source)
    if not source.inputs or (source.dataset and source.dataset.ordered):
        return cells[:0]
    blank = cells[source.targets + source.inputs].map(is_missing)
    return cells[blank[source.targets].any(axis=1) & ~blank[source.inputs].all(axis=1)].tail(MOST_AWAITED)


def start_table(work: Work, runs: pd.DataFrame, name: str, targets: list[str], inputs: list[str]) -> None:
    """The roles are named, since the values of a few runs could show others."""
    state, kept = work.state, work.keep(name, table_bytes(runs, ".xlsx"))
    earlier = state.table.reading if state.table else {}
    kept.reading = {option: earlier[option] for option in ("decimal", "date_order") if option in earlier}
    state.table, state.roles.targets, state.roles.inputs = kept, targets, inputs


def add_runs(work: Work, source: Source, runs: pd.DataFrame) -> None:
    cells = cells_of(source)
    _replace_table(
        work,
        source,
        pd.concat([cells, runs.reindex(columns=cells.columns).astype(object)], ignore_index=True),
    )


def enter_results(work: Work, source: Source) -> None:
    cells = cells_of(source)
    for target in source.targets:
        for row, text in work.state.entries.get(target, {}).items():
            if text.strip():
                value = typed.number(text, target)
                cells.loc[row, target] = text.strip() if limit_side(text) else value
    _replace_table(work, source, cells)
    work.state.entries = {}


def _replace_table(work: Work, source: Source, cells: pd.DataFrame) -> None:
    raw = source.table.raw
    start_table(work, raw.with_plan(cells), f"{Path(raw.name).stem}.xlsx", source.targets, source.inputs)
