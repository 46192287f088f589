"""Predictions as a page shows them: in words, with a remark on any row that needs one."""

from collections.abc import Sequence

import pandas as pd

from fewfit._utils.formatting import BLANK, with_interval
from fewfit.app.components.widgets import PREVIEW_ROWS
from fewfit.app.wording import chance_heading, heading
from fewfit.messages import Message, _
from fewfit.models import Forecaster, Model
from fewfit.report.predictions import INTERVAL, chance_text, column_texts, predicted_columns

_REMARKS = {
    "remark": Message("No single answer"),
    "imputed": Message("Blank, so a typical value was used"),
    "unseen": Message("A category that the model has never seen"),
    "at_limit": Message("Given with < or >, so the limit itself was used"),
}


def readable(
    frame: pd.DataFrame, model: Model | Forecaster, added: Sequence[str], solved_for: str | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """The first rows and their tones. `added` are the columns that are fewfit's, and not the user's."""
    results, own, tones = _parts(frame, model, added, solved_for)
    return pd.concat([results, own], axis=1), tones


def readable_settings(
    frame: pd.DataFrame, model: Model, added: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Do as `readable` does for best settings and next runs, which begin with the recipe."""
    results, own, tones = _parts(frame, model, added, None)
    recipe = [name for name in own if name in model.schema.names]
    return pd.concat([own[recipe], results, own.drop(columns=recipe)], axis=1), tones


def _parts(
    frame: pd.DataFrame, model: Model | Forecaster, added: Sequence[str], solved_for: str | None
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    frame, schema = frame[:PREVIEW_ROWS], model.schema
    texts, predicted = column_texts(frame, schema, added, solved_for), predicted_columns(schema, solved_for)
    # By their whole names, since a goal may be called "heater + blower".
    figures = {prefix + figure: (prefix, figure) for prefix in predicted for figure in INTERVAL}
    results: dict[str, list[str]] = {}
    for name in (name for name in added if name not in _REMARKS):
        prefix, figure = figures.get(name, ("", ""))
        if not figure:
            results[heading(name, schema)] = texts[name]
        elif figure == "prediction":
            column = predicted[prefix]
            title = chance_heading(column, schema) if column.event else heading(name, schema)
            spans = map(span_text, texts[prefix + "lower"], texts[prefix + "upper"])
            results |= {title: texts[name], heading(prefix + "interval", schema): list(spans)}
    if marks := [name for name in _REMARKS if name in added]:
        results[_("Remark")] = [
            " ".join(
                _("{title}: {evidence}.", title=_REMARKS[name], evidence=row[name])
                for name in marks
                if row[name]
            )
            for row in frame.to_dict("records")
        ]
    own = {name: cells for name, cells in texts.items() if name not in added and any(cells)}
    tones = ["" if inside else "fail" for inside in frame["in_range"]]
    return pd.DataFrame(results), pd.DataFrame(own), tones


def interval_texts(prediction: float, lower: float, upper: float, *, is_chance: bool) -> list[str]:
    if is_chance:
        return list(map(chance_text, (prediction, lower, upper)))
    return with_interval(prediction, lower, upper)


def span_text(low: str, high: str) -> str:
    """An input that was solved for may have only one limit. Both ends of a chance may be "over 99%"."""
    if low == high:
        return low
    if BLANK not in (low, high):
        return _("{low} to {high}", low=low, high=high)
    return f"≥ {low}" if low != BLANK else f"≤ {high}" if high != BLANK else BLANK
