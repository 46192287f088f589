"""Figures of which inputs matter, and how."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewfit._utils.arrays import evenly
from fewfit._utils.formatting import cell_text
from fewfit.data import Column
from fewfit.messages import _
from fewfit.report import drawing
from fewfit.report.drawing import UPRIGHT, Chart, label, panels, shorten
from fewfit.report.measures import predicted_name
from fewfit.report.style import BLUE, INK, PALE, WIDE
from fewfit.study.results import Study
from fewfit.study.sensitivity import Curve

MOST_INPUTS = 15  # that are listed by importance

_RUG_ROWS = 60  # ticks under a curve


def importance(study: Study) -> Chart:
    every = study.findings.influences
    shown = every[:MOST_INPUTS]

    def draw() -> Figure:
        figure, axes = drawing.named_rows([influence.name for influence in shown], WIDE)
        bars = axes.barh(range(len(shown)), [influence.importance for influence in shown], 0.62, color=BLUE)
        axes.bar_label(bars, fmt="{:.2f}", padding=3)
        axes.set_xlim(0, 1.1 * shown[0].importance or 1)
        label(axes, _("Importance"))
        return figure

    caption = _(
        "Importance is how far the prediction moves when the values of an input are shuffled. An input with "
        "no effect scores 0, and one that alone decides the target scores about 1."
    )
    if len(shown) < len(every):
        caption = _(
            "{caption} The figure shows the {shown} most important of the {count} inputs.",
            caption=caption,
            shown=len(shown),
            count=len(every),
        )
    return Chart("importance", _("Importance"), caption, draw)


def responses(study: Study) -> Chart | None:
    data = study.dataset
    curves = [_marked(curve, data.schema.column(curve.name)) for curve in study.findings.curves]
    if not curves:
        return None

    def draw() -> Figure:
        columns = 2 if len(curves) in (2, 4) else min(len(curves), 3)
        if len(curves) > 6 and all(drawing.inches(curve.name) < 1.4 for curve in curves):
            columns = 4
        width, height = (WIDE - 0.6) / columns - 0.22, 2.0 if len(curves) > 2 else 2.4
        places = [data.schema.names.index(curve.name) for curve in curves]
        crowded = [index for index, curve in enumerate(curves) if _crowded(curve, width)]
        figure, found = panels(WIDE, height, len(curves), columns=columns, share_y=True, upright=crowded)
        for index, (axes, curve, place) in enumerate(zip(found, curves, places, strict=True)):
            if _has_levels(curve):
                _levels(axes, curve, width)
            else:
                _curve(axes, curve, data.X[:, place])
                drawing.in_units(axes, data.schema.inputs[place])
            name = "" if index % columns else predicted_name(data.schema.targets[0], height - 0.4)
            label(axes, curve.name, name, data.schema.names)
        if min(min(curve.low) for curve in curves) > 0 and not study.evaluation.scale.is_plain:
            drawing.log_along(found[0], "y")
        drawing.in_units(found[0], y=data.schema.targets[0])
        return figure

    caption = _(
        "Each curve is the mean prediction as one input changes, while the others keep their values from "
        "real rows (partial dependence). The band covers 80% of those rows, and is not a prediction "
        "interval. Ticks along the bottom show where the data lies."
    )
    return Chart("responses", _("Response curves"), caption, draw)


def _marked(curve: Curve, column: Column) -> Curve:
    if column.categories:
        return curve
    return replace(curve, values=tuple(column.shown(float(each)) for each in curve.values))


def _curve(axes: Axes, curve: Curve, seen: np.ndarray) -> None:
    axes.fill_between(curve.values, curve.low, curve.high, color=PALE, lw=0)
    axes.plot(curve.values, curve.mean, color=BLUE)
    seen = np.sort(seen[np.isfinite(seen)])
    rug = np.unique(seen[evenly(len(seen), _RUG_ROWS)])
    axes.plot(
        rug, np.zeros(len(rug)), ls="", marker=2, color=INK, mew=0.4, transform=axes.get_xaxis_transform()
    )


def _has_levels(curve: Curve) -> bool:
    """A category, or a number with two settings, between which no line belongs."""
    return isinstance(curve.values[0], str) or len(curve.values) <= 2


def _level_names(curve: Curve) -> list[str]:
    return [value if isinstance(value, str) else cell_text(value) for value in curve.values]


def _crowded(curve: Curve, width: float) -> bool:
    return _has_levels(curve) and max(map(drawing.inches, _level_names(curve))) > width / len(curve.values)


def _levels(axes: Axes, curve: Curve, width: float) -> None:
    names = _level_names(curve)
    places, room = np.arange(len(names)), 72 * width / len(names)  # in points
    axes.vlines(places, curve.low, curve.high, PALE, lw=min(12, 0.7 * room))
    axes.plot(places, curve.mean, "o", color=BLUE, ms=min(4.5, 0.5 * room))
    axes.set_xlim(-0.55, len(names) - 0.45)
    axes.grid(False, axis="x")
    if _crowded(curve, width):
        names, size = [shorten(name, UPRIGHT, names) for name in names], min(8, 0.9 * room)
        axes.set_xticks(
            places, names, size=size, rotation=90, rotation_mode="anchor", ha="right", va="center"
        )
    else:
        axes.set_xticks(places, [shorten(name, width, names) for name in names])
