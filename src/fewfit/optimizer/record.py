"""A question in words, so that its answer can be understood later by someone who did not ask it."""

from collections.abc import Iterable, Iterator

import numpy as np

from fewfit._utils.formatting import cell_text
from fewfit.messages import Message
from fewfit.optimizer.goal import Goal
from fewfit.optimizer.question import Question
from fewfit.reading.names import find_column


def in_words(
    question: Question, fixed: Iterable[str], ranged: Iterable[str], level: float
) -> Iterator[Message]:
    """Yield a line for each goal and condition. What fewfit chose by itself is in the answer's notes."""
    model, space, names = question.model, question.space, question.model.schema.names
    yield Message("Model: {model}, which predicts {names}", model=model.name, names=model.schema.responses)
    yield from map(_goal, question.goals)
    for text in dict.fromkeys(spec.text for spec in question.specs):
        yield Message("Spec: {text}", text=text)
    if question.specs:
        yield Message("Minimum chance of meeting all specs: {share:g}%", share=100 * question.min_chance)
    for text in dict.fromkeys(each.text for each in space.constraints):
        yield Message("Constraint: {text}", text=text)
    inputs, steps = model.schema.inputs, np.broadcast_to(space.steps, len(names))
    for at in (names.index(find_column(names, name)) for name in fixed):
        yield Message("Fixed: {name} = {value}", name=names[at], value=inputs[at].text(space.low[at]))
    for at in (names.index(find_column(names, name)) for name in ranged):
        low, high, step = (inputs[at].text(each[at]) for each in (space.low, space.high, steps))
        searched = Message("Range: {name} from {low} to {high}", name=names[at], low=low, high=high)
        yield (
            Message("{range}, in steps of {step}", range=searched, step=step)
            if space.discrete[at]
            else searched
        )
    for at in question.tolerances.inputs:
        size: Message | str = inputs[at].text(question.tolerances.amounts[at])
        if inputs[at].format.percent:  # with its sign, it would read as a share of the setting
            size = Message("{size} percentage points", size=str(size).removesuffix("%"))
        if share := question.tolerances.shares[at]:
            size = Message("{share:g}% of its setting", share=100 * share)
        yield Message("Tolerance: {name} ± {size}", name=names[at], size=size)
    if question.extrapolate:
        yield Message("Settings may lie outside the region that the data covers.")
    yield Message("Level of the intervals: {share:g}%", share=100 * level)


def _goal(goal: Goal) -> Message:
    if goal.match is not None:
        return Message("Goal: {text} = {value}", text=goal.text, value=cell_text(goal.match))
    if goal.sign > 0:
        return Message("Goal: maximize {text}", text=goal.text)
    return Message("Goal: minimize {text}", text=goal.text)
