"""Turns a table and the user's options into the series that is to be forecast."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from fewfit.data import Clock, Dataset, Schema, Series, Source, Structure, Table, as_table
from fewfit.data.infer.ambiguous_cells import doubt_commas, doubt_missing_codes
from fewfit.data.infer.bounds import bounds_of
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import check_target
from fewfit.data.infer.kinds import Kind
from fewfit.data.infer.roles import (
    Inputs,
    choose_target,
    free_columns,
    named_inputs,
    note_left_out,
    note_unused,
)
from fewfit.data.statements.knowledge import note_bounds, with_knowledge
from fewfit.data.time.clock import count_steps
from fewfit.data.time.samples import Filling
from fewfit.data.time.slotting import make_series
from fewfit.forecasting.sampling import find_clock, find_fillings, find_stride, ordered_log
from fewfit.messages import InputError, Message
from fewfit.models.forecaster import check_future, read_history
from fewfit.options import LogOptions
from fewfit.reading import RawTable, find_column, find_columns
from fewfit.runtime import collecting_notes, note, repeat, working

_FEWEST_VALUES = 20  # of the target, besides two horizons: a stated limit on the input
# Limits chosen to bound the time and memory of a backtest.
_MOST_FORECASTS = 100_000  # rows × steps
_LEAST_KEPT, _MOST_KEPT = 3000, 20_000  # the latest rows that train, at long and at short horizons
_COUNTING_SHARE = 0.9  # by definition, a counter rises by 1 in more of the rows; the rest allows for restarts


@dataclass(frozen=True, eq=False)
class History:
    schema: Schema
    known: tuple[str, ...]
    clock: Clock | None
    group: str | None
    horizon: int  # 0 for a soft sensor
    stride: int  # rows in a step, where the target is sampled less often than the inputs
    series: Series  # all of it, with the known future
    training: Series  # its latest rows, up to any holdout
    name: str
    structure: Structure
    doubts: Sequence[Doubt]
    fillings: Mapping[str, Filling]  # by column: how a historian filled it in between its samples

    @property
    def is_sensor(self) -> bool:
        return not self.horizon

    def read(self, raw: RawTable) -> Series:
        """Read another table of the same log."""
        return read_history(
            raw, self.schema, self.known, self.clock, self.group, self.fillings, self.is_sensor
        )

    def dataset(self, series: Series) -> Dataset:
        """Give a series without a future as a plain table."""
        X, Y = np.hsplit(series.values, [-1])
        return Dataset(
            self.schema,
            X,
            Y,
            series.rows,
            self.structure,
            times=None if series.times is None else series.wall_times,
            name=self.name,
            time_spelling=series.spelling,
        )

    def as_table(self) -> Dataset:
        """Pair each target with its inputs or, in a forecast, with the row before, for a quick score."""
        data = self.dataset(self.training)
        if not self.is_sensor:
            schema = replace(data.schema, inputs=data.schema.columns)
            data = replace(data.take(np.arange(1, len(data.y))), schema=schema, X=self.training.values[:-1])
        return data


class StatedLog(LogOptions):
    """The log's options, as `make_history` reads them."""

    @property
    def is_sensor(self) -> bool:
        """Whether the horizon is zero, with or without a unit."""
        return bool(re.fullmatch(r"0+(\.0*)?\D*", str(self.horizon).strip()))


