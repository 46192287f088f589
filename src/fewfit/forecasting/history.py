"""From a table and the user's options to the series that is to be forecast."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from fewfit.data import Clock, Dataset, Schema, Series, Source, Structure, Table, as_table
from fewfit.data.infer.bounds import natural_bounds, unit_of
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import check_target
from fewfit.data.infer.kinds import Kind, column_kinds
from fewfit.data.infer.marks import doubt_commas, doubt_marks
from fewfit.data.infer.roles import (
    Inputs,
    choose_target,
    free_columns,
    named_inputs,
    note_left_out,
    note_unused,
)
from fewfit.data.schema import Column, Limits
from fewfit.data.statements.knowledge import note_bounds, with_knowledge
from fewfit.data.tables.table import Marks
from fewfit.data.time.clock import count_steps, seconds_in
from fewfit.data.time.log import Log
from fewfit.data.time.samples import FILLINGS, Filling, find_filling
from fewfit.data.time.slotting import SPARSE, make_series
from fewfit.messages import InputError, Message, Setting
from fewfit.models.forecaster import check_future, read_history
from fewfit.reading import RawTable, find_column, find_columns
from fewfit.runtime import collecting_notes, note, repeat, working

_FEWEST_ROWS = 20  # besides two horizons
_MOST_FORECASTS = 100_000  # rows × steps
_LEAST_KEPT, _MOST_KEPT = 3000, 20_000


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

    def read(self, raw: RawTable) -> Series:
        """Another table of the same log."""
        return read_history(
            raw, self.schema, self.known, self.clock, self.group, self.fillings, not self.horizon
        )

    def dataset(self, series: Series) -> Dataset:
        """A series without a future as a plain table."""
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
        """For a quick score: each row's target from its inputs or, in a forecast, from the row before."""
        data = self.dataset(self.training)
        if self.horizon:
            schema = replace(data.schema, inputs=data.schema.columns)
            data = replace(data.take(np.arange(1, len(data.y))), schema=schema, X=self.training.values[:-1])
        return data


@dataclass(frozen=True)
class StatedLog:
    """The options of `fewfit forecast` that describe the log, under the same names."""

    horizon: int | str
    known: Sequence[str] = ()
    every: str | None = None
    filled: str | None = None
    target: str | None = None
    inputs: Sequence[str] = ()
    ignore: Sequence[str] = ()
    time: str | None = None
    ordered: bool = False
    group: str | None = None
    missing: Mapping[str, Marks] | None = None
    bounds: Mapping[str, Limits] | None = None


@working(Message("Looking at the table"))
def make_history(data: Source, stated: StatedLog, holdout: float | None = None) -> History:
    """Every choice is made from the rows up to the last value of the target."""
    table = as_table(data)
    repeat(*table.notes)
    known, inputs, ignore = (
        find_columns(table.names, names) for names in (stated.known, stated.inputs, stated.ignore)
    )
    group = None if stated.group is None else find_column(table.names, stated.group)
    if both := set(ignore) & {*known, *inputs}:
        raise InputError("“{name}” is named by {setting.ignore}, and as an input too.", name=min(both))
    table = table.with_marks(
        {find_column(table.names, name): marks for name, marks in (stated.missing or {}).items()}
    )
    log = _log(table, stated.time, ignore, stated.ordered)
    response = choose_target(log.table, stated.target, [*known, *inputs, *ignore, log.time, group])
    read = [response.name, *known, *(inputs or free_columns(table, {*ignore, log.time, group}))]
    for doubt in (doubts := doubt_marks(log.table, list(dict.fromkeys(read)))):
        log = replace(log, table=log.table.with_marks(doubt.likelier.keywords["missing"]))
    response = replace(response, format=log.table.formats[response.name])
    sensing = bool(re.fullmatch(r"0+(\.0*)?\D*", str(stated.horizon).strip()))
    past = log.table if sensing else log.table.take(np.arange(log.past(response)))
    names = inputs or _sensors(past, response, [*known, *ignore, log.time, group])
    chosen = named_inputs(past, list(dict.fromkeys([*names, *known])), [response.name])
    chosen.note_categories()
    if sensing and (known or not chosen.columns):
        raise InputError(
            "A soft sensor needs inputs, and reads none ahead. Leave out {setting.known}, or forecast a "
            "step or more."
        )
    schema, clock = with_knowledge(Schema(chosen.columns, (response,)), stated.bounds or {}, (), ()), None
    if (every := stated.every) and (log.times is None or log.times.dtype.kind not in "Mm"):
        raise InputError("{setting.every} needs a column of dates or times. Name it with {setting.time}.")
    if log.time and log.times is not None:
        # The date may stand in the column beside the time of day.
        orders = (table.formats[name].date_order for name in (log.time, *table.names))
        clock = log.clock(len(past.rows), _period(log, len(past.rows), every) if every else None)
        clock = replace(clock, date_order=next(filter(None, orders), ""))
        note("By “{name}”, one step is {step}.", name=clock.column, step=clock.label)
        if clock.shifts:
            note(
                "Some hours or days are never logged, so they are skipped. A week has {count} steps.",
                count=clock.shifts.seasons[1],
            )
    else:
        note("Rows are taken to be one step apart, oldest first. {setting.time} names a column of times.")
    fillings = _fillings(chosen, response.values(past.raw), response.name, known, stated.filled)
    series = make_series(log.with_real_samples(schema, fillings), schema, tuple(known), clock, group, sensing)
    if (unused := len(table.rows) - len(past.rows)) and not known:
        note(
            "Rows after the last target are not read: {count}. {setting.known} names a plan in them.",
            count=unused,
        )
    stride = 1 if sensing else _stride(series, response.name)
    steps = count_steps(stated.horizon, clock, stride)
    training = _training(series, response.name, steps, holdout or 0)
    check_future(series, schema, tuple(known), steps * stride)
    limits = schema.targets[0].bounds or natural_bounds(
        training.y[np.isfinite(training.y)], unit_of(response)
    )
    structure = Structure(
        ordered=True, time=clock.column if clock else None, bounds=((limits[0], limits[1]),)
    )
    note_bounds(schema, structure)
    return History(
        schema,
        tuple(known),
        clock,
        group,
        steps,
        stride,
        series,
        training,
        table.raw.name,
        structure,
        doubts + doubt_commas(table, [column.name for column in schema.columns]),
        fillings,
    )


