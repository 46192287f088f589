"""The look of every figure, and its SVG and PNG.

Margins are fixed and long names are cut to fit, because matplotlib's own layout would double the time taken.
"""

import io
import re
import unicodedata
import warnings
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import takewhile
from threading import Lock
from typing import Any, ClassVar

import matplotlib
import numpy as np
from matplotlib import path as paths
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Affine2D

from fewfit._utils.arrays import Array, Indices
from fewfit._utils.formatting import Percentage, number, printable
from fewfit.data import Column
from fewfit.messages import _, language
from fewfit.report import fonts
from fewfit.report.style import INK
from fewfit.runtime import checkpoint

UPRIGHT = 0.9  # inches: the longest name that stands upright under an axis
_DPI = 300
_POINTS = 8  # the size of text
_LEFT, _RIGHT, _TOP, _BOTTOM = 0.62, 0.2, 0.26, 0.44  # margins, in inches
_LABEL = 0.3  # of the left margin, what the axis's name and the gaps take
_BESIDE = 1.5  # inches: the longest name in a legend beside a panel
_ARROW = paths.Path([(0, 0), (1, 0), (0.6, 0.3), (1, 0), (0.6, -0.3)])

_STYLE: dict[Any, Any] = {
    "font.size": _POINTS,
    "text.parse_math": False,  # a$b$ is a name
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": "#555555",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "axes.formatter.limits": (-4, 6),
    "axes.grid": True,
    "grid.color": "#e8eaed",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.borderaxespad": 0.1,
    "legend.borderpad": 0.2,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.4,
    "svg.fonttype": "none",  # text stays text, so the viewer's fonts draw Chinese
    **{f"{axis}tick.major.{key}": size for axis in "xy" for key, size in (("size", 2.5), ("width", 0.6))},
}

# matplotlib's settings and font objects belong to the process, so one figure is made at a time.
_lock = Lock()


@dataclass(frozen=True)
class Chart:
    """A figure that is yet to be drawn. Its methods may be called from any thread, and heed cancelling."""

    kind: ClassVar = "chart"
    name: str  # of its files
    title: str
    caption: str
    draw: Callable[[], Figure]  # starts with `panels`
    wide: bool = True

    def figure(self) -> Figure:
        """Draw it for the user to keep. Its ticks are made now, so that they have our style too."""
        with styled(self.name):
            figure = _fitted(self.draw())
            figure.draw_without_rendering()
        return figure

    def svg(self) -> str:
        """Return an <svg> element that is safe both inside a page and as a file."""
        with styled(self.name):
            return _svg(_with_quick_axes(_fitted(self.draw())))

    def png(self) -> bytes:
        # Without a Chinese font, English labels say more than empty boxes.
        with styled(self.name), nullcontext() if fonts.chinese_font() else language("en"):
            return _png(_with_quick_axes(_fitted(self.draw())))


@contextmanager
def styled(name: str) -> Iterator[None]:
    """Use our style inside the block. The user's own is back in place afterwards."""
    checkpoint()
    usual = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with _lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        with matplotlib.rc_context(usual | _STYLE | {"font.family": fonts.families(), "svg.hashsalt": name}):
            yield


def _fitted(figure: Figure) -> Figure:
    """Make room for long numbers: a wider margin beside them, and fewer ticks where they would touch."""
    for axes in (axes for axes in figure.axes if axes.name != "3d"):
        numbers = _widest_tick(axes.yaxis)[0] if axes.get_ylabel() else 0
        if (lack := numbers + _LABEL - _LEFT) > 0:
            x, y, width, height = axes.get_position().bounds
            shift = lack / figure.get_figwidth()
            axes.set_position((x + shift, y, width - shift, height))
        # matplotlib would measure every tick again, at each drawing, to find where the names go.
        axes.yaxis.set_label_coords(-(numbers + 0.1) * figure.dpi / axes.bbox.width, 0.5)
        if isinstance(locator := axes.xaxis.get_major_locator(), MaxNLocator):
            axes.xaxis.set_label_coords(0.5, -0.23 * figure.dpi / axes.bbox.height)
            widest, count = _widest_tick(axes.xaxis)
            if count > (room := int(axes.bbox.width / figure.dpi / (widest + 0.06))):
                locator.set_params(nbins=max(2, room - 1))
    return figure


def _widest_tick(axis: Axis) -> tuple[float, int]:
    """Return its width in inches, and the number of ticks in view."""
    widths = [inches(text) for _place, text in _ticks(axis)]
    return max(widths, default=0), len(widths)


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    """List the place and the text of each tick in view."""
    low, high = sorted(axis.get_view_interval())
    places, slack = list(axis.get_majorticklocs()), 1e-10 * (high - low)
    texts = axis.get_major_formatter().format_ticks(places)
    return [(at, text) for at, text in zip(places, texts, strict=True) if low - slack <= at <= high + slack]


