"""A response surface's figures: in three dimensions, and over a mixture."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation

from fewfit._utils.arrays import Array, evenly
from fewfit._utils.formatting import cell_text, number
from fewfit.data import Column
from fewfit.messages import _
from fewfit.report.drawing import Chart, panels, percent_label, shorten
from fewfit.report.explanation import HEIGHTS, label_lines, with_held
from fewfit.report.style import GREY, INK, NARROW, ORANGE, SILVER, WIDE
from fewfit.report.surface_tables import Surface
from fewfit.study.results import Study

_GRID = 21  # points along each side of the surface
_TRIANGLE_STEPS = 40
# The most that one figure shows.
_MOST_RUNS = 300
_MOST_TRIANGLES = 4
_CORNERS = np.array([[0.5, np.sqrt(3) / 2], [0, 0], [1, 0]])


def _strongest(surface: Surface, kind: str) -> list[int]:
    """The factors of a kind that are in the model, by the sizes of their terms."""
    sizes = np.zeros(len(surface.letters))
    for row in surface.printout.anova:
        sizes[list({at for term in row.terms for at in term})] += row.dof * (row.f or 1)
    return sorted((at for at in surface.of_kind(kind) if sizes[at]), key=lambda at: -sizes[at])


def _held(surface: Surface, caption: str, shown: list[int]) -> str:
    settings = [
        f"{surface.schema.names[at]} = {cell_text(surface.setting(at, float(f'{x:.4g}')))}"
        for at, x in enumerate(surface.centre)
        if at not in shown and not np.isnan(x)
    ]
    return with_held(caption, settings)


def surface_plot(study: Study, surface: Surface) -> Chart | None:
    if len(pair := sorted(_strongest(surface, "number")[:2])) < 2:
        return None
    data, ranges = study.dataset.take(evenly(len(study.dataset.y), _MOST_RUNS)), surface.predictor.ranges
    is_logged = np.array([surface.printout.factors[at].is_logged for at in pair])

    def along_axes(X: Array) -> Array:
        return np.log10(X[:, pair], where=is_logged, out=X[:, pair]).T

    def draw() -> Figure:
        sides = (
            (np.geomspace if logged else np.linspace)(ranges.low[at], ranges.high[at], _GRID)
            for at, logged in zip(pair, is_logged, strict=True)
        )
        X = np.tile(surface.centre, (_GRID**2, 1))
        X[:, pair] = list(product(*sides))
        # Each run is moved to the held settings, and keeps its residual.
        moved = np.where(np.isin(np.arange(X.shape[1]), pair), data.X, surface.centre)
        residuals = data.y - surface.predictor.point(data.X)
        on_surface = surface.predictor.point(moved)
        figure = Figure(figsize=(WIDE, 4.4))
        axes: Any = figure.add_axes((0.1, 0.03, 0.8, 1.0), projection="3d", computed_zorder=False)
        grid = np.vstack([along_axes(X), surface.predictor.point(X)]).reshape(3, _GRID, _GRID)
        axes.plot_surface(*grid, cmap=HEIGHTS, edgecolor=GREY, linewidth=0.2, alpha=0.9, zorder=1)
        for is_above, face in ((True, ORANGE), (False, "white")):
            shown = (residuals > 0) == is_above
            axes.scatter(
                *along_axes(moved[shown]),
                (on_surface + residuals)[shown],
                s=16,
                c=face,
                edgecolors=INK,
                linewidths=0.5,
                depthshade=False,
                zorder=3,
            )
        names = [*(surface.schema.names[at] for at in pair), surface.schema.label]
        for axis, name, logged in zip(
            (axes.xaxis, axes.yaxis, axes.zaxis), names, [*is_logged, False], strict=True
        ):
            axis.set_label_text(shorten(f"log10 {name}" if logged else name, 2.2, names))
            axis.set_major_locator(MaxNLocator(5))
            if surface.schema.column(name).format.percent and not logged:
                axis.set_major_formatter(percent_label)
            axis.pane.set_facecolor("white")
        # From the lowest corner, so that the surface hides the least of itself.
        corners = grid[2][[0, -1, -1, 0], [0, 0, -1, -1]]
        axes.view_init(24, -128 + 90 * int(corners.argmin()))
        return figure

    caption = _(
        "The surface is the fitted “{target}”. Each dot is a run, and its distance from the surface is its "
        "residual. Filled dots lie above the surface, and open dots below it.",
        target=surface.schema.label,
    )
    return Chart("surface", _("The surface and the runs"), _held(surface, caption, pair), draw)


def ternary(study: Study, surface: Surface) -> Chart | None:
    """Draw contours over three parts, in a triangle for each level of the category that matters most."""
    if len(parts := sorted(_strongest(surface, "part")[:3])) < 3:
        return None
    data, category = study.dataset, _strongest(surface, "category")[:1]
    levels = surface.printout.factors[category[0]].ends[:_MOST_TRIANGLES] if category else [np.nan]
    least = surface.predictor.ranges.low[parts]
    free = surface.centre[parts].sum() - least.sum()
    steps = np.array(
        [
            (a, b, _TRIANGLE_STEPS - a - b)
            for a in range(_TRIANGLE_STEPS + 1)
            for b in range(_TRIANGLE_STEPS + 1 - a)
        ]
    )

    def draw() -> Figure:
        X = np.tile(surface.centre, (len(levels), len(steps), 1))
        X[..., parts], X[..., category] = (
            least + free * steps / _TRIANGLE_STEPS,
            np.reshape(levels, (-1, 1, 1)),
        )
        found = [surface.predictor.predict(rows) for rows in X]
        heights = np.concatenate([each.prediction for each in found])
        lines = np.asarray(MaxNLocator(12).tick_values(heights.min(), heights.max()))
        figure, every = panels(
            WIDE if category else NARROW + 0.8,
            3.3,
            len(levels),
            columns=1 + len(category),
            left=0.2,
            share_y=True,
        )
        mesh = Triangulation(*(steps / _TRIANGLE_STEPS @ _CORNERS).T)
        for axes, level, (prediction, _lower, _upper, in_range) in zip(every, levels, found, strict=True):
            _draw_triangle(axes, mesh, prediction, in_range, lines, surface.schema.targets[0])
            runs = data.X[(data.X[:, category] == level).all(axis=1)][:_MOST_RUNS, parts] - least
            spots = runs / np.maximum(runs.sum(axis=1, keepdims=True), 1e-300) @ _CORNERS
            axes.plot(*spots.T, "o", mfc="white", mec=INK, mew=0.5, clip_on=False)
            for at, end, corner, side in zip(
                parts, least + free, _CORNERS, ("center", "left", "right"), strict=True
            ):
                name = shorten(surface.schema.names[at], 1.0, surface.schema.names)
                text = f"{name} = {number(surface.schema.inputs[at].shown(end), 4, zeros=False)}"
                axes.text(corner[0], corner[1] + (0.04 if corner[1] else -0.08), text, ha=side)
            for at in category:
                axes.text(
                    0,
                    0.8,
                    shorten(str(surface.setting(at, level)), 1.0, surface.schema.inputs[at].categories),
                    weight="bold",
                )
        return figure

    caption = _(
        "The lines show the fitted “{target}” over the mixture. The dots are the runs, and grey areas are "
        "out of range.",
        target=surface.schema.label,
    )
    return Chart("ternary", _("Contours of the mixture"), _held(surface, caption, parts + category), draw)


def _draw_triangle(
    axes: Axes, mesh: Triangulation, heights: Array, in_range: np.ndarray, levels: Array, target: Column
) -> None:
    axes.tricontourf(mesh, heights, levels, cmap=HEIGHTS)
    if not in_range.all():
        axes.tricontourf(mesh, ~in_range, [0.5, 1.5], colors=[SILVER], alpha=0.9)
    lines = axes.tricontour(mesh, heights, levels, colors=INK, linewidths=0.4, linestyles="-")
    label_lines(axes, lines, target)
    axes.fill(*_CORNERS.T, fill=False, edgecolor=INK, lw=0.8, clip_on=False)
    axes.set_aspect("equal")
    axes.set_axis_off()
