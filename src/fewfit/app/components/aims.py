"""What a search is asked about one response, one input or the cost. The page says what each box is for."""

from contextlib import suppress
from typing import Any

from nicegui import ui

from fewfit._utils.formatting import number
from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, hint
from fewfit.app.state import scenario as read
from fewfit.app.state.stored import Aim
from fewfit.app.wording import ABOUT_TOLERANCES, CONTROLS
from fewfit.data.schema import Column
from fewfit.messages import InputError, Message, _
from fewfit.models import Model

# The headings of the boxes that `show_input_boxes` makes, and what each is for.
INPUT_BOXES = (
    (Message("Lowest"), Message("The search stays within these limits.")),
    (Message("Highest"), Message("The search stays within these limits.")),
    (
        Message("Step size"),
        Message("With a step of 5, the settings are 5 apart, and start from your lowest limit or 0."),
    ),
    (CONTROLS["tolerance"], ABOUT_TOLERANCES),
    (
        Message("Price"),
        Message("For one unit of the input, or for 100% of a percentage. The prices add up to a cost."),
    ),
)


def _label(name: str, what: object) -> str:
    return _("{title}: {advice}", title=name, advice=what)


def show_aim(view: View, model: Model, target: Column) -> None:
    """Show a response's goal and its spec."""
    if target.is_failure:
        hint(_("The search keeps to settings where a run is likely to work."))
        return
    aim, name = read.aims_of(view.state.scenario, model)[target.name], target.name
    with box("aim"):
        _show_goal(view, aim, name, can_match=len(model.schema.results) == 1)
        if spec_values := read.spec_values(target):
            options = {"": _("No spec")} | {each: _("Must be {value}", value=each) for each in spec_values}
            fields.cell_choice(view, _label(name, _("Must be")), options, aim, "must_be")
        else:
            _show_spec(view, aim, name)


def _show_goal(view: View, aim: Aim, name: str, can_match: bool) -> None:
    goals = {"": _("No goal")} | {
        each: CONTROLS[each] for each in ("maximize", "minimize", *["match"] * can_match)
    }
    with box("pair"):
        fields.cell_choice(view, _label(name, _("Goal")), goals, aim, "goal")
        if aim.goal == "match" and can_match:
            fields.cell(view, _("The value to reach"), aim, "value")


def _show_spec(view: View, aim: Aim, name: str) -> None:
    with box("pair"):
        for key, sign, title in (("low", "≥", _("At least")), ("high", "≤", _("At most"))):
            fields.cell(view, _label(name, title), aim, key, title).props["prefix"] = sign


def show_lock(view: View, model: Model, index: int) -> None:
    scenario, name = view.state.scenario, model.schema.names[index]
    if index in model.structure.measured:
        hint(_("Cannot be set")).classes("lock")
        return

    def lock(event: Any) -> None:
        scenario.locked = [each for each in scenario.locked if each != name] + [name] * event.value
        scenario.values[name] = read.value_text(scenario, model, index)  # or it would move with a refit

    tick = ui.checkbox(_("Lock"), value=name in scenario.locked, on_change=view.handler(lock)).classes("lock")
    tick.props("dense size=xs checked-icon=lock unchecked-icon=lock_open")
    tick.props["aria-label"] = _label(name, _("Lock"))


def show_input_headings() -> None:
    for title, about in INPUT_BOXES:
        ui.label(str(title)).classes("cell hint").props["title"] = str(about)


def show_input_boxes(view: View, model: Model, index: int) -> None:
    """Make one element for each of `INPUT_BOXES`. It is empty where the input can have no such thing."""
    scenario, column = view.state.scenario, model.schema.inputs[index]
    name, ranges = column.name, model.responses[0].predictor.ranges
    lowest, highest, step, tolerance, price = (_label(name, title) for title, _about in INPUT_BOXES)
    if column.categories or index in model.structure.measured:
        for _each in (lowest, highest, step):
            box("cell")
    else:
        ends = scenario.limits.setdefault(name, ["", ""])
        scenario.steps.setdefault(name, "")
        limits = [
            fields.cell(view, lowest, ends, 0, column.text(ranges.low[index])),
            fields.cell(view, highest, ends, 1, column.text(ranges.high[index])),
            fields.cell(view, step, scenario.steps, name),
        ]
        view.follow(lambda: [each.set_enabled(name not in scenario.locked) for each in limits])
    for label, texts in ((tolerance, scenario.tolerances), (price, scenario.cost.prices)):
        if column.categories:
            box("cell")
        else:
            texts.setdefault(name, "")
            fields.cell(view, label, texts, name)


def show_cost(view: View, model: Model, *, with_value: bool = False) -> None:
    """Show the cost's name, goal and spec once an input has a price."""
    scenario = view.state.scenario
    with box("cost") as line:
        fields.cell(view, _("Name of the cost"), scenario.cost, "name", read.usual_cost_name(model))
        value = ui.label().classes("name")
        with box("aim"):
            _show_goal(view, scenario.cost, _("Cost"), can_match=False)
            _show_spec(view, scenario.cost, _("Cost"))

    def update() -> None:
        line.visible = any(scenario.cost.prices.get(name, "").strip() for name in model.schema.names)
        value.text = ""
        with suppress(InputError):
            value.text = number(read.cost_of(scenario, model)) if with_value else ""

    view.follow(update)
