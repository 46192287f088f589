"""The cells that are stated to be typos. They are named by value, which holds when rows are sorted."""

from collections.abc import Mapping, Sequence

import numpy as np

from fewfit._utils.arrays import Array, Flags, Indices
from fewfit._utils.formatting import cell_text
from fewfit.data.dataset import MistypedCell
from fewfit.data.schema import Column, Schema
from fewfit.data.tables.table import MissingCodes, Table, listed_numbers
from fewfit.messages import InputError
from fewfit.reading import name_key, parse_numbers
from fewfit.runtime import collecting_notes, note

_ROUNDING = 1e-10  # a value is shown with 12 digits, and may be typed as shown


def typo_cells(table: Table, typos: Mapping[str, MissingCodes] | None) -> dict[str, Flags]:
    """Mark the stated typos by column. A column whose typos were all corrected in the file is left out."""
    found: dict[str, Flags] = {}
    for name, given in (typos or {}).items():
        if table.frame[name].dtype.kind not in "fiu" and not parse_numbers(table.frame[name]).fill_column:
            raise InputError("{setting.typo} takes a column of numbers, not “{name}”.", name=name)
        values, listed = parse_numbers(table.frame[name]).values, listed_numbers(name, given)
        cells = _among(values, listed)
        found |= {name: cells} if cells.any() or not listed else {}
    return found


def _among(values: Array, listed: Sequence[float]) -> Flags:
    return np.isclose(values[:, None], listed, rtol=_ROUNDING, atol=0).sum(axis=1) > 0


def without_typos(schema: Schema, values: Array, rows: Indices, typos: Mapping[str, MissingCodes]) -> Array:
    """Blank the results of each row that has a stated typo, in another table's values."""
    stated = {name_key(name): listed_numbers(name, given) for name, given in typos.items()}
    values = values.copy()
    for at, column in enumerate(schema.columns):
        for row in np.flatnonzero(_among(values[:, at], stated.get(name_key(column.name), ()))):
            note_typo(column, values[row, at], rows[row])
            values[row, len(schema.inputs) :] = np.nan
    return values


def note_typo(column: Column, value: float, row: int) -> None:
    text = column.text(value)
    note("In “{name}”, {value} (row {row}) is left out as a typo.", name=column.name, value=text, row=row)


def note_absent_typos(table: Table, typos: Mapping[str, MissingCodes] | None) -> None:
    for name, given in (typos or {}).items():
        listed = listed_numbers(name, given)
        if absent := [cell_text(each) for each in listed if not typo_cells(table, {name: each})]:
            note(
                "“{name}” has no cell that reads {values}. Has that typo been corrected?",
                name=name,
                values=absent,
            )


def mistyped_cells(table: Table, schema: Schema, cells: Mapping[str, Flags]) -> Sequence[MistypedCell]:
    """List the mistyped cells, with their rows as they stand in the file."""
    found, names = [], [column.name for column in schema.columns]
    for name in (name for name in names if name in cells and cells[name].any()):
        rows = table.take(np.flatnonzero(cells[name]))
        with collecting_notes():
            values = schema.values(rows, schema.columns)
        for row, each in zip(rows.rows.tolist(), values, strict=True):
            x, results = np.split(each, [len(schema.inputs)])
            by_name = dict(zip(schema.responses, results.tolist(), strict=True))
            found.append(MistypedCell(row, name, float(each[names.index(name)]), x, by_name))
    return sorted(found, key=lambda each: each.row)
