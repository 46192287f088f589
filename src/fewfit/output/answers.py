"""The best settings or the next runs as a workbook, which also says what they are the answer to."""

import pandas as pd

from fewfit.messages import _
from fewfit.optimizer.answer import Answer
from fewfit.output.spreadsheets import table_bytes
from fewfit.reading.plan_sheet import NOTES_SHEET
from fewfit.report.predictions import with_percentages


def answer_workbook(answer: Answer) -> bytes:
    """Return an xlsx file of what `optimize` found.

    Its first sheet is `answer.settings`. The second has the goals, specs and other conditions, and the notes.
    """
    return table_bytes(annotated_settings(answer), ".xlsx")


def annotated_settings(answer: Answer) -> pd.DataFrame:
    """Return the settings, with the lines that a workbook of them has on its second sheet."""
    notes = ["", _("Notes and warnings:"), *map(str, answer.notes)] if answer.notes else []
    settings = with_percentages(answer.settings, answer.schema)
    settings.attrs[NOTES_SHEET] = [*map(str, answer.asked), *notes]
    return settings
