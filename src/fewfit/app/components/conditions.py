"""Goals, specs and constraints, built by picking names."""

from collections.abc import Sequence
from functools import partial

from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, hint
from fewfit.app.state import typed
from fewfit.app.state.stored import ConditionForm, GoalForm, Term
from fewfit.app.wording import CONTROLS, chance_heading
from fewfit.data.schema import Column
from fewfit.messages import _
from fewfit.models import Model


def show_question(view: View, model: Model) -> None:
    scenario, schema = view.state.scenario, model.schema
    goals = typed.goals_of(scenario, model)
    names = [*schema.responses, *(each.name for each in schema.inputs if not each.categories)]
    for at, goal in enumerate(goals):
        with box("line condition"):
            is_taken = any(other.kind == "match" for other in goals if other is not goal)
            _show_goal(view, goal, names, None if is_taken or len(schema.results) > 1 else schema.target)
            if target := typed.event_named(goal.terms, schema.targets):
                hint(chance_heading(target, schema))
            if len(goals) > 1 or scenario.rules:
                fields.small_button(view, _("Remove this goal"), "delete", partial(goals.pop, at), bare=True)
    failures = [each.name for each in schema.targets if each.is_failure]
    show_rules(view, scenario.rules, [name for name in names if name not in failures], schema.targets)
    if failures:
        hint(_("The search keeps to settings where a run is likely to work."))
    with box("line"):
        add_rule_button(view, _("Add a spec or a constraint"), scenario.rules)
        fields.small_button(view, _("Add a goal"), "add", lambda: goals.append(GoalForm(terms=[Term()])))
    show_tolerances(view, model, scenario.tolerances, scenario.steps)
    with fields.folded(view, _("More choices"), scenario.extrapolate), box("line"):
        fields.text(view, CONTROLS["min_chance"], scenario, "min_chance").classes("medium")
        fields.tick(
            view, CONTROLS["extrapolate"], scenario.extrapolate, fields.setter(scenario, "extrapolate")
        )


def show_tolerances(
    view: View, model: Model, tolerances: dict[str, str], steps: dict[str, str] | None = None
) -> None:
    """Show a box for each input that is a number. Without `steps`, the page follows what is typed."""
    if not (names := [each.name for each in model.schema.inputs if not each.categories]):
        return
    title = _("Tolerances") if steps is None else _("Tolerances and steps")
    with fields.folded(view, title, any([*tolerances.values(), *(steps or {}).values()])):
        hint(
            _(
                "With a tolerance of 2 or 5%, the input lies anywhere within ±2 or ±5% of its setting in "
                "each run. Chances allow for that."
            )
        )
        if steps is not None:
            hint(_("With a step of 5, the settings are 5 apart, and start from your lowest limit or 0."))
        with box("tiles"):
            for name in names:
                with ui.element():
                    ui.label(name).classes("name")
                    with box("line"):
                        tolerances.setdefault(name, "")
                        fields.text(
                            view, CONTROLS["tolerance"], tolerances, name, redraw=steps is None
                        ).classes("half")
                        if (
                            steps is not None
                            and model.schema.names.index(name) not in model.structure.measured
                        ):
                            steps.setdefault(name, "")
                            fields.text(view, _("Step size"), steps, name).classes("half")


def _show_goal(view: View, goal: GoalForm, names: Sequence[str], matched: str | None) -> None:
    """`matched` is the response for which this goal may name a value."""
    kinds = ["maximize", "minimize", *(["match"] if matched or goal.kind == "match" else [])]
    fields.toggle(view, {kind: CONTROLS[kind] for kind in kinds}, goal, "kind")
    if goal.kind == "match":
        fields.text(view, _("The value to reach"), goal, "value")
        hint(matched or "")
    else:
        _show_sum(view, goal.terms, names, _("Goal"))


def show_rules(
    view: View, rules: list[ConditionForm], names: Sequence[str], targets: Sequence[Column] = ()
) -> None:
    for at, rule in enumerate(rules):
        with box("line condition"):
            _show_sum(view, rule.terms, names, _("Condition on"))
            _show_demand(view, rule, targets)
            fields.small_button(view, _("Remove this condition"), "delete", partial(rules.pop, at), bare=True)


def _show_demand(view: View, rule: ConditionForm, targets: Sequence[Column]) -> None:
    if values := typed.verdicts(rule, targets):
        rule.value = rule.value or values[0]  # or it would turn round with a model of the other value
        options = {value: value for value in (*values, rule.value)}
        fields.choice(view, _("Must be"), options, rule.value, fields.setter(rule, "value")).classes("short")
        return
    relations = {">=": _("is at least"), "<=": _("is at most"), "=": _("is exactly")}
    fields.choice(view, _("Relation"), relations, rule.relation, fields.setter(rule, "relation")).classes(
        "short"
    )
    fields.text(view, _("Limit"), rule, "limit").classes("short")
    if typed.event_named(rule.terms, targets):
        hint(_("A share of the trials, such as 0.9 or 90%."))


def add_rule_button(view: View, label: str, rules: list[ConditionForm]) -> None:
    fields.small_button(view, label, "add", lambda: rules.append(ConditionForm(terms=[Term()])))


def _show_sum(view: View, terms: list[Term], names: Sequence[str], label: str) -> None:
    """One name, or a sum of names with their weights, such as a cost."""
    for at, term in enumerate(terms):
        with box("line term"):
            if at:
                hint("+")
            if len(terms) > 1 or term.weight != "1":
                fields.text(view, _("Weight"), term, "weight").classes("tiny")
                hint("×")
            fields.name(view, label, names, term.name, fields.setter(term, "name"))
            if at:
                fields.small_button(view, _("Remove this term"), "close", partial(terms.pop, at), bare=True)
    fields.small_button(view, _("Add to the sum"), "add", lambda: terms.append(Term()))
