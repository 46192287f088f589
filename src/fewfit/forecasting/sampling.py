"""How a log was sampled: the order and spacing of its rows, and which of its values are real samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data import Clock, Series, Table
from fewfit.data.infer.kinds import Kind, column_kinds
from fewfit.data.infer.roles import Inputs
from fewfit.data.time.clock import seconds_in
from fewfit.data.time.log import Log
from fewfit.data.time.samples import FILLINGS, Filling, find_filling
from fewfit.data.time.shifts import DAY
from fewfit.data.time.slotting import SPARSE
from fewfit.messages import InputError, Message, Setting
from fewfit.runtime import note

_REGULAR_SHARE = 0.5  # by definition, samples are regular if at least this share have the commonest spacing
_LONGEST_STRIDE = 10_000  # rows; bounds the memory for counting the spacings


def ordered_log(table: Table, time: str | None, ignore: list[str], ordered: bool) -> Log:
    """Times that are out of order still order a series, unless the user says that the rows do."""
    log = Log.of(table, time, ignore)
    if log.time or ordered:
        return log
    times = [name for name, kind in column_kinds(table).items() if kind == Kind.TIME and name not in ignore]
    return Log.of(table, times[0], ignore) if times else log


def find_clock(log: Log, rows: int, every: str | None) -> Clock | None:
    """Find it from the first `rows`. Return None if the log has no times."""
    if every and (log.times is None or log.times.dtype.kind not in "Mm"):
        raise InputError("{setting.every} needs a column of dates or times. Name it with {setting.time}.")
    if not log.time or log.times is None:
        note(
            "The rows are assumed to be one step apart, oldest first. If a column has the times, name it "
            "with {setting.time}."
        )
        return None
    clock = log.clock(rows, _averaging_period(log, rows, every) if every else None)
    # The date may stand in the column beside the time of day.
    orders = (log.table.formats[name].date_order for name in (log.time, *log.table.names))
    clock = replace(clock, date_order=next(filter(None, orders), ""))
    note("According to “{name}”, one step is {step}.", name=clock.column, step=clock.label)
    if clock.shifts:
        note(
            "Some hours or days are never logged, so they are skipped. A week has {count} steps.",
            count=clock.shifts.seasons[1],
        )
    return clock


def _averaging_period(log: Log, rows: int, every: str) -> float:
    own, seconds = log.clock(rows, None), seconds_in(every)
    if own.unit == "month" or seconds < (own.step if own.unit == "second" else DAY):
        raise InputError(
            "{setting.every} cannot be shorter than the spacing of the rows, which is {step}.", step=own.label
        )
    return seconds


def find_fillings(
    inputs: Inputs, y: Array, target: str, known: Sequence[str], stated: str | None
) -> dict[str, Filling]:
    """A held input is harmless, but an interpolated one leaks part of its next sample."""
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
        if how == "held":
            way = Message("repeats each sample until the next")
        else:
            way = Message("is interpolated between its samples")
        note(
            "“{name}” {way}, so only the samples are used. If every value was measured, give "
            "{setting.filled:none}.",
            name=name,
            way=way,
        )
    return found


def find_stride(series: Series, target: str) -> int:
    """The rows from one value of a sampled target to the next."""
    history = series.history()
    measured = np.isfinite(history.y)
    spacings = np.diff(history.slots[measured])
    if measured.mean() >= SPARSE or not len(spacings):
        return 1
    stride = int(np.bincount(spacings.clip(max=_LONGEST_STRIDE)).argmax())
    if np.mean(spacings == stride) < _REGULAR_SHARE:
        raise InputError(
            "“{name}” is sampled at uneven times, so it has no next step. To estimate it in every row, give "
            "{setting.horizon:0}. To forecast it, keep only the rows that have it. If the values between "
            "the samples were measured too, give {setting.filled:none}.",
            name=target,
        )
    if stride > 1:
        note(
            "“{name}” is sampled every {count} rows, so one step ahead is the next sample. To estimate it "
            "in the rows between, give {setting.horizon:0}.",
            name=target,
            count=stride,
        )
    return stride
