"""The section on how an alarm would have done."""

import numpy as np
from matplotlib.figure import Figure

from fewfit._utils.formatting import number
from fewfit.forecasting.alarms import AlarmBacktest
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.report.content import Grid, Section, grid_of, section
from fewfit.report.drawing import Chart, label, panels
from fewfit.report.style import BLUE, INK, NARROW

_FEWEST_CROSSINGS = 5


def alarm_section(study: Forecast) -> Section:
    if not study.alarm:
        return section("")
    title = _("The alarm for a value {limit}", limit=study.alarm.label)
    if not (found := study.alarms):
        return section(title, _("There are too few rows to test it."))
    summary = _(
        "Over {origins:,} origins of the backtest, the mean chance of being past the limit within the "
        "horizon was {chance:.0%}, and it happened after {share:.0%}. Crossings: {crossings}.",
        origins=found.origins,
        chance=found.mean_chance,
        share=found.share,
        crossings=found.crossings,
    )
    few = (
        _("So few crossings cannot tell how good the alarm is.")
        if found.crossings < _FEWEST_CROSSINGS
        else None
    )
    return section(title, summary, few, alarm_grid(found), _calibration(found))


def alarm_grid(found: AlarmBacktest) -> Grid:
    rows = [
        {
            _("Alarm from a chance of"): f"{each.threshold:.0%}",
            _("Crossings caught"): f"{each.caught} / {found.crossings}",
            _("False alarms"): f"{each.false_alarms} / {each.quiet_origins}",
            _("Warning in steps"): number(each.warning_steps, 2, zeros=False),
        }
        for each in found.warnings
    ]
    note = _(
        "Only origins that were not yet past the limit count. False alarms are counted among those with no "
        "crossing ahead, and the warning is the median."
    )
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
        label(axes, _("Chance that was given"), _("Share that happened"))
        return figure

    caption = _("Honest chances lie near the dashed line. A larger dot holds more origins.")
    return Chart("calibration", _("Calibration of the alarm"), caption, draw, wide=False)
