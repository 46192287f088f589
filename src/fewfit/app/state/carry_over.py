"""When the table or the model changes, each choice that still applies is kept. The others are named."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from fewfit.app.state import typed
from fewfit.app.state.stored import (
    Ahead,
    ConditionForm,
    GoalForm,
    NewRows,
    Outcomes,
    Roles,
    Run,
    Scenario,
    State,
)
from fewfit.app.wording import CONTROLS, PRESENT
from fewfit.data import Table
from fewfit.data.statements.flagged import OPTIONS
from fewfit.data.statements.planned import planned_responses
from fewfit.data.structure import NEAR_REPEATS
from fewfit.messages import Message
from fewfit.models import Forecaster, Model
from fewfit.reading import name_key

Value = TypeVar("Value")


class _Sieve:
    """Passes the names that still exist, in their new spelling, and notes the choices that do not pass."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = set(names)
        self._by_key = {name_key(name): name for name in names}
        self.dropped: list[Message] = []

    def find(self, name: str) -> str | None:
        return name if name in self._names else self._by_key.get(name_key(name))

    def drop(self, title: Message, what: Iterable[object]) -> None:
        if listed := list(dict.fromkeys(filter(None, what))):
            self.dropped.append(Message("{title}: {advice}", title=title, advice=listed))

    def names(self, title: Message, names: Collection[str]) -> list[str]:
        self.drop(title, (name for name in names if not self.find(name)))
        return list(dict.fromkeys(filter(None, map(self.find, names))))

    def keys(self, title: Message, chosen: Mapping[str, Value]) -> dict[str, Value]:
        """Boxes that were left empty hold no choice."""
        self.names(title, [name for name, value in chosen.items() if value not in (["", ""], [], "")])
        return {found: value for name, value in chosen.items() if (found := self.find(name))}


def follow_table(state: State, table: Table) -> list[Message]:
    """Returns the choices that were dropped."""
    sieve, before = _Sieve(table.names), state.followed.columns
    _follow_columns(state.roles, sieve, before, table.names)
    state.ahead.known = sieve.names(CONTROLS["known"], state.ahead.known)
    # What was said of the rows names no column. It holds for a table that has all the earlier one's.
    if not all(map(sieve.find, before)):
        _forget_rows(state, sieve)
    state.roles.targets = state.roles.targets or planned_responses(table)
    return sieve.dropped


def swap_outcomes(state: State, key: str) -> list[Message]:
    """Leave events and trials with the table that they were chosen for. Returns those that no longer hold."""
    roles, old = state.roles, state.followed.key
    if old in ("", key):
        return []
    left, found = Outcomes(event=roles.event, trials=roles.trials), state.outcomes.pop(key, Outcomes())
    state.outcomes[old], roles.event, roles.trials = left, found.event, found.trials
    sieve = _Sieve([])
    for job, chosen in left:
        sieve.drop(CONTROLS[job], (name for name in chosen if chosen[name] != getattr(found, job).get(name)))
    return sieve.dropped


def _follow_columns(roles: Roles, sieve: _Sieve, before: list[str], now: list[str]) -> None:
    if roles.inputs and (before not in ([], now) or not set(now) >= set(roles.inputs)):
        # A closed list of inputs would leave out each new column in silence.
        used = {*roles.inputs, *roles.targets, *roles.group, roles.time}
        roles.ignore += [name for name in before if name not in used]
        roles.settable += [name for name in roles.inputs if name not in (*roles.measured, *roles.block)]
        roles.inputs = []
    roles.targets = sieve.names(CONTROLS["target"], roles.targets)
    roles.ignore = sieve.names(Message("Left out"), roles.ignore)
    roles.results = list(filter(None, map(sieve.find, roles.results)))
    for job in ("settable", "measured", "category", "block", "log"):
        setattr(roles, job, sieve.names(CONTROLS[job], getattr(roles, job)))
    roles.time = next(iter(sieve.names(CONTROLS["time"], [roles.time] if roles.time else [])), None)
    if roles.group != [NEAR_REPEATS]:
        is_whole = all(map(sieve.find, roles.group))  # a part of a recipe would group other rows
        sieve.drop(CONTROLS["group"], [] if is_whole else roles.group)
        roles.group = sieve.names(CONTROLS["group"], roles.group) if is_whole else []
    roles.missing = sieve.keys(CONTROLS["missing"], roles.missing)
    roles.blank = sieve.keys(CONTROLS["blank"], roles.blank)
    roles.typo = sieve.keys(CONTROLS["typo"], roles.typo)
    roles.bounds = sieve.keys(CONTROLS["bounds"], roles.bounds)
    for job in OPTIONS.values():
        flags = {}
        for response, chosen in sieve.keys(CONTROLS[job], getattr(roles, job)).items():
            for column in sieve.names(CONTROLS[job], [chosen.column]):
                flags[response] = chosen.model_copy(update={"column": column})
        setattr(roles, job, flags)
    for way in ("rises", "falls"):
        by_response = sieve.keys(CONTROLS[way], getattr(roles, way))
        setattr(roles, way, {name: sieve.names(CONTROLS[way], each) for name, each in by_response.items()})


