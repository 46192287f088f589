"""Chooses the next runs by their expected improvement over all runs so far, pending ones included.

Many possible true responses are drawn. A run's gain is how far it beats the best of the others in the same
draw, so luck in a measurement counts for nothing, and each chosen run lowers the gain of its neighbours.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.threads import in_batches
from fewfit.data.run_sheet import Heading, RunSheet
from fewfit.data.schema import Column
from fewfit.data.tables.own_columns import with_columns
from fewfit.experiments.circumstances import as_held, pending_runs, without_guesses
from fewfit.messages import InputError, Message
from fewfit.models.uncertainty.geometry import spread_out
from fewfit.optimizer.goal import Spec
from fewfit.optimizer.question import Question
from fewfit.optimizer.search import SettingSearch
from fewfit.optimizer.space import ROUNDED_SUM
from fewfit.optimizer.tables import figures_of, settings_frame
from fewfit.runtime import note, working
from fewfit.search.surrogate import KernelInputs, Surrogate

# These trade time for precision.
_DRAWS, _SCREENING_DRAWS = 1024, 64
_DIRECTIONS = 8  # for each draw, with several goals
_SHORTLIST = 150  # settings that get joint draws
_MOST_ROWS = 300  # that the surrogate learns from
_MOST_INCUMBENTS = 80

# These are choices of what is too small to matter.
_SAME = 1e-3  # a distance within which a run repeats another, in shares of the ranges
_NO_GAIN = 1e-4  # an expected improvement that is not proposed, in deviations of the goal
_LITTLE_GAIN = 0.02  # and one that gets a note

# These are choices too. benchmarks/failing.py measures how often runs fail.
_MOST_RISK = 0.25  # of failing, unless half of the runs that worked had more
_SEEN_CHANCE = (0.1, 0.9)  # what one fail and one pass count as

# Tuned: benchmarks/explore.py --constants varies these.
_EVEN_ROWS = 100  # at which the model and the surrogate have equal say in the expected result
_REFERENCE_QUANTILE = 0.6  # of each goal's losses so far: the hypervolume's reference point


class _Posteriors:
    """Draws of every response that the question names."""

    def __init__(self, question: Question) -> None:
        self._question, runs, rng = question, question.runs, np.random.default_rng(0)
        # Fixed inputs must not shrink the box in which the runs so far are measured.
        low = np.minimum(runs.X.min(axis=0), question.space.low)
        high = np.maximum(runs.X.max(axis=0), question.space.high)
        self._box = replace(question.space, low=low, high=high)
        self.wanted = np.any(
            [np.zeros(runs.Y.shape[1]), *(goal.responses for goal in question.goals)], axis=0
        )
        self.wanted[[spec.response for spec in question.specs]] = True
        best, others = np.split(question.ranked_runs(), [_MOST_ROWS // 2])
        self.rows = np.r_[best, others[spread_out(self._box.shares(runs.X[others]), _MOST_ROWS // 2)]]
        self._surrogates = {}
        for response in np.flatnonzero(self.wanted):
            rows = self.rows[np.isfinite(runs.Y[self.rows, response])]
            predictor, results = question.model.responses[response].predictor, runs.Y[rows, response]
            predicted = predictor.point(runs.given[rows])  # which stands in for a limit that it lies beyond
            results = np.where(runs.sides[rows, response] * (predicted - results) > 0, predicted, results)
            if predictor.network.logistic:  # a single pass shows a high chance, and no certainty
                results = _SEEN_CHANCE[0] + np.ptp(_SEEN_CHANCE) * results
            on_scale = predictor.network.scale.apply
            # A run that was moved into the search's block takes its result along, by the model's shift.
            shifts = on_scale(predictor.point(runs.X[rows])) - on_scale(predicted)
            results = on_scale(results) + (shifts if question.model.structure.blocks else 0)
            self._surrogates[response] = Surrogate(self._features(runs.X[rows]), results, rng)

    def _features(self, X: Array) -> KernelInputs:
        box = self._box
        return KernelInputs.of(
            np.where(box.categorical, X, box.shares(X)), ((box.high + 1) * box.categorical).astype(int)
        )

    def draws(self, X: Array, count: int, joint: bool) -> Array:
        """Give draws × rows × responses. The same rows always get the same draws."""
        predicted, Y = self._question.predict(X, self.wanted), np.zeros((count, len(X), len(self.wanted)))
        for response, surrogate in self._surrogates.items():
            found = surrogate.draws(self._features(X), count, np.random.default_rng(response), joint)
            predictor = self._question.model.responses[response].predictor
            scale, say = predictor.network.scale, len(self.rows) / (len(self.rows) + _EVEN_ROWS)
            say = 1 if scale.odds else say
            found += say * (scale.apply(predicted[:, response]) - found.mean(axis=0))
            Y[:, :, response] = scale.restore(found).clip(*predictor.bounds)
        return Y


class _Utility:
    """The worth of a setting. Higher is better, and a setting that misses a spec has none.

    Several goals are seen along random directions from a poor result. The mean of the best reach along them,
    to the power of their number, is the hypervolume that the settings dominate.
    """

    def __init__(self, question: Question) -> None:
        self._question, self.unit, count = question, 1.0, len(question.goals)
        seen = question.losses(question.runs.X, question.runs.Y) if count else np.zeros((1, 0))
        self._best, self._worst = np.nanmin(seen, axis=0), np.nanmax(seen, axis=0)
        if count == 1:
            self._worst, self.unit = 2 * self._worst - self._best, float(np.nanstd(seen)) or 1.0
        elif count:
            self._worst = np.nanquantile(seen, _REFERENCE_QUANTILE, axis=0) + 0.1 * np.nanstd(seen, axis=0)
            self.unit = 0.3

    def __call__(self, X: Array, Y: Array) -> Array:
        """Give draws × rows, with several draws for each of Y's if there are several goals."""
        question, count = self._question, len(self._question.goals)
        met = self._met(X, Y)
        if not count:
            return met
        gains = np.maximum(self._worst - question.losses(X, Y), 0) * met[..., None]
        if count == 1:
            return gains[..., 0]
        directions = np.abs(np.random.default_rng(0).normal(size=(_DIRECTIONS, len(Y), 1, count)))
        directions *= (self._worst - self._best + 1e-300) / np.linalg.norm(directions, axis=-1, keepdims=True)
        orthant = np.pi ** (count / 2) / 2**count / math.gamma(count / 2 + 1)
        return np.vstack([orthant * (gains / each).min(axis=-1) ** count for each in directions])

    def _met(self, X: Array, Y: Array) -> Array:
        """Give the share of runs that meet the specs as the inputs stray, as draws × rows.

        A stray moves each draw as far as it moves the model's prediction.
        """
        question, tolerances = self._question, self._question.tolerances
        if not (question.specs and len(X)):
            return np.ones(Y.shape[:2])
        strays = [(X, np.zeros(Y.shape[1:]))]
        if tolerances:
            shifts = tolerances.measured(question.predict, X) - question.predict(X)
            strays = list(zip(tolerances.strayed(X), shifts, strict=True))
        met = np.zeros(Y.shape[:2])
        for rows, shift in strays:
            met += np.prod([self._meets(spec, rows, Y + shift) for spec in question.specs], axis=0)
        return met / len(strays) * self.is_safe(X)

    def _meets(self, spec: Spec, X: Array, Y: Array) -> Array:
        if not self._question.model.responses[spec.response].predictor.errors.trial:
            return (spec.margin(X, Y) >= 0).astype(float)
        chances = Y[..., spec.response].clip(0, 1)
        return chances if spec.sign > 0 else 1 - chances

    def is_safe(self, X: Array) -> Flags:
        """A run that fails teaches nothing of the value, however much it might have gained."""
        return np.all([np.ones(len(X), bool), *(risk(X) <= most for risk, most in self._risks)], axis=0)

    @cached_property
    def _risks(self) -> list[tuple[Callable[[Array], Array], float]]:
        """Each chance of failing, with the most of it that a run may have."""
        question = self._question
        found: list[tuple[Callable[[Array], Array], float]] = []
        for at in (spec.response for spec in question.specs if spec.is_implied):
            risk, worked = question.model.responses[at].predictor.point, question.runs.Y[:, at] == 0
            found.append((risk, max(_MOST_RISK, float(np.median(risk(question.runs.X[worked]))))))
        return found


