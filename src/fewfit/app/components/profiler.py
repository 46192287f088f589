"""The profiler: a row of curves for each response, and under them a column for each input."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from nicegui import ui

from fewfit._utils.arrays import Array
from fewfit._utils.formatting import aligned, number
from fewfit.app.components import aims, fields
from fewfit.app.components.control import Control
from fewfit.app.components.curves import CurveRow
from fewfit.app.components.view import Area, View
from fewfit.app.components.widgets import box, card, grid, hint
from fewfit.app.state import scenario as read
from fewfit.app.state.coverage import covers, nearest_row, why_out_of_range
from fewfit.app.state.profile import Profile
from fewfit.data.schema import Column
from fewfit.messages import InputError, _
from fewfit.models import Model
from fewfit.report.grid import Grid

_PAGE = 12  # inputs; only those on show are drawn and computed


class Profiler:
    def __init__(self, view: View, model: Model, window: Callable[[], Mapping[str, Sequence[float]]]) -> None:
        """`window` gives the ends of the present answer's window, by input."""
        self._view, self._model, self._scenario, self._window = view, model, view.state.scenario, window
        self._controls: list[Control] = []
        self._rows: list[CurveRow] = []
        self._profile: Profile | None = None
        self._is_stale = self._is_computing = False
        self._wanted, self._page = "", 1

    async def show(self) -> None:
        with box("card profiler"):
            self._show_filter()
            self._sheet = Area(self._show_sheet)
            aims.show_cost(self._view, self._model, with_value=True)
            with box("standing"):
                self._standing = box("line")
                why = self._view.button(_("Why this prediction?"), self._explain)
                why.props("dense flat", remove="outline")
        await self._sheet.refresh()
        self._view.follow(self._paint)  # as a spec is typed

    def _show_filter(self) -> None:
        async def search(event: Any) -> None:
            self._wanted, self._page = (event.value or "").strip().casefold(), 1
            await self._sheet.refresh()

        async def turn(event: Any) -> None:
            if event.value != self._page:
                self._page = event.value
                await self._sheet.refresh()

        with box("line spread") as line:
            title = _("Search the {count} inputs", count=len(self._model.schema.inputs))
            field = ui.input(placeholder=title, on_change=self._view.handler(search)).classes("cell medium")
            field.props(f"{fields.FIELD} debounce=250").props["aria-label"] = title
            self._pages = ui.pagination(1, 1, direction_links=True, on_change=self._view.handler(turn))
            self._pages.props("max-pages=9 boundary-numbers size=12px")
        line.visible = len(self._model.schema.inputs) > _PAGE

    async def _show_sheet(self) -> None:
        view, model = self._view, self._model
        found = [at for at, name in enumerate(model.schema.names) if self._wanted in name.casefold()]
        shown = found[(self._page - 1) * _PAGE :][:_PAGE]
        self._pages.max, self._pages.value = max(math.ceil(len(found) / _PAGE), 1), self._page
        self._profile, count = None, len(model.responses)
        with box("sheet").style(f"--inputs: {max(len(shown), 1)}; --responses: {count}") as self._grid:
            self._rows = [CurveRow(view, model, at, len(shown)) for at in range(count)]
            with box("headings"):
                hint(
                    _(
                        "Each curve moves one input. The band is the 90% interval, and a dashed line is out "
                        "of range. Specs are red, and the window is green."
                    )
                ).classes("key")
                aims.show_input_headings()
            self._controls = [Control(view, model, at, self.update) for at in shown]
        await self.update()

    async def update(self) -> None:
        """Follow the scenario. Moves that come meanwhile are answered together, by one more pass."""
        for control in self._controls:
            control.follow()
        self._is_stale = True
        if self._is_computing:
            return
        self._is_computing = True
        try:
            while self._is_stale and not self._standing.is_deleted:
                self._is_stale = False
                await self._compute()
        finally:
            self._is_computing = False

    async def _compute(self) -> None:
        scenario, model, controls = self._scenario, self._model, self._controls
        try:
            setting = read.setting_of(scenario, model)
        except InputError as error:
            self._grid.classes("waiting")
            with self._standing.clear():
                ui.label(str(error)).classes("flag unreliable")
            return
        axes = {each.index: each.axis for each in controls}
        profile = await asyncio.to_thread(
            Profile.around, model, setting, axes, read.locks_of(scenario, model)
        )
        if controls is self._controls and not self._standing.is_deleted:
            self._profile = profile
            self._grid.classes(remove="waiting")
            self._paint()
            with self._standing.clear():
                self._show_standing(profile)

    def _paint(self) -> None:
        if self._profile:
            window = self._window()
            for row in self._rows:
                row.paint(self._profile, self._controls, window)

    def _show_standing(self, profile: Profile) -> None:
        model = self._model
        outside = (
            each for each, now in zip(model.responses, profile.now, strict=True) if not now.in_range[0]
        )
        if response := next(outside, None):
            ui.label(_("Out of range: this prediction is a guess")).classes("flag unreliable")
            near = self._view.button(_("Go to the nearest row"), self._go_near, "near_me")
            near.props("dense flat", remove="outline")
            hint(" ".join(map(str, why_out_of_range(model, response.predictor, profile.setting))))
        else:
            ui.label(_("In range of the data")).classes("flag good")
        for at, column in enumerate(model.schema.inputs):
            if "," in read.value_text(self._scenario, model, at) and not column.categories:
                value = column.text(profile.setting[at])
                hint(_("“{name}” is read as {value}.", name=column.name, value=value))

    async def _go_near(self) -> None:
        scenario, model = self._scenario, self._model
        # What is measured is as the user found it, so it stays too if they have typed it.
        given = (at for at in model.structure.measured if model.schema.names[at] in scenario.values)
        locked = sorted({*read.locks_of(scenario, model), *given})
        row = nearest_row(model, read.setting_of(scenario, model), locked)
        read.take_setting(scenario, model, dict(enumerate(map(Column.text, model.schema.inputs, row))))
        await self.update()
        if locked and not covers(model, row[None])[0]:
            raise InputError(
                "With these values of {names}, no row is in range. Change or unlock one.",
                names=[model.schema.names[at] for at in locked],
            )

    async def _explain(self) -> None:
        model, setting = self._model, read.setting_of(self._scenario, self._model)
        tables = await self._view.wait_for(partial(_contributions, model, setting))
        with self._standing, ui.dialog(value=True) as dialog, card(_("Why this prediction?")):
            hint(_("How far each input moves the prediction from the mean prediction."))
            with box("explained"):
                for table in tables:
                    with ui.element():
                        grid(table)
            ui.button(_("Close"), on_click=dialog.close).props("flat no-caps")


def _contributions(model: Model, setting: Array) -> list[Grid]:
    tables = []
    for target, response in zip(model.schema.targets, model.responses, strict=True):
        (found,), baseline = response.contributions(setting[None])
        if np.isnan(found).any():
            tables.append(
                Grid([_("The formula cannot be computed at this setting.")], [], title=str(target.label))
            )
            continue
        order = np.argsort(-np.abs(found))[:_PAGE]
        texts = aligned([target.shown(each) for each in found[order].tolist()], 3, of_largest=True)
        rows = [[model.schema.names[at], text] for at, text in zip(order, texts, strict=True)]
        mean = number(target.shown(baseline), 3, spread=float(np.abs(found).max()))
        tables.append(Grid([_("Baseline"), mean], rows, title=str(target.label)))
    return tables
