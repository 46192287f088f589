"""fewfit forecast"""

from functools import partial
from pathlib import Path
from typing import Any

import click

import fewfit
from fewfit.api.options import ForecastOptions
from fewfit.cli.command import subcommand
from fewfit.cli.fit import default_folder, run_and_show
from fewfit.cli.options import PATH, folder_option, options_of, reading_options
from fewfit.messages import Message


@subcommand("forecast", Message("Forecast the next values of a series, after a backtest."))
@click.argument("data", type=PATH)
@options_of(ForecastOptions)
@folder_option
@reading_options
def command(data: Path, out: Path | None, **options: Any) -> None:
    # The default folder is apart from that of a fit of the same table.
    run_and_show(fewfit.forecast, data, out or partial(default_folder, f"{data.stem}-forecast"), **options)
