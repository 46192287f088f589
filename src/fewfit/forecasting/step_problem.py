"""One step of a forecast, as a problem for the engine. Its networks predict the target's change."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Dataset, Encoder
from fewfit.estimators.catalog import FORECASTERS, PERSISTENCE, SEASONAL
from fewfit.estimators.members.blending import blend_weights
from fewfit.forecasting.calibration import calibrate_backtest, weighted_shape
from fewfit.forecasting.problem import SeriesProblem
from fewfit.forecasting.spread import fit_spread
from fewfit.models import Region
from fewfit.models.steps.cycle import Precedents
from fewfit.models.steps.spread import Spread
from fewfit.models.uncertainty.error_model import ErrorModel
from fewfit.runtime import Stage
from fewfit.study.calibration import Calibration
from fewfit.study.covered import covered_region
from fewfit.study.fit import Fit
from fewfit.study.plan import FINAL, Features, Kind, Refined


@dataclass(frozen=True, eq=False, kw_only=True)
class StepProblem(SeriesProblem):
    @property
    def kind(self) -> Kind:
        return "forecast"

    @property
    def step(self) -> int:
        return self.scored.ahead // self.scored.history.stride

    @property
    def season(self) -> int:
        """The final fit's cycle in rows, or 0."""
        return self.folds[FINAL].season

    def region(self, data: Dataset, encoder: Encoder) -> Region:
        return covered_region(data, encoder, lean=True)

    def calibrate(
        self, features: Features, Z: Array, out_of_fold: Array, factors: Array, final: Fit
    ) -> Calibration:
        """The scores allow for each row's spread, but not for the widening after large errors.

        Large errors one step ahead may not last, and would then make the scores of later steps too small.
        """
        errors, forecasts = features.data.y - out_of_fold, self._last + out_of_fold

        def fit(rows: Indices | slice, stage: Stage) -> ErrorModel:
            spreads = self._spread(out_of_fold, stage)(forecasts, self._precedents(stage, slice(None)))
            return ErrorModel(weighted_shape(errors[rows], spreads[rows]))

        return calibrate_backtest(self, fit, features.base, Z, out_of_fold, factors)

    def refined(self, name: str, predicted: Mapping[Stage, Array]) -> Refined:
        history: dict[str, Any] = {}
        if name in FORECASTERS:
            predicted, history["pretrained_share"] = self._with_pretrained(predicted)
        low, high = self.dataset.bounds
        changes = {}
        for stage, fold in self.folds.items():
            rows, change = fold.test, predicted[stage]
            last = rows.series.y[rows.origins]
            if name == SEASONAL:
                cycles_back = -(-rows.ahead // self.season)
                earlier = rows.series.at(rows.origins, rows.ahead - cycles_back * self.season, -1)
                change = np.nan_to_num(earlier - last)
            changes[stage] = np.clip(change, low - last, high - last)
        if name not in (PERSISTENCE, SEASONAL):
            return Refined(changes, self._factors(changes), history)
        return Refined(changes, {stage: np.ones(len(each)) for stage, each in changes.items()}, history)

    def _factors(self, changes: Mapping[Stage, Array]) -> dict[Stage, Array]:
        """Scale the intervals of each stage's test rows by the errors before them."""
        out_of_fold, factors = np.full(len(self.dataset.y), np.nan), {}
        for stage, (_train, test) in self.stages().items():
            fold, change = self.folds[stage], changes[stage]
            rows = fold.test
            if stage != FINAL:
                out_of_fold[test] = change
            precedents = rows.precedents() if stage == FINAL else self._precedents(stage, test)
            factors[stage] = self._spread(out_of_fold, stage)(
                rows.series.y[rows.origins] + change, precedents
            )
            if fold.adaptation and len(change):
                factors[stage] *= fold.adaptation(change, rows.series, rows.origins, self.step)[1]
        return factors

    def _spread(self, out_of_fold: Array, stage: Stage) -> Spread:
        """Fit it to the errors that are known by this stage."""
        rows = self.stages()[stage][0]
        rows = rows[np.isfinite(out_of_fold[rows])]
        forecasts = self._last[rows] + out_of_fold[rows]
        return fit_spread(self.dataset.y[rows] - forecasts, forecasts, self._precedents(stage, rows))

    def final_spread(self, errors: Array) -> Spread:
        return self._spread(self.dataset.y - self._last - errors, FINAL)

    @property
    def _last(self) -> Array:
        return self.scored.series.y[self.scored.origins]

    def _precedents(self, stage: Stage, rows: Indices | slice) -> Precedents | None:
        """Look them up in the cycle that this stage chose."""
        found = self._precedents_by_season.get(self.folds[stage].season)
        return found.take(rows) if found else None

    @cached_property
    def _precedents_by_season(self) -> dict[int, Precedents]:
        """Most stages share one. The rows before the first test are never read, and have NaN."""
        is_tested = np.arange(len(self.dataset.y)) >= self.splits[0][1][0]
        gathers = {fold.season: fold.test.gather for fold in self.folds.values() if fold.season}
        found = {season: np.full((2, 2, len(is_tested)), np.nan) for season in gathers}
        for season, gather in gathers.items():
            found[season][..., is_tested] = replace(self.scored.take(is_tested), gather=gather).precedents()
        return {season: Precedents(*each) for season, each in found.items()}

    def _with_pretrained(self, own: Mapping[Stage, Array]) -> tuple[dict[Stage, Array], float]:
        """Give the blended changes, and the pretrained member's share in the final fit.

        A period's share comes from the errors whose targets lie before it. The first has equal shares.
        """
        blended, errors, targets = {}, np.empty((0, 2)), np.empty(0)
        for stage, fold in self.folds.items():
            known = errors[targets <= fold.train.targets[-1]]
            share = float(blend_weights(known)[1]) if len(known) else 0.5
            both, rows = np.c_[own[stage], fold.pretrained], fold.test
            blended[stage] = both @ [1 - share, share]
            actual = rows.series.y[rows.targets] - rows.series.y[rows.origins]
            errors, targets = np.r_[errors, both - actual[:, None]], np.r_[targets, rows.targets]
        return blended, share
