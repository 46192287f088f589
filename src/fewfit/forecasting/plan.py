"""The plans of a forecast and of a soft sensor, which join the fitted steps into one model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.estimators.catalog import FORECASTERS
from fewfit.forecasting.drift import fit_drift
from fewfit.forecasting.history import History
from fewfit.forecasting.lags import Lags
from fewfit.forecasting.problem import SeriesProblem
from fewfit.forecasting.sensor_lags import SensorLags
from fewfit.forecasting.step_problem import StepProblem
from fewfit.models import Forecaster, Step, Verdict
from fewfit.models.soft_sensor import SoftSensor
from fewfit.models.steps.pretrained import Pretrained
from fewfit.models.uncertainty.alarm import Alarm, random_walk_correlation
from fewfit.models.uncertainty.copula import FEWEST_ROWS, PATHS, copula_correlation
from fewfit.study.plan import FINAL, Learned, Plan


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesPlan(Plan):
    problems: Sequence[SeriesProblem]
    history: History
    lags: Lags | SensorLags  # of the final fits
    alarm: Alarm | None = None

    def by_origin(self, columns: Sequence[Array]) -> Array:
        """Lay out a value for each row of each step's problem as origins × steps."""
        table = np.full((len(self.history.training.y), len(columns)), np.nan)
        for at, (problem, values) in enumerate(zip(self.problems, columns, strict=True)):
            table[problem.scored.origins, at] = values
        return table

    def _shared_fields(self, name: str, verdict: Verdict) -> dict[str, Any]:
        return {
            "name": name,
            "schema": self.history.schema,
            "known": self.history.known,
            "clock": self.history.clock,
            "group": self.history.group,
            "verdict": verdict,
            "fillings": self.history.fillings,
            "learned": self.history.training.fingerprints(),
            "alarm": self.alarm,
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class ForecastPlan(SeriesPlan):
    problems: Sequence[StepProblem]
    pretrained: Pretrained | None

    def make_model(self, name: str, learned: Sequence[Learned], verdicts: Sequence[Verdict]) -> Forecaster:
        steps = tuple(
            Step(problem.scored.gather, each.predictor, spread=problem.final_spread(each.errors))
            for problem, each in zip(self.problems, learned, strict=True)
        )
        shares = np.array([each.history["pretrained_share"] for each in learned if name in FORECASTERS])
        errors = self.by_origin([each.errors for each in learned])
        return Forecaster(
            **self._shared_fields(name, verdicts[0]),
            steps=steps,
            stride=self.history.stride,
            adaptation=self.problems[0].folds[FINAL].adaptation,
            correlation=step_correlation(errors).astype(np.float32),  # for a smaller file
            bounds=self.history.structure.bounds[0],
            pretrained=replace(self.pretrained, shares=shares) if self.pretrained and len(shares) else None,
            paths=PATHS,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class SensorPlan(SeriesPlan):
    lags: SensorLags

    def make_model(self, name: str, learned: Sequence[Learned], verdicts: Sequence[Verdict]) -> SoftSensor:
        rows, (own,) = self.problems[0].scored, learned
        fitted = own.predictor.predict(rows.X)
        slots = self.history.training.slots[rows.origins]
        return SoftSensor(
            **self._shared_fields(name, verdicts[0]),
            steps=(Step(rows.gather, own.predictor),),
            drift=fit_drift(slots, own.errors, (fitted.upper - fitted.lower) / 2),
            dead_times=self.lags.dead_times,
        )


def step_correlation(errors: Array) -> Array:
    """The copula's correlation between the steps, from errors that are origins × steps."""
    errors = errors[np.isfinite(errors).all(axis=1)]
    if len(errors) < FEWEST_ROWS:
        return random_walk_correlation(errors.shape[1])
    return copula_correlation(errors)
