"""What each result says of itself at a prompt or in a notebook. Any string here may be a user's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import singledispatch

from fewfit._utils.formatting import number, some
from fewfit.forecasting.results import Forecast
from fewfit.messages import _
from fewfit.models import Forecaster, Model, Verdict
from fewfit.models.questions import OpenQuestion
from fewfit.monitoring.retest import Retest
from fewfit.optimizer.answer import Answer
from fewfit.report.forecast import forecast_grid
from fewfit.report.grid import Grid
from fewfit.report.opening import Opening, verdict
from fewfit.report.retest import retest_grid, retest_opening
from fewfit.report.settings import marked_window, settings_table, window_table
from fewfit.report.short_leaderboard import leaderboard_grid
from fewfit.study.inspection import Inspection
from fewfit.study.judging import Checks
from fewfit.study.results import Study

_MOST_SETTINGS, _MOST_ROWS = 5, 30  # that a summary shows


@dataclass(frozen=True)
class Panel:
    """A title, some paragraphs and a list. A grade gives it a colour."""

    title: str
    lines: Sequence[str] = ()
    items: Sequence[str] = ()
    grade: str = ""


Part = str | Panel | Grid


@singledispatch
def summary(result: object) -> list[Part]:
    raise NotImplementedError


@summary.register
def _of_study(study: Study) -> list[Part]:
    overall: list[Part] = [Panel(str(study.verdict.status), grade=study.verdict.grade)]
    parts = overall * (len(study.responses) > 1) + _questions(study.plan.questions)
    for each in study.each():
        opening = verdict(each)
        grid = _shortened(forecast_grid(each)) if isinstance(each, Forecast) else leaderboard_grid(each)
        scores = [_titled(*figure) for figure in opening.figures] if isinstance(each, Forecast) else []
        parts += [_opening(opening), *scores, grid]
    return [*parts, opening.inputs, *_notes(study.notes)]


@summary.register
def _of_model(model: Model) -> list[Part]:
    parts: list[Part] = [_("Model {name}. Inputs: {names}.", name=model.name, names=some(model.schema.names))]
    for target, response in zip(model.schema.targets, model.responses, strict=True):
        panel = _verdict(response.verdict, str(target.label))
        rmse = number(target.shown(response.predictor.rmse), 3)
        error = [] if target.event else [_titled(_("Expected error (RMSE)"), rmse)]
        parts.append(replace(panel, lines=[*panel.lines, *error]))
    return [*parts, *_questions(model.verdict.questions)]


@summary.register
def _of_forecaster(model: Forecaster) -> list[Part]:
    about = _(
        "Model {name}. Steps ahead: {steps}. It reads {rows} rows of: {names}.",
        name=model.name,
        steps=model.horizon,
        rows=model.history,
        names=some(column.name for column in model.schema.columns),
    )
    return [about, _verdict(model.verdict, model.schema.target), *_questions(model.verdict.questions)]


@summary.register
def _of_verdict(found: Verdict) -> list[Part]:
    return [_verdict(found), *_questions(found.questions)]


@summary.register
def _of_checks(checks: Checks) -> list[Part]:
    found = {name: check for name, check in checks.by_name().items() if check.status != "not-applicable"}
    rows = [[name, check.status, check.evidence or ""] for name, check in found.items()]
    grid = Grid([_("Check"), _("Result"), _("Evidence")], rows, left=range(3))
    return [grid, *_notes(_titled(check.title, check.advice) for check in checks.failed())]


@summary.register
def _of_answer(answer: Answer) -> list[Part]:
    count, is_front = len(answer.settings), "compromise" in answer.settings
    first = [int(answer.settings["compromise"].argmax())] if is_front else []
    shown = sorted(list(dict.fromkeys([*first, *range(count)]))[:_MOST_SETTINGS])
    parts: list[Part] = [
        Panel(str(answer.verdict.status), items=list(map(str, answer.asked)), grade=answer.verdict.grade),
        Grid(*settings_table(answer, shown), note=_part_of(len(shown), count)),
    ]
    if (window := answer.window) is not None and window["low"].notna().any():
        parts.append(window_table(marked_window(window, answer.schema), is_front))
    return [*parts, *_notes(answer.notes)]


@summary.register
def _of_retest(retest: Retest) -> list[Part]:
    return [_opening(retest_opening(retest)), retest_grid(retest), *_notes(retest.notes)]


@summary.register
def _of_inspection(found: Inspection) -> list[Part]:
    columns = found.columns
    grid = Grid(list(columns), columns.to_numpy().tolist(), left=(0, 1, 2, 4), title=found.title)
    return [_shortened(grid), *_questions(found.questions), *_notes(found.notes)]


def _titled(title: object, text: object) -> str:
    return _("{title}: {advice}", title=title, advice=text)


def _opening(opening: Opening) -> Panel:
    items = [_titled(*each) for each in (*opening.problems, *opening.advice)]
    lines = filter(None, [opening.summary, opening.headline, opening.simulated])
    return Panel(opening.status, list(lines), items, opening.grade)


def _verdict(found: Verdict, response: str = "") -> Panel:
    title = _titled(response, found.status) if response else str(found.status)
    lines = [str(found.summary)] if found.summary else []
    return Panel(title, lines, list(map(str, found.reasons)), found.grade)


def _questions(questions: Sequence[OpenQuestion]) -> list[Part]:
    parts: list[Part] = []
    for position, question in enumerate(questions, 1):
        answers = [
            _titled(each.label, ", ".join(f"{key}={value!r}" for key, value in each.keywords.items()))
            for each in question.answers
        ]
        title = _("Question {number}: {text}", number=position, text=question.text)
        parts.append(Panel(title, [str(question.evidence)], answers, "care"))
    return [*parts, _("To answer, give the keywords of your answer when you fit.")] if parts else []


def _notes(notes: Iterable[object]) -> list[Part]:
    return [Panel(_("Notes"), items=texts)] if (texts := list(map(str, notes))) else []


def _shortened(grid: Grid) -> Grid:
    rows = grid.rows[:_MOST_ROWS]
    return replace(grid, rows=rows, note=f"{_part_of(len(rows), len(grid.rows))} {grid.note}".strip())


def _part_of(shown: int, count: int) -> str:
    return _("{shown} of {count} are shown.", shown=shown, count=count) if shown < count else ""