class _QuickAxis(Artist):
    """Draws an axis by moving one tick along it. matplotlib would build each anew, which is slow."""

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self._axis, self._ticks, self.zorder = axis, _ticks(axis), axis.zorder

    def draw(self, renderer: RendererBase) -> None:
        (tick,) = self._axis.get_major_ticks(1)
        for place, text in self._ticks:
            tick.update_position(place)
            tick.label1.set_text(text)
            tick.draw(renderer)
        self._axis.label.draw(renderer)


def _with_quick_axes(figure: Figure) -> Figure:
    """Replace each axis on which nothing is placed by measuring the ticks. The picture stays the same."""
    for axes in (axes for axes in figure.axes if axes.name != "3d" and axes.axison):
        for axis in (axes.xaxis, axes.yaxis):
            quick = _QuickAxis(axis)
            is_placed = axis is axes.yaxis or isinstance(axis.get_major_locator(), MaxNLocator)
            if (is_placed or not axis.get_label_text()) and not axis.get_major_formatter().get_offset():
                axis.set_visible(False)
                axes.add_artist(quick)
    return figure


def _png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(
        content,
        format="png",
        dpi=_DPI,
        metadata={"Software": "fewfit"},
        pil_kwargs={"compress_type": zlib.Z_RLE},
    )
    return content.getvalue()


def _svg(figure: Figure) -> str:
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = buffer.getvalue()
    svg = svg[svg.index("<svg") :]
    # Each pattern starts at a tag, and users' text holds no "<". Ids and styles would leak into a page.
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r"<style.*?</style>", "", svg, count=1)
    svg = re.sub(r'(<text [^>]*?)(; )?font-family: [^;"]*', r"\1", svg)
    svg = svg.replace("<svg ", f'<svg font-family="{fonts.VIEWER_FONTS}" stroke-linejoin="round" ', 1)
    return re.sub(r">\s+<", "><", svg)


