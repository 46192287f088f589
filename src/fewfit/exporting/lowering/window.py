"""A forecasting model as a program over a window of history. This mirrors models/forecaster.py."""

from functools import reduce
from operator import and_

import numpy as np

from fewfit._utils.arrays import Indices
from fewfit.data import Column
from fewfit.exporting.lowering.missing_codes import blank_missing_codes
from fewfit.exporting.lowering.model import joined_figures
from fewfit.exporting.lowering.steps import WindowLayout
from fewfit.exporting.program import Function, Program, isnan, join, where
from fewfit.models import Forecaster
from fewfit.models.soft_sensor import SoftSensor


def window_rows(forecaster: Forecaster) -> int:
    """The history, then the rows up to the last step if some inputs are known ahead."""
    return forecaster.history + (forecaster.horizon * forecaster.stride if forecaster.known else 0)


def window_columns(forecaster: Forecaster) -> tuple[Column, ...]:
    return forecaster.schema.columns + (Column("hour of the week"),) * forecaster.reads_calendar


def lower_forecaster(forecaster: Forecaster, level: float) -> Program:
    program, origin = Program(), forecaster.history - 1
    rows, columns = window_rows(forecaster), len(window_columns(forecaster))
    cells = np.arange(rows * columns).reshape(rows, columns)  # where each lies in the flattened window
    f = program.function("forecast_window", "Each step's prediction, its interval and its in-range flag.")
    given, own = f.parameter("given", cells.size), cells[:, : len(forecaster.schema.columns)]
    window = f.let("window", blank_missing_codes(program, window_columns(forecaster) * rows)(given))
    usable = [f.let("trusted", _without_codes(program, forecaster, own, cells.size)(given, window))]
    if forecaster.horizon:
        usable.append(f.let("usable", _usable(program, forecaster, own, cells.size)(window)))
    if origin and (inputs := len(forecaster.schema.inputs)):
        window = f.let("filled", _carry_forward(program, cells, origin, inputs)(window))
    layout = WindowLayout(
        program, own, origin, cells[origin, -1] if forecaster.reads_calendar else None, cells.size
    )
    if isinstance(forecaster, SoftSensor):
        steps = [f.let("present", layout.sensor(forecaster, level)(window))]
    else:
        recent = (
            [f.let("recent", layout.adaptation(forecaster.adaptation)(window))]
            if forecaster.adaptation
            else []
        )
        ahead = range(1, forecaster.horizon + 1)
        steps = [
            f.let(f"ahead{step}", layout.step(forecaster, step, level)(window, *recent)) for step in ahead
        ]
    in_range = join([reduce(and_, usable, step.item(3).equals(1)) for step in steps])
    f.returns(*joined_figures(f, steps), f.let("in_range", in_range))
    return program


def _without_codes(program: Program, forecaster: Forecaster, cells: Indices, size: int) -> Function:
    f = program.function(
        "without_codes", "False after a recent missing-value code, which may be a sensor at its limit."
    )
    given, window = f.parameter("given", size), f.parameter("window", size)
    end, count = forecaster.history, forecaster.least_history if forecaster.horizon else 1
    recent = np.append(cells[end - count : end], cells[end:, -1])
    before = f.let("before", f.take(given, "recent", recent))
    after = f.let("after", f.take(window, "recent", recent))
    return f.returns(f.let("trusted", (isnan(before) | ~isnan(after)).reduce("all")))


def _usable(program: Program, forecaster: Forecaster, cells: Indices, size: int) -> Function:
    f = program.function(
        "well_formed", "Whether the target ends with the history, and the known inputs continue after it."
    )
    window, future = f.parameter("window", size), cells[forecaster.history :]
    known = future[:, :-1][:, np.isin(forecaster.schema.names, forecaster.known)]
    needed = f.let("needed", f.take(window, "needed", np.append(cells[forecaster.history - 1, -1], known)))
    usable = (~isnan(needed)).reduce("all")
    if len(future):
        usable &= isnan(f.let("unmeasured", f.take(window, "unmeasured", future[:, -1]))).reduce("all")
    return f.returns(f.let("usable", usable))


def _carry_forward(program: Program, cells: Indices, origin: int, inputs: int) -> Function:
    f = program.function(
        "carry_forward", "Fills a blank input with its last reading, by looking 1, 2, 4... rows back."
    )
    window = f.parameter("window", cells.size)
    for back in (2**power for power in range(origin.bit_length())):
        earlier = cells.copy()
        earlier[back : origin + 1, :inputs] = cells[: origin + 1 - back, :inputs]
        reading = f.take(window, f"back{back}", earlier.ravel())
        window = f.let(f"filled{back}", where(isnan(window), reading, window))
    return f.returns(window)
