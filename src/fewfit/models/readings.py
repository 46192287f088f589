"""The measured responses in rows that are solved for an input."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Column, Schema
from fewfit.data.patterns import labels
from fewfit.messages import InputError
from fewfit.reading import RawTable, name_key
from fewfit.reading.cells import clean_text, is_missing
from fewfit.reading.names import find_column


@dataclass(frozen=True, eq=False)
class Readings:
    responses: list[int]  # the positions of those that the table has
    columns: list[Column]  # by which they are read
    values: Array  # rows × those responses
    sides: Indices  # as of >3.0, from a saturated detector
    repeats: Array  # the number of readings that each row's values are the mean of
    extremes: Array  # the least of those readings, and the greatest

    @classmethod
    def of(cls, schema: Schema, raw: RawTable) -> "Readings":
        keys = set(map(name_key, raw.columns))
        # If no response is given, reading all of them raises an error that names them.
        measured = [each for each in schema.targets if name_key(each.name) in keys]
        measured = measured or [each for each in schema.targets if not each.is_failure]
        # An event is given as its chance, which is a number.
        columns = [Column(each.name) if each.event else each for each in measured]
        Y, sides = schema.values(raw, columns), schema.sides(raw, columns)
        if any(each.event and ((y <= 0) | (y >= 1)).any() for each, y in zip(measured, Y.T, strict=True)):
            raise InputError("To solve for an event, give its chance, such as 0.5 or 50%.")
        sides = np.zeros(Y.shape, np.intp) if sides is None else sides
        return cls(
            list(map(schema.targets.index, measured)), columns, Y, sides, np.ones(len(Y)), np.array([Y, Y])
        )

    def averaged(self, raw: RawTable, by: str, X: Array) -> "Readings":
        """Give rows with the same label in the column `by` their mean."""
        cells = raw.cells(find_column(raw.columns, by))
        # Labels are compared as text, since sample 1.10 is not sample 1.1.
        samples = pd.factorize(np.array([clean_text(cell).casefold() for cell in cells]))[0]
        # A row without a label stands alone, and so does one at other settings.
        samples = np.where(list(map(is_missing, cells)), -1 - np.arange(len(X)), samples)
        alike = pd.DataFrame(self.values).groupby(labels(np.c_[samples, X]))
        return replace(
            self,
            values=alike.transform("mean").to_numpy(),
            sides=np.sign(pd.DataFrame(self.sides).groupby(alike.ngroup()).transform("sum").to_numpy()),
            repeats=alike.transform("count").min(axis=1).clip(1).to_numpy(),
            extremes=np.array([alike.transform("min"), alike.transform("max")]),
        )
