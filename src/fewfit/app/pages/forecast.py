"""Forecast ahead: backtest the table as a series, for its next values or its present one."""

from functools import partial

from nicegui import ui

from fewfit._utils.formatting import some
from fewfit.app.components import fields
from fewfit.app.components.progress import show_failure, show_progress
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, card, empty, problem
from fewfit.app.pages.train import show_form, show_reminders
from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import Ahead
from fewfit.app.wording import CONTROLS, FILLINGS, PRESENT
from fewfit.forecasting.history import History, StatedLog, make_history
from fewfit.messages import InputError, Message, _, naming_runs
from fewfit.runtime import collecting_notes


async def show(view: View) -> None:
    if show_progress(view, "forecast"):
        return
    if not (source := await view.wait_for(view.work.source)):
        with empty("timeline", _("Forecasting needs a table whose rows follow each other in time.")):
            view.link(_("Choose the data"), "data")
        return
    ahead = view.state.ahead
    history = await view.wait_for(partial(_history, source, ahead))
    show_failure(view, "forecast")
    show_reminders(view)
    with card(_("What happens next?")):
        with box("line"):
            fields.toggle(view, {False: _("The next values"), True: PRESENT}, ahead, "present")
        if isinstance(history, Message):
            problem(history)
        else:
            ui.label(_about(history))
        if not ahead.present:
            with box("pairs"):
                horizon = fields.text(view, CONTROLS["horizon"], ahead, "horizon")
                horizon.props["hint"] = _("A number of steps, or with a time column a duration such as 3h.")
                free = [name for name in source.table.names if name not in (*source.targets, source.time)]
                known = fields.several(
                    view, CONTROLS["known"], free, ahead.known, fields.setter(ahead, "known")
                )
                known.props["hint"] = _(
                    "Put their future values at the end of the table, in rows with an empty target."
                )
        with fields.folded(view, _("How the log is kept"), bool(ahead.sampling())), box("pairs"):
            every = fields.text(view, CONTROLS["every"], ahead, "every", redraw=True)
            every.props["hint"] = _(
                "A duration such as 1h. Use it if the log has shorter steps than you want to forecast."
            )
            fields.choice(view, CONTROLS["filled"], FILLINGS, ahead.filled, fields.setter(ahead, "filled"))
        with fields.folded(view, _("An alarm"), bool(ahead.above or ahead.below)), box("fields"):
            for side in ("above", "below"):
                fields.text(view, CONTROLS[side], ahead, side)
        show_form(view, "forecast", source, _("Start forecasting"))


def _history(source: PreparedTable, ahead: Ahead) -> History | Message:
    try:
        with collecting_notes(), naming_runs(source.table.runs):
            stated = StatedLog(horizon=int(not ahead.present), **source.series_options() | ahead.sampling())
            return make_history(source.table, stated)
    except InputError as error:
        return error.message


def _about(history: History) -> str:
    names = some((column.name for column in history.schema.columns), 12)
    about = _(
        "“{target}” in {name} will be forecast from the recent values of: {names}.",
        target=history.schema.target,
        name=history.name,
        names=names,
    )
    if not (clock := history.clock):
        return about + " " + _("Each row is one step, oldest first.")
    return about + " " + _("According to “{name}”, one step is {step}.", name=clock.column, step=clock.label)
