"""A table as it is read under some statements: at first the user's, and then also those that are assumed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.events import failed
from fewfit.data.infer.kinds import Kind
from fewfit.data.infer.roles import Inputs, choose_target, free_columns, named_inputs, note_unused
from fewfit.data.patterns import filled
from fewfit.data.schema import Column, finite_numbers
from fewfit.data.statements.flagged import OPTIONS, owner_and_column, with_flags
from fewfit.data.statements.mistyped import typo_cells
from fewfit.data.statements.outcomes import trial_columns, with_outcomes
from fewfit.data.statements.stated import Keywords, Stated
from fewfit.data.tables.table import Table
from fewfit.data.time.timeline import Timeline, find_timeline
from fewfit.messages import InputError
from fewfit.reading import name_key
from fewfit.reading.names import as_list
from fewfit.runtime import collecting_notes

MIN_ROWS = 4  # a stated limit on input: the orthogonal array L4

USABLE = (Kind.NUMBER, Kind.CATEGORY, Kind.ID)
_CHANGE_CELLS = {"missing", "blank", "typo", "block", "event", *OPTIONS.values()}


@dataclass(frozen=True, eq=False)
class Draft:
    whole: Table
    stated: Stated
    rows: Indices  # those of `whole` that have a response, in the file's order
    targets: tuple[Column, ...]
    Y: Array
    kinds: dict[str, Kind]  # of the columns that the user gave no role
    candidates: Inputs  # every column that may be an input
    typos: dict[str, Flags]  # the cells of `whole` that are stated to be mistyped
    given: Table  # `whole`, before its events became numbers

    @classmethod
    def of(cls, table: Table, stated: Stated) -> "Draft":
        table = table.with_blanks(stated.blank or {})
        table = table.with_missing_codes(stated.missing or {}).with_labels([*stated.category, *stated.block])
        flags = {owner_and_column(table.names, key)[1] for each in stated.flags.values() for key in each}
        taken = [*stated.chosen, *stated.ignore, *stated.category, *flags, *_time_and_group(stated)]
        taken += trial_columns(table, stated)
        table, targets, Y = _responses(given := table, stated, taken)
        failures = [failed(table.raw.cells(each.name), each.failures) for each in targets if each.failures]
        is_failed = np.any(failures, axis=0)
        targets = tuple(replace(target, log=target.name in stated.log) for target in targets)
        targets = with_flags(table, targets, Y, stated.flags)
        responses = [target.name for target in targets]
        logs = [name for name in stated.log if name not in responses]
        chosen = list(dict.fromkeys([*stated.chosen, *logs]))
        if both := set(stated.category) & set(responses):
            raise InputError("“{name}” is the target, so it cannot be a category.", name=min(both))
        rows = np.flatnonzero(~np.isnan(Y).all(axis=1) | is_failed)
        measured = table.take(rows)
        kinds = free_columns(measured, {*taken, *chosen, *responses})
        if not stated.inputs:
            note_unused({name: kind for name, kind in kinds.items() if kind not in USABLE})
            labels = set(stated.category) - {*stated.ignore, *flags, *_time_and_group(stated)}
            chosen = [
                name for name in table.names if name in chosen or name in labels or kinds.get(name) in USABLE
            ]
        if typos := typo_cells(table, stated.typo):
            Y = _without_typos(Y, responses, chosen, typos)
            rows = np.flatnonzero(~np.isnan(Y).all(axis=1) | is_failed)
            measured = table.take(rows)
        candidates = named_inputs(measured, chosen, responses)
        return cls(table, stated, rows, targets, Y[rows], kinds, candidates, typos, given)

    def assuming(self, keywords: Keywords) -> "Draft":
        stated = self.stated.adding(keywords)
        labels = [name for name in keywords.get("category", ()) if self.kinds[name] != Kind.CATEGORY]
        frees_rows = self.typos.keys() & set(keywords.get("ignore", ()))
        if labels or frees_rows or keywords.keys() & _CHANGE_CELLS:
            with collecting_notes():
                return Draft.of(self.given, replace(stated, target=[each.name for each in self.targets]))
        return replace(self, stated=stated)

    @cached_property
    def table(self) -> Table:
        return self.whole.take(self.rows)

    @cached_property
    def inputs(self) -> Inputs:
        said = self.stated
        return self.candidates.without({*said.ignore, *_time_and_group(said)} - {*said.chosen, *said.log})

    @cached_property
    def named(self) -> set[str]:
        """The columns whose role is stated, and so is never questioned."""
        said = self.stated
        directions = [*as_list(said.rises), *as_list(said.falls)]
        keys = {name_key(part) for text in directions for part in (text, text.rpartition("=")[2])}
        followed = (name for name in self.candidates.names if name_key(name) in keys)
        return {*said.chosen, *said.log, *said.ignore, *said.category, *said.by, *followed}

    @cached_property
    def open_inputs(self) -> dict[str, Array]:
        """The values of each input whose role may be questioned."""
        return {name: x for name, x in self.inputs.by_name.items() if name not in self.named}

    @cached_property
    def y(self) -> Array:
        """The first response, without gaps."""
        return filled(self.Y[:, :1])[:, 0]

    def timeline(self, name: str | None = None) -> Timeline | None:
        """The order of these rows in time, by the column named, or else by timestamps that are in order."""
        found = find_timeline(self.whole, name, self.stated.ignore, order_suffices=True)
        if found is None:
            return None
        kept = np.isin(found.order, self.rows)
        times = None if found.times is None else found.times[kept]
        return replace(found, order=self.rows.searchsorted(found.order[kept]), times=times)


def _time_and_group(stated: Stated) -> list[str]:
    """The columns that order or group the rows. Those of a recipe are inputs too."""
    return [*filter(None, [stated.time]), *(stated.by if len(stated.by) == 1 else ())]


def _responses(table: Table, stated: Stated, taken: Sequence[str]) -> tuple[Table, tuple[Column, ...], Array]:
    wanted = as_list(stated.target) or [None]
    chosen = dict.fromkeys(choose_target(table, name, taken, or_verdict=True) for name in wanted)
    table, targets = with_outcomes(table, list(chosen), stated)
    Y = np.column_stack([finite_numbers(each.name, table.frame[each.name], table.rows) for each in targets])
    for column, y in zip(targets, Y.T, strict=True):
        check_target(column.name, y[~np.isnan(y)])
    return table, tuple(targets), Y


def _without_typos(Y: Array, responses: list[str], inputs: list[str], typos: dict[str, Flags]) -> Array:
    """A mistyped input costs its whole row, since a value filled in would be wrong too."""
    Y = Y.copy()
    for name, y in zip(responses, Y.T, strict=True):
        for column in typos.keys() & {name, *inputs}:
            y[typos[column]] = np.nan
        check_target(name, y[~np.isnan(y)])
    return Y


def check_target(name: str, y: Array) -> None:
    if len(y) < MIN_ROWS:
        raise InputError(
            "Too few rows have a value of “{name}”: {count}. Fitting and testing takes at least {least}.",
            name=name,
            count=len(y),
            least=MIN_ROWS,
        )
    if y.min() == y.max():
        raise InputError(
            "The target “{name}” is constant ({value:g} in every row), so there is nothing to predict. "
            "Choose another with {setting.target}.",
            name=name,
            value=float(y[0]),
        )