@working(Message("Looking at the table"))
def make_history(data: Source, stated: StatedLog, holdout: float | None = None) -> History:
    """Every choice is made from the rows up to the last value of the target."""
    table = as_table(data)
    repeat(*table.notes)
    known = tuple(find_columns(table.names, stated.known))
    inputs, ignore = find_columns(table.names, stated.inputs), find_columns(table.names, stated.ignore)
    group = None if stated.group is None else find_column(table.names, stated.group)
    if both := set(ignore) & {*known, *inputs}:
        raise InputError(
            "“{name}” is given both as an input and in {setting.ignore}. Remove it from one of them.",
            name=min(both),
        )
    marks = {find_column(table.names, name): codes for name, codes in (stated.missing or {}).items()}
    table = table.with_missing_codes(marks)
    log = ordered_log(table, stated.time, ignore, stated.ordered)
    no_inputs = [*ignore, log.time, group]

    # The target, and the missing-value codes of every column that may be read.
    target = choose_target(log.table, stated.target, [*known, *inputs, *no_inputs])
    read = [target.name, *known, *(inputs or free_columns(table, set(no_inputs)))]
    doubts = doubt_missing_codes(log.table, list(dict.fromkeys(read)))
    for doubt in doubts:
        log = replace(log, table=log.table.with_missing_codes(doubt.likelier.keywords["missing"]))
    target = replace(target, format=log.table.formats[target.name])

    # The inputs.
    is_sensor = stated.is_sensor
    past = log.table if is_sensor else log.table.take(np.arange(log.past(target)))
    names = inputs or _default_inputs(past, {target.name, *known, *no_inputs})
    chosen = named_inputs(past, list(dict.fromkeys([*names, *known])), [target.name])
    chosen.note_categories()
    if is_sensor and (known or not chosen.columns):
        raise InputError(
            "A soft sensor needs at least one input, and cannot use future values. Leave out "
            "{setting.known}, or forecast at least one step ahead."
        )
    schema = with_knowledge(Schema(chosen.columns, (target,)), stated.bounds or {}, (), ())

    # The series, and its steps.
    clock = find_clock(log, len(past.rows), stated.every)
    fillings = find_fillings(chosen, target.values(past.raw), target.name, known, stated.filled)
    series = make_series(log.with_real_samples(schema, fillings), schema, known, clock, group, is_sensor)
    if (unused := len(table.rows) - len(past.rows)) and not known:
        note(
            "Rows after the last value of the target are not used: {count}. If they have planned values of "
            "an input, name that input with {setting.known}.",
            count=unused,
        )
    stride = 1 if is_sensor else find_stride(series, target.name)
    horizon = count_steps(stated.horizon, clock, stride)
    training = _training(series, target.name, horizon, holdout or 0)
    check_future(series, schema, known, horizon * stride)

    measured = training.y[np.isfinite(training.y)]
    low, high = schema.targets[0].bounds or bounds_of(target, measured)
    structure = Structure(ordered=True, time=clock.column if clock else None, bounds=((low, high),))
    note_bounds(schema, structure)
    return History(
        schema=schema,
        known=known,
        clock=clock,
        group=group,
        horizon=horizon,
        stride=stride,
        series=series,
        training=training,
        name=table.raw.name,
        structure=structure,
        doubts=doubts + doubt_commas(table, [column.name for column in schema.columns]),
        fillings=fillings,
    )


def history_if_answered(table: Table, stated: StatedLog, holdout: float | None, choice: Choice) -> Dataset:
    """The table for a quick score, with this answer added to what was stated."""
    if reading := choice.keywords.get("reading"):
        table = table.with_decimal(**reading)
    missing = {**(stated.missing or {}), **choice.keywords.get("missing", {})}
    with collecting_notes():
        return make_history(table, replace(stated, missing=missing), holdout).as_table()


def _default_inputs(past: Table, taken: set[str | None]) -> list[str]:
    """Take every other column of numbers or categories, unless it only counts the rows.

    Other results are inputs too, since a forecast reads only their past.
    """
    kinds = free_columns(past, taken)
    usable = [name for name, kind in kinds.items() if kind in (Kind.NUMBER, Kind.CATEGORY)]
    note_unused({name: kind for name, kind in kinds.items() if name not in usable})
    found = Inputs.of(past, usable)
    is_counter = (np.diff(found.numbers(), axis=0) == 1).mean(axis=0) > _COUNTING_SHARE
    note_left_out(Kind.ID.label, list(compress(found.names, is_counter)))
    return list(compress(found.names, ~is_counter))


def _training(series: Series, target: str, horizon: int, holdout: float) -> Series:
    count = series.origin + 1
    stop = count - round(holdout * count)
    start = max(0, stop - int(np.clip(_MOST_FORECASTS // max(horizon, 1), _LEAST_KEPT, _MOST_KEPT)))
    training = series.between(start, stop)
    y, needed = training.y[np.isfinite(training.y)], _FEWEST_VALUES + 2 * horizon
    if len(y) < needed:
        raise InputError(
            "Forecasting {horizon} steps ahead needs at least {needed} values of “{name}” for training, "
            "but there are only {count}. Add rows, or shorten {setting.horizon}.",
            horizon=horizon,
            needed=needed,
            name=target,
            count=len(y),
        )
    check_target(target, y)
    if start:
        note("Models learn from the latest {count} rows.", count=stop - start)
    if stop < count:
        note("Rows set aside as a holdout, and scored once at the end: {count}.", count=count - stop)
    return training
