"""What the order of the columns suggests. People put settings on the left, and results on the right."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewfit._utils.arrays import Array, Flags, evenly
from fewfit.data.infer.design import MOST_LEVELS, are_crossed, find_mixture
from fewfit.data.infer.draft import Draft
from fewfit.data.infer.result_names import is_scatter_of
from fewfit.data.infer.roles import Inputs
from fewfit.data.patterns import (
    SIGNIFICANCE,
    correlations,
    f_test,
    filled,
    logged,
    ranks,
    residuals,
    standardised,
    with_squares,
)

# Tuned: benchmarks/questions.py --constants varies these.
_RARE_SHARE = 0.25  # a yes or a no that is rarer than this was not set
_EVEN_STEPS = 0.9  # the share of equal steps between the levels of a swept input
_FOLLOWS = 0.4  # the share of a result's variance that the settings explain
_COMPUTED = 0.999  # the same for a column that is worked out from them, such as a ratio
_MOST_SKEW = 1.0  # of a setting
_UNRELATED = 0.3  # the correlation of two settings, at most
_ROWS_PER_REGRESSOR = 8
_STANDARD_ERRORS = 3.5

_MOST_ROWS, _MOST_REGRESSORS, _MOST_TRIED = 1000, 12, 30  # these bound the time


@dataclass(frozen=True, eq=False)
class ColumnLayout:
    """The inputs that stand before the last target, and those after it."""

    inputs: Inputs  # in the file's order
    X: Array  # a sample of their rows, without gaps
    y: Array
    before: int  # how many
    between: list[int]  # those that stand between two targets
    is_middle: bool  # whether the file has measurements on both sides, even if some are left out

    @classmethod
    def of(cls, draft: Draft, inputs: Inputs) -> "ColumnLayout":
        place = {name: at for at, name in enumerate(draft.whole.names)}
        first, last = (end(place[target.name] for target in draft.targets) for end in (min, max))
        order = np.argsort([place[name] for name in inputs.names])
        inputs = Inputs(tuple(inputs.columns[at] for at in order), inputs.X[:, order])
        places = np.array([place[name] for name in inputs.names])
        results = (name for name in draft.stated.ignore if draft.whole.frame[name].dtype.kind == "f")
        is_middle = (
            min(map(place.__getitem__, draft.inputs.names)) < first
            and max([0, *places, *map(place.__getitem__, results)]) > last
        )
        between = np.flatnonzero((first < places) & (places < last)).tolist()
        rows, before = evenly(len(draft.y), _MOST_ROWS), int(np.sum(places < last))
        return cls(inputs, filled(inputs.X[rows]), draft.y[rows], before, between, bool(is_middle))

    @cached_property
    def is_set(self) -> Flags:
        return self.inputs.categorical | looks_set(self.inputs.X)

    @property
    def after(self) -> range:
        return range(self.before if self.is_middle else len(self.inputs.columns), len(self.inputs.columns))

    @cached_property
    def _unexplained(self) -> Array:
        """What the earlier columns leave of the target."""
        return residuals(self.y, with_squares(self.X[:, : min(self.before, _MOST_REGRESSORS)]))

    def acts_on_target(self, at: int) -> bool:
        """Whether this later column is an input: the target follows both it and the earlier columns.

        A result that followed the target would follow those earlier columns too, and an input does not.
        """
        rest, fitted = self._unexplained, self.y - self._unexplained
        with_rest, with_earlier = correlations(np.c_[rest, fitted], self.X[:, at])
        as_result = with_rest * fitted.std() / (rest.std() or 1.0)
        by_chance = _STANDARD_ERRORS / np.sqrt(len(self.y))
        unlike_result = abs(as_result - with_earlier) / np.hypot(1, as_result / (with_rest or 1.0))
        is_clear = min(abs(with_rest), unlike_result) > by_chance > abs(with_earlier)
        return bool(is_clear and self.before <= len(self.y) / _ROWS_PER_REGRESSOR)

    def _neighbours(self) -> Iterator[int]:
        """Walk left from the target, up to a column that looks set, is computed, or is a mixture's part."""
        mixture = find_mixture(self.inputs.numbers()[:_MOST_ROWS])
        for at in range(self.before - 1, max(0, self.before - _MOST_TRIED), -1):
            if self.is_set[at] or (mixture and at in mixture.parts) or self._is_computed(at):
                return
            yield at

    @cached_property
    def nearest(self) -> int | None:
        return next(self._neighbours(), None)

    @cached_property
    def followers(self) -> list[int]:
        """The unbroken run of columns before the target that follow those on their left, as results do."""
        found = []
        for at in self._neighbours():
            share, p_value = explained(self.X[:, at], self.X[:, :at])
            if share < _FOLLOWS or p_value > SIGNIFICANCE:
                break
            found.append(at)
        return found

    @property
    def closeness(self) -> float:
        """The strongest correlation of a follower with the target."""
        return float(np.abs(correlations(ranks(self.X[:, self.followers]), ranks(self.y))).max(initial=0))

    @property
    def follow_settings(self) -> bool:
        """Whether the columns left of the followers were chosen freely, as settings are."""
        left = range(min(self.followers, default=0))
        if self.is_set[left].all():
            return True
        free = self.X[:, [at for at in left if not self._is_computed(at)]]
        most = max(_UNRELATED, _STANDARD_ERRORS / np.sqrt(len(free)))
        pairs = (correlations(free[:, :at], free[:, at]) for at in range(1, free.shape[1]))
        is_even = np.abs(np.mean(standardised(free) ** 3, axis=0)) < _MOST_SKEW
        return (
            free.shape[1] > 1 and bool(is_even.all()) and all((np.abs(each) < most).all() for each in pairs)
        )

    def _is_computed(self, at: int) -> bool:
        """Whether the column is a sum, a product or a ratio of earlier ones."""
        columns = self.X[:, max(0, at - _MOST_TRIED) : at + 1]
        if not at or len(columns) < columns.shape[1] + _ROWS_PER_REGRESSOR / 2:
            return False
        versions = (columns, logged(columns, np.arange(columns.shape[1])))
        return any(residuals(X[:, -1], X[:, :-1]).var() <= (1 - _COMPUTED) * X[:, -1].var() for X in versions)


