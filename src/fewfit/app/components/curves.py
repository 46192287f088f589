"""One response's row of the profiler: its prediction, its aim, its axis and a curve for each input."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from nicegui import ui

from fewfit._utils.arrays import Array, Flags
from fewfit._utils.formatting import number
from fewfit.app.components import aims
from fewfit.app.components.control import Control
from fewfit.app.components.predictions import interval_texts, span_text
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, hint
from fewfit.app.state import scenario as read
from fewfit.app.state.profile import Axis, Profile, response_axis
from fewfit.app.wording import response_heading
from fewfit.messages import InputError, _
from fewfit.models import Model, Prediction


class CurveRow:
    def __init__(self, view: View, model: Model, index: int, count: int) -> None:
        self._model, self._index, self._scenario = model, index, view.state.scenario
        self._target = target = model.schema.targets[index]
        with box("response"):
            ui.label(response_heading(target, model.schema)).classes("name")
            with box("now"):
                self._middle, self._span = ui.label().classes("prediction"), hint("").classes("interval")
            aims.show_aim(view, model, target)
        self._ticks = ui.html(sanitize=False).classes("ticks hint")
        self._cells = [ui.html(sanitize=False).classes("curve") for _each in range(count)]

    def paint(
        self, profile: Profile, controls: Sequence[Control], window: Mapping[str, Sequence[float]]
    ) -> None:
        """The markup holds numbers alone, and none of the user's text."""
        now, curves, specs = profile.now[self._index], profile.curves[self._index], self._specs()
        self._show_prediction(now)
        up = response_axis(self._model, self._index, [now, *curves], specs)
        ticks = up.ticks()
        self._ticks.content = "".join(
            f'<span style="bottom: {up.place(each):.1%}">{self._tick_text(each)}</span>' for each in ticks
        )
        rules = _rules("grid", up.place(ticks)) + _rules("spec", up.place(np.array(specs)))
        for cell, control, sweep, curve in zip(self._cells, controls, profile.sweeps, curves, strict=True):
            across, x = control.axis, profile.setting[control.index]
            shapes = [
                _window(across.place(np.array(window.get(control.column.name, ())))),
                rules,
                (_bars if control.column.categories else _curve)(across.place(sweep), curve, up),
                _path("here", [_line(np.tile(across.place(x), 2), np.array([0, 1]))]),
                _path("mark", _dots(across.place(np.array([x])), up.place(now.prediction))),
            ]
            cell.content = f'<svg viewBox="0 0 100 100" preserveAspectRatio="none">{"".join(shapes)}</svg>'

    def _specs(self) -> list[float]:
        aim = read.aims_of(self._scenario, self._model).get(self._target.name)
        with suppress(InputError):  # it is being typed, and a search would refuse it
            return [end for end in read.spec_of(aim, self._target) if end is not None] if aim else []
        return []

    def _tick_text(self, value: float) -> str:
        return f"{value:.0%}" if self._target.event else number(self._target.shown(value), 6, zeros=False)

    def _show_prediction(self, now: Prediction) -> None:
        ends = (self._target.shown(float(each[0])) for each in (now.prediction, now.lower, now.upper))
        self._middle.text, lower, upper = interval_texts(*ends, is_chance=bool(self._target.event))
        is_undefined = np.isnan(now.prediction[0])
        self._span.text = (
            _("The formula cannot be computed at this setting.") if is_undefined else span_text(lower, upper)
        )


def _curve(x: Array, curve: Prediction, up: Axis) -> str:
    y, lower, upper = (up.place(each).clip(0, 1) for each in (curve.prediction, curve.lower, curve.upper))
    known = _stretches(np.isfinite(y + lower + upper))
    bands = (_line(np.r_[x[at], x[at][::-1]], np.r_[lower[at], upper[at][::-1]]) for at in known)
    return (
        _path("band", list(bands))
        + _path("guess", [_line(x[at], y[at]) for at in known])
        + _path("covered", [_line(x[at], y[at]) for at in _stretches(np.isfinite(y) & curve.in_range)])
    )


def _bars(x: Array, curve: Prediction, up: Axis) -> str:
    y, ends = up.place(curve.prediction), up.place(np.c_[curve.lower, curve.upper]).clip(0, 1)
    bars = [_line(np.tile(at, 2), pair) for at, pair in zip(x, ends, strict=True) if np.isfinite(pair).all()]
    covered = _dots(x[curve.in_range], y[curve.in_range])
    return _path("bar", bars) + _path("dot guess", _dots(x, y)) + _path("dot", covered)


def _window(ends: Array) -> str:
    return _path("window", [_line(ends.clip(0, 1).repeat(2), np.array([0, 1, 1, 0]))]) if len(ends) else ""


def _rules(kind: str, heights: Array) -> str:
    return _path(kind, [_line(np.array([0, 1]), np.tile(y, 2)) for y in heights if np.isfinite(y)])


def _dots(x: Array, y: Array) -> list[str]:
    """Draw lines of no length, whose round ends keep their shape as the cell is stretched."""
    return [_line(np.tile(a, 2), np.tile(b, 2)) for a, b in zip(x, y, strict=True) if np.isfinite(b)]


def _stretches(is_kept: Flags) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.r_[False, is_kept, False]))
    return list(map(slice, edges[::2], edges[1::2]))


def _line(x: Array, y: Array) -> str:
    return "M" + " ".join(
        f"{100 * a:.1f},{100 - 100 * b:.1f}" for a, b in zip(x.tolist(), y.tolist(), strict=True)
    )


def _path(kind: str, lines: Sequence[str]) -> str:
    return f'<path class="{kind}" d="{"".join(lines)}"/>' if lines else ""
