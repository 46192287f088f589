"""fewfit demo"""

from pathlib import Path
from typing import TYPE_CHECKING

import fewfit
from fewfit.api.options import EFFORT, JOBS
from fewfit.cli.command import option, subcommand
from fewfit.cli.fit import run_and_show
from fewfit.cli.options import PATH, as_option
from fewfit.cli.terminal import say, tell
from fewfit.messages import InputError, Message, _

if TYPE_CHECKING:
    import pandas as pd


@subcommand("demo", Message("Try fewfit on a simulated example."))
@option("--out DIR", Message("The folder for the results."), type=PATH, default="fewfit-demo")
@as_option("effort", EFFORT, "quick")
@as_option("jobs", JOBS)
def command(out: Path, effort: str, jobs: int | None) -> None:
    from fewfit import demo
    from fewfit._utils.commands import command_line
    from fewfit.output.files import check_output
    from fewfit.study.settings import Settings

    data, new_rows = out / "simulated.csv", out / "new_rows.csv"
    check_output(out, Settings(effort=effort, jobs=jobs), ())
    batches = demo.simulate()
    _offer({data: batches, new_rows: demo.new_rows()})
    tell(_("The data is simulated: {rows} batches of a made-up reactor, with noise.", rows=len(batches)))
    run_and_show(fewfit.compare, data, out, target=demo.TARGET, effort=effort, jobs=jobs)
    say()
    say(_("Next, predict new settings with the model of the simulated reactor:"))
    say("  " + command_line(["fewfit", "predict", str(out / "model.fewfit"), str(new_rows)]))
    say(_("Then see how your own table is read, and fit it:"))
    say("  fewfit inspect my_table.xlsx")
    say("  fewfit fit my_table.xlsx")


def _offer(tables: dict[Path, "pd.DataFrame"]) -> None:
    """The tables are the user's once written: no later run removes them, or overwrites their edits."""
    from fewfit.output.spreadsheets import to_csv, write_table

    for path, frame in tables.items():
        if path.exists() and not (path.is_file() and path.read_bytes().endswith(to_csv(frame).encode())):
            raise InputError(
                "{path} is not the demo's own file. Move it, or choose another --out.", path=str(path)
            )
    for path, frame in tables.items():
        if not path.exists():
            write_table(frame, path)
