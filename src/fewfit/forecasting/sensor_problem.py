"""A soft sensor, as a problem for the engine. Its networks predict the target itself."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.forecasting.calibration import calibrate_backtest
from fewfit.forecasting.drift import fit_drift
from fewfit.forecasting.problem import SeriesProblem
from fewfit.models.steps.drift import last_measured
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.runtime import Stage
from fewfit.study.calibration import Calibration
from fewfit.study.fit import Fit
from fewfit.study.plan import Features, Kind, Refined

# Shares of a soft sensor's tested rows at which its drift is fitted again. They are a choice: each about
# doubles the errors to learn from, so that few rows go uncorrected. A `Splitter` has only equal periods.
_DRIFT_REFITS = np.array([0.04, 0.1, 0.25, 0.5])


@dataclass(frozen=True, eq=False, kw_only=True)
class SensorProblem(SeriesProblem):
    @property
    def kind(self) -> Kind:
        return "sensor"

    def calibrate(
        self, features: Features, Z: Array, out_of_fold: Array, factors: Array, final: Fit
    ) -> Calibration:
        def fit(rows: Indices | slice, stage: Stage) -> ErrorModel:
            return ErrorModel.fit(Z[rows], features.data.y[rows], out_of_fold[rows], ordered=True)

        return calibrate_backtest(self, fit, features.base, Z, out_of_fold, factors)

    def refined(self, name: str, predicted: Mapping[Stage, Array]) -> Refined:
        return super().refined(
            name, {stage: each.clip(*self.dataset.bounds) for stage, each in predicted.items()}
        )

    def corrected(self, out_of_fold: Array) -> tuple[Array, Array]:
        """The drift is fitted again for each run of rows, from the errors before it."""
        series, rows = self.scored.series, self.scored.origins
        labs, ages = last_measured(series, rows)
        errors = np.full(len(series.y), np.nan)
        errors[rows] = self.dataset.y - out_of_fold
        corrected, tested = out_of_fold.copy(), np.flatnonzero(np.isfinite(out_of_fold))
        for test in filter(len, np.split(tested, (_DRIFT_REFITS * len(tested)).astype(int))):
            start = rows[test[0]]
            drift = fit_drift(series.slots[:start], errors[:start], np.ones(start))
            corrected[test] += drift(ages[test], errors[labs[test]])[0]
        return corrected, series.y[labs]
