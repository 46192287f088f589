"""The figure of a table with one or two inputs: its rows, with a model's curves and their bands."""

from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fewfit._utils.arrays import Array, Indices, evenly
from fewfit._utils.formatting import apart, extent
from fewfit.data import Dataset
from fewfit.messages import _
from fewfit.models.uncertainty.distribution import Distribution
from fewfit.report import drawing
from fewfit.report.drawing import UPRIGHT, Chart, label, panels, shorten
from fewfit.report.measures import predicted_name
from fewfit.report.style import SERIES, WIDE

_MOST_POINTS = 600  # which keeps the page small
_MOST_CATEGORIES = 12  # that get a curve each
_MOST_LEVELS, _RANGES = 8, 4  # a number with more levels is cut into so many ranges
_MOST_PLACES = 30  # categories along the x axis
_MOST_UNITS = 40  # whose rows are joined
_STEPS = 120  # of a curve
_MARKERS = "os^Dv<>pPX*h"


class Predicts(Protocol):
    def distribution(self, X: Array) -> Distribution: ...


class _Level(NamedTuple):
    """One curve: the value at which the other input is held, and the rows that are drawn with it."""

    name: str
    value: float
    rows: Indices


def fitted_curves(dataset: Dataset, predictor: Predicts) -> Chart | None:
    """Draw the first response. There is no figure for more than two inputs."""
    inputs = dataset.schema.inputs
    if len(inputs) > 2:
        return None
    data = dataset.take(np.isnan(dataset.X).sum(axis=1) == 0)
    if not len(data.y):
        return None
    # Along the x axis goes a number if there is one, and of two alike the one with more levels.
    along = max(range(len(inputs)), key=lambda at: (not inputs[at].categories, len(np.unique(data.X[:, at]))))
    if inputs[along].categories:
        data = data.take(np.isin(data.X[:, along], _commonest(data.X[:, along], _MOST_PLACES)))
    data = data.take(evenly(len(data.y), _MOST_POINTS))
    levels, x = _levels(data, along), data.X[:, along]
    is_log_x = along in data.structure.log_scales and bool(x.min() > 0)

    def draw() -> Figure:
        names = (
            [inputs[along].categories[int(code)] for code in np.unique(x)] if inputs[along].categories else []
        )
        is_upright = bool(names) and max(map(drawing.inches, names)) > (WIDE - 2.8) / len(names)
        figure, (axes,) = panels(WIDE, 3.6, upright=[0] * is_upright)
        marks, curves = [], []
        for at, (level, colour, marker) in enumerate(zip(levels, cycle(SERIES), _MARKERS, strict=False)):
            X = _settings(data, along, level, is_log_x)
            places: list[np.ndarray] = [X[:, along], x[level.rows]]
            if names:  # side by side, so that one level's bars do not hide another's
                shift = 0.7 * ((at + 0.5) / len(levels) - 0.5)
                places = [np.unique(x).searchsorted(each) + shift for each in places]
            curves.append(found := predictor.distribution(X))
            dashes = "-" if at < len(SERIES) else "--"
            _curve(
                axes, places[0], found, bool(names), 0.18 if len(levels) < 4 else 0.1, color=colour, ls=dashes
            )
            _points(axes, places[1], data.take(level.rows), _has_units(data), colour, marker, len(x))
            marks.append(Line2D([], [], color=colour, ls=dashes, marker="" if _has_units(data) else marker))
        limits = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
        if len(levels) > 1:
            drawing.legend_beside(
                axes,
                [*marks, *limits.values()],
                [*(each.name for each in levels), *limits],
                inputs[1 - along].name,
            )
        elif limits:
            axes.legend(limits.values(), limits, loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
        if names:
            shown = [shorten(name, UPRIGHT, names) for name in names] if is_upright else names
            axes.set_xticks(range(len(names)), shown, rotation=90 * is_upright)
        drawing.log_along(axes, "x" * is_log_x + "y" * _is_log_y(data.y, curves[0]))
        label(axes, inputs[along].name, predicted_name(data.schema.targets[0], 3.2), data.schema.names)
        drawing.in_units(axes, inputs[along], data.schema.targets[0])
        return figure

    return Chart(
        "fitted-curves", _("The data and the fitted model"), _caption(dataset, data, along, levels), draw
    )


def _commonest(codes: Array, most: int) -> Array:
    values, counts = np.unique(codes, return_counts=True)
    return np.sort(values[np.argsort(-counts, kind="stable")[:most]])


def _levels(data: Dataset, along: int) -> list[_Level]:
    if data.X.shape[1] == 1 or data.structure.mixture:
        return [_Level("", np.nan, np.arange(len(data.y)))]
    column, values = data.schema.inputs[1 - along], data.X[:, 1 - along]
    if column.categories or len(np.unique(values)) <= _MOST_LEVELS:
        kept = _commonest(values, _MOST_CATEGORIES)
        names = (
            [column.categories[int(code)] for code in kept]
            if column.categories
            else apart(list(map(column.shown, kept.tolist())))
        )
        return [
            _Level(name, value, np.flatnonzero(values == value))
            for name, value in zip(names, kept, strict=True)
        ]
    ranges = np.quantile(values, np.arange(1, _RANGES) / _RANGES).searchsorted(values)
    parts = [np.flatnonzero(ranges == each) for each in np.unique(ranges)]
    middles = [column.shown(float(np.sort(values[rows])[len(rows) // 2])) for rows in parts]
    return [
        _Level(
            f"{name} ({extent(map(column.shown, values[rows]))})" if np.ptp(values[rows]) else name,
            middle,
            rows,
        )
        for name, middle, rows in zip(apart(middles, 3), middles, parts, strict=True)
    ]


def _settings(data: Dataset, along: int, level: _Level, is_log: bool) -> Array:
    """Return the rows of inputs along one curve. It ends where its own rows do, and so makes no guess."""
    x = np.unique(data.X[level.rows, along])
    if len(x) > 1 and not data.schema.inputs[along].categories:
        x = np.union1d(
            (np.geomspace if is_log else np.linspace)(x[0], x[-1], _STEPS), x[evenly(len(x), _STEPS)]
        )
    X = np.full((len(x), data.X.shape[1]), level.value)
    if data.structure.mixture:
        X[:, 1 - along] = data.structure.mixture.total - x
    X[:, along] = x
    return X


def _curve(axes: Axes, x: Array, found: Distribution, is_apart: bool, alpha: float, **style: Any) -> None:
    lower, upper = found.interval()
    if is_apart or len(x) == 1:
        axes.vlines(x, lower, upper, style["color"], lw=7, alpha=0.25)
        axes.plot(x, found.prediction, "_", color=style["color"], ms=10, mew=1.5)
    else:
        axes.fill_between(x, lower, upper, color=style["color"], alpha=alpha, lw=0)
        axes.plot(x, found.prediction, zorder=3, **style)


def _has_units(data: Dataset) -> bool:
    """Say whether a column names the specimens or batches, and they are few enough to tell apart."""
    grouping = data.structure.grouping
    if not grouping or grouping.kind != "id" or set(grouping.by) <= set(data.schema.names):
        return False
    return grouping.count <= _MOST_UNITS


def _points(axes: Axes, x: Array, data: Dataset, by_unit: bool, colour: str, marker: str, total: int) -> None:
    if data.is_event and not by_unit:  # repeats of a setting would hide each other at 0 and 1
        x, first, places = np.unique(x, return_index=True, return_inverse=True)
        shares = np.bincount(places, data.trial_counts * data.y) / np.bincount(places, data.trial_counts)
        data = replace(data.take(first), Y=shares[:, None])
    units = data.groups if by_unit and data.groups is not None else np.zeros(len(x), np.intp)
    for unit in np.unique(units):
        rows = np.flatnonzero(units == unit)
        rows = rows[np.argsort(x[rows], kind="stable")]
        if by_unit:
            marker = _MARKERS[unit % len(_MARKERS)]
            if data.X.shape[1] == 1:  # no second input needs the colours
                colour = SERIES[1 + unit % (len(SERIES) - 1)]
            axes.plot(x[rows], data.y[rows], color=colour, lw=0.4, alpha=0.6)
        size = 4 if total <= 150 else 3
        drawing.with_limits(
            axes,
            x[rows],
            data.y[rows],
            data.limit_sides[rows],
            marker=marker,
            color=colour,
            ms=size,
            alpha=0.8,
        )


def _is_log_y(y: Array, found: Distribution) -> bool:
    """Follow the scale of the model's errors, or a power near it if the results span a wide range."""
    power = 1 if found.scale.odds else found.scale.power
    return bool(y.min() > 0 and (power == 0 or (power < 0.25 and y.max() > 100 * y.min())))


def _caption(dataset: Dataset, data: Dataset, along: int, levels: list[_Level]) -> str:
    sentences = [
        _(
            "Each mark is the share of events at a setting that the model learned from, so this shows its "
            "fit and not its accuracy. The shade is the 90% interval for the chance, so marks may lie "
            "outside it."
        )
        if data.is_event
        else _(
            "The marks are the rows that the model learned from, so this shows its fit and not its accuracy. "
            "The shade around each prediction is the 90% interval for a new result."
        )
    ]
    if len(levels) > 1 and any(np.ptp(data.X[level.rows, 1 - along]) for level in levels):
        sentences.append(
            _(
                "Each curve holds “{name}” at one value. Its marks have the values in brackets, and so may "
                "lie off it.",
                name=data.schema.names[1 - along],
            )
        )
    if _has_units(data):
        sentences.append(_("Thin lines join the rows of one “{name}”.", name=data.group))
    drawn = data.X[np.concatenate([level.rows for level in levels])]
    for column, own, every in zip(data.schema.inputs, drawn.T, dataset.X.T, strict=True):
        if column.categories and (count := len(np.unique(own))) < len(np.unique(every[every >= 0])):
            sentences.append(
                _("Only the {count} commonest values of “{name}” are drawn.", count=count, name=column.name)
            )
    if (shown := len(drawn)) < len(dataset.y):
        sentences.append(
            _("The figure shows {shown:,} of the {rows:,} rows.", shown=shown, rows=len(dataset.y))
        )
    return " ".join(sentences).replace("。 ", "。")
