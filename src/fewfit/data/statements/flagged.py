"""The options `censored` and `undetected`: which column flags the limits of which response."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import some
from fewfit.data.flag_signs import lean, namesakes
from fewfit.data.flags import LimitFlag, flag_cells, flag_key
from fewfit.data.schema import Column
from fewfit.data.tables.table import Table
from fewfit.messages import InputError, Message, Setting
from fewfit.reading import clean_text, find_column, name_key, parse_numbers
from fewfit.reading.names import as_list
from fewfit.runtime import note

# {"status": 0}, or the command line's "status=0". With several responses, {"life=status": 0} names one.
Flagged: TypeAlias = Mapping[str, Any] | str | Sequence[str]

OPTIONS = {1: "censored", -1: "undetected"}  # by side

# These are choices.
_CLEARER_LEAN = 0.3  # by so much, flagged rows must lie further out in one response than in the next
_MOST_FLAGS = 10  # different numbers in a column, which may be codes for the causes of failure


def matched_flags(names: Collection[str], given: Flagged | None, option: str) -> dict[str, list[str]]:
    """The flags as texts, by COL or RESPONSE=COL in the table's spelling."""
    pairs = given.items() if isinstance(given, Mapping) else _split(names, given or (), option)
    found: dict[str, list[str]] = {}
    for key, values in pairs:
        spelt = "=".join(filter(None, owner_and_column(names, key)))
        found.setdefault(spelt, []).extend(map(clean_text, [None] if values is None else as_list(values)))
    return found


def _split(names: Collection[str], texts: str | Sequence[str], option: str) -> list[tuple[str, str]]:
    """Split at the last = that follows a column's name, since a flag such as <= has one of its own."""
    keys, pairs = set(map(name_key, names)), []
    for text in as_list(texts):
        cuts = [(text[: sign.start()], text[sign.end() :]) for sign in re.finditer("[=＝]", text)]
        if not cuts:
            raise InputError(
                "{option} needs a column and its flag, written as COL=VALUE, and not “{text}”.",
                option=Setting(option),
                text=text,
            )
        named = [cut for cut in cuts if keys & {name_key(cut[0]), name_key(cut[0]).rpartition("=")[2]}]
        pairs.append((named or cuts[:1])[-1])
    return pairs


def owner_and_column(names: Collection[str], key: str) -> tuple[str | None, str]:
    """The response is None unless the key names it."""
    if name_key(key) in map(name_key, names) or "=" not in name_key(key):
        return None, find_column(names, key)
    response, _, column = key.replace("＝", "=").rpartition("=")
    return find_column(names, response), find_column(names, column)


def flag_keywords(column: str, values: Sequence[str], side: int, response: str | None) -> dict[str, Any]:
    key = f"{response}={column}" if response else column
    return {OPTIONS[side]: {key: values[0] if len(values) == 1 else list(values)}}


def shown_flags(values: Sequence[str]) -> list[Message]:
    return [Message("“{text}”", text=text) if text else Message("blank") for text in values]


def with_flags(
    table: Table, targets: Sequence[Column], Y: Array, by_side: Mapping[int, Flagged]
) -> tuple[Column, ...]:
    """The responses, each with the flags that are stated for it."""
    responses = [target.name for target in targets]
    flags: dict[str, list[LimitFlag]] = {name: [] for name in responses}
    sides = np.zeros(Y.shape, int)
    for side, stated in by_side.items():
        for key, values in matched_flags(table.names, stated, OPTIONS[side]).items():
            response, name = owner_and_column(table.names, key)
            if name in responses:
                raise InputError(
                    "“{name}” is the target. {option} takes another column, which holds the flags. In the "
                    "target itself, write a limit as >8064 or <0.02.",
                    name=name,
                    option=Setting(OPTIONS[side]),
                )
            flag = _flag(table, name, values, side)
            marked = flag.marks(table.raw)
            response = response or _owner(flag, marked, responses, Y)
            if response not in responses:
                raise InputError(
                    "“{name}” is an input. Name a response here: {names}.", name=response, names=responses
                )
            at = responses.index(response)
            if (both := marked & (sides[:, at] == -side)).any():
                raise InputError(
                    "Row {row} is flagged by both {setting.censored} and {setting.undetected}.",
                    row=int(table.rows[both.argmax()]),
                )
            sides[marked, at] = side
            if sides[~np.isnan(Y[:, at]), at].all():
                raise InputError(
                    "“{name}” flags every value of “{response}” as a limit. A fit needs some exact results.",
                    name=name,
                    response=response,
                )
            flags[response].append(flag)
    return tuple(replace(target, flags=tuple(flags[target.name])) for target in targets)


def _flag(table: Table, name: str, given: Sequence[str], side: int) -> LimitFlag:
    table.raw.check_calculated(name)
    spelling = flag_cells(table.raw, name)[1]
    if len(spelling) > _MOST_FLAGS and table.frame[name].dtype.kind in "fi":
        raise InputError(
            "“{name}” holds measurements. {option} takes a column of flags, such as 0 and 1. In a response "
            "itself, write a limit as >8064 or <0.02.",
            name=name,
            option=Setting(OPTIONS[side]),
        )
    values = [
        part.strip()
        for text in given
        for part in ([text] if flag_key(text) in spelling else re.split("[,，]", text))
    ]
    keys = set(map(flag_key, values))
    # A column of one value is that of a test in which everything failed, and the option still stands.
    if len(spelling) > 1 and keys.isdisjoint(spelling):
        raise InputError(
            "Column “{name}” is never {flags}. It holds: {values}.",
            name=name,
            flags=shown_flags(values),
            values=shown_flags(list(spelling.values())[:8]),
        )
    others = tuple(text for key, text in spelling.items() if key not in keys)
    return LimitFlag(name, tuple(dict.fromkeys(values)), side, others)


def _owner(flag: LimitFlag, marked: Flags, responses: list[str], Y: Array) -> str:
    """The response that the flag is named after, or else that in which its rows clearly lie furthest out."""
    if len(named := namesakes(flag.column, responses) or responses) == 1:
        return named[0]
    leans = sorted((flag.side * lean(Y[:, responses.index(name)], marked), name) for name in named)
    if leans[-1][0] - max(leans[-2][0], 0) < _CLEARER_LEAN:
        raise InputError(
            "Which response does “{name}” flag? Name it first, as in {example}.",
            name=flag.column,
            example=Setting(OPTIONS[flag.side], f"{leans[-1][1]}={flag.column}={','.join(flag.values)}"),
        )
    return leans[-1][1]


def note_flags(table: Table, target: Column) -> None:
    for flag in target.flags:
        marked, y = flag.marks(table.raw), parse_numbers(table.frame[target.name]).values
        count = int((marked & ~np.isnan(y)).sum())
        values = {
            "name": flag.column,
            "flags": shown_flags(flag.values),
            "response": target.name,
            "count": count,
        }
        if flag.side > 0:
            note(
                "Where “{name}” is {flags}, the true “{response}” lies above the number given. Such rows: "
                "{count}.",
                **values,
            )
        else:
            note(
                "Where “{name}” is {flags}, the true “{response}” lies below the number given. Such rows: "
                "{count}.",
                **values,
            )
        if "" not in flag.values and (bare := marked & np.isnan(y)).any():
            note(
                "These rows are flagged, but have no number for “{response}”: {rows}. Enter the limit there, "
                "so that they can be used.",
                response=target.name,
                rows=some(table.rows[bare], 8),
            )
