"""Figures of a forecast: where it comes from, how it did before, and how its error grows."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit.data import Column
from fewfit.data.time.clock import Clock
from fewfit.data.time.series import Series
from fewfit.estimators.catalog import LINEAR, PERSISTENCE, SEASONAL
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.models import Forecaster
from fewfit.models.uncertainty.alarm import Alarm
from fewfit.models.uncertainty.shape import LEVEL
from fewfit.report import drawing
from fewfit.report.drawing import Chart, label, legend, panels
from fewfit.report.row_axis import dates_along, hours_along, with_breaks
from fewfit.report.style import BLUE, GREY, INK, ORANGE, PALE, WIDE

_PEACH = "#f6d5bd"
_MOST_POINTS = 2500  # in one line
_FEWEST_RECENT = 50  # steps of history that are drawn before a forecast
_RECENT_ESTIMATES = 300  # that are drawn for a soft sensor


def _positions(axes: Axes, series: Series, clock: Clock | None, horizon: int, stride: int) -> np.ndarray:
    """Label the x axis, and place each row of the history and then each step on it."""
    if clock is None or series.times is None:
        label(axes, _("Rows after the last measured one"))
        drawing.count_along(axes)
        return np.r_[-series.origin : 1, stride * np.arange(1, horizon + 1)]
    times = series.times
    if horizon:
        times = pd.concat([times, pd.Series(clock.after(times, horizon * stride)[stride - 1 :: stride])])
    if times.dtype.kind == "m":
        hours_along(axes, clock.column, series.spelling)
        return (times / pd.Timedelta(hours=1)).to_numpy()
    label(axes, clock.column)
    if times.dtype.kind == "M":
        dates_along(axes)
        times = times.dt.tz_localize(None)
    return times.to_numpy()


def _recent_rows(series: Series, steps: int, stride: int) -> Indices:
    rows = np.arange(max(0, series.origin + 1 - steps * stride), series.origin + 1)
    rows = rows[np.isfinite(series.y[rows])] if stride > 1 else rows
    return rows[evenly(len(rows), _MOST_POINTS)]


def _draw_history(axes: Axes, x: np.ndarray, y: Array) -> None:
    dots = "o" if len(x) <= 150 else ""
    axes.plot(*with_breaks(x, y), color=INK, lw=0.7, marker=dots, ms=2, mew=0, label=_("History"), zorder=3)


def _draw_steps(
    axes: Axes, x: np.ndarray, last: float, steps: pd.DataFrame, level: float, dots: bool
) -> None:
    """Draw the forecast from the last measured row, whose value is `last`."""
    middle, lower, upper = np.vstack([[last] * 3, steps[["prediction", "lower", "upper"]]]).T
    axes.axvline(x[0], color=GREY, lw=0.7, ls=":")
    marker = "o" if dots and len(x) <= 30 else ""
    axes.plot(x, middle, color=ORANGE, label=_("Forecast"), zorder=4, marker=marker, markevery=slice(1, None))
    axes.fill_between(x, lower, upper, color=_PEACH, lw=0, label=_("{level:.0%} interval", level=level))


def _finish(axes: Axes, target: Column, alarm: Alarm | None) -> None:
    limits = [limit for limit in (alarm.above, alarm.below) if np.isfinite(limit)] if alarm else []
    for limit in limits:
        axes.axhline(limit, color=GREY, lw=0.9, ls="--", label=_("Alarm") if limit == limits[0] else "")
    axes.margins(x=0.015)
    axes.set_ylabel(drawing.shorten(target.name, 2.4))
    drawing.in_units(axes, y=target)
    legend(axes)


def _draw(study: Forecast, recent: int, close: bool) -> Figure:
    """The latest rows, the backtest of the last step over them, and the forecast."""
    history, step = study.plan.history, study.evaluation.problem.step
    series, (figure, (axes,)) = history.series, panels(WIDE, 2.7)
    x = _positions(axes, series, history.clock, history.horizon, history.stride)
    rows = _recent_rows(series, recent, history.stride)
    at, predicted, lower, upper = with_breaks(x[rows], *_backtest(study, rows))
    axes.fill_between(at, lower, upper, color=PALE, lw=0)
    _draw_history(axes, x[rows], series.y[rows])
    if np.isfinite(predicted).any():
        axes.plot(at, predicted, color=BLUE, lw=1, label=_("Backtest at step {step}", step=step))
    _draw_steps(axes, x[series.origin :], series.y[series.origin], study.forecast, LEVEL, close)
    _finish(axes, history.schema.targets[0], study.alarm)
    return figure


def from_fresh_history(
    model: Forecaster, series: Series, predicted: pd.DataFrame, level: float, alarm: Alarm | None
) -> Chart:
    """A saved model's forecast or, of a soft sensor, its estimate in each of the latest rows."""

    def draw() -> Figure:
        figure, (axes,) = panels(WIDE, 2.7)
        x = _positions(axes, series, model.clock, model.horizon, model.stride)
        if model.horizon:
            rows = _recent_rows(series, max(_FEWEST_RECENT, 5 * model.horizon), model.stride)
            _draw_history(axes, x[rows], series.y[rows])
            _draw_steps(axes, x[series.origin :], series.y[series.origin], predicted, level, dots=True)
        else:
            recent = predicted.tail(_RECENT_ESTIMATES)
            x, y = x[-len(recent) :], series.y[-len(recent) :]
            at, middle, lower, upper = with_breaks(x, *recent[["prediction", "lower", "upper"]].to_numpy().T)
            axes.plot(x, y, "o", color=INK, ms=2.5, mew=0, label=_("Actual"), zorder=3)
            axes.plot(at, middle, color=ORANGE, lw=1, label=_("Predicted"))
            axes.fill_between(
                at, lower, upper, color=_PEACH, lw=0, label=_("{level:.0%} interval", level=level)
            )
        _finish(axes, model.schema.targets[0], alarm)
        return figure

    return Chart("forecast", _("The forecast"), "", draw)


def _backtest(study: Forecast, rows: Indices) -> Array:
    """The last step's predictions of these rows of the series, and the ends of their intervals."""
    found = pd.DataFrame(np.c_[study.saved.out_of_fold, study.saved.intervals.T], study.dataset.rows)
    return found.reindex(study.plan.history.series.rows[rows]).to_numpy().T


def close_up(study: Forecast) -> Chart:
    recent = max(_FEWEST_RECENT, 5 * study.plan.history.horizon)
    caption = _(
        "The blue line shows past forecasts with their 90% intervals. Each was made as far ahead as the "
        "last step, from earlier rows only."
    )
    return Chart("forecast", _("The forecast"), caption, lambda: _draw(study, recent, close=True))


def overview(study: Forecast) -> Chart:
    series = study.plan.history.series
    recent = series.origin + 1 - int(series.slots.searchsorted(study.plan.history.training.slots[0]))
    caption = _(
        "The first half of the data is used only for training. The blue band is the 90% interval. It is "
        "calibrated on earlier periods, so the first period of the backtest has none."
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
            # The saved model's line is thicker, since the linear one often lies right on it.
            size: dict[str, Any] = {"lw": 3, "ms": 6.5} if name == saved else {}
            marker = "o" if len(steps) <= 30 else ""
            axes.plot(ahead, errors, dashes, color=colour, marker=marker, label=text, **size)
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        drawing.count_along(axes)
        label(axes, _("Steps ahead"), "RMSE")
        drawing.in_units(axes, y=study.model.schema.targets[0])
        legend(axes)
        return figure

    return Chart("steps", _("Error by step"), _("Lower is better."), draw)
