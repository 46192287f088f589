"""One step ahead as a problem for the engine, with its own rows and estimators in each period."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Dataset
from fewfit.estimators.catalog import FORECASTERS, Maker
from fewfit.estimators.members.blending import blend_weights
from fewfit.forecasting.drift import fit_drift
from fewfit.forecasting.hindsight import in_hindsight
from fewfit.forecasting.lagged import Lagged
from fewfit.forecasting.learners import Naive
from fewfit.forecasting.spread import fit_spread
from fewfit.models.steps.adaptation import Adaptation
from fewfit.models.steps.cycle import Precedents
from fewfit.models.steps.drift import last_measured
from fewfit.models.steps.spread import Spread
from fewfit.runtime import Stage
from fewfit.study.checks import PERSISTENCE, SEASONAL
from fewfit.study.plan import FINAL, Features, Problem, Refined

# Shares of a soft sensor's tested rows at which its drift is fitted again. They are a choice: each about
# doubles the errors to learn from, so that few rows go uncorrected. A `Splitter` has only equal periods.
_DRIFT_REFITS = np.array([0.04, 0.1, 0.25, 0.5])
_MOST_KEPT_CELLS = 25_000  # of one fit. It bounds the memory: a long horizon has hundreds of fits.


class StepFold(NamedTuple):
    """One step's rows and estimators, in one period of the backtest or in the final fit."""

    train: Lagged
    season: int  # in rows, or 0
    test: Lagged
    learners: Mapping[str, Maker]
    adaptation: Adaptation | None
    pretrained: Array | None  # the changes that Chronos-2 forecasts for the test rows


@dataclass(frozen=True, eq=False, kw_only=True)
class StepProblem(Problem):
    scored: Lagged
    folds: Mapping[Stage, StepFold]  # the periods in order, and then the final fit
    season: int  # in rows, or 0
    _small_samples: dict[Stage, tuple[Dataset, Array]] = field(default_factory=dict)  # which the models share

    def maker(self, name: str, stage: Stage) -> Maker:
        return self.folds[stage].learners[name]

    def samples(self, name: str, stage: Stage) -> tuple[Dataset, Array]:
        fold = self.folds[stage]
        if fold.learners[name] is Naive:  # it reads no lags, so none are gathered
            return fold.train.actual(), fold.test.actual().X
        if stage in self._small_samples:
            return self._small_samples[stage]
        data, unseen = in_hindsight(fold.train, fold.season).features().data, fold.test.X
        if data.X.size + unseen.size <= _MOST_KEPT_CELLS:
            self._small_samples[stage] = data, unseen
        return data, unseen

    def features(self, holdout: bool = False) -> Features:
        return (self.folds[FINAL].test if holdout else self.scored).features()

    def refined(self, name: str, predicted: Mapping[Stage, Array]) -> Refined:
        history: dict[str, Any] = {}
        if name in FORECASTERS:
            predicted, history["pretrained_share"] = self._with_pretrained(predicted)
        low, high = self.dataset.bounds
        changes = {}
        for stage, fold in self.folds.items():
            rows, change = fold.test, predicted[stage]
            last = rows.series.y[rows.origins] * bool(self.step)
            if name == SEASONAL:
                cycles_back = -(-rows.ahead // self.season)
                earlier = rows.series.at(rows.origins, rows.ahead - cycles_back * self.season, -1)
                change = np.nan_to_num(earlier - last)
            changes[stage] = np.clip(change, low - last, high - last)
        if self.step and name not in (PERSISTENCE, SEASONAL):
            return Refined(changes, self._factors(changes), history)
        return Refined(changes, {stage: np.ones(len(each)) for stage, each in changes.items()}, history)

    def _factors(self, changes: Mapping[Stage, Array]) -> dict[Stage, Array]:
        """On the intervals of each stage's test rows, from the errors before them."""
        out_of_fold, factors = np.full(len(self.dataset.y), np.nan), {}
        for stage, (_train, test) in self.stages(is_judged=False).items():
            fold, change = self.folds[stage], changes[stage]
            rows = fold.test
            if stage != FINAL:
                out_of_fold[test] = change
            precedents = rows.precedents() if stage == FINAL else self._precedents(stage, test)
            factors[stage] = self.spread(out_of_fold, stage)(rows.series.y[rows.origins] + change, precedents)
            if fold.adaptation and len(change):
                factors[stage] *= fold.adaptation(change, rows.series, rows.origins, self.step)[1]
        return factors

    def spread(self, out_of_fold: Array, stage: Stage) -> Spread:
        """From the errors that are known by this stage."""
        rows = self.stages(is_judged=False)[stage][0]
        rows = rows[np.isfinite(out_of_fold[rows])]
        forecasts = self._last[rows] + out_of_fold[rows]
        return fit_spread(self.dataset.y[rows] - forecasts, forecasts, self._precedents(stage, rows))

    def final_spread(self, errors: Array) -> Spread:
        return self.spread(self.dataset.y - self._last - errors, FINAL) if self.step else Spread()

    def spreads(self, out_of_fold: Array, stage: Stage) -> Array:
        return self.spread(out_of_fold, stage)(self._last + out_of_fold, self._precedents(stage, slice(None)))

    @property
    def _last(self) -> Array:
        return self.scored.series.y[self.scored.origins]

    def _precedents(self, stage: Stage, rows: Indices | slice) -> Precedents | None:
        """In the cycle that this stage chose."""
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
        """The blended changes, and Chronos-2's share in the final fit.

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

    def corrected(self, out_of_fold: Array) -> tuple[Array, Array] | None:
        """The drift is fitted again for each run of rows, from the errors before it."""
        if self.step:
            return None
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
