"""The process window: a box of settings around the chosen one, which all keep the minimum chance.

The box starts as that setting, and its faces move outward in turn. A face whose move would let in a bad
setting halves its stride. So all ranges grow alike, until none can grow without another shrinking.
Faces are tested at few points, so the box is then searched for a bad setting, and cut wherever one is found.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit._utils.formatting import some
from fewfit.messages import InputError
from fewfit.optimizer.question import Question
from fewfit.optimizer.space import Space, without_dust
from fewfit.reading.names import find_column

_MOST_INPUTS = 10  # a stated limit: each further range would narrow the others
# These trade time for precision. Strides are shares of an input's range.
_FIRST_STRIDE, _LONGEST_STRIDE, _SHORTEST_STRIDE = 1 / 64, 1 / 8, 1 / 300
_FACE_POINTS = 16  # on a face, and as many again among its corners
_DOUBTFUL_POINTS = 4  # of those, whose chance under tolerances is found in full. The audit finds every one's.
_MOST_ORDERS = 5
_AUDIT_POINTS, _AUDIT_RADII = 256, (0.2, 0.05)
_SWEEP_POINTS = 9
_MAP_POINTS = {1: 201, 2: 41}  # along each axis, by the number of axes


class ChanceMap(NamedTuple):
    """A slice through the chosen setting. Grids run up and then across, with NaN where no mixture exists."""

    ticks: list[Array]  # the values along each axis
    chance: Array
    margins: Array  # a grid for each spec, which is 0 at its edge
    in_range: Flags


@dataclass(frozen=True, eq=False)
class Window:
    question: Question
    setting: Array
    ranked: Indices  # the inputs that are numbers: those that may move first, and then by their effect
    ends: Array | None  # the lows and the highs; None if the setting itself lacks the minimum chance

    @classmethod
    def around(cls, question: Question, setting: Array) -> "Window":
        window = cls(question, setting, _ranked(question, setting), None)
        if question.confirmation.chance(setting[None])[0] < question.min_chance:
            return window
        return replace(window, ends=_audited(question, setting, _widest(question, setting, window.inputs)))

    @property
    def inputs(self) -> Indices:
        """The inputs that get a range. The others stay at the setting."""
        space = self.question.space
        return np.sort(self.ranked[(space.high > space.low)[self.ranked]][:_MOST_INPUTS])

    def table(self) -> pd.DataFrame:
        low, high = np.full((2, len(self.setting)), np.nan) if self.ends is None else self.ends
        columns = {
            "input": self.question.model.schema.names,
            "setting": self.setting,
            "low": low,
            "high": high,
        }
        if tolerances := self.question.tolerances:
            columns["tolerance"] = without_dust(tolerances.reach(self.setting))
        return pd.DataFrame(columns).iloc[self.inputs].reset_index(drop=True)

    def axes(self, wanted: Sequence[str] = ()) -> list[int]:
        """Return the inputs of a map: those wanted, then those that matter most. There may be just one."""
        names, parts = self.question.model.schema.names, self.question.model.structure.mixture_parts
        chosen = [names.index(find_column(names, name)) for name in wanted]
        if len(set(chosen) & set(self.ranked)) < len(chosen) or len(chosen) > 2:
            raise InputError(
                "The window is drawn over two different inputs that are numbers. Choose from: {names}.",
                names=some(names[at] for at in np.sort(self.ranked)),
            )
        found: list[int] = []
        for at in [*chosen, *self.ranked.tolist()]:
            if at not in found and {*found, at} != set(parts):  # of two parts, each decides the other
                found.append(at)
        return found[:2] if chosen else sorted(found[:2])

    def map(self, axes: Sequence[int]) -> ChanceMap:
        """Vary these inputs over the data's range. The other parts of a mixture make up its total."""
        question, runs, space = self.question, self.question.runs.X, self.question.space
        low, high = np.minimum(runs.min(axis=0), space.low), np.maximum(runs.max(axis=0), space.high)
        along = replace(space, low=low, high=high).at(np.linspace(0, 1, _MAP_POINTS[len(axes)])[:, None])
        grids = np.meshgrid(*(ticks := [along[:, at] for at in axes]))
        X = np.tile(self.setting, (grids[0].size, 1))
        X[:, axes] = np.column_stack([grid.ravel() for grid in grids])
        exists, parts = np.ones(len(X), bool), question.model.structure.mixture_parts
        if rest := [at for at in parts if at not in axes]:
            left = self.setting[parts].sum() - X[:, [at for at in parts if at in axes]].sum(axis=1)
            shares = self.setting[rest] + 1e-12
            X[:, rest], exists = left.clip(0)[:, None] * shares / shares.sum(), left >= -1e-9
        Y, blank = question.predict(X), np.where(exists, 0, np.nan)
        in_range = np.all([each.predictor.in_range(X) for each in question.model.responses], axis=0)
        return ChanceMap(
            ticks,
            (question.confirmation.chance(X) + blank).reshape(shape := grids[0].shape),
            np.array([(spec.margin(X, Y) + blank).reshape(shape) for spec in question.specs]),
            (in_range | ~exists).reshape(shape),
        )

    def verdicts(self) -> tuple[Flags, Flags]:
        """Return which runs met all specs, and which failed one. A run that lacks a result may be neither."""
        runs, specs = self.question.runs, self.question.specs
        margins = np.array([spec.margin(runs.X, runs.Y) for spec in specs])
        # A result that is only a limit may really be better (1) or worse (−1).
        sides = np.array([spec.sign * runs.sides[:, spec.response] for spec in specs])
        met, failed = (margins >= 0) & (sides >= 0), (margins < 0) & (sides <= 0)
        return np.asarray(met.all(axis=0)), np.asarray(failed.any(axis=0))


