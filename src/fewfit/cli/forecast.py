"""fewfit forecast"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from fewfit.cli.command import option, subcommand
from fewfit.cli.options import PATH, column_options, holdout_options, reading_options, study_options
from fewfit.cli.terminal import note, number, say, show_table
from fewfit.messages import Message, _

if TYPE_CHECKING:
    from fewfit.forecasting.outcome import Outlook


@subcommand("forecast", Message("Forecast the next values of a series, after a backtest."))
@click.argument("data", type=PATH)
@option(
    "--horizon",
    Message("How far ahead: a number of steps, or a duration such as 3h."),
    required=True,
    metavar="STEPS",
)
@option(
    "--known",
    Message("An input whose future values are in trailing rows with an empty target. Repeat it for each."),
    multiple=True,
    metavar="COL",
)
@column_options
@option(
    "--ordered", Message("Keep the rows' order, even if a column of times is out of order."), is_flag=True
)
@option("--group", Message("Start the series afresh wherever this column changes."), metavar="COL")
@holdout_options
@study_options
@reading_options
def command(data: Path, out: Path | None, **options: Any) -> None:
    from fewfit.cli.progress import showing_progress
    from fewfit.forecasting.run import forecast

    if click.get_current_context().get_parameter_source("folds") is ParameterSource.DEFAULT:
        options["folds"] = None  # a long horizon gets fewer
    out = out or Path(f"{data.stem}-forecast-fewfit")  # apart from a fit of the same table
    with showing_progress() as progress:
        outlook = forecast(data, out=out, progress=progress, **options)
    _show(outlook)
    say(_("The results are in {folder}", folder=str(out)))


def _show(outlook: "Outlook") -> None:
    from fewfit.forecasting.tabulating import forecast_cells, step_cells

    study, model = outlook.study, outlook.model
    note(*study.notes[len(study.dataset.notes) :], "")  # the data's own came with the progress
    say(
        _(
            "Backtest of “{target}”: RMSE by step. Periods: {folds}. Rows that a forecast reads: {rows}.",
            target=model.schema.target,
            folds=len(study.splits),
            rows=model.history,
        )
    )
    _show_cells(step_cells(outlook.step_results, number))
    checks = study.checks.by_name()
    verdicts = [checks.pop("beats_mean"), checks.pop("beats_ridge")]
    for check in verdicts:
        if check.status != "not-applicable":
            say(check.advice)
    for caution in (
        *outlook.cautions,
        *(check.advice for check in checks.values() if check.status == "fail"),
    ):
        say(f"  ! {caution}")
    say()
    say(_("Forecast by {name}, with its 90% interval:", name=model.name))
    _show_cells(forecast_cells(outlook.forecast))


def _show_cells(rows: list[dict[str, str]]) -> None:
    say()
    show_table(list(rows[0]), (list(row.values()) for row in rows))
    say()
