"""Tables as engineers save them: file → `Table` → `Dataset`, and back to a file."""

from fewfit.tables.cells import as_table
from fewfit.tables.columns import Kind, column_kinds
from fewfit.tables.dataset import Dataset, make_dataset
from fewfit.tables.encoder import Encoder
from fewfit.tables.limits import MAX_BYTES
from fewfit.tables.reading import read, read_table
from fewfit.tables.schema import Column, Schema, Values
from fewfit.tables.table import Table, find_column
from fewfit.tables.writing import as_written, to_csv, write_table

__all__ = [
    "MAX_BYTES",
    "Column",
    "Dataset",
    "Encoder",
    "Kind",
    "Schema",
    "Table",
    "Values",
    "as_table",
    "as_written",
    "column_kinds",
    "find_column",
    "make_dataset",
    "read",
    "read_table",
    "to_csv",
    "write_table",
]
