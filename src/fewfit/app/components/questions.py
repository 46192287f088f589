"""What only the user knows of the table, asked with its answers to click."""

from collections.abc import Sequence
from functools import partial

from nicegui import ui

from fewfit.app.components.view import View
from fewfit.app.components.widgets import box, card, hint
from fewfit.app.state.checklist import is_about_roles
from fewfit.app.state.roles import give_answer
from fewfit.app.state.source import PreparedTable
from fewfit.data.statements.stated import Keywords
from fewfit.messages import _
from fewfit.models.questions import OpenQuestion


def show(view: View, source: PreparedTable) -> None:
    if asked := [question for question in source.questions if not is_about_roles(question)]:
        with card(_("Before you train")):
            for question in asked:
                _show_question(view, source, question)
            hint(
                _(
                    "Until you answer, the more likely answer is assumed, and no model is rated “Good for "
                    "prediction”."
                )
            )


def show_open(view: View, questions: Sequence[OpenQuestion], can_answer: bool = True) -> None:
    """Remind the user of the open questions, on the later steps."""
    if questions:
        with box("notice"):
            for question in questions:
                ui.label(str(question.text)).classes("name")
                hint(str(next(answer.label for answer in question.answers if answer.assumed)))
            if can_answer:
                with box("line"):
                    view.link(_("Answer on the first step"), "data", main=False)


def _show_question(view: View, source: PreparedTable, question: OpenQuestion) -> None:
    async def choose(keywords: Keywords) -> None:
        give_answer(view.state, source, keywords)
        await view.refresh()

    with box("notice question"):
        ui.label(str(question.text)).classes("name")
        hint(str(question.evidence))
        with box("line"):
            for answer in question.answers:
                view.button(str(answer.label), partial(choose, answer.keywords))
