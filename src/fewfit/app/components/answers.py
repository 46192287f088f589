"""A search for the best settings or the next runs. Its answer is hidden once it is out of date."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from nicegui import ui

from fewfit.app.components.view import View
from fewfit.app.components.widgets import notice, problem, table_downloads
from fewfit.app.state import searches
from fewfit.app.state.stored import KeptAnswer
from fewfit.messages import Translated, _
from fewfit.models import Model
from fewfit.output.answers import annotated


class Search:
    def __init__(self, view: View, model: Model, kind: searches.SearchKind) -> None:
        self._view, self._model, self._kind, self._scenario = view, model, kind, view.state.scenario

    def _is_asked(self) -> bool:
        return searches.is_asked(self._view.work, self._model, self._kind)

    def kept(self) -> KeptAnswer | None:
        """Give the answer, if it is by the model in use. Another model may have other columns."""
        answer = self._scenario.answers.get(self._kind)
        is_shown = answer and not answer.error and answer.question["model"] == self._view.state.model
        return answer if is_shown else None

    def current(self) -> KeptAnswer | None:
        """Give the answer, if it is to what is being asked now."""
        return self.kept() if self._is_asked() else None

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

    def show_state(self) -> None:
        """Say why the search failed, or that its answer is out of date."""
        if not (answer := self._scenario.answers.get(self._kind)):
            return
        if answer.error:
            self.while_asked(problem(Translated(answer.error)))
        else:
            stale = notice(
                _("Your choices, the table or the model have changed since the last search. Search again.")
            )
            self._view.follow(lambda: stale.set_visibility(not self._is_asked()))

    def show_downloads(self, answer: KeptAnswer, stem: str) -> None:
        def frame() -> pd.DataFrame:
            notes = [*self._model.cautions(), *map(Translated, answer.notes)]
            settings, asked = pd.DataFrame(answer.settings), map(Translated, answer.asked)
            return annotated(settings, self._model.schema, asked, notes)

        table_downloads(self._view, frame, stem)

    def while_asked(self, element: ui.element) -> ui.element:
        self._view.follow(lambda: element.set_visibility(self._is_asked()))
        return element
