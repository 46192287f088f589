"""The Pareto front of several goals: settings at which no goal can improve unless another gets worse."""

from functools import partial
from itertools import product

import numpy as np
from scipy.special import logsumexp

from fewfit._utils.arrays import Array
from fewfit.optimizer.question import Question
from fewfit.optimizer.rounding import rounded
from fewfit.optimizer.search import Measure, SettingSearch

# These trade time for precision.
_FRONT_STEPS = {2: 10, 3: 5, 4: 3, 5: 2}  # by the number of goals, for about 10 to 20 settings
_END_STARTS = 2
_SEEDS = 20  # earlier settings from which the search for one more starts
_SHARPNESS = 50  # of a smooth maximum, which is then within log(goals) / 50 of the true one

# Small weights on the other goals break ties, so that no answer is dominated.
_END_AUGMENTATION, _AUGMENTATION = 1e-3, 0.01
_EQUAL_LOSS = 0.005  # a choice, in standard deviations: settings that differ by less are as good as equal


def pareto_front(question: Question, known: Array | None, margin: Measure | None) -> Array:
    """Each goal alone gives one end. The Chebyshev distance finds the rest, even where it is not convex."""
    count, seen = len(question.goals), question.losses(question.runs.X, question.runs.Y)
    centres, units = np.nanmean(seen, axis=0), np.nanstd(seen, axis=0) + 1e-300

    def losses(X: Array) -> Array:
        return (question.losses(X) - centres) / units

    def weighted(weights: Array, X: Array) -> Array:
        return losses(X) @ weights

    ends = [
        SettingSearch(question, partial(weighted, weights), margin).run(_END_STARTS, known)
        for weights in np.eye(count) + _END_AUGMENTATION
    ]
    pool, found = np.vstack([each.X for each in ends]), [each.X[0] for each in ends]
    at_ends = losses(np.array(found))
    ideal, spans = at_ends.min(axis=0), np.ptp(at_ends, axis=0) + 1e-9

    def distance(aim: Array, X: Array) -> Array:
        return _chebyshev((losses(X) - ideal) / spans, aim)

    pooled, steps = (losses(pool) - ideal) / spans, _FRONT_STEPS[count]
    aims = [np.array(parts) / steps for parts in product(range(steps), repeat=count) if sum(parts) == steps]
    for aim in aims:
        search = SettingSearch(question, partial(distance, aim), margin)
        search.add(np.r_[pool[np.argsort(_chebyshev(pooled, aim))[:_SEEDS]], found])
        search.refine(centres=1, polished=1)
        found.append(search.X[0])
    X = rounded(question, np.array(found), for_goals=True)
    return _undominated(X, losses(X))


def _chebyshev(shares: Array, aim: Array) -> Array:
    """The augmented Chebyshev distance: a smooth maximum of how far each goal lies over its aim."""
    return logsumexp(_SHARPNESS * (shares - aim), axis=1) / _SHARPNESS + _AUGMENTATION * shares.sum(axis=1)


def _undominated(X: Array, losses: Array) -> Array:
    """Keep the undominated settings, sorted by the first goal. Of those as good as equal, one is kept."""
    kept: list[int] = []
    for row in np.argsort(losses.sum(axis=1)):
        if not (losses[kept] <= losses[row] + _EQUAL_LOSS).all(axis=1).any():
            kept.append(row)
    return X[sorted(kept, key=lambda row: losses[row, 0])]


def compromise(losses: Array) -> int:
    """The setting nearest to the best of every goal, each in shares of its span along the front."""
    shares = (losses - losses.min(axis=0)) / (np.ptp(losses, axis=0) + 1e-300)
    return int(np.linalg.norm(shares, axis=1).argmin())
