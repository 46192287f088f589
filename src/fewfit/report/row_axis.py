"""The x axis of a figure that lists rows: by their time, or by their number in the file."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fewfit._utils.arrays import Array, Indices
from fewfit.data import Dataset
from fewfit.data.time.spelling import TimeSpelling
from fewfit.messages import _
from fewfit.report import drawing
from fewfit.report.drawing import label


def rows_along(axes: Axes, data: Dataset, rows: Indices) -> np.ndarray:
    """Label the x axis, and place rows on it: at their time, or at their number in the file."""
    # Rows that share a date would stand on top of each other.
    if data.times is None or len(np.unique(data.times[rows])) < 0.8 * len(rows):
        in_file_order = (np.diff(data.rows) > 0).all()
        label(axes, _("Row in the file") if in_file_order else _("Row in time order"))
        drawing.count_along(axes)
        return data.rows[rows] if in_file_order else rows + 1
    if data.times.dtype.kind == "m":
        hours_along(axes, data.structure.time or "", data.time_spelling)
        return data.times[rows] / np.timedelta64(1, "h")
    label(axes, data.structure.time or "")
    if data.times.dtype.kind == "M":
        dates_along(axes)
    return data.times[rows]


def hours_along(axes: Axes, name: str, spelling: TimeSpelling | None) -> None:
    """Label the x axis for times that name no year, or no day."""
    label(axes, "" if spelling else f"{name} (h)")
    if spelling:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 1.2, 2.4, 3, 4.8, 6, 10]))
        axes.xaxis.set_major_formatter(partial(_time_label, spelling))


def _time_label(spelling: TimeSpelling, hours: float, position: int) -> str:
    return spelling(pd.Timedelta(hours=hours).round("s")).replace(" ", "\n", 1)


def dates_along(axes: Axes) -> None:
    locator = dates.AutoDateLocator(minticks=3, maxticks=7)
    forms = ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%S.%f"]  # numbers read alike in any language
    firsts = ["%Y", "%Y-%m", "%m-%d", "%m-%d", "%H:%M", "%H:%M"]
    offsets = ["", "", "%Y", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d %H:%M"]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, None, forms, offsets, firsts))


def with_breaks(x: np.ndarray, *series: Array) -> list[np.ndarray]:
    """Insert a gap wherever logging paused, so that no line stands where there is no data."""
    steps = np.diff(x).astype(float)
    pause = max(5 * np.median(steps), steps.sum() / 50) if len(steps) else 0
    at = np.flatnonzero(steps > pause) + 1
    return [np.insert(x, at, x[at]), *(np.insert(values, at, np.nan) for values in series)]
