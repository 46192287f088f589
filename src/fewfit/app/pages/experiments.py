"""Experiments: plan the first runs, enter their results, and ask which to do next."""

from functools import partial

import pandas as pd
from nicegui import ui

from fewfit.app.components import aims, fields
from fewfit.app.components.answers import Search
from fewfit.app.components.conditions import show_constraints
from fewfit.app.components.model_bar import show_table_model
from fewfit.app.components.predictions import readable_settings
from fewfit.app.components.progress import show_failure, show_progress
from fewfit.app.components.run_sheet import RunSheetCard
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, bullets, card, drop_zone, hint, preview
from fewfit.app.pages import first_runs
from fewfit.app.state import searches
from fewfit.app.state.scenario import value_text
from fewfit.app.wording import CONTROLS, response_heading
from fewfit.messages import Translated, _
from fewfit.models import Model

_MOST_INPUTS = 40  # that are listed with their limits


async def show(view: View) -> None:
    if not (view.state.table or view.state.model):
        first_runs.show(view)
        return
    if source := await view.wait_for(view.work.source):
        await view.wait_for(lambda: view.state.table and view.work.read(view.state.table).as_written)
        RunSheetCard(view, source)
    if show_progress(view, "train"):
        return
    show_failure(view, "train")
    if model := await show_table_model(view):
        _show_next(view, model)
    with fields.folded(view, _("Plan first runs")):
        first_runs.show(view)


def _show_next(view: View, model: Model) -> None:
    work, scenario, search = view.work, view.state.scenario, Search(view, model, "next")

    async def add() -> None:
        searches.add_proposed_runs(work, model)
        await view.go(view.step)

    with card(
        _("Which runs next?"),
        _("The proposed runs balance settings that look best against settings that are still unknown."),
    ):
        with box("aims"):
            for target in model.schema.targets:
                ui.label(response_heading(target, model.schema)).classes("name")
                aims.show_aim(view, model, target)
        aims.show_cost(view, model)
        with fields.folded(view, _("What can be set")):
            _show_space(view, model)
        with fields.folded(
            view, _("Constraints"), bool(scenario.goals or scenario.rules or scenario.extrapolate)
        ):
            show_constraints(view, model)
        with box("line"):
            fields.text(view, CONTROLS["runs"], scenario, "count").classes("short")
            search.show_button(CONTROLS["explore"])
            if searches.fits_run_sheet(work, model):
                hint(
                    _("If the run sheet has new results, the model is trained again first.")
                    if work.models()[view.state.model].run
                    else _("This model is from a file, so it learns new results only if you train again.")
                )
    search.show_state()
    if answer := search.kept():
        with search.while_asked(ui.element()), card(_("The next runs"), _("Do them in any order.")):
            runs = pd.DataFrame(answer.settings)
            preview(*readable_settings(runs, model, answer.added))
            bullets(map(Translated, answer.notes))
            with box("line"):
                if searches.fits_run_sheet(work, model):
                    view.button(_("Add them to the run sheet"), add, "playlist_add", main=True)
                search.show_downloads(answer, "next-runs")


def _show_space(view: View, model: Model) -> None:
    scenario = view.state.scenario
    hint(
        _(
            "Limits may lie beyond the runs so far. A locked input keeps the value that it has under “What "
            "if”."
        )
    )
    with box("space"):
        box("lead")
        aims.show_input_headings()
        for at, column in enumerate(model.schema.inputs[:_MOST_INPUTS]):
            ui.label(column.name).classes("name")
            aims.show_lock(view, model, at)
            ui.label("" if at in model.structure.blocks else value_text(scenario, model, at))
            aims.show_input_boxes(view, model, at)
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
