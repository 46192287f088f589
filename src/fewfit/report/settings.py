"""An answer's settings as both the terminal and a notebook show them."""

from collections.abc import Sequence

import pandas as pd

from fewfit._utils.formatting import cell_text
from fewfit.data import Schema
from fewfit.messages import _
from fewfit.optimizer.answer import Answer
from fewfit.report.grid import Grid
from fewfit.report.predictions import column_texts, with_percentages


def settings_table(answer: Answer, shown: Sequence[int]) -> tuple[list[str], list[list[str]]]:
    """Give headings and rows. Each setting is a column, so that many inputs still fit the screen."""
    schema, settings, observed = answer.schema, answer.settings.iloc[list(shown)], observed_texts(answer)
    names = list(map(str, settings))
    texts = column_texts(settings, schema, names[names.index(schema.prefix(schema.target) + "prediction") :])
    observed |= {schema.prefix(name) + "prediction": observed.pop(name) for name in schema.responses}
    rows = [[name, *cells, observed.get(name, "")] for name, cells in texts.items() if any(cells)]
    best = _("best observed (row {row})", row=answer.observed.index[0])
    return ["", *(str(at + 1) for at in shown), best], rows


def observed_texts(answer: Answer) -> dict[str, str]:
    marked = with_percentages(answer.observed, answer.schema)
    return {str(name): cell_text(cells.tolist()[0]) for name, cells in marked.items()}


def marked_window(window: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Mark the percentages in `Answer.window`, for `window_table` or a workbook."""
    rows = [[name, *map(schema.column(name).shown, ends)] for name, *ends in window.to_numpy().tolist()]
    return pd.DataFrame(rows, columns=window.columns, dtype=object)


def window_table(window: pd.DataFrame, is_compromise: bool) -> Grid:
    """Return `Answer.window` as people read it."""
    headings = [_("Input"), _("Setting"), _("Lowest"), _("Highest"), _("Tolerance (±)")]
    title = (
        _("The window around the compromise: settings within these ranges keep the minimum chance.")
        if is_compromise
        else _("The window around the first setting: settings within these ranges keep the minimum chance.")
    )
    rows = [list(map(cell_text, row)) for row in window.to_numpy().tolist()]
    return Grid(headings[: window.shape[1]], rows, title=title)
