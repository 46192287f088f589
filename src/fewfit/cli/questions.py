"""Open questions in the terminal, each answer with the options that give it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fewfit._utils.commands import as_options, command_line
from fewfit.messages import _

if TYPE_CHECKING:
    from fewfit.models.questions import OpenQuestion


def question_lines(questions: Sequence["OpenQuestion"]) -> list[str]:
    lines = []
    for number, question in enumerate(questions, 1):
        lines += [_("Question {number}: {text}", number=number, text=question.text), f"  {question.evidence}"]
        for answer in question.answers:
            lines.append(
                "  - " + _("{title}: {advice}", title=answer.label, advice=command_line(answer.options))
            )
        if question.about == "inputs" and len(question.columns) > 1:
            mixed = as_options(settable=question.columns[:1], ignore=question.columns[1:])
            lines.append(
                "  " + _("Each column can have its own answer, as in: {options}", options=command_line(mixed))
            )
    how = _("To answer, add the options of your answer to the command.")
    return [*lines, how, ""] if lines else []
