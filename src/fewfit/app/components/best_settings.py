"""The panel beside the curves: the search for the best settings, its answers, trade-off and window."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
from nicegui import ui

from fewfit.app.components import fields
from fewfit.app.components.answers import Search
from fewfit.app.components.blocks import show_svg
from fewfit.app.components.conditions import show_constraints
from fewfit.app.components.model_bar import show_cautions
from fewfit.app.components.predictions import readable_settings
from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, bullets, download, figure_downloads, grid, hint
from fewfit.app.state import scenario as read
from fewfit.app.state import searches
from fewfit.app.state.stored import KeptAnswer, KeptWindow
from fewfit.messages import Translated, _
from fewfit.models import Model
from fewfit.optimizer.answer import Answer
from fewfit.output.spreadsheets import table_bytes
from fewfit.report import trade_off, window_map
from fewfit.report.drawing import Chart
from fewfit.report.grid import Grid
from fewfit.report.settings import marked_window, window_table
from fewfit.report.window import CAPTION

_COLUMN = "event => emit(event.target.closest('td, th')?.cellIndex ?? 0)"


class BestSettings:
    def __init__(self, view: View, model: Model) -> None:
        self._view, self._model, self._scenario = view, model, view.state.scenario
        self._search = Search(view, model, "best")

    def window(self) -> dict[str, Sequence[float]]:
        """Give the ends of the present answer's window, by input."""
        if not ((answer := self._search.current()) and answer.window and (ranges := answer.window.ranges)):
            return {}
        return dict(zip(ranges["input"], zip(ranges["low"], ranges["high"], strict=True), strict=True))

    def show(self, moved: Callable[[], Awaitable[None]]) -> None:
        """`moved` is called when the user has clicked an answer."""
        scenario, answer = self._scenario, self._search.kept()
        count = len(scenario.goals) + len(scenario.rules) + scenario.extrapolate
        titles = {"answers": _("Answers")}
        titles |= {"trade-off": _("Trade-off")} if answer and answer.figure else {}
        titles |= {"window": _("Window")} if answer and answer.window else {}
        titles["constraints"] = _("Constraints") + f" ({count})" * bool(count)
        with box("card best"):
            self._search.show_button(_("Find the best settings"), self._start_at_first)
            self._search.show_state()
            scenario.tab = scenario.tab if scenario.tab in titles else "answers"
            fields.toggle(self._view, titles, scenario, "tab").classes("tabs").props(
                "flat spread toggle-color=primary"
            )
            with box("panel"):
                if scenario.tab == "constraints":
                    show_constraints(self._view, self._model)
                    return
                show_cautions(self._model)
                if not answer:
                    hint(
                        _(
                            "Give a goal or a spec beside each response. Under an input, you can lock it, "
                            "limit it or give it a price."
                        )
                    )
                    return
                with self._search.while_asked(box("stack")):
                    if scenario.tab == "answers":
                        self._show_answers(answer, moved)
                    elif scenario.tab == "window" and answer.window:
                        self._show_window(answer.window, "compromise" in answer.added)
                    else:
                        show_svg(str(Translated(answer.figure)), _("The trade-off"))
                        self._show_figure_downloads("trade-off", trade_off)

    def _start_at_first(self) -> None:
        if answer := self._search.current():
            read.take_setting(self._scenario, self._model, self._texts(answer, _ranks(answer)[0]))
            self._scenario.tab = "answers" if self._scenario.tab == "constraints" else self._scenario.tab

    def _texts(self, answer: KeptAnswer, rank: int) -> dict[int, str]:
        # By position, since an input may have been renamed to make way for `prediction` or `lower`.
        found = zip(self._model.schema.inputs, answer.settings.values(), strict=False)
        return {
            at: cells[rank] if column.categories else column.text(cells[rank])
            for at, (column, cells) in enumerate(found)
        }

    def _show_answers(self, answer: KeptAnswer, moved: Callable[[], Awaitable[None]]) -> None:
        """Each answer is a column, so that its recipe reads downward."""
        view, scenario, model, ranks = self._view, self._scenario, self._model, _ranks(answer)
        settings = pd.DataFrame(answer.settings)
        added = [name for name in answer.added if name != "compromise"]
        added.sort(key=lambda name: name.endswith((" share", "scatter", "in_range")))  # the details come last
        shown, _tones = readable_settings(settings.drop(columns="compromise", errors="ignore"), model, added)
        headings = [str(rank + 1) for rank in ranks]
        headings[0] = _("Compromise") if "compromise" in answer.added else headings[0]
        rows = [[str(name), *cells.iloc[ranks]] for name, cells in shown.items()]
        tones = ["" if at < len(model.schema.inputs) else "predicted" for at in range(len(rows))]

        async def pick(event: Any) -> None:
            if event.args:
                read.take_setting(scenario, model, self._texts(answer, ranks[event.args - 1]))
                await moved()

        def mark() -> None:
            now = {at: read.value_text(scenario, model, at) for at in range(len(model.schema.inputs))}
            for column, rank in zip(table.columns[1:], ranks, strict=True):
                column["classes"] = column["headerClasses"] = "picked" * (self._texts(answer, rank) == now)

        observed, *warnings = map(Translated, answer.notes)
        bullets(warnings)
        with box("answers").on("click", view.handler(pick), js_handler=_COLUMN):
            table = grid(Grid(["", *headings], rows, tones=tones))
        view.follow(mark)
        bullets([observed])
        hint(
            _(
                "Click an answer to move the sliders to it. These intervals are wider than usual, because a "
                "search tends to find settings where the model is too optimistic."
            )
        )
        with box("line"):
            self._search.show_downloads(answer, "best-settings")

    def _show_window(self, window: KeptWindow, is_compromise: bool) -> None:
        view, ranges = self._view, marked_window(pd.DataFrame(window.ranges), self._model.schema)

        async def choose(side: int, event: Any) -> None:
            axes = window.axes[::-1] if event.value in window.axes else list(window.axes)
            axes[side] = event.value
            self._scenario.axes = axes
            await view.wait_for(partial(searches.redraw_window, view.work, self._model))
            await view.refresh()

        with box("pair"):
            for side, label in enumerate([_("Across"), _("Up")][: len(window.axes)]):
                change = view.handler(partial(choose, side))
                ui.select(window.inputs, label=label, value=window.axes[side], on_change=change).props(
                    fields.FIELD
                )
        show_svg(str(Translated(window.figure)), _("The window"))
        if len(ranges):
            grid(window_table(ranges.drop(columns="tolerance", errors="ignore"), is_compromise))
        hint(str(CAPTION))
        if len(ranges):
            download(view, _("Download the ranges"), "window.xlsx", partial(table_bytes, ranges, ".xlsx"))
        self._show_figure_downloads("window", lambda found: window_map(found, *window.axes))

    def _show_figure_downloads(self, stem: str, chart: Callable[[Answer], Chart]) -> None:
        """The figures are drawn anew, at a page's width."""
        found = partial(searches.whole_answer, self._view.work, self._model)
        with box("line"):
            figure_downloads(self._view, stem, lambda: chart(found()).svg(), lambda: chart(found()).png())


def _ranks(answer: KeptAnswer) -> list[int]:
    """Order the answers, with any compromise first."""
    count = len(answer.settings[answer.added[0]])
    marks = answer.settings["compromise"] if "compromise" in answer.added else [False] * count
    return sorted(range(count), key=lambda rank: not marks[rank])
