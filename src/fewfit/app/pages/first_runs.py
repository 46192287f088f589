"""The form that plans a study's first runs."""

from functools import partial

from nicegui import ui

from fewfit._utils.files import atomic_write
from fewfit.app.components import fields
from fewfit.app.components.conditions import add_rule_button, show_rules
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, card, hint
from fewfit.app.state import typed
from fewfit.app.state.stored import FactorForm, Upload
from fewfit.app.state.work import Work
from fewfit.app.wording import CONTROLS, DESIGNS
from fewfit.experiments.first_runs import design as plan_runs
from fewfit.messages import _
from fewfit.output.spreadsheets import table_bytes
from fewfit.runtime import collecting_notes


def show(view: View) -> None:
    design = view.state.design

    async def plan() -> None:
        options = typed.design_options(design)
        with collecting_notes() as notes:
            runs = await view.wait_for(partial(plan_runs, **options))
        for warning in notes:
            ui.notify(str(warning), type="warning", multi_line=True, timeout=0, close_button="✕")
        view.work.offer(_keep_plan(view.work, table_bytes(runs, ".xlsx")))
        view.unfolded.clear()
        await view.go(view.step)

    with card(_("Plan first runs"), _("Say what you can set, and what you will measure.")):
        for at, factor in enumerate(design.factors):
            with box("line condition"):
                _show_factor(view, factor)
                fields.small_button(
                    view, _("Remove this input"), "delete", partial(design.factors.pop, at), bare=True
                )
        with box("line"):
            fields.small_button(
                view, str(CONTROLS["input"]), "add", lambda: design.factors.append(FactorForm())
            )
        with box("line"):
            for at in range(len(design.responses)):
                fields.text(view, _("Response"), design.responses, at)
            fields.small_button(view, _("Add a response"), "add", lambda: design.responses.append(""))
            if len(design.responses) > 1:
                fields.small_button(
                    view, _("Remove the last response"), "delete", design.responses.pop, bare=True
                )
        with fields.folded(view, _("More choices"), bool(design.rules)):
            with box("fields"):
                fields.choice(view, CONTROLS["kind"], DESIGNS, design.kind, fields.setter(design, "kind"))
                fields.text(view, CONTROLS["runs"], design, "runs", _("automatic"))
            names = [
                each.name.strip()
                for each in design.factors
                if each.name.strip() and each.kind != "categories"
            ]
            show_rules(view, design.rules, names)
            with box("line"):
                add_rule_button(view, _("Add a constraint"), design.rules)
        with box("line"):
            view.button(_("Plan the runs"), plan, "grid_on", main=True)
            if view.state.table:
                hint(
                    _("The planned runs become your table. The present table is kept under “Earlier tables”.")
                )


def _keep_plan(work: Work, content: bytes) -> Upload:
    """Number the plans, since the same form gives the same bytes, and each plan is a table of its own."""
    number = len(list(work.folder.glob("plan-*.xlsx"))) + 1
    with atomic_write(path := work.own(f"plan-{number}.xlsx")) as draft:
        draft.write_bytes(content)
    return Upload(name=f"plan-{number}-runs.xlsx" if number > 1 else "runs.xlsx", file=path.name)


def _show_factor(view: View, factor: FactorForm) -> None:
    kinds = {
        "range": _("A range"),
        "int": _("Whole numbers"),
        "log": _("A log scale"),
        "categories": _("Categories or levels"),
    }
    fields.text(view, _("Input"), factor, "name", redraw=bool(view.state.design.rules))
    fields.choice(view, _("Kind"), kinds, factor.kind, fields.setter(factor, "kind")).classes("medium")
    if factor.kind == "categories":
        fields.text(view, _("Names or numbers, with commas between"), factor, "categories").classes("medium")
    else:
        fields.text(view, _("Lowest"), factor, "low").classes("short")
        fields.text(view, _("Highest"), factor, "high").classes("short")
