"""Rounds a setting as the table's own digits suggest, and keeps it within every condition."""

from dataclasses import replace

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.optimizer.question import Question

_MOST_DIGITS = 5  # a choice: of an input's range, for a table whose numbers were never rounded
# These trade time for precision.
_TRIALS = 48
_REACH = 1.5  # of a trial, in units of the last digit
_EXTRA_DIGITS = 3  # that are tried in turn, if no rounded setting meets the conditions


def last_digit(values: Array) -> float:
    """Return the largest power of ten that all values are multiples of, such as 0.1 for 2.5 and 30."""
    values = np.abs(values[np.isfinite(values) & (values != 0)])
    top = int(np.log10(values.max())) if len(values) else 0
    for power in range(top, top - 12, -1):
        # The slack lets in numbers that were once stored in single precision.
        counts = values / 10.0**power
        if (np.abs(counts - counts.round()) <= np.minimum(2e-7 * counts, 1e-3)).all():
            return 10.0**power
    return 0.0


def rounded(question: Question, X: Array, for_goals: bool) -> Array:
    """Round each row to its best neighbour: by the goals, or else by its chance. Repeats are dropped."""
    found = np.array([_rounded(question, x, for_goals) for x in X])
    return found[np.sort(np.unique(found, axis=0, return_index=True)[1])]


def _rounded(question: Question, x: Array, for_goals: bool) -> Array:
    """The nearest rounded setting is not enough, since a best setting usually lies right on some limit."""
    is_free = (question.space.high > question.space.low) & ~question.space.discrete
    moves = np.random.default_rng(0).uniform(-_REACH, _REACH, (_TRIALS, len(x))) * is_free
    moves *= np.linspace(0, 2, _TRIALS).clip(max=1)[:, None]
    chance, least = question.confirmation.chance, question.min_chance
    keeps_chance = bool(question.specs) and chance(x[None])[0] >= least
    for extra in range(_EXTRA_DIGITS + 1):
        space = replace(question.space, last_digits=question.space.last_digits / 10**extra)
        trials = space.tidy(space.repair(x + moves * space.grain(x, _MOST_DIGITS)), _MOST_DIGITS)
        trials = np.unique(trials[question.covers(trials)], axis=0) if len(trials) else trials
        trials = trials[chance(trials) >= least] if keeps_chance and len(trials) else trials
        if not len(trials):
            continue
        counts = trials / space.grain(trials, _MOST_DIGITS)
        is_at_end = (trials == space.low) | (trials == space.high)
        unrounded = ((np.abs(counts - counts.round()) > 1e-4) & is_free & ~is_at_end).sum(axis=1)
        harm = _worsening(question, trials, x) if for_goals else -chance(trials)
        return trials[np.lexsort((space.distances(trials, x), harm, unrounded))[0]]
    return x


def _worsening(question: Question, trials: Array, x: Array) -> Array:
    """Measure the harm to the goal that suffers most, in its standard deviations."""
    units = np.nanstd(question.losses(question.runs.X, question.runs.Y), axis=0) + 1e-300
    return ((question.losses(trials) - question.losses(x[None])) / units).max(axis=1)
