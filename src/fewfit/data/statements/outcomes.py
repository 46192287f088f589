"""What kind of result each response holds: a number, an event, a count, or a number whose run may fail."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewfit._utils.formatting import some
from fewfit.data.events import FAIL, NO, PASS, YES, Event, distinct, failed, holds, value_key
from fewfit.data.schema import Column
from fewfit.data.statements.stated import Stated
from fewfit.data.tables.formats import convert
from fewfit.data.tables.table import Table
from fewfit.messages import InputError
from fewfit.reading import find_column, parse_numbers, to_number
from fewfit.runtime import collecting_notes, note

NO_EVENT = "none"  # says that a response is a plain number
MOST_CLASSES = 12  # a choice: a column with more different numbers holds measurements


def trial_columns(table: Table, stated: Stated) -> list[str]:
    given = stated.by_response("trials").values()
    return [find_column(table.names, each) for each in given if each in table.names or not each.isdecimal()]


def with_outcomes(table: Table, targets: Sequence[Column], stated: Stated) -> tuple[Table, list[Column]]:
    """Return the table with numbers in each response's column, and the responses with their kinds."""
    names, found = [each.name for each in targets], []
    for job in ("event", "trials"):
        for name in set(stated.by_response(job)) - {"", *names}:
            raise InputError("“{name}” is no response. The responses are: {names}.", name=name, names=names)
    if len(names) > 1 and "" in stated.by_response("trials"):
        raise InputError("Say which response is a count, as in {setting.trials:RESPONSE=COLUMN}.")
    for target in targets:
        found.append(target := _with_outcome(table, target, stated, is_alone=len(names) == 1))
        if target.event and target.name in (*stated.log, *(stated.bounds or {})):
            raise InputError("“{name}” is an event, so it takes no log scale or bounds.", name=target.name)
        if target.failures and (taken := failure_columns([target])[0].name) in table.names:
            raise InputError("Rename the column “{name}”, since fewfit needs that name.", name=taken)
        if target.event or target.failures:
            with collecting_notes():
                frame = table.frame.assign(**{target.name: target.values(table.raw, target.name)})
            table = replace(table, frame=frame)
    return table, found


def _with_outcome(table: Table, target: Column, stated: Stated, is_alone: bool) -> Column:
    name, cells = target.name, table.raw.cells(target.name)
    if trials := stated.of_response("trials", name):
        trials = trials if trials.isdecimal() else find_column(table.names, trials)
        return replace(target, event=Event(trials=trials))
    said = stated.of_response("event", name)
    values = distinct(table.frame[name].drop_duplicates()[: 4 * MOST_CLASSES])
    if said == NO_EVENT and not holds(cells, [said]).any():
        return target
    if said is not None and not holds(cells, [said]).any():
        if is_alone or name in stated.by_response("event"):
            raise InputError(
                "“{name}” has no category “{value}”. It has: {categories}.",
                name=name,
                value=said,
                categories=some(values, 8),
            )
        said = None
    if failing := _with_failed_runs(table, target, [said] if said and to_number(said) is None else []):
        return failing
    if said is not None and len(values) <= MOST_CLASSES:
        alike = next((each for each in (PASS, FAIL, YES, NO) if each.fullmatch(said)), None)
        counted = [each for each in values if value_key(each) == value_key(said)]
        counted += [each for each in values if alike and alike.fullmatch(each) and each not in counted]
    elif said is not None and is_alone:
        raise InputError("“{name}” holds too many different values to be a pass or fail.", name=name)
    elif not (counted := _usual_event(values)):
        if not 2 <= len(values) <= MOST_CLASSES or parse_numbers(table.frame[name]).fill_column:
            return target
        raise _unclear(name, values)
    return replace(target, event=Event(tuple(counted), tuple(each for each in values if each not in counted)))


def _with_failed_runs(table: Table, target: Column, words: list[str]) -> Column | None:
    """Find the words for a failed run among a response's numbers. None if it is no such column."""
    name = target.name
    if not words and table.frame[name].dtype.kind in "fiu":  # it was read without any text
        return None
    if not (is_failed := failed(cells := table.raw.cells(name), words)).any():
        return None
    with collecting_notes():
        rest, found = convert(table.raw.blanked(name, is_failed), name, target.format)
    numbers = parse_numbers(rest)
    if not numbers.fill_column or len(np.unique(numbers.values[np.isfinite(numbers.values)])) < 2:
        return None
    own = target.format if target.format.span else found
    return replace(target, format=own, failures=tuple(distinct(cells[is_failed])))


def _usual_event(values: list[str]) -> list[str]:
    """Find the values that mean a pass or a yes, if all others mean the opposite."""
    for first, second in ((PASS, FAIL), (YES, NO)):
        counted, others = (list(filter(each.fullmatch, values)) for each in (first, second))
        if counted and others and len(counted + others) == len(values):
            return counted
    return []


def _unclear(name: str, values: list[str]) -> InputError:
    if len(values) == 2:
        return InputError(
            "“{name}” is “{first}” or “{second}”. Name the one whose chance you want with {setting.event}.",
            name=name,
            first=values[0],
            second=values[1],
        )
    return InputError(
        "“{name}” holds {count} classes: {values}. fewfit predicts a number, or a pass or fail, and not one "
        "of several classes. For the chance of one of them, name it with {setting.event}.",
        name=name,
        count=len(values),
        values=some(values, 8),
    )


def failure_columns(targets: Sequence[Column]) -> list[Column]:
    """Make the further responses that stand for the chance of a failed run."""
    return [
        Column(f"{each.name} failure", event=Event(each.failures, failure_of=each.name))
        for each in targets
        if each.failures
    ]


def note_outcomes(table: Table, targets: Sequence[Column]) -> None:
    for target in targets:
        if target.failures:
            note(
                "In “{name}”, {words} marks a run that failed: rows {rows}. The chance of that is learned "
                "from all runs, and the value from those that worked.",
                name=target.name,
                words=[f"“{word}”" for word in target.failures],
                rows=some(table.rows[failed(table.raw.cells(target.name), target.failures)], 8),
            )
        elif target.event and target.event.trials:
            note(
                "“{name}” is a count out of {trials}. The prediction is the chance in one trial.",
                name=target.name,
                trials=target.event.trials,
            )
        elif target.event:
            note(
                "The prediction is the chance that “{name}” is {values}, and not {others}. To choose "
                "otherwise, use {setting.event}.",
                name=target.name,
                values=" / ".join(f"“{each}”" for each in target.event.values),
                others=" / ".join(f"“{each}”" for each in target.event.others),
            )
