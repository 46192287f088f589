"""A study in the terminal: the leaderboard or the forecast, and the verdict that opens the report."""

from fewfit.cli.questions import question_lines
from fewfit.cli.terminal import say, show_table, tell
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.models.soft_sensor import SoftSensor
from fewfit.report import verdict
from fewfit.report.alarms import alarm_grid
from fewfit.report.content import Command
from fewfit.report.forecast import dead_time_grid, forecast_grid, steps_grid, uses_grid
from fewfit.report.formulas import formula_parts
from fewfit.report.grid import Grid
from fewfit.report.opening import Opening
from fewfit.report.short_leaderboard import leaderboard_grid
from fewfit.report.surface import plain_grid
from fewfit.report.surface_tables import Titled
from fewfit.study.results import Study


def show_study(study: Study) -> None:
    tell(*study.remarks)  # the notes on the data came with the progress
    tell("")
    for line in question_lines(study.plan.questions):
        say(line)
    for position, each in enumerate(study.each()):
        if position:
            tell("")
        if isinstance(each, Forecast):
            _show_forecast(each)
        else:
            board = leaderboard_grid(each)
            _show_grid(board.title, board)
            for line in board.note.splitlines():
                say(line)
            say()
            _show_formulas(each)
        _show_verdict(verdict(each))
    say(verdict(study).inputs)


def _show_verdict(opening: Opening) -> None:
    say(_("{title}: {advice}", title=opening.status, advice=opening.summary))
    say(opening.headline)
    for mark, findings in (("!", opening.problems), ("-", opening.advice)):
        for title, advice in findings:
            say(f"  {mark} " + _("{title}: {advice}", title=title, advice=advice))


def _show_grid(title: str, grid: Grid) -> None:
    say(title)
    say()
    show_table(grid.headings, grid.rows)
    say()


def _show_formulas(study: Study) -> None:
    for part in formula_parts(study, with_correlations=False):
        if isinstance(part, Titled):
            say()
            grid = plain_grid(part)
            show_table(grid.headings, grid.rows, left=tuple(grid.left))
            say()
        elif isinstance(part, list):
            for remark in part:
                say(f"  - {remark}")
            say()
        else:
            say(f"  {part.text}" if isinstance(part, Command) else part)


def _show_forecast(study: Forecast) -> None:
    model = study.model
    values = {"target": model.schema.target, "folds": len(study.splits), "rows": model.history}
    if isinstance(model, SoftSensor):
        _show_grid(
            _(
                "Backtest of “{target}”. Periods: {folds}. Rows of history that an estimate uses: {rows}.",
                **values,
            ),
            uses_grid(study),
        )
        _show_grid(_("Dead times:"), dead_time_grid(model))
    else:
        title = _(
            "Backtest of “{target}”: RMSE by step. Periods: {folds}. Rows of history that a forecast uses: "
            "{rows}.",
            **values,
        )
        _show_grid(title, steps_grid(study))
    if study.alarms:
        _show_grid(
            _("The alarm for a value {limit}", limit=study.alarms.alarm.label), alarm_grid(study.alarms)
        )
    _show_grid(_("Forecast by {name}, with its 90% interval:", name=model.name), forecast_grid(study))
