"""How far past the training rows' values an ordinary new row may lie."""

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit.data.patterns import level_counts

_MISSED = 0.015  # the share of ordinary rows that the inputs' limits may turn away
_MAX_LEVELS = 30


def margins(Z: Array, blocks: Indices, spread: Array) -> tuple[Array, Array]:
    """The room below and above each input's range. Rows of one block are not independent."""
    sides, units = np.hstack([-Z, Z]), np.tile(spread, 2)
    room = np.maximum(_room_above(sides), np.tile(_room_for_counts(Z), 2))
    labels, blocks = np.unique(blocks, return_inverse=True)
    if 1 < len(labels) < len(Z):
        tops = np.full((len(labels), sides.shape[1]), -np.inf)
        np.maximum.at(tops, blocks, sides)
        # Only rows of the block that holds a column's largest value can pass the runner-up.
        drift = ((sides - np.sort(tops, axis=0)[-2]) / units).max(axis=1)
        room = np.maximum(room, np.quantile(drift, 1 - _MISSED) * units * ~has_levels(sides))
    return room[: len(spread)], room[len(spread) :]


def tail_limit(scores: Array, miss: float) -> float:
    """The score that a new row exceeds with chance `miss`.

    It exceeds the largest with chance 1 / (n + 1). Past that, the tail is taken to be exponential. Its
    length is known only from k scores, so t lengths are passed with chance (1 + t / k)^−k.
    """
    scores = np.sort(scores[np.isfinite(scores)])
    if len(scores) < 2:
        return 0.0
    # One mistyped row must not stretch the region over everything.
    scores[-1] = min(scores[-1], 3 * scores[-2])
    top = scores[-6:]
    rarity = max(1.0, 1 / (miss * (len(scores) + 1)))
    tail = (top[1:] - top[0]).sum() * (rarity ** (1 / (len(top) - 1)) - 1)
    return float(np.quantile(scores, 1 - miss, method="weibull") + tail)


def _room_above(Z: Array) -> Array:
    """How far past each column's largest value a new row may lie: a common multiple of its tail's length."""
    rows, columns = Z.shape
    count = min(max(rows // 5, 4), 20)
    ordered = np.sort(Z, axis=0)
    top = ordered[-count - 2 :]
    if rows < count + 2:
        room = np.ptp(Z, axis=0) / 4
    else:
        # Measured without the largest value, which can then stand in for a new row.
        tails = _taper(ordered[:-1]) * (top[1:-1] - top[0]).mean(axis=0)
        steps = np.divide(top[-1] - top[-2], tails, out=np.zeros(columns), where=tails > 0)
        scores = np.zeros(rows)
        np.maximum.at(scores, Z.argmax(axis=0), steps)
        # Exponential tails need this multiple. It keeps one wild column from widening all the others.
        expected = max(0.0, np.log(columns / (_MISSED * (rows + 1))))
        most = max(2.5 * expected, 6 * np.sort(scores)[-4])  # unless several rows show long tails
        multiple = np.clip(tail_limit(scores, _MISSED), 0.2 * expected, most)
        room = multiple * _taper(ordered) * (top[2:] - top[1]).mean(axis=0)
    # Levels that were each tried about as often were chosen, and have no tail.
    for column in np.flatnonzero(has_levels(Z)):
        counts = np.unique(Z[:, column], return_counts=True)[1]
        room[column] *= len(counts) > 2 and counts.min() < 0.6 * counts.mean()
    return room


def _room_for_counts(Z: Array) -> Array:
    """Among very many counts, most new rows reach a level that none did before, even in a column of zeros.

    No single column shows that, but the rows that hold a record in any of them do.
    """
    ordered = np.sort(Z, axis=0)
    counts = ((Z >= 0) & (Z % 1 == 0)).all(axis=0)
    counts &= (np.diff(ordered, axis=0) == 1).any(axis=0) | ~Z.any(axis=0)
    if len(Z) < 10 or 2 * counts.sum() <= len(Z):
        return np.zeros(Z.shape[1])
    units = np.sqrt(1 + Z.var(axis=0))
    records = (np.maximum(Z - ordered[-2], ordered[1] - Z) / units)[:, counts].max(axis=1)
    return counts * np.ceil(units * tail_limit(np.maximum(records, 0), _MISSED))


def _taper(Z: Array) -> Array:
    """From 0.3 for a column that is spread evenly and ends sharply (kurtosis 1.8), to 1 for a bell."""
    squares = (Z - Z.mean(axis=0)) ** 2
    variances = squares.mean(axis=0)
    kurtosis = ((squares / np.where(variances > 0, variances, 1)) ** 2).mean(axis=0)
    return np.interp(kurtosis, [1.8, 2.6], [0.3, 1])


def has_levels(Z: Array) -> Flags:
    """Which inputs take only a few values, as in a designed experiment."""
    return level_counts(Z) <= min(_MAX_LEVELS, max(2, len(Z) // 3))
