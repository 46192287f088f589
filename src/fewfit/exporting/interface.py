"""What an exported model takes and returns, and the header that tells its user."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import cell_text, number, printable
from fewfit.data import Column
from fewfit.data.statements.knowledge import statements
from fewfit.exporting.lowering.window import window_columns, window_rows
from fewfit.exporting.source import WIDTH
from fewfit.messages import _
from fewfit.models import Forecaster, Model, Predictor
from fewfit.models.uncertainty.shape import LEVEL
from fewfit.version import __version__


@dataclass(frozen=True)
class Interface:
    """Users' text reaches `summary` through `repr` or `printable`, so it holds no control character."""

    columns: tuple[Column, ...]
    responses: tuple[Column, ...]
    summary: list[str]
    example: list[float]  # a typical row; a forecasting model has none
    window: int = 0  # the rows that a forecast reads
    horizon: int = 0  # the values in each output
    least_rows: int = 0  # without which there is no forecast

    level: float = LEVEL
    ranges: Sequence[Array] = ()  # each input's lowest and highest value in training
    cautions: Sequence[str] = ()
    verdicts: Sequence[str] = ()  # on each response, in full

    def header(self, usage: list[str]) -> list[str]:
        lines = []
        for line in self.summary:
            hanging = " " * 8 if line.startswith(" ") else ""
            lines += textwrap.wrap(line, WIDTH - 3, subsequent_indent=hanging, break_on_hyphens=False) or [""]
        return [*lines, "", _("Usage:"), *(f"    {line}" for line in usage)]


def describe_model(model: Model, level: float) -> Interface:
    summary, verdicts = _cautions(model, level), []
    for target, response in zip(model.schema.targets, model.responses, strict=True):
        lines = _about(target, model.name, response.predictor)
        verdict = response.verdict
        summary += lines
        verdicts += [*lines, *map(printable, [verdict.status, verdict.summary or "", *verdict.reasons, ""])]
    verdicts += [printable(question.text) for question in model.verdict.questions]
    ranges = [each.predictor.ranges for each in model.responses]
    low, high = np.max([each.low for each in ranges], axis=0), np.min([each.high for each in ranges], axis=0)
    summary += [
        "",
        _("X has a row for each case and these columns, in the units of the training data:"),
        *_columns(model.schema.inputs, list(map(_span, low, high))),
        "",
        _("Each output has one value for each row of X:")
        if len(ranges) == 1
        else _(
            "For each row of X, in_range has one value. The other outputs have one for each response above:"
        ),
        *_outputs(level, model.schema.targets),
    ]
    return Interface(
        model.schema.inputs,
        model.schema.targets,
        summary,
        ranges[0].typical.astype(float).tolist(),
        level=level,
        ranges=(low, high),
        cautions=list(map(printable, model.cautions(level))),
        verdicts=verdicts,
    )


def _about(target: Column, name: str, predictor: Predictor) -> list[str]:
    if target.event:
        about = _(
            "Predicts {target!r} as the chance that {outcome}, from 0 to 1. Model {name!r}, with a "
            "cross-validated deviance of {deviance}.",
            target=target.name,
            outcome=printable(target.outcome),
            name=name,
            deviance=number(predictor.rmse**2),
        )
        return [about, *map(printable, statements(target, (-np.inf, np.inf)))]
    about = _(
        "Predicts {target!r}. Model {name!r}, with a cross-validated RMSE of {rmse}.",
        target=target.name,
        name=name,
        rmse=number(target.shown(predictor.rmse)),
    )
    return [about, *map(printable, statements(target, predictor.bounds))]


