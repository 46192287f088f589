"""What a planned run does not choose: its block, and the inputs that are only measured or are in doubt."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array
from fewfit.models.model import Model
from fewfit.optimizer.question import Question
from fewfit.runtime import note

_UNSEEN = -1  # the code of a category that no run had, for which a model predicts the mean of the others
_NUMBERED = re.compile(r"(\D*)([0-9]+)(\D*)")


def in_one_block(question: Question, assumed: Collection[str]) -> Question:
    """Move the search and the runs so far into a new block, unless the user fixed one.

    A block only shifts the response, so a run in any block can be the one to beat, or be repeated.
    """
    model, low, high, X = (
        question.model,
        *map(np.copy, (question.space.low, question.space.high, question.runs.X)),
    )
    for at in model.structure.blocks:
        X[:, at] = low[at] = high[at] = _UNSEEN if model.schema.names[at] in assumed else low[at]
    return replace(
        question, space=replace(question.space, low=low, high=high), runs=replace(question.runs, X=X)
    )


def as_held(question: Question, X: Array) -> Array:
    """Give these rows the circumstances of the search."""
    model, space = question.model, question.space
    return np.where(np.isin(model.schema.names, model.unsettable) & (space.low == space.high), space.low, X)


def pending_runs(question: Question) -> Array:
    """Return the runs that await their results, and whose settings are all known."""
    sheet = question.model.sheet
    X = sheet.pending if sheet else question.runs.X[:0]
    is_unknown = np.isnan(X) | (question.space.categorical & (X == _UNSEEN))
    held = as_held(question, np.where(is_unknown, np.nan, X))
    return held[np.isfinite(held).all(axis=1)]


def without_guesses(runs: pd.DataFrame, model: Model, assumed: Collection[str]) -> pd.DataFrame:
    """Empty the cells that the search only assumed, which would later be fitted as if they were observed."""
    unknown = {model.schema.names[at] for at in model.structure.measured} | _trailing(model, assumed)
    inputs = (column for column in model.schema.inputs if column.name in unknown and column.name in assumed)
    cells: dict[str, str | float | None] = {each.name: None if each.categories else np.nan for each in inputs}
    for block in (model.schema.inputs[at] for at in model.structure.blocks):
        if block.name in assumed:
            cells[block.name] = _next_label(block.categories)
            note(
                "These runs form a new block in “{name}”, so their predictions are for the mean of the "
                "blocks so far.",
                name=block.name,
            )
    if empty := [name for name, cell in cells.items() if not isinstance(cell, str)]:
        note("These columns are left empty, for you to fill in as you do each run: {names}.", names=empty)
    return runs.assign(**cells)


def _trailing(model: Model, assumed: Collection[str]) -> set[str]:
    """Return the columns after all results and settings, where remarks go.

    An input in doubt that stands elsewhere may well be a setting, and a run cannot be done without its value.
    """
    known = {column.heading for column in model.schema.columns if column.name not in assumed}
    names = [heading.name for heading in model.sheet.headings] if model.sheet else []
    return set(takewhile(lambda name: name not in known, reversed(names)))


def _next_label(labels: Sequence[str]) -> str | None:
    """Give Block 3 after Block 1 and Block 2. What follows dates or names is not known."""
    found = [match for label in labels if (match := _NUMBERED.fullmatch(label))]
    if len(found) < len(labels) or len({match.group(1, 3) for match in found}) > 1:
        return None
    stem, last, ending = max(found, key=lambda match: int(match[2])).groups()
    return f"{stem}{int(last) + 1:0{len(last)}}{ending}"
