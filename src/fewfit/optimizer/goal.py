"""What the user wants: goals to reach, specs on the responses, and constraints on the inputs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.events import value_key
from fewfit.data.schema import Column, Schema
from fewfit.data.statements.constraints import Constraint, parse, parse_named_sum
from fewfit.messages import InputError
from fewfit.models.model import Model
from fewfit.models.uncertainty.scale import PLAIN, Scale
from fewfit.reading import name_key

Sums = bool | str | Sequence[str]  # True or "" stands for the model's only response

MOST_GOALS = 5  # a stated limit: the front of more goals needs too many settings


@dataclass(frozen=True, eq=False)
class Goal:
    """A weighted sum of inputs and responses, to be raised, lowered or matched."""

    name: str  # a column's, or the one that the user gave a sum, or else the sum's text
    text: str  # as the user wrote it
    inputs: Array
    responses: Array
    constant: float
    sign: int  # 1 to maximise and −1 to minimise
    is_sum: bool  # and not one column as it stands
    match: float | None = None
    scale: Scale = PLAIN  # on which it is sought, so that gains count alike in every decade

    @property
    def is_named(self) -> bool:
        return self.is_sum and self.name != self.text

    def value(self, X: Array, Y: Array) -> Array:
        """Y is rows × responses, or draws of that. A response that is not in the sum may be NaN."""
        used = self.responses != 0
        return X @ self.inputs + Y[..., used] @ self.responses[used] + self.constant

    def scaled(self, value: Array | float) -> Array:
        return self.scale.apply(self.scale.admitted(np.asarray(value)))

    def loss(self, X: Array, Y: Array) -> Array:
        """Give the loss on the goal's scale. Lower is better."""
        value = self.scaled(self.value(X, Y))
        return -self.sign * value if self.match is None else np.abs(value - self.scaled(self.match))


@dataclass(frozen=True, eq=False)
class Spec:
    """sign · response ≥ limit + weights · x"""

    text: str
    response: int
    sign: int
    limit: float
    weights: Array
    is_implied: bool = False  # that no run fails, which the user need not ask for

    def threshold(self, X: Array) -> Array:
        """The value of the response at which it is just met."""
        return self.sign * (self.limit + X @ self.weights)

    def margin(self, X: Array, Y: Array) -> Array:
        return self.sign * (Y[..., self.response] - self.threshold(X))


def sum_columns(goals: Sequence[Goal], X: Array, Y: Array) -> dict[str, Array]:
    """Return the value of each goal that is a sum, under its heading. Inputs outside a sum may be NaN."""
    sums = (goal for goal in goals if goal.is_sum)
    return {f"goal: {goal.name}": goal.value(np.where(goal.inputs != 0, X, 0), Y) for goal in sums}


def make_goals(model: Model, maximize: Sums, minimize: Sums, match: float | str | None) -> list[Goal]:
    schema, goals = model.schema, []
    for sign, given in ((1, maximize), (-1, minimize)):
        texts = [] if not given else [given] if isinstance(given, bool | str) else given
        goals += [_goal(schema, "" if text is True else str(text).strip(), sign) for text in texts]
    if match is not None:
        if not isinstance(match, str) and not np.isfinite(match):
            raise InputError("The value to match must be a finite number.")
        if len(schema.results) > 1:
            raise InputError(
                "With several responses, give a spec such as “49 <= {name} <= 51” in place of "
                "{setting.match}.",
                name=schema.target,
            )
        goals.append(replace(_goal(schema, "", 1), match=schema.targets[0].value(match)))
    named = [name_key(goal.name) for goal in goals if goal.is_named]
    if len(set(named)) < len(named):
        raise InputError("Two sums have the same name. Give each a name of its own.")
    if len({goal.name for goal in goals}) < len(goals):
        raise InputError(
            "A response or sum has two goals. Give it one goal: to maximize, minimize or match it."
        )
    if len(goals) > MOST_GOALS:
        raise InputError("Give at most {most} goals, and the rest as specs.", most=MOST_GOALS)
    pairs = zip(schema.responses, model.responses, strict=True)
    scales = {name: response.predictor.network.scale for name, response in pairs}
    return [replace(goal, scale=scales.get(goal.name, PLAIN)) for goal in goals]


