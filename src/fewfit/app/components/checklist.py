"""The checklist of inputs: one row for each column, with its role to click."""

from functools import partial
from typing import Any

from nicegui import ui

from fewfit._utils.formatting import some
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, hint
from fewfit.app.state.checklist import ChecklistRow, checklist_rows, confirm, give_role, set_category
from fewfit.app.state.source import PreparedTable
from fewfit.app.wording import ROLES
from fewfit.messages import _

_LONG = 15  # a list of more rows gets a box to search in, and a row that stands for all


class _Checklist(ui.element, component="checklist.js"):
    """The browser draws the list, since a spectrum would take over a thousand of NiceGUI's elements."""


def show(view: View, source: PreparedTable) -> None:
    roles, listed = view.state.roles, checklist_rows(view.state.roles, source)

    async def change(act: partial[None]) -> None:
        """The page is drawn again even if the change is refused, so that it shows the roles in use."""
        try:
            act()
        finally:
            await view.refresh()

    async def give(event: Any) -> None:
        positions, role = event.args
        await change(partial(give_role, roles, source, [listed[at] for at in positions], role))

    async def mark(event: Any) -> None:
        at, is_category = event.args
        await change(partial(set_category, roles, source, listed[at], is_category))

    with ui.element():
        ui.label(_("Inputs: what must be known beforehand")).classes("name")
        hint(_("A result is known only after the run, so it is not used as an input."))
    checklist = _Checklist().on("give", view.handler(give)).on("mark", view.handler(mark))
    checklist.props.update(
        table=f"{view.work.folder.name}/{view.state.key}",
        rows=_rows(listed),
        roles={role: str(label) for role, label in ROLES.items()},
        long=len(listed) > _LONG,
        words={
            "category": _("Category"),
            "assumed": _("assumed"),
            "all": _("All columns below"),
            "search": _("Search the {count} columns", count=len(listed)),
        },
    )
    if any(row.is_assumed for row in listed):
        with box("line confirm"):
            view.button(_("Confirm these roles"), partial(change, partial(confirm, roles, source)), "check")
            if doubted := [row.name for row in listed if row.doubt]:
                hint(_("First check: {names}.", names=some(doubted, 6)))


def _rows(listed: list[ChecklistRow]) -> list[dict[str, Any]]:
    return [
        {
            "at": at,
            "name": row.name,
            "role": row.role,
            "assumed": row.is_assumed,
            "category": row.is_input and row.is_category,
            "mayBeCategory": row.is_input and row.may_be_quantity,
            "question": str(row.doubt.text) if row.doubt else "",
            "evidence": str(row.doubt.evidence) if row.doubt else "",
            "remark": str(row.remark or ""),
            "otherJob": str(row.other_job or ""),
        }
        for at, row in enumerate(listed)
    ]
