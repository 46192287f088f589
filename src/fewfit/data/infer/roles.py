"""Which column is the target, and which columns could be inputs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import cell_text, some
from fewfit.data.events import failed, holds_verdicts
from fewfit.data.flag_signs import flag_signs
from fewfit.data.infer.design import is_count
from fewfit.data.infer.estimates import estimates, is_estimate_name, stored_columns
from fewfit.data.infer.kinds import MAX_CATEGORIES, Kind, column_kind, column_kinds
from fewfit.data.infer.result_names import is_scatter_of
from fewfit.data.schema import Column, categories_of, finite_numbers
from fewfit.data.tables.formats import Format
from fewfit.data.tables.own_columns import own_outputs
from fewfit.data.tables.table import Table
from fewfit.data.time.timeline import time_parts
from fewfit.messages import InputError, Message
from fewfit.reading import find_column, parse_numbers
from fewfit.runtime import note

_LAST_COLUMNS = 8  # among which predictions of the target are looked for, which bounds the time
_MOST_NAMED_CATEGORIES = 4 * MAX_CATEGORIES  # a stated limit on a column that the user names as an input
# A choice: a last column with so many numbers among its words is the target, and an error names the words.
_FEWEST_NUMBERS = 5


@dataclass(frozen=True, eq=False)
class Inputs:
    columns: tuple[Column, ...]
    X: Array

    @classmethod
    def of(cls, table: Table, names: Sequence[str]) -> "Inputs":
        columns, X = tuple(_describe(table, name) for name in names), np.empty((len(table.rows), len(names)))
        for at, column in enumerate(columns):
            table.raw.check_calculated(name := column.name)
            X[:, at] = (
                column.values(table.raw, name)
                if column.categories
                else finite_numbers(name, table.frame[name], table.rows)
            )
        return cls(columns, X)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def by_name(self) -> dict[str, Array]:
        return dict(zip(self.names, self.X.T, strict=True))

    @property
    def categorical(self) -> Flags:
        return np.array([bool(column.categories) for column in self.columns], bool)

    def numbers(self) -> Array:
        """Give X with NaN in the columns of categories."""
        return np.where(self.categorical, np.nan, self.X)

    def without(self, names: Collection[str | None]) -> "Inputs":
        kept = [at for at, column in enumerate(self.columns) if column.name not in names]
        return Inputs(tuple(self.columns[at] for at in kept), self.X[:, kept])

    def note_categories(self) -> None:
        for column in self.columns:
            if column.categories:
                labels = some(column.categories, 8)
                note("“{name}” is encoded as categories: {categories}.", name=column.name, categories=labels)


def choose_target(
    table: Table, wanted: str | None, taken: Sequence[str | None], or_verdict: bool = False
) -> Column:
    """The column asked for, or else the last one of numbers, or of passes and fails, with no other role."""
    if wanted is not None:
        table.raw.check_calculated(name := find_column(table.names, wanted))
        return Column(name, format=table.formats[name])
    added = [*own_outputs(table.names), *stored_columns(table.names)]
    taken = [*taken, *added, *time_parts(table), *table.raw.hidden]
    measured = (
        name
        for name in reversed(table.names)
        if name not in taken
        and (_is_measured(table, name) or (or_verdict and holds_verdicts(table.frame[name])))
    )
    last = {name: parse_numbers(table.frame[name]).values for name in islice(measured, _LAST_COLUMNS)}
    derived = {name for source in last if not is_estimate_name(source) for name in estimates(last, source)}
    derived |= {name for name, before in pairwise(last) if flag_signs(table, name, before, last[before])}
    derived |= {name for name in list(last)[:-1] if is_scatter_of(name, last, surely=True)}
    for name in last:
        if name not in derived:
            table.raw.check_calculated(name)
            note(
                "The target is “{name}”, the last measured column. To choose another, use {setting.target}.",
                name=name,
            )
            return Column(name, format=table.formats[name])
    raise InputError(
        "No column of numbers can be the target. The columns are: {names}.", names=some(table.names)
    )


def _is_measured(table: Table, name: str) -> bool:
    """A constant column counts, and is refused later: moving on would predict an input."""
    if name in table.raw.uncalculated:
        return True
    cells = table.frame[name][~failed(table.frame[name], ())]
    numbers = parse_numbers(cells)
    is_mostly_numbers = pd.Series(numbers.values).nunique() >= max(_FEWEST_NUMBERS, cells.nunique() / 2)
    return (numbers.fill_column or is_mostly_numbers) and column_kind(name, cells) not in (Kind.ID, Kind.TIME)


def named_inputs(table: Table, wanted: Sequence[str], targets: Sequence[str]) -> Inputs:
    if both := set(targets) & set(wanted):
        raise InputError("“{name}” is the target, so it cannot be an input too.", name=min(both))
    return Inputs.of(table, wanted)


def free_columns(table: Table, taken: Collection[str | None]) -> dict[str, Kind]:
    """The kind of each column that is not hidden and has no role yet."""
    kinds = column_kinds(table) | dict.fromkeys(time_parts(table), Kind.TIME)
    kinds |= dict.fromkeys(own_outputs(table.names), Kind.OUTPUT)
    return {name: kind for name, kind in kinds.items() if name not in taken and name not in table.raw.hidden}


def note_unused(kinds: dict[str, Kind]) -> None:
    for kind in dict.fromkeys(kinds.values()):
        note_left_out(kind.label, [name for name in kinds if kinds[name] == kind])


def note_left_out(why: Message, names: Sequence[str]) -> None:
    if names:
        note("Not used as inputs ({kind}): {names}.", kind=why, names=some(names))


def _describe(table: Table, name: str) -> Column:
    cells = table.frame[name]
    if cells.dtype.kind in "Mm":
        return Column(name, format=table.formats[name])
    numbers = parse_numbers(cells)
    if numbers.fill_column and not isinstance(cells.dtype, pd.CategoricalDtype):
        values = numbers.values[np.isfinite(numbers.values)]
        return Column(name, whole=is_count(values), format=table.formats[name])
    own = table.formats[name]
    blank = own.blank_category if own.blank is None else cell_text(own.blank)
    categories = categories_of(pd.concat([cells.astype(object), pd.Series([blank])]) if blank else cells)
    if not 0 < len(categories) <= _MOST_NAMED_CATEGORIES:
        raise InputError(
            "“{name}” cannot be an input: it holds {count} different texts, and an input can have 1 to "
            "{most} categories.",
            name=name,
            count=len(categories),
            most=_MOST_NAMED_CATEGORIES,
        )
    return Column(name, categories, format=Format(blank_category=blank))
