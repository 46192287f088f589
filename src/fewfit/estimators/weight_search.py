"""The two lower levels of Bayes-ISSA-BP: search for starting weights, and score each set by training."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from hashlib import blake2b
from typing import Protocol

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.estimators.layout import Layout
from fewfit.estimators.trainer import Scaled, Schedule, Trainer, check_divergence
from fewfit.kernels.steps import Stop
from fewfit.runtime import checkpoint

# Tuned: benchmarks/corpus.py --constants varies this.
_SAME_COSINE = 0.9  # the cosine above which two sets of starting weights count as one


class PopulationSearch(Protocol):
    def ask(self) -> Array: ...

    def tell(self, fitness: Array) -> None: ...


@dataclass(frozen=True)
class Trial:
    """One finished search."""

    layout: Layout
    schedule: Schedule
    curve: list[float]  # the best validation RMSE at the start and after each iteration
    outside: int = 0  # points that a user's search put outside the box

    @classmethod
    def of(
        cls, layout: Layout, schedule: Schedule, scores: list[float], population: int, outside: int = 0
    ) -> "Trial":
        best = np.fmin.accumulate(scores).tolist()
        return cls(layout, schedule, [*best[population - 1 : -1 : population], best[-1]], outside)


@dataclass
class WeightSearch:
    """Runs searches on one inner split, counts their work, and remembers the best distinct starts."""

    train: Scaled
    validation: Scaled
    target_scale: float  # the size of one unit of the scaled target, in the user's units
    threads: int
    keep: int
    trainings: int = field(default=0, init=False)
    epochs: int = field(default=0, init=False)
    gains: list[tuple[int, float]] = field(default_factory=list, init=False)  # trainings, and the new best
    _best: dict[Layout, tuple[Array, Array]] = field(default_factory=dict, init=False)

    def run(
        self, layout: Layout, schedule: Schedule, search: PopulationSearch, population: int, trainings: int
    ) -> Trial:
        """The search stops after exactly so many trainings, also in the middle of an iteration."""
        score = self.scorer(layout, schedule)
        scores: list[float] = []
        while True:
            found = score(search.ask()[: trainings - len(scores)])
            scores += found.tolist()
            if len(scores) == trainings:
                return Trial.of(layout, schedule, scores, population)
            search.tell(found)

    def scorer(self, layout: Layout, schedule: Schedule) -> Callable[[Array], Array]:
        """Return one search's function from a population of starts to their scores."""
        trainer = Trainer(layout, schedule, self.train, self.validation, self.threads)
        return partial(self._score, trainer, known={})

    def best_starts(self, layout: Layout) -> Array:
        return self._best[layout][0]

    def _score(self, trainer: Trainer, starts: Array, known: dict[bytes, float]) -> Array:
        """Sparrows often land on the same corner of the box. A start that is met again keeps its score."""
        keys = [blake2b(start.tobytes()).digest() for start in starts]
        if new := {key: at for at, key in enumerate(keys) if key not in known}:
            known.update(zip(new, self._train(trainer, starts[list(new.values())]), strict=True))
        scores = np.array([known[key] for key in keys])
        for score in scores.tolist():
            self.trainings += 1
            if not self.gains or score < self.gains[-1][1]:
                self.gains.append((self.trainings, score))
        self._remember(trainer.layout, starts, scores)
        checkpoint(self.gains[-1][1])
        return scores

    def _train(self, trainer: Trainer, starts: Array) -> Array:
        population = trainer.train(starts)
        # While the learning rate is being tuned, a diverged start is merely a poor one.
        if not self.trainings and (population.runs["stop"] == Stop.DIVERGED).all():
            check_divergence(population, trainer.schedule)
        self.epochs += int(population.runs["epoch"].sum())
        return self.target_scale * np.sqrt(population.runs["best_loss"])

    def _remember(self, layout: Layout, starts: Array, scores: Array) -> None:
        if layout in self._best:
            kept, kept_scores = self._best[layout]
            if len(kept) == self.keep and scores.min() >= kept_scores[-1]:
                return
            starts, scores = np.vstack([kept, starts]), np.append(kept_scores, scores)
        directions = starts / (np.linalg.norm(starts, axis=1, keepdims=True) + 1e-300)
        alike = (np.abs(directions @ directions.T) > _SAME_COSINE).tolist()
        chosen: list[int] = []
        for at in np.argsort(scores, kind="stable").tolist():
            if len(chosen) < self.keep and not any(map(alike[at].__getitem__, chosen)):
                chosen.append(at)
        self._best[layout] = starts[chosen], scores[chosen]
