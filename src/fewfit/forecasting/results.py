"""The study of a forecast."""

from dataclasses import dataclass

import pandas as pd

from fewfit.estimators.catalog import LINEAR, PERSISTENCE, SEASONAL
from fewfit.forecasting.alarms import AlarmBacktest, backtest_alarm
from fewfit.forecasting.plan import SeriesPlan
from fewfit.models import Forecaster
from fewfit.models.uncertainty.alarm import Alarm
from fewfit.runtime import collecting_notes
from fewfit.study.evaluation import Evaluation
from fewfit.study.results import Study


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Study):
    """The result of `forecast`: a Study of every step ahead, and the forecast itself.

    Attributes
    ----------
    forecast : DataFrame
        One row for each step after the data, as `model.predict` gives it. A soft sensor has the last row.
    alarm, alarms : Alarm and AlarmBacktest, or None
        The limit that was given, and how its alarm would have done.
    """

    plan: SeriesPlan
    forecast: pd.DataFrame
    alarm: Alarm | None
    alarms: AlarmBacktest | None

    @classmethod
    def of(cls, study: Study) -> "Forecast":
        plan = study.plan
        assert isinstance(plan, SeriesPlan)
        with collecting_notes() as notes:
            forecast = study.models[study.saved.name].latest(plan.history.series, spelt=False)
        study.findings.remarks.extend(notes)
        alarm, saved = plan.alarm, [step.saved for step in study.findings.steps]
        alarms = backtest_alarm(alarm, plan, saved) if alarm else None
        return cls(plan, study.responses, study.models, study.failures, forecast, alarm, alarms)

    @property
    def model(self) -> Forecaster:  # type: ignore[override]
        return self.models[self.saved.name]

    @property
    def spelt_forecast(self) -> pd.DataFrame:
        """The forecast for people and files, with times as the user's table spells them."""
        with collecting_notes():
            return self.model.latest(self.plan.history.series, spelt=True)

    @property
    def steps(self) -> pd.DataFrame:
        """The backtest's error at each step, beside the baselines' errors, and its intervals' coverage."""
        return pd.DataFrame(map(step_figures, self.findings.steps))

    @property
    def predictions(self) -> pd.DataFrame:
        """Every forecast of the backtest. `row` and `time` are those of the value that was forecast."""
        return self._stacked("predictions").dropna(subset="fold").reset_index(drop=True)

    @property
    def holdout_predictions(self) -> pd.DataFrame | None:
        return self._stacked("holdout_predictions") if self.holdout else None

    def _stacked(self, table: str) -> pd.DataFrame:
        frames = {step.problem.step: getattr(step, table) for step in self.findings.steps}
        return pd.concat(frames, names=["step"]).reset_index("step").reset_index(drop=True)


def step_figures(step: Evaluation) -> dict[str, float]:
    corrected = step.saved.corrected
    figures = {
        "step": step.problem.step,
        "rmse": step.saved.scores.rmse,
        "linear_rmse": step.results[LINEAR].scores.rmse,
        "persistence_rmse": (corrected[1] if corrected else step.results[PERSISTENCE].scores).rmse,
        "coverage": step.saved.coverage,
    }
    if SEASONAL in step.results:
        figures["seasonal_rmse"] = step.results[SEASONAL].scores.rmse
    if corrected:
        figures["with_lab_rmse"] = corrected[0].rmse
    if scores := step.saved.holdout_scores:
        figures |= {"holdout_rmse": scores.rmse, "holdout_coverage": step.saved.holdout_coverage}
    return figures
