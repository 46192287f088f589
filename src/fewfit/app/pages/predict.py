"""Predict: give new rows to the model in use, or check it on rows that were measured since."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import pandas as pd
from nicegui import ui

from fewfit import demo
from fewfit._utils.formatting import some
from fewfit.app.components import fields, reading
from fewfit.app.components.blocks import show_blocks, show_opening, show_svg
from fewfit.app.components.conditions import show_tolerances
from fewfit.app.components.model_bar import show_model
from fewfit.app.components.predictions import readable
from fewfit.app.components.view import View
from fewfit.app.components.widgets import (
    PREVIEW_ROWS,
    box,
    bullets,
    card,
    download,
    drop_zone,
    figure_downloads,
    hint,
    notice,
    preview,
    problem,
    table_downloads,
)
from fewfit.app.state import typed
from fewfit.app.state.outcome import plain, with_alarm
from fewfit.app.state.stored import NewRows, Upload
from fewfit.app.wording import CONTROLS, chance_heading, heading
from fewfit.messages import InputError, Message, _
from fewfit.models import Forecaster, Model
from fewfit.models.predictor import out_of_range
from fewfit.models.uncertainty.alarm import Alarm
from fewfit.monitoring.retest import Retest, examine
from fewfit.output.spreadsheets import table_bytes
from fewfit.reading import RawTable
from fewfit.report.forecast_charts import from_fresh_history
from fewfit.report.predictions import chance_text, with_percentages
from fewfit.report.retest import retest_opening, retest_page, retest_sections
from fewfit.runtime import collecting_notes

Outcome: TypeAlias = Retest | pd.DataFrame | None

_LEVELS = {level: f"{level:.0%}" for level in (0.5, 0.8, 0.9, 0.95, 0.99)}


async def show(view: View) -> None:
    """Nothing is kept of the outcome, so it is always that of the model, the file and the choices on show."""
    if not (model := await show_model(view)):
        return
    model = with_alarm(model, view.work.models()[view.state.model].run)
    rows, table = view.state.new_rows, view.state.table
    _show_request(view, model)
    if rows.uses_table:
        if table and (sheet := await view.wait_for(view.work.run_sheet)):
            raw = await view.wait_for(lambda: sheet.table.raw)
            outcome, error, notes = await _outcome(view, model, raw)
            with card(
                table.name, _("This is your table as it now stands, with any changes in the run sheet.")
            ):
                _show_choices(view, model, raw)
                if error:
                    problem(error)
                bullets(notes)
                await _show_outcome(view, model, raw, outcome)
    elif upload := rows.upload:
        every_row = isinstance(model, Model) and rows.job == "predict"
        read = await view.wait_for(partial(view.work.read, upload, every_row))
        outcome, error, notes = await _outcome(view, model, read.raw) if read.raw else (None, read.error, [])
        with card(upload.name):
            reading.show_options(view, upload, read)
            _show_choices(view, model, read.raw)
            reading.show_notes(view, upload, read, error, [*(read.raw.notes if read.raw else ()), *notes])
            if read.raw:
                await _show_outcome(view, model, read.raw, outcome)


async def _outcome(
    view: View, model: Model | Forecaster, raw: RawTable
) -> tuple[Outcome, Message | None, list[Message]]:
    """Return the outcome or why there is none, and the notes that the page does not show already."""
    rows, outcome, error = view.state.new_rows, None, None
    work = partial(examine, model) if rows.job == "check" else partial(_predict, model, rows)
    with collecting_notes() as notes:
        try:
            outcome = await view.wait_for(partial(work, raw))
        except InputError as refusal:
            error = refusal.message
    return outcome, error, [note for note in notes if note not in model.cautions()]


async def _show_outcome(view: View, model: Model | Forecaster, raw: RawTable, outcome: Outcome) -> None:
    if isinstance(outcome, Retest):
        await _show_retest(view, outcome)
    elif outcome is not None:
        _show_predictions(view, model, outcome)
        if isinstance(model, Forecaster):
            await _show_forecast(view, model, raw, outcome)


def _show_request(view: View, model: Model | Forecaster) -> None:
    rows, table = view.state.new_rows, view.state.table

    def take(upload: Upload) -> None:
        rows.upload, rows.uses_table = view.work.read_like(upload, rows.upload), False

    def take_table() -> None:
        rows.upload, rows.uses_table = None, True

    with card():
        with box("line"):
            fields.toggle(
                view,
                {"predict": _("Predict new rows"), "check": _("Check the model on measured rows")},
                rows,
                "job",
            )
        if rows.job == "predict" and (names := _solvable(model)):
            with (
                fields.folded(view, _("Read it backwards, as a calibration"), bool(_sought(model, rows))),
                box("fields"),
            ):
                fields.name(
                    view,
                    CONTROLS["solve_for"],
                    names,
                    _sought(model, rows),
                    fields.setter(rows, "solve_for"),
                    clearable=True,
                )
        ui.label(_needs(model, rows))
        drop_zone(view, _("Choose a table"), _("Drop it here, or click."), take)
        with box("line"):
            if isinstance(model, Forecaster) and table:
                fields.small_button(view, _("Use {name}", name=table.name), "table_view", take_table)
            elif model.schema.target == demo.TARGET and not rows.upload:
                keep = partial(view.work.keep, "new_rows.csv", table_bytes(demo.new_rows(), ".csv"))
                fields.small_button(view, _("Try simulated new rows"), "science", lambda: take(keep()))


def _needs(model: Model | Forecaster, rows: NewRows) -> str:
    schema, sought = model.schema, _sought(model, rows)
    names = [*schema.names, *schema.results]
    if rows.job == "check":
        names += [each.event.trials for each in schema.targets if each.event and each.event.trials]
        names = [name for name in dict.fromkeys(names) if name in schema.names or not name.isdecimal()]
    if isinstance(model, Model) and rows.job == "predict":
        spared = [
            *([sought] if sought else model.schema.responses),
            *(names[at] for at in model.structure.blocks),
        ]
        names = [name for name in names if name not in spared]
    needs = [_("The table needs these columns: {names}.", names=some(names, 20))]
    if sought and any(each.event and not each.is_failure for each in schema.targets):
        needs.append(_("To solve for an event, give its chance, such as 0.5 or 50%."))
    if isinstance(model, Forecaster):
        needs.append(
            _(
                "It needs at least {least} rows of recent history, and reads up to {most}.",
                least=model.least_history,
                most=model.history,
            )
        )
        needs += [_("Rows are {step} apart.", step=model.clock.label)] if model.clock else []
        needs += [_("It also needs the future values of: {names}.", names=model.known)] if model.known else []
    return " ".join(needs)


def _predict(model: Model | Forecaster, rows: NewRows, raw: RawTable) -> pd.DataFrame:
    if sought := _sought(model, rows):
        assert isinstance(model, Model)
        by = rows.replicates if rows.replicates in raw.columns else None
        return model.predict(raw, rows.level, solve_for=sought, replicates=by)
    options: dict[str, Any] = {}
    if isinstance(model, Model):
        options = {"explain": rows.explain, "tolerance": typed.tolerances_of(rows.tolerances, model)}
    return model.predict(raw, rows.level, **options, **_limits(model, rows))


def _with_alarms(model: Model | Forecaster) -> list[str]:
    """The prediction of an event is a chance already."""
    return [each.name for each in model.schema.targets if not each.event]


def _limit_texts(model: Model | Forecaster, rows: NewRows, name: str) -> list[str]:
    """Return the limits below and above as they were typed, or else those of the model's own alarm."""
    texts = rows.limits.get(name, ["", ""])
    if isinstance(model, Model) or not model.alarm or "".join(texts).strip():
        return list(texts)
    ends = model.alarm.below, model.alarm.above
    return [model.schema.targets[0].text(end) if math.isfinite(end) else "" for end in ends]


