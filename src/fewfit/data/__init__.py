"""Turns cells into what models learn from: formats, the schema, the structure, datasets and series."""

from fewfit.data.dataset import Dataset
from fewfit.data.encoder import Encoder
from fewfit.data.schema import Column, Schema
from fewfit.data.splits import Split, Splitter
from fewfit.data.structure import Structure
from fewfit.data.tables.table import Source, Table, as_raw, as_table
from fewfit.data.time.clock import Clock
from fewfit.data.time.series import Series
