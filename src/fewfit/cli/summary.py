"""A study in the terminal: the leaderboard or the forecast, and the verdict that opens the report."""

from fewfit._utils.formatting import number
from fewfit.cli.questions import question_lines
from fewfit.cli.terminal import say, show_table, tell
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.models.soft_sensor import SoftSensor
from fewfit.report import verdict
from fewfit.report.accuracy import model_label
from fewfit.report.alarms import alarm_grid
from fewfit.report.chances import about_scores, with_base_rate
from fewfit.report.content import Command, Grid, grid_of
from fewfit.report.forecast import dead_time_grid, forecast_grid, steps_grid, uses_grid
from fewfit.report.formulas import formula_parts
from fewfit.report.measures import Measure
from fewfit.report.opening import Opening
from fewfit.report.repeats import holdout_titles, how_repeated, repeated_cells
from fewfit.report.sections import log_cells
from fewfit.report.surface import plain_grid
from fewfit.report.surface_tables import Titled
from fewfit.study.evaluation import Result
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
            _show_leaderboard(each)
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


def _show_leaderboard(study: Study) -> None:
    data, results = study.dataset, study.results.values()
    title = _(
        "Predicting “{target}”. Rows: {rows}. Inputs: {inputs}. Folds: {folds}.",
        target=data.schema.target,
        rows=len(data.y),
        inputs=len(data.schema.inputs),
        folds=len(study.splits),
    )
    measure = Measure.of(study)
    holdout = holdout_titles(study) if study.plan.repeats else {measure.title: _holdout_title(measure)}
    rows = with_base_rate(study, [_cells(study, result) for result in results], holdout)
    ties = {at for at, result in enumerate(results) if at and result.tied_with_best}
    for at, row in enumerate(rows):
        row[_("model")] = ("= " if at in ties else "  ") + row[_("model")]
    _show_grid(title, grid_of([{key.replace("²", "2"): cell for key, cell in row.items()} for row in rows]))
    if about := about_scores(study):
        say(about.replace("²", "2"))
    if study.plan.repeats:
        say(_("Names in brackets are baselines. Each score is the mean ± SD over the repeats."))
        say(how_repeated(study))
    else:
        say(
            _(
                "Names in brackets are baselines. SD is the standard deviation of the {score} over the "
                "folds.",
                score=measure.name,
            )
        )
    if sum(result.tied_with_best for result in results) > 1:
        say(_("= marks models that are not significantly worse than the best."))


def _holdout_title(measure: Measure) -> str:
    return _("holdout {score}", score=measure.name)


def _cells(study: Study, result: Result) -> dict[str, str]:
    measure, holdout, name = Measure.of(study), result.holdout_scores, {_("model"): model_label(result)}
    if result.repeats is not None:
        return name | repeated_cells(study, result)
    return name | {
        measure.title: "",  # keeps its place before its SD
        "SD": number(measure.sd(result.fold_rmse), 2),
        **measure.cells(result.scores),
        **log_cells(result),
        _holdout_title(measure): number(measure.score(holdout, measure.key) if holdout else None),
        _("seconds"): f"{result.seconds:.1f}",
    }
