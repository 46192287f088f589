"""A fitted model of a series, with a predictor for each step ahead."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from fewfit._utils.arguments import checked
from fewfit._utils.arrays import Array, Flags, Indices
from fewfit._utils.display import Displayed
from fewfit.data import Clock, Schema, Series, Source, Table, as_raw
from fewfit.data.structure import UNBOUNDED, Bounds
from fewfit.data.time.calendar import part_named
from fewfit.data.time.log import Log
from fewfit.data.time.samples import Filling
from fewfit.data.time.slotting import make_series
from fewfit.messages import InputError, Message
from fewfit.models.predictor import Prediction
from fewfit.models.steps.adaptation import Adaptation
from fewfit.models.steps.cycle import Cycle
from fewfit.models.steps.pretrained import Pretrained
from fewfit.models.steps.step import Step
from fewfit.models.storage.file_format import write_model
from fewfit.models.uncertainty.alarm import Alarm, chance_so_far, random_walk_correlation
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.shape import LEVEL
from fewfit.models.verdict import Verdict
from fewfit.reading import RawTable, name_key
from fewfit.runtime import collecting_notes, note, repeat, working

# By definition, fresh history has the model's spacing if it is within this factor of it.
_SPACING_FACTOR = 1.25
_UNEVEN_SPACINGS = (0.3, 3)  # the range of that ratio, if the training rows were unevenly spaced


@dataclass(frozen=True, eq=False, repr=False)
class Forecaster(Displayed):
    """A model from `forecast` or `load`."""

    is_sensor: ClassVar[bool] = False

    name: str
    schema: Schema  # the history holds its inputs and its one response
    known: tuple[str, ...]  # inputs whose future values are given
    clock: Clock | None  # None if rows are simply one step apart
    group: str | None  # the column whose changes break the series
    steps: tuple[Step, ...]  # 1 step ahead, 2 steps ahead, …
    verdict: Verdict
    stride: int = 1  # rows in a step, where the target is sampled less often than the inputs
    adaptation: Adaptation | None = None
    correlation: Array | None = None  # between the steps' errors
    bounds: Bounds = UNBOUNDED
    fillings: Mapping[str, Filling] = field(default_factory=dict)  # by column, as a historian keeps it
    learned: Array | None = None  # the fingerprints of its training rows
    pretrained: Pretrained | None = None
    paths: int = 2048  # that are sampled for `chance_so_far`; the default is that of a file of 0.3.0
    alarm: Alarm | None = None  # the one that it was made with

    def __post_init__(self) -> None:
        # Parts that do not fit together, as in a damaged file, fail here and not on the user's rows.
        names = np.array([*self.schema.names, self.schema.target])
        if not self.steps or len(self.schema.targets) > 1 or not set(self.known) <= set(names[:-1]):
            raise ValueError("the steps or columns are incomplete")
        for ahead, step in enumerate(self.steps, 1):
            gather = step.gather
            shapes = {array.shape for array in (gather.offsets, gather.columns, gather.relative)}
            if shapes != {step.predictor.ranges.typical.shape} or gather.offsets.dtype.kind != "i":
                raise ValueError("a gather does not fit its model")
            if (gather.needed > ahead * self.stride * np.isin(names[gather.columns], self.known)).any():
                raise ValueError("a step reads a future value that is not known")

    @property
    def horizon(self) -> int:
        return len(self.steps)

    @property
    def history(self) -> int:
        """The rows, up to and with the last measured one, that a forecast reads if they are there."""
        reaches = [step.gather.furthest for step in self.steps]
        reaches += [step.others.gather.reach for step in self.steps if step.others]
        if self.adaptation:
            reaches.append(self.adaptation.reach)
        if self.pretrained:
            reaches.append(self.pretrained.context * self.stride)
        return max(self.least_history, *reaches)

    @property
    def least_history(self) -> int:
        """The number of rows without which there is no forecast."""
        return max(step.gather.reach for step in self.steps)

    @property
    def reads_calendar(self) -> bool:
        """Whether it tells weekends from working days."""
        return any(cycle.days is not None for cycle in self._cycles)

    @property
    def _cycles(self) -> list[Cycle]:
        return [step.gather.cycle for step in self.steps if step.gather.cycle]

    @checked
    def predict(
        self,
        history: Source,
        level: float = LEVEL,
        *,
        above: float | str | None = None,
        below: float | str | None = None,
    ) -> pd.DataFrame:
        """Return one row for each step after the last value of the target.

        The columns are `step`, the time if it is known, `prediction`, `lower`, `upper` and `in_range`.

        Parameters
        ----------
        history : DataFrame, path or dict
            The latest rows. Future values of known inputs come in trailing rows with an empty target.
        level : float, default=0.9
            The share of true values that the interval should cover.
        above, below : float, optional
            A limit. It adds the `chance` of being past it at each step, and the `chance_so_far` of that at
            any step up to it. Without either, the model's own `alarm` applies, if it has one.
        """
        series, alarm = self.read(history), Alarm.of(self.schema.targets[0], above, below) or self.alarm
        if series.slots[series.origin] + 1 < self.least_history:
            raise InputError(
                "The model needs at least {needed} rows of history, and the table has {count}.",
                needed=self.least_history,
                count=series.origin + 1,
            )
        forecast = self.forecast(series, level, isinstance(history, RawTable), alarm)
        repeat(*self.cautions(level))
        return forecast

    def read(self, history: Source) -> Series:
        with collecting_notes() as notes:  # a column is read several times, and its note is given once
            series = read_history(
                as_raw(history),
                self.schema,
                self.known,
                self.clock,
                self.group,
                self.fillings,
                self.is_sensor,
            )
        repeat(*notes)
        return series

    def predict_from(
        self, series: Series, origins: Indices, steps: Sequence[int], level: float = LEVEL
    ) -> list[Prediction]:
        return [Prediction.of(*each, level) for each in self.distributions(series, origins, steps)]

    def distributions(
        self, series: Series, origins: Indices, steps: Sequence[int]
    ) -> list[tuple[Distribution, Flags]]:
        """Give, for each of these steps, the value so far ahead of each origin, and if it is in range."""
        asked = self.schema, self.known, self.horizon, self.stride
        changes = self.pretrained.changes(series, origins, *asked) if self.pretrained else None
        found = []
        for ahead in steps:
            step, factor = self.steps[ahead - 1], np.ones(len(origins))
            own = step.predictor.distribution(X := step.gather(series, origins))
            change = own.prediction
            if step.others:
                change = change + (1 - step.share) * np.nan_to_num(step.others(series, origins) - change)
            if self.pretrained and changes is not None:
                change = change + self.pretrained.shares[ahead - 1] * (changes[:, ahead - 1] - change)
            if self.adaptation:
                change, factor = self.adaptation(change, series, origins, ahead)
            forecast, cycle = (series.y[origins] + change).clip(*self.bounds), step.gather.cycle
            precedents = cycle.precedents(series, origins, ahead * self.stride) if cycle else None
            moved = own.moved(forecast, factor * step.spread(forecast, precedents)).within(self.bounds)
            found.append((moved, step.predictor.in_range(X)))
        return found

    @working(Message("Forecasting"))
    def forecast(
        self, series: Series, level: float = LEVEL, spelt: bool = False, alarm: Alarm | None = None
    ) -> pd.DataFrame:
        """Times are text as the history had it if `spelt`, or if no timestamp can hold them."""
        check_future(series, self.schema, self.known, self.horizon * self.stride)
        origin, steps = np.array([series.origin]), range(1, self.horizon + 1)
        if not all(step.gather.is_whole(series, origin)[0] for step in self.steps):
            note(
                "The last {count} steps of history have a gap. It was filled with typical values, so the "
                "forecast is a guess.",
                count=self.least_history,
            )
        if any(cycle.lacks_like_day(series, origin)[0] for cycle in self._cycles):
            note(
                "The history is too short to show how weekends differ from working days. The forecast and "
                "its interval may miss that difference."
            )
        found = self.distributions(series, origin, steps)
        frame = pd.concat(
            [pd.DataFrame(Prediction.of(*each, level)._asdict()) for each in found], ignore_index=True
        )
        frame.insert(0, "step", steps)
        if alarm:
            tails = np.array([alarm.tails(distribution) for distribution, _ in found])
            correlation = (
                random_walk_correlation(self.horizon) if self.correlation is None else self.correlation
            )
            frame = frame.assign(
                chance=tails.sum(axis=(1, 2)), chance_so_far=chance_so_far(tails, correlation, self.paths)[0]
            )
        first = series.slots[series.origin] + 1 - self.least_history
        self._doubt_set_aside(frame, series.set_aside, np.full(len(frame), first), np.inf, alarm)
        if self.clock and series.times is not None:
            times = self.clock.after(series.times, self.horizon * self.stride)
            self._insert_times(frame, times[self.stride - 1 :: self.stride], series, spelt)
        return frame

    def latest(self, series: Series, spelt: bool) -> pd.DataFrame:
        """Forecast from the end of the series, with the model's own alarm."""
        return self.forecast(series, spelt=spelt, alarm=self.alarm)

    def _doubt_set_aside(
        self,
        frame: pd.DataFrame,
        set_aside: Array,
        first: Indices,
        last: Indices | float,
        alarm: Alarm | None,
    ) -> None:
        """A code such as 999 may be a saturated sensor. Each row reads the slots from `first` to `last`."""
        slots, numbers = set_aside[np.argsort(set_aside[:, 0], kind="stable")].T
        start = slots.searchsorted(first)
        stop = slots.searchsorted(np.broadcast_to(last, len(first)), "right")
        is_doubted = stop > start
        if not is_doubted.any():
            return
        frame["in_range"] &= ~is_doubted
        if alarm:
            past = np.r_[0, np.cumsum(alarm.is_past(numbers))]
            for name in ("chance", "chance_so_far"):
                frame[name] = np.select([past[stop] > past[start], is_doubted], [1.0, np.nan], frame[name])
            note(
                "Some recent readings were treated as missing-value codes, but they may come from a sensor "
                "at the end of its range. If such a reading is past the alarm's limit, the chance is given "
                "as 1. Otherwise it is left blank."
            )

    def _insert_times(self, frame: pd.DataFrame, times: list, series: Series, spelt: bool) -> None:
        assert self.clock and series.times is not None
        is_year_and_month = self.clock.unit != "number" and part_named(self.clock.column) == "year"
        as_text = series.spelling if spelt or series.times.dtype.kind == "m" else None
        cells = pd.Series(map(as_text, times), frame.index, dtype=object) if as_text else times
        heading = "time" if is_year_and_month or self.clock.column in frame else self.clock.column
        frame.insert(1, heading, cells)

    @checked
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens.

        Parameters
        ----------
        path : str or path
            By custom, its name ends in .fewfit.
        """
        write_model(path, "sensor" if self.is_sensor else "forecast", self)

    def cautions(self, level: float = LEVEL) -> list[Message]:
        """What must be said with each use of the model."""
        shortfall = self.steps[-1].predictor.errors.shape.shortfall(level)
        return [caution for caution in (self.verdict.reminder, shortfall) if caution]


def read_history(
    raw: RawTable,
    schema: Schema,
    known: tuple[str, ...],
    clock: Clock | None,
    group: str | None,
    fillings: Mapping[str, Filling],
    is_sensor: bool,
) -> Series:
    """Read fresh history, which must be spaced as the model's own was."""
    table = Table.of(raw, lenient=True, date_order=clock.date_order if clock else "")
    log, present = Log(table, None, None), set(map(name_key, table.names))
    if clock and name_key(clock.column) in present:
        log = Log.of(table, clock.column, []).in_unit_of(clock)
        _check_spacing(clock, log, None if is_sensor else log.past(schema.targets[0]))
    elif clock and clock.every:
        raise InputError(
            "The model averages rows over time, so the table needs its column “{name}”.", name=clock.column
        )
    elif clock:
        note(
            "The table has no column “{name}”, so its rows are assumed to be {step} apart, oldest first.",
            name=clock.column,
            step=clock.label,
        )
    return make_series(
        log.with_real_samples(schema, fillings),
        schema,
        known,
        clock,
        group if group and name_key(group) in present else None,
        is_sensor,
    )


