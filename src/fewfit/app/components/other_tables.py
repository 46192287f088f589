"""The work's other tables: go back to one, or take its choices."""

from functools import partial

from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, bullets, hint
from fewfit.messages import Translated, _


def show_takeover(view: View) -> None:
    """Say that the table's choices were made for another, and which of them were dropped."""
    if not (takeover := (chosen := view.state.chosen).takeover):
        return
    with box("notice question takeover"):
        with box("line spread"):
            ui.label(str(Translated(takeover.title))).classes("name")
            close = partial(fields.setter(chosen, "takeover"), None)
            fields.small_button(view, _("Close"), "close", close, bare=True)
        if takeover.dropped:
            ui.label(_("These choices do not apply to it, and were dropped:"))
            bullets(map(Translated, takeover.dropped))


def show_offer(view: View, names: list[str]) -> None:
    """Offer the choices of each table that has one of these columns."""
    others = view.work.others().items()
    if titles := {key: each.title for key, each in others if set(each.columns) & set(names)}:
        fields.choice(view, _("Use the choices from…"), titles, None, view.work.use_choices_of)


def show_earlier(view: View) -> None:
    if not (others := view.work.others().values()):
        return

    with fields.folded(view, _("Earlier tables"), any(each.edits.done for each in others)):
        for each in others:
            with box("line"):
                fields.small_button(view, each.title, "table_view", partial(view.work.return_to, each))
                hint(_("Rows: {count}", count=each.rows) if each.rows else "")
                hint(_("With your changes") if each.edits.done else "")