def _limits(model: Model | Forecaster, rows: NewRows) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for end, side in enumerate(("below", "above")):
        typed_ends = {name: _limit_texts(model, rows, name)[end] for name in _with_alarms(model)}
        limits = {
            name: typed.number(text, replace(model.schema.column(name), name=str(CONTROLS[side])))
            for name, text in typed_ends.items()
            if text.strip()
        }
        found[side] = limits if isinstance(model, Model) else limits.get(model.schema.target)
    return found


def _sought(model: Model | Forecaster, rows: NewRows) -> str | None:
    """The input to find, if the model in use has the one that was chosen."""
    return rows.solve_for if rows.job == "predict" and rows.solve_for in _solvable(model) else None


def _solvable(model: Model | Forecaster) -> list[str]:
    return (
        [each.name for each in model.schema.inputs if not each.categories] if isinstance(model, Model) else []
    )


def _show_choices(view: View, model: Model | Forecaster, raw: RawTable | None) -> None:
    rows, responses = view.state.new_rows, model.schema.responses
    if rows.job == "check":
        return
    if _sought(model, rows):
        labels = [name for name in (raw.columns if raw else ()) if name not in responses]
        with box("fields"):
            fields.choice(view, _("Interval"), _LEVELS, rows.level, fields.setter(rows, "level"))
            chosen = rows.replicates if rows.replicates in labels else None
            fields.name(
                view,
                CONTROLS["replicates"],
                labels,
                chosen,
                fields.setter(rows, "replicates"),
                clearable=True,
            )
        return
    limits = {name: _limit_texts(model, rows, name) for name in _with_alarms(model)}
    is_set = rows.explain or rows.level != 0.9 or any(map(any, limits.values()))
    with fields.folded(view, _("The interval, an alarm and explanations"), is_set):
        with box("line"):
            fields.choice(view, _("Interval"), _LEVELS, rows.level, fields.setter(rows, "level")).classes(
                "short"
            )
            if isinstance(model, Model):
                fields.tick(view, CONTROLS["explain"], rows.explain, fields.setter(rows, "explain"))
        for name, texts in limits.items():
            # They are kept only once typed in, or one model's alarm would hide the next one's.
            keep = view.handler(partial(fields.setter(rows.limits, name), texts))
            with box("line"):
                for end, side in enumerate(("below", "above")):
                    field = fields.text(view, CONTROLS[side], texts, end, redraw=True)
                    field.classes("short").on_value_change(keep)
                ui.label(name)
    if isinstance(model, Model):
        show_tolerances(view, model, rows.tolerances)


