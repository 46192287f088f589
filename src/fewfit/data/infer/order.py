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

# Tuned: benchmarks/questions.py --constants varies these.
_FEWEST_LOG_ROWS = 20
# The first four are lag-1 autocorrelations.
_SMOOTH_INPUTS, _THEIR_TARGET = 0.7, 0.5  # of the ranks of a log's inputs, and then of its target
_TARGET_ALONE = 0.9  # of the target's ranks, if the inputs show nothing
_DRIFT = 0.45  # of the residuals around a curve in time
_DRIFT_SHARE = 0.02  # of the target's variance that such residuals must have for a log to be assumed
_SWEEP_EXCEPTIONS, _SORTED_EXCEPTIONS = 0.15, 0.02  # shares of a column's steps that go against its direction
_MOST_BLOCKS = 9  # of a column by which the table was arranged
_ELAPSED_STEPS = 0.9  # the share of rows in which an elapsed time moves on
_NEIGHBOUR_ADVANTAGE = 0.75  # the squared error of the row before as a prediction, over the nearest row's

_STANDARD_ERRORS = 3  # the autocorrelation of n independent values has a standard error of 1/√n
_MOST_ROWS, _MOST_COMPARED, _MOST_CELLS = 5000, 1000, 500_000  # these bound the time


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
    """A doubt whether a table without timestamps is a log. Groups must have been found first."""
    inputs, grouped = draft.inputs, group_rows(draft)
    are_mixed = grouped and (grouped[0].kind != "id" or not follow_each_other(grouped[1]))
    if draft.stated.says_order or draft.stated.ungrouped or are_mixed:
        return None
    # Rows of one batch resemble each other anyway, so batches are judged by their first rows.
    rows = np.unique(grouped[1], return_index=True)[1] if grouped else slice(None)
    pairs = zip(inputs.names, inputs.numbers().T, strict=True)
    time = next((name for name, x in pairs if is_elapsed(name, x)), None)
    X = inputs.without([time]).X
    if not X.shape[1] or (fills_grid(inputs.X) and not time) or (time and design_kind(X, False) != "none"):
        return None
    if (strength := serial_dependence(X[rows], draft.y[rows], has_time=bool(time))) == "none":
        return None
    evidence = Message("Each row resembles the one before it.")
    keywords = {"time": time} if time else {"ordered": True}
    return _doubt([time] if time else [], evidence, keywords, likely=strength == "strong")


def is_elapsed(name: str, x: Array) -> bool:
    """Whether the column has the name of a time, and only rises or only falls."""
    known = x[~np.isnan(x)]
    if not is_named_as_time(name) or len(known) < _FEWEST_LOG_ROWS:
        return False
    steps = np.diff(known) * np.sign(known[-1] - known[0])
    return bool(np.mean(steps > 0) >= _ELAPSED_STEPS and not (steps < 0).any())


def serial_dependence(X: Array, y: Array, has_time: bool = False) -> Strength:
    """The strength of the rows' autocorrelation, beyond what sorting explains. X does not hold the time."""
    if len(y) < _FEWEST_LOG_ROWS:
        return "none"
    rows = min(_MOST_ROWS, _MOST_CELLS // max(1, X.shape[1]))
    X, y = filled(X[:rows]), y[:rows]
    ranked, position = ranks(np.c_[X, y]), cubic(np.arange(len(y), dtype=float))
    stepwise = np.mean(np.diff(ranked, axis=0) == 0, axis=0) > 0.5
    # A map or a curve is measured in sweeps, each of which is sorted.
    swept = _are_monotone(ranked, _SWEEP_EXCEPTIONS)
    arranged = _are_monotone(ranked, _SORTED_EXCEPTIONS) | [_in_few_blocks(x) for x in ranked.T]
    # Whatever a table is sorted by, the columns that depend on it follow.
    smoothness = _autocorrelation(residuals(ranked, position) if arranged.any() or has_time else ranked)
    free, target = ~(stepwise | arranged | swept)[:-1], smoothness[-1]
    are_smooth = (
        2 * free.sum() > (~stepwise | arranged)[:-1].sum()
        and np.median(smoothness[:-1][free]) >= _SMOOTH_INPUTS
    )
    if are_smooth and target >= _THEIR_TARGET:
        return "strong"
    if has_time:
        # A curing time acts along a smooth curve. A process drifts around any such curve.
        drift = residuals(y, np.c_[position, with_squares(X)])
        if _autocorrelation(drift) < max(_DRIFT, _STANDARD_ERRORS / len(y) ** 0.5):
            return "none"
        return "strong" if drift.var() > _DRIFT_SHARE * y.var() else "weak"
    if arranged.any():
        return "none"
    if target >= _TARGET_ALONE and not swept[:-1].any():
        return "strong"
    return "weak" if target >= _THEIR_TARGET and _previous_row_predicts_better(X, y) else "none"


def _previous_row_predicts_better(X: Array, y: Array) -> bool:
    """Whether it beats the row with the nearest inputs, as it does in a log but not in a sorted table."""
    Z, y = standardised(X[:_MOST_COMPARED]), y[:_MOST_COMPARED]
    nearest = (cdist(Z, Z) + np.diag(np.full(len(y), np.inf))).round(9).argmin(axis=1)
    return bool(np.mean(np.diff(y) ** 2) < _NEIGHBOUR_ADVANTAGE * np.mean((y - y[nearest]) ** 2))


def _are_monotone(X: Array, exceptions: float) -> Flags:
    """Whether each column only rises or only falls, apart from this share of its steps."""
    steps = np.diff(X, axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    moves = rises + falls
    # One blank cell makes one exception. Among four steps or fewer, that would leave no direction to see.
    return (np.minimum(rises, falls) <= np.maximum(exceptions * moves, moves > 4)) & (moves > 0)


def _in_few_blocks(x: Array) -> bool:
    """Whether each of a few values fills one block of rows, as the material does in a table of curves."""
    return bool(0 < np.count_nonzero(np.diff(x)) == labels(x).max() <= _MOST_BLOCKS)


def _autocorrelation(X: Array) -> Array:
    Z = standardised(X)
    return (Z[1:] * Z[:-1]).mean(axis=0)


def _doubt(columns: list[str], evidence: Message, keywords: Keywords, likely: bool) -> Doubt:
    question = Message("Is this a log whose later rows you will predict, or are the rows separate runs?")
    log = Choice(Message("For later times"), Message("A log, in time order"), keywords)
    runs = Choice(Message("For separate runs"), Message("Separate runs"), {"unordered": True})
    return Doubt("order", columns, question, evidence, (log, runs), log if likely else runs)