def _ranked(question: Question, x: Array) -> Indices:
    space, runs = question.space, question.runs
    numbers = np.flatnonzero(~space.categorical & (np.ptp(runs.X, axis=0) > 0))
    if not len(numbers):
        return numbers
    sweep = np.quantile(runs.X, np.linspace(0, 1, _SWEEP_POINTS), axis=0)
    X = np.vstack([np.where(np.arange(len(x)) == at, sweep, x) for at in numbers])
    Y, units = question.predict(X), np.nanstd(runs.Y, axis=0) + 1e-300
    margins = np.array([spec.margin(X, Y) / units[spec.response] for spec in question.specs])
    effects = np.ptp(margins.reshape(len(margins), len(numbers), -1), axis=2).max(axis=0)
    return numbers[np.lexsort((-effects, (space.high == space.low)[numbers]))]


def _widest(question: Question, x: Array, inputs: Indices) -> Array:
    space, ends = question.space, np.array([x, x])
    inner = np.random.default_rng(0).random((_FACE_POINTS, len(x))).argsort(axis=0) / (_FACE_POINTS - 1)
    corners = np.random.default_rng(0).integers(0, 2, inner.shape)
    corners[:, inputs[:4]] = np.arange(_FACE_POINTS)[:, None] >> np.arange(len(inputs[:4])) & 1
    strides = {(side, at): _FIRST_STRIDE for at in inputs.tolist() for side in (0, 1)}
    blocked = set()
    while strides:
        for (side, at), stride in list(strides.items()):
            wider = ends.copy()
            wider[side, at], is_least = _next_end(space, ends[side], at, (2 * side - 1) * stride)
            face, slab = wider.copy(), wider.copy()
            face[:, at], slab[1 - side, at] = wider[side, at], ends[side, at]
            points = np.r_[
                face[0] + np.r_[inner, corners] * (face[1] - face[0]),
                slab[0] + inner[::2] * (slab[1] - slab[0]),  # or a long stride could jump a narrow gap
                _worst(question, face),
            ]
            is_at_limit = wider[side, at] == ends[side, at]
            if not is_at_limit and _holds(question, _within(space, wider, points, at)):
                ends, is_slow = wider, (side, at) in blocked
                strides[side, at] = stride if is_slow else min(1.5 * stride, _LONGEST_STRIDE)
            elif is_at_limit or is_least or stride < _SHORTEST_STRIDE:
                del strides[side, at]
            else:
                blocked.add((side, at))
                strides[side, at] = stride / 2
    return ends


