"""How far past the training rows' values an ordinary new row may lie."""

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit.data import Splitter
from fewfit.data.patterns import level_counts

# These are choices.
REFUSED = 0.02  # the share of ordinary rows that the margins may refuse, and so may the view
_LEVELS, _ROWS_PER_LEVEL = (10, 30), 3  # an input has levels if it has up to 10 values, or 30 in a long table
_LEADS = 2.0  # by which a new row of a wide table may pass a record
_MOST_MARGIN = 0.25  # in ranges: a few rows would otherwise get more room than they span

# Tuned: benchmarks/regions.py --constants varies these.
_TAIL_ROWS = 8  # that make up each end of an input
_LOG_MARGIN = 1.0  # in ranges
_RECORD_SHARE = 0.5  # of a wide table's rows. If more hold some input's extreme, a record is ordinary.


def margins(Z: Array, splitter: Splitter) -> Array:
    """Give the room below and above each input's range."""
    if splitter.ordered:  # an input that wanders will wander on, and the intervals were set on later rows
        return np.maximum(_usual_margins(Z), _LOG_MARGIN * np.ptp(Z, axis=0) * _persistence(Z))
    # A row's repeats and its group tell nothing of how far away a new setting lies.
    return _usual_margins(Z[np.unique(splitter.blocks, return_index=True)[1]])


def _persistence(Z: Array) -> Array:
    """Give each input's correlation with the row before: near 1 if it wanders, and near 0 if it is steady."""
    centred = Z - Z.mean(axis=0)
    return (centred[1:] * centred[:-1]).sum(axis=0) / ((centred**2).sum(axis=0) + 1e-300)


def _usual_margins(Z: Array) -> Array:
    span = np.ptp(Z, axis=0)
    (rows, inputs), sides = Z.shape, np.stack([-Z, Z], axis=1)
    if inputs > rows > 2 and len(np.unique(sides.argmax(axis=0))) > _RECORD_SHARE * rows:
        # The records' leads over the next rows show how long the tails are. The greatest two may be typos.
        least, *_, second, record = np.sort(sides, axis=0)
        lead = np.divide(record - second, second - least, out=np.zeros_like(least), where=second > least)
        return min(inputs / rows, _LEADS * np.sort(lead, axis=None)[-3]) * np.array([span, span])

    # A new row passes one of the 2·inputs extremes with a chance of up to 2·inputs / (rows + 1). In an
    # exponential tail, that falls by e with each length, which is the mean excess of the tail's rows.
    tail = np.sort(sides, axis=0)[-1 - min(_TAIL_ROWS, rows // 2) :]
    length = (tail - tail[0]).sum(axis=0) / max(len(tail) - 1, 1)
    room = length * max(0.0, np.log(2 * inputs / (REFUSED * (rows + 1))))
    # A last level that was repeated, at least half as often as the others, was chosen and has no tail.
    is_chosen = has_levels(Z) & ((sides == tail[-1]).sum(axis=0) > np.maximum(1, rows / level_counts(Z) / 2))
    return np.minimum(room, _MOST_MARGIN * span) * ~is_chosen


def has_levels(Z: Array) -> Flags:
    """Which inputs take only a few values, as in a designed experiment."""
    return level_counts(Z) <= np.clip(len(Z) // _ROWS_PER_LEVEL, *_LEVELS)
