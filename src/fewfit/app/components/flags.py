"""The controls for a column of flags, which says where a response is only a limit."""

from functools import partial

from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, hint
from fewfit.app.state.roles import choose_flags
from fewfit.app.state.source import PreparedTable
from fewfit.app.wording import CONTROLS
from fewfit.data.flags import flag_cells
from fewfit.data.statements.flagged import OPTIONS
from fewfit.messages import _

_MOST_LISTED = 50  # different values, so that picking a column of measurements does not fill the menu


def show(view: View, source: PreparedTable) -> None:
    with fields.folded(
        view, _("Results that are only limits"), bool(source.options.keys() & OPTIONS.values())
    ):
        hint(
            _("For a test that was stopped, or an amount too small to detect, pick the column that says so.")
        )
        for target in source.targets:
            if len(source.targets) > 1:
                ui.label(target).classes("name")
            for job in OPTIONS.values():
                with box("pairs"):
                    _show_side(view, source, target, job)


def _show_side(view: View, source: PreparedTable, target: str, job: str) -> None:
    roles = view.state.roles
    chosen = getattr(roles, job).get(target)
    free = [name for name in source.table.names if name not in source.targets]
    pick = partial(choose_flags, roles, source, job, target)
    fields.name(view, CONTROLS[job], free, chosen and chosen.column, pick, clearable=True)
    if chosen and chosen.column in free:
        listed = [
            *list(flag_cells(source.table.raw, chosen.column)[1].values())[:_MOST_LISTED],
            *chosen.values,
        ]
        options = {text: text or _("blank") for text in listed}
        fields.several(view, _("Where it is"), options, chosen.values, fields.setter(chosen, "values"))
