"""Experiments: plan the first runs, enter their results, and ask which to do next."""

from functools import partial

import pandas as pd
from nicegui import ui

from fewfit.app import fields, first_runs, run_sheet
from fewfit.app.answers import Search
from fewfit.app.conditions import show_question
from fewfit.app.control import show_limits, show_lock
from fewfit.app.model_bar import show_model
from fewfit.app.source import Source
from fewfit.app.typed import value_text
from fewfit.app.view import View
from fewfit.app.widgets import box, card, drop_zone, hint, notice, table_downloads
from fewfit.app.wording import CONTROLS
from fewfit.formatting import cell_text
from fewfit.messages import _
from fewfit.models import Model
from fewfit.reading.cells import is_missing

_MOST_INPUTS = 40  # that are listed with their limits


async def show(view: View) -> None:
    source = await view.wait_for(view.work.source)
    if not (view.state.table or view.state.model):
        first_runs.show(view)
        return
    if source and len(rows := await view.wait_for(partial(run_sheet.awaited, source))):
        _show_awaited(view, source, rows)
    if isinstance(model := await show_model(view), Model):
        _show_next(view, model, source)
    elif model:
        notice(_("Trying settings needs a model, and not one that forecasts."))


def _show_awaited(view: View, source: Source, rows: pd.DataFrame) -> None:
    async def save() -> None:
        await view.wait_for(partial(run_sheet.enter_results, view.work, source))
        await view.refresh()

    with card(
        _("Runs that await their results"),
        _("Type the results here, or fill in the workbook and give it on the first step."),
    ):
        with box("entries").style(f"--columns: {1 + len(source.inputs) + len(source.targets)}"):
            for name in (_("Row"), *source.inputs, *source.targets):
                ui.label(name).classes("name")
            for row, cells in rows.iterrows():
                hint(str(number := source.table.rows[row]))
                for name in (*source.inputs, *source.targets):
                    if name in source.inputs or not is_missing(cells[name]):
                        ui.label(cell_text(cells[name]))
                        continue
                    view.state.entries.setdefault(name, {}).setdefault(row, "")
                    field = fields.text(view, "", view.state.entries[name], row).props(
                        remove="label stack-label"
                    )
                    field.props["aria-label"] = _("{name} in row {row}", name=name, row=number)
        with box("line"):
            view.button(_("Save the results"), save, "save", main=True)
            table_downloads(view, run_sheet.cells_of(source), "runs")


def _show_next(view: View, model: Model, source: Source | None) -> None:
    scenario, search = view.state.scenario, Search(view, model, "next")

    async def add() -> None:
        if source and (answer := search.current()):
            runs = pd.DataFrame(answer.settings).drop(columns=answer.added)
            await view.wait_for(partial(run_sheet.add_runs, view.work, source, runs))
            del scenario.answers["next"]
        await view.go(view.step)

    def show_adding() -> None:
        if source and set(source.table.names) >= {column.name for column in model.schema.columns}:
            view.button(_("Add them to the table"), add, "playlist_add", main=True)

    with card(_("Which runs next?"), _("They balance what looks best against what is still unknown.")):
        show_question(view, model)
        with fields.folded(view, _("What can be set")):
            _show_space(view, model)
        with box("line"):
            fields.text(view, CONTROLS["runs"], scenario, "count").classes("short")
            search.show_button(CONTROLS["explore"])
    search.show_answer(_("The next runs"), _("Do them in any order."), more=show_adding)


def _show_space(view: View, model: Model) -> None:
    scenario = view.state.scenario
    hint(
        _("Limits may lie beyond the runs so far. A locked input keeps the value that it has under What if.")
    )
    with box("space"):
        for at, column in enumerate(model.schema.inputs[:_MOST_INPUTS]):
            ui.label(column.name).classes("name")
            is_measured = at in model.structure.measured
            with box("line"):
                if is_measured:
                    hint(_("Cannot be set"))
                else:
                    show_lock(view, column)
                hint(value_text(scenario, model, at))
            with box("line"):
                if not (column.categories or is_measured):
                    show_limits(view, model, at)
    if scenario.candidates:
        with box("line"):
            ui.label(_("{title}: {advice}", title=CONTROLS["candidates"], advice=scenario.candidates.name))
            fields.small_button(
                view, _("Discard this file"), "close", partial(fields.setter(scenario, "candidates"), None)
            )
    else:
        drop_zone(
            view,
            CONTROLS["candidates"],
            _("Optional: a table of the only settings that can be made."),
            fields.setter(scenario, "candidates"),
        )
