"""How close a model's predictions come, in the words that fit its intervals. One ± may fit none of them."""

from dataclasses import dataclass

import numpy as np

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import number
from fewfit.data import Column, Dataset
from fewfit.messages import Message
from fewfit.models.uncertainty.scale import PLAIN
from fewfit.study.evaluation import Result

# These are choices.
_UNEVEN = 2.5  # the wide intervals over the narrow ones, from which one figure no longer stands for all
_DISTINCT = 2.0  # the same for two kinds of rows, from which they are named
_FEWEST_ROWS = 3  # of a kind
_AS_PERCENT = 1.15  # a smaller factor is nearly the same up and down
_NORMAL_MULTIPLIER = 1.645  # of a 90% interval, for a model that has none to show


@dataclass(frozen=True, eq=False)
class _Widths:
    sizes: Array  # half of each interval, or of its logarithm
    is_factor: bool
    target: Column

    @property
    def unevenness(self) -> float:
        narrow, wide = np.quantile(self.sizes, [0.1, 0.9])
        return float(wide / (narrow + 1e-300))

    def text(self, rows: Flags | slice = slice(None), share: float = 0.5) -> Message:
        size = float(np.quantile(self.sizes[rows], share))
        if not self.is_factor:
            return Message("±{half}", half=number(self.target.shown(size), 2))
        if np.exp(size) < _AS_PERCENT and not self.target.format.percent:  # there, ±5% would be points
            return Message("±{half}", half=number(100 * size, 2) + "%")
        return Message(
            "a factor of {factor}", factor=number(np.exp(size), 2 if np.exp(size) >= _AS_PERCENT else 3)
        )

    def ratio(self, first: Flags, second: Flags) -> float:
        if min(first.sum(), second.sum()) < _FEWEST_ROWS:
            return 1.0
        narrow, wide = sorted(float(np.median(self.sizes[rows])) for rows in (first, second))
        return wide / (narrow + 1e-300)


def precision(data: Dataset, result: Result) -> Message:
    """Word what follows "to within about", such as "±0.7" or "a factor of 1.4"."""
    target = data.schema.targets[0]
    if not (rows := np.isfinite(result.intervals[0])).any():
        return Message("±{half}", half=number(target.shown(_NORMAL_MULTIPLIER * result.scores.rmse), 2))
    if data.is_event:  # the median would be that of the rows that are never in doubt
        return Message(
            "±{half}", half=number(np.quantile(np.ptp(result.intervals[:, rows], axis=0), 0.9) / 2, 1)
        )
    (lower, upper), predicted = result.intervals[:, rows], result.predicted[rows]
    widths = halves = _Widths((upper - lower) / 2, is_factor=False, target=target)
    scale = result.predictor.errors.scale if result.predictor and lower.min() > 0 else PLAIN
    is_log = not scale.power
    if not scale.is_plain:
        factors = _Widths(np.log(upper / lower) / 2, is_factor=True, target=target)
        if is_log or factors.unevenness < _UNEVEN <= widths.unevenness:
            widths = factors
    by_category = (
        _by_category(widths if is_log else halves, *each)
        for each in zip(data.schema.inputs, data.X[rows].T, strict=True)
    )
    ratio, text = max(by_category, key=lambda each: each[0], default=(1.0, None))
    if text and ratio >= _DISTINCT:
        return text
    if widths.unevenness < _UNEVEN:
        return widths.text()
    first, last = np.quantile(predicted, [0.2, 0.8])
    if widths.ratio(low := predicted <= first, high := predicted >= last) >= _DISTINCT:
        near = {
            name: number(target.shown(float(np.median(predicted[each]))), 2)
            for name, each in (("low", low), ("high", high))
        }
        return Message(
            "{first} near {low} and {last} near {high}",
            first=widths.text(low),
            last=widths.text(high),
            **near,
        )
    return Message(
        "{narrow} for some rows and {wide} for others",
        narrow=widths.text(share=0.1),
        wide=widths.text(share=0.9),
    )


def _by_category(widths: _Widths, column: Column, codes: Array) -> tuple[float, Message | None]:
    """The categories with the narrowest and the widest intervals, and how far they differ."""
    kinds = {
        name: rows for at, name in enumerate(column.categories) if (rows := codes == at).sum() >= _FEWEST_ROWS
    }
    if len(kinds) < 2:
        return 1.0, None
    best, *_, worst = sorted(kinds, key=lambda name: float(np.median(widths.sizes[kinds[name]])))
    return widths.ratio(kinds[best], kinds[worst]), Message(
        "{narrow} where “{name}” is “{best}” and {wide} where it is “{worst}”",
        name=column.name,
        best=best,
        worst=worst,
        narrow=widths.text(kinds[best]),
        wide=widths.text(kinds[worst]),
    )
