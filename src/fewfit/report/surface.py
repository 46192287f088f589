"""The response surface's section: its equations, its printout and its figures."""

import math

import pandas as pd

from fewfit._utils.formatting import BLANK, fixed, number
from fewfit.messages import _
from fewfit.report import effect_charts, surface_charts
from fewfit.report.content import Block, Command, Folded, Section, section
from fewfit.report.grid import Grid
from fewfit.report.surface_tables import Surface, Titled
from fewfit.study.checks.accuracy import LEAST_EXPLAINED
from fewfit.study.results import Study

_MOST_OPEN_ROWS = 40  # a longer table is folded away
# Two values of R² need an explanation if they differ by this much, which is the most that Design-Expert
# accepts between the adjusted and the predicted R², or if only one of them would pass the verdict's check.
_CONTRADICTING = 0.2


def surface_section(study: Study) -> Section:
    title = _("Response surface")
    if not (surface := Surface.of(study)):
        return section(title)
    equation = surface.result.description.equation
    assert equation
    return section(
        title,
        _(
            "This section describes the model {name}, fitted to all training rows by least squares.",
            name=surface.result.name,
        ),
        _remarks(study, surface) + list(filter(None, [disagreement(study)])),
        _("In real units:"),
        Command(str(equation.lines[-1])),
        _("In coded units:"),
        Command(surface.coded_equation(6)),
        *map(titled_grid, surface.tables()),
        surface_charts.surface_plot(study, surface),
        surface_charts.ternary(study, surface),
        effect_charts.pareto(surface),
        effect_charts.half_normal_plot(surface),
        effect_charts.normal_plot(surface),
    )


def _remarks(study: Study, surface: Surface) -> list[str]:
    remarks = []
    if study.dataset.limit_sides.any():
        remarks.append(
            _(
                "Each result that is only a limit stands here with its expected value. Those values have no "
                "scatter, so the p-values and R² are optimistic."
            )
        )
    if surface.printout.selection == "forward":
        remarks.append(
            _(
                "There are too few runs to estimate every term, so some were selected. Each of those was "
                "significant even after allowing for the number that were tried. Use {setting.terms} to "
                "choose them yourself."
            )
        )
    if surface.printout.selection == "aicc":
        remarks.append(
            _(
                "There are too few runs to estimate every term, so the terms were selected by AICc, to "
                "predict well. Any p-value would then be false, so none is given. To test terms, name them "
                "in {setting.terms}."
            )
        )
    if surface.printout.selection == "backward":
        remarks.append(
            _(
                "The terms were selected from this data, so their p-values and the predicted R² are "
                "optimistic. For the leaderboard they were selected again in each fold, so take the error "
                "from there."
            )
        )
    if parts := [surface.schema.names[at] for at in surface.of_kind("part")]:
        remarks.append(
            _(
                "These inputs are the parts of a mixture, so the model has Scheffé's form: {names}.",
                names=parts,
            )
        )
    if surface.of_kind("block"):
        remarks.append(
            _(
                "Blocks are counted in the model and its R², as in Minitab. Design-Expert removes their "
                "effect first, so its R² differs."
            )
        )
    return remarks


def disagreement(study: Study) -> str:
    """Say why the verdict tells another story than the predicted R², if it does."""
    surface = Surface.of(study)
    if not surface or (predicted := surface.printout.statistics.predicted_r2) is None:
        return ""
    own, saved = surface.result.judged, study.saved.judged
    is_same_grade = (predicted >= LEAST_EXPLAINED) == (saved.r2 >= LEAST_EXPLAINED)
    if is_same_grade and abs(predicted - saved.r2) < _CONTRADICTING:
        return ""
    values = {"predicted": fixed(predicted, ".2f"), "name": surface.result.name, "saved": study.saved.name}
    if abs(own.r2 - saved.r2) > abs(own.r2 - predicted):
        return _(
            "The predicted R² of {predicted} belongs to the model {name}, whose RMSE is {own}. The verdict "
            "is about the saved model, {saved}, whose RMSE is {rmse}.",
            rmse=number(study.evaluation.scaled_target.shown(saved.rmse), 3),
            own=number(study.evaluation.scaled_target.shown(own.rmse), 3),
            **values,
        )
    if own.r2 > predicted:
        return ""
    return _(
        "The predicted R² of {name} is {predicted}. The verdict differs, because cross-validation is a "
        "harder test. It leaves out all repeats of a setting together, or many rows at once, and selects "
        "any terms without those rows.",
        **values,
    )


def titled_grid(table: Titled) -> Block:
    grid = plain_grid(table)
    return Folded(table.title, [grid]) if len(grid.rows) > _MOST_OPEN_ROWS else grid


def plain_grid(table: Titled) -> Grid:
    frame = table.frame
    cells = [
        [_cell(cell, heading == "p") for heading, cell in zip(frame, row, strict=True)]
        for row in frame.astype(object).to_numpy()
    ]
    texts = [at for at, (_heading, column) in enumerate(frame.items()) if isinstance(column.iloc[0], str)]
    return Grid(list(frame), cells, left=texts, note=table.note, title=table.title)


def _cell(cell: object, is_p: bool) -> str:
    if not isinstance(cell, float) or pd.isna(cell):
        return BLANK if pd.isna(cell) is True else str(cell)
    if math.isinf(cell):
        return "∞" if cell > 0 else "-∞"
    return ("< 0.0001" if cell < 1e-4 else f"{cell:.4f}") if is_p else number(cell)
