"""The natural bounds of a response, such as 0 and 100%, as its values or its unit show them."""

import re

import numpy as np
from scipy.special import bdtrc

from fewfit._utils.arrays import Array
from fewfit.data.schema import Column
from fewfit.data.structure import UNBOUNDED, Bounds

_PERCENT = re.compile(r"((wt|vol|mol|at)\.? ?)?[%％]|pct|percent")
_AMOUNT = re.compile(r"pp[mb]|[nµμum]?(g|mol)/(m?[Ll]|m[3³]|kg)")
_SIGNED = re.compile(r"([°º]|deg)? ?[CF]|[℃℉]|dB\w*")  # their zero is a convention
_ENDING = re.compile(r"(?:[\s_,]|(?=[%％℃°]))([^\s_,]+)$")

# Tuned: benchmarks/questions.py --constants varies these.
_NEAR = 0.1  # the distance from a bound within which values are counted, as a share of their range
_CROWDING_SIGNIFICANCE = 0.001
_FEWEST_ON_BOUND = 2  # values that equal it exactly


def unit_of(column: Column) -> str:
    """The unit in its cells or its brackets, or else at the end of a name such as yield_pct or outlet_C."""
    ending = _ENDING.search(column.name)
    return column.format.unit or (ending[1] if ending else "")


def bounds_of(column: Column, y: Array) -> Bounds:
    if column.bounds:
        return column.bounds[0], column.bounds[1]
    low, high = natural_bounds(column.scale * y[~np.isnan(y)], column.suffix or unit_of(column))
    return low / column.scale, high / column.scale


def natural_bounds(y: Array, unit: str = "") -> Bounds:
    """The lower bound can be 0, and the upper 1 or 100. Values that only come near one do not show it."""
    if y.min() < 0 or _SIGNED.fullmatch(unit):
        return UNBOUNDED
    if _PERCENT.fullmatch(unit) and y.max() <= 100:
        return 0.0, 100.0
    tops = (top for top in (1.0, 100.0) if y.max() <= top and _lie_on(top, y))
    return 0.0 if _AMOUNT.fullmatch(unit) or _lie_on(0, y) else -np.inf, next(tops, np.inf)


def _lie_on(limit: float, y: Array) -> bool:
    """Whether several values equal the limit, or a binomial test finds too many of them near it."""
    near = np.sum(np.abs(y - limit) <= _NEAR * np.ptp(y))
    is_crowded = near > 0 and bdtrc(near - 1, len(y), _NEAR) < _CROWDING_SIGNIFICANCE
    return bool(is_crowded or np.sum(y == limit) >= _FEWEST_ON_BOUND)
