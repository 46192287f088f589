"""A question in words, so that its answer can be understood later by someone who did not ask it."""

from collections.abc import Iterator, Mapping

import numpy as np

from fewfit._utils.formatting import cell_text
from fewfit.data.schema import Limits
from fewfit.messages import Message
from fewfit.models.tolerances import Tolerance
from fewfit.optimizer.goal import Goal
from fewfit.optimizer.question import Question
from fewfit.reading.names import find_column


def in_words(
    question: Question,
    fix: Mapping[str, object],
    ranges: Mapping[str, Limits],
    tolerance: Tolerance,
    level: float,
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
    for name, value in fix.items():
        yield Message("Fixed: {name} = {value}", name=find_column(names, name), value=cell_text(value))
    for at in (names.index(find_column(names, name)) for name in ranges):
        text_of = model.schema.inputs[at].text
        low, high = text_of(space.low[at]), text_of(space.high[at])
        searched = Message("Range: {name} from {low} to {high}", name=names[at], low=low, high=high)
        step = text_of(np.broadcast_to(space.steps, len(names))[at])
        yield (
            Message("{range}, in steps of {step}", range=searched, step=step)
            if space.discrete[at]
            else searched
        )
    for name, size in (tolerance or {}).items():
        yield Message(
            "Tolerance: {name} ± {size}", name=find_column(names, name), size=cell_text(size).lstrip("± ")
        )
    if question.extrapolate:
        yield Message("Settings may lie outside the region that the data covers.")
    yield Message("Level of the intervals: {share:g}%", share=100 * level)


def _goal(goal: Goal) -> Message:
    if goal.match is not None:
        return Message("Goal: {text} = {value}", text=goal.text, value=cell_text(goal.match))
    if goal.sign > 0:
        return Message("Goal: maximize {text}", text=goal.text)
    return Message("Goal: minimize {text}", text=goal.text)
