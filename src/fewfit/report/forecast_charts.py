"""Figures of a forecast: where it comes from, how it did before, and how its error grows."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewfit.arrays import Array, Indices, evenly
from fewfit.estimators.catalog import LINEAR
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.report import drawing
from fewfit.report.accuracy import dates_along, hours_along, with_breaks
from fewfit.report.drawing import Chart, label, legend, panels
from fewfit.report.style import BLUE, GREY, INK, ORANGE, PALE, WIDE
from fewfit.study.checks import PERSISTENCE, SEASONAL

_PEACH = "#f6d5bd"
_MOST_POINTS = 2500
_FEWEST_RECENT = 50


def _positions(study: Forecast, axes: Axes) -> np.ndarray:
    """Where each row of the history and then each step stands on the x axis, which this labels."""
    series, clock, horizon = study.plan.history.series, study.plan.history.clock, study.plan.history.horizon
    stride = study.plan.history.stride
    if clock is None or series.times is None:
        label(axes, _("Rows after the last measured one"))
        drawing.count_along(axes)
        return np.r_[-series.origin : 1, stride * np.arange(1, horizon + 1)]
    times = pd.concat(
        [series.times, pd.Series(clock.after(series.times, horizon * stride)[stride - 1 :: stride])]
    )
    if times.dtype.kind == "m":
        hours_along(axes, clock.column, series.spelling)
        return (times / pd.Timedelta(hours=1)).to_numpy()
    label(axes, clock.column)
    if times.dtype.kind == "M":
        dates_along(axes)
        times = times.dt.tz_localize(None)
    return times.to_numpy()


def _draw(study: Forecast, recent: int, close: bool) -> Figure:
    """The latest rows, the backtest of the last step over them, and the forecast."""
    series, step = study.plan.history.series, study.evaluation
    figure, (axes,) = panels(WIDE, 2.7)
    stride = study.plan.history.stride
    x, first = _positions(study, axes), max(0, series.origin + 1 - recent * stride)
    rows = np.arange(first, series.origin + 1)
    rows = rows[np.isfinite(series.y[rows])] if stride > 1 else rows
    rows = rows[evenly(len(rows), _MOST_POINTS)]
    predicted, half_width = _backtest(study, rows)
    at, actual, predicted, half_width = with_breaks(x[rows], series.y[rows], predicted, half_width)
    lower, upper = np.clip([predicted - half_width, predicted + half_width], *study.dataset.bounds)
    axes.fill_between(at, lower, upper, color=PALE, lw=0)
    dots = "o" if len(rows) <= 150 else ""
    axes.plot(at, actual, color=INK, lw=0.7, marker=dots, ms=2, mew=0, label=_("History"), zorder=3)
    if np.isfinite(predicted).any():
        axes.plot(at, predicted, color=BLUE, lw=1, label=_("Backtest at step {step}", step=step.problem.step))

    ahead, last = x[series.origin :], series.y[series.origin]
    middle, lower, upper = np.vstack([[last] * 3, study.forecast[["prediction", "lower", "upper"]]]).T
    axes.axvline(ahead[0], color=GREY, lw=0.7, ls=":")
    dots = "o" if close and len(ahead) <= 30 else ""
    axes.plot(
        ahead, middle, color=ORANGE, label=_("Forecast"), zorder=4, marker=dots, markevery=slice(1, None)
    )
    axes.fill_between(ahead, lower, upper, color=_PEACH, lw=0, label=_("90% interval"))
    axes.margins(x=0.015)
    axes.set_ylabel(drawing.shorten(study.plan.history.schema.target, 2.4))
    legend(axes)
    return figure


def _backtest(study: Forecast, rows: Indices) -> tuple[Array, Array]:
    """The last step's predictions of these rows of the series, and their intervals' half-widths."""
    found = pd.DataFrame(np.c_[study.saved.out_of_fold, study.saved.half_widths], study.dataset.rows)
    predicted, half_width = found.reindex(study.plan.history.series.rows[rows]).to_numpy().T
    return predicted, half_width


def close_up(study: Forecast) -> Chart:
    recent = max(_FEWEST_RECENT, 5 * study.plan.history.horizon)
    caption = _("Each blue value was forecast from earlier rows only, as far ahead as the last step.")
    return Chart("forecast", _("The forecast"), caption, lambda: _draw(study, recent, close=True))


def overview(study: Forecast) -> Chart:
    series = study.plan.history.series
    recent = series.origin + 1 - int(series.slots.searchsorted(study.plan.history.training.slots[0]))
    caption = _(
        "The first half only trains. The blue band is the 90% interval that earlier periods alone would have "
        "given, so the first period has none."
    )
    title = _("History, backtest and forecast")
    return Chart("backtest", title, caption, lambda: _draw(study, recent, close=False))


def errors_by_step(study: Forecast) -> Chart:
    steps, saved = study.findings.steps, study.model.name
    styles = {LINEAR: (ORANGE, "--", _("Linear (ridge)")), PERSISTENCE: (GREY, ":", _("Persistence"))}
    styles[SEASONAL] = (INK, "-.", _("Seasonal naive"))
    styles[saved] = (BLUE, "-", saved)

    def draw() -> Figure:
        figure, (axes,) = panels(WIDE, 2.4)
        ahead = [step.problem.step for step in steps]
        for name in filter(
            steps[0].results.__contains__, dict.fromkeys((saved, LINEAR, PERSISTENCE, SEASONAL))
        ):
            colour, dashes, text = styles[name]
            errors = [step.results[name].scores.rmse for step in steps]
            axes.plot(ahead, errors, dashes, color=colour, marker="o" if len(steps) <= 30 else "", label=text)
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        drawing.count_along(axes)
        label(axes, _("Steps ahead"), "RMSE")
        legend(axes)
        return figure

    return Chart("steps", _("Error by step"), _("Lower is better."), draw)