def has_open_columns_after_target(draft: Draft) -> bool:
    """Whether one of them does not look set, and the user has yet to say what it is."""
    last, inputs = max(draft.whole.names.index(target.name) for target in draft.targets), draft.inputs
    scatter = (name for name in inputs.names if is_scatter_of(name, [each.name for each in draft.targets]))
    later = inputs.without({*draft.whole.names[:last], *draft.named, *scatter})
    return not (later.categorical | looks_set(later.X)).all()


def looks_set(X: Array) -> Flags:
    """The columns that look set on purpose: with few levels, even steps, or evenly repeated levels."""

    def is_regular(x: Array) -> bool:
        levels, counts = np.unique(x[~np.isnan(x)], return_counts=True)
        if len(levels) <= 2:
            return bool(len(levels) < 2 or counts.min() >= _RARE_SHARE * counts.sum())
        steps, is_repeated = np.diff(levels), 2 * len(levels) <= len(x) + 1
        is_even = np.mean(np.isclose(steps, np.median(steps))) >= _EVEN_STEPS
        is_swept = is_even and counts.max() <= counts.min() + 1
        return bool(is_swept or (is_repeated and (len(levels) <= MOST_LEVELS or are_crossed(x, 0 * x))))

    return np.array([is_regular(x) for x in X.T], bool)


def explained(x: Array, others: Array) -> tuple[float, float]:
    """R² and its p-value, for a regression of x on the columns that are most correlated with it."""
    count = max(1, min(_MOST_REGRESSORS, len(x) // _ROWS_PER_REGRESSOR))
    terms = with_squares(others[:, np.argsort(-np.abs(correlations(others, x)))[:count]])
    left = residuals(x, terms)
    p_value = f_test(x - x.mean(), left, terms.shape[1], len(x) - terms.shape[1] - 1)
    return float(1 - left.var() / x.var()), p_value
