"""The plan of a forecast, which joins the fitted steps into one Forecaster or SoftSensor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.estimators.catalog import FORECASTERS
from fewfit.forecasting.drift import fit_drift
from fewfit.forecasting.history import History
from fewfit.forecasting.lags import Lags
from fewfit.forecasting.problem import StepProblem
from fewfit.forecasting.sensor_lags import SensorLags
from fewfit.models import Forecaster, Step, Verdict
from fewfit.models.soft_sensor import SoftSensor
from fewfit.models.steps.chronos import Chronos
from fewfit.models.uncertainty.alarm import Alarm, random_walk_correlation
from fewfit.models.uncertainty.copula import FEWEST_ROWS, PATHS, copula_correlation
from fewfit.study.plan import FINAL, Learned, Plan


@dataclass(frozen=True, eq=False, kw_only=True)
class ForecastPlan(Plan):
    problems: Sequence[StepProblem]
    history: History
    lags: Lags | SensorLags  # of the final fits
    chronos: Chronos | None
    alarm: Alarm | None = None

    def make_model(self, name: str, learned: Sequence[Learned], verdicts: Sequence[Verdict]) -> Forecaster:
        history, first = self.history, self.problems[0]
        steps = tuple(
            Step(problem.scored.gather, each.predictor, spread=problem.final_spread(each.errors))
            for problem, each in zip(self.problems, learned, strict=True)
        )
        shared: dict[str, Any] = {
            "name": name,
            "schema": history.schema,
            "known": history.known,
            "clock": history.clock,
            "group": history.group,
            "steps": steps,
            "verdict": verdicts[0],
            "fillings": history.fillings,
            "learned": history.training.fingerprints(),
            "alarm": self.alarm,
        }
        if isinstance(self.lags, SensorLags):
            fitted = learned[0].predictor.predict(first.scored.X)
            slots = history.training.slots[first.scored.origins]
            drift = fit_drift(slots, learned[0].errors, (fitted.upper - fitted.lower) / 2)
            return SoftSensor(**shared, drift=drift, dead_times=self.lags.dead_times)
        chronos = None
        if self.chronos and name in FORECASTERS:
            shares = np.array([each.history["pretrained_share"] for each in learned])
            chronos = replace(self.chronos, shares=shares)
        errors = self.by_origin([each.errors for each in learned])
        correlation: Array = step_correlation(errors).astype(np.float32)  # for a smaller file
        return Forecaster(
            **shared,
            stride=history.stride,
            adaptation=first.folds[FINAL].adaptation,
            correlation=correlation,
            bounds=history.structure.bounds[0],
            chronos=chronos,
            paths=PATHS,
        )

    def by_origin(self, columns: Sequence[Array]) -> Array:
        """Origins × steps, from a value for each row of each step's problem."""
        table = np.full((len(self.history.training.y), len(columns)), np.nan)
        for at, (problem, values) in enumerate(zip(self.problems, columns, strict=True)):
            table[problem.scored.origins, at] = values
        return table


def step_correlation(errors: Array) -> Array:
    """The copula's correlation between the steps, from errors that are origins × steps."""
    errors = errors[np.isfinite(errors).all(axis=1)]
    if len(errors) < FEWEST_ROWS:
        return random_walk_correlation(errors.shape[1])
    return copula_correlation(errors)
