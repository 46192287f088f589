"""How far inputs stray from their settings, and what that does to a prediction.

In each run, an input lies anywhere within ± its tolerance, and every value there is as likely. This is the
rectangular distribution that is usual when only limits are known. Inputs stray independently.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit._utils.threads import in_batches
from fewfit.data import Column, Schema, Structure
from fewfit.messages import InputError
from fewfit.models.straying import Straying
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.reading.names import find_column
from fewfit.runtime import note

Tolerance = Mapping[str, float | str] | None  # by input: an amount, or a share of the setting such as "5%"

# These trade time for precision.
_POINTS_ALONE = 16  # for one input by itself
_ROUGH_POINTS = 8  # enough to rank settings
_ROWS_AT_ONCE, _POINTS_AT_ONCE = 8, 2048


@dataclass(frozen=True, eq=False)
class Tolerances:
    """Rows are as `Schema.values` gives them. The points are fixed, so a chance is smooth and repeatable."""

    amounts: Array
    shares: Array  # of the setting
    floors: Array  # 0 for an input that was never negative
    parts: Flags  # of a mixture

    @classmethod
    def of(cls, given: Tolerance, schema: Schema, structure: Structure, lowest: Array) -> "Tolerances":
        """Read what the user gave. `lowest` is each input's least value in the training rows."""
        sizes, seen = np.zeros((2, len(lowest))), set()
        for name, size in (given or {}).items():
            if (name := find_column([column.name for column in schema.columns], name)) not in schema.names:
                raise InputError("“{name}” is a response. Only an input can have a tolerance.", name=name)
            if (at := schema.names.index(name)) in seen:
                raise InputError("“{name}” has more than one tolerance. Give it one.", name=name)
            seen.add(at)
            sizes[:, at] = _amount_and_share(schema.inputs[at], size)
        parts = np.isin(np.arange(len(lowest)), structure.mixture_parts)
        return cls(sizes[0], sizes[1], np.where(lowest >= 0, 0, -np.inf), parts)

    def __bool__(self) -> bool:
        return bool(len(self.inputs))

    @cached_property
    def inputs(self) -> Indices:
        """The inputs that stray."""
        return np.flatnonzero(self.amounts + self.shares)

    @cached_property
    def _points(self) -> Straying:
        return Straying.of(len(self.inputs))

    def reach(self, X: Array) -> Array:
        """Return how far each value may stray either way."""
        return self.amounts + self.shares * np.abs(np.nan_to_num(X))

    def strayed(self, X: Array, offsets: Array | None = None) -> Array:
        """Return points × rows × inputs: what the inputs may really be, at each of these settings."""
        offsets, at = self._points.few if offsets is None else offsets, self.inputs
        found = np.tile(X, (len(offsets), 1, 1))
        moved = X[:, at] + offsets[:, None] * self.reach(X)[:, at]
        found[..., at] = np.maximum(moved, np.minimum(self.floors, X)[:, at])
        if self.parts[self.inputs].any():  # too much of one part dilutes the others
            wanted, total = (np.nansum(each[..., self.parts], axis=-1, keepdims=True) for each in (X, found))
            found[..., self.parts] *= np.divide(wanted, total, out=np.ones_like(total), where=total != 0)
        return found

    def measured(self, measure: Callable[[Array], Array], X: Array, offsets: Array | None = None) -> Array:
        """Return points × rows of what `measure` gives for each row of `strayed`."""
        points = self.strayed(X, offsets)
        found = measure(points.reshape(-1, X.shape[1]))
        return found.reshape(*points.shape[:2], *found.shape[1:])

    def rough_mean(self, measure: Callable[[Array], Array], X: Array) -> Array:
        """Average a measure over so few points that it only ranks the settings."""
        return self.measured(measure, X, self._points.few[:_ROUGH_POINTS]).mean(axis=0)

    def chance(
        self,
        predict: Callable[[Array], list[Distribution]],
        judge: Callable[[list[Distribution], Array], Array],
        X: Array,
        join: Callable[[Array], Array] = lambda chances: chances.prod(axis=1),
    ) -> Array:
        """Find the chance that some conditions all hold, over all that the inputs may really be.

        `judge` takes what `predict` gave for some rows, and those rows, and gives each condition's chance.
        `join` may be slow, so the many points correct it by the ratio of the chances' products.
        """
        if not (self and len(X)):
            return join(judge(predict(X), X))

        def averaged(rows: Array) -> Array:
            def mean(values: Array) -> Array:
                return values.reshape(-1, len(rows), *values.shape[1:]).mean(axis=0)

            few, many = (
                self.strayed(rows, each).reshape(-1, X.shape[1])
                for each in (self._points.few, self._points.many)
            )
            carried, trusts = zip(*map(self._points.carry, found := predict(few)), strict=True)
            coarse, fine = judge(found, few), judge(list(carried), many)
            plain = mean(join(coarse))
            ratio = (plain + 1e-300) / (mean(coarse.prod(axis=1)) + 1e-300)
            corrected = np.minimum(ratio * mean(fine.prod(axis=1)), mean(fine).min(axis=1))
            return plain + np.min(trusts, axis=0) * (corrected - plain)

        return in_batches(averaged, X, rows=_ROWS_AT_ONCE, fewest_shared=2)

    def scatter(self, predict: Callable[[Array], Array], X: Array) -> Array:
        """Return for each row the prediction's standard deviation, and then the share of each of `inputs`.

        A share is the variance when that input alone strays, over the sum of those variances.
        """
        line = (2 * np.arange(_POINTS_ALONE)[:, None] + 1) / _POINTS_ALONE - 1
        patterns = [self._points.few, *(line * np.eye(len(self.inputs))[:, None])]

        def variance(offsets: Array, rows: Array) -> Array:
            found = self.measured(predict, rows, offsets)
            return (found - found[0]).var(axis=0)  # exactly 0 where nothing changes

        together, *alone = (
            in_batches(partial(variance, each), X, rows=_POINTS_AT_ONCE // len(each)) for each in patterns
        )
        return np.column_stack([np.sqrt(together), *(alone / (np.sum(alone, axis=0) + 1e-300))])


def _amount_and_share(column: Column, given: float | str) -> tuple[float, float]:
    if column.categories:
        raise InputError("“{name}” is a category, so it has no tolerance.", name=column.name)
    text = str(given).replace("％", "%").strip().removeprefix("±").removeprefix("+-").strip()
    is_share = text.endswith("%")
    try:
        size = (Column(column.name).value if is_share else column.amount)(text.removesuffix("%") or "?")
    except InputError:
        size = -1.0
    if size < 0 or (is_share and size > 100):
        raise InputError(
            "The tolerance of “{name}” must be an amount such as 0.5, or a share of its setting such as 5%. "
            "It cannot be “{value}”.",
            name=column.name,
            value=str(given),
        )
    if is_share and "%" in column.name + column.format.unit + column.suffix:
        note(
            "The tolerance of “{name}” is {size:g}% of its setting. For percentage points, leave out the %.",
            name=column.name,
            size=size,
        )
    return (0.0, size / 100) if is_share else (size, 0.0)
