"""Read What if's boxes for one model: the present setting, and what is asked of the optimizer."""

from collections.abc import Iterator, Mapping

import numpy as np

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import Percentage, cell_text
from fewfit.app.state.coverage import central_row
from fewfit.app.state.stored import Aim, Question, Scenario, Term
from fewfit.app.state.typed import (
    amount,
    as_text,
    number,
    optional,
    rule_texts,
    sum_text,
    tolerances_of,
)
from fewfit.app.wording import CONTROLS
from fewfit.data.schema import Column
from fewfit.estimators.formula.law import spelt
from fewfit.messages import InputError, _
from fewfit.models import Model
from fewfit.reading import name_key


def aims_of(scenario: Scenario, model: Model) -> dict[str, Aim]:
    """Give each result its aim. With nothing asked yet, the first is to be highest."""
    names = model.schema.results
    if not (scenario.goals or scenario.aims.keys() & set(names)):
        scenario.aims[names[0]] = Aim(goal="maximize")
    return {name: scenario.aims.setdefault(name, Aim()) for name in names}


def spec_values(target: Column) -> list[str]:
    """List the values that a spec on a pass or fail can ask for. Any other response has none."""
    if not (event := target.event) or event.trials:
        return []
    both = [*event.values, *event.others]
    return both if len(both) == 2 else both[:1]


def spec_of(aim: Aim, of: Column | str) -> list[float | None]:
    """Read the least and the greatest value that are allowed."""
    of = of.name if isinstance(of, Column) and of.event else of  # a count's spec is on its share
    low, high = ends = [optional(text, of) for text in (aim.low, aim.high)]
    if low is not None and high is not None and low > high:
        name = of if isinstance(of, str) else of.name
        raise InputError("For “{name}”, “At least” is above “At most”.", name=name)
    return ends


def value_text(scenario: Scenario, model: Model, index: int) -> str:
    """Give the text in an input's box: the user's, or else its value in a central row of the data."""
    column = model.schema.inputs[index]
    text = scenario.values.get(column.name)
    is_known = text is not None and (text in column.categories or not column.categories)
    return str(text) if is_known else column.text(central_row(model)[index])


def take_setting(scenario: Scenario, model: Model, texts: Mapping[int, str]) -> None:
    """Write these inputs' boxes, but for those that are locked."""
    names = model.schema.names
    scenario.values |= {names[at]: text for at, text in texts.items() if names[at] not in scenario.locked}


def setting_of(scenario: Scenario, model: Model) -> Array:
    return np.array(
        [number(value_text(scenario, model, at), each) for at, each in enumerate(model.schema.inputs)]
    )


def locks_of(scenario: Scenario, model: Model) -> list[int]:
    return [at for at, name in enumerate(model.schema.names) if name in scenario.locked]


def unlock_absent(scenario: Scenario, model: Model) -> None:
    """Free each input that is locked to a category which the model lacks."""
    for column in model.schema.inputs:
        if column.categories and scenario.values.get(column.name) not in column.categories:
            scenario.locked = [name for name in scenario.locked if name != column.name]


def limits_of(scenario: Scenario, column: Column) -> list[float | None]:
    """Read an input's lowest and highest value, and any step. They wait while it is locked."""
    if column.categories or column.name in scenario.locked:
        return []
    ends = [optional(text, column) for text in scenario.limits.get(column.name, ["", ""])]
    step = amount(text, column) if (text := scenario.steps.get(column.name, "").strip()) else None
    return [*ends, step] if step is not None else ends if ends != [None, None] else []


def usual_cost_name(model: Model) -> str:
    return "total price" if "cost" in (name_key(each.name) for each in model.schema.columns) else "cost"


def prices_of(scenario: Scenario, model: Model) -> dict[str, float]:
    numbers = (each.name for each in model.schema.inputs if not each.categories)
    texts = {name: scenario.cost.prices.get(name, "").strip() for name in numbers}
    return {name: number(text, _("Price of {name}", name=name)) for name, text in texts.items() if text}


def cost_of(scenario: Scenario, model: Model) -> float:
    """Compute the cost of the present setting."""
    setting = dict(zip(model.schema.names, setting_of(scenario, model).tolist(), strict=True))
    return sum(price * setting[name] for name, price in prices_of(scenario, model).items())


def search_options(scenario: Scenario, model: Model) -> Question:
    options: Question = {"maximize": [], "minimize": [], "require": []}
    for aim, of, text in _aimed(scenario, model):
        if aim.goal == "match" and len(model.schema.results) == 1:
            options["match"] = _storable(
                number(aim.value, of if aim.value.strip() else _("The value to reach"))
            )
        elif aim.goal in options:
            options[aim.goal].append(text if isinstance(of, Column) else f"{spelt(of)} = {text}")
        if isinstance(of, Column) and spec_values(of):
            options["require"] += [f"{of.name} = {aim.must_be}"] if aim.must_be in spec_values(of) else []
        else:
            ends = zip((">=", "<="), spec_of(aim, of), strict=True)
            options["require"] += [f"{text} {sign} {cell_text(end)}" for sign, end in ends if end is not None]
    for goal in scenario.goals:
        options[goal.kind].append(sum_text(goal.terms))
    options["require"] += rule_texts(scenario.rules)
    if not 0 < (chance := number(scenario.min_chance, CONTROLS["min_chance"])) < 100:
        raise InputError("{setting.min_chance} takes a share between 0 and 100%.")
    if tolerances := tolerances_of(scenario.tolerances, model):  # an answer kept without the key stays valid
        options["tolerance"] = tolerances
    return (
        options | _space(scenario, model) | {"min_chance": chance / 100, "extrapolate": scenario.extrapolate}
    )


def _aimed(scenario: Scenario, model: Model) -> Iterator[tuple[Aim, Column | str, str]]:
    """Yield each aim, its response or the cost's name, and how a goal or a spec writes that."""
    aims = aims_of(scenario, model)
    for target in (each for each in model.schema.targets if each.name in aims):
        yield aims[target.name], target, spelt(target.name)
    if prices := prices_of(scenario, model):
        terms = [Term(name=name, weight=as_text(price)) for name, price in prices.items()]
        yield scenario.cost, scenario.cost.name.strip() or usual_cost_name(model), sum_text(terms)


def _space(scenario: Scenario, model: Model) -> Question:
    fixed: Question = {}
    ranges: Question = {}
    for at, column in enumerate(model.schema.inputs):
        is_measured = at in model.structure.measured
        usual = column.text(model.responses[0].predictor.ranges.typical[at])
        if column.name in scenario.locked or (
            is_measured and scenario.values.get(column.name, usual) != usual
        ):
            text = value_text(scenario, model, at)
            fixed[column.name] = text if column.categories else _storable(number(text, column))
        elif not is_measured and (limits := limits_of(scenario, column)):
            ranges[column.name] = list(map(_storable, limits))
    return {"fix": fixed, "ranges": ranges}


def _storable(value: float | None) -> float | str | None:
    """Keep the sign of a percentage above 100%, whose plain number would be read as so many percent."""
    return cell_text(value) if isinstance(value, Percentage) and abs(value) > 1 else value
