"""Finds good settings: a broad sample, SLSQP from its best distinct rows, then trials around the results.

Every setting tried on the way is kept, so the runners-up and the next experiments are chosen from them too.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.optimize import minimize

from fewfit._utils.arrays import Array, Indices
from fewfit.messages import InputError
from fewfit.optimizer.question import Question

Measure = Callable[[Array], Array]  # one figure for each row

# These trade time for precision. Any answer is scored on the model itself, whatever they are.
STARTS = 6
_ITERATIONS = 25
_MAX_POLISHED = 24  # inputs that one run of SLSQP moves
_BATCH_CELLS, _BATCH_ROWS = 8000, (80, 400)  # of one part of a sample; the fewest and the most rows
_RADII = (0.3, 0.15, 0.05)  # of the rounds of trials, in shares of the inputs' ranges
_CHANGED_INPUTS = 2  # in one trial, on average; at most half of all

# Numerical tolerances.
_STEP = 1e-5  # of a finite difference
_INSIDE_MARGIN = 1e-4  # by which the solver aims inside a condition
_TOLERANCE, _SPEC_TOLERANCE = 1e-10, 1e-5  # of the loss. A chance is interpolated, so it is less smooth.
_BACKTRACKING = (1, 0.999, 0.99, 0.9, 0.7, 0.4)  # shares of the way from a start to the solver's answer


class SettingSearch:
    """`X` holds the settings found that meet every condition, the lowest of `losses` first."""

    def __init__(self, question: Question, loss: Measure, margin: Measure | None = None) -> None:
        """`loss` should be smooth and of order 1, as the solver needs. `margin` must not fall below 0."""
        self.question, self.space, self._losses, self._margin = question, question.space, loss, margin
        self.rng = np.random.default_rng(0)
        self.X, self.losses = np.empty((0, len(self.space.low))), np.empty(0)
        self.batch = int(np.clip(_BATCH_CELLS // len(self.space.low), *_BATCH_ROWS))
        if question.tolerances and question.specs:  # each setting then takes many predictions
            self.batch = _BATCH_ROWS[0]

    def run(self, starts: int, known: Array | None = None) -> Self:
        """SLSQP runs from so many `starts`. `known` are settings that an earlier search found."""
        sample = self.space.repair(self._sample())
        if not len(sample):
            exact = [self.space.nearest(x) for x in self._sample()[: 2 * STARTS]]
            sample = np.array([x for x in exact if x is not None]).reshape(-1, len(self.space.low))
        self.add(sample if known is None else np.r_[known, sample])
        best = self.X[self.apart(STARTS, 2 * self.question.separation)]
        # With an input fixed, a thin region may hold no sampled row. The nearest misses lead into it.
        misses = np.argsort(-self.question.room(sample).min(axis=1, initial=1), kind="stable")
        for start in [*best[:starts], *sample[misses[: STARTS - len(best)]]]:
            self._polish(start)
        self.refine(STARTS, starts // 3)
        if not len(self.X):
            raise InputError(
                "These conditions are impossible within the data: no setting that meets them is in range. "
                "Loosen one, or use {setting.extrapolate} to go beyond the data."
            )
        return self

    def refine(self, centres: int, polished: int) -> None:
        """Try settings around so many of the best, and then run SLSQP from so many."""
        if not len(self.X):
            return
        separation, count = self.question.separation, centres * self.batch // STARTS
        for radius in _RADII:
            trials = self._around(self.X[self.apart(centres, separation)], radius, count)
            self.add(self.space.repair(trials))
        for start in self.X[self.apart(polished, separation)]:
            self._polish(start)

    def apart(self, count: int, separation: float, order: Indices | None = None) -> list[int]:
        """Pick up to `count` rows of `X`, each the first in `order` that is not close to an earlier one."""
        left = np.arange(len(self.X)) if order is None else order
        chosen: list[int] = []
        while len(left) and len(chosen) < count:
            chosen.append(int(left[0]))
            left = left[self.space.distances(self.X[left], self.X[left[0]]) >= separation]
        return chosen

    def add(self, X: Array) -> None:
        X = X[self.question.covers(X)]
        X = X[self._margin(X) >= 0] if self._margin and len(X) else X
        if len(X):
            X, losses = np.r_[self.X, X], np.r_[self.losses, self._losses(X)]
            order = np.argsort(losses, kind="stable")
            self.X, self.losses = X[order], losses[order]

    def _margins(self, X: Array) -> Array:
        """Give rows × conditions, each at least 0 where it is met."""
        room = self.question.room(X)
        return np.c_[room, self._margin(X) - _INSIDE_MARGIN] if self._margin else room

    def _anywhere(self, count: int) -> Array:
        return self.space.spread(self.rng.random((count, len(self.space.low))))

    def _sample(self) -> Array:
        """Draw observed rows, the best among them, blends of two of them, and rows from all over the box."""
        rows = self.question.runs.X
        best = rows[self.question.ranked_runs()[: self.batch // 4]]
        first, second = self.rng.choice(rows, (2, self.batch))
        share = self.rng.uniform(size=(self.batch, 1)) * ~self.space.categorical
        blends = first + share * (second - first)
        return np.r_[best, self.rng.permutation(rows)[: self.batch], blends, self._anywhere(2 * self.batch)]

    def _around(self, centres: Array, radius: float, count: int) -> Array:
        """Draw steps toward other allowed rows, which stay in a thin region, and changes to a few inputs."""
        space, X = self.space, self.rng.choice(centres, count)
        toward = X + (self.rng.choice(self.X, count) - X) * self.rng.uniform(0, 2 * radius, (count, 1))
        steps = self.rng.normal(size=X.shape) * np.maximum(radius, space.discrete * space.steps / space.span)
        moved = np.where(space.categorical, self._anywhere(count), space.at(space.shares(X) + steps))
        is_changed = self.rng.uniform(size=X.shape) < min(0.5, _CHANGED_INPUTS / X.shape[1])
        return np.r_[np.where(space.categorical, X, toward), np.where(is_changed, moved, X)]

    def _polish(self, start: Array) -> None:
        """Treat discrete inputs as continuous, round them, and let the other inputs adjust."""
        space = self.space
        free = (space.high > space.low) & ~space.categorical
        x = self._descend(start, np.flatnonzero(free))
        if (free & space.discrete).any():
            rounded = space.repair(x[None])
            whole = rounded[0] if len(rounded) else space.nearest(x)
            x = self._descend(start if whole is None else whole, np.flatnonzero(free & ~space.discrete))
        # The last digits of a solver's answer may lie outside, so points on the way to it are tried too.
        shares = np.array(_BACKTRACKING)[:, None]
        self.add(space.repair(x + (1 - shares) * (start - x)))

    def _most_promising(self, start: Array, columns: Indices) -> Indices:
        """The inputs whose slope, times their room to move downhill, is the largest."""
        space = self.space
        losses = self._losses(start + np.r_[np.zeros((1, len(start))), _STEP * np.diag(space.span)[columns]])
        slopes = losses[1:] - losses[0]
        room = np.where(slopes > 0, (start - space.low)[columns], (space.high - start)[columns])
        return columns[np.argsort(-np.abs(slopes) * room / space.span[columns])[:_MAX_POLISHED]]

    def _descend(self, start: Array, columns: Indices) -> Array:
        """Run SLSQP once, and let it move only these inputs."""
        space = self.space
        if len(columns) > _MAX_POLISHED:
            columns = self._most_promising(start, columns)
        if not len(columns):
            return start
        shares = space.shares(start)
        # SLSQP cannot take an equality that the moving inputs have no part in.
        live = np.array([each.weights[columns].any() for each in space.constraints], dtype=np.bool_)
        equal = space.equal[live]

        def rows(T: Array) -> Array:
            X, moved = np.tile(start, (len(T), 1)), np.tile(shares, (len(T), 1))
            moved[:, columns] = T
            X[:, columns] = space.at(moved)[:, columns]
            return X

        @lru_cache(maxsize=1)
        def measure(point: tuple[float, ...]) -> tuple[Array, Array]:
            """The loss and every margin, and their slopes, from one batch of predictions."""
            X = rows(np.array(point) + np.r_[np.zeros((1, len(point))), _STEP * np.eye(len(point))])
            values = np.c_[self._losses(X), -space.excess(X)[:, live], self._margins(X)]
            return values[0], (values[1:] - values[0]).T / _STEP

        def part(wanted: Indices | int) -> dict[str, Callable[[Array], Array]]:
            return {
                "fun": lambda t: measure(tuple(t))[0][wanted],
                "jac": lambda t: measure(tuple(t))[1][wanted].copy(),
            }

        first = shares[columns]
        margins = np.arange(1, len(measure(tuple(first))[0]))
        equalities = margins[: len(equal)][equal]
        # Nor can it take equalities that repeat each other.
        slopes = measure(tuple(first))[1][equalities]
        ranks = [np.linalg.matrix_rank(slopes[: count + 1], tol=1e-7) for count in range(len(slopes))]
        kinds = {"eq": equalities[np.diff([0, *ranks]) > 0], "ineq": np.setdiff1d(margins, equalities)}
        result = minimize(
            x0=first,
            **part(0),
            method="SLSQP",
            bounds=[(0, 1)] * len(columns),
            constraints=[{"type": kind, **part(wanted)} for kind, wanted in kinds.items() if len(wanted)],
            options={"maxiter": _ITERATIONS, "ftol": _SPEC_TOLERANCE if self.question.specs else _TOLERANCE},
        )
        return rows(result.x[None])[0] if np.isfinite(result.x).all() else start
