"""Figures of which inputs matter, and how."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewfit.messages import _
from fewfit.report import drawing
from fewfit.report.drawing import BLUE, INK, PALE, WIDE, Chart, label, panels, shorten
from fewfit.study import Study
from fewfit.study.sensitivity import Response

MOST_INPUTS = 15

_FEW_CATEGORIES = 3
_RUG_ROWS = 60


def importance(study: Study) -> Chart:
    every = study.checks.influences
    shown = every[:MOST_INPUTS]

    def draw() -> Figure:
        figure, axes = drawing.named_rows([influence.name for influence in shown], WIDE)
        bars = axes.barh(range(len(shown)), [influence.importance for influence in shown], 0.62, color=BLUE)
        axes.bar_label(bars, fmt="{:.2f}", padding=3)
        axes.set_xlim(0, 1.1 * shown[0].importance or 1)
        label(axes, _("Importance"))
        return figure

    caption = _(
        "How far the prediction moves when an input is shuffled. 0 is no effect, and an input that alone "
        "decides the target scores about 1."
    )
    if len(shown) < len(every):
        caption = _(
            "{caption} Shown: the first {shown} of {count} inputs.",
            caption=caption,
            shown=len(shown),
            count=len(every),
        )
    return Chart("importance", _("Importance"), caption, draw)


def responses(study: Study) -> Chart | None:
    curves, data = study.checks.responses, study.dataset
    if not curves:
        return None

    def draw() -> Figure:
        columns = 2 if len(curves) in (2, 4) else min(len(curves), 3)
        figure, found = panels(
            WIDE, 2.0 if len(curves) > 2 else 2.4, len(curves), columns=columns, share_y=True
        )
        for index, (axes, curve) in enumerate(zip(found, curves, strict=True)):
            column = data.schema.names.index(curve.name)
            if data.schema.inputs[column].categories or len(curve.values) <= 2:
                _levels(axes, curve, (WIDE - 1) / columns)
            else:
                _curve(axes, curve, data.X[:, column])
            label(axes, curve.name, "" if index % columns else data.schema.target)
        return figure

    caption = _(
        "The mean prediction as one input moves and the others keep their values in real rows. The band "
        "holds 80% of those rows, and is not a prediction interval. Ticks show where the data lies."
    )
    return Chart("responses", _("Response curves"), caption, draw)


def _curve(axes: Axes, curve: Response, seen: np.ndarray) -> None:
    axes.fill_between(curve.values, curve.low, curve.high, color=PALE, lw=0)
    axes.plot(curve.values, curve.mean, color=BLUE)
    seen = np.sort(seen[np.isfinite(seen)])
    rug = np.unique(seen[drawing.evenly(len(seen), _RUG_ROWS)])
    axes.plot(
        rug, np.zeros(len(rug)), ls="", marker=2, color=INK, mew=0.4, transform=axes.get_xaxis_transform()
    )


def _levels(axes: Axes, curve: Response, width: float) -> None:
    """Categories, or an input with two settings. Many names stand upright inside the panel."""
    names = [value if isinstance(value, str) else f"{value:g}" for value in curve.values]
    places = np.arange(len(names))
    axes.vlines(places, curve.low, curve.high, PALE, lw=min(12, 45 * width / len(names)))
    axes.plot(places, curve.mean, "o", color=BLUE, ms=4.5 if len(names) <= 12 else 2.5)
    axes.set_xlim(-0.6, len(names) - 0.4)
    axes.grid(False, axis="x")
    room = 0.95 * width / len(names)
    if len(names) <= _FEW_CATEGORIES or max(map(drawing.inches, names)) <= room:
        axes.set_xticks(places, [shorten(name, room) for name in names])
        return
    axes.set_xticks([])
    size = min(7, 65 * room)
    for place, name in enumerate(names):
        text = shorten(name, 1.2)
        along = axes.get_xaxis_transform()
        axes.text(
            place, 0.03, text, size=size, rotation=90, rotation_mode="anchor", va="center", transform=along
        )
