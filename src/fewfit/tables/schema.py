"""The columns that a model takes, and how any table's cells become their values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewfit.messages import InputError
from fewfit.tables.numbers import is_missing, parse_numbers, to_number
from fewfit.tables.table import Floats, Indices, Mask, Table, column_names, find_column, name_key, some

_UNNAMED = re.compile(r"column \d+|\w+\[\d+\]")
_REAL_CATEGORIES = {"none", "None", "NONE", "无", "Na", "Nd"}  # no number, but a treatment or an element


def label(cell: object) -> str:
    """A cell as the name of a category."""
    if pd.isna(cell) is True:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def label_key(text: str) -> str | float:
    """Equal for two spellings of one category. Short labels keep their case: Co is not CO."""
    number = to_number(text)
    return number if number is not None else name_key(text) if len(text) > 2 else text


def categories_of(cells: pd.Series) -> tuple[str, ...]:
    """Each category once, in its first spelling."""
    labels = dict.fromkeys(map(label, cells.tolist()))
    real = _REAL_CATEGORIES | ({"-"} if "+" in labels else set())
    spelling = {label_key(text): text for text in reversed(labels) if text in real or not is_missing(text)}
    return tuple(sorted(spelling.values()))


def finite_numbers(name: str, cells: pd.Series, rows: Indices) -> Floats:
    """A column that must hold numbers, with NaN where one is missing."""
    numbers = parse_numbers(cells)
    if numbers.stray.any() and not numbers.fill_column:
        at = numbers.stray.argmax()
        raise InputError(
            "Column “{name}” must hold numbers, but row {row} has “{cell}”.",
            name=name,
            row=int(rows[at]),
            cell=str(cells.iloc[at]),
        )
    if (infinite := np.isinf(numbers.values)).any():
        raise InputError(
            "Row {row} of column “{name}” is infinite. Correct the cell or leave it blank.",
            name=name,
            row=int(rows[infinite.argmax()]),
        )
    return numbers.values


@dataclass(frozen=True)
class Column:
    name: str
    categories: tuple[str, ...] = ()  # none for a number
    whole: bool = False  # only whole numbers were seen

    def values(self, cells: pd.Series, rows: Indices) -> Floats:
        if not self.categories:
            return finite_numbers(self.name, cells, rows)
        index = {label_key(text): code for code, text in enumerate(self.categories)}
        labels = [label(cell) for cell in cells.tolist()]
        codes = {text: index.get(label_key(text), np.nan if is_missing(text) else -1) for text in set(labels)}
        return np.array([codes[text] for text in labels], float)


class Values(NamedTuple):
    X: Floats  # rows × inputs: NaN where missing, a category as its index, −1 for an unseen one
    unseen: Mask  # rows with an unseen category


@dataclass(frozen=True)
class Schema:
    inputs: tuple[Column, ...]
    target: str

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.inputs]

    def values(self, data: Table | pd.DataFrame) -> Values:
        """The inputs of each row, found by name. Given a Table, messages use the file's row numbers."""
        frame, rows = (data.frame, data.rows) if isinstance(data, Table) else (data, np.arange(len(data)) + 1)
        X = np.empty((len(frame), len(self.inputs)))
        for index, position in enumerate(self._positions(column_names(frame))):
            X[:, index] = self.inputs[index].values(frame.iloc[:, position], rows)
        categorical = [bool(column.categories) for column in self.inputs]
        return Values(X, (X[:, categorical] < 0).any(axis=1))

    def _positions(self, names: list[str]) -> Sequence[int]:
        position = {name: index for index, name in enumerate(names)}
        # `t` may stand for `T`, unless the model knows a `t` of its own.
        spare = sorted(position.keys() - {*self.names, self.target})
        keys = set(map(name_key, spare))
        missing = [name for name in self.names if name not in position and name_key(name) not in keys]
        if not missing:
            return [position[name if name in position else find_column(spare, name)] for name in self.names]
        if len(names) == len(self.inputs) and all(map(_UNNAMED.fullmatch, [*names, *self.names])):
            return range(len(names))
        raise InputError(
            "The model needs columns that the table lacks: {missing}. The table has: {names}.",
            missing=some(missing),
            names=some(names),
        )
