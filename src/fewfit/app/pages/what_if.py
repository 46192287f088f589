"""What if: move each input and watch the prediction, or ask for the best settings."""

import asyncio
import math
from functools import partial
from typing import Any

import numpy as np
from nicegui import ui

from fewfit._utils.formatting import number
from fewfit.app.components import charts, fields
from fewfit.app.components.answers import SearchPanel
from fewfit.app.components.conditions import show_question
from fewfit.app.components.control import Control
from fewfit.app.components.model_bar import show_model
from fewfit.app.components.predictions import interval_texts, span_text
from fewfit.app.components.view import Area, View
from fewfit.app.components.widgets import box, card, grid, hint, notice
from fewfit.app.state import typed
from fewfit.app.state.coverage import nearest_row, why_out_of_range
from fewfit.app.wording import chance_heading
from fewfit.messages import InputError, _
from fewfit.models import Model, Prediction
from fewfit.models.shapley import shapley
from fewfit.report.content import Grid

_PAGE = 12  # inputs; only those on show are drawn and computed


async def show(view: View) -> None:
    if isinstance(model := await show_model(view), Model):
        _show_search(view, model)
        await _Profiler(view, model).show()
    elif model:
        notice(
            _(
                "This step does not work with a forecasting model. Train a model under “Train”, or open a "
                "saved one."
            )
        )


def _show_search(view: View, model: Model) -> None:
    scenario, search = view.state.scenario, SearchPanel(view, model, "best")

    def take(rank: int) -> None:
        # An input may have been renamed in the answer, to make way for `prediction` or `lower`.
        cells = answer.settings.values() if (answer := search.current()) else ()
        found = zip(model.schema.names, cells, strict=False)
        free = ((name, column[rank]) for name, column in found if name not in scenario.locked)
        scenario.values |= {name: typed.as_text(cell) for name, cell in free}

    async def pick(rank: int) -> None:
        take(rank)
        await view.refresh()

    with card(_("Best settings"), _("To keep an input fixed, lock it below. You can also give it limits.")):
        show_question(view, model)
        with box("line"):
            search.show_button(_("Find the best settings"), partial(take, 0))
    search.show_answer(
        _("The best settings found"),
        _(
            "Click a row to set the controls to it. These intervals are wider than usual, because a search "
            "tends to find settings where the model is too optimistic."
        ),
        pick,
    )


