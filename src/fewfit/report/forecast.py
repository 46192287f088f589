"""The sections of a forecast's report: its own, then those of a fit for the last step."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewfit._utils.arrays import consecutive_runs
from fewfit._utils.formatting import BLANK, cell_text, fixed, number
from fewfit.estimators.catalog import LINEAR
from fewfit.forecasting.results import Forecast, step_figures
from fewfit.messages import _
from fewfit.models.soft_sensor import SoftSensor
from fewfit.report import accuracy, forecast_charts, inputs, sections
from fewfit.report.alarms import alarm_section
from fewfit.report.content import Grid, Section, folded_if_long, grid_of, section
from fewfit.report.methods import methods_section

_MOST_OPEN_ROWS = 12


def forecast_sections(study: Forecast) -> list[Section]:
    last_step = _("These are the figures of the last step, {step}.", step=study.model.horizon)
    first_step = _(
        "Errors further than one step ahead overlap, so the residual and outlier checks and the figures use "
        "step 1. The contests and the variation explained cover all steps."
    )
    leaderboard, checks = sections.leaderboard_section(study), sections.checks_section(study)
    if study.model.horizon:
        opening = [
            section(
                _("The forecast"),
                forecast_charts.close_up(study),
                folded_if_long(forecast_grid(study.spelt_forecast), _MOST_OPEN_ROWS),
            ),
            _backtest(study),
        ]
    else:
        last_step = first_step = _("These figures are for the inputs alone, with no lab value.")
        opening = [
            section(_("The present value"), forecast_grid(study.spelt_forecast)),
            _sensor_backtest(study),
        ]
    return [
        *opening,
        alarm_section(study),
        section(leaderboard.title, last_step, *leaderboard.blocks),
        section(checks.title, first_step, *checks.blocks),
        _drivers(study),
        sections.training_section(study),
        sections.reading_section(study),
        methods_section(study),
        sections.reproducing_section(study),
    ]


def forecast_grid(forecast: pd.DataFrame) -> Grid:
    times = forecast.iloc[:, 1] if forecast.columns[1] != "prediction" else pd.Series(BLANK, forecast.index)
    times = times.map(cell_text) if times.dtype.kind == "f" else times.astype(str)
    spread = (forecast["upper"] - forecast["lower"]).min()
    ends = {"prediction": _("Forecast"), "lower": _("Lower"), "upper": _("Upper")}
    rows = [
        {_("Step"): str(row["step"] or BLANK), _("Row") if times.name == "row" else _("Time"): time}
        | {title: number(row[name], 3, spread=spread) for name, title in ends.items()}
        | {
            _("Chance"): fixed(row.get("chance"), ".1%"),
            _("Chance so far"): fixed(row.get("chance_so_far"), ".1%"),
        }
        | {_("In range"): cell_text(row["in_range"])}
        for time, row in zip(times, forecast.to_dict("records"), strict=True)
    ]
    note = _(
        "A step is out of range when the recent history is unlike any in training. "
        "No measured error stands behind its interval."
    )
    return grid_of(rows, note="" if forecast["in_range"].all() else note)


def steps_grid(study: Forecast) -> Grid:
    rows = [
        {
            _("Step"): str(figures["step"]),
            study.model.name: number(figures["rmse"]),
            _("Linear (ridge)"): BLANK if study.model.name == LINEAR else number(figures["linear_rmse"]),
            _("Persistence"): number(figures["persistence_rmse"]),
            _("The last cycle"): number(figures.get("seasonal_rmse")),
            _("Held by the 90% interval"): fixed(figures["coverage"], ".0%"),
            _("holdout RMSE"): number(figures.get("holdout_rmse")),
            _("Held in the holdout"): fixed(figures.get("holdout_coverage"), ".0%"),
        }
        for figures in map(step_figures, study.findings.steps)
    ]
    note = _(
        "Errors are RMSE. Persistence repeats the last value, and the linear autoregression has the same "
        "inputs as the networks. Each period's interval was calibrated on the periods before it."
    )
    return grid_of(rows, note=note)


def uses_grid(study: Forecast) -> Grid:
    assert study.saved.corrected
    titles = _("The inputs alone"), _("With lab values"), _("The last lab value alone")
    rows = [
        [title, number(scores.rmse), number(scores.mae), fixed(scores.r2, ".3f")]
        for title, scores in zip(titles, (study.saved.scores, *study.saved.corrected), strict=True)
    ]
    note = _(
        "Each lab value is estimated just before it arrives, from the values before it. Sooner after a "
        "sample, the error is smaller."
    )
    return Grid([_("Estimated from"), "RMSE", "MAE", "R²"], rows, note=note)


def dead_time_grid(model: SoftSensor) -> Grid:
    rows = []
    for name, steps in zip(model.schema.names, model.dead_times, strict=True):
        time = (
            replace(model.clock, step=model.clock.step * steps).label if model.clock and steps > 0 else BLANK
        )
        rows.append(
            {
                _("Input"): name,
                _("Dead time in rows"): f"{steps:.0f}" if steps >= 0 else _("no clear effect"),
                _("Time"): str(time),
            }
        )
    note = _(
        "How long the target takes to start answering a change of that input. Inputs that move together can "
        "blur it."
    )
    return grid_of(rows, note=note)


def _sensor_backtest(study: Forecast) -> Section:
    assert isinstance(study.model, SoftSensor)
    method = _(
        "Every lab value of the later half was estimated. Before each period the dead times were found and "
        "the models fitted again, on earlier rows. Periods: {count}.",
        count=len(study.splits),
    )
    charts = accuracy.by_row(study) if np.isfinite(study.saved.half_widths).any() else None
    return section(_("Backtest"), method, uses_grid(study), charts, dead_time_grid(study.model))


def _backtest(study: Forecast) -> Section:
    method = _(
        "Forecasts were made from the rows of the later half. Before each period the lags were chosen and "
        "the models fitted again, on values that were known by then. Periods: {count}.",
        count=len(study.splits),
    )
    by_step = forecast_charts.errors_by_step(study) if study.model.horizon > 1 else None
    return section(
        _("Backtest"),
        method,
        folded_if_long(steps_grid(study), _MOST_OPEN_ROWS),
        by_step,
        forecast_charts.overview(study),
    )


def _drivers(study: Forecast) -> Section:
    gather, names = study.model.steps[-1].gather, study.dataset.schema.names
    rows = []
    for found in study.findings.influences[: inputs.MOST_INPUTS]:
        offsets = np.union1d(
            gather.offsets[gather.plain][(own := gather.columns == names.index(found.name))[gather.plain]], 0
        )
        runs = consecutive_runs(offsets)
        spans = [
            " … ".join(dict.fromkeys(f"t{end:+d}" if end else "t" for end in run[[0, -1]])) for run in runs
        ]
        spans += [_("earlier cycles")] * bool(own[gather.plain.stop :].any())
        rows.append([found.name, ", ".join(spans), f"{found.importance:.3f}"])
    note = _(
        "t is the last measured row. Importance is how far the forecast moves when all lags of a column are "
        "shuffled: one that alone decides the target's change scores about 1."
    )
    caution = _("This describes the model, not causes: inputs that move together share their importance.")
    table = Grid([_("Input"), _("Values read"), _("Importance")], rows, left=(0, 1), note=note)
    return Section(_("What drives the prediction"), [caution, table])
