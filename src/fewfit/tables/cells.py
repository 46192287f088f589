"""From cells to typed columns."""

import numpy as np
import pandas as pd

from fewfit.tables.table import Table, column_names


def as_table(data: Table | pd.DataFrame) -> Table:
    if isinstance(data, Table):
        return data
    return Table(data.set_axis(column_names(data), axis=1).reset_index(drop=True), np.arange(len(data)) + 1)