class _Profiler:
    def __init__(self, view: View, model: Model) -> None:
        self._view, self._model, self._scenario = view, model, view.state.scenario
        names = model.schema.responses
        self._drawn = self._scenario.response if self._scenario.response in names else names[0]
        self._controls: list[Control] = []
        self._stale = self._drawing = False
        self._wanted, self._page = "", 1

    async def show(self) -> None:
        with box("split"):
            with box("stack"):
                self._show_filters()
                self._inputs = Area(self._show_inputs)
                hint(
                    _(
                        "Each curve changes one input and keeps the others fixed. The band is the 90% "
                        "interval. Where the line is dashed, the setting is out of range."
                    )
                )
            with box("stack side sticky"), card():
                self._now, self._why = box("now"), box("stack")
                self._view.button(_("Why this prediction?"), self._explain).props("dense flat")
        await self._inputs.refresh()

    def _show_filters(self) -> None:
        async def search(event: Any) -> None:
            self._wanted, self._page = (event.value or "").strip().casefold(), 1
            await self._inputs.refresh()

        if len((schema := self._model.schema).targets) > 1:
            options = {
                each.name: chance_heading(each, schema) if each.event else each.name
                for each in schema.targets
            }
            fields.choice(
                self._view, _("Curves of"), options, self._drawn, fields.setter(self._scenario, "response")
            )
        if (count := len(self._model.schema.inputs)) > _PAGE:
            field = ui.input(
                _("Search the {count} inputs", count=count), on_change=self._view.handler(search)
            )
            field.props(f"{fields.FIELD} clearable debounce=250 bg-color=white")

    async def _show_inputs(self) -> None:
        found = [at for at, name in enumerate(self._model.schema.names) if self._wanted in name.casefold()]

        async def turn(event: Any) -> None:
            self._page = event.value
            await self._inputs.refresh()

        if len(found) > _PAGE:
            pages = ui.pagination(1, math.ceil(len(found) / _PAGE), value=self._page, direction_links=True)
            pages.props("max-pages=9 boundary-numbers").on_value_change(self._view.handler(turn))
        with box("tiles") as self._tiles:
            shown = found[(self._page - 1) * _PAGE :][:_PAGE]
            self._controls = [Control(self._view, self._model, at, self._update) for at in shown]
        await self._update()

    async def _update(self) -> None:
        """Moves that come while the curves are computed are answered together, by one more pass."""
        self._stale = True
        if self._drawing:
            return
        self._drawing = True
        try:
            while self._stale and not self._now.is_deleted:
                self._stale = False
                await self._draw()
        finally:
            self._drawing = False

    async def _draw(self) -> None:
        self._why.clear()
        try:
            row, controls = np.array(typed.row_of(self._scenario, self._model)), self._controls
        except InputError as error:
            self._tiles.classes("waiting")
            with self._now.clear():
                notice(error)
            return
        sweeps = [control.sweep(row[control.index]) for control in controls]
        now, curves = await asyncio.to_thread(self._predict, row, controls, sweeps)
        if controls is self._controls and not self._now.is_deleted:
            self._tiles.classes(remove="waiting")
            self._show_predictions(row, now)
            self._show_curves(row, now[self._drawn], sweeps, curves)

    def _predict(
        self, row: np.ndarray, controls: list[Control], sweeps: list[np.ndarray]
    ) -> tuple[dict[str, Prediction], list[Prediction]]:
        predictors = {name: self._model.only(name).predictor for name in self._model.schema.responses}
        moved = (
            np.where(np.arange(len(row)) == each.index, sweep[:, None], row)
            for each, sweep in zip(controls, sweeps, strict=True)
        )
        return {name: each.predict(row[None]) for name, each in predictors.items()}, list(
            map(predictors[self._drawn].predict, moved)
        )

    def _show_predictions(self, row: np.ndarray, now: dict[str, Prediction]) -> None:
        schema = self._model.schema
        with self._now.clear():
            for target, each in zip(schema.targets, now.values(), strict=True):
                middle, lower, upper = interval_texts(
                    each.prediction[0], each.lower[0], each.upper[0], is_chance=bool(target.event)
                )
                hint(
                    chance_heading(target, schema)
                    if target.event
                    else _("Predicted {target}", target=target.name)
                )
                if np.isnan(each.prediction[0]):
                    notice(_("The formula cannot be computed at this setting."))
                    continue
                ui.label(middle).classes("prediction")
                ui.label(_("90% interval: {span}", span=span_text(lower, upper)))
            outside = next((name for name, each in now.items() if not each.in_range[0]), None)
            if outside is None:
                ui.label(_("In range of the data")).classes("flag good")
                return
            ui.label(_("Out of range: this prediction is a guess")).classes("flag unreliable")
            for reason in why_out_of_range(self._model, self._model.only(outside).predictor, row):
                ui.label(str(reason))
            with box("line"):
                fields.small_button(
                    self._view, _("Go to the nearest row"), "near_me", partial(self._go_near, row)
                )

    def _go_near(self, row: np.ndarray) -> None:
        found = zip(self._model.schema.inputs, nearest_row(self._model, row), strict=True)
        free = ((column, value) for column, value in found if column.name not in self._scenario.locked)
        self._scenario.values |= {column.name: typed.setting_text(column, value) for column, value in free}

    def _show_curves(
        self, row: np.ndarray, now: Prediction, sweeps: list[np.ndarray], curves: list[Prediction]
    ) -> None:
        # One scale for all, so that a steeper curve means a stronger input.
        ends = np.concatenate([end for curve in (now, *curves) for end in (curve.lower, curve.upper)])
        ends = ends[np.isfinite(ends)]  # a formula may be undefined
        span = (float(ends.min()), float(ends.max())) if len(ends) else (0.0, 1.0)
        for control, sweep, curve in zip(self._controls, sweeps, curves, strict=True):
            names, value = control.column.categories, float(row[control.index])
            positions = [names[int(code)] for code in sweep] if names else sweep.tolist()
            mark = (int(sweep.searchsorted(value)) if names else value, float(now.prediction[0]))
            charts.redraw(control.chart, charts.response(positions, curve, mark, span, control.logged))

    async def _explain(self) -> None:
        row, response = typed.row_of(self._scenario, self._model), self._model.only(self._drawn).response
        (found,), baseline = await self._view.wait_for(
            partial(shapley, response.predictor.point, np.array([row]), response.observed.X)
        )
        if row == typed.row_of(self._scenario, self._model) and not self._why.is_deleted:
            size, order = float(np.abs(found).max()), np.argsort(-np.abs(found))
            rows = [[self._model.schema.names[at], number(found[at], 3, spread=size)] for at in order[:_PAGE]]
            with self._why.clear():
                grid(Grid([_("Baseline"), number(baseline, 3, spread=size)], rows))
                hint(_("How far each input moves “{target}” from the mean prediction.", target=self._drawn))
