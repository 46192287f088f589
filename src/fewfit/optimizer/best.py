"""The best settings for one goal, the likeliest for specs alone, and the trade-off between several goals."""

from functools import partial
from itertools import product

import numpy as np
from scipy.special import logsumexp, ndtri

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import apart
from fewfit.optimizer.question import Question
from fewfit.optimizer.search import STARTS, Measure, SettingSearch
from fewfit.runtime import note

_SETTINGS = 5
_SPEC_STARTS = 3  # a chance takes several times as long to work out as a prediction
_MATCHED = 1e-4  # of the target's deviation
_CLOSE = 2e-3  # the same, for a setting to be listed
_FRONT_STEPS = {2: 10, 3: 5, 4: 3, 5: 2}  # by the number of goals


def best_settings(question: Question, level: float) -> Array:
    known, margin = None, None
    if question.specs:
        chance, least = question.confirmation.chance, question.min_chance

        def probit(X: Array) -> Array:
            return ndtri(chance(X).clip(1e-300, 1 - 1e-12))

        likeliest = SettingSearch(question, lambda X: -probit(X)).run(starts=0)
        if not question.goals or -likeliest.losses[0] < ndtri(least):
            likeliest.run(starts=_SPEC_STARTS)
        if not (reached := chance(likeliest.X[:1])[0] >= least):
            _note_binding(question, likeliest.X[:1])
        if not (reached and question.goals):
            rows = likeliest.X[likeliest.apart(_SETTINGS, question.separation)]
            return rows[chance(rows) >= least] if reached else rows
        known, margin = likeliest.X[: likeliest.batch], lambda X: probit(X) - ndtri(least)
    if len(question.goals) > 1:
        return _front(question, known, margin)
    (goal,), seen = question.goals, question.losses(question.runs.X, question.runs.Y)
    centre, unit = np.nanmean(seen), float(np.nanstd(goal.value(question.runs.X, question.runs.Y))) or 1.0

    def loss(X: Array) -> Array:
        found = question.losses(X)[:, 0]
        return (found - centre) / unit if goal.match is None else np.hypot(found / unit, 0.1)

    search = SettingSearch(question, loss, margin).run(_SPEC_STARTS if margin else STARTS, known)
    order = None if goal.match is None else _by_match(question, search.X, unit, level)
    return search.X[search.apart(_SETTINGS, question.separation, order)]


def _by_match(question: Question, X: Array, unit: float, level: float) -> Indices:
    """Many settings may match a value. Among those, the one with the narrowest interval is the best.

    If none does, only the closest is given.
    """
    predicted, misses = question.model.predictor.predict(X[:300], level), question.losses(X[:300])[:, 0]
    order = np.lexsort((predicted.upper - predicted.lower, np.maximum(misses, _MATCHED * unit)))
    if not (matching := misses[order] <= _CLOSE * unit).any():
        wanted, found = apart([question.goals[0].match or 0, predicted.prediction[order[0]]], 6)
        note(
            "No allowed setting was found to give {match}. The closest gives {closest}.",
            match=wanted,
            closest=found,
        )
    return order[matching] if matching.any() else order[:1]


def _note_binding(question: Question, x: Array) -> None:
    chances = question.confirmation.chances(x)[0]
    note(
        "No setting has a chance of {wanted:.0%} to meet the specs, so these are the likeliest, at up to "
        "{chance:.0%}. The spec that binds is “{text}”, at {own:.0%} alone.",
        wanted=question.min_chance,
        chance=np.floor(100 * question.confirmation.chance(x)[0]) / 100,
        text=question.specs[chances.argmin()].text,
        own=np.floor(100 * chances.min()) / 100,
    )


def _front(question: Question, known: Array | None, margin: Measure | None) -> Array:
    """Each goal alone gives an end of the front. Chebyshev's distance finds the rest, even in a hollow."""
    count, seen = len(question.goals), question.losses(question.runs.X, question.runs.Y)
    centres, units = np.nanmean(seen, axis=0), np.nanstd(seen, axis=0) + 1e-300

    def losses(X: Array) -> Array:
        return (question.losses(X) - centres) / units

    def weighted(weights: Array, X: Array) -> Array:
        return losses(X) @ weights

    ends = [
        SettingSearch(question, partial(weighted, weights), margin).run(2, known)
        for weights in np.eye(count) + 1e-3
    ]
    pool, found = np.vstack([each.X for each in ends]), [each.X[0] for each in ends]
    ideal, spans = losses(np.array(found)).min(axis=0), np.ptp(losses(np.array(found)), axis=0) + 1e-9
    pooled, steps = (losses(pool) - ideal) / spans, _FRONT_STEPS[count]
    for parts in product(range(steps), repeat=count):
        if sum(parts) == steps:
            aim = np.array(parts) / steps

            def loss(X: Array, aim: Array = aim) -> Array:
                return _distance((losses(X) - ideal) / spans, aim)

            search = SettingSearch(question, loss, margin)
            search.add(np.r_[pool[np.argsort(_distance(pooled, aim))[:20]], found])
            search.refine(1, 1)
            found.append(search.X[0])
    return _undominated(np.array(found), losses(np.array(found)))


def _distance(shares: Array, aim: Array) -> Array:
    """A smooth maximum of how far each goal lies over its aim."""
    return logsumexp(50 * (shares - aim), axis=1) / 50 + 0.01 * shares.sum(axis=1)


def _undominated(X: Array, losses: Array) -> Array:
    """In the order of the first goal. Of settings that are as good as equal, one is kept."""
    kept: list[int] = []
    for row in np.argsort(losses.sum(axis=1)):
        if not (losses[kept] <= losses[row] + 0.005).all(axis=1).any():
            kept.append(row)
    return X[sorted(kept, key=lambda row: losses[row, 0])]


def compromise(losses: Array) -> int:
    """The setting nearest to the best of every goal, each in shares of its span along the front."""
    return int(
        np.linalg.norm((losses - losses.min(axis=0)) / (np.ptp(losses, axis=0) + 1e-300), axis=1).argmin()
    )
