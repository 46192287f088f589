"""A search for the best settings or the next runs, and its answer, which is marked once it is out of date."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.blocks import show_svg
from fewfit.app.components.predictions import readable
from fewfit.app.components.view import View
from fewfit.app.components.widgets import (
    box,
    bullets,
    card,
    download,
    figure_downloads,
    grid,
    hint,
    notice,
    preview,
    problem,
    table_downloads,
)
from fewfit.app.state import searches
from fewfit.app.state.stored import KeptAnswer, KeptWindow
from fewfit.messages import Translated, _
from fewfit.models import Model
from fewfit.output.spreadsheets import table_bytes
from fewfit.report.window import CAPTION, window_table


class SearchPanel:
    def __init__(self, view: View, model: Model, kind: searches.SearchKind) -> None:
        self._view, self._model, self._kind, self._scenario = view, model, kind, view.state.scenario

    def _is_asked(self) -> bool:
        return searches.is_asked(self._view.work, self._model, self._kind)

    def current(self) -> KeptAnswer | None:
        """The answer, if it is to what is being asked now."""
        answer = self._scenario.answers.get(self._kind)
        return answer if answer and not answer.error and self._is_asked() else None

    def show_button(self, label: object, then: Callable[[], object] = lambda: None) -> None:
        work = self._view.work

        async def find() -> None:
            button.props("loading")
            try:
                await self._view.wait_for(
                    partial(searches.propose, work, self._model)
                    if self._kind == "next"
                    else partial(searches.search, work, self._model, self._kind)
                )
            finally:
                button.props(remove="loading")
            then()
            await self._view.refresh()

        button = self._view.button(str(label), find, "auto_awesome", main=True)
        button.props("loading" if self._kind in work.searching else "")

    def show_answer(
        self,
        title: str,
        about: str,
        pick: Callable[[int], Any] | None = None,
        more: Callable[[], object] = lambda: None,
    ) -> None:
        if not (answer := self._scenario.answers.get(self._kind)):
            return
        if answer.error:
            shown = problem(Translated(answer.error))
            self._view.follow(lambda: shown.set_visibility(self._is_asked()))
            return
        stale = notice(
            _("Your choices, the table or the model have changed since the last search. Search again.")
        )
        with ui.element() as fresh, card(title):
            settings = pd.DataFrame(answer.settings)
            table = preview(*readable(settings, self._model, answer.added))
            if pick:
                table.classes("clickable").on(
                    "rowClick",
                    self._view.handler(lambda event: pick(event.args[1]["id"])),
                    [[], ["id"], None],
                )
            hint(about)
            bullets(map(Translated, answer.notes))
            if answer.figure:
                with box("blocks"):
                    show_svg(str(Translated(answer.figure)), _("The trade-off"))
            with box("line"):
                more()
                table_downloads(
                    self._view, lambda: settings, "best-settings" if self._kind == "best" else "next-runs"
                )
                if answer.figure:
                    picture = answer.picture and self._view.work.folder / str(Translated(answer.picture))
                    svg = partial(str, Translated(answer.figure))
                    figure_downloads(self._view, "trade-off", svg, picture.read_bytes if picture else None)
        if answer.window:
            with fresh.classes("stack"), card(_("The window")):
                self._show_window(answer.window, "compromise" in answer.added)

        def mark() -> None:
            fresh.visible = self._is_asked()
            stale.visible = not fresh.visible

        self._view.follow(mark)

    def _show_window(self, window: KeptWindow, is_compromise: bool) -> None:
        view, ranges = self._view, pd.DataFrame(window.ranges)

        async def choose(side: int, event: Any) -> None:
            axes = window.axes[::-1] if event.value in window.axes else list(window.axes)
            axes[side] = event.value
            self._scenario.axes = axes
            await view.wait_for(partial(searches.search, view.work, self._model, self._kind))
            await view.refresh()

        if len(ranges):
            grid(window_table(ranges, is_compromise))
        with box("line"):
            for side, label in enumerate([_("Across"), _("Up")][: len(window.axes)]):
                change = view.handler(partial(choose, side))
                select = ui.select(window.inputs, label=label, value=window.axes[side], on_change=change)
                select.props(fields.FIELD).classes("medium")
        svg = partial(str, Translated(window.figure))
        with box("blocks"):
            show_svg(svg(), _("The window"))
        hint(str(CAPTION))
        with box("line"):
            if len(ranges):
                download(view, _("Download the ranges"), "window.xlsx", partial(table_bytes, ranges, ".xlsx"))
            picture = view.work.folder / str(Translated(window.picture))
            figure_downloads(view, "window", svg, picture.read_bytes)