def _forget_rows(state: State, sieve: _Sieve) -> None:
    roles, ahead, training = state.roles, state.ahead, state.training["train"]
    said = [CONTROLS.get(roles.split), CONTROLS["ungrouped"] if roles.ungrouped else None]
    if roles.group == [NEAR_REPEATS]:
        said.append(Message("Rows that are nearly alike"))
        roles.group = []
    sieve.dropped += filter(None, [*said, PRESENT if ahead.present else None])
    roles.split, roles.ungrouped = "automatic", False
    usual = Ahead(known=ahead.known)
    for name in ("horizon", "every", "filled", "above", "below"):
        if getattr(ahead, name) != getattr(usual, name):
            sieve.dropped.append(CONTROLS[name])
    state.ahead = usual
    if training.terms == "list":
        sieve.drop(CONTROLS["terms"], [training.listed_terms])
        training.terms = training.listed_terms = ""


def follow_model(state: State, model: Model | Forecaster, run: Run | None) -> list[Message]:
    """A model of other responses is about another process, even if some of its inputs have the same names."""
    before, schema = state.followed.responses, model.schema
    is_related = not before or bool(set(before) & set(schema.responses))
    sieve = _Sieve([column.name for column in schema.columns] if is_related else [])
    if isinstance(model, Model) or not is_related:
        _follow_scenario(state.scenario, sieve, model)
    rows = state.new_rows
    rows.limits = sieve.keys(Message("An alarm"), rows.limits)
    rows.tolerances = sieve.keys(CONTROLS["tolerance"], rows.tolerances)
    if not is_related:
        sieve.drop(CONTROLS["solve_for"], [rows.solve_for])
        sieve.drop(Message("Rows to predict"), [rows.upload and rows.upload.name])
        sieve.drop(CONTROLS["candidates"], [state.scenario.candidates and state.scenario.candidates.name])
        state.new_rows, state.scenario = NewRows(level=rows.level), Scenario(count=state.scenario.count)
    alarm = [run.question.get(side) for side in ("below", "above")] if run else []
    if any(limit is not None for limit in alarm):
        state.new_rows.limits[schema.target] = ["" if end is None else typed.as_text(end) for end in alarm]
    return sieve.dropped


def _follow_scenario(scenario: Scenario, sieve: _Sieve, model: Model | Forecaster) -> None:
    def applies(title: Message, line: GoalForm | ConditionForm) -> bool:
        names = [term.name for term in line.terms if term.name]
        if not all(map(sieve.find, names)):
            sieve.drop(title, [" + ".join(names)])
            return False
        for term in line.terms:
            term.name = term.name and sieve.find(term.name)
        return True

    if scenario.goals:
        scenario.goals = [goal for goal in scenario.goals if applies(Message("Goal"), goal)] or None
    scenario.rules = [rule for rule in scenario.rules if applies(Message("Condition on"), rule)]
    scenario.limits = sieve.keys(CONTROLS["ranges"], scenario.limits)
    scenario.steps = sieve.keys(Message("Step size"), scenario.steps)
    scenario.tolerances = sieve.keys(CONTROLS["tolerance"], scenario.tolerances)
    # A lock on a category that the model lacks would hold the input at some other one.
    categories = {column.name: column.categories for column in model.schema.inputs if column.categories}
    gone = [name for name, text in scenario.values.items() if text not in categories.get(name, [text])]
    inputs = _Sieve([name for name in model.schema.names if sieve.find(name) and name not in gone])
    scenario.locked = inputs.names(CONTROLS["fix"], scenario.locked)
    scenario.values = inputs.keys(Message("Values under What if"), scenario.values)
    sieve.dropped += inputs.dropped
