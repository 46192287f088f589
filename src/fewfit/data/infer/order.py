"""Whether a table is a log, whose later rows are to be predicted from the earlier ones."""

from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from fewfit._utils.arrays import Array, Flags
from fewfit.data.infer.design import design_kind, find_mixture
from fewfit.data.infer.doubt import Choice, Doubt
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.groups import follow_each_other, group_rows
from fewfit.data.infer.kinds import is_named_as_time
from fewfit.data.infer.repeats import fills_grid
from fewfit.data.patterns import cubic, filled, labels, ranks, residuals, standardised, with_squares
from fewfit.data.statements.stated import Keywords
from fewfit.messages import Message

Strength = Literal["none", "weak", "strong"]

_FEWEST_ROWS = 20
_MOST_ROWS, _MOST_COMPARED, _MOST_CELLS = 5000, 1000, 500_000
# Lag-1 autocorrelations of ranks, as benchmarks/questions.py measures them on logs and on sorted tables.
_SMOOTH_INPUTS, _THEIR_TARGET, _TARGET_ALONE, _DRIFT = 0.7, 0.5, 0.9, 0.45


def doubt_timestamps(draft: Draft) -> Doubt | str | None:
    """The time column of what is plainly a log, or a doubt if the dates may only say when runs were made."""
    if draft.stated.unordered or draft.stated.independent or draft.stated.time:
        return None
    X, timeline = draft.inputs.X, draft.timeline()
    if draft.stated.ordered:
        return timeline.column if timeline else None
    if design_kind(X, bool(find_mixture(draft.inputs.numbers()))) == "balanced":
        return None
    for each in [timeline] if timeline else map(draft.timeline, _shuffled_timestamps(draft)):
        assert each
        if (grouped := group_rows(draft)) and not follow_each_other(grouped[1][each.order]):
            return None  # units that were measured side by side
        if serial_dependence(X[each.order], draft.y[each.order]) == "strong":
            return each.column
    if not timeline:
        return None
    evidence = Message("The times in “{name}” are in order.", name=timeline.column)
    return _doubt([timeline.column], evidence, {"time": timeline.column}, likely=True)


def _shuffled_timestamps(draft: Draft) -> list[str]:
    return [
        name
        for name, cells in draft.whole.frame.items()
        if cells.dtype.kind == "M"
        and name not in draft.stated.ignore
        and cells.notna().all()
        and cells.nunique() > len(cells) / 2
    ]


def doubt_row_order(draft: Draft) -> Doubt | None:
    """Of a table without timestamps. The rows of a batch resemble each other too, so groups come first."""
    inputs, grouped = draft.inputs, group_rows(draft)
    if (
        draft.stated.says_order
        or draft.stated.ungrouped
        or (grouped and (grouped[0].kind != "id" or not follow_each_other(grouped[1])))
    ):
        return None
    # Rows of one batch resemble each other anyway, so batches are judged by their first rows.
    rows = np.unique(grouped[1], return_index=True)[1] if grouped else slice(None)
    time = next(
        (name for name, x in zip(inputs.names, inputs.numbers().T, strict=True) if _is_elapsed(name, x)), None
    )
    X = inputs.without([time]).X
    if not X.shape[1] or (fills_grid(inputs.X) and not time) or (time and design_kind(X, False) != "none"):
        return None
    if (strength := serial_dependence(X[rows], draft.y[rows], has_time=bool(time))) == "none":
        return None
    evidence = Message("Each row resembles the one before.")
    keywords = {"time": time} if time else {"ordered": True}
    return _doubt([time] if time else [], evidence, keywords, likely=strength == "strong")


def _is_elapsed(name: str, x: Array) -> bool:
    """It has the name of a time, and only rises or falls."""
    known = x[~np.isnan(x)]
    if not is_named_as_time(name) or len(known) < _FEWEST_ROWS:
        return False
    steps = np.diff(known) * np.sign(known[-1] - known[0])
    return bool(np.mean(steps > 0) >= 0.9 and not (steps < 0).any())


def serial_dependence(X: Array, y: Array, has_time: bool = False) -> Strength:
    """How far each row resembles the one before, beyond what sorting explains. X is without the time."""
    if len(y) < _FEWEST_ROWS:
        return "none"
    rows = min(_MOST_ROWS, _MOST_CELLS // max(1, X.shape[1]))
    X, y = filled(X[:rows]), y[:rows]
    ranked, position = ranks(np.c_[X, y]), cubic(np.arange(len(y), dtype=float))
    held = np.mean(np.diff(ranked, axis=0) == 0, axis=0) > 0.5
    # A map or a curve is measured in sweeps, each of which is sorted.
    swept = _one_way(ranked, 0.15)
    by_hand = _one_way(ranked, 0.02) | [_in_few_blocks(x) for x in ranked.T]
    # Whatever a table is sorted by, the columns that depend on it follow.
    smoothness = _autocorrelation(residuals(ranked, position) if by_hand.any() or has_time else ranked)
    free, target = ~(held | by_hand | swept)[:-1], smoothness[-1]
    are_smooth = (
        2 * free.sum() > (~held | by_hand)[:-1].sum() and np.median(smoothness[:-1][free]) >= _SMOOTH_INPUTS
    )
    if are_smooth and target >= _THEIR_TARGET:
        return "strong"
    if has_time:
        # A curing time acts along a smooth curve. A process wanders about any curve.
        drift = residuals(y, np.c_[position, with_squares(X)])
        if _autocorrelation(drift) < max(_DRIFT, 3 / len(y) ** 0.5):
            return "none"
        return "strong" if drift.var() > 0.02 * y.var() else "weak"
    if by_hand.any():
        return "none"
    if target >= _TARGET_ALONE and not swept[:-1].any():
        return "strong"
    return "weak" if target >= _THEIR_TARGET and _last_row_tells_more(X, y) else "none"


def _last_row_tells_more(X: Array, y: Array) -> bool:
    """Than the row with the most similar inputs does. In a table that is only sorted, it does not."""
    Z, y = standardised(X[:_MOST_COMPARED]), y[:_MOST_COMPARED]
    nearest = (cdist(Z, Z) + np.diag(np.full(len(y), np.inf))).round(9).argmin(axis=1)
    return bool(np.mean(np.diff(y) ** 2) < 0.75 * np.mean((y - y[nearest]) ** 2))


def _one_way(X: Array, exceptions: float) -> Flags:
    """Whether each column only rises or only falls, but for this share of its steps, or one blank cell."""
    steps = np.diff(X, axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    moves = rises + falls
    return (np.minimum(rises, falls) <= np.maximum(exceptions * moves, moves > 4)) & (moves > 0)


def _in_few_blocks(x: Array) -> bool:
    """As the material does in a table of several curves."""
    return bool(0 < np.count_nonzero(np.diff(x)) == labels(x).max() < 10)


def _autocorrelation(X: Array) -> Array:
    Z = standardised(X)
    return (Z[1:] * Z[:-1]).mean(axis=0)


def _doubt(columns: list[str], evidence: Message, keywords: Keywords, likely: bool) -> Doubt:
    question = Message("Is this a log whose later rows you will predict, or are the rows separate runs?")
    log = Choice(Message("For later times"), Message("A log, in time order"), keywords)
    runs = Choice(Message("For separate runs"), Message("Separate runs"), {"unordered": True})
    return Doubt("order", columns, question, evidence, (log, runs), log if likely else runs)
