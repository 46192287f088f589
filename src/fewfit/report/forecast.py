"""The sections of a forecast's report: its own, then those of a fit for the last step."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewfit._utils.arrays import consecutive_runs
from fewfit._utils.formatting import BLANK, cell_text, fixed, number
from fewfit.estimators.catalog import LINEAR, SEASONAL
from fewfit.forecasting.results import Forecast, step_figures
from fewfit.messages import _
from fewfit.models.soft_sensor import SoftSensor
from fewfit.report import forecast_charts, inputs, sections
from fewfit.report.alarms import alarm_section
from fewfit.report.by_row import by_row
from fewfit.report.content import Section, folded_if_long, grid_of, section
from fewfit.report.grid import Grid
from fewfit.report.methods import methods_section
from fewfit.report.predictions import INTERVAL, column_texts
from fewfit.study.scores import Scores

_MOST_OPEN_ROWS = 12  # a longer table is folded away


def forecast_sections(study: Forecast) -> list[Section]:
    last_step = _(
        "These scores are for the last step of the forecast, step {step}.", step=study.model.horizon
    )
    first_step = _(
        "Beyond the first step, successive errors overlap. The checks of residuals and outliers, and the "
        "plots below, therefore use step 1. The comparisons with the baselines, and the variation "
        "explained, cover all steps."
    )
    leaderboard, checks = sections.leaderboard_section(study), sections.checks_section(study)
    if study.model.horizon:
        opening = [
            section(
                _("The forecast"),
                forecast_charts.close_up(study),
                folded_if_long(forecast_grid(study), _MOST_OPEN_ROWS),
            ),
            _backtest(study),
        ]
    else:
        last_step = first_step = _(
            "These results are for estimates from the inputs alone, without any lab value."
        )
        opening = [
            section(_("The present value"), forecast_grid(study)),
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


def forecast_grid(study: Forecast) -> Grid:
    forecast = study.spelt_forecast
    times = forecast.iloc[:, 1] if forecast.columns[1] != "prediction" else pd.Series(BLANK, forecast.index)
    times = times.map(cell_text) if times.dtype.kind == "f" else times.astype(str)
    texts = column_texts(forecast, study.model.schema, INTERVAL)
    ends = {"prediction": _("Forecast"), "lower": _("Lower"), "upper": _("Upper")}
    rows = [
        {_("Step"): str(row["step"] or BLANK), _("Row") if times.name == "row" else _("Time"): time}
        | {title: texts[name][at] for name, title in ends.items()}
        | {
            _("Chance"): fixed(row.get("chance"), ".1%"),
            _("Chance so far"): fixed(row.get("chance_so_far"), ".1%") if row["step"] else BLANK,
        }
        | {_("In range"): cell_text(row["in_range"])}
        for at, (time, row) in enumerate(zip(times, forecast.to_dict("records"), strict=True))
    ]
    notes = []
    if "chance" in forecast and forecast["step"].any():
        notes.append(
            _(
                "“Chance” is the chance of a value beyond the alarm's limit at that step. “Chance so far” is "
                "the chance of one at that step or before it."
            )
        )
    if not forecast["in_range"].all():
        notes.append(
            _(
                "A step is out of range when the recent history is unlike any in training. The backtest did "
                "not cover such a case, so do not rely on its interval."
            )
        )
    return grid_of(rows, note=" ".join(notes))


def steps_grid(study: Forecast) -> Grid:
    def error(size: float | None) -> str:
        return BLANK if size is None else number(study.model.schema.targets[0].shown(size))

    rows = [
        {
            _("Step"): str(figures["step"]),
            study.model.name: error(figures["rmse"]),
            _("Linear (ridge)"): BLANK if study.model.name == LINEAR else error(figures["linear_rmse"]),
            _("Persistence"): error(figures["persistence_rmse"]),
            _("Seasonal naive"): error(figures.get("seasonal_rmse")),
            _("Coverage of 90% interval"): fixed(figures["coverage"], ".0%"),
            _("holdout RMSE"): error(figures.get("holdout_rmse")),
            _("Holdout coverage"): fixed(figures.get("holdout_coverage"), ".0%"),
        }
        for figures in map(step_figures, study.findings.steps)
    ]
    note = _(
        "The errors are RMSE. Persistence repeats the last value. The linear model is an autoregression on "
        "the same inputs as the networks. Coverage is the share of actual values inside the interval, which "
        "for each period was calibrated on the periods before it."
    )
    if SEASONAL in study.results:
        note += " " + _("Seasonal naive repeats the value from one cycle earlier.")
    return grid_of(rows, note=note)


def uses_grid(study: Forecast) -> Grid:
    assert study.saved.corrected and isinstance(study.saved.scores, Scores)
    titles = _("The inputs alone"), _("With lab values"), _("The last lab value alone")
    shown = study.model.schema.targets[0].shown
    rows = [
        [title, number(shown(scores.rmse)), number(shown(scores.mae)), fixed(scores.r2, ".3f")]
        for title, scores in zip(titles, (study.saved.scores, *study.saved.corrected), strict=True)
    ]
    note = _(
        "Each lab value was estimated just before it arrived, when the previous one was oldest. Soon after "
        "a lab sample, the error is smaller than this."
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
        "The dead time is how long the target takes to start responding to a change of the input. It is "
        "less certain for inputs that are correlated."
    )
    return grid_of(rows, note=note)


def _sensor_backtest(study: Forecast) -> Section:
    assert isinstance(study.model, SoftSensor)
    method = _(
        "The backtest estimated every lab value in the later half of the data. Before each period, the dead "
        "times were found and the models were fitted again, on earlier rows only. Number of periods: "
        "{count}.",
        count=len(study.splits),
    )
    charts = by_row(study) if np.isfinite(study.saved.intervals).any() else None
    return section(_("Backtest"), method, uses_grid(study), charts, dead_time_grid(study.model))


def _backtest(study: Forecast) -> Section:
    method = _(
        "The backtest made forecasts throughout the later half of the data. Before each period, the lags "
        "were chosen and the models were fitted again, using only the values that were known by then. "
        "Number of periods: {count}.",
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
        "t is the last measured row, and t-1 is the row before it. Importance is how far the prediction "
        "moves when all lags of a column are shuffled. A column scores about 1 if it alone decides the "
        "target or, in a forecast, the target's change."
    )
    caution = _(
        "This section describes the model, and does not prove cause and effect. Inputs that are correlated "
        "share their importance."
    )
    table = Grid([_("Input"), _("Lags used"), _("Importance")], rows, left=(0, 1), note=note)
    return Section(_("What drives the prediction"), [caution, table])
