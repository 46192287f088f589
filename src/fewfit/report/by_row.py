"""The figure of each tested row with its prediction and its interval."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit.data import Dataset
from fewfit.messages import _
from fewfit.models.uncertainty.distribution import holds
from fewfit.report import drawing
from fewfit.report.accuracy import MOST_POINTS, drawable, error_label, sampled
from fewfit.report.drawing import Chart, label, legend, panels
from fewfit.report.row_axis import rows_along, with_breaks
from fewfit.report.style import BLUE, INK, ORANGE, PALE, WIDE
from fewfit.study.evaluation import Evaluation
from fewfit.study.results import Study

_MOST_BARS = 150  # that can be told apart across the page


class _Rows(NamedTuple):
    actual: Array
    predicted: Array
    lower: Array
    upper: Array


class _Strip(NamedTuple):
    data: Dataset
    rows: Indices
    values: _Rows
    is_close_up: bool  # of the errors alone


def by_row(study: Study) -> Chart:
    step, saved, unseen = study.evaluation, study.saved, study.holdout
    tested = _panels(step, study.dataset, saved.predicted, saved.intervals)
    later = _panels(step, unseen, saved.holdout, saved.holdout_intervals) if unseen else []
    shown = tested + later

    def draw() -> Figure:
        figure, found = panels(WIDE, 2.1 if len(shown) > 1 else 2.7, len(shown), columns=1)
        for axes, (data, rows, values, is_close_up) in zip(found, shown, strict=True):
            (_band if data.ordered else _bars)(
                axes, rows_along(axes, data, rows), values, data.limit_sides[rows]
            )
            axes.margins(x=0.01)
            label(axes, axes.get_xlabel(), error_label(step) if is_close_up else data.schema.label)
            drawing.log_along(axes, "" if step.scale.is_plain or is_close_up else "y")
            drawing.in_units(axes, y=step.scaled_target if is_close_up else data.schema.targets[0])
        legend(found[0])
        if later:
            found[len(tested)].set_title(
                str(study.plan.settings.holdout_title), loc="left", size="medium", weight="bold", pad=4
            )
        return figure

    if step.problem.kind in ("forecast", "sensor"):
        caption = _("Each period's intervals were calibrated on the periods before it.")
    else:
        caption = _(
            "The intervals were calibrated on these rows, so about one in ten lies outside by design."
        )
    caption = sampled(caption, saved, len(tested[0].rows), worst=False)
    if unseen:
        caption = _(
            "{caption} Under “{title}” are {shown:,} of the {rows:,} rows that neither the saved model nor "
            "its intervals learned from. The intervals held {share:.0%} of all those rows.",
            caption=caption,
            title=study.plan.settings.holdout_title,
            shown=len(later[0].rows),
            rows=len(unseen.y),
            share=saved.holdout_coverage,
        )
    return Chart("by-row", _("Actual and predicted by row"), caption, draw)


def _panels(step: Evaluation, data: Dataset, predicted: Array, intervals: Array) -> list[_Strip]:
    """Intervals too narrow to see against the target's range get a second panel, of the errors alone."""
    rows = np.flatnonzero(np.isfinite(intervals[0]))
    rows = rows[evenly(len(rows), MOST_POINTS if data.ordered else _MOST_BARS)]
    values = drawable(step, np.array([data.y, predicted, *intervals])[:, rows])
    scaled = step.scale.apply(values)
    errors = _Rows(*(scaled - scaled[1]))
    is_narrow = np.median(errors.upper - errors.lower) < 0.08 * np.ptp(scaled[0])
    return [_Strip(data, rows, _Rows(*values), False), _Strip(data, rows, errors, True)][: 1 + is_narrow]


def _band(axes: Axes, x: np.ndarray, rows: _Rows, sides: Indices) -> None:
    broken, predicted, lower, upper = with_breaks(x, rows.predicted, rows.lower, rows.upper)
    axes.fill_between(broken, lower, upper, color=PALE, lw=0, label=_("90% interval"))
    axes.plot(broken, predicted, color=BLUE, lw=1 if len(x) <= 500 else 0.6, label=_("Predicted"))
    drawing.with_limits(
        axes, x, rows.actual, sides, color=INK, ms=3 if len(x) <= 200 else 1.6, label=_("Actual")
    )


def _bars(axes: Axes, x: np.ndarray, rows: _Rows, sides: Indices) -> None:
    thickness = min(6, 320 / len(x))
    missed = ~holds(rows.lower, rows.upper, rows.actual, sides) & (sides == 0)
    axes.vlines(x, rows.lower, rows.upper, "#a9d3ee", lw=thickness, label=_("90% interval"))
    axes.plot(x, rows.predicted, "_", color=BLUE, ms=thickness + 1, mew=1.3, label=_("Predicted"))
    drawing.with_limits(
        axes, x[~missed], rows.actual[~missed], sides[~missed], color=INK, ms=2.4, label=_("Actual")
    )
    axes.plot(
        x[missed], rows.actual[missed], "x", color=ORANGE, mew=1, label=_("Actual, outside the interval")
    )
