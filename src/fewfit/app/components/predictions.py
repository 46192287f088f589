"""Predictions as a page shows them: the results first, in words, with a remark on any row that needs one."""

from collections.abc import Sequence

import pandas as pd

from fewfit._utils.formatting import BLANK, fixed, number, with_interval
from fewfit.app.components.widgets import PREVIEW_ROWS
from fewfit.app.wording import chance_heading, heading
from fewfit.data.schema import Column
from fewfit.messages import Message, _
from fewfit.models import Forecaster, Model
from fewfit.report.alarms import chance_text

_INTERVAL = ("prediction", "lower", "upper")
_CHANCES = ("chance", "chance_so_far", "chance_in_spec")
_REMARKS = {
    "remark": Message("No single answer"),
    "imputed": Message("Blank, so a typical value was used"),
    "unseen": Message("A category that the model has never seen"),
    "at_limit": Message("Given with < or >, so the limit itself was used"),
}


def readable(
    frame: pd.DataFrame, model: Model | Forecaster, added: Sequence[str], is_solved: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """The first rows and their tones. `added` are the columns that are fewfit's, and not the user's."""
    frame, responses = frame[:PREVIEW_ROWS], model.schema.responses
    # By their whole names, since a goal may be called "heater + blower".
    prefixes = {"", *(f"{name} " for name in responses)}
    figure_of = {prefix + figure: figure for prefix in prefixes for figure in (*_INTERVAL, *_CHANCES)}
    events: dict[str, Column] = {}
    if isinstance(model, Model) and not is_solved:
        events = {model.prefix(each.name): each for each in model.schema.targets if each.event}
    results: dict[str, list] = {}
    for name in (name for name in added if name not in _REMARKS):
        if (figure := figure_of.get(name)) == "prediction":
            prefix = name.removesuffix(figure)
            event, rows = events.get(prefix), frame[[prefix + each for each in _INTERVAL]].to_numpy(float)
            texts = [interval_texts(*row, is_chance=bool(event)) for row in rows]
            title = chance_heading(event, model.schema) if event else heading(name, responses)
            results[title] = [each[0] for each in texts]
            results[heading(prefix + "interval", responses)] = [
                span_text(low, high) for _middle, low, high in texts
            ]
        elif figure not in _INTERVAL:
            is_share = figure in _CHANCES or (name.endswith(" share") and not name.startswith("goal: "))
            results[heading(name, responses)] = [_text(value, is_share) for value in frame[name].tolist()]
    if marks := [name for name in _REMARKS if name in added]:
        results[_("Remark")] = [
            " ".join(
                _("{title}: {evidence}.", title=_REMARKS[name], evidence=row[name])
                for name in marks
                if row[name]
            )
            for row in frame.to_dict("records")
        ]
    own = frame.drop(columns=added).dropna(axis=1, how="all").reset_index(drop=True)
    tones = ["" if inside else "fail" for inside in frame["in_range"]]
    return pd.concat([pd.DataFrame(results), own], axis=1), tones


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


def _text(value: object, is_share: bool) -> object:
    if not isinstance(value, float):
        return value
    return fixed(value, ".0%") if is_share else number(value)
