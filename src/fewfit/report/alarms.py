"""The section on how an alarm would have done."""

import numpy as np
from matplotlib.figure import Figure

from fewfit._utils.formatting import number
from fewfit.forecasting.alarms import AlarmBacktest
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.report.content import Section, grid_of, section
from fewfit.report.drawing import Chart, label, panels
from fewfit.report.grid import Grid
from fewfit.report.style import BLUE, INK, NARROW

# An alarm that misses every other crossing catches n of n with a chance of 1/2ⁿ, under 5% from n = 5.
_FEWEST_CROSSINGS = 5


def alarm_section(study: Forecast) -> Section:
    if not study.alarm:
        return section("")
    title = _("The alarm for a value {limit}", limit=study.alarm.label)
    if not (found := study.alarms):
        return section(title, _("There are too few rows to test the alarm."))
    values = {
        "origins": found.origins,
        "chance": found.mean_chance,
        "share": found.share,
        "crossings": found.crossings,
    }
    if study.model.horizon:
        summary = _(
            "The alarm was tested on {origins:,} forecasts of the backtest. On average, they gave a "
            "{chance:.0%} chance of a value beyond the limit within the horizon. This really happened after "
            "{share:.0%} of them. Times that the limit was crossed: {crossings}.",
            **values,
        )
        note = _(
            "This table counts only forecasts that were made while the value was still within the limit. "
            "False alarms are counted among the forecasts that no crossing followed. Steps of warning is the "
            "median time from the first alarm to the crossing."
        )
    else:
        summary = _(
            "The alarm was tested on {origins:,} lab values. On average, the model gave a {chance:.0%} "
            "chance of a value beyond the limit, and {share:.0%} of the values really were beyond it.",
            **values,
        )
        note = _(
            "Each lab value beyond the limit counts as a crossing. False alarms are counted among the others."
        )
    few = (
        _("That is too few crossings to tell how good the alarm is.")
        if found.crossings < _FEWEST_CROSSINGS
        else None
    )
    return section(title, summary, few, alarm_grid(found, note), _calibration(found))


def alarm_grid(found: AlarmBacktest, note: str = "") -> Grid:
    rows = [
        {
            _("Chance that raises the alarm"): f"{each.threshold:.0%}",
            _("Crossings caught"): f"{each.caught} / {found.crossings}",
            _("False alarms"): f"{each.false_alarms} / {each.quiet_origins}",
            _("Steps of warning"): number(each.warning_steps, 2, zeros=False),
        }
        for each in found.warnings
    ]
    return grid_of(rows, note=note)


def _calibration(found: AlarmBacktest) -> Chart:
    chances, shares, counts = np.array(found.calibration).T

    def draw() -> Figure:
        figure, (axes,) = panels(NARROW, 3.2)
        axes.plot([0, 1], [0, 1], "--", color=INK, lw=0.7)
        axes.scatter(
            chances,
            shares,
            12 + 120 * np.sqrt(counts / counts.sum()),
            BLUE,
            linewidths=0,
            clip_on=False,
            zorder=3,
        )
        axes.set(xlim=(0, 1), ylim=(0, 1))
        label(axes, _("Forecast chance"), _("Observed frequency"))
        return figure

    caption = _(
        "If the forecast chances are right, the dots lie near the dashed line. A larger dot stands for more "
        "forecasts."
    )
    return Chart("calibration", _("Calibration of the alarm"), caption, draw, wide=False)
