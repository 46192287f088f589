"""The best settings for one goal, the likeliest for specs alone, and the Pareto front of several goals."""

import numpy as np
from scipy.special import ndtri

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import apart
from fewfit.optimizer.pareto import pareto_front
from fewfit.optimizer.question import Question
from fewfit.optimizer.rounding import rounded
from fewfit.optimizer.search import STARTS, Measure, SettingSearch
from fewfit.runtime import note

_SETTINGS = 5  # that are listed
# Choices of when a value is matched, in the target's standard deviations.
_EXACT_MATCH = 1e-4  # closer matches count as equal, and their intervals decide
_CLOSE_MATCH = 2e-3  # for a setting to be listed
_MATCH_SMOOTHING = 0.1  # rounds the corner of |miss| for the solver, and does not move its minimum
# These trade time for precision.
_SPEC_STARTS = 3  # a chance takes several times as long to compute as a prediction
_MATCHES_COMPARED = 300


def best_settings(question: Question, level: float) -> Array:
    known, margin = None, None
    if question.specs:
        chance, least = question.confirmation.chance, question.min_chance

        def probit(X: Array) -> Array:
            """Unlike the chance, it keeps its slope far from the specs."""
            return ndtri(chance(X).clip(1e-300, 1 - 1e-12))

        likeliest = SettingSearch(question, lambda X: -probit(X)).run(starts=0)
        if not question.goals or -likeliest.losses[0] < ndtri(least):
            likeliest.run(starts=_SPEC_STARTS)
        is_reached = chance(likeliest.X[:1])[0] >= least
        if not (is_reached and question.goals):
            rows = likeliest.X[likeliest.apart(_SETTINGS, question.separation)]
            rows = rounded(question, rows, for_goals=False)
            rows = rows[np.argsort(-chance(rows), kind="stable")]
            if (is_enough := chance(rows) >= least).any():
                return rows[is_enough]
            _note_binding(question, rows[:1])
            return rows
        known, margin = likeliest.X[: likeliest.batch], lambda X: probit(X) - ndtri(least)
    if len(question.goals) > 1:
        return pareto_front(question, known, margin)
    return _best_for_one_goal(question, known, margin, level)


def _best_for_one_goal(
    question: Question, known: Array | None, margin: Measure | None, level: float
) -> Array:
    (goal,), runs = question.goals, question.runs
    centre = np.nanmean(question.losses(runs.X, runs.Y))
    unit = float(np.nanstd(goal.scaled(goal.value(runs.X, runs.Y)))) or 1.0

    def loss(X: Array) -> Array:
        found = question.losses(X)[:, 0]
        return (found - centre) / unit if goal.match is None else np.hypot(found / unit, _MATCH_SMOOTHING)

    search = SettingSearch(question, loss, margin).run(_SPEC_STARTS if margin else STARTS, known)
    order = None if goal.match is None else _by_match(question, search.X[:_MATCHES_COMPARED], unit, level)
    X = rounded(question, search.X[search.apart(_SETTINGS, question.separation, order)], for_goals=True)
    return X[np.argsort(loss(X), kind="stable")] if goal.match is None else X


def _by_match(question: Question, X: Array, unit: float, level: float) -> Indices:
    """Many settings may match a value. Among those, the one with the narrowest interval is the best.

    If none matches, only the closest is given.
    """
    predicted, misses = question.model.predictor.predict(X, level), question.losses(X)[:, 0]
    order = np.lexsort((predicted.upper - predicted.lower, np.maximum(misses, _EXACT_MATCH * unit)))
    matching = order[misses[order] <= _CLOSE_MATCH * unit]
    if len(matching):
        return matching
    shown = question.model.schema.targets[0].shown
    wanted, found = apart([question.goals[0].match or 0, shown(predicted.prediction[order[0]])], 6)
    note(
        "No allowed setting was found to give {match}. The closest gives {closest}.",
        match=wanted,
        closest=found,
    )
    return order[:1]


def _note_binding(question: Question, x: Array) -> None:
    chances = question.confirmation.chances(x)[0]
    note(
        "No setting meets the specs with a chance of {wanted:.0%}. These are the likeliest, with a chance of "
        "up to {chance:.0%}. The hardest spec is “{text}”, whose own chance is {own:.0%}.",
        wanted=question.min_chance,
        chance=np.floor(100 * question.confirmation.chance(x)[0]) / 100,
        text=question.specs[chances.argmin()].text,
        own=np.floor(100 * chances.min()) / 100,
    )
