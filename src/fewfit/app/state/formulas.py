"""The formulas that were typed for a table: a run's options with them, and a quick fit of each."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fewfit._utils.arrays import Array
from fewfit._utils.threads import serial_math
from fewfit.app.state.source import PreparedTable
from fewfit.app.state.stored import Question
from fewfit.data import Encoder
from fewfit.data.preparation import prepare
from fewfit.data.statements.stated import Stated
from fewfit.estimators.formula.fitted import FittedLaw, check_fit
from fewfit.estimators.formula.law import Law
from fewfit.estimators.formula.summary import LawSummary
from fewfit.messages import InputError, Message, naming_runs
from fewfit.runtime import collecting_notes
from fewfit.study.formulas import read_formulas, with_deviations
from fewfit.study.settings import Settings


@dataclass(frozen=True, eq=False)
class Sketch:
    """One formula fitted to all rows, as a run's final fit is."""

    fit: FittedLaw
    encoder: Encoder
    summary: LawSummary
    notes: list[Message]

    def predict(self, X: Array) -> Array:
        found = self.fit.formula.values(self.encoder.transform(X))
        with np.errstate(over="ignore"):
            return np.exp(found) if self.fit.is_logged else found


def table_options(source: PreparedTable, sd: str | None) -> Question:
    """The column of standard deviations is no input, whichever role it has in the checklist."""
    options = dict(source.options)
    for job in options.keys() & {"inputs", "settable", "measured", "log"}:
        options[job] = [name for name in options[job] if name != sd]
    return options


def read_laws(source: PreparedTable, texts: tuple[str, ...], sd: str | None) -> tuple[list[Law], Stated]:
    """Read them as a run will."""
    stated = Stated(**table_options(source, sd))
    laws, implied = read_formulas(source.table, stated, Settings(formulas=texts, sd=sd))
    return list(laws.values()), implied


@lru_cache(maxsize=32)
def sketch(source: PreparedTable, text: str, sd: str | None) -> Sketch:
    with serial_math(), naming_runs(source.table.runs):
        with collecting_notes() as notes:
            (law,), stated = read_laws(source, (text,), sd)
        with collecting_notes():  # the first step shows those of the table
            data = with_deviations(prepare(source.table, stated).dataset, source.table, sd).response(0)
        if data.is_event:
            raise InputError(
                "A formula is fitted to numbers, and “{name}” is an event.", name=data.schema.target
            )
        check_fit(law, data)
        encoder = Encoder.fit(data.schema.inputs, data.X)
        fit = FittedLaw.of(law, data, encoder, np.random.default_rng(0))
        return Sketch(fit, encoder, LawSummary.of(fit), notes)
