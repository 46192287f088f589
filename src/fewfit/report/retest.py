"""The short report of `fewfit check`."""

import numpy as np
from matplotlib.figure import Figure

from fewfit._utils.arrays import evenly
from fewfit._utils.formatting import BLANK, fixed, number
from fewfit.messages import _
from fewfit.monitoring.event_performance import EventPerformance
from fewfit.monitoring.performance import Performance
from fewfit.monitoring.retest import Retest
from fewfit.report.accuracy import MOST_POINTS
from fewfit.report.content import Section, charts_in, grid_of, section
from fewfit.report.drawing import Chart, count_along, in_units, label, legend, log_along, panels, with_limits
from fewfit.report.grid import Grid
from fewfit.report.opening import Opening
from fewfit.report.page import render_page
from fewfit.report.style import BLUE, INK, ORANGE, PALE, WIDE


def retest_page(retest: Retest) -> str:
    parts, about = retest_sections(retest), _("Model {name}", name=retest.model)
    svgs = {chart.name: chart.svg() for chart in charts_in(parts)}
    title = _("Checking the model of {target}", target=[each.target.label for each in retest.performances])
    return render_page(
        title, " · ".join(filter(None, [retest.data, about])), {"": retest_opening(retest)}, parts, svgs
    )


def retest_opening(retest: Retest) -> Opening:
    status = _("The model holds") if retest.holds else _("Refit")
    return Opening(
        "good" if retest.holds else "unreliable", status, str(retest.sentence), moved_sentence(retest)
    )


def moved_sentence(retest: Retest) -> str:
    if not retest.moved:
        return _("No input has drifted from its values in training.")
    return _(
        "These inputs have drifted from their values in training: {names}.",
        names=[each.name for each in retest.moved],
    )


def retest_grid(retest: Retest) -> Grid:
    cells = [_cells(each) for each in retest.performances]
    headings = dict.fromkeys(heading for own in cells for heading in own)
    rows = [
        {_("Response"): str(each.target.label), _("Rows"): str(len(each.rows))}
        | {heading: own.get(heading, BLANK) for heading in headings}
        | {_("In range"): fixed(each.predicted.in_range.mean(), ".0%")}
        for each, own in zip(retest.performances, cells, strict=True)
    ]
    note = _(
        "Bias is the mean error, where an error is the actual value minus the prediction. Coverage is "
        "the share of actual values that lie inside their intervals."
    )
    tones = ["fail" if each.fault else "" for each in retest.performances]
    return grid_of(rows, tones=tones, note=note * ("RMSE" in headings))


def _cells(found: Performance) -> dict[str, str]:
    if isinstance(found, EventPerformance):
        shares = found.figures()
        return {
            _("Share of events"): f"{shares['share']:.1%}",
            _("Expected share"): f"{shares['expected_share']:.1%}",
        }
    return {
        "RMSE": number(found.target.shown(found.rmse)),
        _("Expected RMSE"): number(found.target.shown(found.expected_rmse)),
        _("Bias"): number(found.target.shown(found.bias), 3),
        _("Coverage of 90% interval"): fixed(found.coverage, ".0%"),
    }


def retest_sections(retest: Retest) -> list[Section]:
    moves = [[name, f"{shift:+.1f}", f"{outside:.0%}"] for name, shift, outside in retest.moved]
    headings = [
        _("Input"),
        _("Shift of the mean, in standard deviations"),
        _("Rows beyond the training range"),
    ]
    errors = (
        (_events if isinstance(each, EventPerformance) else _errors)(each, position)
        for position, each in enumerate(retest.performances, 1)
    )
    parts = [
        section(_("Errors"), retest_grid(retest), *errors),
        section(_("Inputs that have drifted"), Grid(headings, moves) if moves else None),
        section(_("Notes"), list(map(str, retest.notes))),
    ]
    return [part for part in parts if part.blocks]


def _events(found: Performance, position: int) -> Chart:
    def draw() -> Figure:
        figure, (axes,) = panels(WIDE, 2.5)
        axes.plot(found.rows, found.predicted.prediction.cumsum(), color=BLUE, label=_("Expected share"))
        axes.plot(
            found.rows, found.actual.cumsum(), color=INK, drawstyle="steps-post", label=_("Share of events")
        )
        count_along(axes)
        label(axes, _("Row in the file"), _("Running total of {target}", target=found.target.label))
        legend(axes)
        return figure

    caption = _("If the model still holds, the two lines rise together.")
    return Chart(f"check-errors-{position}", _("Errors on the new rows"), caption, draw)


def _errors(found: Performance, position: int) -> Chart:
    shown = evenly(len(found.rows), MOST_POINTS)
    shown = shown[np.argsort(found.rows[shown])]

    def draw() -> Figure:
        figure, (axes,) = panels(WIDE, 2.5)
        prediction, lower, upper, _in_range = (values[shown] for values in found.predicted)
        rows, actual, is_log = found.rows[shown], found.actual[shown], not found.expected.scale.power
        low, high, misses = (
            each / prediction if is_log else each - prediction for each in (lower, upper, actual)
        )
        axes.fill_between(rows, low, high, color=PALE, lw=0, label=_("90% interval"))
        with_limits(axes, rows, misses, found.sides[shown], color=INK, ms=3 if len(shown) < 200 else 1.6)
        axes.axhline(float(is_log), color=BLUE, lw=0.7)
        if is_log:
            log_along(axes, "y")
        else:
            axes.axhline(found.bias, color=ORANGE, ls="--", label=_("Bias"))
            in_units(axes, y=found.target)
        count_along(axes)
        label(
            axes,
            _("Row in the file"),
            _("Actual / predicted") if is_log else _("Error in {target}", target=found.target.label),
        )
        legend(axes)
        return figure

    caption = _(
        "If the model still holds, about nine in ten errors lie in the band, on both sides of its line."
    )
    return Chart(f"check-errors-{position}", _("Errors on the new rows"), caption, draw)
