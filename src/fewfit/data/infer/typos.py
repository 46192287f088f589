"""Finding mistyped cells. This is the one rule, for a table's questions and for `auto` on bare arrays.

Honest data have far values too. So a result must stand apart from even the worst of the other rows, on
whichever scale suits them. And an input must lie beyond a gap, in a row whose result does not bear it out.
"""

from dataclasses import dataclass, replace

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices, evenly
from fewfit.data.infer.smoother import Smoother, smoothers
from fewfit.data.patterns import standardised

_SLIPS = np.array([0.1, 10, 0.01, 100, 0.001, 1000])  # of the decimal point, the likeliest first
_FEWEST_OTHERS = 5  # rows, from which anything can be expected
_MOST_TYPOS, _ROWS_PER_TYPO = 10, 10  # choices: more than that are a trait of the data
_HARM = 1 / 6  # a choice: of the results' sum of squares, which one squared miss must pass
_SMALL = 0.01  # a choice: of the results' deviation
_MOST_ROWS, _MOST_CELLS, _ENDS = 1000, 100_000, 20  # these bound the time

# Tuned: benchmarks/typos.py --constants varies these.
_FAR, _APART = 6.0, 2.0  # a result's miss, in deviations and over the worst miss of the other rows
_UNSURE_ROWS = 3  # with so many more rows than inputs, the deviation is so unsure that a miss counts half
_WILD = 2.0  # if no slip explains it: times as far and as apart, and its miss in deviations of the results
_FITS = 3.5  # deviations, within which a mended row must lie
_STRETCH = 0.5  # of the range of an input's other values, by which one must lie beyond them
_TAIL = 8  # values at the end of an input, whose spacing tells how far the next may lie
_USUAL_GAP = 0.1  # the least chance of the gap that a mended input leaves
_SKEWED = 1.0  # from which an input's gap is judged on a log scale
_INPUT_ODDS = 100.0  # against a slip in any one far input


@dataclass(frozen=True)
class Typo:
    row: int
    input: int | None  # None for the result
    expected: tuple[float, ...]  # the result that the other rows suggest, or their range of this input


@dataclass(frozen=True)
class _FarInput:
    typo: Typo
    meant: float
    chance: float  # of so wide a gap in an honest table


