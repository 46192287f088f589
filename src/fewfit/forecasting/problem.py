"""What the problems of a series share: lagged rows, and their own estimators in each period."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit.data import Dataset, Encoder, Split
from fewfit.estimators.catalog import Form, Maker
from fewfit.forecasting.hindsight import in_hindsight
from fewfit.forecasting.lagged import Lagged
from fewfit.forecasting.learners import Naive
from fewfit.models.steps.adaptation import Adaptation
from fewfit.runtime import Stage
from fewfit.study.pilot import Pilot
from fewfit.study.plan import FINAL, Features, Problem

_MOST_KEPT_CELLS = 25_000  # of one fit. It bounds the memory: a long horizon has hundreds of fits.


class StepFold(NamedTuple):
    """One step's rows and estimators, in one period of the backtest or in the final fit."""

    train: Lagged
    season: int  # in rows, or 0
    test: Lagged
    learners: Mapping[str, Maker]
    adaptation: Adaptation | None = None
    pretrained: Array | None = None  # the changes that a pretrained member forecasts for the test rows


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesProblem(Problem):
    has_plain_inputs: ClassVar[bool] = False

    scored: Lagged
    folds: Mapping[Stage, StepFold]  # the periods in order, and then the final fit
    _small_samples: dict[Stage, tuple[Dataset, Array]] = field(default_factory=dict)  # which the models share

    def stages(self, is_judged: bool = False) -> dict[Stage, Split]:
        """The periods already test extrapolation, so it needs no fit of its own."""
        return super().stages(is_judged=False)

    @property
    def counted_rows(self) -> Flags:
        return np.ones(len(self.dataset.y), bool)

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

    def pilot(self, form: Form, stage: Stage, data: Dataset, encoder: Encoder) -> Pilot:
        return Pilot.exact(data.y)

    def features(self, holdout: bool = False) -> Features:
        return (self.folds[FINAL].test if holdout else self.scored).features()
