"""Turns a model and the user's conditions into the space that is searched."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import cell_text
from fewfit.data.schema import Column, Limits
from fewfit.data.statements.constraints import Constraint, parse
from fewfit.messages import InputError, Message
from fewfit.models.model import Model
from fewfit.optimizer.rounding import last_digit
from fewfit.optimizer.runs import Runs
from fewfit.optimizer.space import Space, check_possible, without_dust
from fewfit.reading.names import find_column
from fewfit.runtime import note


def held_inputs(
    model: Model, runs: Runs, fix: Mapping[str, object], ranges: Mapping[str, Limits], is_planning: bool
) -> dict[str, object]:
    """The inputs that the search may not move, with their values.

    Besides those that the user fixed, these are the measured inputs and those under an open question, which
    get their usual values. By giving a range, the user says that an input in question can be set.
    """
    schema, held = model.schema, dict(fix)
    fixed, ranged = ({find_column(schema.names, name) for name in given} for given in (fix, ranges))
    measured = {schema.names[at] for at in model.structure.measured}
    blocks = {schema.names[at] for at in model.structure.blocks}
    doubted = set(model.unsettable) - ranged
    for name in measured & ranged:
        raise InputError(
            "“{name}” cannot be set, so it has no range. Fix it to one value instead.", name=name
        )
    is_held = np.isin(schema.names, list((measured | doubted) - fixed))
    for column, usual in zip(schema.inputs, _usual_values(model, runs, is_held), strict=True):
        if (name := column.name) in fixed and name in measured:
            value = next(value for given, value in fix.items() if find_column(schema.names, given) == name)
            note(
                "“{name}” cannot be set, so it is held at the value given: {value}.",
                name=name,
                value=column.text(column.value(value)),
            )
        elif name not in fixed and name in measured | doubted:
            held[name] = column.categories[int(usual)] if column.categories else column.shown(float(usual))
            if is_planning and name in blocks:
                continue  # the next runs are moved to a new block
            shown = {"name": name, "value": cell_text(held[name])}
            if name in measured:
                note(
                    "“{name}” cannot be set, so it is held at its usual value: {value}. "
                    "Use {setting.fix} to give another value.",
                    **shown,
                )
            elif column.categories:  # which takes no range
                note(
                    "“{name}” is in doubt as an input, so it is held at its usual value: {value}. "
                    "Use {setting.fix} to give another value, or answer the question to let it vary.",
                    **shown,
                )
            else:
                note(
                    "“{name}” is in doubt as an input, so it is held at its usual value: {value}. "
                    "Use {setting.fix} to give another value, or {setting.ranges} to let it vary.",
                    **shown,
                )
    return held


def _usual_values(model: Model, runs: Runs, is_held: Flags) -> Array:
    """Each input's median, unless those of the held inputs cannot occur together, as in a mixture.

    The held inputs then get the values of the run that is nearest to their medians.
    """
    predictor, parts = model.responses[0].predictor, model.structure.mixture_parts
    typical = predictor.ranges.typical
    if is_held.sum() < 2:
        return typical
    at_typical = predictor.encoder.transform(np.where(is_held, typical, runs.X))
    is_total_held = bool(parts) and is_held[parts].all()
    if not is_total_held and predictor.region.contains(at_typical).any():
        return typical
    spans = np.ptp(runs.X, axis=0) + 1e-300
    distances = np.linalg.norm(((runs.X - typical) / spans)[:, is_held], axis=1)
    return np.where(is_held, runs.X[distances.argmin()], typical)


def make_space(
    model: Model,
    runs: Runs,
    fix: Mapping[str, object],
    ranges: Mapping[str, Limits],
    constraints: Sequence[Constraint],
    extrapolate: bool,
    candidates: Array | None,
) -> Space:
    """Each input stays within its runs and its plan. With `extrapolate`, the user's range may be wider.

    Candidates widen the ranges to their own.
    """
    inputs, names, known = model.schema.inputs, model.schema.names, model.responses[0].predictor
    low, high = _usual_ranges(model, extrapolate)
    categorical = np.array([bool(column.categories) for column in inputs])
    if candidates is not None:
        low, high = np.r_[candidates, [low]].min(axis=0), np.r_[candidates, [high]].max(axis=0)
    discrete = categorical | [column.whole and candidates is None for column in inputs]
    logged = np.isin(np.arange(len(inputs)), model.structure.log_scales)
    given = [names.index(find_column(names, name)) for name in (*fix, *ranges)]
    if twice := [names[index] for index in dict.fromkeys(given) if given.count(index) > 1]:
        raise InputError("“{name}” has more than one fixed value or range. Give it one.", name=twice[0])
    steps, starts = np.ones(len(inputs)), np.zeros(len(inputs))
    spans = {index: _span(inputs[index], low[index], high[index]) for index in given}

    for index, value in zip(given, fix.values(), strict=False):
        low[index] = high[index] = inputs[index].value(value)
        discrete[index], flag = False, np.flatnonzero(known.encoder.source == index)[0]
        is_covered = known.region.floor[flag] <= low[index] <= known.region.ceiling[flag]
        if not (is_covered or extrapolate or categorical[index]):
            raise _outside_the_data(spans[index])
    for index, limits in zip(given[len(fix) :], ranges.values(), strict=True):
        (kind_of_range, step) = _third_item(inputs[index], limits)
        (least, most) = inputs[index].limits(limits[:2])
        is_fractional = any(np.isfinite(end) and end % 1 for end in (least, most))
        discrete[index] = kind_of_range in ("int", "step") or (discrete[index] and not is_fractional)
        logged[index] |= kind_of_range == "log"
        if kind_of_range == "step":
            steps[index], starts[index] = step, least if np.isfinite(least) else 0
        if not extrapolate:
            least, most = _cut(least, most, low[index], high[index], spans[index])
        low[index] = least if np.isfinite(least) else min(low[index], most)
        high[index] = most if np.isfinite(most) else max(high[index], least)
    counts = np.ceil((low - starts) / steps - 1e-9), np.floor((high - starts) / steps + 1e-9)
    size = np.abs(starts) + np.abs(low) + np.abs(high)
    low, high = np.where(discrete, without_dust(starts + np.array(counts) * steps, size), [low, high])
    if (empty := (low > high) & ((steps != 1) | (starts != 0))).any():
        raise InputError(
            "No step of “{name}” lies within the data. Give a smaller step, or use {setting.extrapolate}.",
            name=names[empty.argmax()],
        )
    if (empty := low > high).any():
        raise InputError(
            "“{name}” takes whole numbers, and there is none in its range.", name=names[empty.argmax()]
        )

    if texts := model.structure.constraints:
        note("The plan of the runs requires {texts}, so the answers meet that too.", texts=texts)
        constraints = [*constraints, *(each for text in texts for each in parse(text, inputs))]
    mixture = _mixture(model, constraints) if candidates is None else []
    origins = np.where(categorical, np.nan, list(map(_log_origin, runs.X.T, low, logged)))
    digits = np.array(list(map(last_digit, runs.given.T)))
    space = Space(low, high, categorical, discrete, (*constraints, *mixture), origins, steps, digits)
    check_possible(space, names)
    return space


def _third_item(column: Column, limits: Limits) -> tuple[str, float]:
    """Read what follows a range's ends: "int", "log", "step" or "", and the size of a step."""
    text = ":".join(str(each) for each in limits[2:] if each is not None).strip()
    if text.lower() in ("", "int", "log"):
        return text.lower(), 1.0
    with suppress(InputError):
        if (step := column.amount(limits[2] if len(limits) == 3 else text)) > 0:
            return "step", step
    raise InputError(
        "The range of “{name}” needs a low end and a high end. Only a step above zero, int or log may follow "
        "them.",
        name=column.name,
    )