def find_typos(X: Array, y: Array, is_exact: Flags | None = None, ordered: bool = False) -> list[Typo]:
    """X has no gaps. A result that is not exact, such as a limit, is never called mistyped."""
    most = min(_MOST_TYPOS, max(1, len(y) // _ROWS_PER_TYPO), len(y) - _FEWEST_OTHERS)
    if most < 1:
        return []
    far = sorted(_far_inputs(X), key=lambda each: (each.chance, each.typo.row))[:most]
    _, which, counts = np.unique(y, return_inverse=True, return_counts=True)
    # A value that recurs was meant.
    is_open = (counts[which] == 1) & (True if is_exact is None else is_exact)
    rows = np.union1d(_telling_rows(X, y), np.array([each.typo.row for each in far], np.intp))
    X, y, typos = X[rows], y[rows], []
    trusted = ~np.isin(rows, [each.typo.row for each in far])
    if far and np.ptp(y[trusted]):
        smoother = smoothers(X, y, trusted)[0]
        slipped = (each.typo for each in far[::-1] if _slipped(smoother, each, rows))
        typos = list({each.row: each for each in slipped}.values())
    trusted = ~np.isin(rows, [each.row for each in typos])
    results = _result_typos(X, y, trusted, is_open[rows], min(most, int(trusted.sum()) - _FEWEST_OTHERS))
    results = [replace(each, row=int(rows[each.row])) for each in results]
    # In a log, far results that follow each other are a change of the process.
    beside = {each.row + step for each in results for step in (-1, 1) if ordered}
    beside |= {len(is_open) - 1} if ordered else set()  # nothing follows the last, which may begin a change
    return typos + [each for each in results if each.row not in beside]


def _telling_rows(X: Array, y: Array) -> Indices:
    """Sample a long table, with its highest and lowest results, since only those can do harm."""
    order = np.argsort(y, kind="stable")
    most = np.clip(_MOST_CELLS // X.shape[1], _MOST_ROWS // 5, _MOST_ROWS)
    return np.r_[evenly(len(y), int(most)), order[:_ENDS], order[-_ENDS:]]


def _result_typos(X: Array, y: Array, trusted: Flags, is_open: Flags, most: int) -> list[Typo]:
    """One typo can hide another, so the worst rows are set aside in turn, as in Rosner's (1983) test."""
    if most < 1 or not np.ptp(y[trusted]):
        return []
    found: list[Typo] = []
    suspects: list[int] = []
    fits = smoothers(X, y, trusted)
    while len(suspects) < most and (trusted & is_open).any():
        # A typo can itself make a scale look likely, so the worst row is sought on both.
        sizes = np.array([each.sizes * (trusted & is_open) for each in fits])
        suspects.append(int((sizes / np.maximum(np.sort(sizes)[:, [-most - 1]], 1)).max(axis=0).argmax()))
        trusted[suspects[-1]] = False
        if not np.ptp(y[trusted]):
            break
        fits = smoothers(X, y, trusted)
        if all(typos := [_result_typo(fits[0], row) for row in suspects]):
            found = list(filter(None, typos))
        if max(fits[0].sizes[suspects[-1]], fits[0].worst) < _FAR:
            break
    return found


def _result_typo(smoother: Smoother, row: int) -> Typo | None:
    count = int(smoother.trusted.sum())
    spare = max(count - smoother.X.shape[1], count / 4)  # even among very many inputs, the fit leaves some
    excess = smoother.sizes[row] / max(_FAR * (1 + _UNSURE_ROWS / spare), _APART * smoother.worst)
    if excess < 1:
        return None
    (expected,), (deviation,) = smoother.expect(smoother.X[[row]])
    value, typo = smoother.y[row], Typo(row, None, (smoother.restored(expected),))
    # Among many rows, a lesser stray does little harm, and is left to the check for outliers.
    harmful = np.clip(np.sqrt(_HARM * len(smoother.y)), _WILD, _FAR) * smoother.spread
    if excess > _WILD and smoother.sizes[row] * deviation > harmful:
        return typo
    # A miss that shows only on a log scale does little harm too, so it must be the clearer.
    if excess < _WILD and abs(value - typo.expected[0]) < _SMALL * smoother.y[smoother.trusted].std():
        return None
    mended = np.abs(smoother.warped(value * _SLIPS) - expected).min() / deviation
    # Where about nothing is expected, as beside a peak, any number at all is ten times too large.
    return typo if mended < _tolerance(smoother) and np.sign(value) * expected > _FITS * deviation else None


def _tolerance(smoother: Smoother) -> float:
    """The deviations that a mended row may miss by: as many as the others do, as long as it is not far."""
    return float(np.clip(smoother.worst, _FITS, _FAR))


def _slipped(smoother: Smoother, far: _FarInput, rows: Indices) -> bool:
    """Whether the gap and the row's result together outweigh the odds against a slip."""
    row = rows.searchsorted(far.typo.row)
    both = smoother.X[[row, row]]
    both[1, far.typo.input] = far.meant
    expected, deviations = smoother.expect(both)
    z = (smoother.warped(smoother.y[row]) - expected) / deviations
    as_written, mended = (1 + z**2 / 4) ** -2.5 / deviations  # Student's t, with 4 degrees of freedom
    # So far out the fit may be quite wrong, and a real row could have any result.
    as_written = (as_written + 1 / smoother.spread) / 2
    return bool(abs(z[1]) < _tolerance(smoother) and mended > _INPUT_ODDS * far.chance * as_written)


def _far_inputs(X: Array) -> list[_FarInput]:
    """The lone cells beyond a gap at either end of an input, which a slip would bring to the others."""
    found = []
    for at, column in enumerate(X.T):
        x = np.sort(column)
        for row, rest in ((int(column.argmax()), x[:-1]), (int(column.argmin()), x[1:])):
            value, low, high = float(column[row]), float(rest[0]), float(rest[-1])
            if low == high or max(value - high, low - value) < _STRETCH * (high - low):
                continue
            meant = next((each for each in value * _SLIPS if _gap_chance(each, rest) > _USUAL_GAP), 0)
            if meant and (chance := X.shape[1] * _gap_chance(value, rest)) < 1:
                found.append(_FarInput(Typo(row, at, (low, high)), meant, chance))
    return found


def _gap_chance(value: float, others: Array) -> float:
    """The chance of a value so far beyond the others, which ascend, if their tail is exponential.

    A skewed column, such as a dilution series, is expected to have wide gaps. It is taken on a log scale,
    where the estimate of the tail is Hill's (1975).
    """
    if others[0] <= value <= others[-1]:
        return 1.0
    descending = np.r_[value, others[::-1]] if value > others[-1] else -np.r_[value, others]
    x = descending - min(descending[-1], 0)
    if descending[0] < 0:  # these are the values nearest to zero
        x = -np.log(-descending)
    elif np.mean(standardised(x[1:]) ** 3) > _SKEWED:
        x = np.log(x[x > 0])
    rest = x[1:]
    tail = max(min(_TAIL, len(rest) - 1), int(np.sum(rest == rest[:1])))
    if tail >= len(rest):
        return 1.0
    excess = np.sum(rest[:tail] - rest[tail]) + rest[0] - rest[tail]
    return float((1 + (x[0] - rest[0]) / excess) ** -tail) if excess else 1.0
