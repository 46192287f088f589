"""A soft sensor: the target's present value from the inputs' recent past, corrected by the last lab value.

    estimate = predictor(x) + carry[age]·(last lab value − predictor(x at that row))

The age is the number of steps since that value. A row's own value is never used for its estimate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.time.series import Series
from fewfit.models.forecaster import Forecaster
from fewfit.models.predictor import Prediction
from fewfit.models.steps.drift import Drift, last_measured
from fewfit.models.uncertainty.alarm import Alarm
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.models.uncertainty.shape import LEVEL


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SoftSensor(Forecaster):
    """A model from `forecast` with a horizon of 0. Its one step predicts the target itself."""

    is_sensor: ClassVar[bool] = True

    drift: Drift
    dead_times: Array  # of each input, in steps; NaN if it shows no effect

    @property
    def horizon(self) -> int:
        return 0

    @property
    def history(self) -> int:
        return self.least_history + len(self.drift.carry)

    def distributions(
        self, series: Series, origins: Indices, steps: Sequence[int] = (0,)
    ) -> list[tuple[Distribution, Flags]]:
        (step,), (labs, ages) = self.steps, last_measured(series, origins)
        own = step.predictor.distribution(X := step.gather(series, origins))
        distinct, places = np.unique(labs, return_inverse=True)
        at_labs = step.gather(series, distinct)
        errors = series.y[distinct] - step.predictor.point(at_labs)
        errors[np.isnan(at_labs).any(axis=1)] = np.nan
        correction, factor = self.drift(ages, errors[places])
        moved = own.moved(own.prediction + correction, factor).within(own.bounds)
        return [(moved, step.predictor.in_range(X))]

    def forecast(
        self, series: Series, level: float = LEVEL, spelt: bool = False, alarm: Alarm | None = None
    ) -> pd.DataFrame:
        """Estimate each row that has enough rows before it. The last is the present."""
        rows = np.flatnonzero(series.slots + 1 >= min(self.least_history, series.slots[-1] + 1))
        ((found, in_range),) = self.distributions(series, rows)
        frame = pd.DataFrame({"step": 0, **Prediction.of(found, in_range, level)._asdict()}, rows)
        if alarm:
            frame["chance"] = frame["chance_so_far"] = alarm.tails(found).sum(axis=0)
        self._doubt_set_aside(frame, series.set_aside, series.slots[rows], series.slots[rows], alarm)
        if self.clock and series.times is not None:
            self._insert_times(frame, series.times.iloc[rows].tolist(), series, spelt)
        else:
            frame.insert(1, "row", series.rows[rows])
        return frame

    def latest(self, series: Series, spelt: bool) -> pd.DataFrame:
        """Estimate the last row."""
        recent = series.between(max(0, len(series.y) - self.history), len(series.y))
        return super().latest(recent, spelt).tail(1).reset_index(drop=True)
