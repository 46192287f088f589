"""The profiler's curves: how each response follows each input, around one setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.ticker import MaxNLocator

from fewfit._utils.arrays import Array
from fewfit._utils.threads import serial_math
from fewfit.app.state.mixtures import Blend
from fewfit.models import Model, Prediction

_POINTS = 41  # of a curve
_DECADES = 300  # a response that spans a greater ratio is drawn on a log scale


@dataclass(frozen=True)
class Axis:
    """Turns values into places from 0 to 1, and back."""

    low: float
    high: float
    is_logged: bool = False

    def place(self, values: Array | float) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high, found = map(np.log if self.is_logged else np.asarray, (self.low, self.high, values))
            return (found - low) / (high - low) if high > low else 0 * found + 0.5

    def spread(self, count: int) -> Array:
        return (np.geomspace if self.is_logged else np.linspace)(self.low, self.high, count)

    def ticks(self) -> Array:
        """Find a few round values within it."""
        if self.is_logged:
            found = np.power(10, MaxNLocator(3, integer=True).tick_values(*np.log10([self.low, self.high])))
        else:
            found = np.array(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(self.low, self.high))
        return found[(self.low <= found) & (found <= self.high)]


def response_axis(model: Model, index: int, shown: Sequence[Prediction], specs: Sequence[float]) -> Axis:
    """Span the measured values too, so that the axis holds still while a slider moves."""
    if model.schema.targets[index].event:
        return Axis(0, 1)
    ends = [end for each in shown for end in (each.lower, each.prediction, each.upper)]
    values = np.concatenate([model.responses[index].observed.y, specs, *ends])
    low, high = (float(end(values[np.isfinite(values)])) for end in (np.min, np.max))
    return Axis(low, high, 0 < _DECADES * low < high)


def input_axis(model: Model, index: int, value: float = np.nan) -> Axis:
    """Span the input's values in the data, and this one."""
    if categories := model.schema.inputs[index].categories:
        return Axis(0, len(categories) - 1)
    ranges = model.responses[0].predictor.ranges
    low, high = float(np.fmin(ranges.low[index], value)), float(np.fmax(ranges.high[index], value))
    return Axis(low, high, index in model.structure.log_scales and low > 0)


def stops(model: Model, index: int, axis: Axis, count: int) -> Array:
    """List about so many values that the input can take along its axis."""
    if (column := model.schema.inputs[index]).categories:
        return np.arange(len(column.categories), dtype=float)
    return np.unique(axis.spread(count).round() if column.whole else axis.spread(count))


@dataclass(frozen=True)
class Profile:
    setting: Array
    sweeps: list[Array]  # the values of each input that is drawn
    now: list[Prediction]  # by response
    curves: list[list[Prediction]]  # by response and input

    @classmethod
    def around(cls, model: Model, setting: Array, axes: dict[int, Axis], locked: Sequence[int]) -> "Profile":
        """Along a part of a mixture, the other parts make way as they do for its slider."""
        blocks = []
        for at, axis in axes.items():
            X = np.tile(setting, (len(values := np.union1d(stops(model, at, axis, _POINTS), setting[at])), 1))
            X[:, at] = values
            blend = Blend.of(model, [*locked, at]) if Blend.has(model, at) else None
            blocks.append(np.array([blend.moved(row, at) for row in X]) if blend else X)
        X, ends = np.vstack([setting, *blocks]), np.cumsum([0, 1, *map(len, blocks)])
        with serial_math():
            found = [each.predictor.predict(X) for each in model.responses]
        parts = [[_part(each, slice(*pair)) for pair in pairwise(ends)] for each in found]
        sweeps = [block[:, at] for at, block in zip(axes, blocks, strict=True)]
        return cls(setting, sweeps, [each[0] for each in parts], [each[1:] for each in parts])


def _part(found: Prediction, rows: slice) -> Prediction:
    return Prediction._make(values[rows] for values in found)
