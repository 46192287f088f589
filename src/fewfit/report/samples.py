"""The figure of measured and predicted values against sample number: every model, in training and in test."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit._utils.formatting import number
from fewfit.data import Dataset
from fewfit.messages import _
from fewfit.report import drawing
from fewfit.report.accuracy import drawable, model_label
from fewfit.report.drawing import Chart, label, shorten
from fewfit.report.style import BLUE, INK, ORANGE, WIDE
from fewfit.report.surface_tables import shows_r2_once
from fewfit.study.evaluation import Result
from fewfit.study.results import Study
from fewfit.study.scoring import AnyScores, score_logarithms

_MOST_SAMPLES = 120  # that can be told apart across half the page
_MOST_MARKS = 60  # more would hide the lines
_PANEL, _GAP, _TOP, _BOTTOM, _LEFT, _RIGHT, _BETWEEN = 0.8, 0.27, 0.68, 0.44, 0.62, 0.15, 0.2  # inches
_WIDTH = (WIDE - _LEFT - _RIGHT - _BETWEEN) / 2


class _Side(NamedTuple):
    title: str
    name: str  # of its predictions
    colour: str
    data: Dataset
    models: list[tuple[Array, AnyScores | None]]

    @property
    def known(self) -> Indices:
        return np.flatnonzero(np.isfinite(self.models[0][0]))

    @property
    def shown(self) -> Indices:
        return self.known[evenly(len(self.known), _MOST_SAMPLES)]


def samples(study: Study) -> Chart:
    results = list(study.results.values())
    sides = _sides(study, results)

    def draw() -> Figure:
        figure, grid = _grid(len(results))
        for column, side in zip(grid.T, sides, strict=True):
            for axes, (predicted, scores) in zip(column, side.models, strict=True):
                _series(axes, study, side, predicted)
                axes.set_title(_summary(study, scores), loc="right", size="medium", pad=3)
            column[0].annotate(
                side.title,
                (0.5, 1),
                (0, 18),
                "axes fraction",
                "offset points",
                ha="center",
                color=side.colour,
                weight="bold",
            )
            drawing.count_along(column[-1])
            label(column[-1], _("Sample number"))
        names = [model_label(result) for result in results]
        for axes, name in zip(grid[:, 0], names, strict=True):
            room = _WIDTH - 0.25 - drawing.inches(axes.get_title("right"))
            axes.set_title(shorten(name, room, names), loc="left", size="medium", weight="bold", pad=3)
            axes.set_ylabel(" ")  # keeps the margin clear for the one name of all rows
        target = shorten(study.dataset.schema.label, figure.get_figheight() - 0.5)
        figure.supylabel(target, x=0.08 / WIDE, size="medium")
        drawing.log_along(grid[0, 0], "" if study.evaluation.scale.is_plain else "y")
        drawing.in_units(grid[0, 0], y=study.dataset.schema.targets[0])
        marks = {line.get_label(): line for axes in grid[0] for line in axes.get_legend_handles_labels()[0]}
        figure.legend(marks.values(), marks, loc="upper center", ncols=len(marks))
        return figure

    caption = _(
        "On the left, each final fit predicts the rows that it learned from. That shows its fit, and not its "
        "accuracy. On the right, each row is predicted by a fit that never saw it."
    )
    if any(len(side.known) > _MOST_SAMPLES for side in sides):
        caption = _(
            "{caption} A panel shows up to {most} evenly spaced rows, but its scores count the others too.",
            caption=caption,
            most=_MOST_SAMPLES,
        )
    return Chart("samples", _("Measured and predicted by sample"), caption, draw)


def _sides(study: Study, results: list[Result]) -> tuple[_Side, _Side]:
    def scored(data: Dataset, predicted: Array, plain: AnyScores | None) -> tuple[Array, AnyScores | None]:
        scale = study.evaluation.scale
        return predicted, plain if scale.is_plain else score_logarithms(data, predicted, scale)

    fits = [scored(study.dataset, each.fitted, each.training) for each in results]
    training = _Side(_("Training (fit, not accuracy)"), _("Fitted"), BLUE, study.dataset, fits)
    title, data = _("Test (out of fold)"), study.dataset
    tests: list[tuple[Array, AnyScores | None]] = [(each.predicted, each.judged) for each in results]
    if study.holdout:
        title, data = str(study.plan.settings.holdout_title), study.holdout
        tests = [scored(data, each.holdout, each.holdout_scores) for each in results]
    return training, _Side(title, _("Predicted"), ORANGE, data, tests)


def _grid(rows: int) -> tuple[Figure, np.ndarray]:
    """Make rows of two panels on one scale. Only the last row has an x axis, which saves room and time."""
    height = _TOP + rows * (_PANEL + _GAP) - _GAP + _BOTTOM
    figure = Figure(figsize=(WIDE, height))
    margins = {
        "left": _LEFT / WIDE,
        "right": 1 - _RIGHT / WIDE,
        "top": 1 - _TOP / height,
        "bottom": _BOTTOM / height,
    }
    gaps = {"wspace": _BETWEEN / _WIDTH, "hspace": _GAP / _PANEL}
    grid = figure.subplots(rows, 2, sharey=True, squeeze=False, gridspec_kw=margins | gaps)
    grid[0, 0].yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 2.5, 5, 10]))
    for axes in grid[:-1].flat:
        axes.set_xticks([])
    for axes in grid[-1]:
        axes.grid(False, axis="x")
    return figure, grid


def _series(axes: Axes, study: Study, side: _Side, predicted: Array) -> None:
    rows = side.shown
    actual, predicted = drawable(study.evaluation, np.array([side.data.y[rows], predicted[rows]]))
    size, has_marks = 3 if len(rows) <= 40 else 2.2, len(rows) <= _MOST_MARKS
    dot, square = ("o", "s") if has_marks else ("", "")
    axes.plot(rows + 1, actual, color=INK, lw=0.6, marker=dot, ms=size, mew=0, label=_("Measured"))
    if (sides := side.data.limit_sides[rows]).any():
        drawing.with_limits(axes, rows + 1, actual, sides, marker="", color=INK, ms=size)
    style: dict[str, Any] = {"marker": square, "ms": size, "mfc": "none", "mew": 0.6}
    axes.plot(rows + 1, predicted, "--", color=side.colour, lw=0.7, label=side.name, **style)
    axes.margins(0.02, 0.12)


def _summary(study: Study, scores: AnyScores | None) -> str:
    if not scores:
        return ""
    has_r2 = np.isfinite(scores.r2) and not shows_r2_once(study)
    r2 = f"{scores.r2:.3f}" if scores.r2 > -100 else f"{scores.r2:.2g}"
    rmse = 0 if scores.r2 == 1 else scores.rmse  # of trees that hold every row, only rounding is left
    return (
        f"RMSE {number(study.evaluation.scaled_target.shown(rmse), 3)}"
        + (f", R² {r2}" if has_r2 else "")
        + ("" if study.evaluation.scale.is_plain else " (ln)")
    )
