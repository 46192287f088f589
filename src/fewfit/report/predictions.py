"""The columns of `predict` and `optimize` as people read them, in the terminal, the app and a workbook."""

from collections.abc import Collection

import pandas as pd

from fewfit._utils.formatting import BLANK, Percentage, aligned, cell_text, fixed, with_intervals
from fewfit.data import Column, Schema
from fewfit.messages import _

INTERVAL = ("prediction", "lower", "upper")
_CHANCES = ("chance", "chance_so_far", "chance_in_spec")


def chance_text(chance: float) -> str:
    """Write it in whole percent. A forecast is never certain, so it is not rounded to 0% or 100%."""
    text = fixed(chance, ".0%")
    return {"0%": _("under 1%"), "100%": _("over 99%")}.get(text, text)


def predicted_columns(schema: Schema, solved_for: str | None = None) -> dict[str, Column]:
    """Give what the columns of predictions are about, by the start of their names."""
    if solved_for:
        return {"": schema.column(solved_for)}
    return {schema.prefix(each.name): each for each in schema.targets}


def with_percentages(frame: pd.DataFrame, schema: Schema, solved_for: str | None = None) -> pd.DataFrame:
    """Mark the numbers that are in the units of a column of percentages. Their values stay the same."""
    names = {column.name for column in schema.columns if column.format.percent}
    figures = (*INTERVAL, "scatter", "baseline", *(f"{name} contribution" for name in schema.names))
    for prefix, column in predicted_columns(schema, solved_for).items():
        names |= {prefix + figure for figure in figures if column.format.percent}
    marked = frame.copy(deep=False)
    for name in names & set(frame):
        if frame[name].dtype.kind == "f":  # the user's own cells are objects, and stay as they were written
            marked[name] = pd.Series(list(map(Percentage, frame[name])), frame.index, object)
    return marked


def column_texts(
    frame: pd.DataFrame, schema: Schema, added: Collection[str], solved_for: str | None = None
) -> dict[str, list[str]]:
    """Write every column, with the same digits down each. `added` are fewfit's, and are rounded."""
    cells = {str(name): each.tolist() for name, each in with_percentages(frame, schema, solved_for).items()}
    intervals: dict[str, list[str]] = {}
    for prefix, column in predicted_columns(schema, solved_for).items():
        if (names := [prefix + each for each in INTERVAL])[0] in added:
            ends = [cells[name] for name in names]
            texts = [list(map(chance_text, each)) for each in ends] if column.event else with_intervals(*ends)
            intervals |= zip(names, texts, strict=True)
    return {name: intervals.get(name) or _texts(name, each, name in added) for name, each in cells.items()}


def _texts(name: str, cells: list, is_added: bool) -> list[str]:
    if not all(isinstance(cell, float) for cell in cells):
        return list(map(cell_text, cells))
    if not is_added:
        return ["" if text == BLANK else text for text in aligned(cells, 12)]
    figure = name.rpartition(" ")[2]
    if name.startswith("goal: "):
        return aligned(cells, 4)
    if figure in _CHANCES:
        return list(map(chance_text, cells))
    if figure == "share":
        return [fixed(cell, ".0%") for cell in cells]
    if figure in ("scatter", "expected_improvement", "baseline", "contribution"):
        return aligned(cells, 2 if figure in ("scatter", "expected_improvement") else 3, of_largest=True)
    return aligned(cells, 12)
