"""fewfit design"""

from pathlib import Path
from typing import Any

import click

import fewfit
from fewfit._utils.commands import as_options, command_line
from fewfit.cli.command import option, subcommand
from fewfit.cli.options import PATH
from fewfit.cli.terminal import say, tell
from fewfit.messages import Message, _


@subcommand("design", Message("Plan the first runs of a study, as a workbook to fill in."))
@option(
    "--input NAME=LO:HI...",
    Message(
        "A range, with :log or :int if you wish, or categories such as solvent=water,ethanol. Repeat it."
    ),
    required=True,
)
@option("--response NAME...", Message("A blank column for a result. Repeat it for each."))
@option("--runs N", Message("Default: four for each input, and at least 12."), type=int)
@option(
    "--kind",
    Message("How the runs are laid out."),
    type=click.Choice(["space-filling", "box-behnken", "composite"], case_sensitive=False),
    default="space-filling",
)
@option("--require TEXT...", Message('A linear constraint, such as "a + b <= 100". Repeat it for each.'))
@option("--seed N", Message("The same seed gives the same result."), default=0)
@option("--out FILE", Message("The .xlsx or .csv file to write."), type=PATH, required=True)
def command(out: Path, **plan: Any) -> None:
    runs = fewfit.design(**plan, out=out)
    tell(_("Rows written to {path}: {count}.", count=len(runs), path=str(out)))
    tell(_("Do the runs in this order, which is random. Enter their results, and then:"))
    targets = as_options(target=list(runs.columns[-max(1, len(plan["response"])) :]))
    say("  " + command_line(["fewfit", "fit", str(out), *targets]))