def next_runs_table(
    question: Question,
    inputs: Sequence[Column],
    count: int,
    listed: Array | None,
    assumed: Collection[str],
    level: float,
) -> tuple[Array, pd.DataFrame]:
    """Lay the runs out as the user's table is. The `assumed` inputs are held, but not by the user."""
    listed = None if listed is None else as_held(question, listed)
    if listed is not None and not len(listed := listed[question.space.allows(listed, slack=ROUNDED_SUM)]):
        raise InputError("No candidate meets the conditions.")
    axial = None if listed is not None else axial_runs(question, count)
    X, gains, repeats = axial or next_runs(question, count, listed)
    figures = figures_of(question, X, level, searched=False)
    figures |= {"expected_improvement": gains, "repeat": repeats}
    if not figures["in_range"].all():
        note("Some of these runs explore beyond the runs so far, so their predictions are extrapolations.")
    schema = question.model.schema
    sheet = question.model.sheet or RunSheet(tuple(Heading(column.name) for column in schema.columns), X[:0])
    runs = without_guesses(settings_frame(inputs, X), question.model, assumed)
    return X, with_columns(sheet.laid_out(runs), figures)


def next_runs(question: Question, count: int, candidates: Array | None) -> tuple[Array, Array, Flags]:
    """The runs, the expected improvement of each once those before it are done, and which are repeats."""
    space, pending, utility = question.space, pending_runs(question), _Utility(question)
    posteriors = _Posteriors(question)
    incumbents, bar = _incumbents(question, posteriors, utility, pending)

    def rough_gain(X: Array) -> Array:
        """A rough gain, and among settings that have none, a nudge toward the better."""
        worth = utility(X, posteriors.draws(X, _SCREENING_DRAWS, joint=False))
        return (np.maximum(worth - bar[:, None], 0) + 1e-6 * worth).mean(axis=0) / utility.unit

    if candidates is None:
        search = SettingSearch(question, lambda X: -in_batches(rough_gain, X)).run(starts=0)
        separation = question.separation
        pool = search.X[
            np.union1d(search.apart(_SHORTLIST + count, separation / 2), search.apart(40, separation / 8))
        ]
        is_kept = question.covers(tidy := space.tidy(pool))
        pool = tidy[is_kept] if is_kept.any() else pool
    else:
        with working(Message("Weighing the candidates")) as activity:
            order = np.argsort(-in_batches(rough_gain, candidates, activity=activity), kind="stable")
        pool, separation = candidates[order[: _SHORTLIST + count]], 0.0
    if len(pending):
        note("Rows that await their results, and are not proposed again: {count}.", count=len(pending))
    is_free = np.array([not (space.distances(pending, x) <= max(separation / 3, _SAME)).any() for x in pool])
    if not is_free.any():
        raise InputError("Every allowed setting already awaits its result. Enter those results first.")
    pool = pool[is_free]
    repeats = np.array([(space.distances(question.runs.X, x) <= _SAME).any() for x in pool])

    points = np.r_[incumbents, pool]
    known, worth = np.hsplit(utility(points, posteriors.draws(points, _DRAWS, joint=True)), [len(incumbents)])
    chosen, gains = _batch(
        worth,
        known.max(axis=1, initial=0),
        count,
        utility.unit,
        repeats,
        lambda at: space.distances(pool, pool[at]) / (separation or _SAME),
    )
    if not utility.is_safe(pool[chosen]).all():
        note("Runs are likely to fail everywhere within these conditions. Widen them, if you can.")
    elif gains[0] < _LITTLE_GAIN * utility.unit:
        note("More runs are unlikely to pay: little is left to gain within these conditions.")
    if len(chosen) < count:
        note(
            "The batch has fewer runs than you asked for. Distinct settings that could still improve the "
            "result: {count}.",
            count=len(chosen),
        )
    return pool[chosen], np.array(gains), repeats[chosen]


