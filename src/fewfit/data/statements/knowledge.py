"""What the user knows of a response: its bounds, and the inputs that it rises or falls with."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fewfit.data.schema import Column, Limits, Schema
from fewfit.data.structure import UNBOUNDED, Bounds, Structure
from fewfit.messages import InputError, Message
from fewfit.reading.names import as_list, find_column
from fewfit.runtime import note


def with_knowledge(
    schema: Schema, bounds: Mapping[str, Limits], rises: str | Sequence[str], falls: str | Sequence[str]
) -> Schema:
    limits = {_response(schema, name): given for name, given in bounds.items()}
    up, down = _pairs(schema, rises), _pairs(schema, falls)
    if both := [name for target, name in up if (target, name) in down]:
        raise InputError("“{name}” is named by both {setting.rises} and {setting.falls}.", name=both[0])

    def informed(target: Column) -> Column:
        ends = target.limits(limits[target.name]) if target.name in limits else ()
        if len(set(ends)) == 1:
            raise InputError(
                "The range of “{name}” is impossible: give the lower end first.", name=target.name
            )
        rises, falls = (tuple(name for each, name in pairs if each == target.name) for pairs in (up, down))
        return replace(target, bounds=ends, rises=rises, falls=falls)

    return replace(schema, targets=tuple(map(informed, schema.targets)))


def _response(schema: Schema, wanted: str) -> str:
    name = find_column([column.name for column in schema.columns], wanted)
    if name in schema.names:
        raise InputError(
            "“{name}” is an input. Name a response here: {names}.", name=name, names=schema.responses
        )
    return name


def _pairs(schema: Schema, given: str | Sequence[str]) -> list[tuple[str, str]]:
    """Responses and inputs. INPUT stands for every response, and RESPONSE=INPUT for one."""
    pairs = []
    for text in as_list(given):
        response, _, wanted = ("", "", text) if text in schema.names else text.rpartition("=")
        name = find_column(schema.names, wanted)
        if schema.inputs[schema.names.index(name)].categories:
            raise InputError(
                "“{name}” is a category, so a response cannot rise or fall with it. Name a column of "
                "numbers.",
                name=name,
            )
        targets = [_response(schema, response)] if response else schema.responses
        pairs += [(target, name) for target in targets]
    return list(dict.fromkeys(pairs))


def statements(target: Column, bounds: Bounds) -> list[Message]:
    """What a model of this response was told or has found, for its report and its exports."""
    name, (low, high) = target.name, bounds
    found = [
        (np.isfinite(low), Message("“{name}” is at least {value}.", name=name, value=target.text(low))),
        (np.isfinite(high), Message("“{name}” is at most {value}.", name=name, value=target.text(high))),
        (target.rises, Message("“{name}” is stated to rise with: {names}.", name=name, names=target.rises)),
        (target.falls, Message("“{name}” is stated to fall with: {names}.", name=name, names=target.falls)),
    ]
    return [message for holds, message in found if holds]


def note_bounds(schema: Schema, structure: Structure) -> None:
    """Tell the user of the bounds that were inferred."""
    for target, bounds in zip(schema.targets, structure.bounds, strict=True):
        if target.bounds or target.event or bounds == UNBOUNDED:
            continue
        low, high = map(target.text, bounds)
        if np.isinf(bounds[1]):
            side = Message("at or above {low}", low=low)
        elif np.isinf(bounds[0]):
            side = Message("at or below {high}", high=high)
        else:
            side = Message("between {low} and {high}", low=low, high=high)
        note(
            "Predictions of “{name}” are kept {side}, as its values or its unit suggest. To set other "
            "bounds, use {setting.bounds}.",
            name=target.name,
            side=side,
        )
