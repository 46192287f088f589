"""A series as a table of lags."""

from dataclasses import dataclass, replace

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.dataset import Dataset
from fewfit.data.structure import UNBOUNDED
from fewfit.data.time.series import Series
from fewfit.forecasting.history import History
from fewfit.forecasting.lags import Lags
from fewfit.forecasting.sensor_lags import SensorLags
from fewfit.models.steps.cycle import Precedents
from fewfit.models.steps.step import Gather
from fewfit.study.plan import Features


@dataclass(frozen=True, eq=False)
class Lagged:
    """A series as a table for one step. Its lags are gathered when asked for: a long horizon has many."""

    history: History
    series: Series
    gather: Gather
    ahead: int  # in rows; 0 for a soft sensor
    origins: Indices  # those that have all their lags and their target

    @classmethod
    def of(cls, history: History, series: Series, lags: Lags | SensorLags, ahead: int) -> "Lagged":
        gather = lags.gather(history.schema, history.known, ahead)
        origins = np.arange(series.origin + 1)
        measured = np.isfinite(series.at(origins, ahead, -1) - series.y[origins])
        return cls(history, series, gather, ahead, origins[gather.is_whole(series, origins) & measured])

    @property
    def targets(self) -> Indices:
        return self.series.find(self.origins, self.ahead)

    @property
    def X(self) -> Array:
        return self.gather(self.series, self.origins)

    def precedents(self) -> Precedents | None:
        cycle = self.gather.cycle
        return cycle.precedents(self.series, self.origins, self.ahead) if cycle else None

    def take(self, kept: Flags) -> "Lagged":
        return replace(self, origins=self.origins[kept])

    def actual(self) -> Dataset:
        """A row for each value that is forecast. Its inputs are every column's values at the origin."""
        data = self.history.dataset(self.series).take(self.targets)
        schema = replace(data.schema, inputs=data.schema.columns)
        return replace(data, schema=schema, X=self.series.values[self.origins]) if self.ahead else data

    def features(self) -> Features:
        """The networks predict the target's change from its last value or, in a soft sensor, the target."""
        data, last = self.actual(), self.series.y[self.origins] * bool(self.ahead)
        schema = replace(data.schema, inputs=self.gather.inputs(self.history.schema))
        structure = data.structure
        if self.ahead:  # a change has no bounds
            structure = replace(structure, bounds=(UNBOUNDED,))
        data = replace(data, schema=schema, X=self.X, Y=data.Y - last[:, None], structure=structure)
        return Features(data, last, self.gather.columns, ~self.gather.relative)
