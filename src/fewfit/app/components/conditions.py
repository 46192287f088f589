"""Constraints and further goals, built by picking names."""

from collections.abc import Sequence
from functools import partial

from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, hint
from fewfit.app.state.stored import ConditionForm, GoalForm, Term
from fewfit.app.wording import ABOUT_TOLERANCES, CONTROLS
from fewfit.messages import _
from fewfit.models import Model


def show_constraints(view: View, model: Model) -> None:
    """Show what belongs to no one response or input."""
    scenario, schema = view.state.scenario, model.schema
    names = [*schema.results, *(each.name for each in schema.inputs if not each.categories)]
    for at, goal in enumerate(goals := scenario.goals):
        with box("line condition"):
            fields.toggle(view, {kind: CONTROLS[kind] for kind in ("maximize", "minimize")}, goal, "kind")
            _show_sum(view, goal.terms, names, _("Goal"))
            fields.small_button(view, _("Remove this goal"), "delete", partial(goals.pop, at), bare=True)
    show_rules(view, scenario.rules, names)
    with box("line"):
        add_rule_button(view, _("Add a constraint"), scenario.rules)
        fields.small_button(view, _("Add a goal"), "add", lambda: goals.append(GoalForm(terms=[Term()])))
    with box("line"):
        fields.text(view, CONTROLS["min_chance"], scenario, "min_chance").classes("medium")
        fields.tick(
            view, CONTROLS["extrapolate"], scenario.extrapolate, fields.setter(scenario, "extrapolate")
        )


def show_tolerances(view: View, model: Model, tolerances: dict[str, str]) -> None:
    """Show a box for each input that is a number. The page follows what is typed."""
    if not (names := [each.name for each in model.schema.inputs if not each.categories]):
        return
    with fields.folded(view, _("Tolerances"), any(tolerances.values())):
        hint(str(ABOUT_TOLERANCES))
        with box("tiles"):
            for name in names:
                with ui.element():
                    ui.label(name).classes("name")
                    tolerances.setdefault(name, "")
                    fields.text(view, CONTROLS["tolerance"], tolerances, name, redraw=True).classes("short")


def show_rules(view: View, rules: list[ConditionForm], names: Sequence[str]) -> None:
    relations = {">=": _("is at least"), "<=": _("is at most"), "=": _("is exactly")}
    for at, rule in enumerate(rules):
        with box("line condition"):
            _show_sum(view, rule.terms, names, _("Condition on"))
            relate = fields.setter(rule, "relation")
            fields.choice(view, _("Relation"), relations, rule.relation, relate).classes("short")
            fields.text(view, _("Limit"), rule, "limit").classes("short")
            fields.small_button(view, _("Remove this condition"), "delete", partial(rules.pop, at), bare=True)


def add_rule_button(view: View, label: str, rules: list[ConditionForm]) -> None:
    fields.small_button(view, label, "add", lambda: rules.append(ConditionForm(terms=[Term()])))


def _show_sum(view: View, terms: list[Term], names: Sequence[str], label: str) -> None:
    """Show one name, or a sum of names with their weights."""
    for at, term in enumerate(terms):
        with box("line term"):
            if at:
                hint("+")
            if len(terms) > 1 or term.weight != "1":
                fields.text(view, _("Weight"), term, "weight").classes("tiny")
                hint("×")
            shown = list(dict.fromkeys([*names, *filter(None, [term.name])]))  # the model may have lost it
            fields.name(view, label, shown, term.name, fields.setter(term, "name"))
            if at:
                fields.small_button(view, _("Remove this term"), "close", partial(terms.pop, at), bare=True)
    fields.small_button(view, _("Add to the sum"), "add", lambda: terms.append(Term()))
