"""The process window, as a map of the chance of meeting all specs."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from fewfit._utils.threads import serial_math
from fewfit.messages import InputError, Message, _
from fewfit.models.network import in_bulk
from fewfit.optimizer.answer import Answer
from fewfit.optimizer.window import ChanceMap, Window
from fewfit.report.drawing import Chart, in_units, label, legend_below, legend_beside, log_along, panels
from fewfit.report.style import BLUE, GREY, INK, NARROW, ORANGE, PALE, SERIES, WIDE

CAPTION = Message(
    "The chance of meeting all specs, with any tolerances allowed for. Other inputs are as in the proposed "
    "setting, but the runs are shown whatever their other inputs were. Along a spec's line, the prediction "
    "just meets that spec."
)
_SHADES = ("#ffffff", "#eef5fa", PALE, "#b3d7ee")  # from the lowest chance up
_ENOUGH = "#8cc4e8"
_DASHES = ("--", "-.", ":")
_MOST_RUNS = 150  # that are drawn at full size
Key = list[tuple[Any, str]]  # each mark, and its name


def window_map(answer: Answer, *inputs: str, narrow: bool = False) -> Chart:
    """Return the chance of meeting all specs over two inputs, by default those that matter most.

    Every line is named in the legend and none on the map, so no labels can pile up.
    """
    if not (window := answer.surroundings):
        raise InputError(
            "There is no window to draw. That takes a spec on a response, and no {setting.explore}."
        )
    chosen, question = window.axes(inputs), window.question
    with serial_math(), in_bulk():
        found = window.map(chosen)

    def draw() -> Figure:
        figure, (axes,) = panels(NARROW, 3.7) if narrow else panels(WIDE, 4.2)
        key = (_surface if len(chosen) == 2 else _curve)(axes, window, found)
        key += _marks(axes, window, chosen)
        for name, at, ticks in zip("xy", chosen, found.ticks, strict=False):
            is_logged = question.space.origins[at] == 0 and ticks[0] > 0
            x, reach = window.setting[at], question.tolerances.reach(window.setting)[at]
            ends = np.array([min(ticks[0], x - reach), max(ticks[-1], x + reach)])
            ends = np.log(np.where(ends > 0, ends, ticks[0])) if is_logged else ends
            ends = ends + np.array([-0.03, 0.03]) * np.ptp(ends)
            axes.set(**{f"{name}lim": np.exp(ends) if is_logged else ends})
            log_along(axes, name * bool(is_logged))
        (legend_below if narrow else legend_beside)(
            axes, [mark for mark, _name in key], [name for _mark, name in key]
        )
        label(axes, *[*(question.model.schema.names[at] for at in chosen), _("Chance in spec")][:2])
        in_units(axes, *(question.model.schema.inputs[at] for at in chosen))
        axes.grid(False)
        return figure

    return Chart("window", _("The window"), str(CAPTION), draw)


def _by_spec(window: Window, found: ChanceMap) -> Iterator[tuple[str, np.ndarray, str, str]]:
    """Yield each spec as it was written, the margins of its one or two limits, its colour and its dashes."""
    texts = [spec.text for spec in window.question.specs]
    for text, colour, dashes in zip(dict.fromkeys(texts), cycle(SERIES[2:]), cycle(_DASHES)):
        yield text, found.margins[np.array(texts) == text], colour, dashes


def _surface(axes: Axes, window: Window, found: ChanceMap) -> Key:
    least = window.question.min_chance
    levels = [level for level in (0.1, 0.5, 0.75) if level < least] + [least]
    shades = [*_SHADES[: len(levels)], _ENOUGH]
    axes.contourf(*found.ticks, found.chance, [-1, *levels, 2], colors=shades)
    key: Key = [
        (Patch(fc=shade, ec=GREY, lw=0.3), _("Chance over {chance:g}%", chance=100 * level))
        for level, shade in list(zip(levels, shades[1:], strict=True))[::-1]
    ]
    if not found.in_range.all():
        outside = axes.contourf(*found.ticks, found.in_range, [-1, 0.5], colors="none", hatches=["///"])
        outside.set(edgecolor=GREY, linewidth=0, hatch_linewidth=0.3)
        key.append((Patch(fc="none", ec=GREY, lw=0.3, hatch="///", hatch_linewidth=0.3), _("Out of range")))
    for text, own, colour, dashes in _by_spec(window, found):
        crossing = [margin for margin in own if (margin < 0).any() and (margin > 0).any()]
        for margin in crossing:
            axes.contour(*found.ticks, margin, [0], colors=colour, linestyles=dashes, linewidths=1.3)
        key += [(Line2D([], [], color=colour, ls=dashes), text)] if crossing else []
    return key


def _curve(axes: Axes, window: Window, found: ChanceMap) -> Key:
    """Draw the chance itself against the only input."""
    (ticks,), least = found.ticks, window.question.min_chance
    axes.set_ylim(-0.05, 1.05)
    key: Key = [
        (axes.plot(ticks, found.chance, color=BLUE)[0], _("Chance in spec")),
        (axes.axhline(least, color=GREY, lw=0.8), _("Minimum chance")),
    ]
    for text, own, colour, dashes in _by_spec(window, found):
        margin = own.min(axis=0)
        before = np.flatnonzero(np.diff(margin >= 0) & np.isfinite(np.diff(margin)))
        edges = ticks[before] - margin[before] * np.diff(ticks)[before] / np.diff(margin)[before]
        key += [(axes.axvline(edge, color=colour, ls=dashes), text) for edge in edges][:1]
    return key


def _marks(axes: Axes, window: Window, chosen: list[int]) -> Key:
    """The runs, the window and the setting. With one input, a run lies at 1 if it met the specs, or at 0."""
    question, setting, (met, failed) = window.question, window.setting, window.verdicts()

    def placed(X: np.ndarray, height: Any) -> np.ndarray:
        return np.c_[X[:, chosen], np.broadcast_to(height, len(X))][:, :2]

    runs, size = placed(question.runs.X, met), 3.8 if len(met) <= _MOST_RUNS else 2.2
    key: Key = [
        (axes.plot(*runs[met].T, "o", color=BLUE, ms=size, mew=0)[0], _("Run met the specs")),
        (axes.plot(*runs[failed].T, "x", color=ORANGE, ms=size, mew=0.8)[0], _("Run failed a spec")),
    ]
    if window.ends is not None:
        low, high = placed(window.ends, [0, 1])
        box = Rectangle(tuple(low), *(high - low), fill=False, ec=INK, lw=1.1, zorder=3)
        key.append((axes.add_patch(box), _("The window")))
    ((x, y),) = placed(setting[None], question.confirmation.chance(setting[None]))
    ((across, up),) = placed(question.tolerances.reach(setting)[None], 0)
    look: dict[str, Any] = {"color": INK, "mfc": "white", "ms": 10, "mew": 0.8, "lw": 1, "zorder": 4}
    star = axes.errorbar(x, y, up or None, across or None, "*", capsize=2.5, **look).lines[0]
    return [*key, (star, _("Setting ± tolerance") if across or up else _("Setting"))]
