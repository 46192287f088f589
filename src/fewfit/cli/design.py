"""fewfit design"""

from pathlib import Path
from typing import Any

import click

import fewfit
from fewfit._utils.commands import as_options, command_line
from fewfit.api.options import SEED
from fewfit.cli.command import option, subcommand
from fewfit.cli.options import PATH, as_option
from fewfit.cli.terminal import say, tell
from fewfit.messages import Message, _


@subcommand("design", Message("Plan the first runs of a study, as a workbook to fill in."))
@option(
    "--input NAME=LO:HI...",
    Message(
        "An input and its range, such as temp=60:90, or its categories, such as solvent=water,ethanol. Add "
        ":log to a range for a log scale, or :int for whole numbers. Up to 50 inputs."
    ),
    required=True,
)
@option("--response NAME...", Message("Add a blank column for this result."))
@option(
    "--runs N",
    Message("The number of runs, up to 1,000. Default: four for each input, and at least 12."),
    type=int,
)
@option(
    "--kind",
    Message(
        "The kind of design. space-filling is a Latin hypercube. box-behnken takes 3 to 7 numeric inputs, "
        "and composite 2 to 7. An orthogonal array takes levels, such as temp=60,70,80, or three of a "
        "range."
    ),
    type=click.Choice(["space-filling", "box-behnken", "composite", "orthogonal"], case_sensitive=False),
    default="space-filling",
)
@option("--require TEXT...", Message('A linear constraint, such as "a + b <= 100", or the sum of a mixture.'))
@as_option("seed", SEED, 0)
@option("--out FILE", Message("The .xlsx or .csv file to write."), type=PATH, required=True)
def command(out: Path, **plan: Any) -> None:
    runs = fewfit.design(**plan, out=out)
    tell(_("Rows written to {path}: {count}.", count=len(runs), path=str(out)))
    tell(_("Do the runs in this order, which is random. Enter their results, and then:"))
    targets = as_options(target=list(runs.columns[-max(1, len(plan["response"])) :]))
    say("  " + command_line(["fewfit", "fit", str(out), *targets]))
