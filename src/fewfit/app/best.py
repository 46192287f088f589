"""The best settings, with the inputs locked or bounded as their cards say."""

from functools import partial
from typing import Any

from nicegui import ui

from fewfit.app.session import Scenario
from fewfit.app.view import View
from fewfit.app.widgets import FIELD, box, bullets, card, cell_text, grid, hint, send_table
from fewfit.messages import InputError, _
from fewfit.model import Model
from fewfit.optimizer import Answer, optimize
from fewfit.report import Grid


class BestSettings:
    def __init__(self, view: View, model: Model, scenario: Scenario) -> None:
        self._view, self._model, self._scenario = view, model, scenario

    def show_question(self) -> None:
        scenario = self._scenario
        with card(_("Best settings"), _("Lock an input to hold it, or give it limits.")):
            goals = {"maximize": _("Highest"), "minimize": _("Lowest"), "match": _("A value")}
            ui.toggle(goals).bind_value(scenario, "goal").props("no-caps unelevated spread")
            match = (
                ui.number(_("The value to reach")).bind_value(scenario, "match").props(f"{FIELD} step=any")
            )
            match.bind_visibility_from(scenario, "goal", value="match")
            rules = ui.input(_("Constraints (optional)"), placeholder="a + b <= 100; c >= 2")
            rules.bind_value(scenario, "require").props(FIELD)
            self._button = self._view.button(
                _("Find the best settings"), self._find, "auto_awesome", main=True
            )

    def show_answer(self) -> None:
        answer = self._scenario.answer
        if answer is None:
            return
        count = len(self._model.schema.inputs)
        headings = ["#", _("Predicted"), _("90% interval"), *self._model.schema.names]
        rows = []
        for rank, row in enumerate(answer.settings.astype(object).to_numpy().tolist(), 1):
            cells = [cell_text(cell, 6) for cell in row]
            rows.append(
                [
                    rank,
                    cells[count],
                    _("{low} to {high}", low=cells[count + 1], high=cells[count + 2]),
                    *cells[:count],
                ]
            )
        with card():
            with box("line spread"):
                ui.label(_("The best settings found")).classes("title")
                send = partial(send_table, self._view, answer.settings, "best-settings.xlsx")
                self._view.button("xlsx", send, "download").props("dense flat")
            table = grid(Grid(headings, rows, left=())).classes("clickable")
            table.on("rowClick", self._view.handler(partial(self._pick, answer)), [[], ["id"], None])
            hint(_("Click a row to set the controls to it."))
            bullets(answer.notes)

    def _question(self) -> dict[str, Any]:
        scenario, inputs = self._scenario, self._model.schema.inputs
        if scenario.goal == "match" and scenario.match is None:
            raise InputError("Enter the value to reach.")
        fix = {
            column.name: column.categories[int(value)] if column.categories else value
            for at, (column, value) in enumerate(zip(inputs, scenario.values, strict=True))
            if at in scenario.locked
        }
        ranges = {
            inputs[at].name: tuple(limits)
            for at, limits in scenario.limits.items()
            if limits != [None, None] and at not in scenario.locked
        }
        rules = [rule for rule in scenario.require.replace("；", ";").split(";") if rule.strip()]
        goal = {scenario.goal: scenario.match if scenario.goal == "match" else True}
        return {"fix": fix, "ranges": ranges, "require": rules, **goal}

    async def _find(self) -> None:
        self._button.props("loading")
        try:
            answer = await self._view.wait_for(partial(optimize, self._model, **self._question()))
        finally:
            self._button.props(remove="loading")
        self._scenario.answer = answer
        await self._apply(answer, 0)

    async def _pick(self, answer: Answer, event: Any) -> None:
        await self._apply(answer, event.args[1]["id"])

    async def _apply(self, answer: Answer, rank: int) -> None:
        settings = answer.settings.iloc[[rank], : len(self._model.schema.inputs)]
        # An input may have been renamed there, to make way for `prediction` or `lower`.
        settings = settings.set_axis(self._model.schema.names, axis=1)
        self._scenario.values = self._model.schema.values(settings).X[0].tolist()
        await self._view.go(self._view.session.step)
