"""The live charts, as ECharts options. They are drawn on a canvas and have no tooltips, which are HTML."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from nicegui import ui

from fewfit._utils.arrays import evenly
from fewfit.app.state.formulas import Sketch
from fewfit.messages import _
from fewfit.report.drawing import shorten
from fewfit.report.style import GREY, SERIES

Options = dict[str, Any]

_LINE = {"type": "line", "symbol": "none", "silent": True}
_LABELS = {"fontSize": 11, "color": "#59626c", "hideOverlap": True}
_SHORT = "x => (x = +x.toPrecision(9)) && Math.abs(Math.log10(Math.abs(x)) - 2) > 5 ? x.toExponential() : x"
_FRAME = {"animation": False, "grid": {"left": 4, "right": 12, "top": 10, "bottom": 4}}
_SYMBOLS = ("circle", "rect", "diamond")  # with the colours, they tell the levels apart
_MOST_POINTS, _CURVE_POINTS = 2000, 200
_LOG_SPAN = 10  # a log axis shows whole decades, in which a narrower span would be lost


def redraw(chart: ui.echart, options: Options) -> None:
    if chart.options != options:
        chart.options.update(options)
        chart.update()


def convergence(curves: Sequence[Sequence[float | None]]) -> Options:
    steps = {"name": _("Iteration"), "nameLocation": "middle", "nameGap": 24, "minInterval": 1}
    return _FRAME | {
        "xAxis": {"type": "value", "axisLabel": _LABELS, "splitLine": {"show": False}, **steps},
        "yAxis": {"type": "value", "scale": True, "axisLabel": _LABELS},
        "series": [_LINE | {"data": [list(point) for point in enumerate(curve, 1)]} for curve in curves],
    }


def fitted(sketch: Sketch) -> Options:
    """A formula's curve over the rows, one for each level. With several inputs, measured against fitted."""
    law, data = sketch.fit.law, sketch.fit.data
    data, schema = data.take(evenly(len(data.y), _MOST_POINTS)), data.schema
    by = sorted({schema.names.index(name) for name in law.categories.values()})
    _codes, firsts, levels = np.unique(data.X[:, by], axis=0, return_index=True, return_inverse=True)
    if len(firsts) > len(SERIES) * len(_SYMBOLS):
        by, firsts, levels = [], firsts[:1], 0 * levels
    is_curve = len(law.numbers) == 1 and bool(by or not law.categories)
    y_logged = bool(sketch.fit.is_logged and data.y.max() > _LOG_SPAN * data.y.min())
    at = schema.names.index(law.numbers[0])
    x = data.X[:, at] if is_curve else sketch.predict(data.X)
    x_logged = bool(at in data.structure.log_scales and x.min() > 0) if is_curve else y_logged
    names = [
        ", ".join(schema.inputs[each].categories[int(data.X[row, each])] for each in by) for row in firsts
    ]
    names = [shorten(name, 1.2, names) for name in names]
    series = []
    for level, (name, row) in enumerate(zip(names, firsts, strict=True)):
        own, look = levels.ravel() == level, {"name": name, "color": SERIES[level % len(SERIES)]}
        marks = [
            {"value": point, "symbol": "emptyTriangle", "symbolRotate": 90 - 90 * side} if side else point
            for point, side in zip(_points(x[own], data.y[own]), data.limit_sides[own].tolist(), strict=True)
        ]
        symbol = _SYMBOLS[level // len(SERIES)]
        series.append(
            look | {"type": "scatter", "symbol": symbol, "symbolSize": 8, "silent": True, "data": marks}
        )
        if is_curve:
            X = np.tile(data.X[row], (_CURVE_POINTS, 1))
            X[:, at] = (np.geomspace if x_logged else np.linspace)(x.min(), x.max(), _CURVE_POINTS)
            y = sketch.predict(X)
            if not y_logged:  # or a pole between two rows would flatten all the rest
                y[np.abs(y - data.y.mean()) > 3 * np.ptp(data.y)] = np.nan
            series.append(_LINE | look | {"data": _points(X[:, at], y)})
    if not is_curve:
        ends = np.array([data.y.min(), data.y.max()])
        series.append(_LINE | {"name": "", "color": GREY, "data": _points(ends, ends)})
    target = shorten(schema.target, 1.6)
    across = shorten(law.numbers[0], 3) if is_curve else _("Fitted {target}", target=target)
    return _FRAME | {
        "grid": {"left": 8, "right": 16, "top": 30, "bottom": 8},
        "legend": {"show": bool(by), "type": "scroll", "top": 0, "left": 140, "selectedMode": False},
        "xAxis": _axis(across, x_logged) | {"nameLocation": "middle", "nameGap": 24},
        "yAxis": _axis(target if is_curve else _("Measured {target}", target=target), y_logged),
        "series": series,
    }


def _points(x: np.ndarray, y: np.ndarray) -> list[list[float | None]]:
    return [[each if np.isfinite(each) else None for each in point] for point in np.c_[x, y].tolist()]


def _axis(name: str, logged: bool) -> Options:
    return {
        "type": "log" if logged else "value",
        "name": name,
        "nameTextStyle": {"align": "left"},
        "scale": True,
        "splitNumber": 4,
        "axisLine": {"onZero": False},
        "axisLabel": _LABELS | {":formatter": _SHORT},
    }
