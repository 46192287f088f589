"""The one model that every step uses, named wherever it is used."""

from functools import partial

from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, drop_zone, empty, notice
from fewfit.app.state.scenario import unlock_absent
from fewfit.messages import _
from fewfit.models import Forecaster, Model


async def show_model(view: View, *, cautions: bool = True) -> Model | Forecaster | None:
    work = view.work
    if not (model := await view.wait_for(work.model)):
        with empty("insights", _("There is no model yet. Train one, or open one that you saved.")):
            view.link(_("Go to training"), "train")
            _show_opener(view)
        return None
    offered = work.models()
    with box("model-bar"):
        titles = {key: each.title for key, each in offered.items()}
        fields.choice(view, _("Model in use"), titles, view.state.model, fields.setter(view.state, "model"))
        _show_opener(view)
    state, run = view.state, offered[view.state.model].run
    own = run and run.key not in state.lineage(state.key) and state.choices.get(run.key)
    if own and own.table:
        with box("notice line spread stale-model"):
            ui.label(
                _(
                    "This model is of {name}, but the table is now {table}.",
                    name=own.title,
                    table=state.chosen.title,
                )
            )
            fields.small_button(view, _("Go back to its table"), "table_view", partial(work.return_to, own))
    elif run:
        with box("notice line spread stale-model") as stale:
            ui.label(_("The table or your choices have changed since this model was made."))
            view.link(_("Run again"), run.kind, main=False)
        is_current = partial(work.answers_present_question, run.kind, run.question)
        await view.wait_for(is_current)  # the first answer is slow, and is remembered
        view.follow(lambda: stale.set_visibility(not is_current()))
    if cautions:
        show_cautions(model)
    return model


async def show_table_model(view: View, *, cautions: bool = True) -> Model | None:
    """Show the model in use, for a step that has no use for a forecast."""
    if isinstance(model := await show_model(view, cautions=cautions), Forecaster):
        notice(
            _(
                "This step does not work with a forecasting model. Train a model under “Train”, or open a "
                "saved one."
            )
        )
        return None
    if model:
        unlock_absent(view.state.scenario, model)
    return model


def show_cautions(model: Model | Forecaster) -> None:
    for caution in model.cautions():
        notice(caution).classes(model.verdict.grade)


def _show_opener(view: View) -> None:
    drop_zone(
        view, _("Open a saved model"), _("Drop a .fewfit file here, or click."), view.work.open_model
    ).classes("slim")
