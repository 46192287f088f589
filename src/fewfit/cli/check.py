"""fewfit check"""

from pathlib import Path
from typing import Any

import click

import fewfit
from fewfit.cli.command import option, subcommand
from fewfit.cli.options import PATH, reading_options, weights_option
from fewfit.cli.terminal import refuse_overwriting, say, show_table, tell
from fewfit.messages import Message, _

REFIT = 1  # the exit status


@subcommand(
    "check",
    Message(
        "Check a saved model on newly measured rows. The exit status is 0 if it still holds, and 1 if not."
    ),
)
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
@option("--out PATH", Message("Write a short report to this .html file, or into this folder."), type=PATH)
@weights_option
@reading_options
def command(model: Path, data: Path, out: Path | None, weights: Path | None, reading: dict[str, Any]) -> int:
    from fewfit.report.retest import moved_sentence, retest_grid

    refuse_overwriting(out, model, data)
    retest = fewfit.check(fewfit.load(model, weights=weights), data, reading=reading, out=out)
    grid = retest_grid(retest)
    tell(*retest.notes)
    show_table(grid.headings, grid.rows)
    say()
    say(moved_sentence(retest))
    say(retest.sentence)
    if out:
        tell(_("The results are in {folder}", folder=str(out)))
    return 0 if retest.holds else REFIT