def _audited(question: Question, x: Array, ends: Array) -> Array:
    space = question.space
    while (bad := _bad_setting(question, ends)) is not None and (bad != x).any():
        # The cut that takes the least share of a range. It falls on a rounded value, short of that setting.
        sides = (bad > x).astype(int)
        lost = np.abs(ends[sides, np.arange(len(x))] - bad) / (ends[1] - ends[0] + 1e-300)
        at = int(np.where(bad == x, np.inf, lost).argmin())
        cut = _next_end(space, bad, at, (1 - 2 * sides[at]) * 2 * _SHORTEST_STRIDE)[0]
        ends[sides[at], at] = np.clip(cut, *sorted([x[at], bad[at]]))
    for each in _box(space, ends).constraints:  # the other parts may not let a part reach its own ends
        terms, tied = np.sort(each.weights * ends, axis=0), each.weights != 0
        others = terms.sum(axis=1, keepdims=True) - terms
        reached = np.sort((each.limit - others[:, tied]) / each.weights[tied], axis=0)
        stepped, start, step = space.discrete[tied], space.low[tied], space.grain(x)[tied]
        inward = np.array([[1], [-1]])
        on_steps = start + inward * np.ceil(inward * (reached - start) / step - 1e-6) * step
        ends[:, tied] = ends[:, tied].clip(*without_dust(np.where(stepped, on_steps, reached)))
    return ends


def _bad_setting(question: Question, ends: Array) -> Array | None:
    """The worst that is found: first all over the box and its faces, and then around the worst so far."""
    box, rng = _box(question.space, ends), np.random.default_rng(0)
    shares = rng.uniform(-0.25, 1.25, (_AUDIT_POINTS, ends.shape[1]))
    X = ends[0] + shares * (ends[1] - ends[0])
    for radius in (*_AUDIT_RADII, 0):
        if not len(X := np.unique(box.repair(X), axis=0)):
            break
        chances = question.confirmation.chance(X) * question.covers(X)
        if chances.min() < question.min_chance:
            return X[chances.argmin()]
        X = rng.choice(X[np.argsort(chances)[:8]], _AUDIT_POINTS // 4)
        X += radius * rng.normal(size=X.shape) * (ends[1] - ends[0])
    return None


def _next_end(space: Space, end: Array, at: int, stride: float) -> tuple[float, bool]:
    """A rounded value about a stride further, and whether there is none nearer."""
    aim = space.at(space.shares(end) + stride * (np.arange(len(end)) == at))
    grain, start = space.grain(aim)[at], space.low[at] * space.discrete[at]
    way = np.sign(stride)
    now, then = (np.floor(way * (each[at] - start) / grain + 1e-6) for each in (end, aim))
    value = without_dust(np.array(start + way * max(now + 1, then) * grain))
    return float(value.clip(space.low[at], space.high[at])), bool(then <= now + 1)


def _worst(question: Question, ends: Array) -> Array:
    """Find each condition's corner at which every input is at its worse end. A box has too many to try."""
    free, middle = np.flatnonzero(ends[1] > ends[0]), ends.mean(axis=0)
    if len(free) < 4:
        return ends[:0]
    X = np.vstack([np.where(np.eye(len(middle))[free], end, middle) for end in ends])
    Y = question.predict(X)
    margins = np.c_[
        *(spec.margin(X, Y) for spec in question.specs), question.room(X), -question.space.excess(X)
    ]
    corners = np.tile(middle, (margins.shape[1], 1))
    corners[:, free] = np.where((margins[: len(free)] < margins[len(free) :]).T, *ends[:, free])
    return corners


def _box(space: Space, ends: Array) -> Space:
    equalities = tuple(each for each in space.constraints if each.relation == "=")
    return replace(space, low=ends[0], high=ends[1], discrete=space.categorical, constraints=equalities)


def _within(space: Space, ends: Array, points: Array, moved: int) -> Array:
    """The points, shifted within the box so that they keep a mixture's total.

    One part after another makes up the total, in several orders, so that corners become the corners of the
    blends that are possible. The part whose face has moved gives way last.
    """
    box, rng = _box(space, ends), np.random.default_rng(0)
    for each in box.constraints:
        tied = np.flatnonzero(each.weights)
        others, found = rng.permutation(tied[tied != moved]), []
        for turn in range(min(len(others), _MOST_ORDERS) or 1):
            found.append(X := points.copy())
            for at in [*np.roll(others, turn), *tied[tied == moved]]:
                X[:, at] = (X[:, at] + (each.limit - X @ each.weights) / each.weights[at]).clip(*ends[:, at])
        points = np.vstack(found)
    return np.unique(box.repair(without_dust(points)), axis=0)


def _holds(question: Question, X: Array) -> bool:
    if not len(X):
        return True
    if not question.covers(X).all():
        return False
    doubtful = question.confirmation.least_likely(X, _DOUBTFUL_POINTS)
    return bool((question.confirmation.chance(doubtful) >= question.min_chance).all())
