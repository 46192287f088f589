"""Shapley contributions: how far each input moves a prediction from the mean prediction of the training rows.

Start from a background row, and give its inputs the explained row's values one at a time. An input's
contribution is the change in the prediction at its turn, averaged over background rows and over orders. So
the contributions always add up to the prediction minus the baseline. With few inputs every order counts. With
more, orders are sampled, each with its reverse, which is exact for interactions of two inputs.
"""

from collections.abc import Callable
from itertools import product
from math import comb

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit._utils.threads import in_batches
from fewfit.messages import Message
from fewfit.models.network import in_bulk
from fewfit.runtime import working

# Both trade time for precision.
BUDGET = 8000  # predictions for each explained row
_FEWEST_PATHS = 4


def shapley(
    predict: Callable[[Array], Array],
    X: Array,
    background: Array,
    budget: int = BUDGET,
    players: Indices | None = None,
) -> tuple[Array, float]:
    """Return rows × players, and the baseline. `players` labels the inputs from 0; equal ones move as one."""
    players = np.arange(X.shape[1]) if players is None else players
    count = int(players.max()) + 1
    paths = max(_FEWEST_PATHS, budget // (2 * max(count - 1, 1)))
    # The middles of equal strata, by prediction, so that a small sample still has about the right mean.
    order, kept = np.argsort(predict(background), kind="stable"), min(paths, len(background))
    background = background[order[((np.arange(kept) + 0.5) * len(order) / kept).astype(int)]]
    is_exact = (2**count - 2) * kept <= budget
    coalitions, sources, weights = (
        _every_order(count, kept) if is_exact else _sampled(count, kept, paths // kept)
    )
    starts, taken = predict(background), coalitions[:, players]
    whole, mixed = taken.all(axis=1), taken.any(axis=1) & ~taken.all(axis=1)
    from_row, others = taken[mixed], background[sources[mixed]]

    def explain(rows: Array, predictions: Array) -> Array:
        values = np.where(whole, predictions[0], starts[sources])
        values[mixed] = predict(np.where(from_row, rows[0], others))
        return (values @ weights)[None]

    if not len(X):
        return np.empty((0, count)), float(starts.mean())
    predictions = predict(X)
    with working(Message("Explaining the predictions")) as activity, in_bulk():
        return in_batches(explain, X, predictions, rows=1, activity=activity), float(starts.mean())


# For each coalition: the players that have the explained row's values, its background row, and its weights.
Coalitions = tuple[Flags, Indices, Array]


def _every_order(count: int, rows: int) -> Coalitions:
    """A coalition of s players counts 1 / (n·C(n − 1, s − 1)) for its members, and against the others."""
    members = np.array(list(product((False, True), repeat=count)))
    shares = np.array([1 / (count * comb(count - 1, size)) for size in range(count)] + [0.0])
    sizes = members.sum(axis=1, keepdims=True)
    weights = np.where(members, shares[sizes - 1], -shares[sizes])
    return (
        np.tile(members, (rows, 1)),
        np.repeat(np.arange(rows), len(members)),
        np.tile(weights, (rows, 1)) / rows,
    )


def _sampled(count: int, rows: int, repeats: int) -> Coalitions:
    """The same orders serve every row, so that no row's answer depends on the others."""
    turns = np.random.default_rng(0).random((rows * repeats, count)).argsort(axis=1)
    turns, steps = np.vstack([turns, count - 1 - turns])[:, None], np.arange(count + 1)[:, None]
    weights = ((turns == steps - 1).astype(float) - (turns == steps)) / len(turns)
    return (
        (turns < steps).reshape(-1, count),
        np.repeat(np.arange(len(turns)) % rows, count + 1),
        weights.reshape(-1, count),
    )