def _period(log: Log, rows: int, every: str) -> float:
    own, seconds = log.clock(rows, None), seconds_in(every)
    if own.unit == "month" or seconds < (own.step if own.unit == "second" else 86_400):
        raise InputError("{setting.every} cannot be shorter than the rows' own step, {step}.", step=own.label)
    return seconds


def _fillings(
    inputs: Inputs, y: np.ndarray, target: str, known: Sequence[str], stated: str | None
) -> dict[str, Filling]:
    """An input that is held tells no lie, but one that is interpolated holds part of its own future."""
    if stated not in (None, *FILLINGS):
        raise InputError("{name} must be one of: {choices}.", name=Setting("filled"), choices=FILLINGS)
    if stated == "none":
        return {}
    columns = zip(inputs.names, inputs.numbers().T, strict=True)
    found: dict[str, Any] = {
        name: "interpolated" for name, x in columns if name not in known and find_filling(x) == "interpolated"
    }
    if filling := stated or find_filling(y):
        found[target] = filling
    for name, how in found.items():
        way = (
            Message("repeats each sample until the next")
            if how == "held"
            else Message("is drawn straight between samples")
        )
        note(
            "“{name}” {way}, so only the samples are used. If every value is real, give "
            "{setting.filled:none}.",
            name=name,
            way=way,
        )
    return found


def history_if_answered(table: Table, stated: StatedLog, holdout: float | None, choice: Choice) -> Dataset:
    """The table for a quick score, with this answer added to what was stated."""
    if reading := choice.keywords.get("reading"):
        table = table.with_decimal(**reading)
    missing = {**(stated.missing or {}), **choice.keywords.get("missing", {})}
    with collecting_notes():
        return make_history(table, replace(stated, missing=missing), holdout).as_table()


def _sensors(past: Table, response: Column, taken: list[str | None]) -> list[str]:
    """Other results are inputs here, since only their past is read. A column that counts the rows is not."""
    kinds = free_columns(past, {response.name, *taken})
    usable = [name for name, kind in kinds.items() if kind in (Kind.NUMBER, Kind.CATEGORY)]
    note_unused({name: kind for name, kind in kinds.items() if name not in usable})
    found = Inputs.of(past, usable)
    counts = (np.diff(found.numbers(), axis=0) == 1).mean(axis=0) > 0.9
    note_left_out(Kind.ID.label, list(compress(found.names, counts)))
    return list(compress(found.names, ~counts))


def _log(table: Table, time: str | None, ignore: list[str], ordered: bool) -> Log:
    """Times that are out of order still order a series, unless the user says that the rows do."""
    log = Log.of(table, time, ignore)
    if log.time or ordered:
        return log
    times = [name for name, kind in column_kinds(table).items() if kind == Kind.TIME and name not in ignore]
    return Log.of(table, times[0], ignore) if times else log


def _stride(series: Series, target: str) -> int:
    """The rows from one value of a sampled target to the next."""
    measured = np.isfinite(series.history().y)
    spacings = np.diff(series.history().slots[measured])
    if measured.mean() >= SPARSE or not len(spacings):
        return 1
    stride = int(np.bincount(spacings.clip(max=10**4)).argmax())
    if np.mean(spacings == stride) < 0.5:
        raise InputError(
            "“{name}” is sampled at uneven times, so it has no next step. {setting.horizon:0} estimates it "
            "in every row. To forecast it, keep only the rows that have it. If its values in between are "
            "real too, give {setting.filled:none}.",
            name=target,
        )
    if stride > 1:
        note(
            "“{name}” is sampled every {count} rows, so a step is the next sample. {setting.horizon:0} "
            "estimates it in the rows between.",
            name=target,
            count=stride,
        )
    return stride


def _training(series: Series, target: str, horizon: int, holdout: float) -> Series:
    count = series.origin + 1
    stop = count - round(holdout * count)
    start = max(0, stop - int(np.clip(_MOST_FORECASTS // max(horizon, 1), _LEAST_KEPT, _MOST_KEPT)))
    training = series.between(start, stop)
    y, needed = training.y[np.isfinite(training.y)], _FEWEST_ROWS + 2 * horizon
    if len(y) < needed:
        raise InputError(
            "Forecasting {horizon} steps ahead takes at least {needed} values of “{name}” to learn from, "
            "and there are {count}. Add rows, or shorten {setting.horizon}.",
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
