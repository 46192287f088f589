"""fewfit predict"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import fewfit
from fewfit.cli.command import option, subcommand
from fewfit.cli.options import (
    PATH,
    level_option,
    reading_options,
    table_out_option,
    tolerance_option,
    weights_option,
)
from fewfit.cli.terminal import deliver, refuse_overwriting, show_table, tell
from fewfit.messages import InputError, Message

_ROWS_AT_ONCE = 10_000
_MOST_ON_SCREEN = 1000  # rows: more are printed as CSV, which is much faster


@subcommand("predict", Message("Predict new rows, each with an interval and an in-range flag."))
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
@level_option
@option(
    "--above VALUE",
    Message("Add the chance of being above this limit. With several responses, write RESPONSE=VALUE."),
)
@option("--below VALUE", Message("Like {setting.above}, for a lower limit."))
@tolerance_option
@option("--explain", Message("Add how much each input contributes to each prediction, for up to 2,000 rows."))
@option(
    "--solve-for COL",
    Message("Inverse prediction: find this input from measured responses, as in a calibration."),
)
@option(
    "--replicates COL",
    Message("With --solve-for, average the readings that have the same label in this column."),
)
@weights_option
@table_out_option
@reading_options
def command(
    model: Path,
    data: Path,
    level: float,
    tolerance: dict[str, str],
    explain: bool,
    solve_for: str | None,
    replicates: str | None,
    weights: Path | None,
    out: Path | None,
    reading: dict[str, Any],
    **limits: str | None,
) -> None:
    import pandas as pd

    from fewfit.data.tables.own_columns import with_columns
    from fewfit.data.tables.spelling import written_blocks
    from fewfit.models import Model
    from fewfit.models.predictor import out_of_range
    from fewfit.output.spreadsheets import Blocks
    from fewfit.reading import read_cells
    from fewfit.report.predictions import column_texts, with_percentages

    refuse_overwriting(out, model, data)
    fitted = fewfit.load(model, weights=weights)
    cells = read_cells(data, every_row=isinstance(fitted, Model), **reading)  # a history is read as a log
    tell(*cells.notes)
    asked = {side: _limit(text, fitted) for side, text in limits.items()}
    if explain and not isinstance(fitted, Model):
        raise InputError(
            "{setting.explain} does not work with a forecasting model. The report of the forecast shows "
            "what drives it."
        )
    if (solve_for or replicates) and not isinstance(fitted, Model):
        raise InputError("{setting.solve_for} does not work with a forecasting model.")
    if tolerance and not isinstance(fitted, Model):
        raise InputError("{setting.tolerance} does not work with a forecasting model.")
    responses = fitted.schema.responses
    blocks: Iterator[pd.DataFrame]
    if isinstance(fitted, Model):
        options: dict[str, Any] = {"explain": explain, "solve_for": solve_for, "replicates": replicates}
        predicted = pd.DataFrame(fitted.added_columns(cells, level, **asked, **options, tolerance=tolerance))
        given = written_blocks(cells, fitted.schema.quantities(cells), _ROWS_AT_ONCE)
        blocks = (with_columns(block, dict(predicted.loc[block.index].items())) for block in given)
    else:
        blocks = iter([predicted := fitted.predict(cells, level, **asked)])
    if not out and sys.stdout.isatty() and len(predicted) <= _MOST_ON_SCREEN:
        texts = column_texts(next(blocks), fitted.schema, list(predicted), solve_for)
        show_table(list(texts), zip(*texts.values(), strict=True), left=())
    else:
        marked = (with_percentages(block, fitted.schema, solve_for) for block in blocks)
        deliver(Blocks(marked, len(predicted)), out, responses)
    if warning := out_of_range(predicted):
        tell(warning)


def _limit(text: str | None, model: Any) -> Any:
    """Read a limit, which is written NAME=VALUE if there are several responses."""
    name, _, value = (text or "").replace("＝", "=").rpartition("=")
    return {name: value} if name and len(model.schema.targets) > 1 else value or None
