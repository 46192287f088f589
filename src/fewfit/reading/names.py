"""How columns are named and found."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from fewfit._utils.formatting import some
from fewfit.messages import InputError
from fewfit.reading.cells import label, name_key


class ColumnNames(list[str]):
    """A table's names, with what each other row of its header calls the columns."""

    def __init__(self, names: Iterable[str], others: Sequence[Mapping[str, str]] = ()) -> None:
        super().__init__(names)
        self.others = others


def also_called(names: Iterable[str], wanted: object) -> list[str]:
    """The columns that have this name in another row of the header."""
    rows, key = names.others if isinstance(names, ColumnNames) else (), name_key(wanted)
    return list(dict.fromkeys(name for row in rows for name in row if key and name_key(row[name]) == key))


def unique_names(headings: Iterable[str]) -> list[str]:
    """Name a blank heading by its position, and number the repeats of a heading."""
    wanted = [heading.strip() or f"column {position}" for position, heading in enumerate(headings, 1)]
    reserved, names = set(wanted), dict[str, None]()
    copies = dict.fromkeys(wanted, 1)
    for heading in wanted:
        name = heading
        while name in names or (name != heading and name in reserved):
            copies[heading] += 1
            name = f"{heading} ({copies[heading]})"
        names[name] = None
    return list(names)


def numbered_repeats(headings: Sequence[str]) -> dict[str, str]:
    """Give the names that `unique_names` had to number, each with its heading."""
    pairs = zip(unique_names(headings), map(str.strip, headings), strict=True)
    return {name: heading for name, heading in pairs if heading not in ("", name)}


def column_headings(frame: pd.DataFrame) -> list[str]:
    """A DataFrame's labels as text, whatever their type."""
    return [" ".join(map(label, name if isinstance(name, tuple) else (name,))) for name in frame.columns]


def column_names(frame: pd.DataFrame) -> list[str]:
    return unique_names(column_headings(frame))


def find_column(names: Iterable[str], wanted: object) -> str:
    """The name that the user means. An exact match wins, since `T` and `t` may both be there."""
    given, names = names, list(names)
    if (exact := str(wanted).strip()) in names:
        return exact
    matches = [name for name in names if name_key(name) == name_key(wanted)] or also_called(given, wanted)
    if len(matches) > 1:
        raise InputError("“{name}” could be any of: {names}. Spell it exactly.", name=exact, names=matches)
    if not matches:
        raise InputError(
            "There is no column “{name}”. The columns are: {names}.", name=exact, names=some(names, 40)
        )
    return matches[0]


def own_name(names: Collection[str], text: str) -> str:
    """The column's name if the text is its name in another row of the header, and otherwise the text."""
    return find_column(names, text) if also_called(names, text) else text


def as_list(given: Any) -> list[Any]:
    """Take one name, several or None alike. A DataFrame's column may be named by a number."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def find_columns(names: Collection[str], wanted: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys(find_column(names, name) for name in as_list(wanted)))