def axial_runs(question: Question, count: int) -> tuple[Array, Array, Flags] | None:
    """Stand in for `next_runs` while the squares are aliased. These runs only teach, and promise no gain."""
    model, space = question.model, question.space
    X = max((response.predictor.axial_runs() for response in model.responses), key=len)
    is_moved = np.ptp(X, axis=0) > 0 if len(X) else np.zeros(X.shape[1], bool)
    X = np.where(is_moved, X, X.clip(space.low, space.high))
    pending = pending_runs(question)
    is_new = [not (pending[:, is_moved] == x[is_moved]).all(axis=1).any() for x in X]
    if not len(X := space.on_steps(X[space.allows(X) & np.array(is_new, bool)])):
        return None
    note(
        "The runs show curvature, but not which factor causes it, so axial runs come first. There are "
        "{count} in all.",
        count=len(X),
    )
    X = X[:count]
    return X, np.full(len(X), np.nan), np.zeros(len(X), bool)


def _incumbents(
    question: Question, posteriors: _Posteriors, utility: _Utility, pending: Array
) -> tuple[Array, Array]:
    """The allowed runs that may be the best so far, and the worth to beat in each screening draw."""
    X = np.r_[question.runs.X[posteriors.rows], pending[:_MOST_ROWS]]
    X = X[question.space.allows(X, slack=ROUNDED_SUM)]
    worth = utility(X, posteriors.draws(X, _SCREENING_DRAWS, joint=True))
    if len(X) > _MOST_INCUMBENTS:
        wins = np.bincount(worth.argmax(axis=1), minlength=len(X))
        X = X[np.lexsort((-worth.mean(axis=0), -wins))[:_MOST_INCUMBENTS]]
    return X, worth.max(axis=1, initial=0)


def _batch(
    worth: Array, best: Array, count: int, unit: float, repeats: Flags, distances: Callable[[int], Array]
) -> tuple[list[int], list[float]]:
    """Runs lie a whole separation apart while such ones could gain, and then a quarter.

    If nothing could gain, the batch is one run, at the setting that is expected to be the best.
    """
    chosen: list[int] = []
    gains, gaps = [], np.where(repeats, 0, np.inf)
    for separation in (1, 0.25):
        while len(chosen) < count:
            expected = np.maximum(worth - best[:, None], 0).mean(axis=0) * (gaps >= separation)
            if expected.max() < _NO_GAIN * unit:
                break
            chosen.append(pick := int(expected.argmax()))
            gains.append(float(expected[pick]))
            best, gaps = np.maximum(best, worth[:, pick]), np.minimum(gaps, distances(pick))
    pick = int(worth.mean(axis=0).argmax())
    return (chosen, gains) if chosen else ([pick], [float(np.maximum(worth[:, pick] - best, 0).mean())])
