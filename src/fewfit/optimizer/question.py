"""One question to a model: its goals and conditions, and how any setting scores on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags, Indices, evenly
from fewfit.models.model import Model
from fewfit.models.predictor import Predictor
from fewfit.models.tolerances import Tolerances
from fewfit.optimizer.confirmation import Confirmation
from fewfit.optimizer.goal import Goal, Spec
from fewfit.optimizer.runs import Runs
from fewfit.optimizer.space import Space
from fewfit.runtime import checkpoint, note

# Choices. Two settings differ if the inputs that may move do so by this RMS share of their ranges.
_SEPARATION = 0.1
_NEARLY, _MOST_RUNS = 0.95, 300  # a share of the best run's chance, and the runs among which that is sought
_UNEXPLAINED = 0.95  # of the failures' variance, from which the inputs count as telling nothing
_MOST_COUNTED_INPUTS = 9  # so that a large move in one of many inputs is still a different setting
# The solver aims at the first share of the region's radius, and answers are accepted up to the second.
# They are then still in range when they are rounded for use.
_AIMED_RADIUS, _ACCEPTED_RADIUS = 0.98, 0.99


@dataclass(frozen=True, eq=False)
class Question:
    model: Model
    runs: Runs
    space: Space
    goals: Sequence[Goal]
    specs: Sequence[Spec]
    min_chance: float
    extrapolate: bool
    tolerances: Tolerances

    @property
    def separation(self) -> float:
        """The distance from which two settings count as different."""
        movable = np.sum(self.space.high > self.space.low)
        return _SEPARATION * float(np.sqrt(np.clip(movable, 1, _MOST_COUNTED_INPUTS)))

    @cached_property
    def confirmation(self) -> Confirmation:
        return Confirmation(self.model, self.runs, self.goals, self.specs, self.tolerances)

    @cached_property
    def _regions(self) -> list[Predictor]:
        """Responses that were measured in the same rows cover the same region."""
        distinct = {each.observed.rows.tobytes(): each.predictor for each in self.model.responses}
        return [] if self.extrapolate else list(distinct.values())

    def predict(self, X: Array, wanted: Flags | None = None) -> Array:
        """Predict rows × responses, with NaN for those that are not wanted."""
        checkpoint()
        Y = np.full((len(X), len(self.model.responses)), np.nan)
        for at, response in enumerate(self.model.responses):
            if wanted is None or wanted[at]:
                Y[:, at] = response.predictor.point(X)
        return Y

    def losses(self, X: Array, Y: Array | None = None) -> Array:
        """Give each row's loss in each goal, as predicted unless Y is given."""
        Y = self.predict(X, np.any([goal.responses for goal in self.goals], axis=0)) if Y is None else Y
        return np.stack([goal.loss(X, Y) for goal in self.goals], axis=-1)

    def room(self, X: Array) -> Array:
        """Give rows × conditions, each at least 0 for a row that is near enough to the data."""
        found = (each.region.distances(each.encoder.transform(X)) for each in self._regions)
        return 1 - (np.column_stack([np.empty((len(X), 0)), *found]) / _AIMED_RADIUS) ** 2

    def covers(self, X: Array) -> Flags:
        found = [each.region.contains(each.encoder.transform(X), _ACCEPTED_RADIUS) for each in self._regions]
        found += [each.predictor.is_defined(X) for each in self.model.responses]
        return np.all([self.space.allows(X), *found], axis=0)

    def attainable(self) -> "Question":
        """Ask no more of the chance that a run works than the allowed runs offer. Some fail anywhere."""
        X = self.runs.X[self.space.allows(self.runs.X)]
        if not (self.specs and len(X) and all(spec.is_implied for spec in self.specs)):
            return self
        chances = self.confirmation.chance(X[evenly(len(X), _MOST_RUNS)])
        at = [each.response for each in self.specs]
        # If many runs fail and the inputs do not tell which, the differences between chances are luck.
        failed = np.nanmean(self.runs.Y[:, at], axis=0)
        left = np.nanmean(self.runs.errors[:, at] ** 2, axis=0)
        is_luck = ((failed > 1 - self.min_chance) & (left > _UNEXPLAINED * failed * (1 - failed))).all()
        best = float(chances.min() if is_luck else chances.max())
        if (least := np.floor(100 * best * _NEARLY) / 100) >= self.min_chance or least <= 0:
            return self
        note(
            "Runs may fail at any setting, so the answers need only a chance of {chance:.0%} to work.",
            chance=least,
        )
        return replace(self, min_chance=least)

    def shortfalls(self) -> Array:
        """Measure how far each run missed the specs, in standard deviations. A missing result counts as 1."""
        units, total = np.nanstd(self.runs.Y, axis=0) + 1e-300, np.zeros(len(self.runs.Y))
        for spec in self.specs:
            missed = np.maximum(-spec.margin(self.runs.X, self.runs.Y), 0) / units[spec.response]
            total += np.nan_to_num(missed, nan=1.0)
        return total

    def ranked_runs(self) -> Indices:
        """Rank the runs, the best first: by the specs, then by the goal in which they rank worst."""
        worst = np.zeros(len(self.runs.Y))
        if self.goals:
            worst = pd.DataFrame(self.losses(self.runs.X, self.runs.Y)).rank(na_option="bottom").max(axis=1)
        return np.lexsort((worst, self.shortfalls()))
