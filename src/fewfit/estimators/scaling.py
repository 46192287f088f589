"""Learn a `Scaling` from training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from fewfit._utils.arrays import Array
from fewfit.data.structure import Structure
from fewfit.estimators.parameters import one_of
from fewfit.estimators.rows import Rows
from fewfit.models import Network
from fewfit.models.network import Branch, Part
from fewfit.models.scaling import Scaling

Warp = Literal["none", "log", "zero"]

SCALINGS = one_of("standard", "log", "symmetric", "minmax")

# Safety limits, so wide that they act only on rows that are far out of range.
_CLIP_MARGIN = 5.0  # spans beyond the training range, at which values are clipped
_LOG_CLIP_MARGIN = 0.5  # the same for a logged column, in spans of its logarithm
_LOG_CLIP_FACTOR = 100.0  # and for one that is known to act on a log scale, as a factor

_ORIGIN_GAPS = np.geomspace(1e-3, 3, 15)  # how far under the minimum a logarithm may start, in spans

# Tuned: benchmarks/corpus.py --constants varies these.
_LEAST_SKEW = 0.5  # of a column that is taken as a logarithm
_CATEGORY_SPREAD = 0.7  # by which a category's 0/1 columns are divided


def fit_scaling(X: Array, method: str = "standard") -> Scaling:
    """Map each column to mean 0 and deviation 1, to [−1, 1] ("symmetric") or to [0.1, 0.9] ("minmax")."""
    low, high = X.min(axis=0), X.max(axis=0)
    # A difference in the last few bits is rounding, and must not be blown up into a signal.
    varies = high - low > 1e-14 * np.maximum(np.abs(low), np.abs(high))
    span = np.where(varies, high - low, 0)
    unit = (X - low) / np.where(varies, span, 1)
    centre, spread = {
        "standard": (unit.mean(axis=0), unit.std(axis=0)),
        "symmetric": (0.5, 0.5),
        "minmax": (-0.125, 1.25),
    }[method]
    limits = low - _CLIP_MARGIN * span, low + (1 + _CLIP_MARGIN) * span
    return Scaling(*limits, low + centre * span, np.where(varies, spread * span, 1), bend=np.zeros_like(low))


def _skew(values: Array) -> Array:
    """Return each column's skewness. SciPy's takes a millisecond a call, too long for a wide table."""
    centred = values - values.mean(axis=0)
    squares = centred * centred
    return (squares * centred).mean(axis=0) / squares.mean(axis=0) ** 1.5


def _log_origin(column: Array) -> float | None:
    """The origin whose logarithm leaves the least skew, or None for a column that is not skewed right."""
    low, span = column.min(), np.ptp(column)
    if span <= 1e-9 * abs(low):
        return None
    unit = (column - low) / span
    if _skew(unit) < _LEAST_SKEW or len(np.unique(column)) < 5:
        return None
    # A logarithm from further up than zero would claim that small positive values cannot occur. And with
    # many rows at the minimum, a close origin would only split them from the rest.
    least = low / span if low > 0 else unit[unit > 0].min() / 2
    gaps = np.append(_ORIGIN_GAPS[least < _ORIGIN_GAPS], least)
    return float(low - span * gaps[np.abs(_skew(np.log(unit[:, None] + gaps))).argmin()])


def fit_log_scaling(X: Array) -> Scaling:
    """Standardise each column, after a shifted logarithm if it is skewed to the right."""
    scaling = fit_scaling(X)
    for index, column in enumerate(X.T):
        if (origin := _log_origin(column)) is not None:
            _bend(scaling, index, column, origin)
    return scaling


def with_logarithms(
    scaling: Scaling, X: Array, columns: Sequence[int], fit: Callable[[Array], Scaling] = fit_scaling
) -> Scaling:
    """These columns are instead scaled as their plain logarithms, if all their values have one."""
    for index in (index for index in columns if X[:, index].min() > 0):
        own = fit(np.log(X[:, [index]]))
        # (ln x − m) / s is log(1 + s·u) / s, where u = (x − eᵐ) / (s·eᵐ).
        centre, step = np.exp(own.centre.item()), own.spread.item()
        scaling.centre[index], scaling.spread[index], scaling.bend[index] = centre, step * centre, step
        scaling.low[index] = X[:, index].min() / _LOG_CLIP_FACTOR
        scaling.high[index] = X[:, index].max() * _LOG_CLIP_FACTOR
    return scaling


def _bend(scaling: Scaling, index: int, column: Array, origin: float) -> None:
    """Take the logarithm of the distance from an origin below or above all values."""
    side, logs = np.sign(column[0] - origin), np.log(np.abs(column - origin))
    limit = origin + side * np.exp(logs.min() - min(_LOG_CLIP_MARGIN * np.ptp(logs), 3.0))
    limits = scaling.low if side > 0 else scaling.high
    limits[index] = side * max(side * limits[index], side * limit)
    scaling.centre[index] = origin + side * np.exp(logs.mean())
    scaling.spread[index] = logs.std() * np.exp(logs.mean())
    scaling.bend[index] = side * logs.std()


def fit_target_scaling(y: Array, warp: Warp) -> Scaling:
    """Only a skewed target gets "log". With "zero" any target bends, from zero or as near as is safe."""
    scaling, span = (fit_log_scaling if warp == "log" else fit_scaling)(y[:, None]), np.ptp(y)
    if warp == "zero" and span > 1e-9 * np.abs(y).max():
        _bend(scaling, 0, y, float(np.clip(0, y.min() - 2 * span, y.min() - 0.03 * span)))
    if scaling.bend[0] > 0:  # the inverse is an exponential, which would explode for one far row
        scaling.high[0] = y.max() + _LOG_CLIP_MARGIN * span
    return scaling


def bent_scaling(y: Array, gap: float) -> Scaling:
    """Take a logarithm from `gap` deviations over the values, or under if negative; none if infinite."""
    scaling = fit_scaling(y[:, None])
    if np.isfinite(gap) and np.ptp(y) > 1e-9 * np.abs(y).max():
        _bend(scaling, 0, y, (y.max() if gap > 0 else y.min()) + gap * y.std())
    return scaling


@dataclass(frozen=True)
class ScalingPair:
    """A scaling for the inputs and one for the target, both learned from training rows."""

    inputs: Scaling
    target: Scaling

    @classmethod
    def of(cls, rows: Rows, method: str = "standard") -> "ScalingPair":
        if method == "log":
            return cls.logged(rows)
        fit = partial(fit_scaling, method=method)
        return cls(
            with_logarithms(fit(rows.X), rows.X, rows.structure.stated_logs, fit), fit(rows.y[:, None])
        )

    @classmethod
    def logged(cls, rows: Rows, inputs: bool = True, target: Warp = "none") -> "ScalingPair":
        """Standardise, after logarithms of the skewed inputs and a warp of the target, within its bounds."""
        scaling = fit_target_scaling(rows.y, target)
        low, high = (np.clip(ends, *rows.structure.bounds[0]) for ends in (scaling.low, scaling.high))
        known = rows.structure.laid_out_logs if inputs else rows.structure.stated_logs
        scaled = with_logarithms((fit_log_scaling if inputs else fit_scaling)(rows.X), rows.X, known)
        return cls(scaled, replace(scaling, low=low, high=high))

    def with_even_categories(self, structure: Structure) -> "ScalingPair":
        """Any two categories are equally far apart, however rare one is."""
        flags = [at for columns in structure.categories if len(columns) > 1 for at in columns]
        spread = self.inputs.spread.copy()
        spread[flags] = _CATEGORY_SPREAD
        return replace(self, inputs=replace(self.inputs, spread=spread))

    def unsaturated(self) -> "ScalingPair":
        """Shrink the inputs so that, however many there are, weights in [−1, 1] saturate no tanh unit."""
        factor = max(2, np.sqrt(len(self.inputs.spread)))
        inputs = replace(self.inputs, spread=factor * self.inputs.spread, bend=factor * self.inputs.bend)
        return replace(self, inputs=inputs)

    def scale(self, rows: Rows) -> tuple[Array, Array]:
        return self.inputs.apply(rows.X), self.target.apply(rows.y[:, None])[:, 0]

    def network(self, *parts: Part) -> Network:
        return Network((Branch(self.inputs, parts, self.target),))
