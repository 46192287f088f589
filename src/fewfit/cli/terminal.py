"""Results go to standard output, notes and progress to standard error. Users' text is never markup."""

import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fewfit._utils.formatting import printable
from fewfit.messages import InputError, Message, _
from fewfit.runtime import Progress

if TYPE_CHECKING:
    import pandas as pd

    from fewfit.output.spreadsheets import Blocks


HOLDS_ROWS = Message("The model holds training rows, so share it only with people who may see the table.")


def say(text: object = "") -> None:
    click.echo(printable(text))


def tell(*texts: object) -> None:
    for text in texts:
        click.echo(printable(text), err=True)


def show_note(event: Progress) -> None:
    if event.note:
        tell(event.note)


def show_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], left: Collection[int] = (0,)
) -> None:
    """Print every cell in full, however narrow the terminal. Columns not in `left` align right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, heading in enumerate(headings):
        table.add_column(Text(printable(heading)), justify="left" if position in left else "right")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=10_000).print(table)


def refuse_overwriting(out: Path | None, *sources: Path) -> None:
    if out and out.exists() and any(source.exists() and out.samefile(source) for source in sources):
        raise InputError(
            "--out would overwrite {path}, which this command reads. Choose another.", path=str(out)
        )


def deliver(table: "pd.DataFrame | Blocks", out: Path | None, responses: Collection[str]) -> None:
    """Write a table of results to --out, or print it as CSV."""
    from fewfit.output.spreadsheets import csv_parts, write_table

    if out:
        write_table(table, out, responses)
        tell(_("Rows written to {path}: {count}.", count=len(table), path=str(out)))
        return
    for part in csv_parts(table):
        if sys.stdout.isatty():
            click.echo("\n".join(map(printable, part.splitlines())))
        else:
            click.echo(part.encode(), nl=False)  # UTF-8, whatever the code page: no name is lost
