"""Figures of why the model predicts what it does: contributions, and contours of pairs of inputs."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, LinearSegmentedColormap
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from fewfit._utils.arrays import Array, evenly
from fewfit._utils.formatting import number, some
from fewfit.data import Column, Schema
from fewfit.messages import _
from fewfit.report.drawing import Chart, in_units, label, named_rows, panels
from fewfit.report.style import BLUE, GREY, INK, NARROW, ORANGE, SILVER, SKY, WIDE
from fewfit.study.explanation import Contour
from fewfit.study.results import Study

_MOST_RUNS = 300  # dots on a contour plot
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("rank", [BLUE, "#d9d2c5", ORANGE]).with_extremes(bad=GREY)
HEIGHTS = LinearSegmentedColormap.from_list("height", [SKY, "#e9f4fb", "#fdf0c8", "#f0a35e"])


def contributions(study: Study) -> Chart | None:
    if not (found := study.findings.contributions):
        return None

    def draw() -> Figure:
        names = [name or _("All other inputs") for name in found.names]
        figure, axes = named_rows(names, WIDE, 0.9 + 0.27 * len(names))
        places = np.arange(len(names)) + np.random.default_rng(0).uniform(-0.27, 0.27, found.values.shape)
        axes.axvline(0, color=INK, lw=0.7)
        axes.scatter(found.values, places, 13, _LOW_TO_HIGH(found.ranks.ravel()), linewidths=0)
        ends = {_("Low value of the input"): BLUE, _("High value"): ORANGE}
        marks = [Line2D([], [], color=colour, marker="o", ls="", label=text) for text, colour in ends.items()]
        axes.legend(handles=marks, loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
        label(axes, _contribution_name(study.dataset.schema.targets[0]))
        in_units(axes, study.dataset.schema.targets[0])
        return figure

    caption = _(
        "Each dot shows how far an input moves one row's prediction from the mean prediction. These are "
        "Shapley values, estimated for {count} rows. Inputs that are categories have grey dots.",
        count=len(found.values),
    )
    return Chart("contributions", _("Contributions"), caption, draw)


def _contribution_name(target: Column) -> str:
    if target.event:
        return _("Contribution to the chance that {outcome}", outcome=target.outcome)
    return _("Contribution to {target}", target=target.name)


def contours(study: Study) -> Chart | None:
    found, data = study.findings.contours, study.dataset
    if not found:
        return None

    def draw() -> Figure:
        wide = len(found) > 1
        figure, every = panels(WIDE if wide else NARROW, 3.0, len(found), columns=1 + wide)
        shown = np.concatenate([each.predictions.ravel() for each in found])
        levels = np.asarray(MaxNLocator(14).tick_values(shown.min(), shown.max()))
        if study.saved.learned_logs and 0 < 20 * shown.min() < shown.max():
            steps = (1, 2, 5) if shown.max() < 1e4 * shown.min() else (1,)
            levels = np.asarray(LogLocator(subs=steps, numticks=30).tick_values(shown.min(), shown.max()))
        if data.is_event and np.ptp(shown) > 0.5:  # more lines would pile up along a steep edge
            levels = np.array([0, 0.1, 0.5, 0.9, 1])
        rows = data.take(evenly(len(data.X), _MOST_RUNS))
        for axes, contour in zip(every, found, strict=True):
            runs = rows.X[:, list(map(data.schema.names.index, contour.names))]
            _draw_contour(axes, contour, levels, runs, rows.y * data.is_event, data.schema)
        return figure

    held = {name: value for each in found for name, value in each.held.items()}
    settings = [
        f"{name} = {each if isinstance(each, str) else number(column.shown(each), zeros=False)}"
        for (name, each), column in zip(held.items(), map(data.schema.column, held), strict=True)
    ]
    caption = _(
        "The lines show the predicted “{target}” for the pairs of inputs that interact most. Grey areas are "
        "out of range. The dots are rows of the data. Their other inputs may differ from the values used "
        "here, so a dot can lie in a grey area.",
        target=data.schema.label,
    )
    if data.is_event:
        caption = _(
            "{caption} Each line gives the chance that {outcome}. A dot is black where that happened, and "
            "white where it did not.",
            caption=caption,
            outcome=data.schema.targets[0].outcome,
        )
    caption = with_held(caption, settings)
    return Chart("contours", _("Contours"), caption, draw, wide=len(found) > 1)


def with_held(caption: str, settings: list[str]) -> str:
    if not settings:
        return caption
    return _(
        "{caption} Inputs that are not on an axis are fixed at: {settings}.",
        caption=caption,
        settings=some(settings, 10),
    )


def label_lines(axes: Axes, lines: ContourSet, target: Column) -> None:
    axes.clabel(lines, fontsize=7, fmt={at: number(target.shown(at), 6, zeros=False) for at in lines.levels})


def _draw_contour(
    axes: Axes, contour: Contour, levels: Array, runs: Array, shades: Array, schema: Schema
) -> None:
    grid = contour.x, contour.y
    for axis, set_scale, logged in zip(
        (axes.xaxis, axes.yaxis), (axes.set_xscale, axes.set_yscale), contour.is_logged, strict=True
    ):
        if logged:
            set_scale("log")
            axis.set(
                major_locator=LogLocator(subs=(1, 3)), minor_locator=NullLocator(), major_formatter="{x:g}"
            )
    axes.contourf(*grid, contour.predictions, levels, cmap=HEIGHTS, norm=BoundaryNorm(levels, HEIGHTS.N))
    if not contour.in_range.all():
        fine = (
            (np.geomspace if logged else np.linspace)(each[0], each[-1], len(contour.in_range))
            for each, logged in zip(grid, contour.is_logged, strict=True)
        )
        axes.contourf(*fine, ~contour.in_range, [0.5, 1.5], colors=[SILVER], alpha=0.9)
    lines = axes.contour(*grid, contour.predictions, levels, colors=INK, linewidths=0.4, linestyles="-")
    label_lines(axes, lines, schema.targets[0])
    size, shades = 3.5 if len(runs) < 60 else 2.8 if shades.any() else 2, shades.round(1)
    for shade in np.unique(shades):
        axes.plot(*runs[shades == shade].T, "o", mfc=str(1 - shade), mec=INK, mew=0.5, ms=size, clip_on=False)
    axes.grid(False)
    label(axes, *contour.names)
    in_units(axes, *map(schema.column, contour.names))