def panels(
    width: float,
    height: float,
    count: int = 1,
    *,
    columns: int = 0,
    left: float = _LEFT,
    share_y: bool = False,
    upright: Collection[int] = (),
) -> tuple[Figure, list[Axes]]:
    """Make panels, in rows `height` inches high. Those in `upright` get room for upright names below."""
    columns = columns or count
    heights = [height] * -(-count // columns)
    for index in upright:
        heights[index // columns] = height + UPRIGHT - 0.1
    figure = Figure(figsize=(width, sum(heights)))
    gap = 0.22 if share_y else _LEFT + _RIGHT
    across, up = (width - left - _RIGHT - gap * (columns - 1)) / columns, height - _TOP - _BOTTOM
    found: list[Axes] = []
    for row, column in (divmod(index, columns) for index in range(count)):
        x, y = left + column * (across + gap), sum(heights[row:]) - _TOP - up
        box = (x / width, y / sum(heights), across / width, up / sum(heights))
        axes = figure.add_axes(box, sharey=found[0] if share_y and found else None)
        axes.xaxis.set_major_locator(MaxNLocator(max(3, min(8, round(across * 2))), steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(7 if count < 3 else 4, steps=[1, 2, 2.5, 5, 10]))
        if share_y and column:
            axes.tick_params(labelleft=False, left=False)
            axes.yaxis.offsetText.set_visible(False)
        found.append(axes)
    return figure, found


def named_rows(names: Sequence[str], width: float, height: float | None = None) -> tuple[Figure, Axes]:
    """Make one panel with a row for each name, from the top down. Row i is at y = i."""
    figure, (axes,) = named_rows_of_panels(names, width, 1, height)
    return figure, axes


def named_rows_of_panels(
    names: Sequence[str], width: float, count: int, height: float | None = None
) -> tuple[Figure, list[Axes]]:
    """Make panels side by side, which share those rows."""
    names = [shorten(name, (0.42 if count == 1 else 0.3) * width, names) for name in names]
    height = height or _TOP + _BOTTOM + 0.1 + 0.21 * len(names)
    figure, found = panels(width, height, count, left=max(map(inches, names)) + 0.16, share_y=True)
    for axes in found:
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.grid(False, axis="y")
    return figure, found


def label(axes: Axes, x: str = "", y: str = "", among: Collection[str] = ()) -> None:
    """Name the axes, cutting what would not fit along them, as `shorten` does."""
    width, height = (side / axes.figure.dpi for side in axes.bbox.size)
    axes.set_xlabel(shorten(x, width + 0.15, (y, *among)))
    axes.set_ylabel(shorten(y, height + 0.3, (x, *among)))


def legend(axes: Axes) -> None:
    """Put the legend in one line above the panel, where it hides no data."""
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=6)


def legend_beside(axes: Axes, marks: Sequence[Any], names: Sequence[str], title: str = "") -> None:
    """Narrow the panel, for a column of names that are too many or too long for one line."""
    names, title = [shorten(name, _BESIDE, names) for name in names], shorten(title, _BESIDE + 0.2)
    x, y, width, height = axes.get_position().bounds
    room = max(inches(title), *(inches(name) + 0.4 for name in names))
    axes.set_position((x, y, width - room * axes.figure.dpi / axes.figure.bbox.width, height))
    _legend(axes, marks, names, title=title, loc="upper left", bbox_to_anchor=(1.01, 1), handlelength=2.4)


def legend_below(axes: Axes, marks: Sequence[Any], names: Sequence[str]) -> None:
    """Shorten the only panel of a narrow figure, for two columns of names under it."""
    x, y, width, height = axes.get_position().bounds
    room = 0.17 * -(-len(names) // 2) * axes.figure.dpi / axes.figure.bbox.height
    axes.set_position((x, y + room, width, height - room))
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 0), "bbox_transform": axes.figure.transFigure}
    _legend(axes, marks, [shorten(name, _BESIDE - 0.2, names) for name in names], ncols=2, **place)


def _legend(axes: Axes, marks: Sequence[Any], names: Sequence[str], **style: Any) -> None:
    # Names are set afterwards, as matplotlib would hide one that starts with an underscore.
    made = axes.legend(marks, ["x"] * len(names), alignment="left", **style)
    for text, name in zip(made.get_texts(), names, strict=True):
        text.set_text(name)


def count_along(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def log_along(axes: Axes, names: str) -> None:
    """Make the axis "x", "y" or "xy" logarithmic, once its data are drawn and its limits are set."""
    for name in names:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        low, high = sorted(axis.get_view_interval())
        inches_long = axes.bbox.size["xy".index(name)] / axes.figure.dpi
        most = max(2, int(inches_long / (0.5 if name == "x" else 0.22)))  # ticks
        if high < 5 * low:
            axis.set_major_locator(MaxNLocator(min(most, 5), steps=[1, 2, 5, 10]))
        else:
            kinds = ((1, 2, 5), (1, 3))
            subs = next((each for each in kinds if len(each) * np.log10(high / low) <= most), (1,))
            axis.set_major_locator(LogLocator(subs=subs, numticks=most + 1))
        axis.set_major_formatter(_log_label)  # the usual labels are mathematical text, which is turned off
        axis.set_minor_locator(NullLocator())


def in_units(axes: Axes, x: Column | None = None, y: Column | None = None) -> None:
    """Write the ticks as these columns were written. It follows `log_along`, which sets its own."""
    for axis, column in ((axes.xaxis, x), (axes.yaxis, y)):
        if column and column.format.percent:
            axis.set_major_formatter(percent_label)


def percent_label(value: float, position: float) -> str:
    return number(Percentage(round(value, 14)), 8, zeros=False).replace("-", "−")


def _log_label(value: float, position: int) -> str:
    return (
        f"{value:g}" if 1e-3 <= value < 1e5 else np.format_float_scientific(value, 2, trim="-", exp_digits=1)
    )


def with_limits(
    axes: Axes,
    x: np.ndarray,
    y: Array,
    sides: Indices,
    along_x: bool = False,
    marker: str = "o",
    **style: Any,
) -> None:
    """Draw dots for exact results. A limit is an arrow from there to where the truth lies."""
    axes.plot(x[sides == 0], y[sides == 0], ls="", marker=marker, mew=0, **style)
    for side in np.unique(sides[sides != 0]):
        arrow = _ARROW.transformed(Affine2D().rotate_deg(90 * (side - along_x)))
        name = _("Above a limit") if side > 0 else _("Below a limit")
        own: dict[str, Any] = style | {"ms": 3.2 * style["ms"], "label": name}
        axes.plot(x[sides == side], y[sides == side], ls="", marker=arrow, mfc="none", mew=0.7, **own)


def inches(text: str) -> float:
    """Estimate how wide a text is. It cannot be measured, because an SVG's viewer chooses the font."""

    def ems(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF":
            return 1.0 if fonts.chinese_font() else 1.2  # the box that stands for a missing glyph is wider
        if character in "MWmw@%…−":
            return 1.0
        return 0.35 if character in " .,:;()[]/-fijlrtI" else 0.72 if character.isupper() else 0.62

    return sum(map(ems, text)) * _POINTS / 72


def shorten(text: str, room: float, among: Collection[str] = ()) -> str:
    """Cut a text to one printable line of `room` inches, keeping what tells it from the names `among`."""
    shown = _cut(text, room)
    if "…" not in shown:
        return shown
    alike = (other for other in among if other != text and other[:1] == text[:1])
    if not (twins := [other for other in alike if _cut(other, room) == shown]):
        return shown
    shared = min(sum(1 for _ in takewhile(bool, map(str.__eq__, text, twin))) for twin in twins)
    word = text.rfind(" ", max(0, shared - 4), shared) + 1
    return _cut("…" + text[word or shared :], room)


def _cut(text: str, room: float) -> str:
    """Cut out the middle. The end stays, since units and numbers stand there."""
    text = " ".join(printable(text).split())
    shown, kept = text, min(len(text), 200)
    while inches(shown) > room and kept > 2:
        kept -= 1
        tail = max(1, kept // 3)
        shown = f"{text[: kept - tail].rstrip()}…{text[-tail:].lstrip()}"
    return shown
