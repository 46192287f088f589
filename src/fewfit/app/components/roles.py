"""The controls for what each column is for, and how rows are split. Each shows what will be used."""

from functools import partial

from nicegui import ui

from fewfit._utils.formatting import cell_text
from fewfit.app.components import blanks, checklist, fields, flags, outcomes
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, hint
from fewfit.app.state.roles import choose
from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import Roles
from fewfit.app.wording import CONTROLS
from fewfit.data.structure import NEAR_REPEATS
from fewfit.messages import _


def show(view: View, source: PreparedTable) -> None:
    names, give = source.table.names, partial(choose, view.state.roles, source)
    first, *others = source.targets or [""]

    def set_target(name: str) -> None:
        give("target", [name, *(each for each in others if each != name)])

    fields.name(view, _("Target: what to predict"), names, first, set_target)
    with fields.folded(view, _("More responses"), bool(others)):
        rest = [name for name in names if name != first]
        fields.several(
            view, _("Further responses"), rest, others, lambda more: give("target", source.targets[:1] + more)
        )
    outcomes.show(view, source)
    checklist.show(view, source)
    if source.dataset:
        how = grouping.explanation if (grouping := source.dataset.structure.grouping) else ""
        hint(_("Models will be tested on {cases}.", cases=source.dataset.new_cases) + f" {how}")
    free = [name for name in names if name not in source.targets]
    logs = source.options.get("log", [])
    with fields.folded(view, _("Blocks and log scales"), bool(source.blocks or logs)):
        fields.several(view, CONTROLS["block"], free, source.blocks, partial(give, "block"))
        scaled = [*_numbers(source), *(name for name in source.targets if not source.event(name))]
        fields.several(view, CONTROLS["log"], scaled, logs, partial(give, "log"))
    blanks.show(view, source)
    flags.show(view, source)
    with fields.folded(view, _("How rows are split")):
        _show_split(view, source)
    with fields.folded(view, CONTROLS["bounds"], bool(source.options.keys() & {"bounds", "rises", "falls"})):
        for target in source.targets:
            _show_knowledge(view, source, target)
    _show_answers(view, source)


def _show_answers(view: View, source: PreparedTable) -> None:
    """Show the answers that no control shows, and a way to be asked again."""
    roles = view.state.roles
    for name, codes in source.options.get("missing", {}).items():
        if codes:
            hint(
                _(
                    "In “{name}”, these numbers are missing-value codes: {marks}.",
                    name=name,
                    marks=list(map(cell_text, codes)),
                )
            )
        else:
            hint(_("In “{name}”, every value is real.", name=name))
    for name, values in source.options.get("typo", {}).items():
        shown = list(map(cell_text, values))
        hint(
            _("In “{name}”, these values are typos: {values}.", name=name, values=shown)
            if values
            else _("“{name}” has no typo.", name=name)
        )
    if roles.ungrouped:
        hint(_("{status}.", status=CONTROLS["ungrouped"]))
    fresh = Roles(targets=roles.targets, bounds=roles.bounds, rises=roles.rises, falls=roles.falls)
    if roles != fresh:
        with box("line"):
            fields.small_button(
                view,
                _("Forget my answers"),
                "undo",
                partial(fields.setter(view.state.chosen, "roles"), fresh),
            )


def _show_split(view: View, source: PreparedTable) -> None:
    roles, names = view.state.roles, source.table.names

    def set_split(split: str) -> None:
        fields.setter(roles, "split")(split)
        if split == "independent":
            roles.time, roles.group, roles.ungrouped = None, [], False
        elif split == "unordered":
            roles.time = None

    splits = {
        "automatic": _("Detect from the data"),
        **{name: CONTROLS[name] for name in ("ordered", "unordered", "independent")},
    }
    fields.choice(view, _("Split"), splits, roles.split, set_split)
    fields.name(
        view,
        CONTROLS["time"],
        names,
        source.time,
        lambda name: choose(roles, source, "time", [name] if name else []),
        clearable=True,
    )
    groups = dict(zip(names, names, strict=True)) | {NEAR_REPEATS: _("Rows that are nearly alike")}
    fields.several(view, CONTROLS["group"], groups, source.group, partial(choose, roles, source, "group"))


def _numbers(source: PreparedTable) -> list[str]:
    if not source.dataset:
        return source.inputs
    return [column.name for column in source.dataset.schema.inputs if not column.categories]


def _show_knowledge(view: View, source: PreparedTable, target: str) -> None:
    roles, numbers = view.state.roles, _numbers(source)
    ui.label(target).classes("name")
    if not source.event(target) or target in source.options.get("bounds", ()):
        with box("pairs"):
            for end, label in enumerate([_("It is at least"), _("It is at most")]):
                fields.text(view, label, roles.bounds.setdefault(target, ["", ""]), end, redraw=True)
    for way, named in (("rises", roles.rises), ("falls", roles.falls)):
        fields.several(view, CONTROLS[way], numbers, named.get(target, []), fields.setter(named, target))
