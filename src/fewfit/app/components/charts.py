"""The live charts, as ECharts options. They are drawn on a canvas and have no tooltips, which are HTML."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from nicegui import ui

from fewfit.messages import _
from fewfit.models import Prediction
from fewfit.report.drawing import shorten
from fewfit.report.style import BLUE

Options = dict[str, Any]

_LINE = {"type": "line", "symbol": "none", "silent": True}
_LABELS = {"fontSize": 11, "color": "#59626c", "hideOverlap": True}
_SHORT = "x => (x = +x.toPrecision(9)) && Math.abs(Math.log10(Math.abs(x)) - 2) > 5 ? x.toExponential() : x"
_INNER_LABELS = _LABELS | {":formatter": _SHORT, "showMinLabel": False, "showMaxLabel": False}
_FRAME = {"animation": False, "grid": {"left": 4, "right": 12, "top": 10, "bottom": 4}}
_MARK = {"type": "scatter", "symbolSize": 11, "color": "#d55e00", "z": 5, "itemStyle": {"opacity": 1}}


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


def response(
    positions: list[float] | list[str],
    curve: Prediction,
    mark: tuple[float, float],
    span: tuple[float, float],
    logged: bool,
) -> Options:
    """One input's curve in its interval: solid where in range. `mark` is the current setting."""
    named = isinstance(positions[0], str)

    def points(values: np.ndarray) -> list[list[Any]]:
        places = range(len(positions)) if named else positions
        return [[x, y if np.isfinite(y) else None] for x, y in zip(places, values.tolist(), strict=True)]

    x_axis: Options = {"axisLabel": _LABELS, "splitLine": {"show": False}, "axisLine": {"onZero": False}}
    solid = points(np.where(curve.in_range, curve.prediction, np.nan))
    if named:
        names = list(map(str, positions))
        x_axis |= {"type": "category", "data": [shorten(name, 0.8, names) for name in names]}
        x_axis["axisLabel"] = _LABELS | {
            "interval": 0,
            "hideOverlap": False,
            "rotate": 40 * (len(positions) > 3),
        }
        bars: Options = {"symbol": "none", "silent": True, "precision": 15}
        bars["lineStyle"] = {"type": "solid", "width": 8, "opacity": 0.2}
        ends = zip(points(curve.lower), points(curve.upper), strict=True)
        bars["data"] = [[{"coord": lower}, {"coord": upper}] for lower, upper in ends]
        series = [
            {"type": "scatter", "symbol": "emptyCircle", "data": points(curve.prediction), "markLine": bars},
            {"type": "scatter", "data": solid},
        ]
    else:
        x_axis |= {
            "type": "log" if logged and float(positions[0]) > 0 else "value",
            "min": positions[0],
            "max": positions[-1],
            "splitNumber": 3,
        }
        x_axis["axisLabel"] = _INNER_LABELS
        outline = points(curve.lower) + points(curve.upper)[::-1]
        series = [
            _LINE
            | {"data": outline, "lineStyle": {"width": 0}, "areaStyle": {"opacity": 0.14, "origin": "start"}},
            _LINE | {"data": points(curve.prediction), "lineStyle": {"type": "dashed", "width": 1}},
            _LINE | {"data": solid, "lineStyle": {"width": 2.5}},
        ]
    y_axis = {"type": "value", "min": span[0], "max": span[1], "splitNumber": 3, "axisLabel": _INNER_LABELS}
    y_axis |= {"axisLine": {"show": False}, "axisTick": {"show": False}}
    series.append(_MARK | {"data": [list(mark)]})
    return _FRAME | {"color": [BLUE], "xAxis": x_axis, "yAxis": y_axis, "series": series}