def _show_predictions(view: View, model: Model | Forecaster, frame: pd.DataFrame) -> None:
    names = added = list(frame)
    sought = _sought(model, view.state.new_rows)
    if isinstance(model, Model):
        prefix = "" if sought else model.prefix(model.schema.target)
        added = names[names.index(prefix + "prediction") :]
    with box("line"):
        table_downloads(view, lambda: with_percentages(frame, model.schema, sought), "predictions")
    if warning := out_of_range(frame):
        ui.label(str(warning)).classes("notice care")
    is_sensor = isinstance(model, Forecaster) and not model.horizon
    shown = frame[::-1].drop(columns="step") if is_sensor else frame
    texts, tones = readable(shown, model, added[is_sensor:], sought)
    preview(texts.rename(columns=_under_tolerances(model)), tones)
    if len(frame) > PREVIEW_ROWS:
        hint(_("The downloads hold all {count:,} rows.", count=len(frame)))


def _under_tolerances(model: Model | Forecaster) -> dict[str, str]:
    """Head an event's `chance` as what it is: that of the event, and not that of passing a limit."""
    schema = model.schema
    return {
        heading(schema.prefix(each.name) + "chance", schema): _(
            "{chance}, with the tolerances", chance=chance_heading(each, schema)
        )
        for each in schema.targets
        if each.event
    }


async def _show_forecast(view: View, model: Forecaster, raw: RawTable, predicted: pd.DataFrame) -> None:
    rows = view.state.new_rows
    alarm = Alarm.of(model.schema.targets[0], **_limits(model, rows))
    if alarm:
        chance = chance_text(predicted["chance_so_far"].iloc[-1])
        values = {"limit": alarm.label, "chance": chance, "steps": model.horizon}
        notice(
            _("The chance of a value {limit} within {steps} steps is {chance}.", **values)
            if model.horizon
            else _("The chance that the present value is {limit} is {chance}.", **values)
        )
    with collecting_notes():  # they were shown with the predictions
        chart = from_fresh_history(
            model, await view.wait_for(partial(model.read, raw)), predicted, rows.level, alarm
        )
    with box("blocks"):
        show_svg(svg := await view.wait_for(chart.svg), chart.title)
    with box("line"):
        figure_downloads(view, chart.name, lambda: svg, chart.png)


async def _show_retest(view: View, retest: Retest) -> None:
    show_opening(retest_opening(retest))
    for section in await view.wait_for(lambda: plain(retest_sections(retest))):
        ui.label(section["title"]).classes("title")
        show_blocks(section["blocks"])
    with box("line"):
        download(view, _("Report"), "check.html", lambda: retest_page(retest).encode(errors="replace"))
