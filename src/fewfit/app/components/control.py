"""One input's column under the curves: its slider, its value, and what a search may do with it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import numpy as np
from nicegui import ui

from fewfit._utils.formatting import number
from fewfit.app.components import aims, fields
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box
from fewfit.app.state import scenario as read
from fewfit.app.state import typed
from fewfit.app.state.mixtures import Blend
from fewfit.app.state.profile import input_axis, stops
from fewfit.messages import InputError
from fewfit.models import Model

_NOTCHES = 201  # of a slider


class Control:
    def __init__(self, view: View, model: Model, index: int, changed: Callable[[], Awaitable[None]]) -> None:
        self.index, self.column = index, model.schema.inputs[index]
        self._view, self._model, self._scenario, self._changed = view, model, view.state.scenario, changed
        self.axis, self._is_following = input_axis(model, index), False
        with box("control"):
            with box("ends hint"):
                self._ends = ui.label(), ui.label()
            self._slider = ui.slider(min=0, max=1, on_change=self._by_user(self._slide)).props("dense")
            ui.label(self.column.name).classes("name")
            self._field: ui.select | ui.input
            if self.column.categories:
                self._field = ui.select(list(self.column.categories), on_change=self._by_user(self._enter))
            else:
                self._field = ui.input(on_change=self._by_user(self._enter)).props("inputmode=decimal")
            self._field.props(fields.FIELD).classes("cell value")
            self._slider.props["aria-label"] = self._field.props["aria-label"] = self.column.name
            aims.show_lock(view, model, index)
            aims.show_input_boxes(view, model, index)
        self.follow()

    @property
    def _text(self) -> str:
        return read.value_text(self._scenario, self._model, self.index)

    def _by_user(self, take: Callable[[Any], None]) -> Callable[[Any], Any]:
        """NiceGUI also reports a value that the program has set, which is no news."""
        redraw = self._view.handler(self._changed)

        def report(event: Any) -> Any:
            if self._is_following:
                return None
            take(event.value)
            return redraw()

        return report

    def _enter(self, text: str | None) -> None:
        self._scenario.values[self.column.name] = text or ""
        self.axis = input_axis(self._model, self.index)

    def _slide(self, notch: int) -> None:
        """The other parts of a mixture make way, unless they are locked."""
        scenario, model = self._scenario, self._model
        scenario.values[self.column.name] = self._text_at(notch)
        if Blend.has(model, self.index):
            with suppress(InputError):  # another box is unreadable, which the page says
                blend = Blend.of(model, [*read.locks_of(scenario, model), self.index])
                setting = blend.rounded(blend.moved(read.setting_of(scenario, model), self.index))
                for at in (self.index, *blend.free):
                    scenario.values[model.schema.names[at]] = model.schema.inputs[at].text(setting[at])

    @property
    def _last_notch(self) -> int:
        count = _NOTCHES if self.axis.is_logged else len(stops(self._model, self.index, self.axis, _NOTCHES))
        return count - 1

    def _text_at(self, notch: int) -> str:
        axis, value = self.axis, float(self.axis.spread(self._last_notch + 1)[notch])
        if self.column.whole or self.column.categories:
            value = round(value)
        elif 0 < notch < self._last_notch:
            value = float(number(value, 3, spread=0 if axis.is_logged else axis.high - axis.low))
        return self.column.text(value)

    def follow(self) -> None:
        """Show the value that the scenario has. The axis grows to take it in."""
        self._is_following, self._field.value = True, self._text
        try:
            value = typed.number(self._text, self.column)
        except InputError:
            self._field.classes("wrong")
        else:
            self._field.classes(remove="wrong")
            if not self.axis.low <= value <= self.axis.high:
                self.axis = input_axis(self._model, self.index, value)
            self._show_axis(value)
        finally:
            self._is_following = False

    def _show_axis(self, value: float) -> None:
        last, notch = self._last_notch, self._slider.value
        self._slider.props["max"], self._slider.enabled = max(last, 1), last > 0
        if notch is None or notch > last or self._text_at(int(notch)) != self._text:
            self._slider.value = int(np.round(self.axis.place(value) * last))
        for label, end in zip(self._ends, (self.axis.low, self.axis.high), strict=True):
            label.text = "" if self.column.categories else number(self.column.shown(end), 3, zeros=False)
