"""The two tables that the terminal and the report both show, as cells of text by heading."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fewfit.forecasting.learners import LINEAR, PERSISTENCE
from fewfit.forecasting.steps import StepResult
from fewfit.messages import _

Cells = list[dict[str, str]]


def forecast_cells(forecast: pd.DataFrame) -> Cells:
    """Values get the digits that their intervals call for, so 100000.4 ± 0.2 is not shown as 100000."""
    bounds = forecast[["prediction", "lower", "upper"]].to_numpy()
    size = max(float(np.abs(bounds).max()), 1e-300)
    width = max(float((bounds[:, 2] - bounds[:, 1]).min()), 1e-8 * size)
    decimals = int(np.floor(2.5 - np.log10(width)))
    form = f".{max(decimals, 0)}f" if 1e-4 < size < 1e12 else f".{int(np.log10(size / width)) + 3}g"
    cells = {_("Step"): forecast["step"].astype(str).tolist()}
    for name in forecast.columns[1:-4]:  # the time, if there is one
        times = forecast[name]
        texts = times.map("{:.14g}".format) if times.dtype.kind == "f" else times.astype(str)
        cells[_("Time")] = texts.tolist()
    for heading, values in zip((_("Forecast"), _("Lower"), _("Upper")), bounds.T, strict=True):
        cells[heading] = [format(value, form) for value in values]
    cells[_("In range")] = [_("yes") if inside else _("no") for inside in forecast["in_range"]]
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def step_cells(steps: list[StepResult], number: Callable[[float], str]) -> Cells:
    def share(value: float) -> str:
        return f"{value:.0%}" if np.isfinite(value) else number(value)

    rows = []
    for step in steps:
        row = {_("Step"): str(step.ahead), step.saved: number(step.rmse(step.saved))}
        if step.saved != LINEAR:
            row[_("Linear (ridge)")] = number(step.rmse(LINEAR))
        row[_("Persistence")] = number(step.rmse(PERSISTENCE))
        row[_("Held by the 90% interval")] = share(step.coverage)
        if scores := step.results[step.saved].holdout_scores:
            row[_("holdout RMSE")] = number(scores.rmse)
            row[_("Held in the holdout")] = share(step.holdout_coverage)
        rows.append(row)
    return rows
