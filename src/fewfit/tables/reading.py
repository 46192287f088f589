"""From a file to a table."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from fewfit.tables.table import Table

MAX_BYTES = 200 * 2**20


def read(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    variable: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Table:
    frame = pd.read_csv(path, encoding=encoding, decimal=decimal or ".")
    return Table(frame, np.arange(len(frame)) + 2, [], Path(path).name)


def read_table(path: str | os.PathLike[str], **options: object) -> pd.DataFrame:
    return read(path, **options).frame  # type: ignore[arg-type]