def check_future(series: Series, schema: Schema, known: tuple[str, ...], horizon: int) -> None:
    for name in known:
        ahead = series.at(np.array([series.origin]), np.arange(1, horizon + 1), schema.names.index(name))
        if np.isnan(ahead).any():
            raise InputError(
                "“{name}” is known ahead, but has no value for step {step} of {horizon}. After row {row}, "
                "add one row for each step, with “{name}” filled in and “{target}” empty.",
                name=name,
                step=int(np.isnan(ahead).argmax()) + 1,
                horizon=horizon,
                row=int(series.rows[series.origin]),
                target=schema.target,
            )


def _check_spacing(clock: Clock, log: Log, rows: int | None) -> None:
    times = (log.wall_times if clock.local else np.asarray(log.times))[:rows]
    found = replace(clock, shifts=None).fitted_to(times)
    ratio = found.step / clock.step
    if clock.uneven and _UNEVEN_SPACINGS[0] < ratio < _UNEVEN_SPACINGS[1]:
        return
    if clock.every and ratio <= 1:  # the rows will be averaged
        return
    # A short history with a gap has a long median spacing, though some rows are one step apart.
    is_slower = ratio > _SPACING_FACTOR and (
        np.diff(np.unique(clock.readings(times))).min() > _SPACING_FACTOR * clock.step
    )
    if is_slower or ratio < 1 / _SPACING_FACTOR:
        raise InputError(
            "These rows are {found} apart, but the model was fitted on rows {step} apart. "
            "Give history with the same spacing.",
            found=found.label,
            step=clock.label,
        )
