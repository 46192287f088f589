"""The best settings or the next runs as a workbook, which also says what they are the answer to."""

from collections.abc import Iterable, Sequence

import pandas as pd

from fewfit._utils.arguments import checked
from fewfit.data import Schema
from fewfit.messages import _
from fewfit.optimizer.answer import Answer
from fewfit.output.spreadsheets import table_bytes
from fewfit.reading.plan_sheet import NOTES_SHEET
from fewfit.report.predictions import with_percentages


@checked
def answer_workbook(answer: Answer) -> bytes:
    """Return an xlsx file of what `optimize` found.

    Its first sheet is `answer.settings`. The second has the goals, specs and other conditions, and the notes.

    Parameters
    ----------
    answer : Answer
        What `optimize` returned.
    """
    return table_bytes(annotated_settings(answer), ".xlsx")


def annotated_settings(answer: Answer) -> pd.DataFrame:
    """Return the settings, with the lines that a workbook of them has on its second sheet."""
    return annotated(answer.settings, answer.schema, answer.asked, answer.notes)


def annotated(
    settings: pd.DataFrame, schema: Schema, asked: Iterable[object], notes: Sequence[object]
) -> pd.DataFrame:
    """Do the same for the parts of an answer that the app keeps."""
    marked = with_percentages(settings, schema)
    marked.attrs[NOTES_SHEET] = list(
        map(str, [*asked, *(["", _("Notes and warnings:"), *notes] if notes else [])])
    )
    return marked