def _usual_ranges(model: Model, extrapolate: bool) -> tuple[Array, Array]:
    """The lows and the highs within which every response was measured."""
    low = np.max([each.predictor.ranges.low for each in model.responses], axis=0)
    high = np.maximum(low, np.min([each.predictor.ranges.high for each in model.responses], axis=0))
    for planned in model.structure.ranges:
        at, ends = planned.input, (planned.low, planned.high)
        low[at], high[at] = ends if extrapolate else np.clip([low[at], high[at]], *ends)
    return low, high


def _cut(least: float, most: float, low: float, high: float, span: Message) -> tuple[float, float]:
    if least > high or most < low:
        raise _outside_the_data(span)
    if -np.inf < least < low or high < most < np.inf:
        note(
            "{span} The search stayed within that. Use {setting.extrapolate} to search your whole range.",
            span=span,
        )
    return max(least, low), min(most, high)


def _log_origin(x: Array, low: float, is_logged: bool) -> float:
    """The origin of log(x − origin), or NaN. It puts a control at zero just under the smallest dose."""
    positive = np.unique(x[x > 0])
    if not is_logged or min(low, x.min()) < 0 or len(positive) < 3:  # two levels fit any scale
        return np.nan
    return 0.0 if min(low, x.min()) > 0 else -positive[0]


def _mixture(model: Model, given: Sequence[Constraint]) -> list[Constraint]:
    """Parts that always had the same total keep it, unless the user gave a sum of them."""
    mixture, parts, names = model.structure.mixture, model.structure.mixture_parts, model.schema.names
    if not mixture or any(each.relation == "=" and each.weights[parts].all() for each in given):
        return []
    text = f"{' + '.join(names[at] for at in parts)} = {model.schema.inputs[parts[0]].text(mixture.total)}"
    note("The runs have {text}, so the answers keep that total.", text=text)
    return [Constraint(text, np.isin(np.arange(len(names)), parts).astype(float), "=", mixture.total)]


def _span(column: Column, low: float, high: float) -> Message:
    return Message(
        "The data has “{name}” only from {low} to {high}.",
        name=column.name,
        low=column.text(low),
        high=column.text(high),
    )


def _outside_the_data(span: Message) -> InputError:
    return InputError(
        "{span} Ask for a value within that, or use {setting.extrapolate} to go beyond the data.", span=span
    )