def _goal(schema: Schema, text: str, sign: int) -> Goal:
    names, count = [column.name for column in schema.columns], len(schema.inputs)
    if not text and len(schema.results) > 1:
        raise InputError(
            "The model has several responses, so name one in each goal: {names}.", names=schema.responses
        )
    text = text or schema.target
    # A weight for each input and response, and then the constant.
    if text in schema.responses:
        name, terms = "", np.append(np.array(names) == text, 0.0)
    else:
        name, terms = parse_named_sum(text, schema.columns)
    is_sum = bool(name or np.count_nonzero(terms) > 1 or terms.max() != 1)
    name = (name or text) if is_sum else names[terms.argmax()]
    return Goal(name, text, terms[:count], terms[count:-1], terms[-1], sign, is_sum)


def make_conditions(
    schema: Schema, require: str | Sequence[str], goals: Sequence[Goal]
) -> tuple[list[Constraint], list[Spec]]:
    """A comparison is a spec if it names a response. That no run fails is always one."""
    constraints, specs, count = [], [], len(schema.inputs)
    sums = {goal.name: np.r_[goal.inputs, goal.responses, goal.constant] for goal in goals if goal.is_named}
    for text in [require] if isinstance(require, str) else require:
        if spec := _event_spec(schema, text):
            specs.append(spec)
            continue
        is_share = any(each.event and name_key(each.name) in name_key(text) for each in schema.targets)
        plain = re.sub("(?<=[0-9])[%％]", "e-2", text) if is_share else text
        for each in parse(plain, schema.columns, sums):
            named = np.flatnonzero(each.weights[count:])
            if not len(named):
                constraints.append(replace(each, weights=each.weights[:count]))
            elif len(named) > 1 or each.relation == "=":
                raise InputError(
                    "The spec “{text}” cannot be used. Name one response in it, with a lower limit, an "
                    "upper limit or both.",
                    text=text,
                )
            else:
                weight = each.weights[count + named[0]]
                sign, size = -int(np.sign(weight)), abs(weight)
                specs.append(Spec(text, int(named[0]), sign, -each.limit / size, each.weights[:count] / size))
                _check_share(schema.targets[named[0]], specs[-1])
    for at, target in enumerate(schema.targets):
        if target.is_failure and all(spec.response != at for spec in specs):
            specs.append(Spec(f"{target.name} = 0", at, -1, -0.5, np.zeros(count), is_implied=True))
    return constraints, specs


def _check_share(target: Column, spec: Spec) -> None:
    if target.event and not target.event.trials:
        raise InputError(
            "“{name}” is a pass or fail, so write a spec such as “{name} = {value}”, and give the chance "
            "with {setting.min_chance}.",
            name=target.name,
            value="0" if target.is_failure else target.event.values[0],
        )
    if target.event and not 0 < spec.sign * spec.limit < 1:
        raise InputError("A spec on the count “{name}” is about its share, such as 0.95.", name=target.name)


def _event_spec(schema: Schema, text: str) -> Spec | None:
    """Read one such as "result = pass". A trial gives 1 or 0, so its limit lies between them."""
    name, sign, value = (part.strip(" \"'`") for part in re.sub("[=＝]+", "=", text).partition("="))
    for at, target in enumerate(schema.targets):
        if sign and name_key(name) == name_key(target.name) and (event := target.event) and not event.trials:
            counted, others = (["1"], ["0"]) if event.failure_of else (event.values, event.others)
            if value_key(value) in map(value_key, counted):
                return Spec(text, at, 1, 0.5, np.zeros(len(schema.inputs)))
            if value_key(value) in map(value_key, others) and len(counted) + len(others) == 2:
                return Spec(text, at, -1, -0.5, np.zeros(len(schema.inputs)))
            raise InputError(
                "The model gives the chance that {outcome}, so it cannot meet “{text}”.",
                outcome=target.outcome,
                text=text,
            )
    return None
