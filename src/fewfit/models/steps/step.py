"""One step of a forecast: a gather from recent history into a Predictor.

With v(offset, column) the series' value `offset` steps after its last measured row:

    x[i] = v(offsets[i], columns[i]) − (v(0, columns[i]) if relative[i] else 0)
    prediction = v(0, target) + predictor(x)

The last inputs may instead be the seasonal profile, as cycle.py describes it.

In a file of 0.2.0, the predictor has only a `share`. The rest goes to `others`, a linear forecaster with
longer lags, wherever the history holds them.
"""

from dataclasses import dataclass, field

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data import Column, Schema, Series
from fewfit.models.predictor import Predictor
from fewfit.models.steps.cycle import Cycle
from fewfit.models.steps.spread import Spread


@dataclass(frozen=True, eq=False)
class Gather:
    """Where each input of a step's model comes from."""

    offsets: Indices  # 0 is the last measured row and −1 the one before; over 0 only for known inputs
    columns: Indices  # of `Forecaster.schema.columns`
    relative: Flags  # taken as a difference from the same column at offset 0
    cycle: Cycle | None = None
    in_cycle: int = 0  # how many of the inputs, at the end, are its profile

    @property
    def plain(self) -> slice:
        """The inputs that are single values of the series."""
        return slice(len(self.offsets) - self.in_cycle)

    def __call__(self, series: Series, origins: Indices) -> Array:
        """Gather origins × inputs, with NaN for a value that lies in a gap."""
        offsets, columns = self.offsets[self.plain], self.columns[self.plain]
        latest = np.where(self.relative[self.plain], series.values[origins[:, None], columns], 0)
        X = series.at(origins[:, None], offsets, columns) - latest
        if not self.cycle:
            return X
        seasonal = slice(self.plain.stop, None)
        return np.c_[X, self.cycle.profile(series, origins, self.offsets[seasonal], self.columns[seasonal])]

    @property
    def needed(self) -> Indices:
        """The offsets that the history must have. Of earlier cycles, the latest is enough."""
        earlier = self.offsets[self.plain.stop :] + self.cycle.starts[0] if self.cycle else self.offsets[:0]
        return np.r_[self.offsets[self.plain], earlier]

    @property
    def reach(self) -> int:
        """The rows that it needs, up to and with the origin."""
        return 1 - int(self.needed.min(initial=0))

    @property
    def furthest(self) -> int:
        """The rows that it reads if they are there."""
        if not self.cycle:
            return self.reach
        return 1 - int(min(self.offsets.min(), self.cycle.recent.min()) + self.cycle.starts.min())

    def inputs(self, schema: Schema) -> tuple[Column, ...]:
        """flow[t-2] is a value, Δflow[t-2] its difference from the latest, and ~flow[t+1] a profile."""
        columns = []
        for at, (offset, index, relative) in enumerate(
            zip(self.offsets, self.columns, self.relative, strict=True)
        ):
            source, when = schema.columns[index], f"t{offset:+d}" if offset else "t"
            sign = "~" if at >= self.plain.stop else "Δ" if relative else ""
            columns.append(Column(f"{sign}{source.name}[{when}]", source.categories))
        return tuple(columns)

    def is_whole(self, series: Series, origins: Indices) -> Flags:
        """For a cycle there need only be enough history, since its means pass over a gap."""
        return self.has_lags(series, origins) & (series.slots[origins] - series.slots[0] + 1 >= self.reach)

    def has_lags(self, series: Series, origins: Indices) -> Flags:
        """Whether no single value lies in a gap. An input without a reading yet is left to the encoder."""
        rows = series.find(origins[:, None], self.offsets[self.plain])
        own = self.columns[self.plain] == series.values.shape[1] - 1
        return np.asarray(((rows >= 0) & ~(own & np.isnan(series.y[rows]))).all(axis=1))


@dataclass(frozen=True, eq=False)
class Filter:
    """(clip(x, low, high) − centre)·weights + bias, or NaN where a value is missing."""

    gather: Gather
    weights: Array
    bias: float
    low: Array
    high: Array
    centre: Array

    def __call__(self, series: Series, origins: Indices) -> Array:
        x = self.gather(series, origins).clip(self.low, self.high)
        return ((x - self.centre) * self.weights).sum(axis=1) + self.bias


@dataclass(frozen=True, eq=False)
class Step:
    gather: Gather
    predictor: Predictor  # of the target's change from its last value or, in a soft sensor, of the target
    others: Filter | None = None
    share: float = 1.0
    spread: Spread = field(default_factory=Spread)
