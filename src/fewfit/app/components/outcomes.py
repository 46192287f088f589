"""The controls for a response that is a pass or fail, or a count out of some trials."""

from functools import partial

from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, hint
from fewfit.app.state.roles import choose_outcome
from fewfit.app.state.source import PreparedTable
from fewfit.app.wording import CONTROLS
from fewfit.data.events import distinct
from fewfit.data.statements.outcomes import MOST_CLASSES, NO_EVENT
from fewfit.messages import _
from fewfit.reading import parse_numbers


def show(view: View, source: PreparedTable) -> None:
    is_used = source.options.keys() & {"event", "trials"} or any(map(source.event, source.targets))
    is_needed = source.problem and "{setting.event}" in source.problem.template
    with fields.folded(view, _("Pass or fail, and counts"), bool(is_used or is_needed)):
        for target in source.targets:
            if len(source.targets) > 1:
                ui.label(target).classes("name")
            with box("pairs"):
                _show_response(view, source, target)
        hint(_("For a count, such as good parts in a batch, pick the column of trials or type a number."))


def _show_response(view: View, source: PreparedTable, target: str) -> None:
    roles, table = view.state.roles, source.table
    if target not in table.names:
        return
    pick, trials = partial(choose_outcome, roles, source, target), roles.trials.get(target)
    if not trials:
        event, cells = source.event(target), table.raw.cells(target).drop_duplicates()
        chosen = roles.event.get(target) or (event.values[0] if event else "")
        numbers = parse_numbers(table.frame[target][cells.index])
        # Among measurements, only a word can count: as the mark of a failed run.
        is_few = len(cells) <= 4 * MOST_CLASSES and len(distinct(cells)) <= MOST_CLASSES
        values = distinct(cells if is_few else cells[numbers.stray][:MOST_CLASSES])
        options: dict[str, object] = {"": _("Detect from the data")}
        options |= {value: value for value in (*values, chosen) if value}
        if NO_EVENT not in values and (chosen == NO_EVENT or not numbers.stray.all()):
            options[NO_EVENT] = _("None: a plain number")
        fields.choice(view, CONTROLS["event"], options, chosen, partial(pick, "event"))
    free = [name for name in table.names if name in table.numeric_names and name not in source.targets]
    free += [trials] if trials and trials not in free else []
    fields.name(
        view, CONTROLS["trials"], free, trials, partial(pick, "trials"), clearable=True, or_number=True
    )
