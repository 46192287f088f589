"""fewfit inspect"""

from pathlib import Path
from typing import Any

import click

import fewfit
from fewfit.api.options import InspectOptions
from fewfit.cli.command import subcommand
from fewfit.cli.options import PATH, options_of, reading_options
from fewfit.cli.questions import question_lines
from fewfit.cli.terminal import say, show_table, tell
from fewfit.messages import Message


@subcommand(
    "inspect", Message("Show how a file is read: its columns, what fit would use, and what it would ask.")
)
@click.argument("data", type=PATH)
@options_of(InspectOptions)
@reading_options
def command(data: Path, **options: Any) -> None:
    found = fewfit.inspect(data, **options)
    columns = found.columns
    say(found.title)
    say()
    show_table(list(columns), columns.to_numpy().tolist(), left=(0, 1, 2, 4))
    for line in ["", *question_lines(found.questions)[:-1]] if found.questions else ():
        say(line)
    tell("", *found.notes)