def describe_forecaster(forecaster: Forecaster, level: float) -> Interface:
    columns, clock = forecaster.schema.columns, forecaster.clock
    summary = [
        *_cautions(forecaster, level),
        _(
            "Forecasts {target!r} up to {horizon} steps ahead. Model {name!r}.",
            target=forecaster.schema.target,
            horizon=forecaster.horizon,
            name=forecaster.name,
        )
        if forecaster.horizon
        else _(
            "Estimates {target!r} in the last row, and corrects for drift with any earlier values of it. "
            "Model {name!r}.",
            target=forecaster.schema.target,
            name=forecaster.name,
        ),
        *([_("Rows are {step} apart.", step=clock.label)] if clock else []),
        "",
        _(
            "X holds the last {count} rows of history, one step apart and oldest first. Its columns, in the "
            "units of the training data:",
            count=forecaster.history,
        ),
        *_columns(columns, [_span_in_history(forecaster, index) for index in range(len(columns))]),
    ]
    if forecaster.reads_calendar:
        columns = window_columns(forecaster)
        summary.append(
            _(
                "Column {number} is the local time in hours since Monday's midnight, from 0 to under 168. "
                "Only that of the last row of history is read. With NaN, weekends count as any other day.",
                number=len(columns),
            )
        )
    if forecaster.fillings or (clock and clock.every):
        summary.append(
            _(
                "Give one value for each step, averaging faster readings. Give NaN for the steps between "
                "lab samples."
            )
        )
    if forecaster.least_history < forecaster.history:
        summary.append(
            _(
                "The last {count} rows are enough. The C code needs all rows, so give it NaN for the "
                "earlier ones.",
                count=forecaster.least_history,
            )
        )
    if forecaster.known:
        future = _(
            "{count} more rows must follow the history. In them, give NaN for the target, and give the "
            "future values of: {names}.",
            count=forecaster.horizon * forecaster.stride,
            names=[repr(name) for name in forecaster.known],
        )
        summary.append(future)
    summary += [
        "",
        _("Each output has one value for each step:"),
        *_outputs(level, forecaster.schema.targets),
    ]
    window, spare = window_rows(forecaster), forecaster.history - forecaster.least_history
    return Interface(
        columns, forecaster.schema.targets, summary, [], window, len(forecaster.steps), window - spare
    )


def _cautions(model: Model | Forecaster, level: float) -> list[str]:
    return [line for caution in model.cautions(level) for line in (printable(caution), "")]


def _span(low: float, high: float) -> str:
    return _("{low} to {high}", low=cell_text(float(low)), high=cell_text(float(high)))


def _span_in_history(forecaster: Forecaster, column: int) -> str:
    ends: list[float] = []
    for step in forecaster.steps:
        level = (step.gather.columns == column) & (step.gather.relative == 0)
        ends += [*step.predictor.ranges.low[level], *step.predictor.ranges.high[level]]
    return _span(min(ends), max(ends)) if ends else _("any level")


def blank_meanings(columns: Sequence[Column]) -> list[str]:
    return [
        _(
            "In “{name}”, an empty cell is read as {value}.",
            name=printable(column.name),
            value=cell_text(blank),
        )
        for column in columns
        if (blank := column.format.blank_category or column.format.blank) is not None
    ]


def _columns(columns: tuple[Column, ...], spans: list[str]) -> list[str]:
    lines = []
    for position, (column, span) in enumerate(zip(columns, spans, strict=True), 1):
        values = _("a category code") if column.categories else span
        if column.blank is not None:
            values = _("{span}, and NaN is read as {value}", span=values, value=cell_text(column.blank))
        lines.append(f"{position:4}. {column.name!r}: {values}")
        lines += [f"{code:10} = {label!r}" for code, label in enumerate(column.categories)]
    return [*lines, _("Give NaN for a missing value, and the code -1 for a category that is not listed.")]


def _outputs(level: float, targets: Sequence[Column]) -> list[str]:
    predictions, intervals = [], []
    if not all(target.event for target in targets):
        predictions.append(_("in the units of the target"))
        intervals.append(_("the {level:g}% prediction interval", level=100 * level))
    if any(target.event for target in targets):
        predictions.append(_("for an event, its chance"))
        intervals.append(_("for an event, the {level:g}% interval of that chance", level=100 * level))
    return [
        "    prediction    " + "; ".join(predictions),
        "    lower, upper  " + "; ".join(intervals),
        "    in_range      "
        + _("false where the training data does not cover the case: treat it as a guess"),
        "",
        _("Written by fewfit {version}.", version=__version__),
    ]
