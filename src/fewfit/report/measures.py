"""The names and formats of the scores of a number and of a chance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import fixed, number
from fewfit.data import Column
from fewfit.messages import _
from fewfit.report.drawing import inches
from fewfit.study.results import Study
from fewfit.study.scoring import AnyScores


@dataclass(frozen=True)
class Measure:
    """The score that ranks the models of one response, and those beside it."""

    titles: dict[str, str]  # by the field of the scores, that score first
    name: str  # within a sentence
    axis: str
    power: int  # to which the study's root mean squares are raised
    target: Column

    @classmethod
    def of(cls, study: Study, percent: str = "") -> "Measure":
        target = study.evaluation.scaled_name
        if study.dataset.is_event:
            titles = {"deviance": _("Deviance"), "brier": _("Brier score"), "auc": "AUC", "r2": "D²"}
            return cls(
                titles,
                _("deviance"),
                _("Deviance of {target}", target=study.dataset.schema.label),
                2,
                study.dataset.schema.targets[0],
            )
        titles = {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "mape": "MAPE" + percent}
        return cls(titles, "RMSE", _("RMSE of {target}", target=target), 1, study.dataset.schema.targets[0])

    @property
    def key(self) -> str:
        return next(iter(self.titles))

    @property
    def title(self) -> str:
        return self.titles[self.key]

    def values(self, rmses: ArrayLike) -> Array:
        """Convert anything that the study calls an RMSE, which for a chance is the root of the deviance."""
        return np.asarray(rmses, float) ** self.power

    def sd(self, rmses: Array) -> float:
        return self.target.shown(float(self.values(rmses).std(ddof=1))) if len(rmses) > 1 else np.nan

    def unit(self, key: str) -> Column:
        """Give the column in whose units a score is. Most scores have none."""
        return self.target if key.removeprefix("holdout_") in ("rmse", "mae") else Column(key)

    def score(self, scores: AnyScores, key: str) -> float:
        return self.unit(key).shown(getattr(scores, key))

    def cells(self, scores: AnyScores) -> dict[str, str]:
        return {title: _cell(key, self.score(scores, key)) for key, title in self.titles.items()}


def _cell(key: str, value: float) -> str:
    if key == "mape":
        return fixed(value / 100, ".1%")
    return fixed(value, ".4f") if key in ("r2", "brier", "auc") else number(value)


def predicted_name(target: Column, room: float = np.inf) -> str:
    """Name what is predicted, for an axis of so many inches."""
    if not target.event:
        return target.name
    named = _("Chance that {outcome}", outcome=target.outcome)
    return named if inches(named) < room else _("Chance")
